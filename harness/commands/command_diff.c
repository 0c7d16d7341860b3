/* rwconform diff: reports behavior differences between two versions. */
#include "generators/generator.h"
#include "harness/base/strutil.h"
#include "harness/commands/commands.h"
#include "harness/commands/option_features.h"
#include "harness/commands/option_input.h"
#include "harness/commands/target_options.h"
#include "harness/diff/diff.h"
#include "harness/executor/unchecked.h"
#include "harness/target/deployed.h"
#include "harness/usersql/load.h"

typedef struct DiffInputs {
    Vec(DiffScript) scripts;
    UserSql user_sql;
    uint64_t seed, cases; /* to generate */
    Features features;
} DiffInputs;

static DiffScript build_script(void *context, Arena *a, size_t i)
{
    const DiffInputs *in = context;
    if (i < in->scripts.len)
        return in->scripts.items[i];
    i -= in->scripts.len;
    GeneratedCase g = generate_case(a, choices_from_seed(in->seed, i), (GeneratorConfig){.features = in->features});
    const char *name = arena_printf(a, "seed %" G_GUINT64_FORMAT ", case %zu", in->seed, i);
    return (DiffScript){.script = script_convert_case(a, name, &g.script), .generated = true};
}

/* Adds the .slt files at or below `path`. Sets `*has_sql` if it is or has anything else to compare. */
static bool add_cases(Diff *d, DiffInputs *in, const char *path, bool *has_sql, GError **error)
{
    Arena *a = d->arena;
    Strings files = {};
    if (g_file_test(path, G_FILE_TEST_EXISTS) && !script_find_files(a, path, &files, error))
        return false;
    *has_sql = !files.len;
    vec_each (file, &files) {
        Script script;
        g_autoptr(GError) cause = nullptr;
        if (!script_is_slt(*file)) {
            *has_sql = true;
        } else if (!script_load_with_options(a, *file, &in->user_sql.slt, &script, &cause) || script.skip_reason) {
            if (cause && g_str_equal(*file, path))
                return error_set(error, STATUS_USAGE, "%s", cause->message);
            d->unread_count++;
            vec_push(a, &d->caveats,
                     cause ? str_copy(a, cause->message)
                           : arena_printf(a, "%s: not sent: %s", *file, script.skip_reason));
        } else {
            vec_push(a, &in->scripts, (DiffScript){.script = script_strip_expectations(a, &script)});
        }
    }
    return true;
}

/* Each .slt file is a script of its own, and all other input is combined into one. */
static bool add_paths(Diff *d, DiffInputs *in, char **paths, GError **error)
{
    Vec(char *) sql = {};
    for (; *paths; paths++) {
        bool has_sql;
        if (!add_cases(d, in, *paths, &has_sql, error))
            return false;
        if (has_sql)
            vec_push(d->arena, &sql, *paths);
    }
    if (!usersql_read(&in->user_sql, sql.items, sql.len))
        return error_set(error, STATUS_USAGE, "%s", in->user_sql.error);
    Strings skipped = usersql_list_skipped(&in->user_sql, true);
    vec_extend(d->arena, &d->notes, &skipped);
    return true;
}

static bool add_deployed(Diff *d, DiffInputs *in, const char *conninfo, GError **error)
{
    DeployedCatalog deployed;
    if (!read_deployed_catalog(d->arena, conninfo, nullptr, false, &deployed, error))
        return false;
    size_t relation_count = 0;
    vec_each (s, &deployed.statements)
        relation_count += !s->implicit;
    vec_extend(d->arena, &in->user_sql.statements, &deployed.statements);
    in->user_sql.database = deployed.database;
    vec_push(d->arena, &d->notes,
             arena_printf(d->arena,
                          "Read %zu definitions from database %s at %s. This tests recreating them, not the jobs "
                          "that are running.",
                          relation_count, deployed.database, deployed.address));
    return true;
}

