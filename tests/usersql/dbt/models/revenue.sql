{{ config(
    materialized='materialized_view',
    backfill_order=["{{ ref('customers') }} -> {{ ref('orders') }}"],
    enable_index_selection=false,
    streaming_parallelism=1,
    indexes=[{'columns': ['region_id'], 'include': ['total'], 'distributed_by': ['region_id']}],
    post_hook="INSERT INTO {{ target.schema }}.audit VALUES ('{{ this.name }}')"
) }}
-- depends_on: {{ ref('orders') }}
SELECT region_id, sum(amount) AS total
FROM {{ ref('large_orders') }} o JOIN {{ ref('customers') }} c ON o.customer_id = c.id
GROUP BY region_id -- a trailing comment
