name: shop
version: "1.0"
profile: shop
flags:
  send_anonymous_usage_stats: false
on-run-start:
  - "CREATE TABLE IF NOT EXISTS {{ target.schema }}.audit (model varchar)"
seeds:
  shop:
    regions:
      +column_types:
        code: varchar
