/* Fixed query patterns over the operands x and y, for queries whose clauses depend on each other. */
#include "generators/engine/state.h"

/* Emits x's unqualified name, without recording a read or adding an alias. */
EMITTER(emit_x_name, !g->x.relation->name_is_shared && gen_append(g, g->x.relation->name));

static bool emit_x_scan(Gen *g)
{
    gen_record_read(g, g->x.relation);
    return gen_relation_name(g, g->x.relation);
}

EMITTER(emit_stored_x, (K_TABLES | K(MVIEW)) >> g->x.relation->kind & 1 && emit_x_scan(g));

static bool emit_keyed_y(Gen *g)
{
    gen_record_read(g, g->y.relation);
    return g->y.relation->kind == KIND_TABLE && g->y.relation->columns.items[0].traits & COLUMN_KEY
           && gen_relation_name(g, g->y.relation);
}

EMITTER(emit_key_name, gen_append(g, g->x.key->name));

EMITTER(emit_value_name, gen_append(g, g->x.value->name));

/* Emits the unqualified name of x's first timestamp column that has all of `traits`. */
static bool emit_time_column(Gen *g, unsigned traits)
{
    const GenColumns *columns = &g->x.relation->columns;
    for (const GenColumn *c = columns->items; c < columns->items + columns->len; c++)
        if (T_TIMESTAMPS >> c->type & 1 && !(~c->traits & traits))
            return gen_append(g, c->name);
    return false;
}

EMITTER(emit_any_time, emit_time_column(g, 0));

EMITTER(emit_event_time, emit_time_column(g, COLUMN_WATERMARK));

