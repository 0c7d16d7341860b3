/* Expressions other than calls. */
#include "oracle/binder/binder.h"

/* With at least this many arms, the server rewrites a simple CASE to a lookup, which has other typing rules. */
constexpr size_t MIN_LOOKUP_ARMS = 30;

const Token *get_syntax_token(const Binder *b, const Syntax *s)
{
    return &(b->query ? b->query->tokens : b->ctx->lexed.tokens.items)[s->token];
}

Exprs bind_expressions(Binder *b, Syntaxes list)
{
    Exprs bound = {arena_array(b->ctx->arena, const Expr *, list.len), list.len, 0};
    for (size_t i = 0; i < list.len; i++)
        bound.items[i] = bind_expression(b, list.items[i]);
    return bound;
}

const Expr *require_boolean(Binder *b, const Expr *e, const char *clause)
{
    if (e->untyped)
        return coerce_expr(b->ctx, e, get_scalar_type(TYPE_BOOL), CAST_IMPLICIT);
    if (e->type->kind == TYPE_BOOL)
        return e;
    if (!type_get_debug_name(e->type))
        raise_opaque_error(b->ctx, 0, "A condition must be a boolean.",
                           "Compare the value, or test it with IS NOT NULL.");
    raise_error(b->ctx, "argument of %s must be boolean, not type %s", clause, type_get_debug_name(e->type));
}

static const Expr *bind_name(Binder *b, const Syntax *s)
{
    static const char FUNCTIONS[] =
        "current_timestamp session_user current_user current_role current_catalog current_schema user";
    bool is_call = s->names.len == 1 && strchr("csu", s->names.items[0][0]) && str_in_list(s->names.items[0], FUNCTIONS)
                   && get_syntax_token(b, s)->kind == TOKEN_WORD;
    if (is_call)
        return bind_call(b, s);
    if (b->arguments)
        return bind_function_parameter(b, s);
    if (get_syntax_token(b, s)->kind == TOKEN_PARAMETER)
        raise_unsupported(b->ctx, "a parameter in a query");
    return bind_column(b, s);
}

static const Expr *bind_between(Binder *b, const Syntax *s)
{
    AnalysisContext *ctx = b->ctx;
    Exprs args = bind_expressions(b, s->args);
    const Expr *low = build_operator_call(ctx, s->negated ? OP_LT : OP_GE, EXPRS(ctx, args.items[0], args.items[1]));
    const Expr *high = build_operator_call(ctx, s->negated ? OP_GT : OP_LE, EXPRS(ctx, args.items[0], args.items[2]));
    return make_predicate(ctx, s->negated ? OP_OR : OP_AND, low, high);
}

/* Constant items are combined into one IN; each other item becomes an equality. */
static const Expr *bind_in_list(Binder *b, const Syntax *s)
{
    AnalysisContext *ctx = b->ctx;
    Exprs args = bind_expressions(b, s->args), constants = EXPRS(ctx, args.items[0]), others = {};
    for (size_t i = 1; i < args.len; i++) {
        Exprs *side = expr_is_constant(args.items[i]) ? &constants : &others;
        vec_push(ctx->arena, side, args.items[i]);
    }
    const Expr *test = nullptr;
    if (constants.len > 1) {
        (void)align_types(ctx, &constants);
        test = make_call(ctx, OP_IN, get_scalar_type(TYPE_BOOL), constants);
    }
    vec_each (other, &others) {
        const Expr *equal = build_operator_call(ctx, OP_EQ, EXPRS(ctx, args.items[0], *other));
        test = test ? make_predicate(ctx, OP_OR, test, equal) : equal;
    }
    return s->negated ? make_predicate(ctx, OP_NOT, test, nullptr) : test;
}

