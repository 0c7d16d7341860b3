#include "harness/checkers/case_reference.h"

static Response read_server(void *context, bool other_database, const char *sql)
{
    Step conn_step = {.connection = CATALOG_CONNECTION, .other_database = other_database};
    return check_query(context, &conn_step, QUERY_READ, nullptr, sql);
}

void case_reference_open(CheckContext *ctx, CaseReference *c, bool with_postgres)
{
    ReferenceOptions options = {with_postgres ? ctx->target->postgres : nullptr, ctx->run->database, read_server, ctx};
    *c = (CaseReference){.reference = reference_open(ctx->arena, &options),
                         .generation = get_cluster_generation(ctx->target)};
}

/* Returns false if the step is in a batch that has not been sent, and later steps may depend on it. */
static bool apply_step(const CheckContext *ctx, Reference *r, size_t record)
{
    const Observation *result = &ctx->run->steps[record];
    const Record *rec = &ctx->script->records.items[record];
    ResponseKind kind = result->response.kind;
    bool is_rejected = result->prediction.outcome == OUTCOME_REJECT;
    if (!result->sql || result->skip_reason || rec->step.role == STEP_QUERY)
        return true;
    /* The executor drops the job of such a step at a time that no checker sees. */
    if (rec->step.role == STEP_STANDALONE || (is_rejected && rec->expect.kind == EXPECT_ORACLE)) {
        if (kind == RESPONSE_OK || (kind == RESPONSE_NONE && !is_rejected))
            reference_apply_uncertain(r, &rec->step, result->sql);
        return true;
    }
    if (kind == RESPONSE_OK)
        reference_apply(r, &rec->step, result->sql);
    /* A write that fails after its first chunks is not rolled back. */
    else if (kind != RESPONSE_NONE && statement_parse(ctx->arena, result->sql).verb != VERB_CREATE)
        reference_apply_uncertain(r, &rec->step, result->sql);
    return kind != RESPONSE_NONE || result->explained.kind == RESPONSE_PANIC;
}

Reference *case_reference_sync(CheckContext *ctx, CaseReference *c)
{
    rwlock_acquire(&c->lock, true);
    /* Another case's recovery happened before or after each of the new steps. */
    bool has_recovered = c->generation != get_cluster_generation(ctx->target);
    c->generation = get_cluster_generation(ctx->target);
    for (;; c->next_record++) {
        if (has_recovered)
            reference_apply(c->reference, &(Step){}, "RECOVER");
        size_t last = ctx->case_state->step_index;
        if (c->next_record > last || !ctx->run->steps[last].sql || !apply_step(ctx, c->reference, c->next_record))
            break;
    }
    rwlock_release(&c->lock);
    return c->reference;
}

void case_reference_close(CaseReference *c)
{
    reference_close(c->reference);
}
