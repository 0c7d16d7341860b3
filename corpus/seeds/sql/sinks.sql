CREATE SINK k FROM v WITH (connector = 'kafka', topic = 'x', properties.bootstrap.server = 'b:1', primary_key = 'id') FORMAT UPSERT ENCODE JSON;
CREATE SINK k2 INTO t (id) AS SELECT id FROM u;
ALTER SINK k2 SET PARALLELISM = 2; DROP TABLE t CASCADE
