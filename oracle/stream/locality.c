/* Decides whether a job gets locality providers, which depends on the session, the license and the data size. */
#include "oracle/base/license.h"
#include "oracle/catalog/catalog.h"
#include "oracle/stream/stream_planner.h"

constexpr uint64_t MAX_UNLICENSED_PROVIDERS = 5;
/* The model assumes that the tables of a job hold fewer bytes than this. */
constexpr int MAX_SCANNED_BYTES = 1 << 30;

/* The providers of a shared subplan count once for each path to it. */
static uint64_t count_providers(AnalysisContext *ctx, Plan *p)
{
    if (!(p->kind_mask & KIND(LOCALITY)))
        return 0;
    if (p->kind == PLAN_SHARE && p->memo)
        return *(uint64_t *)p->memo;
    uint64_t count = p->kind == PLAN_LOCALITY;
    vec_each (input, &p->inputs)
        count += count_providers(ctx, *input);
    if (p->kind == PLAN_SHARE)
        p->memo = arena_new(ctx->arena, uint64_t, count);
    return count;
}

/* Mode `auto` requires a license, and an estimated scan size of at least `auto_locality_backfill_min_size`. */
static bool is_auto_mode_active(const StreamPlanner *s)
{
    const SessionVariables *v = &s->ctx->session->variables;
    LicenseState license = get_license_state(s->ctx);
    if (!v->locality || license == LICENSE_MISSING || s->backfill == BACKFILL_NONE
        || v->locality_min_size >= MAX_SCANNED_BYTES)
        return false;
    if (license == LICENSE_VALID && !v->locality_min_size)
        return true;
    mark_unpredicted(s->ctx, UNPREDICTED_FLAGS, "locality backfill depends on the data size and the license");
    return false;
}

RemappedPlan add_keys_and_providers(StreamPlanner *s, Plan *root)
{
    AnalysisContext *ctx = s->ctx;
    s->adds_providers = ctx->settings->locality_backfill || is_auto_mode_active(s);
    RemappedPlan keyed = add_stream_keys(s, root);
    if (!s->adds_providers || get_license_state(ctx) == LICENSE_VALID)
        return keyed;
    begin_traversal(ctx, keyed.plan);
    uint64_t count = count_providers(ctx, keyed.plan);
    if (count <= MAX_UNLICENSED_PROVIDERS)
        return keyed;
    if (!ctx->behavior_flags->locality_modes) {
        s->lacks_license = true;
        return keyed;
    }
    if (get_license_state(ctx) == LICENSE_UNKNOWN) {
        mark_unpredicted(ctx, UNPREDICTED_FLAGS | UNPREDICTED_NOTICES,
                         "this number of locality providers requires a license");
        return keyed;
    }
    add_notice(ctx, ctx_printf(ctx,
                               "The streaming job would use %llu locality providers, which are unavailable under the "
                               "current license. Falling back to regular backfill.",
                               (unsigned long long)count));
    s->adds_providers = false;
    return add_stream_keys(s, root);
}

void check_provider_license(const StreamPlanner *s)
{
    if (!s->lacks_license)
        return;
    if (get_license_state(s->ctx) == LICENSE_UNKNOWN)
        raise_unsupported(s->ctx, "this number of locality providers requires a license");
    set_diagnostic(s->ctx, 0, "More than five locality providers in a job require a license.",
                   "SET enable_locality_backfill = false, or set a license key.");
    const char *causes[] = {"feature LocalityBackfill is not available due to license error",
                            s->ctx->config->license_error};
    raise_error_chain(s->ctx, "XX000", causes, COUNT(causes));
}
