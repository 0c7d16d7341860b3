/* Whole-plan checks. Each visits a shared node once. */
#include "oracle/base/errors.h"
#include "oracle/base/known_bugs.h"
#include "oracle/ir/analysis.h"
#include "oracle/stream/stream_planner.h"

/* Called on each node in pre-order, or in post-order if `post_order` is set. */
typedef void PlanCheck(AnalysisContext *ctx, const Plan *p, void *data);
typedef struct PlanVisitor {
    PlanCheck *check;
    void *data;
    bool post_order;
    size_t traversal_id;
} PlanVisitor;

static void visit_plan_node(AnalysisContext *ctx, Plan *p, const PlanVisitor *w)
{
    if (p->kind == PLAN_SHARE && p->traversal_id == w->traversal_id)
        return;
    p->traversal_id = w->traversal_id;
    if (!w->post_order)
        w->check(ctx, p, w->data);
    vec_each (input, &p->inputs)
        visit_plan_node(ctx, *input, w);
    if (w->post_order)
        w->check(ctx, p, w->data);
}

static void walk_plan(AnalysisContext *ctx, Plan *root, PlanVisitor w)
{
    consume_budget(ctx, 1, 0);
    w.traversal_id = ctx->allocated_nodes;
    visit_plan_node(ctx, root, &w);
}

static void detect_blocker(AnalysisContext *ctx, const Plan *p, void *data)
{
    SnapshotBlocker *blocker = data;
    if (!blocker->kind && is_temporal_join(p))
        *blocker = (SnapshotBlocker){BLOCKER_TEMPORAL_JOIN, "snapshot backfill disabled due to temporal join"};
    if (!blocker->kind && p->kind == PLAN_SOURCE && p->relation->source == SOURCE_SHARED) {
        blocker->kind = BLOCKER_SHARED_SOURCE;
        blocker->message = ctx_printf(ctx, "snapshot backfill disabled due to using shared source Some(%s)",
                                      format_rust_debug_string(ctx, p->relation->name));
    }
}

SnapshotBlocker find_snapshot_blocker(AnalysisContext *ctx, const LogicalPlan *plan)
{
    SnapshotBlocker blocker = {};
    if (plan->root->kind_mask & (KIND(SOURCE) | KIND(PROCTIME)))
        walk_plan(ctx, plan->root, (PlanVisitor){.check = detect_blocker, .data = &blocker, .post_order = true});
    return blocker;
}

static void reject_jsonb_key(AnalysisContext *ctx, const Plan *input, Ints columns, const char *key_kind)
{
    vec_each (column, &columns) {
        if (input->types.items[*column]->kind != TYPE_JSONB)
            continue;
        diagnose_rule(ctx, RULE_JSONB_KEY, 0, "A jsonb value would become part of a state table's key.",
                      "Use ->> to extract text from it, or SET streaming_allow_jsonb_in_stream_key = true.");
        const char *label = get_column_label(ctx, input, *column);
        if (!label)
            raise_diagnosed_error(ctx);
        bool quotes_label = ctx->behavior_flags->jsonb_key_wording;
        raise_not_supported(
            ctx,
            ctx_printf(ctx, "JSONB column \"%s\" should not be in the %s.", quotes_label ? label : key_kind,
                       quotes_label ? key_kind : label),
            "Using JSONB columns as part of the join or aggregation keys can severely impair performance. If you "
            "intend to proceed, force to enable it with: `set rw_streaming_allow_jsonb_in_stream_key to true`");
    }
}

static void check_node_keys(AnalysisContext *ctx, const Plan *p, void *)
{
    const char *key_kind = p->kind == PLAN_TOP_N ? "TopN group key" : "aggregation group key";
    if (p->kind == PLAN_DEDUP || p->kind == PLAN_TOP_N || p->kind == PLAN_AGGREGATE)
        reject_jsonb_key(ctx, get_input(p), p->keys, p->kind == PLAN_DEDUP ? "distinct key" : key_kind);
    if (p->kind == PLAN_TOP_N)
        reject_jsonb_key(ctx, get_input(p), order_get_columns(ctx->arena, p->order), "TopN order key");
    if (p->kind == PLAN_UNION && !p->all)
        reject_jsonb_key(ctx, get_input(p), get_all_columns(ctx, p), "field");
    for (size_t i = 0; p->kind == PLAN_WINDOW && i < p->exprs.len; i++) {
        reject_jsonb_key(ctx, get_input(p), get_partition_key(ctx, p->exprs.items[i]), "over window partition key");
        Exprs order = expr_get_part(p->exprs.items[i], PART_ORDER);
        vec_each (key, &order)
            reject_jsonb_key(ctx, get_input(p), exprs_get_columns(ctx, (*key)->args), "over window order by key");
    }
}

