#include "oracle/oracle.h"
#include "oracle/base/known_bugs.h"
#include "oracle/catalog/invalidate.h"
#include "oracle/parser/statement_info.h"
#include "oracle/statement/job.h"
#include "oracle/statement/variables.h"

Oracle *oracle_new(OracleConfig config)
{
    static const char *const USERS[] = {"root", "postgres", "rwadmin"};
    Arena arena = {};
    Oracle *o = arena_new(&arena, Oracle, .config = config,
                          .behavior_flags = release_get_behavior_flags(config.release, &config.inverted_behaviors));
    o->arena = arena;
    o->config.database = database_add(o, config.database ? config.database : "dev")->name;
    for (size_t i = 0; i < COUNT(USERS); i++)
        map_put(&o->arena, &o->users, USERS[i], o);
    return o;
}

void oracle_free(Oracle *o)
{
    if (!o)
        return;
    Arena arena = o->arena;
    arena_free(&o->scratch);
    arena_free(&arena);
}

OracleSession *oracle_connect(Oracle *o, const char *database)
{
    database = database ? database : o->config.database;
    Database *found = map_get(&o->databases, database);
    OracleSession *s =
        arena_new(&o->arena, OracleSession, .oracle = o, .database = found ? found : database_add(o, database),
                  .variables = get_default_variables(&o->behavior_flags));
    session_reset_search_path(s);
    return s;
}

static Prediction copy_prediction(Arena *out, const Prediction *from)
{
    Prediction p = *from;
    const char **texts[] = {&p.message,         &p.reason,         &p.diagnostic.cause,
                            &p.diagnostic.hint, &p.statement.name, &p.statement.schema};
    for (size_t i = 0; i < COUNT(texts); i++)
        *texts[i] = str_copy(out, *texts[i]);
    p.notices = strlist_copy(out, &from->notices);
    p.order = (Edges){};
    vec_each (edge, &from->order)
        vec_push(out, &p.order, (Edge){arena_strdup(out, edge->before), arena_strdup(out, edge->after)});
    p.flag_sources = (typeof(p.flag_sources)){};
    vec_extend(out, &p.flag_sources, &from->flag_sources);
    vec_each (source, &p.flag_sources)
        source->relation = str_copy(out, source->relation);
    return p;
}

/* Clears intermediate results that do not apply to the final outcome. */
static void finalize_prediction(AnalysisContext *ctx)
{
    Prediction *p = ctx->prediction;
    if (p->outcome == OUTCOME_ACCEPT)
        return;
    bool is_unknown = p->outcome == OUTCOME_UNKNOWN;
    /* A statement rejected without a panic cannot trigger a known bug. */
    if (!is_unknown && !p->panics) {
        p->message = format_error_message(ctx);
        clear_known_bugs(ctx);
    }
    /* Without the exact message, the diagnostic is all that explains a rejection. */
    if (!is_unknown && p->unpredicted & UNPREDICTED_MESSAGE) {
        p->diagnostic.cause = p->diagnostic.cause ? p->diagnostic.cause : vec_last(&ctx->causes);
        p->diagnostic.hint = p->diagnostic.hint ? p->diagnostic.hint : "Correct the statement at the caret.";
    }
    if (is_unknown && !p->known_bug)
        p->diagnostic = (Diagnostic){};
    p->statement.rejected_by_meta &= !is_unknown;
    p->unpredicted &= is_unknown ? 0 : UNPREDICTED_MESSAGE | UNPREDICTED_NOTICES;
    p->reason = is_unknown || p->unpredicted ? p->reason : nullptr;
    p->notices.len = is_unknown ? 0 : p->notices.len;
    p->has_order = p->statement.creates_job = false;
    p->order.len = p->flag_sources.len = p->flags = 0;
}

static void run_statement(AnalysisContext *ctx, void *plan_request)
{
    const PlanRequest *request = plan_request;
    if (!request) {
        analyze_statement(ctx);
        return;
    }
    BehaviorFlags flags = release_get_behavior_flags(request->config.release, &request->config.inverted_behaviors);
    ctx->behavior_flags = arena_copy(ctx->arena, &flags, sizeof flags);
    ctx->config = &request->config;
    analyze_printed_plan(ctx, request->plan, request->is_explain);
}

/* `ctx` must have its session, SQL and mode set. The prediction's strings are valid until the next statement. */
static Prediction predict_statement(AnalysisContext ctx, const PlanRequest *plan_request)
{
    Oracle *o = ctx.session->oracle;
    arena_reset(&o->scratch);
    ctx.arena = &o->scratch;
    ctx.config = &o->config;
    ctx.behavior_flags = &o->behavior_flags;
    ctx.settings = &ctx.session->variables.planner;
    ctx.prediction = arena_new(ctx.arena, Prediction);
    /* SQL that is too long or contains a NUL is not analyzed, but its prefix still provides the header. */
    size_t lexable_length =
        ctx.len ? strnlen(ctx.sql, ctx.len < ORACLE_MAX_STATEMENT_LENGTH ? ctx.len : ORACLE_MAX_STATEMENT_LENGTH) : 0;
    StatementHeader header = header_parse(ctx.arena, ctx.sql, lexable_length);
    ctx.lexed = header.lexed;
    Name name = fill_statement_info(&ctx, &header);
    (void)try_analysis_step(&ctx, run_statement, (void *)plan_request);
    finalize_prediction(&ctx);
    Outcome outcome = ctx.prediction->outcome;
    if (!ctx.is_dry_run && (outcome == OUTCOME_UNKNOWN || (outcome == OUTCOME_REJECT && ctx.assume_success)))
        invalidate_affected_objects(&ctx, &header, &name);
    return *ctx.prediction;
}

Prediction oracle_run(OracleSession *s, Arena *out, const char *sql, size_t len)
{
    Prediction p = predict_statement((AnalysisContext){.session = s, .sql = sql, .len = len}, nullptr);
    return copy_prediction(out, &p);
}

Prediction oracle_preview(OracleSession *s, Arena *out, const char *sql, size_t len)
{
    Prediction p =
        predict_statement((AnalysisContext){.session = s, .sql = sql, .len = len, .is_dry_run = true}, nullptr);
    return copy_prediction(out, &p);
}

Prediction oracle_check_plan(OracleSession *s, Arena *out, const PlanRequest *request)
{
    Prediction p = predict_statement(
        (AnalysisContext){.session = s, .sql = request->sql, .len = strlen(request->sql), .is_dry_run = true}, request);
    return copy_prediction(out, &p);
}

void oracle_assume(OracleSession *s, const char *sql, size_t len)
{
    (void)predict_statement((AnalysisContext){.session = s, .sql = sql, .len = len, .assume_success = true}, nullptr);
}
