#include "oracle/ir/analysis.h"

#include "oracle/ir/literal.h"

#include <stdckdint.h>
#include <stdlib.h>
#include <strings.h>

static bool is_named(const Expr *e, const char *name)
{
    return expr_is(e, OP_NAMED) && strcmp(e->text, name) == 0;
}

static bool is_strict_call(const Expr *e)
{
    if (expr_is(e, OP_NAMED))
        return str_in_list(e->text, "like trim ltrim rtrim ceil floor extract greatest least");
    return (e->op >= OP_EQ && e->op <= OP_GE) || (e->op >= OP_ADD && e->op <= OP_MODULUS) || e->op == OP_NOT
           || e->op == OP_CAST;
}

bool is_null_given(const Expr *e, Ints null_columns)
{
    if (e->kind != EXPR_CALL)
        return e->kind == EXPR_COLUMN ? ints_has(null_columns, e->index) : expr_is_null(e);
    bool needs_all = e->op == OP_AND || e->op == OP_OR || e->op == OP_COALESCE;
    if (!needs_all && !is_strict_call(e))
        return false;
    vec_each (arg, &e->args)
        if (is_null_given(*arg, null_columns) != needs_all)
            return !needs_all;
    return needs_all;
}

static Monotonicity invert_monotonicity(Monotonicity t)
{
    const int INVERSES[] = {MONO_UNKNOWN, MONO_CONSTANT, MONO_DECREASING, MONO_INCREASING, MONO_INVERSE, MONO_FOLLOWS};
    return (Monotonicity){INVERSES[t.direction], t.column};
}

/* Returns the monotonicity of argument `arg_index` if all other arguments are constant. */
static Monotonicity analyze_argument(const AnalysisContext *ctx, const Expr *e, size_t arg_index)
{
    for (size_t i = 0; i < e->args.len; i++)
        if (i != arg_index && analyze_monotonicity(ctx, e->args.items[i]).direction != MONO_CONSTANT)
            return (Monotonicity){};
    return analyze_monotonicity(ctx, e->args.items[arg_index]);
}

/* A `zone` other than UTC may have daylight saving time, which is not monotonic. */
static Monotonicity apply_time_zone(Monotonicity t, const Expr *zone)
{
    bool is_utc = zone->kind == EXPR_LITERAL && zone->text && strcasecmp(zone->text, "UTC") == 0;
    return t.direction == MONO_CONSTANT || is_utc ? t : (Monotonicity){};
}

/* Whether `e` shifts a timestamp by an interval that may hold months, which maps several days to the last of a month.
 */
static bool may_shift_by_months(const AnalysisContext *ctx, const Expr *e)
{
    bool interval_first = e->args.items[0]->type->kind == TYPE_INTERVAL;
    const Expr *time = e->args.items[interval_first], *length = e->args.items[!interval_first];
    if (time->type->kind != TYPE_TIMESTAMP || length->type->kind != TYPE_INTERVAL)
        return false;
    if (expr_is(length, OP_CAST) && length->args.items[0]->untyped)
        length = length->args.items[0];
    if (length->kind != EXPR_LITERAL || !length->text)
        return length->kind != EXPR_LITERAL;
    Interval interval;
    if (parse_interval(length->text, &interval))
        return interval.parts[0];
    const char *text = str_to_lower(ctx->arena, length->text);
    return strstr(text, "mon") || strstr(text, "year") || strstr(text, "yr");
}

static Monotonicity analyze_arithmetic(const AnalysisContext *ctx, const Expr *e)
{
    if (ctx->behavior_flags->months_drop_watermarks && may_shift_by_months(ctx, e))
        return (Monotonicity){};
    Monotonicity x = analyze_monotonicity(ctx, e->args.items[0]), y = analyze_monotonicity(ctx, e->args.items[1]);
    if (e->op > OP_SUBTRACT)
        return x.direction == MONO_CONSTANT && y.direction == MONO_CONSTANT ? x : (Monotonicity){};
    if (y.direction == MONO_CONSTANT)
        return x;
    if (x.direction == MONO_CONSTANT)
        return e->op == OP_ADD ? y : invert_monotonicity(y);
    return e->op == OP_ADD && x.direction == y.direction && x.direction <= MONO_DECREASING ? x : (Monotonicity){};
}