void reject_variant_key(AnalysisContext *ctx, Types types, Ints columns)
{
    vec_each (column, &columns)
        reject_if(
            ctx, *column >= 0 && type_contains_variant(types.items[*column]), 0,
            "A variant value cannot be part of a key: a primary key, an index, a grouping, a join key or an order.",
            "Extract a scalar from it, or cast it to varchar.");
}

static void check_variant_keys(AnalysisContext *ctx, const Plan *p)
{
    Ints keys = ints_concat(ctx->arena, p->keys, order_get_columns(ctx->arena, p->order));
    if ((p->kind == PLAN_UNION && !p->all) || p->kind == PLAN_INTERSECT || p->kind == PLAN_EXCEPT)
        keys = get_all_columns(ctx, p);
    if (p->kind == PLAN_JOIN)
        keys = extract_join_keys(ctx, p->cond, get_width(get_left(p))).left;
    for (size_t i = 0; (p->kind == PLAN_AGGREGATE || p->kind == PLAN_WINDOW) && i < p->exprs.len; i++) {
        const Expr *call = p->exprs.items[i];
        Exprs parts = expr_get_part(call, PART_ORDER);
        if (p->kind == PLAN_WINDOW || call->distinct)
            parts = exprs_concat(ctx, parts, expr_get_part(call, p->kind == PLAN_WINDOW ? PART_PARTITION : PART_ARGS));
        keys = ints_concat(ctx->arena, keys, exprs_get_columns(ctx, parts));
    }
    reject_variant_key(ctx, get_input(p)->types, keys);
}

static void check_variant_node(AnalysisContext *ctx, const Plan *p, void *)
{
    for (size_t i = 0; p->inputs.len && i < get_input(p)->types.len; i++) {
        if (type_contains_variant(get_input(p)->types.items[i])) {
            check_variant_keys(ctx, p);
            return;
        }
    }
}

void check_key_types(AnalysisContext *ctx, Plan *root)
{
    walk_plan(ctx, root, (PlanVisitor){.check = check_variant_node});
    if (!ctx->settings->jsonb_keys)
        walk_plan(ctx, root, (PlanVisitor){.check = check_node_keys});
}

static void check_batch_node(AnalysisContext *ctx, const Plan *p, void *)
{
    if (p->kind == PLAN_CHANGELOG || p->kind == PLAN_GAP_FILL
        || (p->kind == PLAN_JOIN && p->join >= JOIN_ASOF
            && (p->cond.len < 2 || extract_join_keys(ctx, p->cond, get_width(get_left(p))).rest.len != 1)))
        raise_unsupported(ctx, "a changelog, GAP_FILL or a malformed ASOF join in a batch query");
    if (p->kind == PLAN_WINDOW && !ctx->behavior_flags->batch_global_windows
        && !get_partition_key(ctx, p->exprs.items[0]).len)
        raise_empty_partition(ctx);
    if (p->kind == PLAN_SCAN && !p->relation->layout.key.len && get_usable_indexes(ctx, p).len)
        report_known_bug(ctx, KNOWN_BUG_INDEX_ON_ONE_ROW, 0);
    check_variant_node(ctx, p, nullptr);
    check_constants(ctx, exprs_concat(ctx, p->exprs, p->cond));
}

void check_batch_plan(AnalysisContext *ctx, const LogicalPlan *plan)
{
    bool needs_rewrite = plan->root->kind_mask & (KIND(APPLY) | KIND(WINDOW) | KIND(PROCTIME) | KIND(JOIN));
    Plan *root = needs_rewrite ? optimize_plan(ctx, plan->root, QUERY_BATCH) : plan->root;
    if (root->kind_mask & KIND(PROCTIME))
        raise_not_supported(ctx, "do not support temporal join for batch queries",
                            "please use temporal join in streaming queries");
    walk_plan(ctx, root, (PlanVisitor){.check = check_batch_node});
    reject_variant_key(ctx, plan->root->types, order_get_columns(ctx->arena, plan->order));
}

typedef void NodeCheck(AnalysisContext *ctx, const StreamNode *node);

static void walk_nodes(AnalysisContext *ctx, const StreamNode *node, bool *visited, NodeCheck *check)
{
    if (visited[node->id])
        return;
    visited[node->id] = true;
    check(ctx, node);
    vec_each (input, &node->inputs)
        walk_nodes(ctx, *input, visited, check);
}

