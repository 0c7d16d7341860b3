/* Plans FROM items. */
#include "oracle/ir/functions.h"
#include "oracle/ir/literal.h"
#include "oracle/planner/planner.h"

/* Without `rejects_time_travel`, a streaming job ignores the time and reads a table's latest rows. */
static void check_time_travel(Planner *p, const Relation *relation, uint32_t location)
{
    if (p->is_streaming && p->ctx->behavior_flags->rejects_time_travel) {
        set_diagnostic(p->ctx, location, "A streaming job follows its inputs, so it cannot read them at a fixed time.",
                       "Remove the clause, or run the query as a batch query.");
        raise_not_supported(
            p->ctx, "time travel in a streaming job",
            "`FOR SYSTEM_TIME AS OF` and `FOR SYSTEM_VERSION AS OF` are only supported in batch queries. Remove the "
            "clause, or use `FOR SYSTEM_TIME AS OF PROCTIME()` for a temporal join.");
    }
    if (!p->is_streaming || relation->kind == OBJECT_SOURCE)
        raise_unsupported(p->ctx, "time travel in a batch query or on a source is not modeled");
}

/* `f` is the FROM item that names `relation`, or a changelog of it. */
static Plan *plan_relation(Planner *p, Relation *relation, const BoundFrom *f)
{
    AnalysisContext *ctx = p->ctx;
    relation = relation->stream_source && p->is_streaming ? relation->stream_source : relation;
    vec_push(ctx->arena, p->planned, relation);
    reject_if(ctx,
              relation->kind == OBJECT_SOURCE && relation->source == SOURCE_CDC_TABLE
                  && (!p->is_streaming || f->proctime || f->time_travel),
              f->location, "A source on a CDC table can be read only by a streaming job, and without AS OF.",
              "Create a materialized view of it, and read that.");
    if (relation->kind == OBJECT_SOURCE && relation->source == SOURCE_CDC) {
        set_diagnostic(ctx, f->location, "A shared CDC source contains the change events of an entire database.",
                       "Create a table from the source, and query that table.");
        raise_error(
            ctx, "internal error: Should not create MATERIALIZED VIEW or SELECT directly on shared CDC source. HINT: "
                 "create TABLE from the source instead.");
    }
    if (f->time_travel)
        check_time_travel(p, relation, f->location);
    if (relation->kind == OBJECT_SOURCE && f->proctime) {
        diagnose_rule(ctx, RULE_TEMPORAL_ON_SOURCE, f->location,
                      "A temporal join requires a stored lookup table, and a source has no stored state.",
                      "Load the source into a table, and join that table.");
        raise_not_implemented(ctx, 0, "As Of ProcessTime() is not supported yet.");
    }
    Plan *scan = plan_scan(ctx, relation, f->proctime);
    scan->broadcast = f->broadcast;
    return scan;
}

/* Returns the distinct relations that the planner has visited from index `first` of `p->planned` onward. */
static Relations list_planned_since(Planner *p, size_t first)
{
    Relations distinct = {};
    Map seen = {};
    for (size_t i = first; i < p->planned->len; i++) {
        const char *key = ctx_printf(p->ctx, "%p", (void *)p->planned->items[i]);
        if (!map_get(&seen, key))
            vec_push(p->ctx->arena, &distinct, p->planned->items[i]);
        map_put(p->ctx->arena, &seen, key, p);
    }
    consume_budget(p->ctx, (p->planned->len - first) / 8, 0);
    return distinct;
}

static Plan *plan_shared(Planner *p, const BoundFrom *f)
{
    SharedQuery *shared = f->shared;
    if (shared->changelog) {
        record_rule_hit(p->ctx, RULE_CHANGELOG);
        Plan changelog = {.kind = PLAN_CHANGELOG};
        changelog.keys = shared->changelog_distribution.len ? shared->changelog_distribution : shared->changelog_key;
        vec_each (column, &shared->changelog_key)
            vec_push(p->ctx->arena, &changelog.order, (SortKey){.column = *column});
        return plan_share(p->ctx, plan_new_unary(p->ctx, plan_relation(p, shared->changelog, f), changelog));
    }
    size_t first = p->planned->len;
    if (!shared->plan) {
        consume_budget(p->ctx, 0, 4 * ++p->depth);
        shared->plan = plan_share(p->ctx, plan_subquery(p, shared->query));
        shared->scanned = list_planned_since(p, first);
        p->planned->len = first;
        p->depth--;
    }
    consume_budget(p->ctx, shared->scanned.len / 8, 0);
    vec_extend(p->ctx->arena, p->planned, &shared->scanned);
    return shared->plan;
}

static Plan *plan_bound_join(Planner *p, const BoundFrom *f)
{
    AnalysisContext *ctx = p->ctx;
    Plan *left = plan_from(p, f->left), *right = plan_from(p, f->right);
    if (f->on && expr_has(f->on, EXPR_SUBQUERY)) {
        diagnose_rule(ctx, RULE_SUBQUERY_IN_ON, f->location, "RisingWave does not unnest a subquery in ON.",
                      "Move the condition to WHERE, or join the subquery in FROM.");
        raise_not_implemented(ctx, 0, "Subquery in join on condition");
    }
    Exprs cond = cond_from_expr(ctx, f->on);
    if (!f->correlation)
        return plan_join(ctx, left, right, f->join, cond);
    f->correlation->columns = get_lateral_domain(ctx, f);
    return plan_apply(ctx, left, right, (Plan){.join = f->join, .cond = cond, .correlation = f->correlation});
}

