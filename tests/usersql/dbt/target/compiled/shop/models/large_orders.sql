
SELECT * FROM "dev"."public"."orders" WHERE amount > 100