static const Expr *bind_any(Binder *b, const Syntax *s)
{
    AnalysisContext *ctx = b->ctx;
    Exprs args = bind_expressions(b, s->args);
    if (args.items[0]->type->kind == TYPE_LIST || args.items[0]->type->kind == TYPE_STRUCT
        || (args.items[1]->type->kind == TYPE_LIST && !type_is_scalar(args.items[1]->type->parts.items[0])))
        raise_unsupported(ctx, "ANY or ALL over composite values");
    if (args.items[1]->untyped)
        args.items[1] = coerce_expr(ctx, args.items[1], make_list_type(ctx->arena, args.items[0]->type), CAST_IMPLICIT);
    if (args.items[1]->type->kind != TYPE_LIST)
        raise_unsupported(ctx, "ANY or ALL over a non-array operand");
    const Expr *element = make_column(ctx, 0, args.items[1]->type->parts.items[0]);
    const Expr *test = build_symbol_call(ctx, s->text, EXPRS(ctx, args.items[0], element));
    if (test->type->kind != TYPE_BOOL)
        raise_unsupported(ctx, "ANY or ALL with a non-boolean operator");
    bool all = b->query && token_is(&b->query->tokens[s->token + 1], "all");
    return expr_new(ctx, (Expr){.kind = EXPR_CALL,
                                .op = OP_ANY,
                                .type = test->type,
                                .index = all ? -(int)test->op : (int)test->op,
                                .args = args});
}

static bool is_plain_literal(const Syntax *s)
{
    return s->kind == SYNTAX_NUMBER || s->kind == SYNTAX_STRING || s->kind == SYNTAX_BOOL || s->kind == SYNTAX_NULL
           || (s->kind == SYNTAX_TYPED && s->type->kind == TYPE_INTERVAL);
}

/* Folds `CASE 1 WHEN 1 THEN ...` at bind time, which discards the subqueries of the other arms. */
static const Expr *fold_constant_case(Binder *b, const Syntax *s, Exprs results)
{
    const Expr *operand = s->operand ? bind_expression(b, s->operand) : nullptr;
    if (!operand || !expr_is_constant(operand))
        return nullptr;
    size_t arm = 0;
    for (; arm < s->args.len / 2; arm++) {
        if (!is_plain_literal(s->args.items[2 * arm]))
            return nullptr;
        if (expr_equal(bind_expression(b, s->args.items[2 * arm]), operand))
            break;
    }
    if (arm == results.len)
        return nullptr;
    record_rule_hit(b->ctx, RULE_CONSTANT_CASE);
    return results.items[arm];
}

static const Expr *bind_case(Binder *b, const Syntax *s)
{
    AnalysisContext *ctx = b->ctx;
    size_t arm_count = s->args.len / 2;
    Exprs results = {}, args = {};
    for (size_t i = 0; i < s->args.len; i++)
        if (i % 2 || i == 2 * arm_count)
            vec_push(ctx->arena, &results, bind_expression(b, s->args.items[i]));
    const Expr *folded = fold_constant_case(b, s, results);
    if (folded)
        return folded;
    for (size_t i = 0; i < arm_count; i++) {
        const Expr *operand = s->operand ? bind_expression(b, s->operand) : nullptr,
                   *when = bind_expression(b, s->args.items[2 * i]);
        vec_push(ctx->arena, &args,
                 require_boolean(b, operand ? build_operator_call(ctx, OP_EQ, EXPRS(ctx, operand, when)) : when,
                                 "CASE WHEN"));
    }
    if (exprs_have(args, EXPR_SET) || exprs_have(results, EXPR_SET)) {
        if (arm_count >= MIN_LOOKUP_ARMS)
            raise_unsupported(ctx, "a table function in a CASE that the server rewrites to a lookup");
        raise_error(ctx, "Bind error: table functions are not allowed in CASE");
    }
    const Type *type = align_types(ctx, &results);
    Exprs interleaved = {};
    for (size_t i = 0; i < results.len; i++) {
        if (i < arm_count)
            vec_push(ctx->arena, &interleaved, args.items[i]);
        vec_push(ctx->arena, &interleaved, results.items[i]);
    }
    return make_call(ctx, OP_CASE, type, interleaved);
}

