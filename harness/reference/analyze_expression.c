/* Resolves the names of an expression, and finds what makes its value arbitrary. */
#include "harness/reference/functions.h"
#include "harness/reference/scope.h"

void record_comparison(Translator *t, unsigned traits)
{
    if (traits & TRAIT_JSONB)
        mark_different(t, DIFFERENCE_jsonb_order);
}

static unsigned analyze_list(Translator *t, Scope *scope, const Syntaxes *list)
{
    unsigned traits = 0;
    Scope lambda_scope = {.outer = scope};
    vec_each (item, list) {
        if ((*item)->kind != SYNTAX_LAMBDA) {
            traits |= analyze_expression(t, lambda_scope.sources.len ? &lambda_scope : scope, *item);
            continue;
        }
        Shape parameters = {};
        vec_each (name, &(*item)->names)
            vec_push(t->arena, &parameters.columns, (OutputColumn){.name = *name, .traits = traits});
        scope_add_source(t, &lambda_scope, nullptr, &parameters);
    }
    return traits;
}

static unsigned analyze_sort_keys(Translator *t, Scope *scope, const SortSyntaxes *keys)
{
    unsigned traits = 0;
    vec_each (key, keys)
        traits |= analyze_expression(t, scope, key->expression);
    record_comparison(t, traits);
    return traits;
}

static unsigned analyze_column(Translator *t, Scope *scope, Syntax *s)
{
    const Field *field = scope_find_field(scope, &s->names, true);
    if (field) {
        mark_nondeterministic(t, field->column.nondeterminism);
        return field->column.traits;
    }
    if (s->names.len != 1 || !g_str_equal(s->names.items[0], "current_timestamp"))
        raise_skip(t, "the query reads a hidden or unknown column");
    s->kind = SYNTAX_CALL;
    return analyze_expression(t, scope, s);
}

static void analyze_window(Translator *t, Scope *scope, Syntax *call)
{
    if (call->over->name && scope->select)
        vec_each (named, &scope->select->windows)
            if (g_str_equal((*named)->name, call->over->name))
                call->over = *named;
    WindowSyntax *w = call->over;
    analyze_list(t, scope, &w->partition);
    analyze_sort_keys(t, scope, &w->order);
    analyze_expression(t, scope, w->start);
    analyze_expression(t, scope, w->end);
    if (w->unit == FRAME_SESSION)
        mark_skipped(t, "PostgreSQL has no session frame");
    if (is_order_sensitive_window(call))
        vec_push(t->arena, &scope->order_sensitive_windows, call);
}

/* arg_max(value, key) is the last value by key, among the rows where neither is null. */
static void rewrite_extreme_argument(Translator *t, Syntax *call)
{
    vec_push(
        t->arena, &call->order,
        (SortSyntax){.expression = call->args.items[1], .descending = g_str_equal(vec_last(&call->names), "arg_min")});
    vec_each (argument, &call->args) {
        Syntax *test = create_operator_syntax(t, "is not null", *argument, nullptr);
        call->filter = call->filter ? create_operator_syntax(t, "and", call->filter, test) : test;
    }
    call->args.len = 1;
    vec_last(&call->names) = "last_value";
}

static void check_aggregate_order(Translator *t, const Scope *scope, const Syntax *call)
{
    Terms keys = {};
    vec_extend(t->arena, &keys, &scope->group);
    add_sort_terms(t, scope, &keys, &call->order);
    /* The aggregate reads the rows before grouping. */
    Scope input = *scope;
    input.is_regrouped = input.has_set_function = false;
    Determinant order = build_determinant(t, &input, &keys);
    /* The order of its input matters to jsonb_object_agg only among rows with the same name. */
    if (g_str_equal(vec_last(&call->names), "jsonb_object_agg") && call->args.len) {
        vec_push(t->arena, &keys, create_term(scope, call->args.items[0]));
        order = build_determinant(t, &input, &keys);
    }
    vec_each (argument, &call->args)
        if (!is_determined(&order, create_term(scope, *argument)))
            mark_nondeterministic(t, "an aggregate depends on the order of tied rows");
}

