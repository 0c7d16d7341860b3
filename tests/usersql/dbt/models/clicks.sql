{{ config(materialized='source') }}
CREATE SOURCE {{ this }} (id int) WITH (connector = 'datagen', datagen.rows.per.second = '1') FORMAT PLAIN ENCODE JSON
