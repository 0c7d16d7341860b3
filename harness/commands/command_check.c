/* rwconform check: runs the oracle on a user's SQL, without executing it. */
#include "harness/base/options.h"
#include "harness/commands/commands.h"
#include "harness/commands/option_input.h"
#include "harness/report/analysis.h"
#include "harness/report/check_report.h"
#include "harness/target/deployed.h"
#include "harness/usersql/changed.h"

#include <gio/gio.h>

typedef struct CheckOptions {
    gboolean json, dot, sarif, explain, strict, allow_unknown, debug_build;
    char *release, *database, *server, *revision;
    GStrv context;
    InputOptions input;
} CheckOptions;

static void check_options_clear(CheckOptions *o)
{
    char *const texts[] = {o->release, o->database, o->server, o->revision};
    for (size_t i = 0; i < COUNT(texts); i++)
        g_free(texts[i]);
    g_strfreev(o->context);
    input_options_clear(&o->input);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CheckOptions, check_options_clear)

static void assume_statements(OracleSession *session, const UserStatements *statements)
{
    vec_each (s, statements)
        oracle_assume(session, s->sql, s->len);
}

static bool has_mention(const UserStatements *statements, const char *word)
{
    vec_each (s, statements)
        for (size_t i = 0, len = strlen(word); i + len <= s->len; i++)
            if (g_ascii_strncasecmp(s->sql + i, word, len) == 0)
                return true;
    return false;
}

/* Loads the deployed catalog: the `current` database, and other databases that its DDL or `input` mentions. */
static bool load_deployed(Oracle *oracle, const char *server, const DeployedCatalog *current, const UserSql *input,
                          GError **error)
{
    vec_each (name, &current->other_databases) {
        OracleSession *session = oracle_connect(oracle, *name);
        DeployedCatalog other;
        if (!has_mention(&input->statements, *name) && !has_mention(&current->statements, *name))
            continue;
        if (!read_deployed_catalog(input->arena, server, *name, false, &other, error))
            return false;
        assume_statements(session, &other.statements);
    }
    assume_statements(oracle_connect(oracle, nullptr), &current->statements);
    return true;
}

/* Reads the catalog of `o->server`, and sets `config` to that server's. */
static bool read_server(Arena *a, const CheckOptions *o, OracleConfig *config, DeployedCatalog *deployed,
                        GError **error)
{
    if (!read_deployed_catalog(a, o->server, config->database, !o->release, deployed, error))
        return false;
    config->database = deployed->database;
    config->release = o->release ? config->release : deployed->release;
    if (!o->release && !deployed->is_known_release)
        cli_warn("the server's version is not in the release table, so it is treated as %s",
                 release_get_name(deployed->release));
    config->inverted_behaviors = deployed->probes.inverted_behaviors;
    Strings notes = probe_format_notes(a, deployed->release, &deployed->probes);
    vec_each (note, &notes)
        cli_warn("%s", *note);
    return true;
}

/* Whether `path` is one of the null-terminated `directories`, or is below one. */
static bool is_in_context(char *const *directories, const char *path)
{
    g_autoptr(GFile) file = g_file_new_for_path(path);
    for (; *directories; directories++) {
        g_autoptr(GFile) directory = g_file_new_for_path(*directories);
        if (g_file_equal(file, directory) || g_file_has_prefix(file, directory))
            return true;
    }
    return false;
}

/* Reads the context and the operands `paths`, and selects the statements to report. */
static bool read_input(UserSql *input, const CheckOptions *o, char *const *paths, size_t count, Strings *notes,
                       GError **error)
{
    Arena *a = input->arena;
    Vec(char *) all = {};
    Strings selected = {};
    for (char **path = o->context; path && *path; path++)
        vec_push(a, &all, *path);
    for (size_t i = 0; i < count; i++) {
        if (!o->context || !is_in_context(o->context, paths[i]) || !g_file_test(paths[i], G_FILE_TEST_EXISTS))
            vec_push(a, &all, paths[i]);
        if (!o->revision)
            vec_push(a, &selected, paths[i]);
    }
    if (!usersql_read(input, all.items, all.len))
        return error_set(error, STATUS_USAGE, "%s", input->error);
    if (o->revision && !git_list_changed_files(a, o->revision, paths, count, &selected, error))
        return false;
    const char *global = o->context || o->revision ? usersql_select_changed(input, &selected) : nullptr;
    *notes = usersql_list_skipped(input, !o->json && !o->sarif);
    if (global)
        vec_push(a, notes,
                 arena_printf(a, "Reported every file, because a change of %s can affect any of them.", global));
    return true;
}

