#include "oracle/ir/plan.h"

#include "oracle/ir/properties.h"

Plan *plan_new(AnalysisContext *ctx, Plan p)
{
    p.inputs.cap = p.exprs.cap = p.cond.cap = p.keys.cap = p.out.cap = p.order.cap = p.sets.cap = 0;
    p.traversal_id = 0;
    p.dependencies = nullptr;
    p.nullable = nullptr;
    Plan *node = arena_copy(ctx->arena, &p, sizeof p);
    derive_columns(ctx, node);
    derive_summary(ctx, node);
    return node;
}

Plans make_plan_list(AnalysisContext *ctx, Plan *first, Plan *second)
{
    return (Plans){arena_copy(ctx->arena, (const void *)(Plan *[]){first, second}, 2 * sizeof first), second ? 2 : 1,
                   0};
}

Plan *plan_replace_inputs(AnalysisContext *ctx, Plan *p, Plans inputs)
{
    if (p->kind == PLAN_SHARE) {
        p->inputs = inputs;
        derive_summary(ctx, p);
        return p;
    }
    Plan copy = *p;
    copy.inputs = inputs;
    return plan_new(ctx, copy);
}

Plan *plan_replace_input(AnalysisContext *ctx, Plan *p, Plan *input)
{
    return plan_replace_inputs(ctx, p, make_plan_list(ctx, input, nullptr));
}

Plan *plan_new_unary(AnalysisContext *ctx, Plan *input, Plan p)
{
    p.inputs = make_plan_list(ctx, input, nullptr);
    return plan_new(ctx, p);
}

Plan *plan_scan(AnalysisContext *ctx, Relation *relation, bool proctime)
{
    return plan_new(ctx, (Plan){.kind = relation->kind == OBJECT_SOURCE ? PLAN_SOURCE : PLAN_SCAN,
                                .relation = relation,
                                .proctime = proctime,
                                .out = ints_make_range(ctx->arena, 0, (int)relation->layout.columns.len)});
}

Plan *plan_empty_row(AnalysisContext *ctx)
{
    return plan_new(ctx, (Plan){.kind = PLAN_VALUES, .limit = 1});
}

Plan *plan_project(AnalysisContext *ctx, Plan *input, Exprs exprs)
{
    return plan_new_unary(ctx, input, (Plan){.kind = PLAN_PROJECT, .exprs = exprs});
}

Plan *project_columns(AnalysisContext *ctx, Plan *input, Ints columns)
{
    return plan_project(ctx, input, make_column_refs(ctx, input, columns));
}

Plan *append_columns(AnalysisContext *ctx, Plan *input, Exprs exprs)
{
    return plan_project(ctx, input, exprs_concat(ctx, make_all_refs(ctx, input), exprs));
}

Plan *remove_columns(AnalysisContext *ctx, Plan *input, int first, int count)
{
    Ints after = ints_make_range(ctx->arena, first + count, get_width(input));
    return project_columns(ctx, input, ints_concat(ctx->arena, ints_make_range(ctx->arena, 0, first), after));
}

Plan *plan_filter(AnalysisContext *ctx, Plan *input, Exprs cond)
{
    return cond.len ? plan_new_unary(ctx, input, (Plan){.kind = PLAN_FILTER, .cond = cond}) : input;
}

Plan *plan_projected_join(AnalysisContext *ctx, Plan *left, Plan *right, JoinKind kind, Exprs cond, Ints out)
{
    Plans inputs = make_plan_list(ctx, left, right);
    return plan_new(ctx, (Plan){.kind = PLAN_JOIN, .inputs = inputs, .join = kind, .cond = cond, .out = out});
}

static Ints get_full_join_output(AnalysisContext *ctx, const Plan *left, const Plan *right, JoinKind kind)
{
    return ints_make_range(ctx->arena, 0, get_width(left) + (is_semi_or_anti(kind) ? 0 : get_width(right)));
}

Plan *plan_join(AnalysisContext *ctx, Plan *left, Plan *right, JoinKind kind, Exprs cond)
{
    return plan_projected_join(ctx, left, right, kind, cond, get_full_join_output(ctx, left, right, kind));
}

Plan *plan_apply(AnalysisContext *ctx, Plan *left, Plan *right, Plan apply)
{
    apply.kind = PLAN_APPLY;
    apply.inputs = make_plan_list(ctx, left, right);
    apply.out = get_full_join_output(ctx, left, right, apply.join);
    return plan_new(ctx, apply);
}

Plan *plan_aggregate(AnalysisContext *ctx, Plan *input, Ints keys, Exprs calls)
{
    return plan_new_unary(ctx, input, (Plan){.kind = PLAN_AGGREGATE, .keys = keys, .exprs = calls});
}

Plan *plan_distinct(AnalysisContext *ctx, Plan *input)
{
    return plan_aggregate(ctx, input, get_all_columns(ctx, input), (Exprs){});
}

Plan *plan_share(AnalysisContext *ctx, Plan *input)
{
    return plan_new_unary(ctx, input, (Plan){.kind = PLAN_SHARE});
}

Plan *plan_union_all(AnalysisContext *ctx, Plans inputs)
{
    return plan_new(ctx, (Plan){.kind = PLAN_UNION, .inputs = inputs, .all = true});
}

Ints get_all_columns(AnalysisContext *ctx, const Plan *p)
{
    return ints_make_range(ctx->arena, 0, get_width(p));
}

const Expr *make_column_ref(AnalysisContext *ctx, const Plan *p, int column)
{
    if (column < 0 || column >= get_width(p))
        raise_invalid_column(ctx);
    return make_column(ctx, column, p->types.items[column]);
}

