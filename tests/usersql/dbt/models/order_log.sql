{{ config(materialized='incremental') }}
SELECT id FROM {{ ref('orders') }}