/* Each query returns the two INT columns c1 and c2. */
static const Rule IDIOM[] = {
    RULE("idiom.group_top_n", 8, F_OVER_WINDOWS,
         "SELECT c1, c2 FROM (SELECT $x.k AS c1, $x.v AS c2, {row_number|rank}() OVER (PARTITION BY $x.k ORDER BY "
         "$x.v{| DESC}) AS n FROM $x) AS s WHERE n {<= 2|= 1|< 3}"),
    RULE("idiom.ranked_top_n", 2, F_OVER_WINDOWS,
         "SELECT c1, c2 FROM (SELECT $x.k AS c1, $x.v AS c2, {row_number|rank}() OVER (ORDER BY $x.k, $x.v) AS n FROM "
         "$x) AS s WHERE n {<= 2|< 2|= 1}"),
    RULE("idiom.distinct_on", 4, F_OVER_WINDOWS,
         "SELECT DISTINCT ON ($x.k) $x.k AS c1, $x.v AS c2 FROM $x{| ORDER BY c1, c2| ORDER BY c1, c2 DESC}"),
    RULE("idiom.dynamic_join", 3, F_DYNAMIC_FILTERS,
         "SELECT $x.k AS c1, $x.v AS c2 FROM $x JOIN (SELECT max($y.v) AS top FROM $y) AS s ON $x.v {>|<=} s.top"),
    RULE("idiom.unread_aggregate", 5, F_SCAN_PRUNING,
         "SELECT $x.k AS c1, $x.v AS c2 FROM $x UNION ALL SELECT 1, 2 FROM (SELECT {count(*)|max(1)} AS n FROM $y) AS "
         "s"),
    RULE("idiom.having_alone", 2, F_SCAN_PRUNING,
         "SELECT $x.k AS c1, $x.v AS c2 FROM $x UNION ALL SELECT 1, 2 FROM $y HAVING {true|count(*) > 0}"),
    RULE("idiom.limit_zero", 2, F_CONSTANTS | F_MAY_FAIL,
         "SELECT 1 AS c1, 2 AS c2 FROM (SELECT $x.k FROM $x LIMIT {0|0|1}) AS s"),
    RULE("idiom.padded_values", 2, F_CONSTANTS | F_MAY_FAIL,
         "SELECT 1 AS c1, {2|s.n} AS c2 FROM (VALUES (1), (2)) AS s (n) LEFT JOIN (SELECT max($x.v) AS top FROM $x) AS "
         "u ON s.n = u.top"),
    RULE("idiom.shared_cte", 4, F_CTES | F_JOIN_REORDERING,
         "WITH s AS (SELECT $x.k AS k, max($x.v) AS v FROM $x GROUP BY $x.k) SELECT p.k AS c1, q.v AS c2 FROM s AS p "
         "{|LEFT }JOIN s AS q ON p.v = q.k"),
    RULE("idiom.equal_subqueries", 3, F_AGGREGATES | F_SET_OPERATIONS,
         "SELECT $x.k AS c1, max($x.v {+|+|-} 1) AS c2 FROM $x GROUP BY $x.k UNION ALL SELECT $x.k, {min|max}($x.v + "
         "1) FROM $x GROUP BY $x.k"),
    RULE("idiom.shadowing_cte", 1, F_CTES | F_DIALECT,
         "WITH @ AS (SELECT $y.k AS c1, $y.v AS c2 FROM $y) SELECT c1, c2 FROM @", emit_x_name, emit_x_name),
    RULE("idiom.cte_columns", 1, F_CTES | F_DIALECT,
         "WITH s (c1, c2) AS (SELECT $x.k, $x.v + 1 FROM $x) SELECT * FROM s"),
    RULE("idiom.unaliased", 2, F_DIALECT, "SELECT c1, c2 FROM (SELECT $x.k AS c1, $x.v AS c2 FROM $x)"),
    RULE("idiom.natural_join", 2, F_DIALECT | F_JOINS,
         "SELECT c1, c2 FROM (SELECT $x.k AS c1, $x.v AS c2 FROM $x) AS p NATURAL {|LEFT |FULL }JOIN (SELECT $y.k AS "
         "c1 FROM $y) AS q"),
    RULE("idiom.corresponding", 1, F_DIALECT | F_SET_OPERATIONS,
         "SELECT $x.k AS c1, $x.v AS c2 FROM $x UNION {|ALL }CORRESPONDING SELECT $y.v AS c2, $y.k AS c1 FROM $y"),
    RULE("idiom.by_position", 1, F_DIALECT | F_AGGREGATES, "SELECT $x.k AS c1, max($x.v) AS c2 FROM $x GROUP BY 1"),
    /* Any column in scope takes precedence over the alias, even one of an outer query. */
    RULE("idiom.by_alias", 1, F_DIALECT | F_AGGREGATES,
         "SELECT grouped AS c1, c2 FROM (SELECT $x.k AS grouped, max($x.v) AS c2 FROM $x GROUP BY grouped) AS s"),
    RULE("idiom.expression_group", 3, F_EXPRESSION_KEYS,
         "SELECT $x.k + 1 AS c1, max($x.v) AS c2 FROM $x GROUP BY $x.k + 1"),
    RULE("idiom.changelog", 2, F_DIALECT,
         "WITH s AS CHANGELOG FROM @ SELECT @ AS c1, CAST(changelog_op AS INT) AS c2 FROM s", emit_stored_x,
         emit_key_name),
    RULE("idiom.keyed_changelog", 2, F_DIALECT | F_MAY_FAIL,
         "WITH s AS CHANGELOG FROM @ KEY (@) SELECT @ AS c1, CAST(changelog_op AS INT) AS c2 FROM s", emit_stored_x,
         emit_key_name, emit_value_name),
    RULE("idiom.distributed_changelog", 1, F_DIALECT | F_MAY_FAIL,
         "WITH s AS CHANGELOG FROM @ KEY (@) DISTRIBUTED BY (@) SELECT @ AS c1, CAST(changelog_op AS INT) AS c2 "
         "FROM s",
         emit_stored_x, emit_key_name, emit_key_name, emit_value_name),
    RULE("idiom.gap_fill", 1, F_DIALECT | F_STANDALONE | F_MAY_FAIL,
         "SELECT @ AS c1, @ AS c2 FROM GAP_FILL(@, @, INTERVAL '1' DAY)", emit_key_name, emit_value_name, emit_x_scan,
         emit_any_time),
    RULE("idiom.named_window", 1, F_OVER_WINDOWS | F_DIALECT,
         "SELECT max($x.v) OVER w AS c1, min($x.v) OVER w AS c2 FROM $x WINDOW w AS (PARTITION BY $x.k ORDER BY $x.v)"),
    RULE("idiom.grouping", 1, F_AGGREGATES | F_DIALECT,
         "SELECT $x.k AS c1, GROUPING($x.k) AS c2 FROM $x GROUP BY ROLLUP ($x.k)"),
    RULE("idiom.ordinality", 1, F_LATERAL | F_DIALECT,
         "SELECT s.e AS c1, CAST(s.n AS INT) AS c2 FROM $x, unnest(ARRAY[$x.k, $x.v]) WITH ORDINALITY AS s (e, n)"),
    RULE("idiom.project_set", 3, F_LATERAL,
         "SELECT $x.k AS c1, {generate_series(1, 2)|unnest(ARRAY[1, 2])} AS c2 FROM $x"),
    RULE("idiom.clock_series", 1, F_LATERAL | F_DYNAMIC_FILTERS | F_STANDALONE,
         "SELECT CAST(EXTRACT(YEAR FROM s.at) AS INT) AS c1, 1 AS c2 FROM generate_series(TIMESTAMP WITH TIME ZONE "
         "'2020-01-01 00:00:00+00:00', now(), INTERVAL '365' DAY) AS s (at)"),
};
SYMBOL(idiom, IDIOM);