static Plan *plan_function(AnalysisContext *ctx, const BoundFrom *f)
{
    Plan leaf = {
        .kind = PLAN_FUNCTION, .exprs = EXPRS(ctx, f->call), .types = f->types, .has_row_number = f->ordinality};
    if (f->call->kind == EXPR_SET)
        return plan_new(ctx, leaf);
    if (expr_has(f->call, EXPR_SET))
        raise_unsupported(ctx, "a table function inside a scalar one in FROM");
    Types type = {arena_copy(ctx->arena, (const void *)&f->call->type, sizeof(const Type *)), 1, 0};
    Plan *value = plan_new(ctx, (Plan){.kind = PLAN_VALUES, .exprs = leaf.exprs, .types = type, .limit = 1});
    Exprs items = flatten_struct(ctx, make_column_ref(ctx, value, 0));
    if (f->ordinality)
        vec_push(ctx->arena, &items, make_integer(ctx, TYPE_INT8, 1));
    return plan_project(ctx, value, items);
}

static void check_window_arguments(AnalysisContext *ctx, const BoundFrom *f, size_t min_count)
{
    bool valid = f->args.len == min_count || f->args.len == min_count + 1;
    vec_each (arg, &f->args)
        valid &= (*arg)->kind == EXPR_LITERAL
                 && (f->kind == BOUND_TUMBLE || ((*arg)->type->kind == TYPE_INTERVAL && (*arg)->text));
    if (!valid)
        raise_error(ctx, "Bind error: The size arg of window table function should be an interval literal.");
}

static Plan *plan_tumble(Planner *p, const BoundFrom *f)
{
    AnalysisContext *ctx = p->ctx;
    record_rule_hit(ctx, RULE_TUMBLE);
    check_window_arguments(ctx, f, 1);
    const Expr *start = build_function_call(ctx, "tumble_start", exprs_concat(ctx, EXPRS(ctx, f->call), f->args));
    const Expr *end = build_operator_call(ctx, OP_ADD, EXPRS(ctx, start, f->args.items[0]));
    return append_columns(ctx, plan_from(p, f->left), EXPRS(ctx, start, end));
}

/* Whether the months, days and microseconds of `size` are all the same multiple of those of `slide`. */
static bool is_multiple_of_slide(Interval slide, Interval size)
{
    int64_t multiple = 0;
    for (size_t i = 0; i < COUNT(slide.parts); i++) {
        int64_t x = size.parts[i], y = slide.parts[i];
        if (!x && !y)
            continue;
        if (x <= 0 || y <= 0 || x % y || (multiple && multiple != x / y))
            return false;
        multiple = x / y;
    }
    return multiple > 0;
}

static Plan *plan_hop(Planner *p, const BoundFrom *f)
{
    AnalysisContext *ctx = p->ctx;
    record_rule_hit(ctx, RULE_HOP);
    Plan *input = plan_from(p, f->left);
    check_window_arguments(ctx, f, 2);
    Interval slide, size;
    if (!parse_interval(f->args.items[0]->text, &slide) || !parse_interval(f->args.items[1]->text, &size))
        raise_unsupported(ctx, "a HOP interval in a format that is not modeled");
    if (!is_multiple_of_slide(slide, size)) {
        set_diagnostic(ctx, f->location,
                       "The size of a HOP window must be an integer multiple of its slide, in the same unit of months, "
                       "days or time.",
                       "Make the size a multiple of the slide.");
        raise_diagnosed_error(ctx);
    }
    input = plan_filter(ctx, input, EXPRS(ctx, make_predicate(ctx, OP_IS_NOT_NULL, f->call, nullptr)));
    return plan_new_unary(ctx, input,
                          (Plan){.kind = PLAN_HOP,
                                 .exprs = exprs_concat(ctx, EXPRS(ctx, f->call), f->args),
                                 .out = ints_make_range(ctx->arena, 0, get_width(input) + 2)});
}

static Plan *plan_match_recognize(Planner *p, const BoundFrom *f)
{
    AnalysisContext *ctx = p->ctx;
    reject_if(ctx, !p->is_streaming, f->location, "MATCH_RECOGNIZE runs only in a streaming job.",
              "Use it in a materialized view.");
    reject_if(ctx, !f->partition.len || !f->order.len || ints_has(f->partition, -1) || ints_has(f->order, -1),
              f->location, "MATCH_RECOGNIZE requires PARTITION BY and ORDER BY, over plain columns.",
              "Compute the keys as columns of its input.");
    Plan match = {.kind = PLAN_MATCH, .keys = f->partition, .exprs = f->args};
    vec_each (column, &f->order)
        vec_push(ctx->arena, &match.order, (SortKey){.column = *column});
    return plan_new_unary(ctx, plan_from(p, f->left), match);
}

Plan *plan_from(Planner *p, const BoundFrom *f)
{
    switch (f->kind) {
    case BOUND_RELATION: return plan_relation(p, f->relation, f);
    case BOUND_SYSTEM: return plan_new(p->ctx, (Plan){.kind = PLAN_SYSTEM, .types = f->types});
    case BOUND_QUERY: return plan_subquery(p, f->query);
    case BOUND_SHARED: return plan_shared(p, f);
    case BOUND_JOIN: return plan_bound_join(p, f);
    case BOUND_FUNCTION: return plan_function(p->ctx, f);
    case BOUND_GAP_FILL:
        return plan_new_unary(p->ctx, plan_from(p, f->left),
                              (Plan){.kind = PLAN_GAP_FILL,
                                     .exprs = exprs_concat(p->ctx, EXPRS(p->ctx, f->call), f->args),
                                     .keys = f->partition});
    case BOUND_MATCH: return plan_match_recognize(p, f);
    case BOUND_TUMBLE: return plan_tumble(p, f);
    default: return plan_hop(p, f);
    }
}
