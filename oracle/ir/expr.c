#include "oracle/ir/expr.h"

#include <inttypes.h>
#include <limits.h>
#include <xxhash.h>

constexpr size_t MAX_PLANNING_STEPS = 1000000;
constexpr int MAX_PLAN_HEIGHT = 1200;

void consume_budget(AnalysisContext *ctx, size_t steps, int height)
{
    ctx->allocated_nodes += steps;
    if (ctx->allocated_nodes > MAX_PLANNING_STEPS)
        raise_unsupported(ctx, "planning exceeds the limit of %zu steps", MAX_PLANNING_STEPS);
    if (height > MAX_PLAN_HEIGHT)
        raise_unsupported(ctx, "the plan depth exceeds the limit of %d", MAX_PLAN_HEIGHT);
}

uint64_t hash_mix(uint64_t hash, uint64_t value)
{
    return XXH3_64bits_withSeed(&value, sizeof value, hash);
}

const Expr *expr_new(AnalysisContext *ctx, Expr e)
{
    uint64_t traits =
        e.kind | e.op << 4 | (unsigned)e.untyped << 10 | (unsigned)e.distinct << 11 | (e.type ? e.type->kind : 0) << 12;
    e.hash = hash_mix(e.correlation ? e.correlation->serial : 0, traits | (uint64_t)(unsigned)e.index << 32);
    if (e.text)
        e.hash = XXH3_64bits_withSeed(e.text, strlen(e.text), e.hash);
    e.kind_mask = 1U << e.kind | (unsigned)e.impure << EXPR_IMPURE;
    e.min_column = e.kind == EXPR_COLUMN ? e.index : INT_MAX;
    e.max_column = e.kind == EXPR_COLUMN ? e.index : -1;
    e.size = e.height = 1;
    e.args.cap = 0;
    vec_each (item, &e.args) {
        const Expr *arg = *item;
        e.hash = hash_mix(e.hash, arg->hash);
        e.kind_mask |= arg->kind_mask;
        e.min_column = arg->min_column < e.min_column ? arg->min_column : e.min_column;
        e.max_column = arg->max_column > e.max_column ? arg->max_column : e.max_column;
        e.height = arg->height >= e.height ? arg->height + 1 : e.height;
        e.size += arg->size;
    }
    /* With shared operands a small DAG can expand to a huge tree, and traversals visit the whole tree. */
    consume_budget(ctx, 1 + e.size / 64, e.height);
    return arena_copy(ctx->arena, &e, sizeof e);
}

const Expr *make_column(AnalysisContext *ctx, int index, const Type *type)
{
    return expr_new(ctx, (Expr){.kind = EXPR_COLUMN, .index = index, .type = type});
}

const Expr *make_literal(AnalysisContext *ctx, const Type *type, const char *text)
{
    return expr_new(ctx, (Expr){.kind = EXPR_LITERAL, .type = type, .text = text});
}

const Expr *make_bool(AnalysisContext *ctx, bool value)
{
    return make_literal(ctx, get_scalar_type(TYPE_BOOL), value ? "true" : "false");
}

const Expr *make_integer(AnalysisContext *ctx, TypeKind kind, int64_t value)
{
    return make_literal(ctx, get_scalar_type(kind), ctx_printf(ctx, "%" PRId64, value));
}

const Expr *make_call(AnalysisContext *ctx, Op op, const Type *type, Exprs args)
{
    return expr_new(ctx, (Expr){.kind = EXPR_CALL, .op = op, .type = type, .args = args});
}

const Expr *make_predicate(AnalysisContext *ctx, Op op, const Expr *x, const Expr *y)
{
    return make_call(ctx, op, get_scalar_type(TYPE_BOOL), y ? EXPRS(ctx, x, y) : EXPRS(ctx, x));
}

const Expr *make_expr_list(AnalysisContext *ctx, Exprs items)
{
    return expr_new(ctx, (Expr){.kind = EXPR_LIST, .args = items});
}

const Expr *expr_replace_args(AnalysisContext *ctx, const Expr *e, Exprs args)
{
    Expr copy = *e;
    copy.args = args;
    return expr_new(ctx, copy);
}

