{{ config(materialized='secret') }}
CREATE SECRET {{ this.identifier }} WITH (backend = 'meta') AS 'not-a-real-secret'