/* Emits an INT column from the left side of the current join. */
static bool emit_outer_int(Gen *g)
{
    const GenScope *s = &g->query->scope;
    return gen_field(g, gen_pick_column(g, s->fields + s->left, s->right - s->left, T(INT), 0));
}

static const Rule LATERAL[] = {
    RULE("lateral.filter", 4, F_NONE, "SELECT $x.v FROM $x WHERE $x.k = @", emit_outer_int),
    RULE("lateral.top_n", 4, F_NONE, "SELECT $x.v FROM $x WHERE $x.k = @ ORDER BY $x.v LIMIT {1|2}", emit_outer_int),
    RULE("lateral.aggregate", 4, F_NONE, "SELECT {max|min}($x.v) FROM $x WHERE $x.k {=|=|<} @", emit_outer_int),
    RULE("lateral.union", 1, F_NONE, "SELECT $x.v FROM $x WHERE $x.k = @ UNION ALL SELECT $y.v FROM $y WHERE $y.k = @",
         emit_outer_int, emit_outer_int),
    RULE("lateral.projection", 1, F_NONE, "SELECT @ + 1", emit_outer_int),
};
SYMBOL(lateral, LATERAL);

static const Rule SCALAR_SUBQUERY[] = {
    RULE("scalar.constant_case", 4, F_SCAN_PRUNING, "CASE 1 WHEN 1 THEN @ ELSE (SELECT max($x.v) FROM $x) END",
         gen_int_field),
    RULE("scalar.constant_case_else", 2, F_SCAN_PRUNING, "CASE 1 WHEN 2 THEN (SELECT max($x.v) FROM $x) ELSE @ END",
         gen_int_field),
    RULE("scalar.correlated", 6, F_LATERAL, "(SELECT {max|min}($x.v) FROM $x WHERE $x.k = @)", gen_int_field),
    RULE("scalar.correlated_twice", 1, F_LATERAL | F_MAY_FAIL,
         "(SELECT max($x.v) FROM $x WHERE $x.k = @ AND $x.v {=|>} (SELECT {min|count}($y.v) FROM $y WHERE $y.k = @))",
         gen_int_field, gen_int_field),
    RULE("scalar.correlated_top", 2, F_LATERAL | F_MAY_FAIL,
         "(SELECT $x.v FROM $x WHERE $x.k = @{| ORDER BY 1 LIMIT 1})", gen_int_field),
};
SYMBOL(scalar_subquery, SCALAR_SUBQUERY);

