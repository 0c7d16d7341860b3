/* Lowers the system parameters that limit throughput, and restores them.
 * The name of an empty database records each original value, so any run can restore what a killed run changed. */
#include "harness/base/strutil.h"
#include "harness/target/server.h"

static const struct {
    const char *name;
    unsigned value;
} PARAMETERS[] = {
    {"barrier_interval_ms", BARRIER_INTERVAL_MS},
    /* With the default limit of one creating job, a throttled backfill blocks every other case. */
    {"max_concurrent_creating_streaming_jobs", 0},
};

const char *find_parameter(const Response *parameters, const char *name)
{
    for (size_t row = 0; row < response_count_rows(parameters); row++)
        if (g_str_equal(response_get_text(parameters, row, 0), name))
            return response_get_text(parameters, row, 1);
    return nullptr;
}

static bool set_parameter(Server *s, Arena *a, const char *name, guint64 value)
{
    return server_execute_admin(s, a, arena_printf(a, "ALTER SYSTEM SET %s = %ju", name, value)).kind == RESPONSE_OK;
}

void server_lower_parameters(Server *s, Arena *a)
{
    Response parameters = server_execute_admin(s, a, "SHOW PARAMETERS");
    for (size_t i = 0; i < COUNT(PARAMETERS); i++) {
        const char *name = PARAMETERS[i].name, *text = find_parameter(&parameters, name);
        guint64 original = text ? g_ascii_strtoull(text, nullptr, 10) : 0;
        const char *sql = arena_printf(a, "CREATE DATABASE IF NOT EXISTS %s_restore_%s_%ju", s->lease, name, original);
        if (original > PARAMETERS[i].value && server_execute_admin(s, a, sql).kind == RESPONSE_OK)
            set_parameter(s, a, name, PARAMETERS[i].value);
    }
}

void server_restore_parameters(Server *s, Arena *a, const Strings *databases)
{
    vec_each (database, databases) {
        const char *name = str_match_group(a, *database, "^" LEASE_PATTERN "_restore_([a-z_]+)_\\d+$");
        for (size_t i = 0; name && i < COUNT(PARAMETERS); i++) {
            if (!g_str_equal(name, PARAMETERS[i].name))
                continue;
            Response parameters = server_execute_admin(s, a, "SHOW PARAMETERS");
            const char *current = find_parameter(&parameters, name);
            /* Any other value was set by the user, and is kept. */
            if (current
                && (g_ascii_strtoull(current, nullptr, 10) != PARAMETERS[i].value
                    || set_parameter(s, a, name, g_ascii_strtoull(strrchr(*database, '_') + 1, nullptr, 10))))
                (void)server_drop_databases(s, a, &(Strings){database, 1, 1});
        }
    }
}