/* Default inputs: the scripts of a recording, which can respond to no others; otherwise the corpus. */
static bool add_default_inputs(Diff *d, DiffInputs *in, GError **error)
{
    const Target *recording = d->sides[d->sides[OLD]->recorded ? OLD : NEW];
    if (recording->recorded) {
        vec_each (script, &recording->scripts)
            vec_push(d->arena, &in->scripts, (DiffScript){.script = *script, .generated = true});
        return true;
    }
    g_autofree char *corpus = cli_get_data_path("corpus");
    return add_cases(d, in, corpus, &(bool){}, error);
}

/* Both targets must receive the same statements, so the more restricted one limits both. */
static void intersect_capabilities(Diff *d, DiffInputs *in)
{
    Target *old = d->sides[OLD], *new = d->sides[NEW];
    for (int s = OLD; s < SIDES; s++) {
        vec_each (note, &d->sides[s]->notes)
            strlist_add_unique(d->arena, &d->notes, *note);
    }
    if (!old->disposable || !new->disposable) {
        old->disposable = new->disposable = false;
        vec_push(d->arena, &d->notes,
                 "Jobs were not tested, only their EXPLAIN: a server is not declared --disposable.");
    }
    if (!old->kafka || !new->kafka) {
        in->features &= ~FEATURE(SHARED_SOURCES);
        vec_push(d->arena, &d->notes, "Shared sources were not tested: there is no broker (--kafka).");
    }
}

static Status get_diff_status(const Diff *d, bool allow_unknown, bool strict)
{
    for (int s = OLD; s < SIDES; s++)
        if (d->sides[s]->cluster.failure)
            return cli_fail(STATUS_INCOMPLETE, "%s", d->sides[s]->cluster.failure);
    if (d->groups.len)
        return STATUS_FOUND;
    if (fiber_is_stopping())
        return cli_fail(STATUS_INCOMPLETE, "interrupted");
    if (!d->counters.compared)
        return cli_fail(STATUS_INCOMPLETE, "nothing was compared%s",
                        d->unexecuted_count ? ": the recording does not contain these cases" : "");
    Strings broken_checks = checks_list_broken(d->arena, &d->checks);
    if (broken_checks.len)
        return cli_fail(STATUS_INCOMPLETE, "%s", strlist_join(d->arena, &broken_checks, "; "));
    const DiffCounters *user = &d->user_counters;
    if (strict && user->unknown + user->unsent + user->dependent)
        return cli_fail(STATUS_INCOMPLETE, "cannot compare %zu of your statements, and --strict allows none",
                        user->unknown + user->unsent + user->dependent);
    if (user->omitted + d->unread_count && !allow_unknown)
        return cli_fail(STATUS_INCOMPLETE, "cannot compare %zu of your statements or files%s",
                        user->omitted + d->unread_count, strict ? "" : "; pass --allow-unknown to ignore");
    if (d->user_counters.unchecked && !allow_unknown)
        return cli_fail(
            STATUS_INCOMPLETE,
            "cannot predict %zu of your statements with an order or refresh option; pass --allow-unknown to ignore",
            d->user_counters.unchecked);
    return STATUS_CLEAN;
}

static bool compare_scripts(Diff *d, DiffInputs *in, const char *record, GError **error)
{
    g_autofree char *corpus = cli_get_data_path("corpus");
    if (!corpus_load(d->arena, corpus, &d->corpus, error))
        return false;
    intersect_capabilities(d, in);
    const UserSql *sql = &in->user_sql;
    if (sql->statements.len)
        vec_push(d->arena, &in->scripts, diff_build_user_script(d, &sql->statements, sql->database ?: "dev"));
    if (record && !(d->recorder = recorder_open(record, d->sides[OLD], error)))
        return false;
    diff_run(d, in->scripts.len + in->cases, build_script, in);
    if (record && !recorder_close(d->recorder, error))
        return false;
    if (d->unexecuted_count && d->script_count)
        vec_push(d->arena, &d->notes,
                 arena_printf(d->arena, "One target could not run %zu of the cases.", d->unexecuted_count));
    diff_minimize(d);
    if (fiber_is_stopping())
        vec_push(d->arena, &d->notes,
                 "The run was interrupted, so there may be more differences, and smaller examples.");
    return true;
}