/* Queries for EMIT ON WINDOW CLOSE. The output of each includes the INT column c1. */
static const Rule EOWC_QUERY[] = {
    RULE("closing.tumble", 6, F_NONE,
         "SELECT max($x.v) AS c1, window_start FROM TUMBLE(@, @, INTERVAL '1' MINUTE) AS x GROUP BY window_start",
         emit_x_scan, emit_event_time),
    RULE("closing.hop", 2, F_NONE,
         "SELECT $x.k AS c1, window_end, count(*) AS c2 FROM HOP(@, @, INTERVAL '1' MINUTE, INTERVAL '2' MINUTE) AS x "
         "GROUP BY $x.k, window_end",
         emit_x_scan, emit_event_time),
    RULE("closing.sort", 3, F_NONE, "SELECT $x.k AS c1, $x.w AS c2 FROM $x"),
    RULE("closing.over_window", 2, F_NONE, "SELECT lag($x.v) OVER (PARTITION BY $x.k ORDER BY $x.w) AS c1 FROM $x"),
    RULE("closing.shifted", 2, F_EXPRESSIONS | F_MAY_FAIL,
         "SELECT max($x.v) AS c1, $x.w + INTERVAL '1' {MONTH|DAY|YEAR} AS c2 FROM $x GROUP BY c2"),
    RULE("closing.top_n", 2, F_OVER_WINDOWS | F_MAY_FAIL,
         "SELECT c1, c2 FROM (SELECT $x.k AS c1, $x.w AS c2, row_number() OVER (PARTITION BY $x.k ORDER BY $x.w{| "
         "DESC}) AS n FROM $x) AS s WHERE n <= 2"),
    RULE("closing.limit", 1, F_TOP_N | F_MAY_FAIL,
         "SELECT max(c1) AS c1, c2 FROM (SELECT $x.k AS c1, $x.w AS c2 FROM $x ORDER BY c2{| DESC} LIMIT 3) AS s GROUP "
         "BY c2"),
    RULE("closing.frame", 2, F_OVER_WINDOWS | F_MAY_FAIL,
         "SELECT max($x.v) OVER (PARTITION BY $x.k ORDER BY $x.w {RANGE INTERVAL '1' HOUR PRECEDING|RANGE BETWEEN "
         "CURRENT ROW AND INTERVAL '1' HOUR FOLLOWING|ROWS BETWEEN 1 PRECEDING AND 1 FOLLOWING|ROWS UNBOUNDED "
         "PRECEDING}) AS c1 FROM $x"),
    RULE("closing.session", 1, F_DIALECT,
         "SELECT max($x.v) OVER (PARTITION BY $x.k ORDER BY $x.w SESSION WITH GAP INTERVAL '5' MINUTE) AS c1 FROM $x"),
    RULE("closing.join", 2, F_JOINS,
         "SELECT $x.k AS c1, y.window_start FROM TUMBLE(@, @, INTERVAL '1' MINUTE) AS x JOIN TUMBLE(@, @, INTERVAL '1' "
         "MINUTE) AS y ON x.window_start = y.window_start",
         emit_x_scan, emit_event_time, emit_x_scan, emit_event_time),
    RULE("closing.lookup", 2, F_SPECIAL_JOINS | F_ARRANGEMENT,
         "SELECT $y.v AS c1, $x.w AS c2 FROM $x JOIN @ FOR SYSTEM_TIME AS OF PROCTIME() AS y ON $x.k = y.id",
         emit_keyed_y),
    RULE("closing.two_streams", 6, F_JOINS, "SELECT $x.k AS c1, $x.w AS c2 FROM $x JOIN $y ON $x.w = $y.w"),
    RULE("closing.lost_watermark", 1, F_JOINS | F_MAY_FAIL,
         "SELECT max($y.v) AS c1, $x.w AS c2 FROM $x JOIN $y ON $x.k = $y.k GROUP BY $x.w"),
    RULE("closing.no_watermark", 1, F_BAD_QUERIES, "SELECT $x.k AS c1{|, count(*) AS c2} FROM $x GROUP BY $x.k"),
};
SYMBOL(eowc_query, EOWC_QUERY);