Monotonicity analyze_monotonicity(const AnalysisContext *ctx, const Expr *e)
{
    if (e->kind == EXPR_COLUMN || e->kind == EXPR_NOW)
        return (Monotonicity){e->kind == EXPR_NOW ? MONO_INCREASING : MONO_FOLLOWS, e->index};
    if (e->kind == EXPR_LITERAL || (expr_is(e, OP_CAST) && e->args.items[0]->untyped)) /* or an unparsed literal */
        return (Monotonicity){.direction = MONO_CONSTANT};
    if (e->op >= OP_ADD && e->op <= OP_MODULUS)
        return analyze_arithmetic(ctx, e);
    if (is_named(e, "proctime"))
        return (Monotonicity){.direction = MONO_INCREASING};
    if (is_named(e, "tumble_start") || is_named(e, "sec_to_timestamptz"))
        return analyze_argument(ctx, e, 0);
    if (is_named(e, "at_time_zone"))
        return e->type->kind == TYPE_TIMESTAMPTZ ? analyze_argument(ctx, e, 0)
                                                 : apply_time_zone(analyze_argument(ctx, e, 0), e->args.items[1]);
    if (is_named(e, "date_trunc"))
        return e->args.len == 2 ? analyze_argument(ctx, e, 1)
                                : apply_time_zone(analyze_argument(ctx, e, 1), e->args.items[2]);
    return (Monotonicity){};
}

static bool is_lossless_cast(const Expr *e)
{
    if (!expr_is(e, OP_CAST) || !type_is_integer(e->args.items[0]->type))
        return false;
    TypeKind from = e->args.items[0]->type->kind, to = e->type->kind;
    return (to > from && to <= TYPE_DECIMAL) || (to == TYPE_FLOAT4 && from == TYPE_INT2)
           || (to == TYPE_FLOAT8 && from != TYPE_INT8);
}

/* Appends the columns whose values the value of `operand` determines. */
static void collect_determined_columns(AnalysisContext *ctx, const Expr *operand, Ints *columns)
{
    if (operand->kind == EXPR_COLUMN)
        vec_push(ctx->arena, columns, operand->index);
    else if (expr_is(operand, OP_ROW) || is_lossless_cast(operand))
        vec_each (arg, &operand->args)
            collect_determined_columns(ctx, *arg, columns);
}

static void collect_equated_columns(AnalysisContext *ctx, const Expr *x, const Expr *y, Ints *columns)
{
    constexpr unsigned VARYING = 1U << EXPR_COLUMN | 1U << EXPR_SUBQUERY | 1U << EXPR_IMPURE | 1U << EXPR_NOW;
    if (expr_is(x, OP_ROW) && expr_is(y, OP_ROW) && x->args.len == y->args.len)
        for (size_t i = 0; i < x->args.len; i++)
            collect_equated_columns(ctx, x->args.items[i], y->args.items[i], columns);
    else if (!(x->kind_mask & VARYING) || !(y->kind_mask & VARYING))
        collect_determined_columns(ctx, x->kind_mask & VARYING ? x : y, columns);
}

Ints get_fixed_columns(AnalysisContext *ctx, Exprs cond)
{
    Ints columns = {};
    vec_each (conjunct, &cond) {
        const Expr *e = *conjunct;
        if (e->args.len == 2 && (expr_is(e, OP_EQ) || expr_is(e, OP_NOT_DISTINCT) || expr_is(e, OP_IN)))
            collect_equated_columns(ctx, e->args.items[0], e->args.items[1], &columns);
        const Expr *flag =
            expr_is(e, OP_NOT) || expr_is(e, OP_IS_TRUE) || expr_is(e, OP_IS_FALSE) ? e->args.items[0] : e;
        if (flag->kind == EXPR_COLUMN)
            vec_push(ctx->arena, &columns, flag->index);
    }
    return columns;
}

const char *describe_last_impure(AnalysisContext *ctx, Exprs list, unsigned kind_mask)
{
    for (size_t i = list.len; i--;) {
        const Expr *e = list.items[i];
        if (e->kind_mask & kind_mask)
            return e->kind == EXPR_NOW ? "NOW or PROCTIME"
                   : e->impure         ? e->user_defined ? e->text : str_to_upper(ctx->arena, e->text)
                                       : describe_last_impure(ctx, e->args, kind_mask);
    }
    return nullptr;
}

bool is_in_integer_range(int64_t value, TypeKind kind)
{
    return kind == TYPE_INT2 ? value == (int16_t)value : kind != TYPE_INT4 || value == (int32_t)value;
}

