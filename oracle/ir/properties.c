#include "oracle/ir/properties.h"

#include "oracle/ir/analysis.h"

#include <stdckdint.h>

const Type *get_window_bound_type(const Type *time)
{
    if (time->kind == TYPE_DATE || time->kind == TYPE_TIMESTAMP)
        return get_scalar_type(TYPE_TIMESTAMP);
    return time->kind == TYPE_TIMESTAMPTZ ? time : nullptr;
}

/* The rewrites reproduce the server's indexing bugs, so check that `list` references only existing input columns. */
static void require_columns(AnalysisContext *ctx, const Plan *p, Exprs list)
{
    int input_width = 0;
    vec_each (input, &p->inputs)
        input_width += get_width(*input);
    vec_each (e, &list)
        if (p->inputs.len && (*e)->max_column >= input_width)
            raise_invalid_column(ctx);
}

static Types select_types(AnalysisContext *ctx, Types from, Ints columns)
{
    Types types = {arena_array(ctx->arena, const Type *, columns.len), columns.len, 0};
    for (size_t i = 0; i < columns.len; i++) {
        if (!from.items || (size_t)columns.items[i] >= from.len)
            raise_invalid_column(ctx);
        types.items[i] = from.items[columns.items[i]];
    }
    return types;
}

static Types derive_types(AnalysisContext *ctx, const Plan *p)
{
    Arena *a = ctx->arena;
    Types types = p->inputs.len ? get_input(p)->types : (Types){};
    switch (p->kind) {
    case PLAN_SCAN:
    case PLAN_SOURCE:
        vec_each (column, &p->out)
            vec_push(a, &types, p->relation->layout.columns.items[*column].type);
        break;
    case PLAN_SYSTEM:
    case PLAN_VALUES:
    case PLAN_FUNCTION: return p->types;
    case PLAN_NOW: vec_push(a, &types, get_scalar_type(TYPE_TIMESTAMPTZ)); return types;
    case PLAN_PROJECT:
    case PLAN_PROJECT_SET:
        types = (Types){};
        if (p->kind == PLAN_PROJECT_SET)
            vec_push(a, &types, get_scalar_type(TYPE_INT8));
        break;
    case PLAN_JOIN:
    case PLAN_APPLY: vec_extend(a, &types, &get_right(p)->types); return select_types(ctx, types, p->out);
    case PLAN_MATCH:
    case PLAN_AGGREGATE: types = select_types(ctx, types, p->keys); break;
    case PLAN_WINDOW: break;
    case PLAN_HOP:
        for (int end = 0; end < 2; end++)
            vec_push(a, &types, get_window_bound_type(p->exprs.items[0]->type));
        return select_types(ctx, types, p->out);
    case PLAN_EXPAND:
        vec_extend(a, &types, &get_input(p)->types);
        vec_push(a, &types, get_scalar_type(TYPE_INT8));
        break;
    case PLAN_CHANGELOG:
        vec_push(a, &types, get_scalar_type(TYPE_INT2));
        vec_push(a, &types, get_scalar_type(TYPE_SERIAL));
        break;
    default: return types;
    }
    vec_each (e, &p->exprs)
        vec_push(a, &types, (*e)->type);
    return types;
}

/* Returns the columns that identify an output row of `join`, as indices into its concatenated inputs. */
static Ints derive_join_key(AnalysisContext *ctx, const Plan *join)
{
    Arena *a = ctx->arena;
    int left_width = get_width(get_left(join));
    Ints key = ints_concat(a, get_left(join)->key,
                           is_semi_or_anti(join->join) ? (Ints){} : ints_shift(a, get_right(join)->key, left_width));
    JoinKeys equal = extract_join_keys(ctx, join->cond, left_width);
    for (size_t i = 0; i < equal.left.len; i++) {
        int pair[] = {equal.left.items[i], equal.right.items[i] + left_width};
        bool preferred = join->join == JOIN_RIGHT;
        for (int index; join->join != JOIN_FULL && (index = ints_find(key, pair[!preferred])) >= 0;)
            vec_remove(&key, (size_t)index);
        key = ints_union(a, key, join->join == JOIN_FULL ? (Ints){pair, 2, 0} : (Ints){pair + preferred, 1, 0});
    }
    return key;
}

static Ints derive_hop_key(AnalysisContext *ctx, const Plan *p)
{
    Ints key = ints_filter_map(ctx->arena, get_input(p)->key, get_i2o_map(ctx, p));
    size_t input_key_len = key.len;
    for (int end = 0; end < 2; end++)
        if (ints_has(p->out, get_width(get_input(p)) + end))
            vec_push(ctx->arena, &key, ints_find(p->out, get_width(get_input(p)) + end));
    return key.len > input_key_len ? key : ints_make_one(ctx->arena, -1);
}

