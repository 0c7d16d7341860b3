/* Uncommon query forms, valid and invalid. Each reads the CTE `s`, which has a column of every type category. */
#include "generators/engine/state.h"

bool gen_sample_cte(Gen *g)
{
    return EMIT(g,
                "WITH s AS (SELECT $x.k AS k, $x.v AS v, CAST($x.v AS VARCHAR) AS w, TIMESTAMP '2020-01-01 00:00:00' + "
                "$x.v * INTERVAL '1' DAY AS at, ARRAY[$x.k, $x.v] AS l, to_jsonb($x.v) AS j, CAST(ROW($x.k, $x.v) AS "
                "STRUCT<p INT, q INT>) AS r FROM $x)");
}

#define RARE(name, needs, text) RULE("rare." name, 2, needs, text)
#define ITEM(name, needs, text) RARE(name, needs, "SELECT k AS c1, " text " AS c2 FROM s")
#define CORRELATED(name, text) RARE(name, F_LATERAL, "SELECT s.k AS c1, u.n AS c2 FROM s, LATERAL (" text ") AS u (n)")

/* The output of each query includes the INT column c1. No row can cause a runtime error. */
static const Rule RARE_QUERY[] = {
    ITEM("concatenation", F_NONE, "{l|l|k} || l"),
    ITEM("text_concatenation", F_NONE, "w || {w|j|k}"),
    ITEM("json_concatenation", F_NONE, "j || j"),
    ITEM("cast", F_NONE, "{k|(k + 1)|w}::VARCHAR{|::VARCHAR}"),
    ITEM("test", F_NONE, "{(k > 1) IS UNKNOWN|(k > 1) IS NOT UNKNOWN|+ k|k IN (v, k + 1, 2)|k = ANY (l)|mod(k, 2)}"),
    ITEM("date", F_NONE, "{date(at)|at::DATE|at::TIMESTAMP WITH TIME ZONE|ARRAY[k]::BIGINT[]}"),
    ITEM("literal", F_NONE,
         "{'1'::rw_int256|'t'::BOOLEAN|'no'::BOOLEAN|'12'::BIGINT|'1.5e3'::REAL|'-Infinity'::REAL|'NaN'::DECIMAL|"
         "'true'::JSONB|'1 day 2 hours'::INTERVAL|'[1, 2]'::VECTOR(2)}"),
    ITEM("array_literal", F_NONE, "k = ANY ('\\{1, 2}'), array_cat(l, '\\{3}')"),
    ITEM("constant_call", F_CONSTANTS,
         "{CAST(1.5 AS INT)|CAST(CAST(2 AS BIGINT) AS REAL)|7 / 2.0|date_trunc('day', TIMESTAMP '2020-01-02 "
         "03:04:05')|substr('abc', 1, 2)|repeat('a', 2)}"),
    ITEM("field", F_NONE, "{(r).p|l[1]|l[1:2]|j -> 0}"),
    ITEM("array_subquery", F_LATERAL, "ARRAY(SELECT t.v FROM s AS t WHERE t.k = s.k ORDER BY t.v{| DESC})"),
    RARE("unnamed_items", F_NONE, "SELECT k AS c1, {(r).p|w::VARCHAR|l[1]|CASE WHEN k > 1 THEN v END|(v)} FROM s"),
    RARE("all_fields", F_NONE, "SELECT k AS c1, (r).* FROM s"),
    RARE("all_except", F_NONE, "SELECT k AS c1, * EXCEPT (j, r) FROM s"),
    RARE("extreme_by", F_AGGREGATES, "SELECT k AS c1, {arg_min|arg_max}(v, {v|w}) AS c2 FROM s GROUP BY k"),
    RARE("distinct_ordered", F_AGGREGATES,
         "SELECT k AS c1, {string_agg(DISTINCT w, ',' ORDER BY w)|array_agg(DISTINCT v ORDER BY v)} AS c2 FROM s GROUP "
         "BY k"),
    RARE("grouping_sets", F_AGGREGATES,
         "SELECT k AS c1, count(*) AS c2 FROM s GROUP BY GROUPING SETS ((k, v){|, (k)})"),
    RARE("percentile", F_AGGREGATES,
         "SELECT 1 AS c1, approx_percentile(0.5, 0.01) WITHIN GROUP (ORDER BY v) AS c2 FROM s{| GROUP BY k}"),
    RARE("json_pairs", F_LATERAL,
         "SELECT k AS c1, e.key AS c2 FROM s, {jsonb_each|jsonb_each_text}(jsonb_build_object('a', k)) AS e"),
    RARE("scalar_in_from", F_LATERAL,
         "SELECT k AS c1 FROM s JOIN {abs(-1) AS u (n)|abs(-1) WITH ORDINALITY AS u (n, o)} ON k = n"),
    RARE("correlated_ordinality", F_LATERAL,
         "SELECT k AS c1, o AS c2 FROM s, {unnest(l)|generate_series(k % 3, 3)} WITH ORDINALITY AS u (n, o)"),
    RARE("window_over_series", F_LATERAL | F_OVER_WINDOWS,
         "SELECT k AS c1, generate_series(1, 2) AS c2, max(v) OVER (PARTITION BY k) AS c3 FROM s"),
    RARE("range_frame", F_OVER_WINDOWS,
         "SELECT k AS c1, max(v) OVER (PARTITION BY k ORDER BY {v RANGE 1|at RANGE INTERVAL '1' HOUR} PRECEDING) AS c2 "
         "FROM s"),
    RARE("using", F_JOINS,
         "SELECT k AS c1, * FROM (SELECT k, v FROM s) AS p {|FULL }JOIN (SELECT k, w FROM s) AS q USING (k) JOIN "
         "{(SELECT k, at FROM s) AS u|((SELECT k FROM s) AS u JOIN (SELECT k, l FROM s) AS t USING (k))} USING (k)"),
    RARE("corresponding_by", F_SET_OPERATIONS,
         "SELECT k AS c1, v AS c2 FROM s UNION ALL CORRESPONDING BY (c1{|, c2}) SELECT v AS c2, k AS c1 FROM s"),
    RARE("nested_series", F_LATERAL, "SELECT k AS c1, generate_series(1, unnest(ARRAY[1, 2])) AS c2 FROM s"),
    RARE("falling_clock", F_DYNAMIC_FILTERS, "SELECT k AS c1 FROM s WHERE k > {0|1} - EXTRACT(EPOCH FROM now())"),
    ITEM("subscripted_call", F_NONE, "{array_append(l, 1)[1]|k IS DISTINCT FROM (v)::BIGINT|ARRAY[l, l]|-0}"),
    ITEM("distinct_precedence", F_NONE, "k IS {|NOT }DISTINCT FROM v {AND|OR} k > 1"),
    RARE("no_limit", F_TOP_N, "SELECT k AS c1 FROM s ORDER BY c1 LIMIT ALL"),
    RARE("key_list", F_CONSTANTS, "SELECT k AS c1 FROM s WHERE k IN (1, 2, 2) AND {k = 1|k IN (2, 3)|k > 1.5}"),
    RULE("rare.gap_fill", 4, F_STANDALONE,
         "SELECT k AS c1 FROM GAP_FILL(s, at, INTERVAL '1' DAY{|, LOCF(w)|, INTERPOLATE(v), KEEPNULL(w)}{|, "
         "PARTITION_BY(k)}){| WHERE v > 1}{||| EMIT ON WINDOW CLOSE}"),
    CORRELATED("lateral_count",
               "SELECT count(*){| FILTER (WHERE t.v > 1)} + count(t.w) FROM s AS t WHERE t.k + 1 = s.k"),
    CORRELATED("lateral_array", "SELECT {array_agg|jsonb_agg}(t.v ORDER BY t.v) FROM s AS t WHERE t.k = s.k"),
    CORRELATED("lateral_window", "SELECT max(t.v) OVER (PARTITION BY t.k) FROM s AS t WHERE t.k = s.k"),
    CORRELATED("lateral_hop", "SELECT t.v FROM HOP(s, at, INTERVAL '1' DAY, INTERVAL '2' DAY) AS t WHERE t.k = s.k"),
    CORRELATED("lateral_sets", "SELECT max(t.v) FROM s AS t WHERE t.k = s.k GROUP BY ROLLUP (t.w)"),
    CORRELATED("lateral_distinct", "SELECT DISTINCT ON (t.v) t.k FROM s AS t WHERE t.k = s.k"),
    CORRELATED("lateral_series", "SELECT generate_series(t.k % 3, 2) FROM s AS t WHERE t.k = s.k"),
    CORRELATED("lateral_join",
               "SELECT p.v FROM s AS p {|LEFT |FULL }JOIN s AS q ON p.k = q.k {AND|WHERE} {p|q}.v = s.v"),
    CORRELATED("lateral_join_list", "SELECT s.k + p.v FROM s AS p JOIN s AS q ON p.k = q.k WHERE q.v = s.v"),
    ITEM("scalar_without_table", F_LATERAL, "(SELECT s.k + 1)"),
};
SYMBOL(rare_query, RARE_QUERY);

