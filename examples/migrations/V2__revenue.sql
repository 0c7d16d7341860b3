CREATE MATERIALIZED VIEW revenue
WITH (backfill_order = FIXED(customers -> orders)) AS
SELECT c.region, sum(o.total) AS total
FROM orders o JOIN customers c ON o.customer_id = c.id
GROUP BY c.region;

CREATE MATERIALIZED VIEW hourly_regions
WITH (refresh.interval.sec = 3600) AS
SELECT region, count(*) AS customers FROM customers GROUP BY region;
