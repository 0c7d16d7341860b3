/* Binds the items of a FROM clause. Rewrites TUMBLE, HOP and ASOF joins to standard SQL. */
#include "harness/reference/functions.h"
#include "harness/reference/scope.h"
#include "harness/reference/storage.h"

static const char ASOF_REASON[] = "the ASOF join has an unsupported form";

static Shape copy_shape(Translator *t, const Shape *shape)
{
    Shape copy = {.has_key = shape->has_key};
    vec_extend(t->arena, &copy.columns, &shape->columns);
    return copy;
}

static const CommonTable *find_common_table(const Scope *scope, const Strings *names)
{
    for (; scope && names->len == 1; scope = scope->outer)
        vec_each (table, &scope->common_tables)
            if (g_str_equal(table->name, names->items[0]))
                return table;
    return nullptr;
}

/* A view that is not materialized is part of the query that reads it. */
static void inherit_view(Translator *t, const RelationState *view)
{
    mark_nondeterministic(t, view->query.nondeterminism);
    t->out.reads_clock |= view->query.reads_clock;
    vec_extend(t->arena, &t->out.lookup_inputs, &view->query.lookup_inputs);
}

static Shape analyze_name(Translator *t, const Scope *scope, const FromSyntax *item)
{
    const CommonTable *common = find_common_table(scope, &item->names);
    if (common)
        return copy_shape(t, &common->shape);
    RelationState *relation = catalog_find_relation(t->reference, t->session, &item->names);
    if (!relation)
        raise_skip(t, "the query reads a system catalog or an unknown relation");
    vec_push(t->arena, &t->out.inputs, relation);
    if (item->time_travel)
        raise_skip(t, "the query reads an earlier state");
    const char *reason = relation->opaque_reason;
    if (reason || (!relation->columns.len && (reason = storage_read_columns(t->reference, relation))))
        raise_skip(t, reason);
    if (item->proctime)
        vec_push(t->arena, &t->out.lookup_inputs, relation);
    if (relation->kind == OBJECT_VIEW)
        inherit_view(t, relation);
    vec_push(t->arena, &t->scans, (Scan){item, relation});
    return get_relation_shape(t, relation);
}

/* TUMBLE(table, time, size[, offset]) and HOP(table, time, slide, size[, offset]) add two columns to `table`. */
static void rewrite_time_window(Translator *t, FromSyntax *item, bool is_hop)
{
    const Syntaxes *arguments = &item->call->args;
    if (arguments->len < 3U + is_hop || arguments->items[0]->kind != SYNTAX_COLUMN)
        raise_skip(t, "the time window has an unsupported form");
    FromSyntax table = {.kind = FROM_NAME, .names = arguments->items[0]->names};
    const char *name = vec_last(&table.names);
    SelectSyntax *query = create_select_all(t, &table);
    Syntax *start = create_call_syntax(t, is_hop ? "hop_starts" : "tumble_start", (Syntax *[]){nullptr});
    for (size_t i = 1; i < arguments->len; i++)
        vec_push(t->arena, &start->args, arguments->items[i]);
    if (is_hop) {
        vec_push(t->arena, &query->from,
                 arena_new(t->arena, FromSyntax, .kind = FROM_FUNCTION, .call = start, .alias.name = "#start"));
        query->targets.items[0].expression = create_column_syntax(t, name, nullptr);
        start = create_column_syntax(t, nullptr, "#start");
    }
    Syntax *end = create_operator_syntax(t, "+", start, arguments->items[2 + is_hop]);
    vec_push(t->arena, &query->targets, (TargetSyntax){.expression = start, .alias = "window_start"});
    vec_push(t->arena, &query->targets, (TargetSyntax){.expression = end, .alias = "window_end"});
    *item = (FromSyntax){.kind = FROM_QUERY, .alias = item->alias, .query = query};
    item->alias.name = item->alias.name ? item->alias.name : name;
}

