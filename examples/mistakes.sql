-- Each materialized view here is refused. Check it after examples/migrations.
CREATE MATERIALIZED VIEW quoted_order
WITH (backfill_order = 'customers -> orders') AS
SELECT c.region, o.total FROM orders o JOIN customers c ON o.customer_id = c.id;

CREATE MATERIALIZED VIEW unused_relation
WITH (backfill_order = FIXED(clicks -> customers)) AS
SELECT c.region, k.page FROM customers c JOIN clicks k ON k.customer_id = c.id;

CREATE MATERIALIZED VIEW ten_minutes
WITH (refresh = '10 minutes') AS
SELECT region FROM customers;

CREATE VIEW visits AS SELECT customer_id FROM clicks;

CREATE MATERIALIZED VIEW hidden_source
WITH (refresh.interval.sec = 600) AS
SELECT c.region FROM customers c JOIN visits v ON v.customer_id = c.id;