static void check_nodes(AnalysisContext *ctx, const StreamPlan *plan, NodeCheck *check)
{
    walk_nodes(ctx, plan->root, arena_array(ctx->arena, bool, plan->node_count), check);
}

static void check_node_constants(AnalysisContext *ctx, const StreamNode *node)
{
    if (node->kind != STREAM_EXCHANGE)
        check_constants(ctx, exprs_concat(ctx, node->logical->exprs, node->logical->cond));
}

static void check_temporal_scan(AnalysisContext *ctx, const StreamNode *node)
{
    if (node->kind != STREAM_TABLE_SCAN || !node->logical->proctime || node->backfill == BACKFILL_LOOKUP)
        return;
    diagnose_rule(
        ctx, RULE_DANGLING_TEMPORAL_SCAN, 0,
        ctx_printf(ctx, "%s is read FOR SYSTEM_TIME AS OF PROCTIME(), but is not the direct right input of a join.",
                   node->relation->name),
        "Put it on the right of an inner or left join, and compare its columns without casts or expressions.");
    raise_not_supported(
        ctx, "exist dangling temporal scan",
        "please check your temporal join syntax e.g. consider removing the right outer join if it is being used.");
}

static void check_system_columns(AnalysisContext *ctx, const StreamNode *node)
{
    if (node->kind != STREAM_TABLE_SCAN)
        return;
    Ints scanned = ints_concat(ctx->arena, node->logical->out, exprs_get_columns(ctx, node->logical->cond));
    vec_each (index, &scanned) {
        const Column *column = &node->relation->layout.columns.items[*index];
        if (!column->system)
            continue;
        record_rule_hit(ctx, RULE_RW_TIMESTAMP);
        raise_not_supported(
            ctx, ctx_printf(ctx, "selecting `%s` in a streaming query is not allowed", column->name),
            ctx_printf(ctx, "please run the sql in batch mode or remove the column `%s` from the streaming query",
                       column->name));
    }
}

void check_stream_scans(AnalysisContext *ctx, const StreamPlan *plan)
{
    check_nodes(ctx, plan, check_node_constants);
    check_nodes(ctx, plan, check_temporal_scan);
    check_nodes(ctx, plan, check_system_columns);
}

static void reject_impure_call(AnalysisContext *ctx, Exprs list, const char *clause)
{
    const char *call = describe_last_impure(ctx, list, 1U << EXPR_IMPURE);
    if (!call)
        return;
    diagnose_rule(ctx, RULE_IMPURE_ON_UPDATES, 0,
                  "When a row is deleted, the expression is evaluated again and may return a different value.",
                  "Compute it in the select list of a subquery, and use that column.");
    const char *causes[] = {
        "Scheduler error",
        ctx_printf(ctx,
                   "Not supported: using an impure expression (%s) in %s on a retract stream may lead to "
                   "inconsistent results\n"
                   "HINT: rewrite the query to extract the impure expression into the select list, or set "
                   "`streaming_unsafe_allow_unmaterialized_impure_expr` to allow the behavior at the risk of "
                   "inconsistent results "
                   "or panics during execution",
                   call, clause)};
    raise_error_chain(ctx, "XX000", causes, COUNT(causes));
}

static void check_purity(AnalysisContext *ctx, const StreamNode *node)
{
    const Plan *p = node->logical;
    bool retracts = false;
    vec_each (input, &node->inputs)
        retracts |= (*input)->changes == CHANGES_RETRACT;
    if (!retracts)
        return;
    if (node->kind == STREAM_FILTER)
        reject_impure_call(ctx, p->cond, "WHERE or HAVING condition");
    if (node->kind == STREAM_HASH_JOIN || node->kind == STREAM_TEMPORAL_JOIN)
        reject_impure_call(ctx,
                           exprs_concat(ctx, p->cond, node->kind == STREAM_HASH_JOIN ? (Exprs){} : get_right(p)->cond),
                           "JOIN condition");
    vec_each (e, &p->exprs) {
        if (node->kind == STREAM_HASH_AGG || node->kind == STREAM_SIMPLE_AGG)
            reject_impure_call(ctx, expr_get_part(*e, PART_FILTER), "AGGREGATE FILTER condition");
        if (node->kind == STREAM_PROJECT_SET)
            reject_impure_call(ctx, (Exprs){e, 1, 0}, (*e)->kind == EXPR_SET ? "table function" : "SELECT list");
    }
}

void check_stream_expressions(AnalysisContext *ctx, const StreamPlan *plan)
{
    if (!ctx->settings->impure_allowed)
        check_nodes(ctx, plan, check_purity);
}
