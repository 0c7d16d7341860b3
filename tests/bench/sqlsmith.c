#include "tests/bench/sqlsmith.h"

#include "harness/base/cli.h"
#include "harness/base/files.h"
#include "harness/base/strutil.h"
#include "harness/base/subprocess.h"
#include "harness/checkers/rows.h"
#include "harness/finding/signature.h"
#include "harness/target/server.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>

constexpr size_t MAX_LOG_BYTES = 1 << 30;
constexpr double REPLAY_TIMEOUT_SECONDS = 60;

static void add_failure(Arena *a, const char *log, SqlsmithFailure failure, SqlsmithResult *result)
{
    if (!strstr(log, "Different results for batch and stream")) {
        const char *report = g_strrstr(log, "panicked at ") ?: "sqlsmith exited without a message";
        report =
            str_replace_regex(a, report, "(?s)^panicked at [^\\n]*\\n|\\n(?:note: run with|[Ss]tack backtrace).*", "");
        report = str_match_group(a, report, "(?s)(Failed to .*?)(?:\", detail|$)") ?: report;
        failure.cause = build_message_template(a, str_replace(a, report, "\\n", "\n"), nullptr);
    }
    vec_each (earlier, &result->failures)
        if (failure.cause && g_strcmp0(earlier->cause, failure.cause) == 0)
            return;
    vec_push(a, &result->failures, failure);
}

void sqlsmith_parse_log(Arena *a, const char *log, bool has_failed, SqlsmithResult *result)
{
    Strings setup = {}, comparison = {};
    /* A statement can have line breaks, so a record ends at the next timestamp. */
    g_auto(GStrv) records = g_regex_split_simple("\\n(?=\\d{4}-\\d\\d-\\d\\dT|\\n?thread ')", log, 0, 0);
    for (char **record = records; *record; record++) {
        const char *sql =
            str_match_group(a, *record, "(?s)\\[(?:EXECUTING|RUN (?:CREATE|SELECT|- BATCH))[^\\]]*\\]: (.*)");
        const char *message_count = str_match_group(a, *record, "\\[PASSED DIFF id=\\d+, rows_compared=(\\d+)\\]");
        /* That count includes the message that completes the command. */
        result->nonempty_view_count += message_count && g_ascii_strtoull(message_count, nullptr, 10) > 1;
        if (strstr(*record, "[RUN CREATE MVIEW"))
            comparison.len = 0;
        Strings *statements = strstr(*record, "[EXECUTING ") ? &setup : &comparison;
        if (sql && has_failed)
            vec_push(a, statements, str_trim(a, sql));
    }
    vec_extend(a, &setup, &comparison);
    if (has_failed)
        add_failure(a, log, (SqlsmithFailure){.statements = setup}, result);
}

static Invocation build_invocation(Arena *a, const CaseEnvironment *env, const SqlsmithOptions *options)
{
    const char *address = ((const Server *)env->target)->address.host_port;
    const char *const arguments[] = {options->program,
                                     "test",
                                     "--differential-testing",
                                     "--count",
                                     "1000000",
                                     "--host",
                                     str_match_group(a, address, "^(.*):"),
                                     "--port",
                                     str_match_group(a, address, "(\\d+)$"),
                                     "--db",
                                     env->database,
                                     "--testdata",
                                     arena_printf(a, "%s/tests/testdata", options->source_directory),
                                     "--weight-config-path",
                                     arena_printf(a, "%s/config.yml", options->source_directory)};
    Invocation invocation = {.env = str_split(a, "RUST_LOG=info RUST_BACKTRACE=0 NO_COLOR=1", ' '),
                             .death_signal = SIGKILL};
    for (size_t i = 0; i < COUNT(arguments); i++)
        vec_push(a, &invocation.argv, arguments[i]);
    return invocation;
}

/* Runs sqlsmith until it exits or `deadline` passes. */
static bool run_once(Arena *a, const CaseEnvironment *env, const SqlsmithOptions *options, double deadline,
                     SqlsmithResult *result, GError **error)
{
    const char *path = arena_printf(a, "%s/%zu.log", options->log_directory, ++result->start_count);
    if (!file_write(path, "", error))
        return false;
    int log_fd = open(path, O_WRONLY | O_CLOEXEC);
    if (log_fd < 0)
        return error_set(error, STATUS_INCOMPLETE, "cannot open %s: %s", path, g_strerror(errno));
    Invocation invocation = build_invocation(a, env, options);
    Subprocess *process = subprocess_start(&invocation, log_fd, error);
    close(log_fd);
    if (!process)
        return false;
    int wait_status = 0;
    while (!subprocess_wait(process, 0.2, &wait_status) && fiber_get_time() < deadline && !fiber_is_stopping())
        continue;
    subprocess_stop(process, 1);
    size_t len;
    const char *log = file_read(a, path, MAX_LOG_BYTES, &len, error);
    if (!log)
        return false;
    if (wait_status && !strstr(log, "[EXECUTING "))
        return error_set(error, STATUS_INCOMPLETE, "sqlsmith exited before its first statement; see %s", path);
    sqlsmith_parse_log(a, log, wait_status, result);
    return true;
}

bool sqlsmith_run(Arena *a, Target *target, const SqlsmithOptions *options, SqlsmithResult *result, GError **error)
{
    bool has_run = true;
    for (double deadline = fiber_get_time() + options->seconds;
         has_run && fiber_get_time() < deadline && !fiber_is_stopping();) {
        CaseEnvironment *env = target->ops->open(target, &(Script){.name = "sqlsmith"});
        if (!env)
            return error_set(error, STATUS_INCOMPLETE, "%s", target->cluster.failure ?: "interrupted");
        has_run = run_once(a, env, options, deadline, result, error);
        (void)target->ops->close(env, a);
    }
    return has_run;
}

bool sqlsmith_failure_recurs(Target *target, const SqlsmithFailure *failure)
{
    g_auto(Arena) a = {};
    CaseEnvironment *env = target->ops->open(target, &(Script){.name = "sqlsmith"});
    if (!env)
        return true;
    Response previous = {}, last = {.kind = RESPONSE_OK};
    size_t sent_count = 0;
    /* sqlsmith ignores some errors of its set-up. */
    while (sent_count < failure->statements.len && response_is_completed(&last)) {
        previous = last;
        last = target->ops->execute(
            env, &a, &(Request){.sql = failure->statements.items[sent_count++], .timeout = REPLAY_TIMEOUT_SECONDS});
    }
    bool recurs = last.kind != RESPONSE_OK || (!failure->cause && !rows_are_equal(&previous, &last, &(Strings){}));
    return target->ops->close(env, &a).crashed || recurs;
}