/* A cast also accepts CHAR, as varchar, and the object identifier types. */
static const Type *resolve_cast_type(AnalysisContext *ctx, const Type *type)
{
    if (type->invalid_name && str_in_list(type->invalid_name, "REGCLASS REGPROC"))
        raise_unsupported(ctx, "a cast to %s is not modeled", type->invalid_name);
    if (type->invalid_name && strcmp(type->invalid_name, "CHAR") == 0)
        return get_scalar_type(TYPE_VARCHAR);
    if (type->invalid_name)
        mark_unpredicted(ctx, UNPREDICTED_MESSAGE, "the server quotes the type in a form that is not modeled");
    check_type(ctx, type, 0);
    return type;
}

/* An array constructor gets its type from the cast, so it may be empty or have mixed element types. */
static const Expr *bind_cast(Binder *b, const Syntax *s, const Type *type)
{
    if (s->kind != SYNTAX_ARRAY || type->kind != TYPE_LIST)
        return coerce_expr(b->ctx, bind_expression(b, s), type, CAST_EXPLICIT);
    Exprs elements = {};
    vec_each (element, &s->args)
        vec_push(b->ctx->arena, &elements, bind_cast(b, *element, type->parts.items[0]));
    return make_call(b->ctx, OP_ARRAY, type, elements);
}

static const Expr *bind_typed_string(Binder *b, const Syntax *s)
{
    const char *text = s->args.items[0]->text;
    const Token *unit = get_syntax_token(b, s->args.items[0]) + 1;
    if (s->type->kind == TYPE_INTERVAL && token_is_any_of(unit, INTERVAL_UNITS))
        text = ctx_printf(b->ctx, "%s %s", text, unit->value);
    const Expr *e = coerce_expr(b->ctx, build_untyped_literal(b->ctx, text), s->type, CAST_EXPLICIT);
    if (e->kind == EXPR_LITERAL || s->type->kind != TYPE_INTERVAL)
        return e;
    const char *invalid_unit = find_invalid_interval_unit(b->ctx->arena, text);
    reject_if(b->ctx, invalid_unit, 0, ctx_printf(b->ctx, "RisingWave has no interval unit %s.", invalid_unit),
              "Use years, months, days, hours, minutes or seconds, as in '7 days' or '0.5 seconds'.");
    raise_unsupported(b->ctx, "the interval '%s'", text);
}

static const Expr *bind_subquery_expr(Binder *b, const Syntax *s)
{
    AnalysisContext *ctx = b->ctx;
    if (!b->query)
        raise_unsupported(ctx, "a subquery outside a query");
    Subquery *sub = arena_new(ctx->arena, Subquery, .kind = s->kind, .location = get_token_offset(b, s->token));
    sub->in_operand = s->args.len ? bind_expression(b, s->args.items[0]) : nullptr;
    sub->correlation = begin_correlation(b);
    sub->query = bind_subquery(b, s->query);
    if (s->kind != SYNTAX_EXISTS && sub->query->columns.len != 1)
        raise_error(ctx, "Bind error: Subquery must return only one column");
    if (!sub->query->columns.len)
        raise_unsupported(ctx, "a subquery without columns");
    const Type *column = sub->query->columns.items[0].type;
    const Type *type = s->kind == SYNTAX_SCALAR_QUERY  ? column
                       : s->kind == SYNTAX_ARRAY_QUERY ? make_list_type(ctx->arena, column)
                                                       : get_scalar_type(TYPE_BOOL);
    if (s->kind == SYNTAX_ARRAY_QUERY)
        b->result->is_deterministic = false;
    return expr_new(ctx, (Expr){.kind = EXPR_SUBQUERY, .type = type, .subquery = sub, .correlation = sub->correlation});
}

static void bind_expr_step(AnalysisContext *, void *data)
{
    ExprBinding *binding = data;
    binding->bound = bind_expression(binding->b, binding->syntax);
}