#define INVALID(name, text) RULE("misbound." name, 2, F_NONE, text)
#define BAD_ITEM(name, text) INVALID(name, "SELECT " text " AS c1 FROM s")
#define BAD_GROUP(name, text) INVALID(name, "SELECT " text " AS c1 FROM s GROUP BY k")

/* Each query has exactly one binder error. */
static const Rule BIND_ERROR_QUERY[] = {
    BAD_ITEM("comparison", "{l|r|at|j} = {k|w|l}"),
    BAD_ITEM("mixed_types", "{coalesce(k, at)|coalesce(l, r)|CASE WHEN k > 1 THEN k ELSE at END}"),
    BAD_ITEM("composite",
             "{CAST(ROW(1) AS STRUCT<p INT, q INT>)|CAST(ROW(at, at) AS STRUCT<p INT, q INT>)|l::INT|abs(l)}"),
    BAD_ITEM("subscript", "{k[1]|r[1]|ARRAY[]|k::DATE::TIME|(k + 1)::TIMESTAMP WITH TIME ZONE|k::INT[]}"),
    BAD_ITEM("quoted_cast", "{at::DATE::INT|at::TIMESTAMP WITH TIME ZONE + l|abs(w::VARCHAR[])|abs(CAST(k AS "
                            "TEXT))|abs(DATE '2020-01-01')|abs(MAP(l, l))|MAP(l, l) = k}"),
    BAD_ITEM("concatenation", "{j|k|at} || k"),
    BAD_ITEM("two_columns", "(SELECT 1, 2)"),
    BAD_ITEM("series_in_case", "CASE WHEN k > 1 THEN generate_series(1, 2) END"),
    BAD_ITEM("in_as_value", "k IN (SELECT v FROM s)"),
    BAD_ITEM("long_name", "{a.b.c.k|x.k}"),
    BAD_ITEM("window", "{max(v) OVER nope|max(v) FILTER (WHERE v > 1) OVER (PARTITION BY k)|max(v IGNORE NULLS) OVER "
                       "(PARTITION BY k)|rank() OVER (PARTITION BY k + 1)}"),
    BAD_ITEM("frame",
             "max(v) OVER (PARTITION BY k {RANGE 1 PRECEDING|ORDER BY w RANGE 1 PRECEDING|ORDER BY k, v SESSION "
             "WITH GAP 1|ORDER BY v SESSION WITH GAP 1})"),
    BAD_GROUP("nested_aggregate", "max({min(v)|generate_series(1, v)|(SELECT 1)})"),
    BAD_GROUP("filter", "max(v) FILTER (WHERE {max(v) > 1|v > (SELECT 1)|v})"),
    BAD_GROUP("aggregate_form", "{first_value(v)|array_agg(DISTINCT v ORDER BY w)|max(v IGNORE NULLS)|GROUPING(k)}"),
    INVALID("grouping", "SELECT {GROUPING(v)|k} AS c1 FROM s GROUP BY ROLLUP (k){|, CUBE (w)}"),
    INVALID("position", "SELECT k AS c1 FROM s {GROUP|ORDER} BY {2|0|'a'|1.5}"),
    INVALID("ambiguous_output", "SELECT k AS c1, v AS c1 FROM s ORDER BY c1"),
    INVALID("distinct_on", "SELECT DISTINCT ON (k) k AS c1 FROM s ORDER BY v"),
    INVALID("condition",
            "SELECT k AS c1 FROM s WHERE {k|l|generate_series(1, 2) > 1|max(v) OVER (PARTITION BY k) > 1}"),
    INVALID("reserved_name", "SELECT k AS {_row_id|tableoid|xmin} FROM s"),
    INVALID("except_list", "SELECT * EXCEPT ({k, k|k + 1}) FROM s"),
    INVALID("star", "SELECT {*|nope.* FROM s}"),
    INVALID("window_twice", "SELECT k AS c1 FROM s WINDOW u AS (PARTITION BY k), u AS (PARTITION BY v)"),
    INVALID("cte_twice", "SELECT n AS c1 FROM (WITH u AS (SELECT 1 AS n), u AS (SELECT 2 AS n) SELECT n FROM u) AS t"),
    INVALID("ragged_values", "SELECT n AS c1 FROM (VALUES (1), (2, 3)) AS u (n)"),
    INVALID("alias_list", "SELECT n AS c1 FROM (SELECT k FROM s) AS u (n, m)"),
    INVALID("ambiguous_input", "SELECT u.n AS c1 FROM (SELECT k AS n, v AS n FROM s) AS u"),
    INVALID("window_names", "SELECT 1 AS c1 FROM (WITH u AS (SELECT at AS window_start FROM s) SELECT 1 FROM TUMBLE(u, "
                            "window_start, INTERVAL '1' DAY)) AS t"),
    INVALID("hidden_name", "SELECT s.k AS c1 FROM s AS u"),
    INVALID("name_twice", "SELECT 1 AS c1 FROM s{, s| JOIN (s JOIN s AS u ON true) ON true}"),
    INVALID("using", "SELECT 1 AS c1 FROM s JOIN (SELECT at AS k FROM s) AS u USING ({k|nope|v})"),
    INVALID("set_types", "(SELECT k AS c1 FROM s UNION SELECT v FROM s) {UNION|EXCEPT} SELECT {w|at} FROM s"),
    INVALID("corresponding", "SELECT k AS c1{|, v AS c1} FROM s UNION CORRESPONDING SELECT v AS c2 FROM s"),
    INVALID("temporal_cte", "SELECT p.k AS c1 FROM s AS p JOIN s FOR SYSTEM_TIME AS OF PROCTIME() AS q ON p.k = q.k"),
    INVALID("tumble",
            "SELECT k AS c1 FROM TUMBLE({1, at|s, at + INTERVAL '1' DAY|s, k|s, at}, {INTERVAL '1' DAY|1}){|| WITH "
            "ORDINALITY}"),
    INVALID("hop", "SELECT k AS c1 FROM HOP(s, at, INTERVAL '2' DAY, INTERVAL '3' DAY)"),
    INVALID("gap_arguments",
            "SELECT k AS c1 FROM GAP_FILL({s, at|1, at, 1|s, 1, 1|s, k, 1|s, at, 1|s, at, INTERVAL '0' DAY})"
            "{||| WITH ORDINALITY}"),
    INVALID("gap_strategy",
            "SELECT k AS c1 FROM GAP_FILL(s, at, INTERVAL '1' DAY, {v|NOPE(v)|LOCF(k, v)|LOCF(1)|LOCF(at)|"
            "INTERPOLATE(w)|PARTITION_BY()|PARTITION_BY(1)|PARTITION_BY(at)|PARTITION_BY(k), LOCF(k)})"),
};
SYMBOL(bind_error_query, BIND_ERROR_QUERY);

