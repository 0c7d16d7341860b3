/* GROUP BY, aggregates and window calls. Each becomes a column of a new scope, named by its SQL text, so that the
 * select list and HAVING are ordinary expressions over that scope. */
#include "generators/queries/typed.h"

constexpr unsigned AGGREGATE_KINDS = 1U << CALL_AGGREGATE | 1U << CALL_GROUP_AGGREGATE;
constexpr unsigned MAX_KEYS = 3;
constexpr unsigned MAX_CALLS = 3;
constexpr unsigned MAX_ATTEMPTS = 4;

static void add_column(GenColumns *columns, GenColumn column)
{
    if (column.name && columns->len < MAX_COLUMNS && !gen_has_column(columns, column.name))
        columns->items[columns->len++] = column;
}

EMITTER(emit_subject, EMIT(g, "`_"));

/* Returns `column` with its qualifier as part of its name. */
static GenColumn qualify_column(Gen *g, const GenColumn *column)
{
    if (!column)
        return (GenColumn){};
    typed_get_query(g)->subject = column;
    return (GenColumn){nullptr, typed_capture(g, emit_subject), column->type, column->traits, column->values};
}

/* Returns the type that call `index` must have for the query's expected output, or else one of `types`. */
static ColumnType pick_call_type(Gen *g, unsigned index, Types types)
{
    const QueryRequest *request = &typed_get_query(g)->request;
    if (request->expected && index < request->expected->len && types >> request->expected->items[index].type & 1)
        return request->expected->items[index].type;
    return gen_flip_coin(g, 55) ? typed_pick_type(g, types & request->output_types) : TY_BIGINT;
}

/* Adds calls of `kinds` to `columns`. Their arguments are local, or else they would belong to the outer query. */
static bool add_calls(Gen *g, GenColumns *columns, unsigned kinds, Emitter *emitter)
{
    TypedQuery *q = typed_get_query(g);
    unsigned start = columns->len, count = q->request.expected ? q->request.expected->len : 1;
    while (!q->request.expected && count < MAX_CALLS && gen_flip_coin(g, 40))
        count++;
    for (unsigned i = 0; i < count + MAX_ATTEMPTS && columns->len < start + count; i++) {
        ColumnType type = pick_call_type(g, columns->len - start, typed_get_call_types(g, kinds));
        q->needs_bounded = T_NUMBERS >> type & 1 || type == TY_INTERVAL;
        GenColumn call = typed_capture_column(g, type, emitter);
        call.traits |= COLUMN_INDEX_PREFIX;
        add_column(columns, call);
    }
    q->needs_bounded = false;
    return columns->len > start;
}

static void enter_computed_scope(Gen *g, const GenColumns *columns)
{
    typed_replace_scope(g, columns);
    typed_get_query(g)->is_computed = true;
}

/* ---- Aggregates ---- */

EMITTER(emit_filter, !gen_flip_coin(g, 15) || EMIT(g, " FILTER (WHERE @)", gen_typed_predicate));

EMITTER(emit_aggregate_call, typed_emit_call(g, AGGREGATE_KINDS, emit_filter));

EMITTER(emit_aggregate, typed_run_local(g, emit_aggregate_call));

/* A literal in GROUP BY would be an ordinal. */
static bool emit_key_expression(Gen *g)
{
    const TypedQuery *q = typed_get_query(g);
    unsigned use_count = q->column_use_count;
    return gen_typed_expression(g) && q->column_use_count > use_count;
}

EMITTER(emit_local_key, typed_run_local(g, emit_key_expression));

static GenColumns pick_keys(Gen *g)
{
    GenColumns keys = {};
    for (unsigned i = 0; i < MAX_KEYS && (!keys.len || gen_flip_coin(g, 35)); i++) {
        if (gen_flip_coin(g, 20) && gen_is_enabled(g, F_EXPRESSION_KEYS))
            add_column(&keys, typed_capture_column(g, typed_pick_type(g, T_SCALARS), emit_local_key));
        else
            add_column(&keys, qualify_column(g, typed_pick_local(g, T_SORTABLE)));
    }
    return keys;
}

EMITTER(emit_keys, gen_column_names(g, &g->query->keys));

EMITTER(emit_first_key, gen_append(g, g->query->keys.items[0].name));

static bool add_grouping_call(Gen *g)
{
    GenColumns *keys = &g->query->keys;
    if (gen_flip_coin(g, 50))
        add_column(keys, (GenColumn){.name = arena_printf(g->arena, "grouping(%s)", typed_capture(g, emit_keys))});
    return true;
}

static const Rule GROUPING[] = {
    RULE("group.keys", 40, F_NONE, "@", emit_keys),
    RULE("group.rollup", 3, F_NONE, "{ROLLUP|CUBE} (@)", emit_keys, add_grouping_call),
    RULE("group.sets", 2, F_NONE, "GROUPING SETS ((@), (@){|, ()})", emit_keys, emit_first_key, add_grouping_call),
};
SYMBOL(typed_grouping, GROUPING);

EMITTER(emit_having, !gen_flip_coin(g, 16) || EMIT(g, " HAVING @", gen_typed_predicate));

bool typed_emit_groups(Gen *g)
{
    GenColumns *columns = &g->query->keys;
    *columns = pick_keys(g);
    if (!columns->len || !EMIT(g, " GROUP BY @", gen_typed_grouping))
        return false;
    if (!gen_flip_coin(g, 8))
        add_calls(g, columns, AGGREGATE_KINDS, emit_aggregate);
    enter_computed_scope(g, columns);
    return emit_having(g);
}

