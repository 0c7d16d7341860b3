
SELECT region_id, total FROM "dev"."public"."revenue"