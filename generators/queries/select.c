/* SELECT, set operations, WITH, ORDER BY and LIMIT. */
#include "generators/queries/typed.h"

constexpr unsigned MAX_ITEMS = 4;

/* ---- The select list ---- */

/* A derived table's columns are unique within the statement, so that a reference needs no qualifier. */
static bool add_output(Gen *g, GenColumn item)
{
    TypedQuery *q = typed_get_query(g);
    GenColumns *out = &q->base.out;
    if (!item.name)
        return false;
    const char *text = item.name;
    item.table = nullptr;
    item.traits &= COLUMN_UNBOUNDED | COLUMN_INDEX_PREFIX | COLUMN_WATERMARK;
    item.name = q->request.is_stored || q->request.is_outermost ? gen_pick_column_name(out, false)
                                                                : arena_printf(g->arena, "x%u", ++g->stmt.output_count);
    text_printf(&g->sql, "%s%s AS %s", out->len ? ", " : "", text, item.name);
    q->first_item = out->len ? q->first_item : text;
    out->items[out->len++] = item;
    return true;
}

/* An item that is just a column has its traits and values. */
static GenColumn capture_item(Gen *g, ColumnType type, Emitter *emitter)
{
    GenColumn item = typed_capture_column(g, type, emitter);
    const GenScope *scope = &g->query->scope;
    for (const GenColumn *c = scope->fields; item.name && c < scope->fields + scope->len; c++) {
        size_t len = c->table ? strlen(c->table) : 0;
        if ((!c->table || (strncmp(item.name, c->table, len) == 0 && item.name[len] == '.'))
            && strcmp(item.name + len + (len > 0), c->name) == 0)
            return (GenColumn){nullptr, item.name, type, c->traits, c->values};
    }
    return item;
}

/* Emits `column` of a computed scope, or an expression that contains it. */
static bool add_computed_output(Gen *g, const GenColumn *column)
{
    GenColumn item = gen_flip_coin(g, 30) ? capture_item(g, column->type, gen_typed_expression) : *column;
    return add_output(g, item.name && strstr(item.name, column->name) ? item : *column);
}

/* Returns the last column of `type` in a computed scope, which is a call if there is one. */
static const GenColumn *find_computed_column(const Gen *g, ColumnType type)
{
    const TypedQuery *q = typed_get_query(g);
    for (unsigned i = q->is_computed ? q->base.scope.len : 0; i-- > 0;)
        if (q->base.scope.fields[i].type == type)
            return &q->base.scope.fields[i];
    return nullptr;
}

static bool add_typed_output(Gen *g, ColumnType type)
{
    const GenColumn *column = find_computed_column(g, type);
    return column ? add_computed_output(g, column) : add_output(g, capture_item(g, type, gen_typed_expression));
}

static bool emit_free_item(Gen *g)
{
    return add_typed_output(g, typed_pick_type(g, typed_get_query(g)->request.output_types));
}

bool typed_emit_items(Gen *g)
{
    TypedQuery *q = typed_get_query(g);
    const QueryRequest *request = &q->request;
    const GenScope *scope = &q->base.scope;
    q->base.out.len = 0;
    for (unsigned i = 0; request->expected && i < request->expected->len; i++)
        if (!add_typed_output(g, request->expected->items[i].type))
            return false;
    if (request->expected)
        return true;
    if (request->is_stored || (!q->is_computed && !gen_flip_coin(g, request->is_outermost ? 70 : 25)))
        add_output(g, capture_item(g, TY_INT, gen_typed_expression));
    /* The calls come last in a computed scope, and the last one is always selected. */
    for (unsigned i = 0; q->is_computed && i < scope->len && q->base.out.len < MAX_COLUMNS; i++)
        if (request->output_types >> scope->fields[i].type & 1 && (i + 1 == scope->len || !gen_flip_coin(g, 15)))
            add_computed_output(g, &scope->fields[i]);
    if (!q->base.out.len)
        emit_free_item(g);
    if (!q->is_computed)
        gen_repeat(g, LIST_ITEMS, emit_free_item, 62, MAX_ITEMS - 1);
    return q->base.out.len;
}

/* Without an aggregate in its select list, the query would not be an aggregation. */
static bool emit_aggregate_items(Gen *g)
{
    size_t start = g->sql.len;
    if (!typed_emit_items(g))
        return false;
    const GenScope *scope = &g->query->scope;
    for (unsigned i = 0; i < scope->len; i++)
        if (strstr(g->sql.data + start, scope->fields[i].name))
            return true;
    return false;
}

