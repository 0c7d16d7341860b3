{% snapshot region_history %}
{{ config(target_schema='public', unique_key='id', strategy='timestamp', updated_at='updated') }}
SELECT id, updated FROM {{ ref('regions') }}
{% endsnapshot %}