/* Returns the key, with -1 for each column not in the output. Clears `*inherited` if the inputs need no key. */
static Ints derive_key(AnalysisContext *ctx, const Plan *p, bool *inherited)
{
    Arena *a = ctx->arena;
    Ints input_key = p->inputs.len ? get_input(p)->key : (Ints){};
    switch (p->kind) {
    case PLAN_SCAN:
    case PLAN_SOURCE: {
        const Layout *layout = &p->relation->layout;
        Ints key = p->key_has_order ? ints_union(a, layout->stream_key, order_get_columns(a, layout->key))
                                    : layout->stream_key;
        return ints_map(a, key, ints_invert(a, p->out, layout->columns.len));
    }
    case PLAN_SYSTEM:
    case PLAN_FUNCTION: return ints_make_one(a, -1);
    case PLAN_VALUES: return ints_make_one(a, p->has_row_number ? get_width(p) - 1 : -1);
    case PLAN_NOW: return ints_make_range(a, 0, p->series);
    case PLAN_PROJECT:
        return p->key_truncated        ? ints_filter_map(a, input_key, get_i2o_map(ctx, p))
               : get_input(p)->has_key ? ints_map(a, input_key, get_i2o_map(ctx, p))
                                       : input_key;
    case PLAN_PROJECT_SET:
        input_key = ints_map(a, input_key, get_i2o_map(ctx, p));
        return ints_concat(a, ints_has(input_key, -1) ? (Ints){} : input_key, ints_make_one(a, 0));
    case PLAN_JOIN:
    case PLAN_APPLY:
        if (!get_left(p)->has_key || !get_right(p)->has_key)
            return input_key;
        return ints_map(a, derive_join_key(ctx, p), ints_invert(a, p->out, (size_t)get_internal_width(p)));
    case PLAN_AGGREGATE: *inherited = false; return ints_make_range(a, 0, (int)p->keys.len);
    case PLAN_WINDOW:
        vec_each (call, &p->exprs)
            input_key = ints_union(a, input_key, get_partition_key(ctx, *call));
        return input_key;
    case PLAN_TOP_N:
        *inherited = p->limit > 1 || p->with_ties;
        return *inherited ? ints_union(a, p->keys, input_key) : p->keys;
    case PLAN_DEDUP: *inherited = false; return p->keys;
    case PLAN_LOCALITY: return ints_union(a, p->keys, input_key);
    case PLAN_GAP_FILL:
        return ints_union(a, p->keys, ints_concat(a, ints_make_one(a, p->exprs.items[0]->index), input_key));
    case PLAN_HOP: return derive_hop_key(ctx, p);
    case PLAN_EXPAND:
        return ints_concat(a, ints_shift(a, input_key, get_width(get_input(p))), ints_make_one(a, get_width(p) - 1));
    case PLAN_UNION:
        vec_each (input, &p->inputs)
            input_key = ints_union(a, input_key, (*input)->key);
        return ints_concat(a, input_key, p->keys);
    case PLAN_MATCH:
        *inherited = false;
        return ints_concat(a, ints_make_range(a, 0, (int)p->keys.len), ints_make_one(a, get_width(p) - 1));
    case PLAN_CHANGELOG: *inherited = false; return ints_make_one(a, get_width(p) - 1);
    default: return input_key;
    }
}

void derive_columns(AnalysisContext *ctx, Plan *p)
{
    require_columns(ctx, p, p->exprs);
    require_columns(ctx, p, p->cond);
    p->types = derive_types(ctx, p);
    p->types.cap = 0;
    bool inherited = true;
    p->key = derive_key(ctx, p, &inherited);
    p->key.cap = 0;
    p->has_key = !ints_has(p->key, -1);
    vec_each (input, &p->inputs)
        p->has_key &= !inherited || (*input)->has_key;
    if (!p->has_key)
        p->key = (Ints){};
}

static RowBounds clamp_bounds(RowBounds rows, uint64_t min, uint64_t max)
{
    return (RowBounds){min_u64(rows.min, min), min_u64(rows.max, max)};
}

/* An unbounded `max` stays unbounded even when multiplied by zero. */
static RowBounds multiply_bounds(RowBounds x, RowBounds y)
{
    RowBounds product;
    if (ckd_mul(&product.min, x.min, y.min))
        product.min = UNBOUNDED_ROWS;
    if (x.max == UNBOUNDED_ROWS || y.max == UNBOUNDED_ROWS || ckd_mul(&product.max, x.max, y.max))
        product.max = UNBOUNDED_ROWS;
    return product;
}

/* `p` is a filter, or a scan, whose `cond` uses the relation's column indices. Without `exact_filter_bounds` the server
 * treats any reference to a column as an equality, and does not map a scan's indices to its output. */