static void report_statements(CheckReport *report, Analysis *analysis, const UserStatements *statements)
{
    g_auto(Arena) scratch = {};
    vec_each (s, statements) {
        arena_reset(&scratch);
        Verdict verdict;
        if (analysis_predict(analysis, &scratch, s, &verdict))
            check_report_add(report, &verdict);
    }
}

static bool parse_check_options(int *argc, char ***argv, CheckOptions *o)
{
    const GOptionEntry entries[] = {
        OPTION_FLAG("json", &o->json, "Print one JSON object for every statement"),
        OPTION_FLAG("sarif", &o->sarif, "Print a SARIF 2.1.0 log; other output goes to stderr"),
        OPTION_FLAG("explain", &o->explain, "Show each job's backfill order, and which scan sets which flag"),
        OPTION_FLAG("dot", &o->dot, "Like --explain, as Graphviz DOT; other output goes to stderr"),
        OPTION_TEXT("server", &o->server, "CONNINFO", "Check against this server's catalog (read-only)"),
        OPTION_TEXT("release", &o->release, "R", "The RisingWave release (default: the server's, or main)"),
        OPTION_FLAG("debug-build", &o->debug_build, "Predict for a server that is built with debug assertions"),
        OPTION_TEXT("database", &o->database, "NAME", "The target database (default: the server's, or dev)"),
        {"context", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, (void *)&o->context,
         "Apply this input too, but report only the operands; repeatable", "PATH"},
        OPTION_TEXT("changed-since", &o->revision, "REVISION",
                    "Report only the files that changed since this Git revision"),
        OPTION_FLAG("strict", &o->strict, "Fail on any statement that cannot be predicted"),
        OPTION_FLAG("allow-unknown", &o->allow_unknown, "Do not fail on SQL that cannot be analyzed or predicted"),
        INPUT_OPTIONS(&o->input),
        {},
    };
    if (!options_parse(argc, argv, "FILE|DIR|-...", "Predicts RisingWave's response to your SQL without executing it.",
                       entries))
        return false;
    const char *problem = *argc < 2           ? "specify a file or directory to check, or - for standard input"
                          : o->json && o->dot ? "--json and --dot are mutually exclusive"
                          : o->sarif && (o->json || o->dot) ? "--sarif excludes --json and --dot"
                          : o->strict && o->allow_unknown   ? "--strict and --allow-unknown are mutually exclusive"
                                                            : nullptr;
    if (problem)
        cli_warn("%s", problem);
    return !problem;
}

Status command_check(int argc, char **argv)
{
    g_auto(CheckOptions) o = {};
    g_auto(Arena) arena = {};
    UserSql input = {.arena = &arena, .release = RELEASE_NEWEST};
    if (!parse_check_options(&argc, &argv, &o) || !option_parse_release(o.release, &input.release)
        || !option_parse_input(&arena, &o.input, &input.slt))
        return STATUS_USAGE;
    input.database = o.database;
    CheckReport report = {.arena = &arena,
                          .format = o.json    ? FORMAT_JSON
                                    : o.dot   ? FORMAT_DOT
                                    : o.sarif ? FORMAT_SARIF
                                              : FORMAT_TEXT,
                          .policy = o.strict          ? FAIL_ON_ANY_UNKNOWN
                                    : o.allow_unknown ? FAIL_ON_NO_UNKNOWN
                                                      : FAIL_ON_UNCHECKED,
                          .explain = o.explain};
    g_autoptr(GError) error = nullptr;
    if (!read_input(&input, &o, argv + 1, (size_t)argc - 1, &report.notes, &error))
        return error_print(error);
    OracleConfig config = {.release = input.release, .database = input.database, .debug_assertions = o.debug_build};
    DeployedCatalog deployed = {};
    if (o.server && !read_server(&arena, &o, &config, &deployed, &error))
        return error_print(error);
    config.database = config.database ? config.database : "dev";
    report.release = config.release;

    SltSiblings siblings = {.arena = &arena, .options = &input.slt};
    check_report_start(&report);
    for (size_t i = 0; i <= input.cases.len; i++) {
        Analysis analysis = analysis_create(&arena, config, o.server ? &deployed.settings : nullptr, &siblings);
        if (!o.server || load_deployed(analysis.sessions.oracle, o.server, &deployed, &input, &error))
            report_statements(&report, &analysis, i ? &input.cases.items[i - 1] : &input.statements);
        sessions_close(&analysis.sessions);
        if (error) {
            sarif_clear(&report.sarif);
            return error_print(error);
        }
    }
    return check_report_finish(&report, o.context || o.revision);
}