static bool require_sortable(Gen *g)
{
    typed_get_query(g)->request.output_types &= T_SORTABLE;
    return true;
}

static bool require_no_input(Gen *g)
{
    TypedQuery *q = typed_get_query(g);
    q->row_count = 1;
    q->is_computed = false;
    return !q->request.is_correlated || gen_is_enabled(g, F_BATCH);
}

EMITTER(emit_set_call, typed_emit_call(g, 1U << CALL_TABLE, nullptr));

EMITTER(emit_local_set_call, typed_run_local(g, emit_set_call));

static bool emit_items_and_set(Gen *g)
{
    TypedQuery *q = typed_get_query(g);
    if (q->request.expected || !typed_emit_items(g))
        return false;
    ColumnType type = typed_pick_type(g, typed_get_call_types(g, 1U << CALL_TABLE) & q->request.output_types);
    q->needs_bounded = true;
    GenColumn item = typed_capture_column(g, type, emit_local_set_call);
    q->needs_bounded = false;
    q->row_count *= 3;
    return add_output(g, item);
}

/* ---- SELECT ---- */

bool typed_emit_source(Gen *g)
{
    return gen_append(g, " FROM ") && typed_emit_from(g) && typed_emit_where(g);
}

bool typed_emit_aggregate_select(Gen *g)
{
    return EMIT(g, "SELECT ~@@", emit_aggregate_items, typed_emit_source, typed_emit_single_group);
}

bool typed_emit_inputless_select(Gen *g)
{
    return EMIT(g, "SELECT @@", require_no_input, typed_emit_items);
}

static const Rule SELECT[] = {
    RULE("typed.select", 52, F_NONE, "SELECT ~@", typed_emit_items, typed_emit_source),
    RULE("typed.distinct", 6, F_AGGREGATES, "SELECT DISTINCT ~@@", typed_emit_items, require_sortable,
         typed_emit_source),
    RULE("typed.group_by", 20, F_AGGREGATES, "SELECT ~@@", typed_emit_items, typed_emit_source, typed_emit_groups),
    RULE("typed.aggregate", 11, F_AGGREGATES, "@", typed_emit_aggregate_select),
    RULE("typed.window", 10, F_OVER_WINDOWS, "SELECT ~@@", typed_emit_items, typed_emit_source, typed_emit_windows),
    RULE("typed.set_item", 3, F_LATERAL, "SELECT ~@", emit_items_and_set, typed_emit_source),
    RULE("typed.no_input", 3, F_VALUES, "@{||||||||||||||| WHERE false}", typed_emit_inputless_select),
    RULE("typed.inputless_aggregate", 1, F_VALUES | F_AGGREGATES, "SELECT ~@{| WHERE false}@", emit_aggregate_items,
         require_no_input, typed_emit_single_group),
};
SYMBOL(typed_select, SELECT);

/* ---- ORDER BY and LIMIT ---- */

/* Lists the outputs from index `first` on, and then the others, so that only equal rows tie. */
static void emit_order_from(Gen *g, unsigned first)
{
    const GenColumns *out = &g->query->out;
    unsigned count = out->len + gen_flip_coin(g, 10);
    bool repeats_first = count > out->len && gen_flip_coin(g, 60);
    bool uses_ordinals = gen_flip_coin(g, 50);
    gen_append(g, " ORDER BY ");
    for (unsigned i = 0; i < count; i++) {
        unsigned index = (first + i - (repeats_first && i)) % out->len;
        gen_append(g, i ? ", " : "");
        gen_append(g, uses_ordinals ? arena_printf(g->arena, "%u", index + 1) : out->items[index].name);
        EMIT(g, SORT_DIRECTION);
    }
    g->query->out.items[first].traits |= COLUMN_INDEX_PREFIX;
}

static bool emit_order(Gen *g)
{
    emit_order_from(g, gen_pick_index(g, g->query->out.len));
    return true;
}

static bool limit_rows(Gen *g)
{
    TypedQuery *q = typed_get_query(g);
    q->row_count = q->row_count < SMALL_ROW_COUNT ? q->row_count : SMALL_ROW_COUNT;
    return true;
}

