/* Replays one case against a mock server with scripted responses. */
#pragma once

#include "tests/harness/processes.h"

#define TABLES_SQL "CREATE TABLE a (n int); CREATE TABLE b (n int); INSERT INTO a VALUES (1), (2); "
#define VIEW_SQL TABLES_SQL "CREATE MATERIALIZED VIEW m AS SELECT n FROM a; "
#define ORDERED_VIEW_SQL \
    "CREATE MATERIALIZED VIEW m WITH (backfill_order = FIXED(a -> b)) AS SELECT n FROM a UNION ALL SELECT n FROM b; "

/* Rules for MOCK_RESPONSES, with single quotes for double quotes. */
#define RULE(pattern, fields) "{'match': '" pattern "', " fields "}"
#define BROKEN(pattern) RULE(pattern, "'error': 'Invalid column: renamed'")
#define READ_VIEW "^SELECT . FROM (public.)?m$"
#define BATCH_QUERY "^SELECT n FROM a$"

typedef struct ScriptedReplay {
    const char *sql;
    const char *slt;       /* replaces `sql` with a sqllogictest file, `case.slt`; may be null */
    bool uses_reference;   /* starts PostgreSQL */
    const char *rules;     /* separated by commas; may be null */
    const char *variables; /* further variables for the mock server; may be null */
    const char *command;   /* replaces `replay case.sql`; may be null */
} ScriptedReplay;

static inline ProgramResult expect_replay_status(void **state, int status, ScriptedReplay replay)
{
    const char *path = replay.slt ? "case.slt" : "case.sql";
    scratch_write_file(path, replay.slt ? replay.slt : replay.sql ? replay.sql : "");
    const char *command = replay.command ? replay.command : arena_printf(*state, "replay %s", path);
    scratch_write_file("rules.json",
                       arena_printf(*state, "[%s]", str_replace(*state, replay.rules ? replay.rules : "", "'", "\"")));
    unlink("server.pid");
    MockServer s = start_mock_server(
        state, arena_printf(*state, "MOCK_RESPONSES=rules.json %s", replay.variables ? replay.variables : ""));
    directory_remove("rwconform-out");
    ProgramResult result =
        expect_status(state, status,
                      arena_printf(*state, "%s --server %s --disposable --out rwconform-out%s", command, s.server,
                                   replay.uses_reference ? " --postgres private" : ""));
    signal_and_wait(s.pid, SIGKILL);
    return result;
}

/* Returns `passed`, `failed` or `skipped` of `checker` in the summary. */
static inline json_int_t get_checker_count(const char *checker, const char *key)
{
    json_auto_t *summary = json_load_file("rwconform-out/summary.json", 0, nullptr);
    const json_t *count = json_object_get(json_object_get(json_object_get(summary, "checkers"), checker), key);
    assert_non_null(count);
    return json_integer_value(count);
}

/* Returns the text field `key` of the first finding in the summary. */
static inline const char *get_finding_field(void **state, const char *key)
{
    json_auto_t *summary = json_load_file("rwconform-out/summary.json", 0, nullptr);
    const json_t *value = json_object_get(json_array_get(json_object_get(summary, "findings"), 0), key);
    assert_true(json_is_string(value));
    return str_copy(*state, json_string_value(value));
}
