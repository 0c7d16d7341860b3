/* Detects a server's RisingWave release, build type and behaviors. */
#include "harness/base/strutil.h"
#include "harness/target/probe.h"
#include "harness/target/server.h"

bool server_read_version(Server *s, Connection *conn, GError **error)
{
    Target *t = &s->target;
    Response response = connection_execute(conn, &s->generation_arena, "SELECT version()", ADMIN_TIMEOUT_SECONDS);
    const char *version = response_get_text(&response, 0, 0);
    if (response.kind != RESPONSE_OK)
        return error_set(error, STATUS_INCOMPLETE, "the server at %s does not respond to SELECT version()",
                         s->address.host_port);
    if (t->version)
        return true;
    VersionMatch match = release_parse_version(version, &t->release);
    if (match == VERSION_NOT_RISINGWAVE || match == VERSION_OLDER) {
        error_set(error, STATUS_INCOMPLETE, "the server at %s %s: its version is '%.80s'", s->address.host_port,
                  match == VERSION_OLDER ? "has no backfill_order, which came with 2.5" : "is not RisingWave", version);
        return error_mark_permanent(error);
    }
    if (match == VERSION_NEWER)
        vec_push(&t->arena, &t->notes,
                 "The server is newer than every release in the table, so probes decide which of its behaviors apply.");
    t->version = str_copy(&t->arena, version);
    return true;
}

static Response execute_probe(void *context, Arena *a, unsigned session, const char *sql)
{
    CaseEnvironment *env = context;
    Request request = {
        .purpose = PURPOSE_MAINTENANCE, .sql = sql, .connection = session, .timeout = ADMIN_TIMEOUT_SECONDS};
    Response response = env->target->ops->execute(env, a, &request);
    if (response_is_aborted(&response))
        (void)env->target->ops->diagnose_crash(env, a, &response);
    return response;
}

void server_detect_behaviors(Server *s)
{
    Target *t = &s->target;
    CaseEnvironment *env = t->ops->open(t, &(Script){});
    if (!env)
        return;
    g_auto(Arena) a = {};
    OracleConfig config = target_get_oracle_config(t, t->release);
    config.database = env->database;
    ProbeResult result = probe_behaviors(&a, config, &(Prober){.execute = execute_probe, .context = env});
    (void)t->ops->close(env, &a);
    t->inverted_behaviors = result.inverted_behaviors;
    Strings notes = probe_format_notes(&t->arena, t->release, &result);
    vec_extend(&t->arena, &t->notes, &notes);
}

void server_detect_build(Server *s)
{
    Target *t = &s->target;
    Arena *a = &s->generation_arena;
    /* Only a debug build proceeds to look up the view. */
    Response altered = server_execute_admin(s, a, "ALTER MATERIALIZED VIEW m AS SELECT 1 AS a");
    t->debug_assertions = str_contains(altered.message, "not found");
    const char *error_message = server_execute_admin(s, a, ORACLE_LICENSE_PROBE).message;
    t->license = error_message ? str_copy(&t->arena, parse_license_error(a, error_message)) : nullptr;
}