static const Rule LIMIT[] = {
    RULE("limit.small", 24, F_NONE, " LIMIT {1|2|3|5|10}", limit_rows),
    RULE("limit.offset", 10, F_NONE, " LIMIT {1|2|3|10} OFFSET {1|2|0|1|1|5}", limit_rows),
    RULE("limit.fetch", 2, F_NONE, "{| OFFSET 1 ROW} FETCH {FIRST|NEXT} {|1 |3 }ROWS ONLY", limit_rows),
    RULE("limit.zero", 1, F_CONSTANTS, " LIMIT 0{| OFFSET 1}"),
    RULE("limit.large", 4, F_BOUNDARIES,
         " LIMIT {1000|1024|1025|2147483648|4294967296}{||| OFFSET 1| OFFSET 1| OFFSET 1024}"),
    RULE("limit.maximum", 2, F_BOUNDARIES | F_BATCH, " LIMIT {9223372036854775807|ALL|NULL}{| OFFSET 1}"),
    RULE("limit.offset_only", 4, F_BATCH, " OFFSET {1|0|3}"),
};
SYMBOL(typed_limit, LIMIT);

/* The server also accepts an outermost LIMIT that has no order, whose rows are not determined. */
EMITTER(require_outermost, typed_get_query(g)->request.is_outermost);

static bool emit_distinct_on_items(Gen *g)
{
    const TypedQuery *q = typed_get_query(g);
    const char *items = typed_capture(g, typed_emit_items);
    if (!items)
        return false;
    /* A literal key would be an ordinal. */
    bool repeats_item = *q->first_item == '(' && gen_flip_coin(g, 50);
    text_printf(&g->sql, "(%s) %s", repeats_item ? q->first_item : q->base.out.items[0].name, items);
    return true;
}

static bool emit_distinct_on_order(Gen *g)
{
    emit_order_from(g, 0);
    return true;
}

/* ---- Set operations, WITH and VALUES ---- */

/* The server cannot parse a subquery that starts with a parenthesis. */
static bool emit_set_operand(Gen *g, QueryRequest request, bool may_enclose, QueryResult *result)
{
    if (!may_enclose || !gen_flip_coin(g, 50))
        return typed_run_query(g, request, gen_typed_select, result);
    return gen_append(g, "(") && typed_run_query(g, request, gen_typed_query, result) && gen_append(g, ")");
}

/* Only precedence groups a third operand. */
static bool emit_set_operands(Gen *g)
{
    TypedQuery *q = typed_get_query(g);
    QueryRequest request = q->request;
    QueryResult all, next;
    request.output_types &= T_SORTABLE;
    request.is_outermost = false;
    q->row_count = 1;
    g->budget -= g->budget > 0;
    if (!emit_set_operand(g, request, q->request.is_outermost, &all))
        return false;
    request.expected = &all.columns;
    for (unsigned count = 1 + gen_flip_coin(g, 15); count; count--) {
        EMIT(g, " {UNION ALL|UNION ALL|UNION ALL|UNION ALL|UNION|UNION|UNION|INTERSECT|EXCEPT|EXCEPT} ");
        if (!emit_set_operand(g, request, true, &next))
            return false;
        for (unsigned i = 0; i < all.columns.len; i++)
            all.columns.items[i].traits |= next.columns.items[i].traits & COLUMN_UNBOUNDED;
        all.row_count += next.row_count;
    }
    q->base.out = all.columns;
    q->row_count = all.row_count;
    return true;
}

static bool emit_cte(Gen *g)
{
    QueryResult result;
    const char *name = arena_printf(g->arena, "w%u", ++g->stmt.output_count);
    typed_get_query(g)->row_count = 1;
    g->budget -= g->budget > 0;
    text_printf(&g->sql, "%s AS (", name);
    if (g->cte_count == MAX_CTES || !typed_run_query(g, (QueryRequest){.is_stored = true}, gen_typed_query, &result))
        return false;
    g->ctes[g->cte_count++] = arena_new(g->arena, GenRelation, .kind = KIND_CTE, .name = name,
                                        .columns = result.columns, .row_count = result.row_count);
    return gen_append(g, ")");
}

/* The CTE goes out of scope even if the rule is rolled back. */
static bool emit_with_query(Gen *g)
{
    unsigned cte_count = g->cte_count;
    bool applied = EMIT(g, "WITH @ @", emit_cte, gen_typed_select);
    g->cte_count = cte_count;
    return applied;
}

static bool emit_values_row(Gen *g)
{
    const GenColumns *out = &g->query->out;
    for (unsigned i = 0; i < out->len; i++) {
        gen_append(g, i ? ", " : "(");
        typed_emit_expression(g, out->items[i].type);
    }
    return gen_append(g, ")");
}

EMITTER(emit_values_rows, EMIT(g, "@, @", emit_values_row, emit_values_row));