static Shape analyze_function(Translator *t, Scope *scope, FromSyntax *item)
{
    const char *function = vec_last(&item->call->names);
    Scope arguments = {.outer = scope};
    unsigned traits = analyze_expression(t, &arguments, item->call);
    if (traits & TRAIT_STRUCT)
        raise_skip(t, "a function in FROM returns a struct");
    item->alias.name = item->alias.name ? item->alias.name : function;
    bool is_distinct = str_in_list(function, "generate_series range hop_starts generate_subscripts");
    bool has_value = g_str_has_prefix(function, "jsonb_each") || g_str_has_prefix(function, "jsonb_array_elements");
    Shape shape = {.has_key = is_distinct || item->ordinality};
    if (g_str_has_prefix(function, "jsonb_each"))
        vec_push(t->arena, &shape.columns, (OutputColumn){.name = "key"});
    vec_push(t->arena, &shape.columns,
             (OutputColumn){.name = has_value ? "value" : item->alias.name, .traits = traits, .is_key = is_distinct});
    if (item->ordinality)
        vec_push(t->arena, &shape.columns, (OutputColumn){.name = "ordinality", .is_key = !is_distinct});
    apply_column_aliases(&shape, &item->alias.columns);
    item->alias.columns = (Strings){};
    vec_each (column, &shape.columns)
        vec_push(t->arena, &item->alias.columns, column->name);
    return shape;
}

static void analyze_source(Translator *t, Scope *scope, FromSyntax *item)
{
    if (item->kind == FROM_MATCH)
        raise_skip(t, "PostgreSQL has no MATCH_RECOGNIZE");
    if (item->kind == FROM_FUNCTION && str_in_list(vec_last(&item->call->names), "tumble hop"))
        rewrite_time_window(t, item, g_str_equal(vec_last(&item->call->names), "hop"));
    Shape shape = item->kind == FROM_NAME    ? analyze_name(t, scope, item)
                  : item->kind == FROM_QUERY ? analyze_query(t, item->lateral ? scope : scope->outer, item->query)
                                             : analyze_function(t, scope, item);
    if (!item->alias.name)
        item->alias.name =
            item->kind == FROM_NAME ? vec_last(&item->names) : arena_printf(t->arena, "#subquery %u", ++t->alias_count);
    apply_column_aliases(&shape, &item->alias.columns);
    scope_add_source(t, scope, item->alias.name, &shape)->is_dependent = item->lateral || item->kind == FROM_FUNCTION;
}

/* The positions in a Scope where a join's sides begin. */
typedef struct JoinBounds {
    size_t left_binding, right_binding, left_source, right_source;
} JoinBounds;

static Binding *find_unqualified(const Scope *scope, size_t first, size_t end, const char *name)
{
    for (Binding *b = scope->bindings.items + first; b < scope->bindings.items + end; b++)
        if (!b->needs_qualifier && g_str_equal(b->field->column.name, name))
            return b;
    return nullptr;
}

/* The merged columns precede the others. */
static void merge_using_columns(Translator *t, Scope *scope, const FromSyntax *join, const JoinBounds *bounds)
{
    Strings names = join->using;
    size_t end = scope->bindings.len;
    for (size_t i = bounds->left_binding; join->natural && i < bounds->right_binding; i++) {
        const Binding *b = &scope->bindings.items[i];
        if (!b->needs_qualifier && find_unqualified(scope, bounds->right_binding, end, b->field->column.name))
            vec_push(t->arena, &names, b->field->column.name);
    }
    typeof(scope->bindings) bindings = {};
    for (size_t i = 0; i < bounds->left_binding; i++)
        vec_push(t->arena, &bindings, scope->bindings.items[i]);
    vec_each (name, &names) {
        Binding *left = find_unqualified(scope, bounds->left_binding, bounds->right_binding, *name);
        Binding *right = find_unqualified(scope, bounds->right_binding, end, *name);
        if (!left || !right)
            raise_skip(t, "the query reads a hidden or unknown column");
        mark_nondeterministic(t, left->field->column.nondeterminism);
        mark_nondeterministic(t, right->field->column.nondeterminism);
        Field *merged = join->side == SIDE_RIGHT ? right->field : left->field;
        if (join->side == SIDE_FULL)
            merged = arena_new(t->arena, Field, .column.name = *name);
        merged->column.traits |= left->field->column.traits | right->field->column.traits;
        left->needs_qualifier = right->needs_qualifier = true;
        t->out.merges_equal_values = true;
        vec_push(t->arena, &bindings, (Binding){.field = merged});
    }
    for (size_t i = bounds->left_binding; i < end; i++)
        vec_push(t->arena, &bindings, scope->bindings.items[i]);
    scope->bindings = bindings;
}

static bool reads_source(const Scope *scope, Syntax *s, const Source *source)
{
    Term term = create_term(scope, s);
    vec_each (argument, &s->args)
        if (reads_source(scope, *argument, source))
            return true;
    return term.field && term.field->source == source;
}