void raise_binding_error(AnalysisContext *ctx, const char *expression)
{
    if (!expression) {
        mark_unpredicted(ctx, UNPREDICTED_MESSAGE, "the server quotes the expression in a form that is not modeled");
        propagate_error(ctx);
    }
    Strings chain = {};
    vec_push(ctx->arena, &chain, ctx_printf(ctx, "Failed to bind expression: %s", expression));
    vec_extend(ctx->arena, &chain, &ctx->causes);
    raise_error_chain(ctx, ctx->prediction->sqlstate, chain.items, chain.len);
}

static const Expr *bind_with_error_context(Binder *b, const Syntax *s, typeof(format_server_expr) *display)
{
    AnalysisContext *ctx = b->ctx;
    const Query *query = b->query;
    ExprBinding binding = {b, s, nullptr};
    if (try_analysis_step(ctx, bind_expr_step, &binding))
        return binding.bound;
    if (!ctx->prediction->diagnostic.offset && query && query == b->statement_query)
        ctx->prediction->diagnostic.offset = query->tokens[s->token].start;
    if (ctx->prediction->outcome == OUTCOME_UNKNOWN || ctx->prediction->unpredicted & UNPREDICTED_MESSAGE)
        propagate_error(ctx);
    raise_binding_error(ctx, query ? display(ctx, query, s) : nullptr);
}

const Expr *bind_top_level_expr(Binder *b, const Syntax *s)
{
    return bind_with_error_context(b, s, format_server_expr);
}

static const Expr *bind_field(Binder *b, const Syntax *s)
{
    const Expr *record = bind_with_error_context(b, s->args.items[0], format_struct_operand);
    for (size_t i = 0; i < record->type->names.len; i++)
        if (strcmp(record->type->names.items[i], s->text) == 0)
            return make_field_access(b->ctx, record, i);
    if (strcmp(s->text, "*") == 0 || record->type->is_record)
        raise_unsupported(b->ctx, "a field of a record, or .* where a value is expected");
    raise_opaque_error(
        b->ctx, 0,
        ctx_printf(b->ctx, "The type %s has no field %s.", format_type_name(b->ctx->arena, record->type), s->text),
        record->type->kind == TYPE_JSONB ? "Use -> or ->> on a jsonb value." : "Correct the field's name.");
}

static const Expr *bind_row(Binder *b, const Syntax *s)
{
    Exprs fields = bind_expressions(b, s->args);
    Type *type = arena_new(b->ctx->arena, Type, .is_record = true, .kind = TYPE_STRUCT);
    vec_each (field, &fields) {
        vec_push(b->ctx->arena, &type->parts, (*field)->type);
        vec_push(b->ctx->arena, &type->names, ctx_printf(b->ctx, "f%zu", type->parts.len));
    }
    return make_call(b->ctx, OP_ROW, type, fields);
}

static const Expr *build_array(AnalysisContext *ctx, Exprs elements)
{
    if (!elements.len)
        raise_error(ctx,
                    "Bind error: cannot determine type of empty array\nHINT:  Explicitly cast to the desired type, for "
                    "example ARRAY[]::integer[].");
    const Type *element = align_types(ctx, &elements);
    return make_call(ctx, OP_ARRAY, make_list_type(ctx->arena, element), elements);
}

/* The number of `[` tokens that start `s`; 0 if it starts with the ARRAY keyword. */
static int count_leading_brackets(const Binder *b, const Syntax *s)
{
    const Token *t = get_syntax_token(b, s);
    int depth = 0;
    while (s->kind == SYNTAX_ARRAY && token_is(t + depth, "["))
        depth++;
    return depth;
}

static const Expr *bind_array(Binder *b, const Syntax *s)
{
    vec_each (element, &s->args)
        if (count_leading_brackets(b, *element) != count_leading_brackets(b, s->args.items[0]))
            raise_opaque_syntax_error(b->ctx, 0, "The elements of this array have different bracket depths.",
                                      "Nest every element equally deep.");
    return build_array(b->ctx, bind_expressions(b, s->args));
}