Exprs make_column_refs(AnalysisContext *ctx, const Plan *p, Ints columns)
{
    Exprs exprs = {arena_array(ctx->arena, const Expr *, columns.len), columns.len, 0};
    for (size_t i = 0; i < columns.len; i++)
        exprs.items[i] = make_column_ref(ctx, p, columns.items[i]);
    return exprs;
}

int get_internal_width(const Plan *p)
{
    return get_width(get_left(p)) + (p->kind == PLAN_HOP ? 2 : is_semi_or_anti(p->join) ? 0 : get_width(get_right(p)));
}

Ints get_o2i_map(AnalysisContext *ctx, const Plan *p)
{
    if (p->kind == PLAN_PROJECT)
        return exprs_to_indices(ctx, p->exprs);
    if (p->kind == PLAN_PROJECT_SET)
        return ints_concat(ctx->arena, ints_make_one(ctx->arena, -1), exprs_to_indices(ctx, p->exprs));
    int input_width = get_width(get_input(p));
    Ints sources = get_all_columns(ctx, p);
    for (size_t column = 0; column < sources.len; column++) {
        int i = (int)column;
        if (p->kind == PLAN_JOIN || p->kind == PLAN_HOP)
            i = p->out.items[i];
        else if (p->kind == PLAN_AGGREGATE)
            i = i < (int)p->keys.len ? p->keys.items[i] : -1;
        else if (p->kind == PLAN_MATCH)
            i = -1;
        else if (p->kind == PLAN_EXPAND)
            i -= input_width;
        sources.items[column] = i >= 0 && i < input_width ? i : -1;
    }
    return sources;
}

Ints get_i2o_map(AnalysisContext *ctx, const Plan *p)
{
    return ints_invert(ctx->arena, get_o2i_map(ctx, p), get_input(p)->types.len);
}

Ints get_partition_key(AnalysisContext *ctx, const Expr *window_call)
{
    return exprs_to_indices(ctx, expr_get_part(window_call, PART_PARTITION));
}

Exprs make_null_safe_cond(AnalysisContext *ctx, const Plan *left, Ints columns)
{
    Exprs conjuncts = make_column_refs(ctx, left, columns);
    int right_index = get_width(left);
    vec_each (conjunct, &conjuncts)
        *conjunct = make_predicate(ctx, OP_NOT_DISTINCT, *conjunct, make_column(ctx, right_index++, (*conjunct)->type));
    return conjuncts;
}

bool plan_is_correlated(AnalysisContext *ctx, const Plan *p, const Correlation *c)
{
    if (!(p->kind_mask & KIND(CORRELATED)))
        return false;
    consume_budget(ctx, 1, 0);
    Exprs exprs = exprs_concat(ctx, p->exprs, p->cond);
    vec_each (e, &exprs)
        if (expr_is_correlated(*e, c))
            return true;
    vec_each (input, &p->inputs)
        if (plan_is_correlated(ctx, *input, c))
            return true;
    return false;
}

bool is_temporal_join(const Plan *p)
{
    return p->kind == PLAN_JOIN && get_right(p)->kind == PLAN_SCAN && get_right(p)->proctime;
}

const char *get_column_label(AnalysisContext *ctx, const Plan *p, int column)
{
    if (p->relation) {
        const char *name = p->relation->layout.columns.items[p->out.items[column]].name;
        return p->kind == PLAN_SCAN ? ctx_printf(ctx, "%s.%s", p->relation->name, name) : name;
    }
    if (p->kind == PLAN_MATCH)
        return column == get_width(p) - 1 ? "_match_id" : nullptr;
    if (p->kind == PLAN_PROJECT_SET && column == 0)
        return "projected_row_id";
    if (p->kind == PLAN_CHANGELOG && column >= get_width(get_input(p)))
        return column == get_width(p) - 1 ? "_changelog_row_id" : "changelog_op";
    if (p->kind == PLAN_HOP && p->out.items[column] >= get_width(get_input(p)))
        return p->out.items[column] == get_width(get_input(p)) ? "window_start" : "window_end";
    if (!p->inputs.len)
        return nullptr;
    int source = get_o2i_map(ctx, p).items[column];
    if (source < 0 && (p->kind == PLAN_JOIN || p->kind == PLAN_APPLY))
        return get_column_label(ctx, get_right(p), p->out.items[column] - get_width(get_left(p)));
    return source < 0 ? nullptr : get_column_label(ctx, get_input(p), source);
}

void add_system_columns(AnalysisContext *ctx, Columns *columns)
{
    vec_push(ctx->arena, columns,
             (Column){"_rw_timestamp", get_scalar_type(TYPE_TIMESTAMPTZ), .hidden = true, .system = true});
    if (ctx->behavior_flags->vnode_column)
        vec_push(ctx->arena, columns,
                 (Column){"_rw_vnode", get_scalar_type(TYPE_INT2), .hidden = true, .system = true});
}

static void count_parents(Plan *p, size_t traversal_id)
{
    if (p->kind == PLAN_SHARE && p->traversal_id != traversal_id) {
        p->traversal_id = traversal_id;
        p->parent_count = 0;
        p->memo = nullptr;
    }
    if (!(p->kind_mask & KIND(SHARE)) || (p->kind == PLAN_SHARE && p->parent_count++))
        return;
    vec_each (input, &p->inputs)
        count_parents(*input, traversal_id);
}

size_t begin_traversal(AnalysisContext *ctx, Plan *root)
{
    consume_budget(ctx, 1, 0);
    count_parents(root, ctx->allocated_nodes);
    return ctx->allocated_nodes;
}

size_t count_calls(const Plan *p, const char *name)
{
    size_t count = 0;
    vec_each (call, &p->exprs)
        count += strcmp((*call)->text, name) == 0;
    return count;
}
