/* Starts the clusters that run one script each, so that its failures disturb no other script. */
#include "harness/target/cluster.h"
#include "harness/target/postgres.h"
#include "harness/target/server.h"

/* `identity` is `t` or its old target. */
static Server *start_clone(const Target *t, const Target *identity, ClusterLayout layout, GError **error)
{
    TargetOptions options = {.risingwave = (char *)identity->binary, .kafka = (char *)t->kafka, .skip_probes = true};
    Target *clone = server_open_layout(&options, layout, error);
    if (clone) {
        clone->inverted_behaviors = identity->inverted_behaviors;
        clone->old_target = t->old_target;
        clone->postgres = postgres_share(t->postgres);
        clone->missing_postgres_reason = t->missing_postgres_reason;
    }
    return (Server *)clone;
}

Target *target_clone(const Target *t, GError **error)
{
    return (Target *)start_clone(t, t, t->layout, error);
}

static bool has_upgrade(const Script *script)
{
    vec_each (record, &script->records)
        if (record->step.fault.kind == FAULT_UPGRADE)
            return true;
    return false;
}

static bool has_free_slot(const Target *t)
{
    return t->cluster.private_count < t->max_private_count;
}

Target *target_open_private(Target *t, const Script *script, GError **error)
{
    while (!has_free_slot(t) && !fiber_is_stopping())
        condition_wait(&t->cluster.private_closed, 1);
    if (fiber_is_stopping())
        return error_set_null(error, STATUS_INCOMPLETE, "interrupted");
    t->cluster.private_count++;
    ClusterLayout layout = {.is_persistent = true, .compute_count = t->layout.compute_count};
    vec_each (record, &script->records)
        if (fault_get_info(record->step.fault.kind)->node != NODE_ALL && !layout.compute_count)
            layout.compute_count = DEFAULT_COMPUTE_COUNT;
    Server *s = start_clone(t, t->old_target && has_upgrade(script) ? t->old_target : t, layout, error);
    if (!s) {
        target_close_private(t, nullptr);
        return nullptr;
    }
    s->target.is_private = true;
    s->parent = t;
    return &s->target;
}

void target_close_private(Target *t, Target *private_target)
{
    target_free(private_target);
    t->cluster.private_count--;
    condition_notify_all(&t->cluster.private_closed);
}

bool target_runs_old_binary(const Target *t)
{
    return !g_str_equal(t->binary, ((const Server *)t)->parent->binary);
}

void target_admit_script(Arena *a, const Target *t, Script *script)
{
    if (!t->live || (t->binary && has_free_slot(t)) || !script_has_fault(script) || has_upgrade(script))
        return;
    typeof(script->records) kept = {};
    vec_each (record, &script->records)
        if (!record->step.fault.kind)
            vec_push(a, &kept, *record);
    script->records = kept;
}
