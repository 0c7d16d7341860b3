/* General unnesting, first and last steps. The subquery is applied to the domain: the distinct values of the outer
 * columns that it references. This scans the outer side twice unless the last step eliminates the domain. */
#include "oracle/base/known_bugs.h"
#include "oracle/ir/analysis.h"
#include "oracle/optimizer/unnest.h"

Plan *extract_correlated_values(AnalysisContext *ctx, Plan *p)
{
    if (p->kind != PLAN_VALUES || p->limit != 1 || !exprs_have(p->exprs, EXPR_OUTER))
        return nullptr;
    /* The row has one column so that later rewrites do not eliminate it as an empty row. */
    Plan row = {.kind = PLAN_VALUES, .limit = 1, .exprs = EXPRS(ctx, make_integer(ctx, TYPE_INT8, 1))};
    vec_push(ctx->arena, &row.types, get_scalar_type(TYPE_INT8));
    return plan_project(ctx, plan_new(ctx, row), p->exprs);
}

[[noreturn]] static void raise_wrong_domain(AnalysisContext *ctx)
{
    report_known_bug(ctx, KNOWN_BUG_WRONG_DOMAIN, 0);
    raise_unsupported(ctx, "a correlated column that the server's planner resolves in the wrong table");
}

typedef struct DomainBuilder {
    AnalysisContext *ctx;
    bool skips_limits; /* the outer side cannot be shared, so the search continues below projections and row limits */
} DomainBuilder;

static Plan *build_domain_scans(const DomainBuilder *b, Plan *p, Ints columns, int offset, Ints *sources);

static Plan *build_projected_domain(const DomainBuilder *b, Plan *p, Ints columns, int offset, Ints *sources)
{
    AnalysisContext *ctx = b->ctx;
    if (!ints_is_subset(columns, get_all_columns(ctx, p)))
        raise_wrong_domain(ctx);
    Ints inputs = ints_map(ctx->arena, columns, get_o2i_map(ctx, p)), input_sources = {};
    Plan *scans = ints_has(inputs, -1) ? nullptr : build_domain_scans(b, get_input(p), inputs, 0, &input_sources);
    /* A copy, because the new scan keeps `inputs` as its output columns. */
    Ints unmatched = ints_shift(ctx->arena, inputs, 0);
    for (size_t i = 0; scans && i < input_sources.len; i++) {
        int index = ints_find(unmatched, input_sources.items[i]);
        vec_push(ctx->arena, sources, columns.items[index] + offset);
        unmatched.items[index] = -1;
    }
    return scans;
}

/* Returns only the scans that produce `columns`, or null if the server copies the whole outer side instead. Like the
 * server, it indexes a join's concatenated inputs and ignores its `out`. Appends the result's columns, each plus
 * `offset`, to `*sources`. */
static Plan *build_domain_scans(const DomainBuilder *b, Plan *p, Ints columns, int offset, Ints *sources)
{
    AnalysisContext *ctx = b->ctx;
    if (b->skips_limits && p->kind == PLAN_PROJECT)
        return build_projected_domain(b, p, columns, offset, sources);
    if (p->kind == PLAN_FILTER || (b->skips_limits && 1U << p->kind & (KIND(LIMIT) | KIND(TOP_N) | KIND(SHARE))))
        return build_domain_scans(b, get_input(p), columns, offset, sources);
    if (p->kind == PLAN_SCAN) {
        Plan scan = *p;
        scan.out = columns;
        if (!ints_is_subset(columns, get_all_columns(ctx, p)))
            raise_wrong_domain(ctx);
        *sources = ints_concat(ctx->arena, *sources, ints_shift(ctx->arena, columns, offset));
        return plan_new(ctx, scan);
    }
    if (p->kind != PLAN_JOIN && p->kind != PLAN_APPLY)
        return nullptr;
    int left_width = get_width(get_left(p));
    Ints left = {}, right = {};
    vec_each (column, &columns) {
        if (*column < left_width)
            vec_push(ctx->arena, &left, *column);
        else
            vec_push(ctx->arena, &right, *column - left_width);
    }
    if ((left.len && pads_left(p->join)) || (right.len && (pads_right(p->join) || p->kind == PLAN_APPLY)))
        return nullptr;
    Plan *x = left.len ? build_domain_scans(b, get_left(p), left, offset, sources) : nullptr,
         *y = right.len ? build_domain_scans(b, get_right(p), right, offset + left_width, sources) : nullptr;
    if (left.len && right.len)
        return x && y ? plan_join(ctx, x, y, p->join, (Exprs){}) : nullptr;
    return x ? x : y;
}

Plan *join_to_domain(AnalysisContext *ctx, Plan *left, Plan *domain, Plan *right, const Plan *apply, Ints columns)
{
    Plan *inner = plan_apply(ctx, domain, right, (Plan){.correlation = apply->correlation, .translated = true});
    Exprs cond = cond_and(ctx, exprs_shift(ctx, apply->cond, get_width(left), get_width(domain)),
                          make_null_safe_cond(ctx, left, columns));
    Plan *join = plan_join(ctx, left, inner, apply->join, cond);
    return apply->join == JOIN_SEMI ? join : remove_columns(ctx, join, get_width(left), get_width(domain));
}

/* The server resolves a duplicate column to the domain index of its previous occurrence. */
static Plan *project_domain_order(AnalysisContext *ctx, Plan *scans, Ints sources, const Plan *left, Ints columns)
{
    Ints index_map = ints_invert(ctx->arena, sources, left->types.len), outputs = {};
    for (size_t i = 0; i < columns.len; i++) {
        int column = columns.items[i];
        vec_push(ctx->arena, &outputs, index_map.items[column]);
        if (!type_equal(scans->types.items[index_map.items[column]], left->types.items[column]))
            raise_wrong_domain(ctx);
        index_map.items[column] = (int)i;
    }
    return project_columns(ctx, scans, outputs);
}