static RowBounds derive_filter_bounds(AnalysisContext *ctx, const Plan *p, RowBounds rows)
{
    bool is_exact = ctx->behavior_flags->exact_filter_bounds;
    Ints fixed = is_exact ? get_fixed_columns(ctx, p->cond) : exprs_get_columns(ctx, p->cond);
    Ints key = is_exact && p->kind == PLAN_SCAN ? ints_map(ctx->arena, p->key, p->out) : p->key;
    return clamp_bounds(rows, 0, p->has_key && ints_is_subset(key, fixed) ? 1 : UNBOUNDED_ROWS);
}

static RowBounds derive_join_bounds(const Plan *p)
{
    RowBounds left = get_left(p)->rows, right = get_right(p)->rows;
    switch (p->join) {
    case JOIN_INNER: return multiply_bounds(left, clamp_bounds(right, 0, UNBOUNDED_ROWS));
    case JOIN_LEFT: return multiply_bounds(left, (RowBounds){1, right.max ? right.max : 1});
    case JOIN_RIGHT: return multiply_bounds(right, (RowBounds){1, left.max ? left.max : 1});
    case JOIN_FULL: return (RowBounds){0, left.max <= 1 && right.max <= 1 ? 1 : UNBOUNDED_ROWS};
    case JOIN_ASOF: return multiply_bounds(left, clamp_bounds(right, 0, 1));
    case JOIN_ASOF_LEFT: return left;
    default: return clamp_bounds(left, 0, UNBOUNDED_ROWS);
    }
}

static RowBounds derive_top_n_bounds(const Plan *p, RowBounds input_rows)
{
    RowBounds rest = {input_rows.min - min_u64(input_rows.min, p->offset),
                      input_rows.max == UNBOUNDED_ROWS ? UNBOUNDED_ROWS
                                                       : input_rows.max - min_u64(input_rows.max, p->offset)};
    RowBounds per_group = clamp_bounds(rest, p->limit, p->with_ties ? UNBOUNDED_ROWS : p->limit);
    return p->keys.len ? clamp_bounds(multiply_bounds(per_group, clamp_bounds(input_rows, 1, UNBOUNDED_ROWS)),
                                      input_rows.min, input_rows.max)
                       : per_group;
}

/* The server's sum starts unbounded, so only the lower bound is meaningful. */
static RowBounds derive_union_bounds(const Plan *p)
{
    RowBounds sum = {0, UNBOUNDED_ROWS};
    vec_each (input, &p->inputs)
        if (ckd_add(&sum.min, sum.min, (*input)->rows.min))
            sum.min = UNBOUNDED_ROWS;
    return p->all ? sum : clamp_bounds(sum, 1, UNBOUNDED_ROWS);
}

static RowBounds derive_row_bounds(AnalysisContext *ctx, const Plan *p)
{
    RowBounds unknown = {0, UNBOUNDED_ROWS}, input_rows = p->inputs.len ? get_input(p)->rows : unknown;
    switch (p->kind) {
    case PLAN_SCAN: return derive_filter_bounds(ctx, p, (RowBounds){0, p->relation->layout.max_rows});
    case PLAN_VALUES: return (RowBounds){p->limit, p->limit};
    case PLAN_NOW: return p->series ? unknown : (RowBounds){1, 1};
    case PLAN_FILTER: return derive_filter_bounds(ctx, p, input_rows);
    case PLAN_JOIN: return derive_join_bounds(p);
    case PLAN_APPLY: return ctx->behavior_flags->apply_bounds ? derive_join_bounds(p) : unknown;
    case PLAN_UNION: return derive_union_bounds(p);
    case PLAN_AGGREGATE:
        if (!p->keys.len && ctx->behavior_flags->one_row_aggregates)
            return (RowBounds){1, 1};
        return clamp_bounds(input_rows, 1, p->keys.len ? UNBOUNDED_ROWS : 1);
    case PLAN_TOP_N: return derive_top_n_bounds(p, input_rows);
    case PLAN_LIMIT: return clamp_bounds(input_rows, p->limit, p->limit);
    case PLAN_ONE_ROW: return clamp_bounds(input_rows, 1, 1);
    case PLAN_EXPAND: return multiply_bounds(input_rows, (RowBounds){p->limit, p->limit});
    case PLAN_PROJECT:
    case PLAN_WINDOW:
    case PLAN_DEDUP:
    case PLAN_SHARE: return input_rows;
    default: return unknown;
    }
}

void derive_summary(AnalysisContext *ctx, Plan *p)
{
    p->rows = derive_row_bounds(ctx, p);
    p->kind_mask = 1U << p->kind | (p->proctime ? KIND(PROCTIME) : 0);
    if (exprs_have(p->exprs, EXPR_OUTER) || exprs_have(p->cond, EXPR_OUTER))
        p->kind_mask |= KIND(CORRELATED);
    p->height = 1;
    vec_each (input, &p->inputs) {
        p->kind_mask |= (*input)->kind_mask;
        p->height = (*input)->height >= p->height ? (*input)->height + 1 : p->height;
    }
    consume_budget(ctx, 2 + p->types.len / 16 + p->inputs.len / 16, p->height);
}
