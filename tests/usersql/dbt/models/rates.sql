{{ config(
    materialized='view',
    pre_hook=["CREATE TABLE IF NOT EXISTS {{ this.schema }}.raw_rates (rate float8)"]
) }}
SELECT {{ function('doubled') }}(rate) AS rate FROM public.raw_rates
