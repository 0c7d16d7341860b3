{{ config(
    materialized='sink',
    connector='kafka',
    connector_parameters={'topic': 'revenue', 'properties.bootstrap.server': '127.0.0.1:9092'},
    data_format='plain',
    data_encode='json',
    format_parameters={'force_append_only': 'true'}
) }}
SELECT region_id, total FROM {{ ref('revenue') }}
