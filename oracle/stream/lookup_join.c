/* Temporal and delta joins, which look up rows by a storage key and do their own index selection. */
#include "oracle/base/errors.h"
#include "oracle/catalog/lookup.h"
#include "oracle/stream/stream_planner.h"

/* Returns the length of the key prefix that `columns` cover, or -1 if it omits part of the distribution key. */
static int count_matched_prefix(AnalysisContext *ctx, const Plan *scan, Ints columns)
{
    const Layout *layout = &scan->relation->layout;
    Ints equated = ints_map(ctx->arena, columns, scan->out), prefix = order_get_columns(ctx->arena, layout->key);
    size_t len = 0;
    while (len < prefix.len && ints_has(equated, prefix.items[len]))
        len++;
    prefix.len = len;
    return ints_is_subset(layout->distribution, prefix) ? (int)len : -1;
}

[[noreturn]] static void raise_missing_lookup_key(AnalysisContext *ctx, const Plan *scan)
{
    diagnose_rule(ctx, RULE_TEMPORAL_KEY_MISSING, 0,
                  ctx_printf(ctx,
                             "The equalities of the temporal join cover no prefix of the key of %s, or of a covering "
                             "index, that contains its distribution key.",
                             scan->relation->name),
                  "Join on the primary key, or create an index on the joined columns.");
    raise_not_supported(ctx,
                        "Temporal join requires the equivalence join condition includes the key columns that form "
                        "the distribution key of the lookup table",
                        "Use DESCRIBE <table_name> to view the table's key information.\nYou can create an index on "
                        "the lookup table to facilitate the temporal join if necessary.");
}

/* What a lookup by the first `prefix_length` key columns of a scan reads. Columns are those of the scan's output. */
typedef struct LookupCost {
    Ints key, distribution; /* ascending */
    size_t filter_length;   /* key columns in the storage's filters, or 0 if the lookup cannot use them */
    uint64_t row_size;
} LookupCost;

static LookupCost estimate_lookup_cost(AnalysisContext *ctx, const Plan *scan, size_t prefix_length)
{
    Arena *a = ctx->arena;
    const Layout *layout = &scan->relation->layout;
    Ints to_output = ints_invert(a, scan->out, layout->columns.len), prefix = order_get_columns(a, layout->key);
    prefix.len = prefix_length;
    size_t filter_length = scan->relation->primary_table ? layout->order_length : layout->key.len;
    return (LookupCost){.key = ints_sort_unique(a, ints_map(a, prefix, to_output)),
                        .distribution = ints_sort_unique(a, ints_map(a, layout->distribution, to_output)),
                        .filter_length = filter_length <= prefix_length ? filter_length : 0,
                        .row_size = estimate_row_size(layout)};
}

/* Lookups by different keys or distributions are not comparable. */
static bool is_cheaper_lookup(AnalysisContext *ctx, const Plan *scan, const Plan *other, size_t prefix_length)
{
    LookupCost x = estimate_lookup_cost(ctx, scan, prefix_length), y = estimate_lookup_cost(ctx, other, prefix_length);
    return ints_equal(x.key, y.key) && ints_equal(x.distribution, y.distribution)
           && (x.filter_length != y.filter_length ? x.filter_length > y.filter_length : x.row_size < y.row_size);
}

/* Selects the table if `columns` cover its whole key, else a scan with the longest matching prefix, else null. */
static Plan *select_lookup_scan(AnalysisContext *ctx, Plan *scan, Ints columns)
{
    int longest = count_matched_prefix(ctx, scan, columns);
    Plan *best = scan;
    Relations indexes =
        (size_t)longest == scan->relation->layout.key.len ? (Relations){} : get_usable_indexes(ctx, scan);
    vec_each (index, &indexes) {
        Plan *index_scan = make_covering_scan(ctx, scan, *index);
        int matched = index_scan ? count_matched_prefix(ctx, index_scan, columns) : -1;
        bool is_tie = matched >= 0 && matched == longest && ctx->behavior_flags->lookup_costs;
        if (matched > longest || (is_tie && is_cheaper_lookup(ctx, index_scan, best, (size_t)matched))) {
            longest = matched;
            best = index_scan;
        }
    }
    return longest < 0 ? nullptr : best;
}

