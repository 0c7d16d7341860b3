CREATE MATERIALIZED VIEW m WITH (backfill_order = FIXED(u -> public.t)) AS SELECT t.id FROM t JOIN u ON t.a = u.id WHERE t.s LIKE 'a%'