/* Collects the right side's operand of each conjunct, and sorts the nearest match of the inequality first. */
static void collect_asof_keys(Translator *t, const Scope *scope, Syntax *s, Terms *keys, SortSyntaxes *order)
{
    if (s->kind != SYNTAX_OPERATOR || s->args.len != 2)
        raise_skip(t, ASOF_REASON);
    if (g_str_equal(s->text, "and")) {
        collect_asof_keys(t, scope, s->args.items[0], keys, order);
        collect_asof_keys(t, scope, s->args.items[1], keys, order);
        return;
    }
    bool is_first = reads_source(scope, s->args.items[0], vec_last(&scope->sources));
    if (is_first == reads_source(scope, s->args.items[1], vec_last(&scope->sources)))
        raise_skip(t, ASOF_REASON);
    Syntax *operand = s->args.items[!is_first];
    vec_push(t->arena, keys, create_term(scope, operand));
    if (str_in_list(s->text, "< <= > >="))
        vec_push(t->arena, order, (SortSyntax){.expression = operand, .descending = (*s->text == '<') == is_first});
    else if (!g_str_equal(s->text, "=") && !g_str_equal(s->text, "is not distinct from"))
        raise_skip(t, ASOF_REASON);
}

/* The right side becomes LATERAL (SELECT * FROM right WHERE condition ORDER BY operand LIMIT 1). */
static void rewrite_asof_join(Translator *t, Scope *scope, FromSyntax *join)
{
    if (!join->on || join->right->kind == FROM_JOIN)
        raise_skip(t, ASOF_REASON);
    SelectSyntax *nearest = create_select_all(t, join->right);
    Terms keys = {};
    collect_asof_keys(t, scope, join->on, &keys, &nearest->order);
    if (nearest->order.len != 1)
        raise_skip(t, ASOF_REASON);
    Determinant match = build_determinant(t, scope, &keys);
    vec_each (field, &vec_last(&scope->sources)->fields)
        if (!is_determined(&match, (Term){.field = *field}))
            (*field)->column.nondeterminism = "an ASOF join can match any of several tied rows";
    nearest->from.items[0] = join->right;
    nearest->where = join->on;
    nearest->limit = arena_new(t->arena, Syntax, .kind = SYNTAX_NUMBER, .text = "1");
    join->right = arena_new(t->arena, FromSyntax, .kind = FROM_QUERY, .query = nearest, .lateral = true,
                            .alias.name = join->right->alias.name);
    join->on = arena_new(t->arena, Syntax, .kind = SYNTAX_BOOL, .text = "true");
    join->asof = false;
}

static Syntax *create_join_operand(Translator *t, const Scope *scope, size_t first_binding)
{
    const Binding *b = &scope->bindings.items[first_binding];
    while (!b->qualifier)
        b++;
    return create_call_syntax(t, "join_any",
                              (Syntax *[]){create_column_syntax(t, b->qualifier, b->field->column.name), nullptr});
}

static void analyze_join(Translator *t, Scope *scope, FromSyntax *join)
{
    JoinBounds bounds = {.left_binding = scope->bindings.len, .left_source = scope->sources.len};
    analyze_from_item(t, scope, join->left);
    bounds.right_binding = scope->bindings.len;
    bounds.right_source = scope->sources.len;
    analyze_from_item(t, scope, join->right);
    analyze_expression(t, scope, join->on);
    if (join->asof)
        rewrite_asof_join(t, scope, join);
    /* PostgreSQL plans a FULL JOIN only on an equality, so this adds one that every pair of rows satisfies. */
    if (join->side == SIDE_FULL && join->on)
        join->on =
            create_operator_syntax(t, "and", join->on,
                                   create_operator_syntax(t, "=", create_join_operand(t, scope, bounds.left_binding),
                                                          create_join_operand(t, scope, bounds.right_binding)));
    if (join->natural || join->using.len)
        merge_using_columns(t, scope, join, &bounds);
    /* A key may be NULL, like that of the row which pads an outer join. */
    for (size_t i = bounds.left_source; i < scope->sources.len; i++) {
        Source *source = scope->sources.items[i];
        source->is_dependent |= join->side == (i < bounds.right_source ? SIDE_RIGHT : SIDE_LEFT);
        source->has_key &= join->side != SIDE_FULL;
    }
}

void analyze_from_item(Translator *t, Scope *scope, FromSyntax *item)
{
    if (item->kind == FROM_JOIN)
        analyze_join(t, scope, item);
    else
        analyze_source(t, scope, item);
}