static const Expr *bind_map(Binder *b, const Syntax *s)
{
    Exprs args = bind_expressions(b, s->args), sides[2] = {};
    if (!args.len || args.len % 2)
        raise_unsupported(b->ctx, "an empty map");
    for (size_t i = 0; i < args.len; i++)
        vec_push(b->ctx->arena, &sides[i % 2], args.items[i]);
    const Expr *keys = build_array(b->ctx, sides[0]), *values = build_array(b->ctx, sides[1]);
    return build_function_call(b->ctx, "map_from_key_values", EXPRS(b->ctx, keys, values));
}

/* The server casts the bounds of a slice, but neither the index of a list nor the key of a map. */
static void check_index_type(Binder *b, const Syntax *s, const Type *container, const Expr *index)
{
    const Type *expected = container->kind == TYPE_MAP ? container->parts.items[0] : get_scalar_type(TYPE_INT4);
    if (index->untyped ? parse_typed_literal(b->ctx, index->text, expected) != nullptr
                       : type_equal(index->type, expected))
        return;
    if (container->kind == TYPE_LIST && b->mode == QUERY_STREAM && !b->ctx->explain)
        report_known_bug(b->ctx, KNOWN_BUG_BAD_SUBSCRIPT, get_token_offset(b, s->token));
    raise_unsupported(b->ctx, "a subscript of another type than integer or the key type of the map");
}

static const Expr *bind_subscript(Binder *b, const Syntax *s)
{
    Exprs args = bind_expressions(b, s->args);
    const Type *type = args.items[0]->type;
    if (s->kind == SYNTAX_INDEX && type->kind != TYPE_LIST && type->kind != TYPE_MAP)
        raise_error(b->ctx, "Bind error: index operator applied to type %s, which is not a list or map",
                    format_type_name(b->ctx->arena, type));
    if (s->kind == SYNTAX_INDEX)
        check_index_type(b, s, type, args.items[1]);
    return build_function_call(b->ctx,
                               s->kind == SYNTAX_SLICE  ? "array_range_access"
                               : type->kind == TYPE_MAP ? "map_access"
                                                        : "array_access",
                               args);
}

const Expr *bind_expression(Binder *b, const Syntax *s)
{
    AnalysisContext *ctx = b->ctx;
    switch (s->kind) {
    case SYNTAX_NUMBER: return build_number_literal(ctx, s->text);
    case SYNTAX_STRING:
    case SYNTAX_NULL: return build_untyped_literal(ctx, s->text);
    case SYNTAX_BOOL: return make_bool(ctx, s->text[0] == 't');
    case SYNTAX_COLUMN: return bind_name(b, s);
    case SYNTAX_FIELD: return bind_field(b, s);
    case SYNTAX_OPERATOR: return build_symbol_call(ctx, s->text, bind_expressions(b, s->args));
    case SYNTAX_ANY: return bind_any(b, s);
    case SYNTAX_BETWEEN: return bind_between(b, s);
    case SYNTAX_IN: return bind_in_list(b, s);
    case SYNTAX_CASE: return bind_case(b, s);
    case SYNTAX_CAST: return bind_cast(b, s->args.items[0], resolve_cast_type(ctx, s->type));
    case SYNTAX_TYPED: check_type(ctx, s->type, 0); return bind_typed_string(b, s);
    case SYNTAX_CALL: return bind_call(b, s);
    case SYNTAX_SECRET: return bind_secret(b, s);
    case SYNTAX_SCALAR_QUERY:
    case SYNTAX_EXISTS:
    case SYNTAX_IN_QUERY:
    case SYNTAX_ARRAY_QUERY: return bind_subquery_expr(b, s);
    case SYNTAX_ARRAY: return bind_array(b, s);
    case SYNTAX_ROW: return bind_row(b, s);
    case SYNTAX_MAP: return bind_map(b, s);
    case SYNTAX_INDEX:
    case SYNTAX_SLICE: return bind_subscript(b, s);
    default: raise_unsupported(ctx, "*, a lambda or a grouping set where a value is expected");
    }
}
