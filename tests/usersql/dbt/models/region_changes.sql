{{ config(materialized='materialized_view') }}
SELECT id, dbt_valid_from FROM {{ ref('region_history') }} WHERE dbt_valid_to IS NULL