/* Each query has exactly one error. */
static const Rule BAD_QUERY[] = {
    RULE("bad.cross_join", 3, F_NONE, "SELECT $x.k AS c1 FROM $x{ CROSS JOIN|,} $y"),
    RULE("bad.non_equi_join", 3, F_NONE, "SELECT $x.k AS c1 FROM $x {|LEFT }JOIN $y ON $x.k {<|<>} $y.k"),
    RULE("bad.key_under_or", 1, F_NONE, "SELECT $x.k AS c1 FROM $x JOIN $y ON $x.k = $y.k OR $x.v > 1"),
    RULE("bad.time_travel", 1, F_DIALECT,
         "SELECT $x.k AS c1 FROM @ FOR SYSTEM_TIME AS OF {now() - '1' SECOND|'2020-01-01 00:00:00'} AS x",
         emit_stored_x),
    RULE("bad.vnode_column", 1, F_DIALECT, "SELECT $x.k AS c1, x._rw_vnode AS c2 FROM $x"),
    RULE("bad.changelog_key", 1, F_DIALECT, "WITH s AS CHANGELOG FROM @ KEY ({nope|id, id|}) SELECT 1 AS c1 FROM s",
         emit_stored_x),
    RULE("bad.broadcast", 1, F_DIALECT | F_SPECIAL_JOINS,
         "SELECT $x.k AS c1 FROM $x BROADCAST {LEFT |}JOIN $y ON $x.k = $y.k"),
    RULE("bad.no_alias", 2, F_NONE, "SELECT $x.k, {1|1 + 2|'a'} FROM $x"),
    RULE("bad.same_name_twice", 2, F_NONE, "SELECT $x.k AS c1, $y.k AS c1 FROM $x JOIN $y ON $x.k = $y.k"),
    RULE("bad.unknown_relation", 2, F_NONE,
         "SELECT $x.k AS c1 FROM $x JOIN {nope|public.nope|nowhere.nope|nodb.public.nope} AS y ON $x.k = y.id"),
    RULE("bad.unknown_column", 2, F_NONE, "SELECT {nope|x.nope|z.id} AS c1 FROM $x"),
    RULE("bad.ambiguous_column", 1, F_NONE, "SELECT @ AS c1 FROM $x JOIN @ AS y ON $x.k = y.@", emit_key_name,
         emit_x_scan, emit_key_name),
    RULE("bad.alias_twice", 1, F_NONE, "SELECT 1 AS c1 FROM $x JOIN $x ON true"),
    RULE("bad.ungrouped_column", 1, F_NONE, "SELECT $x.k AS c1, count(*) AS c2 FROM $x"),
    RULE("bad.aggregate_in_where", 1, F_NONE, "SELECT $x.k AS c1 FROM $x WHERE max($x.v) > 1"),
    RULE("bad.union_width", 1, F_NONE, "SELECT $x.k AS c1, $x.v AS c2 FROM $x UNION ALL SELECT $y.k FROM $y"),
    RULE("bad.union_types", 1, F_NONE, "SELECT $x.k AS c1 FROM $x UNION ALL SELECT $y.t FROM $y"),
    RULE("bad.cast", 1, F_EXPRESSIONS, "SELECT CAST($x.k AS {TIMESTAMP|DATE|BYTEA}) AS c1 FROM $x"),
    RULE("bad.no_such_function", 1, F_EXPRESSIONS, "SELECT {lower|length|date_trunc}($x.k) AS c1 FROM $x"),
    RULE("bad.subquery_under_or", 1, F_NONE,
         "SELECT $x.k AS c1 FROM $x WHERE $x.k > 1 OR $x.v IN (SELECT $y.v FROM $y)"),
    RULE("bad.subquery_as_condition", 1, F_NONE, "SELECT $x.k AS c1 FROM $x WHERE (SELECT max($y.v) > 1 FROM $y)"),
    RULE("bad.now_in_table_function", 1, F_LATERAL,
         "SELECT $x.k AS c1 FROM $x, unnest(ARRAY[now()]) AS s (at) WHERE $x.t = s.at"),
    RULE("bad.limit_zero", 2, F_NONE, "SELECT $x.k AS c1 FROM $x ORDER BY c1 LIMIT 0"),
    RULE("bad.offset_alone", 1, F_NONE, "SELECT $x.k AS c1 FROM $x ORDER BY c1 OFFSET 1"),
    RULE("bad.ties_with_offset", 1, F_NONE,
         "SELECT $x.k AS c1 FROM $x ORDER BY c1 OFFSET 1 FETCH FIRST 2 ROWS WITH TIES"),
    RULE("bad.distinct_order", 1, F_NONE, "SELECT DISTINCT $x.k AS c1 FROM $x ORDER BY $x.v + 1"),
    RULE("bad.impure_filter", 2, F_NONE, "SELECT $x.k AS c1 FROM $x WHERE random() < $x.v"),
    RULE("bad.now_in_list", 2, F_NONE, "SELECT $x.k AS c1, now() AS c2 FROM $x"),
    RULE("bad.now_form", 1, F_NONE, "SELECT $x.k AS c1 FROM $x WHERE $x.t <> now()"),
    RULE("bad.now_in_outer_join", 1, F_NONE, "SELECT $x.k AS c1 FROM $x FULL JOIN $y ON $x.k = $y.k AND $x.t > now()"),
    RULE("bad.recursive", 1, F_NONE, "WITH RECURSIVE s AS (SELECT $x.k AS c1 FROM $x) SELECT c1 FROM s"),
    RULE("bad.set_operation_all", 2, F_NONE, "SELECT $x.k AS c1 FROM $x {INTERSECT|EXCEPT} ALL SELECT $y.k FROM $y"),
    RULE("bad.jsonb_key", 2, F_ALL_TYPES,
         "SELECT {DISTINCT j FROM|j FROM} (SELECT to_jsonb($x.k) AS j FROM $x) AS s {GROUP BY j|ORDER BY j LIMIT 1|}"),
    RULE("bad.many_rows", 1, F_NONE, "SELECT $x.k AS c1 FROM $x WHERE $x.v > (SELECT $y.v FROM $y)"),
    RULE("bad.subquery_in_on", 1, F_NONE, "SELECT $x.k AS c1 FROM $x JOIN $y ON $x.k = (SELECT 1)"),
    RULE("bad.subquery_in_list", 1, F_NONE, "SELECT $x.k AS c1, (SELECT max($y.v) FROM $y) AS c2 FROM $x"),
    RULE("bad.subquery_in_values", 1, F_VALUES, "SELECT c1 FROM (VALUES ((SELECT max($x.k) FROM $x))) AS s (c1)"),
    RULE("bad.uncorrelated_exists", 1, F_NONE, "SELECT $x.k AS c1 FROM $x WHERE EXISTS (SELECT 1 FROM $y)"),
    RULE("bad.correlation_over_aggregate", 1, F_CORRELATION,
         "SELECT $x.k AS c1 FROM $x GROUP BY $x.k HAVING count(*) > (SELECT max($y.v) FROM $y WHERE $y.k = $x.k)"),
    RULE("bad.no_partition", 1, F_OVER_WINDOWS, "SELECT {sum(1)|rank()} OVER (ORDER BY $x.k) AS c1 FROM $x"),
    RULE("bad.rank_without_order", 1, F_OVER_WINDOWS, "SELECT rank() OVER (PARTITION BY $x.k) AS c1 FROM $x"),
    RULE("bad.system_table", 1, F_NONE, "SELECT id AS c1 FROM rw_catalog.rw_tables"),
    RULE("bad.row_timestamp", 1, F_DIALECT, "SELECT $x.k AS c1, _rw_timestamp AS c2 FROM $x"),
    RULE("bad.dangling_temporal", 1, F_SPECIAL_JOINS, "SELECT $x.k AS c1 FROM @ FOR SYSTEM_TIME AS OF PROCTIME() AS x",
         emit_x_scan),
    RULE("bad.temporal_without_key", 1, F_SPECIAL_JOINS,
         "SELECT $x.k AS c1 FROM $y {|LEFT }JOIN @ FOR SYSTEM_TIME AS OF PROCTIME() AS x ON $x.k > $y.k", emit_x_scan),
    RULE("bad.hidden_temporal", 1, F_SPECIAL_JOINS,
         "SELECT $y.k AS c1 FROM $y WHERE $y.k IN (SELECT $x.v FROM $y JOIN @ FOR SYSTEM_TIME AS OF PROCTIME() AS x ON "
         "$x.k = $y.k)",
         emit_x_scan),
    RULE("bad.asof_condition", 2, F_SPECIAL_JOINS, "SELECT $x.k AS c1 FROM $x ASOF JOIN $y ON $x.k {=|>} $y.k"),
    RULE("bad.approximate_count", 1, F_DIALECT, "SELECT approx_count_distinct($x.k) AS c1 FROM $x"),
};
SYMBOL(bad_query, BAD_QUERY);