Status command_diff(int argc, char **argv)
{
    g_auto(TargetOptions) shared = {};
    g_autofree char *old = nullptr, *new = nullptr, *from_server = nullptr, *record = nullptr;
    g_autofree char *seed = nullptr, *cases = nullptr, *features = nullptr;
    gboolean json = false, allow_unknown = false, strict = false;
    g_auto(InputOptions) input = {};
    const GOptionEntry entries[] = {
        OPTION_TEXT("old", &old, "TARGET", "A connection string, a binary, a recording, or release:R"),
        OPTION_TEXT("new", &new, "TARGET", "Like --old, for the version to upgrade to"),
        OPTION_TEXT("from-server", &from_server, "CONNINFO", "Read the DDL from this cluster, read-only"),
        OPTION_TEXT("cases", &cases, "N", "Generated cases to add (default: 10 if no input is given)"),
        OPTION_TEXT("seed", &seed, "N", "The generator seed (default: 1)"),
        OPTION_FEATURES(&features),
        OPTION_TEXT("record", &record, "FILE", "Save the old target's responses, to use as --old later"),
        OPTION_FLAG("json", &json, "Print the report as JSON"),
        OPTION_FLAG("strict", &strict, "Fail if any of your statements cannot be compared"),
        OPTION_FLAG("allow-unknown", &allow_unknown, "Do not fail on SQL that cannot be sent or predicted"),
        INPUT_OPTIONS(&input),
        TARGET_SHARED_OPTIONS(&shared),
        {},
    };
    g_auto(Arena) arena = {};
    Diff d = {.arena = &arena};
    DiffInputs in = {.user_sql = {.arena = &arena, .ignores_cases = true},
                     .seed = 1,
                     .features = FEATURES_ALL & ~FEATURES_DISPOSABLE};
    if (!options_parse(
            &argc, &argv, "[PATH...]",
            "Runs the same SQL on two versions and groups the differences by cause. A PATH contains your own SQL or\n"
            ".slt cases; with none, and no --from-server, it runs the corpus and generated cases.",
            entries)
        || !option_parse_number("seed", seed, 0, UINT64_MAX, &in.seed)
        || !option_parse_number("cases", cases, 0, 1'000'000, &in.cases)
        || !option_parse_features(features, &in.features) || !option_parse_input(&arena, &input, &in.user_sql.slt))
        return STATUS_USAGE;
    if (strict && allow_unknown)
        return cli_fail(STATUS_USAGE, "--strict and --allow-unknown are mutually exclusive");
    if (!old || !new)
        return cli_fail(STATUS_USAGE, "specify both versions, as in --old release:3.0 --new release:main");

    g_autoptr(GError) error = nullptr;
    if ((from_server && !add_deployed(&d, &in, from_server, &error)) || !add_paths(&d, &in, argv + 1, &error))
        return error_print(error);
    fiber_catch_signals();
    g_autoptr(Target) old_target = d.sides[OLD] = target_open_spec(old, &shared, &error);
    g_autoptr(Target) new_target = d.sides[NEW] = old_target ? target_open_spec(new, &shared, &error) : nullptr;
    bool has_inputs = argc > 1 || from_server;
    if (!new_target || (!has_inputs && !add_default_inputs(&d, &in, &error)))
        return error_print(error);
    if (!has_inputs && !cases && !old_target->recorded && !new_target->recorded)
        in.cases = 10;
    if (!compare_scripts(&d, &in, record, &error))
        return error_print(error);
    (json ? diff_print_json : diff_print_text)(&d, stdout);
    return get_diff_status(&d, allow_unknown, strict);
}