static FoldResult fold_operation(Op op, int64_t x, int64_t y, int64_t *value)
{
    switch (op) {
    case OP_CAST: *value = x; break;
    case OP_NEGATE: return ckd_sub(value, 0, x) ? FOLDED_ERROR : FOLDED_VALUE;
    case OP_ADD: return ckd_add(value, x, y) ? FOLDED_ERROR : FOLDED_VALUE;
    case OP_SUBTRACT: return ckd_sub(value, x, y) ? FOLDED_ERROR : FOLDED_VALUE;
    case OP_MULTIPLY: return ckd_mul(value, x, y) ? FOLDED_ERROR : FOLDED_VALUE;
    case OP_DIVIDE:
    case OP_MODULUS:
        if (!y || (x == INT64_MIN && y == -1))
            return FOLDED_ERROR;
        *value = op == OP_DIVIDE ? x / y : x % y;
        break;
    case OP_EQ:
    case OP_NE: *value = (x == y) == (op == OP_EQ); break;
    case OP_LT:
    case OP_GE: *value = (x < y) == (op == OP_LT); break;
    case OP_GT:
    case OP_LE: *value = (x > y) == (op == OP_GT); break;
    default: return FOLDED_UNKNOWN;
    }
    return FOLDED_VALUE;
}

FoldResult fold_integer(const Expr *e, int64_t *value)
{
    if (expr_is_null(e))
        return FOLDED_NULL;
    if (!e->type || (!type_is_integer(e->type) && e->type->kind != TYPE_BOOL))
        return FOLDED_UNKNOWN;
    if (e->kind == EXPR_LITERAL) {
        *value = e->type->kind == TYPE_BOOL ? expr_is_bool(e, true) : strtoll(e->text, nullptr, 10);
        return FOLDED_VALUE;
    }
    if (e->kind != EXPR_CALL || e->args.len < 1 || e->args.len > 2)
        return FOLDED_UNKNOWN;
    int64_t operands[2] = {};
    for (size_t i = 0; i < e->args.len; i++) {
        FoldResult folded = fold_integer(e->args.items[i], &operands[i]);
        if (folded != FOLDED_VALUE)
            return folded == FOLDED_NULL && !is_strict_call(e) ? FOLDED_UNKNOWN : folded;
    }
    FoldResult folded = fold_operation(e->op, operands[0], operands[1], value);
    return folded == FOLDED_VALUE && !is_in_integer_range(*value, e->type->kind) ? FOLDED_ERROR : folded;
}

static bool is_number(const Type *type)
{
    return type_is_numeric(type) || type->kind == TYPE_INT256;
}

/* Returns the value of a numeric literal, ignoring numeric casts; otherwise NaN, which fails every comparison. */
static double get_literal_number(const Expr *e)
{
    while (expr_is(e, OP_CAST) && is_number(e->type))
        e = e->args.items[0];
    return e->kind == EXPR_LITERAL && e->text && is_number(e->type) ? strtod(e->text, nullptr) : __builtin_nan("");
}

/* Like get_literal_number(), but also evaluates divisions by literals of at least 1, without the server's rounding. */
static double estimate_quotient(const Expr *e)
{
    while (expr_is(e, OP_CAST) && is_number(e->type))
        e = e->args.items[0];
    double divisor = expr_is(e, OP_DIVIDE) ? get_literal_number(e->args.items[1]) : 0;
    return divisor >= 1 ? estimate_quotient(e->args.items[0]) / divisor : get_literal_number(e);
}

static bool is_small_number(double number)
{
    return number > -30000 && number < 30000;
}

static bool is_safe_cast(const Expr *x, const Type *to)
{
    if (to->kind == TYPE_VARCHAR || (!x->untyped && can_cast(x->type, to, CAST_IMPLICIT)))
        return true;
    if (is_number(x->type))
        return is_number(to) && is_small_number(get_literal_number(x));
    return x->type->kind == TYPE_BOOL || x->type->kind == TYPE_DATE || x->type->kind == TYPE_TIMESTAMP
           || x->type->kind == TYPE_TIMESTAMPTZ;
}

/* Whether `keys` and `values` are arrays of equal length and the keys are distinct literals. */
static bool is_valid_map(const Expr *keys, const Expr *values)
{
    if (!expr_is(keys, OP_ARRAY) || !expr_is(values, OP_ARRAY) || keys->args.len != values->args.len)
        return false;
    vec_each (key, &keys->args)
        if ((*key)->kind != EXPR_LITERAL || !(*key)->text || exprs_find(keys->args, *key) != key - keys->args.items)
            return false;
    return true;
}

/* Whether `format` is the ISO 8601 pattern of to_timestamp, and `value` is a valid timestamp of that form. */
static bool is_iso_timestamp_format(const Expr *value, const Expr *format)
{
    return value->kind == EXPR_LITERAL && format->kind == EXPR_LITERAL && value->text && format->text
           && strcmp(format->text, "YYYY-MM-DD HH24:MI:SS") == 0 && is_iso_timestamp(value->text);
}

