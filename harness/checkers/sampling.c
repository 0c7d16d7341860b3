#include "harness/checkers/sampling.h"

#include <xxhash.h>

uint64_t sample_hash_sql(const CheckContext *ctx, const char *sql)
{
    g_auto(Arena) a = {};
    sql = str_replace(&a, sql, ctx->environment->database, CASE_DATABASE);
    return XXH3_64bits(sql, strlen(sql));
}

static bool is_own_failure(const CheckContext *ctx, const Failure *failure)
{
    return failure->checker == ctx->counters->checker;
}

bool sample_is_checker_needed(const CheckContext *ctx)
{
    const Failure *f = ctx->options->retried_failure;
    return !f || is_own_failure(ctx, f)
           || (f->position.after_steps && (failure_is_fatal(f) || failure_is_cluster_wide(f)));
}

static bool is_sampling(const CheckContext *ctx)
{
    const Failure *f = ctx->options->retried_failure;
    return ctx->options->quick || (f && !is_own_failure(ctx, f));
}

bool sample_includes(const CheckContext *ctx, const char *sql, unsigned period)
{
    return !is_sampling(ctx) || sample_hash_sql(ctx, sql) % period == 0;
}

SampleIndexes sample_select(const CheckContext *ctx, const char *sql, const Strings *names, unsigned period)
{
    const Failure *f = ctx->options->retried_failure;
    SampleIndexes selected = {};
    for (size_t i = 0; i < names->len && sample_includes(ctx, sql, period); i++)
        if (is_sampling(ctx) ? i == (sample_hash_sql(ctx, sql) >> 32) % names->len
                             : !f || g_strcmp0(f->operation, names->items[i]) == 0)
            vec_push(ctx->arena, &selected, i);
    return selected;
}

bool sample_is_selected(const CheckContext *ctx, const char *sql, const char *name, unsigned period)
{
    return sample_select(ctx, sql, &(Strings){&name, 1, 1}, period).len;
}
