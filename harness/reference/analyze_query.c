/* Derives the columns and the key of a query, and which columns depend on the order of tied rows. */
#include "harness/reference/functions.h"
#include "harness/reference/scope.h"

static const char WINDOW_REASON[] = "a window function depends on the order of tied rows";

/* One query level while it is analyzed. */
typedef struct Level {
    Translator *translator;
    SelectSyntax *query;
    Scope scope;
    Terms outputs;
    Terms order, distinct_on;
    unsigned order_traits;
} Level;

/* Follows RisingWave's rule for the name of a select item without an alias. */
static const char *derive_name(const Syntax *s)
{
    switch (s->kind) {
    case SYNTAX_COLUMN: return vec_last(&s->names);
    case SYNTAX_CALL:
        return !s->has_special_syntax || g_str_equal(vec_last(&s->names), "extract") ? vec_last(&s->names) : nullptr;
    case SYNTAX_FIELD:
    case SYNTAX_TYPED: return s->text;
    case SYNTAX_CAST: return derive_name(s->args.items[0]) ? derive_name(s->args.items[0]) : s->text;
    case SYNTAX_INDEX: return derive_name(s->args.items[0]);
    case SYNTAX_CASE: return "case";
    case SYNTAX_ROW: return "row";
    case SYNTAX_ARRAY: return "array";
    default: return nullptr;
    }
}

static void add_field_output(Level *l, Field *field, const char *name)
{
    OutputColumn column = field->column;
    column.name = name;
    column.is_key = false;
    record_traits(l->translator, column.traits);
    vec_push(l->translator->arena, &l->outputs, (Term){.field = field, .column = column});
}

/* Returns the select items that replace `star` if it has EXCEPT. */
static Syntaxes expand_star(Level *l, const Syntax *star)
{
    Translator *t = l->translator;
    Syntaxes columns = {};
    vec_each (b, &l->scope.bindings) {
        bool is_selected = star->names.len ? g_strcmp0(b->qualifier, vec_last(&star->names)) == 0 : !b->needs_qualifier;
        vec_each (excluded, &star->args)
            is_selected &= create_term(&l->scope, *excluded).field != b->field;
        if (is_selected) {
            add_field_output(l, b->field, b->field->column.name);
            vec_push(t->arena, &columns, create_column_syntax(t, b->qualifier, b->field->column.name));
        }
    }
    if (!columns.len)
        raise_skip(t, "a * selects no known column");
    return columns;
}

/* The traits of a select item that is not a field are added once the groups are known. */
static void collect_outputs(Level *l)
{
    Translator *t = l->translator;
    typeof(l->query->targets) targets = {};
    vec_each (target, &l->query->targets) {
        Syntax *s = target->expression;
        if (s->kind == SYNTAX_STAR) {
            Syntaxes columns = expand_star(l, s);
            for (size_t i = 0; i < (s->args.len ? columns.len : 1); i++)
                vec_push(t->arena, &targets, (TargetSyntax){.expression = s->args.len ? columns.items[i] : s});
            continue;
        }
        const char *name = target->alias ? target->alias : derive_name(s) ? derive_name(s) : "?column?";
        Term term = create_term(&l->scope, s);
        term.column.name = name;
        if (term.field)
            add_field_output(l, term.field, name);
        else
            vec_push(t->arena, &l->outputs, term);
        vec_push(t->arena, &targets, (TargetSyntax){.expression = s, .alias = name});
    }
    l->query->targets = targets;
}

/* Resolves an item of GROUP BY, ORDER BY or DISTINCT ON, which may be the position or the name of an output. */
static Term resolve_clause_item(Level *l, Syntax *s, bool prefers_input)
{
    Translator *t = l->translator;
    bool is_name = s->kind == SYNTAX_COLUMN && s->names.len == 1
                   && !(prefers_input && scope_find_field(&l->scope, &s->names, false));
    for (size_t i = 0; i < l->outputs.len; i++) {
        const Term *output = &l->outputs.items[i];
        if ((is_name && g_str_equal(output->column.name, s->names.items[0]))
            || (s->kind == SYNTAX_NUMBER && g_str_equal(s->text, arena_printf(t->arena, "%zu", i + 1)))) {
            mark_nondeterministic(t, output->column.nondeterminism);
            return *output;
        }
    }
    unsigned traits = analyze_expression(t, &l->scope, s);
    Term term = create_term(&l->scope, s);
    term.column.traits = traits;
    return term;
}

static void analyze_select_body(Level *l)
{
    Translator *t = l->translator;
    SelectSyntax *q = l->query;
    Scope *scope = &l->scope;
    vec_each (item, &q->from)
        analyze_from_item(t, scope, *item);
    analyze_expression(t, scope, q->where);
    collect_outputs(l);
    scope->has_row_key = true;
    vec_each (item, &q->group) {
        Term term = resolve_clause_item(l, *item, true);
        if ((*item)->kind == SYNTAX_GROUPING)
            scope->has_row_key = false;
        else
            vec_push(t->arena, &scope->group, term);
    }
    vec_each (output, &l->outputs)
        if (!output->field)
            output->column.traits = analyze_expression(t, scope, output->expression);
    analyze_expression(t, scope, q->having);
    vec_each (item, &q->distinct_on)
        vec_push(t->arena, &l->distinct_on, resolve_clause_item(l, *item, false));
    t->out.merges_equal_values |= q->group.len || q->distinct || q->distinct_on.len;
}