/* Whether adding the literal `e` to a date may leave the range of timestamps. */
static bool is_long_interval(const Expr *e)
{
    Interval length;
    return e->kind == EXPR_LITERAL && e->type->kind == TYPE_INTERVAL && e->text && parse_interval(e->text, &length)
           && (length.parts[1] > 10000000 || length.parts[1] < -10000000);
}

static bool is_safe_call(const Expr *e)
{
    int64_t value;
    FoldResult folded = fold_integer(e, &value);
    if (folded != FOLDED_UNKNOWN)
        return folded != FOLDED_ERROR;
    vec_each (arg, &e->args)
        if (expr_is_null(*arg) && (e->op != OP_NAMED || e->args.len == 1))
            return true;
    if (e->op == OP_CAST)
        return is_safe_cast(e->args.items[0], e->type);
    if (e->op == OP_DIVIDE || e->op == OP_MODULUS)
        return get_literal_number(e->args.items[1]) > 0 || get_literal_number(e->args.items[1]) < 0;
    if ((e->op == OP_ADD || e->op == OP_SUBTRACT) && e->type->kind == TYPE_DATE)
        return is_small_number(get_literal_number(e->args.items[e->args.items[0]->type->kind == TYPE_DATE]));
    vec_each (arg, &e->args)
        if (is_long_interval(*arg))
            return false;
    if (is_named(e, "substr") && e->args.len == 3)
        return get_literal_number(e->args.items[2]) >= 0;
    if (is_named(e, "array_length") && e->args.len == 2)
        return get_literal_number(e->args.items[1]) <= 1;
    if (is_named(e, "to_char"))
        return e->args.items[0]->type->kind != TYPE_INTERVAL;
    if (is_named(e, "sec_to_timestamptz") && e->args.len == 2)
        return is_iso_timestamp_format(e->args.items[0], e->args.items[1]);
    /* 1e11 seconds are about 3,000 years, which is within the range of timestamps. */
    if (is_named(e, "sec_to_timestamptz") && e->args.len == 1)
        return __builtin_fabs(estimate_quotient(e->args.items[0])) < 1e11;
    if (is_named(e, "map_from_key_values"))
        return is_valid_map(e->args.items[0], e->args.items[1]);
    if (is_named(e, "date_trunc") && e->args.len == 2)
        return e->args.items[0]->kind == EXPR_LITERAL && e->args.items[0]->text
               && str_in_list(e->args.items[0]->text, "second minute hour day month quarter year");
    /* Every fallible numeric function accepts arguments in (0, 16]. */
    for (size_t i = 0; e->may_fail && i < e->args.len; i++)
        if (!(get_literal_number(e->args.items[i]) > 0 && get_literal_number(e->args.items[i]) <= 16))
            return false;
    return true;
}

/* Whether `e` casts a string that has no digit, and so cannot be a number or a time, to such a type. */
static bool is_invalid_literal_cast(const Expr *e)
{
    const Expr *text = expr_is(e, OP_CAST) ? e->args.items[0] : nullptr;
    return text && text->untyped && text->text && !strpbrk(text->text, "0123456789") && !strcasestr(text->text, "inf")
           && (type_is_integer(e->type) || (e->type->kind >= TYPE_DATE && e->type->kind <= TYPE_TIME));
}

/* The planner evaluates each constant that remains in a job's plan. */
static void check_compared_literals(AnalysisContext *ctx, const Expr *e)
{
    ObjectKind job = ctx->prediction->statement.object;
    if ((job != OBJECT_MVIEW && job != OBJECT_SINK) || e->kind != EXPR_CALL || e->op < OP_EQ || e->op > OP_GE
        || expr_is_constant(e))
        return;
    vec_each (arg, &e->args)
        reject_if(ctx, is_invalid_literal_cast(*arg), 0,
                  ctx_printf(ctx, "The string '%s' is compared with a value of type %s, but is not one.",
                             (*arg)->args.items[0]->text, format_type_name(ctx->arena, (*arg)->type)),
                  "Correct the literal. For the current time, call now().");
}

void check_constants(AnalysisContext *ctx, Exprs list)
{
    vec_each (item, &list) {
        const Expr *e = *item;
        if (!expr_has(e, EXPR_LITERAL))
            continue;
        check_compared_literals(ctx, e);
        if (e->kind == EXPR_CALL && expr_is_constant(e) && !is_safe_call(e))
            raise_unsupported(ctx, "a constant expression that may fail when the planner evaluates it");
        check_constants(ctx, e->args);
    }
}
