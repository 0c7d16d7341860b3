#include "harness/checkers/history/history.h"

History *history_get(CheckContext *ctx)
{
    CaseState *state = ctx->case_state;
    if (!state->history && state->is_workload && ctx->target->live) {
        state->history = arena_new(ctx->arena, History, .context = ctx);
        job_monitor_start(&state->history->monitor, ctx);
    }
    if (state->history)
        state->history->context = ctx;
    return state->history;
}

bool history_flush(CheckContext *ctx)
{
    Step other = {.connection = CATALOG_CONNECTION, .other_database = true};
    return (!script_has_other_database(ctx->script)
            || check_query(ctx, &other, QUERY_READ, "FLUSH", "FLUSH").kind == RESPONSE_OK)
           && check_query(ctx, nullptr, QUERY_READ, "FLUSH", "FLUSH").kind == RESPONSE_OK;
}

/* True if the history can ignore the accepted statement `s`, or accounts for it. */
static bool is_modeled(const Statement *s)
{
    if (s->verb == VERB_SET || s->verb == VERB_RESET || s->header.action == ALTER_ACTION_SET)
        return !str_in_list(s->header.variable ? s->header.variable : "",
                            "search_path database query_epoch visibility_mode dml_rate_limit "
                            "batch_enable_distributed_dml");
    if (s->verb == VERB_CREATE)
        return s->header.object != OBJECT_SCHEMA;
    return statement_starts_with(s, "drop insert update delete select flush wait recover explain show describe");
}

/* Counts the steps of the case itself that were sent. The checks and the clean-up of a .slt file do not count. */
static size_t count_sent_steps(const CheckContext *ctx)
{
    size_t count = 0;
    for (size_t i = 0; i < ctx->script->records.len; i++)
        count += ctx->script->records.items[i].part == PART_CASE && ctx->run->steps[i].sql;
    return count;
}

static void build_history(History *h)
{
    CheckContext *ctx = h->context;
    job_monitor_stop(&h->monitor);
    g_clear_pointer(&h->reference, reference_close);
    *h = (History){.context = ctx, .monitor = h->monitor, .step_count = count_sent_steps(ctx)};
    vec_each (sql, &ctx->case_state->accepted_sql) {
        Arena scratch = {};
        Statement statement = statement_parse(&scratch, *sql);
        h->skip_reason = is_modeled(&statement) ? h->skip_reason : "the history does not model one of the statements";
        arena_free(&scratch);
    }
    if (!history_flush(ctx) || !job_monitor_sample(&h->monitor))
        h->skip_reason = "the final state could not be read";
    if (h->skip_reason)
        return;
    double flushed_at = fiber_get_time();
    history_add_relations(h);
    history_add_writes(h, flushed_at);
    history_open_reference(h);
}

History *history_settle(CheckContext *ctx)
{
    History *h = history_get(ctx);
    if (!h || ctx->case_state->stopped)
        return nullptr;
    if (h->step_count != count_sent_steps(ctx))
        build_history(h);
    if (h->skip_reason)
        check_skip(ctx, h->skip_reason);
    return h->skip_reason ? nullptr : h;
}

void history_close(CheckContext *ctx)
{
    History *h = ctx->case_state->history;
    if (!h)
        return;
    job_monitor_stop(&h->monitor);
    g_clear_pointer(&h->reference, reference_close);
}
