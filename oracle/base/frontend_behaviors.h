/* Behavior differences in parsing, binding, the catalog and statements. behavior.h describes a row. */
#pragma once

// clang-format off
#define FRONTEND_BEHAVIORS(X) \
    X(index_options, "2.6", "CREATE INDEX takes a WITH clause", \
      "EXPLAIN CREATE INDEX i ON a (n) WITH (x = 1)") \
    X(refresh_statement, "2.6", "REFRESH TABLE exists", \
      "REFRESH TABLE missing") \
    X(order_checks_use, "2.7", "FIXED rejects a relation that the plan does not scan", \
      PROBE_VIEW("backfill_order = FIXED(a -> b)") "SELECT n FROM a") \
    X(order_survives_repeats, "2.7", "meta handles duplicate edges", \
      NO_PROBE) \
    X(refresh_modes, "2.7", "tables take refresh_mode and refresh_interval_sec", \
      "EXPLAIN CREATE TABLE t (n int) WITH (connector = 'datagen', refresh_mode = 'x')") \
    X(sink_union, "2.7", "a table's job has an UpstreamSinkUnion", \
      NO_PROBE) \
    X(stream_kinds, "2.7", "upsert streams are distinguished from retract streams", \
      "EXPLAIN CREATE SINK s FROM a WITH (connector = 'blackhole', type = 'append-only')") \
    X(batch_global_windows, "2.8", "a window function of a batch query needs no PARTITION BY", NO_PROBE) \
    X(connection_variable_check, "2.8", "SET iceberg_engine_connection looks the connection up", NO_PROBE) \
    X(sink_order, "2.8", "CREATE SINK applies backfill_order", \
      NO_PROBE) \
    X(snapshot_by_default, "2.8", "snapshot backfill is the default, and falls back with a notice", \
      PROBE_VIEW("backfill_order = NONE") \
      "SELECT a.id FROM a JOIN b FOR SYSTEM_TIME AS OF PROCTIME() ON a.n = b.id") \
    X(database_sqlstate, "2.8", "a missing database is 3D000", \
      "SELECT * FROM rwconform_missing.public.t") \
    X(job_config, "2.8", "ALTER ... SET CONFIG, watermarks WITH TTL and serverless backfill exist", \
      "EXPLAIN CREATE TABLE t (ts timestamp PRIMARY KEY, WATERMARK FOR ts AS ts WITH TTL)") \
    X(order_merges_repeats, "3.0.0", "the DOT output deduplicates edges", \
      PROBE_VIEW("backfill_order = FIXED(a -> b, a -> b)") "SELECT a.n FROM a JOIN b ON a.n = b.n") \
    X(job_resources, "3.0.0", "sinks and indexes take resource_group, and ALTER sets a backfill parallelism", \
      "ALTER TABLE missing SET BACKFILL_PARALLELISM = 1") \
    X(wait_for_one, "3.0.0", "WAIT can name a job", \
      "WAIT TABLE missing") \
    X(table_covers_index, "3.1.0", "in FIXED a table's name also matches its scanned indexes", \
      PROBE_VIEW("backfill_order = FIXED(a -> c)") "SELECT a.n FROM a JOIN c ON a.n = c.n") \
    X(batch_refresh, "3.1.0", "refresh.interval.sec creates a batch refresh view", \
      "CREATE MATERIALIZED VIEW m WITH (refresh.interval.sec = 0) AS SELECT 1 AS n") \
    X(replace_sink, "3.1.0", "REPLACE SINK exists", \
      "REPLACE SINK missing FROM a WITH (connector = 'blackhole')") \
    X(doubled_quotes, "3.0.6 3.1.0", "\"\" in a quoted name is a quote", \
      "SELECT * FROM \"no\"\"table\"") \
    X(connector_gates, "3.1.0", "FULL_RELOAD needs a connector that has it, and local files need a setting", \
      "EXPLAIN CREATE TABLE t (n int PRIMARY KEY) WITH (connector = 'datagen', refresh_mode = 'FULL_RELOAD')") \
    X(cdc_by_source, "3.1.0", "a MySQL, PostgreSQL or SQL Server CDC table must be created FROM a source", \
      "EXPLAIN CREATE TABLE t (n int PRIMARY KEY) WITH (connector = 'mysql-cdc')") \
    X(duplicate_wording, "3.1.0", "a duplicate name is reported as `already exists`", \
      "CREATE TABLE a (n int)") \
    X(plain_wording, "3.1.0", "errors say `Invalid parameter value`, and no `PermissionDenied`", \
      PROBE_VIEW("x = 1, x = 1") "SELECT 1 AS n") \
    X(keyed_changelog, "3.0.5 3.1.1 3.2.0", "AS CHANGELOG FROM takes a KEY", \
      "WITH l AS CHANGELOG FROM a KEY (missing) SELECT id FROM l") \
    X(early_schema_check, "3.0.6 3.1.1 3.2.0", "a connector's target schema is checked before its columns", \
      "CREATE SOURCE rw_catalog.s (n int NOT NULL) WITH (connector = 'datagen')") \
    X(late_schema_location, "3.0.6 3.1.2 3.2.0", "a connector's format is checked before its schema location", \
      "CREATE SOURCE s (n int) WITH (connector = 'datagen') FORMAT PLAIN ENCODE AVRO") \
    X(cte_name_conflicts, "3.1.0", "a FROM item cannot have the name of a CTE in the same FROM", \
      "WITH t AS (SELECT 1 AS n) SELECT 1 FROM t, t") \
    X(qualified_wildcards, "3.1.0", "t.* matches the FROM item schema.t", \
      "SELECT a.* FROM public.a") \
    X(partitioned_gap_fill, "3.1.0", "GAP_FILL takes PARTITION_BY and needs a positive interval", \
      "SELECT * FROM gap_fill(w, ts, INTERVAL '0' SECOND)") \
    X(snapshotless_queries, "3.1.0", "a sink AS a query takes snapshot = false", \
      "EXPLAIN CREATE SINK s AS SELECT n FROM a WITH (connector = 'blackhole', snapshot = 'false')") \
    X(serverless_in_meta, "3.1.0", "the meta service, not the frontend, rejects a serverless backfill", \
      "CREATE MATERIALIZED VIEW m WITH (cloud.serverless_backfill_enabled = true, x = 1) AS SELECT 1 AS n") \
    X(broadcast_joins, "3.1.1 3.2.0", "BROADCAST before a temporal join is a keyword", \
      "SELECT a.id FROM a BROADCAST JOIN b ON true") \
    X(cdc_table_sources, "3.1.1 3.2.0", "a source can be created FROM a table of a CDC source", \
      "CREATE TEMPORARY SOURCE s (n int) FROM a TABLE 't'") \
    X(projection_variables, "3.1.2 3.2.0", "the variables streaming_project_expr_* exist", \
      "SET streaming_project_expr_concurrency = 1") \
    X(table_source_guard, "3.1.2 3.2.0", "ALTER SOURCE cannot move or swap a table's source", \
      "ALTER SOURCE g SET SCHEMA missing") \
    X(incoming_sinks_block_drop, "3.1.3 3.2.0", "a sink into a table blocks DROP TABLE without CASCADE", \
      NO_PROBE) \
    X(no_visibility_mode, "3.2.0", "the variable visibility_mode is removed", \
      "SET visibility_mode = 'checkpoint'") \
    X(latest_committed_reads, "3.2.0", "the variable batch_read_latest_committed exists", \
      "SET batch_read_latest_committed = false") \
    X(locality_sort_buffer, "3.2.0", "the variable enable_locality_sort_buffer exists", \
      "SET enable_locality_sort_buffer = true") \
    X(no_row_format, "3.2.0", "ROW FORMAT is a syntax error", \
      "CREATE SOURCE a (n int) WITH (connector = 'datagen') ROW FORMAT JSON") \
    X(unique_struct_fields, "3.2.0", "a struct type cannot have two fields of one name", \
      "EXPLAIN CREATE TABLE t (s struct<x int, x int>, s int)") \
    X(distinct_precedence, "3.2.0", "IS DISTINCT FROM binds tighter than AND and OR", \
      "SELECT id IS DISTINCT FROM n AND true FROM a") \
    X(ambiguous_references, "3.2.0", "an ambiguous column is an `Invalid reference`, in an outer query too", \
      "SELECT id FROM a, b") \
    X(distributed_changelog, "3.2.0", "AS CHANGELOG FROM takes DISTRIBUTED BY", \
      "WITH l AS CHANGELOG FROM a DISTRIBUTED BY (missing) SELECT id FROM l") \
    X(wrong_kind_errors, "3.2.0", "DROP, DML or a query on the wrong kind of relation is 42809", \
      "DROP VIEW a") \
    X(cross_db_auto_subscription, "3.2.0", "a job reads another database without a subscription", \
      NO_PROBE) \
    X(index_notices, "3.2.0", "CREATE INDEX sends a notice if the planner cannot look up rows through it", \
      "EXPLAIN CREATE INDEX i ON total (n)") \
    X(sink_skips_generated, "3.2.0", "a sink's columns are matched to the target's non-generated columns", \
      "EXPLAIN CREATE SINK s INTO g AS SELECT true AS p FROM w") \
    X(cdc_rejects_zero_rate, "3.2.0", "a MySQL or SQL Server CDC source cannot start with a rate limit of 0", \
      "CREATE SOURCE rw_catalog.s WITH (connector = 'mysql-cdc', source_rate_limit = 0)") \
    X(vacuum_orphan, "3.2.0", "VACUUM ORPHAN exists", \
      "VACUUM ORPHAN a") \
    X(unquoted_keywords, "3.2.0", "a quoted name is not a contextual keyword such as FIXED", \
      PROBE_VIEW("backfill_order = \"fixed\"()") "SELECT 1 AS n") \
    X(order_views, "3.3.0-alpha", "an edge of FIXED can name a view, and EXPLAIN prints an edge at a source", \
      PROBE_VIEW("backfill_order = FIXED(v -> b)") "SELECT v.n FROM v JOIN b ON v.n = b.n") \
    X(syntax_sqlstate, "3.3.0-alpha", "a syntax error is 42601", \
      "rwconform") \
    X(comment_kinds, "3.3.0-alpha", "COMMENT ON MATERIALIZED VIEW exists, and COMMENT ON TABLE takes only a table", \
      "COMMENT ON MATERIALIZED VIEW a IS NULL") \
    X(adaptive_backfill, "3.3.0-alpha", "streaming_parallelism_for_backfill can be adaptive", \
      "SET streaming_parallelism_for_backfill = 'adaptive'") \
    X(typed_webhooks, "3.0.0", "a webhook table can have several columns, and no column constraints", NO_PROBE) \
    X(secret_arguments, "3.0.0", "a user-defined function takes SECRET name as an argument", NO_PROBE) \
    X(variant_type, "3.1.0", "the type variant exists", NO_PROBE) \
    X(match_recognize, "3.2.0", "MATCH_RECOGNIZE exists", NO_PROBE) \
    X(immutable_functions, "3.2.0", "a call of an IMMUTABLE user-defined function is pure", NO_PROBE) \
    X(iceberg_source_columns, "3.2.0", "an Iceberg source can declare its columns", NO_PROBE) \
    X(cdc_option_checks, "3.2.0", "the frontend validates the options of a CDC connector", NO_PROBE)
// clang-format on