static unsigned analyze_call(Translator *t, Scope *scope, Syntax *call)
{
    const FunctionInfo *f = find_function_info(call);
    const char *name = vec_last(&call->names);
    if (f->flags & FUNCTION_UNKNOWN || call->as_aggregate)
        raise_skip(t, "the query calls a function that is volatile or not built in");
    if (f->difference && (f->difference != DIFFERENCE_numeric_algorithms || call != t->rounded_operand))
        mark_different(t, f->difference);
    t->rounded_operand = get_rounded_operand(call);
    if (str_in_list(name, "arg_min arg_max") && call->args.len == 2 && !call->order.len && !call->over)
        rewrite_extreme_argument(t, call);
    unsigned traits = analyze_list(t, scope, &call->args), order_traits = analyze_sort_keys(t, scope, &call->order);
    analyze_expression(t, scope, call->filter);
    if (call->over)
        analyze_window(t, scope, call);
    else if (f->flags & FUNCTION_AGGREGATE && f->flags & FUNCTION_ORDER_SENSITIVE)
        check_aggregate_order(t, scope, call);
    traits = call->within_group ? order_traits : traits;

    scope->has_aggregate |= f->flags & FUNCTION_AGGREGATE && !call->over;
    scope->has_set_function |= (f->flags & FUNCTION_SET) != 0;
    t->out.reads_clock |= (f->flags & FUNCTION_CLOCK) != 0;
    t->out.merges_equal_values |= f->flags & (FUNCTION_COMPARES | FUNCTION_ORDER_SENSITIVE) || call->distinct;
    if (f->flags & FUNCTION_COMPARES)
        record_comparison(t, traits);
    if (f->flags & FUNCTION_SUMS && traits & (TRAIT_FLOAT | TRAIT_ROUNDED))
        mark_nondeterministic(t, "a sum of floating-point or rounded numbers depends on their order");
    if (f->flags & FUNCTION_NESTS && traits & TRAIT_ARRAY)
        mark_different(t, DIFFERENCE_data_types);
    bool casts_to_float = str_in_list(name, "round ceil ceiling floor trunc sign") && !(traits & TRAIT_DECIMAL);
    if (get_rounded_operand(call))
        return TRAIT_DECIMAL;
    return (traits & f->kept_traits) | f->added_traits | (casts_to_float ? TRAIT_FLOAT : 0);
}

static unsigned analyze_subquery(Translator *t, Scope *scope, Syntax *s)
{
    analyze_list(t, scope, &s->args);
    Shape shape = analyze_query(t, scope, s->query);
    if (s->kind == SYNTAX_EXISTS)
        return 0;
    require_deterministic_columns(t, &shape);
    unsigned traits = s->kind != SYNTAX_IN_QUERY && shape.columns.len ? shape.columns.items[0].traits : 0;
    if (s->kind != SYNTAX_ARRAY_QUERY)
        return traits;
    if (!shape.is_ordered)
        mark_nondeterministic(t, "an ARRAY subquery depends on the order of tied rows");
    if (traits & TRAIT_ARRAY)
        mark_different(t, DIFFERENCE_data_types);
    return traits | TRAIT_ARRAY;
}

static unsigned get_operator_traits(Translator *t, const char *name, unsigned operand_traits)
{
    if (str_in_list(name, "< <= > >="))
        record_comparison(t, operand_traits);
    if (g_str_has_suffix(name, " json"))
        mark_different(t, DIFFERENCE_missing_functions);
    if (g_str_equal(name, "^"))
        return TRAIT_FLOAT;
    if (str_in_list(name, "* /") && operand_traits & TRAIT_DECIMAL)
        return operand_traits | (*name == '/' ? TRAIT_ROUNDED : 0);
    return str_in_list(name, "+ - * / % @ || -> #> #-") ? operand_traits : 0;
}

static unsigned analyze_case(Translator *t, Scope *scope, const Syntax *s)
{
    unsigned traits = 0;
    analyze_expression(t, scope, s->operand);
    for (size_t i = 0; i < s->args.len; i++) {
        unsigned branch_traits = analyze_expression(t, scope, s->args.items[i]);
        traits |= i % 2 || i + 1 == s->args.len ? branch_traits : 0;
    }
    return traits;
}

static unsigned analyze_node(Translator *t, Scope *scope, Syntax *s)
{
    if (s->query)
        return analyze_subquery(t, scope, s);
    switch (s->kind) {
    case SYNTAX_COLUMN: return analyze_column(t, scope, s);
    case SYNTAX_CALL: return analyze_call(t, scope, s);
    case SYNTAX_CASE: return analyze_case(t, scope, s);
    case SYNTAX_NUMBER: return strpbrk(s->text, ".eE") ? TRAIT_DECIMAL : 0;
    case SYNTAX_STAR: raise_skip(t, "the query has a * inside an expression");
    default: break;
    }
    unsigned traits = analyze_list(t, scope, &s->args);
    switch (s->kind) {
    case SYNTAX_OPERATOR: return get_operator_traits(t, s->text, traits);
    case SYNTAX_ANY: (void)get_operator_traits(t, s->text, traits); return 0;
    case SYNTAX_BETWEEN: record_comparison(t, traits); return 0;
    case SYNTAX_IN: return 0;
    case SYNTAX_CAST:
    case SYNTAX_TYPED: {
        unsigned target = get_type_traits(s->type);
        return target | (target & TRAIT_DECIMAL && traits & (TRAIT_FLOAT | TRAIT_ROUNDED) ? TRAIT_ROUNDED : 0);
    }
    case SYNTAX_ARRAY:
        if (traits & TRAIT_ARRAY)
            mark_different(t, DIFFERENCE_data_types);
        return traits | TRAIT_ARRAY;
    case SYNTAX_ROW: return traits | TRAIT_STRUCT;
    case SYNTAX_INDEX: return traits & (traits & TRAIT_STRUCT ? TRAIT_ALL : ~(unsigned)TRAIT_ARRAY);
    case SYNTAX_FIELD:
        if (g_str_equal(s->text, "*"))
            raise_skip(t, "the query has a * inside an expression");
        return traits;
    default: return traits;
    }
}

unsigned analyze_expression(Translator *t, Scope *scope, Syntax *s)
{
    unsigned traits = s ? analyze_node(t, scope, s) : 0;
    record_traits(t, traits);
    return traits;
}
