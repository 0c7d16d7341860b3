

SELECT id, updated FROM "dev"."public"."regions"