/* SQL that the model may not support. Where the oracle predicts unknown, a panic or a crash is still a finding. */
static const Rule UNMODELED_QUERY[] = {
    RULE("fringe.expression", 3, F_NONE,
         "SELECT {k BETWEEN SYMMETRIC 1 AND v|k = ANY (SELECT v FROM s)|w COLLATE \"C\"|k = ANY (v)|(r).nope|j < j|"
         "l['a']|abs(DISTINCT k)|proctime()|nope(k)|(k).*|1e400|N'a'|$1|k ^@ v|w::VARCHAR(3)|INTERVAL 'soon'|"
         "array_transform(l, k)|greatest(j, j)|concat(VARIADIC l)|'x'::INT|'2020-13-01'::DATE} AS c1 FROM s"),
    RULE("fringe.window", 1, F_NONE,
         "SELECT {max(v) OVER (PARTITION BY k ORDER BY v GROUPS 1 PRECEDING)|max(v) OVER (PARTITION BY k ORDER BY v "
         "ROWS "
         "k PRECEDING)|lag(v, k) OVER (PARTITION BY k ORDER BY v)|arg_min(v, k) OVER (PARTITION BY k)|max(v) OVER "
         "(PARTITION BY k ORDER BY v ROWS 1 PRECEDING EXCLUDE CURRENT ROW)|mode(v)|percentile_cont(2) WITHIN GROUP "
         "(ORDER "
         "BY v)} AS c1 FROM s"),
    RULE("fringe.clause", 2, F_NONE,
         "SELECT 1 AS c1 FROM {s GROUP BY ()|s LIMIT 1.5|s ORDER BY k USING <|ONLY s|s ASOF JOIN s AS u USING (k)|s, "
         "LATERAL (VALUES (s.k)) AS u|unnest((SELECT ARRAY[1]))|(s JOIN s AS u "
         "USING (k)) AS t|s UNION SELECT 2 ORDER BY c1 + 1|generate_series(1, generate_series(1, 2))}"),
};
SYMBOL(unmodeled_query, UNMODELED_QUERY);