const Expr *expr_replace_part(AnalysisContext *ctx, const Expr *call, CallPart part, Exprs items)
{
    Exprs parts = exprs_clone(ctx, call->args);
    parts.items[part] = make_expr_list(ctx, items);
    return expr_replace_args(ctx, call, parts);
}

const Expr *make_aggregate(AnalysisContext *ctx, const char *name, const Type *type, Exprs args)
{
    const Expr *arg_list = make_expr_list(ctx, args), *empty = make_expr_list(ctx, (Exprs){});
    return expr_new(
        ctx, (Expr){.kind = EXPR_AGGREGATE, .text = name, .type = type, .args = EXPRS(ctx, arg_list, empty, empty)});
}

const Expr *make_field_access(AnalysisContext *ctx, const Expr *record, size_t field)
{
    const Type *type = record->type->parts.items[field];
    return expr_new(ctx, (Expr){EXPR_CALL, OP_FIELD, type, .index = (int)field, .args = EXPRS(ctx, record)});
}

Exprs flatten_struct(AnalysisContext *ctx, const Expr *value)
{
    Exprs fields = {};
    for (size_t i = 0; i < value->type->names.len; i++)
        vec_push(ctx->arena, &fields, make_field_access(ctx, value, i));
    return value->type->kind == TYPE_STRUCT ? fields : EXPRS(ctx, value);
}

Exprs exprs_copy(AnalysisContext *ctx, const Expr *const items[], size_t count)
{
    return (Exprs){arena_copy(ctx->arena, (const void *)items, count * sizeof *items), count, 0};
}

Exprs exprs_concat(AnalysisContext *ctx, Exprs x, Exprs y)
{
    x.cap = 0;
    if (x.len)
        vec_extend(ctx->arena, &x, &y);
    return x.len ? (Exprs){x.items, x.len, 0} : (Exprs){y.items, y.len, 0};
}

int exprs_find(Exprs list, const Expr *e)
{
    for (size_t i = 0; i < list.len; i++)
        if (expr_equal(list.items[i], e))
            return (int)i;
    return -1;
}

int exprs_intern(AnalysisContext *ctx, Exprs *list, const Expr *e)
{
    consume_budget(ctx, list->len / 64, 0);
    int found = exprs_find(*list, e);
    if (found < 0)
        vec_push(ctx->arena, list, e);
    return found < 0 ? (int)list->len - 1 : found;
}

bool exprs_have(Exprs list, ExprKind kind)
{
    vec_each (e, &list)
        if (expr_has(*e, kind))
            return true;
    return false;
}

Exprs exprs_extract(AnalysisContext *ctx, Exprs *list, unsigned kind_mask, const Correlation *c)
{
    Exprs parts[2] = {};
    vec_each (e, list)
        vec_push(ctx->arena, &parts[(*e)->kind_mask & kind_mask || (c && expr_is_correlated(*e, c))], *e);
    *list = parts[0];
    return parts[1];
}

bool is_same_window(const Expr *x, const Expr *y)
{
    return expr_equal(x->args.items[PART_ORDER], y->args.items[PART_ORDER])
           && expr_equal(x->args.items[PART_PARTITION], y->args.items[PART_PARTITION]);
}

bool expr_is_bool(const Expr *e, bool value)
{
    return e->kind == EXPR_LITERAL && e->type->kind == TYPE_BOOL && e->text && (e->text[0] == 't') == value;
}

/* `true OR x` and `false AND x` qualify for any x. */
static bool is_literal_tree(const Expr *e)
{
    if (e->kind != EXPR_CALL)
        return e->kind == EXPR_LITERAL;
    if (!(e->kind_mask & ~(1U << EXPR_CALL | 1U << EXPR_LITERAL))
        || ((e->op == OP_OR || e->op == OP_AND) && expr_is_bool(e->args.items[0], e->op == OP_OR)))
        return true;
    vec_each (arg, &e->args)
        if (!is_literal_tree(*arg))
            return false;
    return true;
}

bool expr_is_constant(const Expr *e)
{
    return expr_is_pure(e) && is_literal_tree(e);
}

