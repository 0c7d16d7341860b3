/* Behavior differences in logical and stream planning. behavior.h describes a row. */
#pragma once

// clang-format off
#define PLANNER_BEHAVIORS(X) \
    X(snapshot_keys, "3.0.2", "a snapshot scan's rows are identified by their storage order too", \
      NO_PROBE) \
    X(shares_computed, "3.0.0", "equal subplans are shared even if they compute a column or hold VALUES", \
      PROBE_VIEW("backfill_order = FIXED(c_by_n -> c_by_n)") \
      "SELECT max(n + 1) AS x FROM c GROUP BY n UNION ALL SELECT min(n + 1) FROM c GROUP BY n") \
    X(index_by_predicate, "3.1.0", "a filtered scan may be replaced by an index scan, or split by its key ranges", \
      PROBE_VIEW("backfill_order = FIXED(c_by_n -> c_by_n)") "SELECT id FROM c WHERE n = 1") \
    X(locality_modes, "3.1.0", "locality backfill is on by default, in a mode that depends on data size", \
      NO_PROBE) \
    X(replicated_lookups, "3.1.0", "a temporal join crashes unless it reads the whole key of the lookup table", \
      NO_PROBE) \
    X(trimmed_storage_key, "3.0.2", "a view's storage key omits the ORDER BY columns after its stream key", NO_PROBE) \
    X(grouped_distinct_on, "3.1.0", "DISTINCT ON is evaluated after GROUP BY", NO_PROBE) \
    X(volatile_functions, "3.1.0", "clock_timestamp and gen_random_uuid exist", NO_PROBE) \
    X(jsonb_key_wording, "3.1.0", "the error for a jsonb key quotes the column, not the kind of key", NO_PROBE) \
    X(delta_join_needs_arrangement, "3.1.0", "a job without arrangement backfill has no delta join", NO_PROBE) \
    X(temporal_join_kinds, "3.1.1 3.2.0", "a temporal join that is neither inner nor left has its own error", \
      PROBE_VIEW("backfill_order = AUTO") \
      "SELECT a.n FROM a FULL JOIN b FOR SYSTEM_TIME AS OF PROCTIME() ON a.n < b.n") \
    X(changelog_shuffles, "3.1.1 3.2.0", "a changelog shuffles an input that has no distribution key", NO_PROBE) \
    X(typed_domain_elimination, "3.1.2 3.2.0", "a correlation between integers of different widths keeps its domain", \
      NO_PROBE) \
    X(impure_above_aggregates, "3.2.0", "a condition with now() or an impure call stays above an aggregate", \
      PROBE_VIEW("backfill_order = AUTO") \
      "SELECT ts, count(*) AS n FROM w GROUP BY ts HAVING ts < now() AT TIME ZONE 'UTC' EMIT ON WINDOW CLOSE") \
    X(impure_above_windows, "3.2.0", "an impure condition stays above HOP, a window function and a table function", \
      PROBE_VIEW("backfill_order = AUTO") \
      "SELECT window_start FROM HOP(w, ts, INTERVAL '1 day', INTERVAL '2 days') WHERE ts > now() AT TIME ZONE " \
      "'UTC' EMIT ON WINDOW CLOSE") \
    X(dedup_locality, "3.2.0", "DISTINCT ON provides locality on a prefix of its key", \
      PROBE_VIEW("backfill_order = FIXED(c_by_n -> c_by_n)") \
      "SELECT a.id FROM a JOIN (SELECT DISTINCT ON (n) n FROM b UNION ALL SELECT n FROM c) u ON a.n = u.n") \
    X(array_sort_order, "3.2.0", "array_sort takes the arguments descending and nulls_first", \
      PROBE_VIEW("backfill_order = AUTO") "SELECT array_sort(ARRAY[n], true) AS x FROM a") \
    X(scalar_aggregate_joins, "3.2.0", \
      "a correlated aggregate in a select list becomes one join, and an outer side that is not repeatable is " \
      "shared or rejected", \
      PROBE_VIEW("backfill_order = AUTO") "SELECT (SELECT max(b.n) FROM b WHERE b.id = c.n) AS x FROM c") \
    X(exists_keeps_empty_group, "3.2.0", "EXISTS over a correlated aggregate keeps the row of an empty group", \
      PROBE_VIEW("backfill_order = AUTO") "SELECT id FROM c WHERE EXISTS (SELECT max(b.n) FROM b WHERE b.id = c.n)") \
    X(inner_array_subqueries, "3.2.0", "an ARRAY subquery is an inner join", \
      PROBE_VIEW("backfill_order = AUTO") "SELECT id FROM a WHERE n = cardinality(ARRAY(SELECT n FROM b))") \
    X(subquery_residue_errors, "3.2.0", "a subquery left in a plan is an error, not a panic", \
      NO_PROBE) \
    X(one_row_aggregates, "3.2.0", "an aggregate without GROUP BY is known to have exactly one row", \
      PROBE_VIEW("backfill_order = FIXED(a -> a)") \
      "SELECT 1 AS x FROM (SELECT max(n) AS n FROM a) t LEFT JOIN (SELECT max(n) AS n FROM b) u USING (n)") \
    X(exact_filter_bounds, "3.2.0", "only equalities on a whole key limit a filter to one row", \
      PROBE_VIEW("backfill_order = AUTO") "SELECT id FROM a WHERE n > (SELECT n FROM b WHERE id > 1)") \
    X(apply_bounds, "3.2.0", "a correlated subquery keeps the row bound of its outer query", \
      PROBE_VIEW("backfill_order = AUTO") \
      "SELECT id FROM a WHERE n > (SELECT (SELECT count(*) FROM c WHERE c.id = t.n) FROM (SELECT max(n) AS n FROM" \
      " b) t)") \
    X(merged_key_ranges, "3.2.0", "a scan split by key values absorbs narrower ranges, and tests IS NULL", NO_PROBE) \
    X(ordered_watermarks, "3.2.0", "top-N and window functions forward the watermarks of their keys and order", \
      PROBE_VIEW("backfill_order = AUTO") "SELECT ts FROM w ORDER BY ts LIMIT 2 EMIT ON WINDOW CLOSE") \
    X(months_drop_watermarks, "3.2.0", "a timestamp plus or minus months is not monotonic", \
      PROBE_VIEW("backfill_order = AUTO") "SELECT ts + INTERVAL '1 month' AS t FROM w EMIT ON WINDOW CLOSE") \
    X(rejects_time_travel, "3.2.0", "a streaming job cannot read a relation as of a fixed time", \
      PROBE_VIEW("backfill_order = AUTO") "SELECT id FROM a FOR SYSTEM_TIME AS OF '2020-01-01 00:00:00'") \
    X(vnode_column, "3.2.0", "tables and materialized views have the hidden column _rw_vnode", \
      PROBE_VIEW("backfill_order = AUTO") "SELECT _rw_vnode AS x FROM a") \
    X(null_equality_in_on, "3.3.0-alpha", "a condition `column = NULL` in ON becomes false", \
      PROBE_VIEW("backfill_order = AUTO") \
      "SELECT a.id FROM a LEFT JOIN b FOR SYSTEM_TIME AS OF PROCTIME() ON a.n = b.id AND b.n = NULL") \
    X(distinct_anti_joins, "3.3.0-alpha", "DISTINCT over every column of an anti join is removed", NO_PROBE) \
    X(outer_join_watermarks, "3.3.0-alpha", \
      "a join side that can be NULL has no watermark, and an ASOF join retracts", \
      PROBE_VIEW("backfill_order = AUTO") "SELECT x.ts FROM w x FULL JOIN w y ON x.ts = y.ts EMIT ON WINDOW CLOSE") \
    X(equal_join_watermarks, "3.3.0-alpha", "the columns that a join equates are in one watermark group", \
      PROBE_VIEW("backfill_order = AUTO") \
      "SELECT sum(x.id) AS n FROM w x JOIN w y ON x.ts = y.ts GROUP BY x.ts, y.ts EMIT ON WINDOW CLOSE") \
    X(distinct_on_subqueries, "3.3.0-alpha", "DISTINCT ON takes subqueries, aggregates and window functions", \
      PROBE_VIEW("backfill_order = AUTO") "SELECT DISTINCT ON (rank() OVER (PARTITION BY n ORDER BY id)) id FROM a") \
    X(lookup_costs, "3.3.0-alpha", \
      "a temporal join selects among equally long key prefixes by filter length and row size", NO_PROBE)
// clang-format on
