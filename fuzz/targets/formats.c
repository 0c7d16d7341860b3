/* Fuzz target: passes arbitrary bytes to the parser of each file format. Each parser rejects other formats within a few
 * lines, so all can receive the same bytes, and an input is a regular file that the commands accept unchanged. */
#include "fuzz/targets/target.h"

#include "harness/finding/finding.h"
#include "harness/report/report.h"
#include "harness/script/slt.h"
#include "harness/target/panic.h"
#include "harness/target/recording.h"
#include "harness/usersql/isolate.h"
#include "harness/usersql/redact.h"
#include "harness/usersql/usersql.h"

static void check_error_message(FuzzIteration *t, bool succeeded, GError **error, const char *format)
{
    if (!succeeded && (!*error || !*(*error)->message))
        fuzz_fail(t, "%s is rejected without an error message", format);
    g_clear_error(error);
}

/* Writes `input` to `name` in the temporary directory, and returns the path. */
static char *write_temp_file(FuzzIteration *t, const char *name, Bytes input)
{
    char *path = arena_printf(t->arena, "%s/%s", t->temp_dir, name);
    g_autofree char *directory = g_path_get_dirname(path);
    g_autoptr(GError) error = nullptr;
    g_mkdir_with_parents(directory, 0700);
    if (!g_file_set_contents_full(path, input.len ? (const char *)input.data : "", input.len, G_FILE_SET_CONTENTS_NONE,
                                  0600, &error))
        fuzz_fail(t, "cannot write to the temporary directory\n%s", error->message);
    return path;
}

/* A parsed case must survive a write and read round trip unchanged. */
static void check_case_parser(FuzzIteration *t, Bytes input)
{
    Arena *a = t->arena;
    g_autoptr(GError) error = nullptr;
    Script script, reread;
    bool read = slt_read(a, "input.slt", (const char *)input.data, input.len, &script, &error);
    check_error_message(t, read, &error, "a case");
    if (!read)
        return;

    const char *written = slt_write(a, &script);
    if (!slt_read(a, "written.slt", written, strlen(written), &reread, &error))
        fuzz_fail(t, "a case that we wrote cannot be read\n%s\n%s", error->message, written);
    else if (script_hash(&script) != script_hash(&reread) || strcmp(written, slt_write(a, &reread)) != 0)
        fuzz_fail(t, "a case changes when it is written and read again\n%s", written);
    g_clear_error(&error);

    Finding *finding = nullptr;
    check_error_message(t, finding_parse_header(a, &script, &finding, &error), &error, "a finding");
    if (finding && !*finding_format_markdown(a, finding))
        fuzz_fail(t, "a finding has an empty report");
}

static void check_summary_parser(FuzzIteration *t, Bytes input)
{
    g_autoptr(GError) error = nullptr;
    g_auto(Report) report = {};
    g_autofree char *directory = g_path_get_dirname(write_temp_file(t, "run/summary.json", input));
    bool read = report_add(&report, directory, &error) && report_merge(&report, &error);
    check_error_message(t, read, &error, "a summary");
    if (read
        && !(g_utf8_validate(report_format_junit(&report), -1, nullptr)
             && g_utf8_validate(report_format_html(&report), -1, nullptr)
             && g_utf8_validate(report_format_markdown(&report), -1, nullptr)))
        fuzz_fail(t, "a report is not UTF-8");
}

static void check_user_sql(FuzzIteration *t, char *path)
{
    UserSql files = {.arena = t->arena};
    if (!usersql_read(&files, &path, 1) && !files.error)
        fuzz_fail(t, "a user's file is rejected without an error message");
    vec_each (statement, &files.statements) {
        Redacted redacted = redact_sql(t->arena, statement->sql, statement->len);
        if (strlen(redacted.sql) > statement->len)
            fuzz_fail(t, "redaction lengthens a statement");
        SanitizedSql sanitized =
            sanitize_sql(t->arena, &(SqlFunctions){.arena = t->arena}, statement->sql, statement->len, true);
        if (!sanitized.sql && !sanitized.change)
            fuzz_fail(t, "a statement is withheld without a reason");
    }
}

static void check_dbt_project(FuzzIteration *t, Bytes input)
{
    write_temp_file(t, "dbt/target/compiled/model.sql",
                    (Bytes){(const uint8_t *)"SELECT 1 AS a", strlen("SELECT 1 AS a")});
    write_temp_file(t, "dbt/target/manifest.json", input);
    check_user_sql(t, arena_printf(t->arena, "%s/dbt", t->temp_dir));
}

static void check_log_parser(FuzzIteration *t, Bytes input)
{
    LogChunk log = {.text = arena_strndup(t->arena, (const char *)input.data, input.len)};
    Panics panics = parse_log_panics(t->arena, &(LogChunks){&log, 1, 1});
    vec_each (panic, &panics)
        if (!panic->info.message)
            fuzz_fail(t, "a panic in a log has no message");
}

void fuzz_formats(FuzzIteration *t, Bytes input)
{
    if (!t->temp_dir)
        t->temp_dir = arena_printf(t->arena, "%s/rwconform/fuzz-scratch", g_get_user_cache_dir());
    t->counters->predicted++;
    check_case_parser(t, input);
    check_log_parser(t, input);
    check_user_sql(t, write_temp_file(t, "input.sql", input));
    if (input.len && input.data[0] == '{') {
        g_autoptr(GError) error = nullptr;
        bool read =
            recording_parse(t->arena, "input.jsonl", (const char *)input.data, input.len, &(Recording){}, &error);
        check_error_message(t, read, &error, "a recording");
        check_summary_parser(t, input);
        check_dbt_project(t, input);
    }
}
