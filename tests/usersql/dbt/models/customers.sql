{{ config(materialized='table', schema='crm', alias='customer') }}
SELECT id, id AS region_id FROM {{ ref('regions') }} WHERE active AND opened < updated AND code LIKE '0%'