Exprs get_lookup_equalities(AnalysisContext *ctx, const Plan *join)
{
    Plan *left = get_left(join);
    JoinKeys keys = extract_join_keys(ctx, join->cond, get_width(left));
    const Plan *scan = select_lookup_scan(ctx, get_right(join), keys.right);
    Exprs equalities = {};
    Ints equated = scan ? ints_map(ctx->arena, keys.right, scan->out) : (Ints){};
    for (int i = 0; scan && i < count_matched_prefix(ctx, scan, keys.right); i++) {
        int index = ints_find(equated, scan->relation->layout.key.items[i].column);
        const Expr *column = make_column_ref(ctx, left, keys.left.items[index]);
        vec_push(ctx->arena, &equalities,
                 make_predicate(ctx, OP_EQ, column,
                                make_column(ctx, get_width(left) + keys.right.items[index], column->type)));
    }
    return equalities;
}

static StreamNode *convert_nested_loop_side(StreamPlanner *s, Plan *p)
{
    if (get_right(p)->broadcast) {
        set_diagnostic(s->ctx, 0, "A broadcast temporal join looks up each left row by a key.",
                       "Join on the key of the lookup table.");
        raise_not_supported(s->ctx, "Broadcast temporal join requires an equality condition",
                            "Please add an equality condition over a lookup-table key");
    }
    StreamNode *left = convert_plan(s, get_left(p), require_dist(DIST_BROADCAST, (Ints){}));
    record_rule_hit(s->ctx, RULE_TEMPORAL_WITHOUT_KEY);
    if (p->join != JOIN_INNER)
        raise_not_supported(s->ctx, "Temporal join requires an inner join", "Please use an inner join");
    if (left->changes != CHANGES_APPEND_ONLY)
        raise_not_supported(s->ctx, "Nested-loop Temporal join requires the left hash side to be append only",
                            "Please ensure the left hash side is append only");
    return left;
}

typedef struct ProbeSideArgs {
    StreamPlanner *s;
    Plan *join, *scan;
    JoinKeys keys;
    StreamNode *side;
} ProbeSideArgs;

/* Converts the left input and shuffles it to the distribution of the lookup table, or for a broadcast join by its key.
 */
static void convert_probe_side(AnalysisContext *ctx, void *data)
{
    ProbeSideArgs *p = data;
    const Layout *layout = &p->scan->relation->layout;
    Distribution stored = {layout->distribution.len ? DIST_HASH : DIST_SINGLE, {}};
    Ints equated = ints_map(ctx->arena, p->keys.right, p->scan->out);
    vec_each (column, &layout->distribution)
        vec_push(ctx->arena, &stored.keys, p->keys.left.items[ints_find(equated, *column)]);
    p->side = convert_input(p->s, p->join);
    if (!p->scan->broadcast)
        p->side = add_exchange(p->s, p->side, stored);
    else if (p->side->distribution.kind != DIST_SINGLE)
        p->side = add_exchange(p->s, p->side, require_shard_by_key(ctx, p->side->key).distribution);
    if (p->scan->cond.len == 1 && expr_is_bool(p->scan->cond.items[0], false))
        raise_not_supported(ctx, "Temporal join requires a non trivial join condition",
                            "Please remove the false condition of the join");
    reject_upsert_input(p->s, p->side);
}

/* Without lookup costs, the server discards errors raised while trying an index, and reports the error for the base
 * table. */
static StreamNode *try_convert_probe_side(StreamPlanner *s, Plan *join, Plan *scan, JoinKeys keys)
{
    ProbeSideArgs probe = {s, join, scan, keys, nullptr};
    if (try_analysis_step(s->ctx, convert_probe_side, &probe))
        return probe.side;
    if (s->ctx->prediction->outcome == OUTCOME_UNKNOWN || s->ctx->prediction->panics
        || s->ctx->behavior_flags->lookup_costs || count_matched_prefix(s->ctx, get_right(join), keys.right) >= 0)
        propagate_error(s->ctx);
    clear_error(s->ctx);
    raise_missing_lookup_key(s->ctx, get_right(join));
}

