{{ config(materialized='sink', connector='blackhole', connector_parameters={'type': 'upsert'}) }}
{{ ref('revenue') }}
