
with __dbt__cte__large_orders as (

SELECT * FROM "dev"."public"."orders" WHERE amount > 100
) -- depends_on: "dev"."public"."orders"
SELECT region_id, sum(amount) AS total
FROM __dbt__cte__large_orders o JOIN "dev"."public_crm"."customer" c ON o.customer_id = c.id
GROUP BY region_id -- a trailing comment