EMITTER(emit_literal_items, typed_run_local(g, typed_emit_items));

/* The select list only chooses the columns. */
static bool emit_values_query(Gen *g)
{
    TypedQuery *q = typed_get_query(g);
    const char *items = require_no_input(g) ? typed_capture(g, emit_literal_items) : nullptr;
    if (!items)
        return false;
    gen_append(g, "SELECT * FROM (VALUES ");
    typed_run_local(g, emit_values_rows);
    text_printf(&g->sql, ") AS %s (", gen_allocate_alias(g));
    for (unsigned i = 0; i < q->base.out.len; i++)
        q->base.out.items[i].traits |= COLUMN_UNBOUNDED;
    q->row_count = 2;
    return gen_column_names(g, &q->base.out) && gen_append(g, ")");
}

static const Rule QUERY[] = {
    RULE("typed.unordered", 72, F_NONE, "@", gen_typed_select),
    RULE("typed.top_n", 14, F_TOP_N, "@@@@", require_sortable, gen_typed_select, emit_order, gen_typed_limit),
    RULE("typed.with_ties", 2, F_TOP_N, "@@ ORDER BY 1" SORT_DIRECTION " FETCH FIRST {1|2|4} ROWS WITH TIES",
         require_sortable, gen_typed_select),
    RULE("typed.ordered", 5, F_NONE, "@@@@", require_outermost, require_sortable, gen_typed_select, emit_order),
    RULE("typed.unordered_limit", 2, F_BATCH | F_TOP_N, "@@@", require_outermost, gen_typed_select, gen_typed_limit),
    RULE("typed.distinct_on", 4, F_OVER_WINDOWS, "SELECT DISTINCT ON ~@@", emit_distinct_on_items, require_sortable,
         typed_emit_source, emit_distinct_on_order),
    RULE("typed.set_operation", 12, F_SET_OPERATIONS | F_MAY_GROW, "@", emit_set_operands),
    RULE("typed.limited_set_operation", 2, F_SET_OPERATIONS | F_TOP_N | F_MAY_GROW, "@@@", emit_set_operands,
         emit_order, gen_typed_limit),
    RULE("typed.with", 8, F_CTES | F_MAY_GROW, "@", emit_with_query),
    RULE("typed.values", 1, F_VALUES, "@", emit_values_query),
};
SYMBOL(typed_query, QUERY);

/* ---- Queries with at most one row ---- */

/* Compares each key column of the only input with an outer column or a constant. An operator other than equality can
 * match several rows, which a scalar subquery must report. */
static bool emit_key_lookup(Gen *g)
{
    TypedQuery *q = typed_get_query(g);
    q->row_count = 1;
    q->is_computed = q->base.has_where = false;
    if (!typed_emit_relation(g) || !((K(TABLE) >> q->base.last_input->kind) & 1))
        return false;
    for (const GenColumn *key = q->base.scope.fields; key < q->base.scope.fields + q->base.scope.len; key++) {
        if (!(key->traits & COLUMN_KEY))
            continue;
        bool is_first = !q->base.has_where;
        const GenColumn *outer =
            q->request.is_correlated ? typed_pick_outer(g, typed_get_comparable_types(key)) : nullptr;
        if (q->request.is_correlated && is_first && !outer)
            return false;
        gen_where_or_and(g);
        typed_emit_column(g, key);
        EMIT(g, gen_flip_coin(g, 8) && gen_is_enabled(g, F_BATCH) ? " {>=|<|<>} " : " = ");
        (void)(typed_emit_column(g, outer) || typed_emit_pivot(g));
    }
    q->row_count = 1;
    return q->base.has_where;
}

static bool mark_single_row(Gen *g)
{
    typed_get_query(g)->row_count = 1;
    return true;
}

static const Rule SINGLE_ROW[] = {
    RULE("single.aggregate", 30, F_NONE, "@", typed_emit_aggregate_select),
    RULE("single.first_row", 12, F_TOP_N, "@@@ LIMIT 1{||| OFFSET 1}", require_sortable, gen_typed_select, emit_order,
         mark_single_row),
    RULE("single.key_lookup", 12, F_NONE, "SELECT ~ FROM @", typed_emit_items, emit_key_lookup),
    RULE("single.no_input", 3, F_VALUES | F_BATCH, "@", typed_emit_inputless_select),
    RULE("single.unproven", 1, F_BATCH, "@", gen_typed_select),
};
SYMBOL(typed_single_row, SINGLE_ROW);