bool typed_emit_single_group(Gen *g)
{
    GenColumns calls = {};
    if (!add_calls(g, &calls, AGGREGATE_KINDS, emit_aggregate))
        return false;
    enter_computed_scope(g, &calls);
    typed_get_query(g)->row_count = 1;
    return !gen_flip_coin(g, 40) || emit_having(g);
}

/* ---- Windows ----
 * The query keeps only a few columns, and the order of its windows lists them all. Rows that tie are then equal in
 * every output, so the result does not depend on their order. */

static bool emit_partition(Gen *g)
{
    const GenColumns *keys = &g->query->keys;
    /* A stream supports only a top-N without a partition. */
    if (gen_flip_coin(g, 25) && gen_is_enabled(g, F_BATCH))
        return true;
    return EMIT(g, "PARTITION BY @", emit_first_key)
           && (keys->len < 3 || !gen_flip_coin(g, 20) || (gen_append(g, ", ") && gen_append(g, keys->items[1].name)));
}

static bool emit_total_order(Gen *g)
{
    const GenColumns *keys = &g->query->keys;
    gen_append(g, " ORDER BY ");
    for (unsigned i = keys->len; i-- > 0;) {
        gen_append(g, keys->items[i].name);
        EMIT(g, i ? SORT_DIRECTION ", " : SORT_DIRECTION);
    }
    return true;
}

EMITTER(emit_shared_window, gen_append(g, typed_get_query(g)->window));

EMITTER(emit_ordered_over, EMIT(g, " OVER (@)", emit_shared_window));

static bool emit_rows_over(Gen *g)
{
    return EMIT(g,
                " OVER (@ ROWS {UNBOUNDED PRECEDING|1 PRECEDING|BETWEEN 1 PRECEDING AND 1 FOLLOWING|"
                "BETWEEN 2 PRECEDING AND 1 PRECEDING|BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING|"
                "BETWEEN CURRENT ROW AND 2 FOLLOWING|BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING}"
                "{||||| EXCLUDE CURRENT ROW})",
                emit_shared_window);
}

EMITTER(emit_partition_over, EMIT(g, " OVER (@)", emit_partition));

EMITTER(emit_peer_over, EMIT(g, " OVER (@ ORDER BY `.*" SORT_DIRECTION ")", emit_partition));

static bool emit_range_over(Gen *g)
{
    return EMIT(g,
                " OVER (@ ORDER BY `.i{| DESC| NULLS FIRST} RANGE BETWEEN {1 PRECEDING|UNBOUNDED PRECEDING|CURRENT ROW}"
                " AND {CURRENT ROW|2 FOLLOWING|UNBOUNDED FOLLOWING})",
                emit_partition);
}

EMITTER(emit_offset_call, typed_emit_call(g, 1U << CALL_WINDOW, emit_ordered_over));

EMITTER(emit_rows_call, typed_emit_call(g, 1U << CALL_AGGREGATE | 1U << CALL_FRAME, emit_rows_over));

EMITTER(emit_running_call, typed_emit_call(g, 1U << CALL_AGGREGATE | 1U << CALL_FRAME, emit_ordered_over));

EMITTER(emit_partition_call, typed_emit_call(g, 1U << CALL_AGGREGATE, emit_partition_over));

EMITTER(emit_peer_call, typed_emit_call(g, 1U << CALL_AGGREGATE, emit_peer_over));

EMITTER(emit_range_call, typed_emit_call(g, 1U << CALL_AGGREGATE, emit_range_over));

static const Rule WINDOW_CALL[] = {
    RULE("over.offset", 10, F_NONE, "@", emit_offset_call),
    RULE_FOR(T(BIGINT), "over.row_number", 10, F_NONE, "row_number()@", emit_ordered_over),
    RULE_FOR(T(BIGINT), "over.tied_rank", 6, F_NONE, "{rank|dense_rank}()@", emit_peer_over),
    RULE("over.rows", 10, F_NONE, "@", emit_rows_call),
    RULE("over.running", 3, F_NONE, "@", emit_running_call),
    RULE("over.partition", 4, F_NONE, "@", emit_partition_call),
    RULE("over.peers", 3, F_NONE, "@", emit_peer_call),
    RULE("over.range", 3, F_NONE, "@", emit_range_call),
};
SYMBOL_FOR((Types)1 << g->type, typed_window_call, WINDOW_CALL);

EMITTER(emit_window_call, typed_run_local(g, gen_typed_window_call));

EMITTER(emit_window, emit_partition(g) && emit_total_order(g));

bool typed_emit_windows(Gen *g)
{
    GenColumns *keys = &g->query->keys;
    *keys = (GenColumns){};
    for (unsigned i = 0; i < MAX_KEYS; i++)
        add_column(keys, qualify_column(g, typed_pick_local(g, i == 1 ? T_INTEGERS : T_SCALARS)));
    if (!keys->len)
        return false;
    typed_replace_scope(g, keys);
    typed_get_query(g)->window = typed_capture(g, emit_window);
    GenColumns columns = *keys;
    if (!add_calls(g, &columns, 1U << CALL_WINDOW, emit_window_call))
        return false;
    enter_computed_scope(g, &columns);
    return true;
}