static void mark_undetermined_outputs(Level *l, const Determinant *d, const char *reason)
{
    vec_each (output, &l->outputs)
        if (!output->column.nondeterminism && !is_determined(d, *output))
            output->column.nondeterminism = reason;
}

static Determinant build_window_determinant(const Level *l, const WindowSyntax *w)
{
    Terms keys = {};
    add_expression_terms(l->translator, &l->scope, &keys, &w->partition);
    add_sort_terms(l->translator, &l->scope, &keys, &w->order);
    return build_determinant(l->translator, &l->scope, &keys);
}

static bool are_windows_equal(Translator *t, const WindowSyntax *x, const WindowSyntax *y)
{
    return g_str_equal(print_expressions(t, &x->partition), print_expressions(t, &y->partition))
           && g_str_equal(print_order(t, &x->order), print_order(t, &y->order));
}

/* Tied rows may exchange the values of a window function. The multiset of rows is the same only in the columns on which
 * the tied rows agree, and only if a single order breaks the ties. */
static void check_window_ties(Level *l)
{
    Translator *t = l->translator;
    const WindowSyntax *tied = nullptr;
    Determinant d = {};
    vec_each (call, &l->scope.order_sensitive_windows) {
        Determinant keys = build_window_determinant(l, (*call)->over);
        if (keys.is_unique)
            continue;
        if (tied && !are_windows_equal(t, tied, (*call)->over))
            mark_nondeterministic(t, WINDOW_REASON);
        d = tied ? d : keys;
        tied = (*call)->over;
        bool has_fixed_input = !(*call)->filter || is_determined(&keys, create_term(&l->scope, (*call)->filter));
        vec_each (argument, &(*call)->args)
            has_fixed_input &= is_determined(&keys, create_term(&l->scope, *argument));
        if (has_fixed_input)
            vec_push(t->arena, &d.fingerprints, format_fingerprint(t, &l->scope, create_term(&l->scope, *call)));
    }
    if (!tied)
        return;
    mark_undetermined_outputs(l, &d, WINDOW_REASON);
    Terms keys = {};
    vec_extend(t->arena, &keys, &l->order);
    vec_extend(t->arena, &keys, &l->distinct_on);
    vec_each (key, &keys)
        if (!is_determined(&d, *key))
            mark_nondeterministic(t, WINDOW_REASON);
}

static void check_distinct(Level *l)
{
    Translator *t = l->translator;
    vec_each (output, &l->outputs)
        mark_nondeterministic(t, l->query->distinct ? output->column.nondeterminism : nullptr);
    if (!l->distinct_on.len)
        return;
    Terms keys = {};
    vec_extend(t->arena, &keys, &l->distinct_on);
    vec_extend(t->arena, &keys, &l->order);
    Determinant d = build_determinant(t, &l->scope, &keys);
    mark_undetermined_outputs(l, &d, "DISTINCT ON can keep any of several tied rows");
    record_comparison(t, l->order_traits);
    l->scope.is_regrouped = l->scope.has_row_key = true;
    l->scope.row_key = l->distinct_on;
}

static bool is_literal(const Syntax *s, const char *number)
{
    return s && s->kind == SYNTAX_NUMBER && g_str_equal(s->text, number);
}

static void check_limit(Level *l, const Determinant *order)
{
    Translator *t = l->translator;
    const SelectSyntax *q = l->query;
    analyze_expression(t, &l->scope, q->limit);
    analyze_expression(t, &l->scope, q->offset);
    bool has_limit = q->limit && q->limit->kind != SYNTAX_NULL, has_offset = q->offset && !is_literal(q->offset, "0");
    if (!(has_limit || has_offset) || is_literal(q->limit, "0"))
        return;
    record_comparison(t, l->order_traits);
    t->out.merges_equal_values = true;
    if (has_offset || !q->with_ties)
        mark_undetermined_outputs(l, order, "LIMIT or OFFSET can keep any of several tied rows");
}

/* Finds a minimal set of outputs that identifies a row. */
static void derive_key(const Level *l, Shape *shape)
{
    Translator *t = l->translator;
    if (is_literal(l->query->limit, "1") && !l->query->with_ties) {
        shape->has_key = true;
        return;
    }
    vec_each (column, &shape->columns)
        column->is_key = !column->nondeterminism;
    for (size_t omitted = shape->columns.len + 1; omitted-- > 0;) {
        Terms keys = {};
        for (size_t i = 0; i < shape->columns.len; i++)
            if (shape->columns.items[i].is_key && i != omitted)
                vec_push(t->arena, &keys, l->outputs.items[i]);
        bool is_unique = build_determinant(t, &l->scope, &keys).is_unique;
        if (omitted == shape->columns.len) {
            shape->has_key = is_unique || l->query->distinct;
            if (!is_unique)
                return;
        } else if (is_unique) {
            shape->columns.items[omitted].is_key = false;
        }
    }
}

