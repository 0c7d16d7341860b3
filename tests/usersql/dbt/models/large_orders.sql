{{ config(materialized='ephemeral') }}
SELECT * FROM {{ ref('orders') }} WHERE amount > 100
