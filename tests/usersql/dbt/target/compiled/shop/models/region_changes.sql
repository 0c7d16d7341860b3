
SELECT id, dbt_valid_from FROM "dev"."public"."region_history" WHERE dbt_valid_to IS NULL