/* Makes `*side` return only the columns `names`, as CORRESPONDING does. */
static Shape select_columns(Translator *t, SelectSyntax **side, const Shape *shape, const Strings *names)
{
    *side = create_select_all(t, &(FromSyntax){.kind = FROM_QUERY, .query = *side, .alias.name = "#side"});
    (*side)->targets.len = 0;
    Shape selected = {};
    vec_each (name, names) {
        vec_push(t->arena, &(*side)->targets, (TargetSyntax){.expression = create_column_syntax(t, nullptr, *name)});
        vec_each (column, &shape->columns)
            if (g_str_equal(column->name, *name))
                vec_push(t->arena, &selected.columns, *column);
    }
    return selected;
}

static Shape analyze_set_operation(Translator *t, const Scope *outer, SelectSyntax *q)
{
    Shape left = analyze_query(t, outer, q->left), right = analyze_query(t, outer, q->right);
    if (q->corresponding) {
        Strings names = q->corresponding_by;
        vec_each (x, &left.columns)
            vec_each (y, &right.columns)
                if (!q->corresponding_by.len && g_str_equal(x->name, y->name))
                    vec_push(t->arena, &names, x->name);
        left = select_columns(t, &q->left, &left, &names);
        right = select_columns(t, &q->right, &right, &names);
        q->corresponding = false;
    }
    if (left.columns.len != right.columns.len)
        raise_skip(t, "the sides of a set operation have unknown columns");
    for (size_t i = 0; i < left.columns.len; i++) {
        OutputColumn *column = &left.columns.items[i];
        column->traits |= right.columns.items[i].traits;
        column->nondeterminism =
            column->nondeterminism ? column->nondeterminism : right.columns.items[i].nondeterminism;
        column->is_key = true;
    }
    if (q->kind != SELECT_UNION || !q->all) {
        require_deterministic_columns(t, &left);
        t->out.merges_equal_values = true;
    }
    left.has_key = !q->all;
    return left;
}

static Shape analyze_values(Translator *t, const Scope *outer, const SelectSyntax *q)
{
    Scope scope = {.outer = outer};
    Shape shape = {.has_key = q->rows.len == 1};
    vec_each (row, &q->rows)
        for (size_t i = 0; i < (*row)->args.len; i++) {
            if (i == shape.columns.len)
                vec_push(t->arena, &shape.columns, (OutputColumn){.name = arena_printf(t->arena, "column_%zu", i)});
            shape.columns.items[i].traits |= analyze_expression(t, &scope, (*row)->args.items[i]);
        }
    return shape;
}

static void analyze_common_tables(Translator *t, Scope *scope, const SelectSyntax *q)
{
    vec_each (cte, &q->ctes) {
        if (q->recursive || !cte->query)
            raise_skip(t, "the query has a recursive or CHANGELOG common table expression");
        Shape shape = analyze_query(t, scope, cte->query);
        apply_column_aliases(&shape, &cte->alias.columns);
        vec_push(t->arena, &scope->common_tables, (CommonTable){cte->alias.name, shape});
    }
}

Shape analyze_query(Translator *t, const Scope *outer, SelectSyntax *query)
{
    Scope with_scope = {.outer = outer};
    analyze_common_tables(t, &with_scope, query);
    Level l = {.translator = t, .query = query, .scope = {.outer = &with_scope, .select = query}};
    if (query->kind == SELECT_PLAIN) {
        analyze_select_body(&l);
    } else {
        Shape body = query->kind == SELECT_VALUES   ? analyze_values(t, &with_scope, query)
                     : query->kind == SELECT_NESTED ? analyze_query(t, &with_scope, query->left)
                                                    : analyze_set_operation(t, &with_scope, query);
        scope_add_source(t, &l.scope, nullptr, &body);
        (void)expand_star(&l, &(Syntax){.kind = SYNTAX_STAR});
    }
    vec_each (key, &query->order) {
        vec_push(t->arena, &l.order, resolve_clause_item(&l, key->expression, false));
        l.order_traits |= vec_last(&l.order).column.traits;
    }
    l.scope.is_regrouped = query->group.len || query->having || l.scope.has_aggregate;
    l.scope.row_key = l.scope.group;
    /* A grouping set replaces a column with NULL, so no key of a source determines its other columns any more. */
    vec_each (source, &l.scope.sources)
        (*source)->has_key &= !query->group.len || l.scope.has_row_key;

    check_window_ties(&l);
    check_distinct(&l);
    Determinant order = build_determinant(t, &l.scope, &l.order);
    check_limit(&l, &order);
    Shape shape = {.is_ordered = query->order.len && !(l.order_traits & TRAIT_JSONB)};
    vec_each (output, &l.outputs) {
        shape.is_ordered &= is_determined(&order, *output);
        vec_push(t->arena, &shape.columns, output->column);
    }
    derive_key(&l, &shape);
    return shape;
}
