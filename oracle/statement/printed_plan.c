/* Runs FIXED, AUTO and the mask check on a plan that a server printed, in place of the model's plan. */
#include "oracle/base/printed_plan.h"
#include "common/text.h"
#include "oracle/backfill_order/order.h"
#include "oracle/planner/planner.h"
#include "oracle/statement/job.h"

bool is_order_or_mask_message(const char *message)
{
    static const char *const PHRASES[] = {"Backfill order strategy", "specified in backfill_order",
                                          "backfill_order edge", "must have snapshot backfill upstream",
                                          "must not depend on sources directly"};
    for (size_t i = 0; i < COUNT(PHRASES); i++)
        if (str_contains(message, PHRASES[i]))
            return true;
    return false;
}

/* Returns the first token outside parentheses at which `sequence` starts, or null. */
static const Token *find_outer_tokens(const LexResult *lexed, const char *sequence)
{
    int depth = 0;
    vec_each (t, &lexed->tokens) {
        const Token *cursor = t;
        if (!depth && accept_sequence(&cursor, sequence))
            return t;
        depth += token_is(t, "(") - token_is(t, ")");
    }
    return nullptr;
}

const char *remove_options_under_test(Arena *a, const char *sql)
{
    LexResult lexed = lex_sql(a, sql, strlen(sql));
    const Token *with = find_outer_tokens(&lexed, "with (");
    if (!with)
        return sql;
    Text kept = {.arena = a};
    int depth = 0;
    for (const Token *first = with + 2, *t = first; t->kind != TOKEN_END; t++) {
        depth += token_is(t, "(") - token_is(t, ")");
        if (depth > 0 || !(depth < 0 || token_is(t, ",")))
            continue;
        if (t > first && !str_in_list(first->value, "backfill_order refresh refresh.interval.sec"))
            text_printf(&kept, "%s%.*s", kept.len ? ", " : "WITH (", (int)(t[-1].end - first->start),
                        sql + first->start);
        if (depth < 0)
            return arena_printf(a, "%.*s%s%s%s", (int)with->start, sql, text_str(&kept), kept.len ? ")" : "",
                                sql + t->end);
        first = t + 1;
    }
    return sql;
}

typedef struct PlanImport {
    AnalysisContext *ctx;
    Job job;                /* `query` is null if the model cannot bind it */
    bool is_planned;        /* the planner has recorded the relations that each view of `job.query` scans */
    const char *unresolved; /* why a scan is not matched to a relation of the catalog, or null */
} PlanImport;

static void analyze_job_query(AnalysisContext *ctx, void *data)
{
    PlanImport *import = data;
    const Token *as = find_outer_tokens(&ctx->lexed, "as");
    if (!as)
        return;
    ctx->token_index = as + 1 - ctx->lexed.tokens.items;
    import->job.query = bind_query(ctx, parse_query_at_cursor(ctx, &(TokenRange){}), QUERY_STREAM);
    (void)plan_query(ctx, import->job.query);
    import->is_planned = true;
}

static bool is_dependency(const BoundQuery *query, const Relation *r)
{
    vec_each (read, &query->dependencies)
        if (*read == r || *read == r->primary_table)
            return true;
    return false;
}

/* A table scan prints no schema, and a source scan prints no name at all. */
static bool may_be_scanned(const PlanImport *import, const PrintedNode *scan, const Relation *r)
{
    if (import->job.query && !is_dependency(import->job.query, r))
        return false;
    return scan->table ? strcmp(r->name, scan->table) == 0
                       : r->kind == OBJECT_SOURCE && (r->source == SOURCE_SHARED || r->unknown_reason);
}

/* Returns the relation that `scan` reads, or null unless exactly one relation fits and its kind is known. */
static Relation *find_scanned_relation(const PlanImport *import, const PrintedNode *scan)
{
    const OracleSession *s = import->ctx->session;
    if (s->oracle->unknown_reason || s->unknown_reason || s->database->unknown_reason)
        return nullptr;
    Relation *found = nullptr;
    map_each (schema, &s->database->schemas)
        map_each (slot, &((Schema *)schema->value)->relations) {
            if (!may_be_scanned(import, scan, slot->value))
                continue;
            if (found)
                return nullptr;
            found = slot->value;
        }
    return found && found->kind != OBJECT_OTHER && (found->kind != OBJECT_INDEX || found->primary_table) ? found
                                                                                                         : nullptr;
}

/* The masks do not depend on the relation's identity, so a placeholder suffices for them. */
static Relation *create_placeholder(AnalysisContext *ctx, const PrintedNode *node, bool in_other_database)
{
    Database *database = in_other_database ? arena_new(ctx->arena, Database) : ctx->session->database;
    return arena_new(ctx->arena, Relation, .kind = node->table ? OBJECT_TABLE : OBJECT_SOURCE,
                     .name = node->table ? node->table : "?",
                     .schema = arena_new(ctx->arena, Schema, .name = "?", .database = database));
}

static void import_relation(PlanImport *import, const PrintedNode *printed, StreamNode *node)
{
    AnalysisContext *ctx = import->ctx;
    const char *type = printed->scan_type ? printed->scan_type : "", *job_name = ctx->prediction->statement.name;
    if (node->kind == STREAM_TABLE_SCAN) {
        if (!printed->table
            || !str_in_list(type, "ArrangementBackfill Backfill SnapshotBackfill CrossDbSnapshotBackfill UpstreamOnly"))
            raise_unsupported(ctx, "the plan has a table scan without a table, or of the unknown type '%s'", type);
        /* The plan may have been printed after the job was created. */
        if (job_name && strcmp(printed->table, job_name) == 0)
            raise_unsupported(ctx, "the plan scans a relation with the job's own name");
    }
    node->backfill = strstr(type, "Snapshot") ? BACKFILL_SNAPSHOT : BACKFILL_ARRANGEMENT;
    bool in_other_database = str_has_prefix(type, "CrossDb");
    if (is_orderable_scan(node) && !in_other_database)
        node->relation = find_scanned_relation(import, printed);
    if (is_orderable_scan(node) && !node->relation)
        import->unresolved = ctx_printf(ctx, "the plan does not identify the relation that a %s reads", printed->name);
    if (!node->relation)
        node->relation = create_placeholder(ctx, printed, in_other_database);
}