bool expr_is_correlated(const Expr *e, const Correlation *c)
{
    if (e->kind == EXPR_OUTER)
        return e->correlation == c || e->correlation->merged == c;
    if (expr_has(e, EXPR_OUTER))
        vec_each (arg, &e->args)
            if (expr_is_correlated(*arg, c))
                return true;
    return false;
}

const Expr *expr_rewrite(AnalysisContext *ctx, const Expr *e, ExprRewriter *replace, void *data)
{
    const Expr *replacement = replace(ctx, e, data);
    if (replacement)
        return replacement;
    Exprs args = exprs_rewrite(ctx, e->args, replace, data);
    return args.items == e->args.items ? e : expr_replace_args(ctx, e, args);
}

Exprs exprs_rewrite(AnalysisContext *ctx, Exprs list, ExprRewriter *replace, void *data)
{
    Exprs result = {list.items, list.len, 0};
    for (size_t i = 0; i < list.len; i++) {
        const Expr *e = expr_rewrite(ctx, list.items[i], replace, data);
        if (e == list.items[i])
            continue;
        if (result.items == list.items)
            result = exprs_clone(ctx, list);
        result.items[i] = e;
    }
    return result;
}

void raise_invalid_column(AnalysisContext *ctx)
{
    raise_unsupported(ctx, "the server's planner would produce an invalid column index");
}

static const Expr *substitute_column(AnalysisContext *ctx, const Expr *e, void *data)
{
    const Exprs *with = data;
    if (e->max_column >= (int)with->len)
        raise_invalid_column(ctx);
    return e->kind == EXPR_COLUMN ? with->items[e->index] : expr_has(e, EXPR_COLUMN) ? nullptr : e;
}

Exprs exprs_substitute(AnalysisContext *ctx, Exprs list, Exprs replacements)
{
    return exprs_rewrite(ctx, list, substitute_column, &replacements);
}

static const Expr *remap_column(AnalysisContext *ctx, const Expr *e, void *data)
{
    const Ints *map = data;
    if (e->kind != EXPR_COLUMN)
        return expr_has(e, EXPR_COLUMN) ? nullptr : e;
    if (e->index >= (int)map->len || map->items[e->index] < 0)
        raise_invalid_column(ctx);
    return map->items[e->index] == e->index ? e : make_column(ctx, map->items[e->index], e->type);
}

Exprs exprs_map(AnalysisContext *ctx, Exprs list, Ints map)
{
    return exprs_rewrite(ctx, list, remap_column, &map);
}

static const Expr *shift_column(AnalysisContext *ctx, const Expr *e, void *data)
{
    const int *first_and_delta = data;
    if (e->max_column < first_and_delta[0] || !first_and_delta[1])
        return e;
    return e->kind == EXPR_COLUMN ? make_column(ctx, e->index + first_and_delta[1], e->type) : nullptr;
}

Exprs exprs_shift(AnalysisContext *ctx, Exprs list, int first, int delta)
{
    return exprs_rewrite(ctx, list, shift_column, (int[]){first, delta});
}

static void collect_columns(AnalysisContext *ctx, Exprs list, Ints *columns)
{
    vec_each (e, &list) {
        if ((*e)->min_column == (*e)->max_column)
            vec_push(ctx->arena, columns, (*e)->min_column);
        else if (expr_has(*e, EXPR_COLUMN))
            collect_columns(ctx, (*e)->args, columns);
    }
}

Ints exprs_get_columns(AnalysisContext *ctx, Exprs list)
{
    Ints columns = {};
    collect_columns(ctx, list, &columns);
    return columns.len > 1 ? ints_sort_unique(ctx->arena, columns) : (Ints){columns.items, columns.len, 0};
}

Ints exprs_to_indices(AnalysisContext *ctx, Exprs list)
{
    Ints columns = ints_make_range(ctx->arena, 0, (int)list.len);
    for (size_t i = 0; i < list.len; i++)
        columns.items[i] = list.items[i]->kind == EXPR_COLUMN ? list.items[i]->index : -1;
    return columns;
}