/* Returns the server's name for the last impure expression of `p` in pre-order, or null. */
static const char *describe_impure_plan(AnalysisContext *ctx, const Plan *p, unsigned kind_mask)
{
    consume_budget(ctx, 1, 0);
    const char *description = nullptr;
    for (size_t i = p->inputs.len; !description && i--;)
        description = describe_impure_plan(ctx, p->inputs.items[i], kind_mask);
    return description ? description : describe_last_impure(ctx, exprs_concat(ctx, p->exprs, p->cond), kind_mask);
}

/* Without a share, the domain and the join evaluate `outer` separately, so it must return the same rows both times. */
static void check_repeatable(AnalysisContext *ctx, const Plan *outer, QueryMode mode)
{
    const char *impure =
        describe_impure_plan(ctx, outer, 1U << EXPR_IMPURE | (mode == QUERY_STREAM ? 1U << EXPR_NOW : 0));
    if (!impure && !(outer->kind_mask & (KIND(LIMIT) | KIND(TOP_N))))
        return;
    set_diagnostic(ctx, 0, "The outer side of a correlated subquery would be evaluated twice, with different results.",
                   "Store the outer query's result in a table or materialized view.");
    const char *subject =
        impure ? ctx_printf(ctx, "the impure outer expression (%s)", impure) : "an outer LIMIT or TopN";
    raise_not_supported(ctx, ctx_printf(ctx, "correlated subquery would evaluate %s more than once", subject),
                        "Store the outer query result in a table before running this correlated subquery.");
}

static Plan *translate_to_domain(AnalysisContext *ctx, Plan *p, QueryMode mode)
{
    if (p->kind != PLAN_APPLY || p->translated)
        return nullptr;
    record_rule_hit(ctx, RULE_UNNEST_DOMAIN);
    Ints columns = p->correlation->columns;
    vec_each (column, &columns)
        if (get_left(p)->types.items[*column]->kind == TYPE_VECTOR && get_right(p)->kind_mask & KIND(TOP_N))
            raise_unsupported(ctx, "a vector search is not modeled");
    Ints sources = {};
    bool can_share = ctx->settings->share_plans && mode == QUERY_STREAM,
         checks_outer = ctx->behavior_flags->scalar_aggregate_joins;
    Plan *left = get_left(p),
         *values = build_domain_scans(&(DomainBuilder){ctx, checks_outer && !can_share}, left, columns, 0, &sources);
    if (values && checks_outer && describe_impure_plan(ctx, values, 1U << EXPR_IMPURE))
        values = nullptr;
    if (values && values->types.len != columns.len)
        raise_unsupported(ctx, "a domain that the server's planner builds from the non-output side of a semi join");

    if (!values && checks_outer && !can_share)
        check_repeatable(ctx, left, mode);
    if (!values && ctx->settings->share_plans)
        left = plan_share(ctx, left);
    values = values ? project_domain_order(ctx, values, sources, left, columns) : project_columns(ctx, left, columns);
    return join_to_domain(ctx, left, plan_distinct(ctx, values), get_right(p), p, columns);
}

Plan *translate_apply(AnalysisContext *ctx, Plan *p)
{
    return translate_to_domain(ctx, p, QUERY_STREAM);
}

Plan *translate_batch_apply(AnalysisContext *ctx, Plan *p)
{
    return translate_to_domain(ctx, p, QUERY_BATCH);
}

/* If the right input is uncorrelated, eliminates the domain when each of its columns is equated to a right column. */
Plan *eliminate_apply(AnalysisContext *ctx, Plan *p)
{
    if (p->kind != PLAN_APPLY || plan_is_correlated(ctx, get_right(p), p->correlation))
        return nullptr;
    Plan *right = get_right(p);
    int domain_width = get_width(get_left(p));
    Ints equal = ints_invert(ctx->arena, (Ints){}, (size_t)domain_width);
    bool checks_types = ctx->behavior_flags->typed_domain_elimination;
    vec_each (e, &p->cond) {
        const Expr *x, *y;
        if (match_column_pair(*e, OP_EQ, &x, &y) && x->index < domain_width && y->index >= domain_width
            && (!checks_types || type_equal(x->type, y->type)))
            equal.items[x->index] = y->index - domain_width;
    }
    if (ints_has(equal, -1))
        return plan_join(ctx, get_left(p), right, JOIN_INNER, p->cond);
    record_rule_hit(ctx, RULE_UNNEST_DOMAIN_DROPPED);
    Plan *both = project_columns(ctx, right, ints_concat(ctx->arena, equal, get_all_columns(ctx, right)));
    Exprs not_null = {};
    for (int i = 0; i < domain_width; i++) {
        if (!type_equal(both->types.items[i], p->types.items[i]))
            raise_unsupported(
                ctx, "a correlation between columns of different widths, which changes a type in the server's planner");
        vec_push(ctx->arena, &not_null, make_predicate(ctx, OP_IS_NOT_NULL, make_column_ref(ctx, both, i), nullptr));
    }
    return plan_filter(ctx, both, not_null);
}

Plan *eliminate_cross_join(AnalysisContext *, Plan *p)
{
    if (p->kind != PLAN_JOIN || p->join != JOIN_INNER || p->cond.len || !is_empty_row(get_right(p)))
        return nullptr;
    return ints_is_identity(p->out, get_left(p)->types.len) ? get_left(p) : nullptr;
}