StreamNode *convert_temporal_join(StreamPlanner *s, Plan *p, JoinKeys keys)
{
    AnalysisContext *ctx = s->ctx;
    Plan *scan = get_right(p);
    if (ctx->behavior_flags->temporal_join_kinds && p->join != JOIN_INNER && p->join != JOIN_LEFT) {
        static const char *const NAMES[] = {
            [JOIN_RIGHT] = "RightOuter", [JOIN_FULL] = "FullOuter", [JOIN_SEMI] = "LeftSemi", [JOIN_ANTI] = "LeftAnti"};
        set_diagnostic(ctx, 0, "A temporal join emits rows only for changes of its left input.",
                       "Use an inner or a left join.");
        raise_not_supported(ctx, ctx_printf(ctx, "temporal join with %s join type", NAMES[p->join]),
                            "Temporal join only supports inner join and left outer join");
    }
    if (s->backfill == BACKFILL_SNAPSHOT)
        raise_not_supported(ctx, "Temporal join with snapshot backfill not supported",
                            "Please use arrangement backfill");
    if (relation_is_in_other_database(ctx, scan->relation))
        raise_not_supported(
            ctx, "Temporal join requires the lookup table to be in the same database as the stream source table",
            "Please ensure both tables are in the same database");
    if (keys.left.len && !(scan = select_lookup_scan(ctx, scan, keys.right)))
        raise_missing_lookup_key(ctx, get_right(p));
    if (scan != get_right(p))
        record_rule_hit(ctx, RULE_TEMPORAL_INDEX);
    StreamNode *left = keys.left.len ? try_convert_probe_side(s, p, scan, keys) : convert_nested_loop_side(s, p);
    if (p->join != JOIN_INNER && p->join != JOIN_LEFT)
        raise_unsupported(
            ctx, "a temporal join that is neither inner nor left, which fails an assertion in the server's planner");
    record_rule_hit(ctx, RULE_TEMPORAL_JOIN);
    StreamNode *lookup = convert_scan(s, scan, BACKFILL_LOOKUP),
               *node = node_new_unary(s, STREAM_TEMPORAL_JOIN, p, left);
    Distribution replicated = {.kind = DIST_BROADCAST};
    vec_push(ctx->arena, &node->inputs, add_exchange(s, lookup, scan->broadcast ? replicated : lookup->distribution));
    node->emits_on_close = false;
    if (!keys.left.len) {
        Ints right = ints_make_range(ctx->arena, get_width(get_left(p)), get_internal_width(p));
        node->distribution = distribution_map(
            ctx, lookup->distribution,
            ints_map(ctx->arena, right, ints_invert(ctx->arena, p->out, (size_t)get_internal_width(p))));
    }
    return node;
}

static bool is_stored_by(AnalysisContext *ctx, const Plan *scan, Ints columns, Ints expected_prefix)
{
    const Layout *layout = &scan->relation->layout;
    Ints prefix = order_get_columns(ctx->arena, layout->key);
    prefix.len = prefix.len < columns.len ? prefix.len : columns.len;
    return ints_equal(layout->distribution, ints_map(ctx->arena, columns, scan->out))
           && ints_equal(prefix, expected_prefix);
}

/* Returns a scan stored by exactly `columns`: of an index with all columns, else of the table, else null. */
static Plan *find_arranged_scan(AnalysisContext *ctx, const StreamNode *side, Ints columns)
{
    Plan *scan = side->logical;
    Relations indexes = get_usable_indexes(ctx, scan);
    vec_each (index, &indexes) {
        Plan *index_scan = (*index)->layout.columns.len == scan->relation->layout.columns.len
                               ? make_covering_scan(ctx, scan, *index)
                               : nullptr;
        if (index_scan && is_stored_by(ctx, index_scan, columns, ints_map(ctx->arena, columns, index_scan->out)))
            return index_scan;
    }
    /* For the table, the server compares the key's table column indices with the scan output indices in `columns`. */
    return is_stored_by(ctx, scan, columns, columns) ? scan : nullptr;
}

void try_delta_join(StreamPlanner *s, StreamNode *join, JoinKeys keys)
{
    AnalysisContext *ctx = s->ctx;
    bool is_arranged = s->backfill == BACKFILL_ARRANGEMENT;
    if (!ctx->settings->delta_joins || !ctx->settings->index_selection
        || (!is_arranged && ctx->behavior_flags->delta_join_needs_arrangement))
        return;
    Plan *scans[2];
    for (size_t i = 0; i < COUNT(scans); i++) {
        const StreamNode *side = join->inputs.items[i];
        while (side->kind == STREAM_EXCHANGE)
            side = side->inputs.items[0];
        if (side->kind != STREAM_TABLE_SCAN || (i && relation_is_in_other_database(ctx, side->relation))
            || !(scans[i] = find_arranged_scan(ctx, side, i ? keys.right : keys.left)))
            return;
    }
    require_release_support(ctx, is_arranged, "a delta join without arrangement backfill");
    record_rule_hit(ctx, RULE_DELTA_JOIN);
    join->kind = STREAM_DELTA_JOIN;
    for (size_t i = 0; i < COUNT(scans); i++) {
        StreamNode *scan = convert_scan(s, scans[i], i ? BACKFILL_LOOKUP : s->backfill);
        join->inputs.items[i] = add_exchange(s, scan, scan->distribution);
    }
}
