{{ config(materialized='table_with_connector', indexes=[{'columns': ['placed']}]) }}
CREATE TABLE {{ this }} (id int PRIMARY KEY, customer_id int, amount float8, placed timestamp)
