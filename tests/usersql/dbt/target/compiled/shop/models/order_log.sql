
SELECT id FROM "dev"."public"."orders"