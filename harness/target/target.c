#include "harness/target/offline.h"
#include "harness/target/postgres.h"
#include "harness/target/server.h"

/* Fails only if the user named a server that cannot be used. */
static bool open_postgres(const TargetOptions *o, Postgres **postgres, GError **missing_reason, GError **error)
{
    const char *conninfo = o->postgres ? o->postgres : g_getenv("RWCONFORM_POSTGRES");
    if (o->recording)
        return true;
    if (g_strcmp0(conninfo, POSTGRES_NONE) == 0)
        error_set(missing_reason, STATUS_CLEAN, "--postgres is " POSTGRES_NONE);
    else if (!conninfo || g_str_equal(conninfo, POSTGRES_PRIVATE))
        *postgres = postgres_open(nullptr, missing_reason);
    else if (!(*postgres = postgres_open(conninfo, error))) {
        g_prefix_error(error, "--postgres: ");
        return false;
    }
    return true;
}

Target *target_open(const TargetOptions *o, GError **error)
{
    if ((o->server || o->spawn) + !!o->risingwave + !!o->recording > 1)
        return error_set_null(error, STATUS_USAGE,
                              "name one target: --server (with or without --spawn), --risingwave or --recording");
    if (o->stop && !o->spawn)
        return error_set_null(error, STATUS_USAGE, "--stop requires --spawn");
    if ((o->cluster || o->old_binary) && !o->risingwave)
        return error_set_null(error, STATUS_USAGE, "%s requires --risingwave",
                              o->cluster ? "--cluster" : "--upgrade-from");
    g_autoptr(Postgres) postgres = nullptr;
    g_autoptr(GError) missing_reason = nullptr;
    if (!open_postgres(o, &postgres, &missing_reason, error))
        return nullptr;
    Target *t = o->recording ? recorded_open(o->recording, error) : server_open(o, error);
    if (!t)
        return nullptr;
    if (o->skip_probes)
        t->inverted_behaviors = (Bitset){};
    t->postgres = g_steal_pointer(&postgres);
    t->missing_postgres_reason = missing_reason ? arena_strdup(&t->arena, missing_reason->message) : nullptr;
    return t;
}

Target *target_open_spec(const char *spec, const TargetOptions *shared, GError **error)
{
    TargetOptions options = {.kafka = shared->kafka, .postgres = POSTGRES_NONE, .disposable = shared->disposable};
    if (g_str_has_prefix(spec, "release:")) {
        Release release;
        if (release_parse_argument(spec + strlen("release:"), &release))
            return target_open_model(release, false, shared->kafka);
        return error_set_null(error, STATUS_USAGE, "%s is not a release; valid releases are %s to %s and main", spec,
                              release_get_name(0), release_get_name(RELEASE_NEWEST));
    }
    bool exists = g_file_test(spec, G_FILE_TEST_EXISTS);
    g_autofree char *program = g_str_has_suffix(spec, ".jsonl") ? nullptr : g_find_program_in_path(spec);
    if (program)
        options.risingwave = program;
    else if (exists || !strpbrk(spec, "=:"))
        options.recording = (char *)spec;
    else
        options.server = (char *)spec;
    return target_open(&options, error);
}

OracleConfig target_get_oracle_config(const Target *t, Release release)
{
    return (OracleConfig){.release = release,
                          .debug_assertions = t->debug_assertions,
                          .inverted_behaviors = release == t->release ? t->inverted_behaviors : (Bitset){},
                          .license_error = t->license};
}

bool target_has_behavior(const Target *t, unsigned behavior)
{
    return release_has_behavior(t->release, behavior) != bitset_contains(&t->inverted_behaviors, behavior);
}

bool target_is_disrupted(const Target *t)
{
    return t->cluster.disruption_count % 2;
}

double target_get_time(const Target *t)
{
    const ClusterState *c = &t->cluster;
    return (target_is_disrupted(t) ? c->disrupted_at : fiber_get_time() - c->starved_seconds) - c->disrupted_seconds;
}

void target_free(Target *t)
{
    if (!t)
        return;
    if (t->ops->free)
        t->ops->free(t);
    postgres_close(t->postgres);
    arena_free(&t->arena);
    g_free(t);
}