static StreamKind import_kind(AnalysisContext *ctx, const PrintedNode *printed)
{
    /* Each has one input and sets no flag, like a projection. */
    static const char UNARY_NODES[] =
        "StreamAppendOnlyDedup StreamEowcGapFill StreamEowcOverWindow StreamLocalApproxPercentile StreamMatchRecognize "
        "StreamMaterializedExprs StreamRowIdGen StreamStatelessSimpleAgg StreamSyncLogStore "
        "StreamVectorIndexLookupJoin StreamWatermarkFilter";
    for (StreamKind kind = 0; kind < STREAM_KIND_COUNT; kind++)
        if (strcmp(printed->name, get_stream_kind_name(kind)) == 0)
            return kind;
    if (printed->inputs.len != 1)
        raise_unsupported(ctx, "the plan has the unknown operator %s", printed->name);
    if (!str_in_list(printed->name, UNARY_NODES))
        mark_unpredicted(ctx, UNPREDICTED_FLAGS, ctx_printf(ctx, "the flags of %s are unknown", printed->name));
    return STREAM_PROJECT;
}

static StreamNode *import_node(PlanImport *import, const PrintedNode *printed)
{
    AnalysisContext *ctx = import->ctx;
    StreamNode *node =
        arena_new(ctx->arena, StreamNode, .kind = import_kind(ctx, printed), .id = import->job.plan.node_count++);
    if (node->kind == STREAM_HASH_JOIN && printed->inputs.len != 2)
        raise_unsupported(ctx, "the plan has a hash join with %zu inputs", printed->inputs.len);
    if (is_orderable_scan(node) || node->kind == STREAM_SOURCE)
        import_relation(import, printed, node);
    vec_each (input, &printed->inputs)
        vec_push(ctx->arena, &node->inputs, import_node(import, input));
    return node;
}

static void plan_order(AnalysisContext *ctx, void *data)
{
    const PlanImport *import = data;
    const Job *job = &import->job;
    const Strategy *strategy = &job->options.strategy;
    if (import->unresolved && strategy->edges.len)
        raise_unsupported(ctx, "%s", import->unresolved);
    OrderGraph order = {.ctx = ctx};
    if (strategy->kind == STRATEGY_AUTO && import->unresolved)
        mark_unpredicted(ctx, UNPREDICTED_ORDER | UNPREDICTED_NOTICES, import->unresolved);
    else if (strategy->kind == STRATEGY_AUTO)
        order = plan_auto_strategy(ctx, &job->walk);
    else if (strategy->kind == STRATEGY_FIXED)
        order = plan_fixed_strategy(ctx, strategy, &job->walk, import->is_planned ? job->query : nullptr);
    ctx->prediction->order = graph_get_sorted_edges(&order);
    ctx->prediction->has_order = true;
}

/* A scan proves that its relation exists, even if the statement that created it is not modeled. */
static void plan_order_with_scanned_relations(AnalysisContext *ctx, PlanImport *import)
{
    Relations assumed = {};
    vec_each (node, &import->job.walk.preorder)
        if ((*node)->relation && !is_known_to_exist((*node)->relation)) {
            (*node)->relation->exists = true;
            vec_push(ctx->arena, &assumed, (*node)->relation);
        }
    bool accepted = try_analysis_step(ctx, plan_order, import);
    vec_each (r, &assumed)
        (*r)->exists = false;
    if (!accepted)
        propagate_error(ctx);
}

void analyze_printed_plan(AnalysisContext *ctx, const PrintedNode *root, bool is_explain)
{
    Prediction *p = ctx->prediction;
    PlanImport import = {.ctx = ctx, .job.kind = p->statement.object};
    Job *job = &import.job;
    if (ctx->lexed.error || p->statement.kind != STATEMENT_CREATE
        || (job->kind != OBJECT_MVIEW && job->kind != OBJECT_SINK))
        raise_unsupported(ctx, "the statement creates no materialized view or sink");
    const Token *with = find_outer_tokens(&ctx->lexed, "with (");
    if (with) {
        ctx->token_index = with - ctx->lexed.tokens.items;
        job->options = parse_with_options(ctx);
        check_options(ctx, &job->options);
    }
    if (job->options.strategy.kind != STRATEGY_NONE) {
        /* The query only resolves names, and the server has already accepted it. */
        Prediction before = *p;
        if (!try_analysis_step(ctx, analyze_job_query, &import))
            clear_error(ctx);
        *p = before;
    }

    job->plan.root = import_node(&import, root);
    job->walk = walk_stream_plan(ctx->arena, &job->plan);
    if (is_explain || job->kind == OBJECT_MVIEW || ctx->behavior_flags->sink_order)
        plan_order_with_scanned_relations(ctx, &import);
    job->fragments = split_into_fragments(ctx, &job->walk);
    vec_each (fragment, &job->fragments)
        p->flags |= fragment->mask;
    if (!is_explain && job->kind == OBJECT_MVIEW && ctx->behavior_flags->batch_refresh
        && find_option(&job->options, REFRESH_INTERVAL_KEY))
        check_refresh_masks(ctx, job);
}
