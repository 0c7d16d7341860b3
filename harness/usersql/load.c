#include "harness/usersql/load.h"

#include "common/text.h"
#include "generators/generator.h"
#include "harness/base/files.h"
#include "harness/base/strutil.h"
#include "harness/usersql/isolate.h"
#include "harness/usersql/private.h"

/* Returns `sql` with each of its statements sanitized, or null if one must be removed. A statement with an unsafe call
 * is kept in redacted form, so that the guard withholds it and reports its line. */
static const char *sanitize_record(Arena *a, Arena *scratch, SqlFunctions *functions, const char *sql)
{
    Text out = {.arena = a};
    size_t copied = 0;
    Splitter splitter = {.text = sql, .len = strlen(sql)};
    /* Broker availability is not known yet; the executor skips steps that need a missing broker. */
    bool has_broker = strstr(sql, CASE_KAFKA);
    for (StatementSpan span; split_next_statement(&splitter, &span);) {
        arena_reset(scratch);
        SanitizedSql sanitized = sanitize_sql(scratch, functions, sql + span.start, span.len, has_broker);
        if (!sanitized.sql && !sanitized.redacted)
            return nullptr;
        if (sanitized.change) {
            text_add_n(&out, sql + copied, span.start - copied);
            text_add(&out, sanitized.sql ? sanitized.sql : sanitized.redacted);
            copied = span.start + span.len;
        }
    }
    if (copied)
        text_add(&out, sql + copied);
    return copied ? text_str(&out) : sql;
}

static void sanitize_script(Arena *a, Script *script)
{
    size_t kept = 0;
    g_auto(Arena) scratch = {};
    SqlFunctions functions = {.arena = a};
    vec_each (record, &script->records) {
        const char *sql = record->step.sql;
        record->step.sql = sanitize_record(a, &scratch, &functions, sql);
        script->sanitized_count += g_strcmp0(record->step.sql, sql) != 0;
        if (script->sanitized_count && !script->sanitized_location) {
            script->sanitized_index = kept;
            script->sanitized_location = record_format_location(a, record);
        }
        if (record->step.sql)
            script->records.items[kept++] = *record;
    }
    script->records.len = kept;
}

static Script parse_sql_script(Arena *a, const char *name, const char *text, size_t len)
{
    Script s = {.name = name};
    Splitter splitter = {.text = text, .len = len}, counter = splitter;
    for (StatementSpan span; split_next_statement(&counter, &span);)
        s.records.cap++;
    s.records.items = arena_array(a, Record, s.records.cap);
    for (StatementSpan span; split_next_statement(&splitter, &span);) {
        const char *sql = str_replace(a, arena_strndup(a, text + span.start, span.len), "\r\n", "\n");
        vec_push(a, &s.records, (Record){.step = {.sql = sql, .role = STEP_LIFECYCLE}, .line = span.line});
    }
    script_set_header(a, &s, "title",
                      str_match_group(a, arena_strndup(a, text, MIN(len, 300)), "^-- title: ([^\\r\\n]+)"));
    return s;
}

static bool has_suffix(const char *path, const char *suffix)
{
    size_t len = strlen(path);
    return len > strlen(suffix) && g_ascii_strcasecmp(path + len - strlen(suffix), suffix) == 0;
}

bool script_is_slt(const char *path)
{
    g_auto(Arena) a = {};
    return str_match_group(&a, path, "(?i)(\\.slt)(?:\\.(?!sql$)\\w+)?$");
}

static bool is_fuzzer_input(const char *path)
{
    return !script_is_slt(path) && !has_suffix(path, ".sql") && !g_str_equal(path, "-");
}

bool script_read(Arena *a, const char *path, const SltOptions *options, Script *script, GError **error)
{
    size_t len = 0;
    g_auto(Arena) contents = {};
    char *text = file_read(&contents, path, SLT_MAX_BYTES, &len, error);
    if (!text)
        return false;
    path = str_copy(a, path);
    if (is_fuzzer_input(path)) {
        GeneratedCase generated = generate_case(a, choices_from_bytes((const uint8_t *)text, len),
                                                (GeneratorConfig){.features = FEATURES_ALL});
        *script = script_convert_case(a, path, &generated.script);
        return true;
    }
    if (!file_check_utf8(path, text, len, error))
        return false;
    text = normalize_file_text(text);
    len = strlen(text);
    if (script_is_slt(path))
        return slt_read_with_options(a, path, text, len, options, script, error);
    *script = parse_sql_script(a, path, text, len);
    return true;
}

bool script_load_with_options(Arena *a, const char *path, const SltOptions *options, Script *script, GError **error)
{
    if (!script_read(a, path, options, script, error))
        return false;
    if (is_fuzzer_input(path))
        return true;
    sanitize_script(a, script);
    if (!script->records.len && !script->skip_reason)
        script->skip_reason = "it contains no executable statement";
    return true;
}

bool script_load(Arena *a, const char *path, Script *script, GError **error)
{
    return script_load_with_options(a, path, &(SltOptions){}, script, error)
           && (!script->skip_reason || error_set(error, STATUS_USAGE, "%s: %s", path, script->skip_reason));
}

/* A corpus keeps the fuzz targets' raw inputs beside its cases. */
static bool is_seed_directory(Arena *a, const char *parent, const char *path)
{
    return g_str_has_suffix(path, "/seeds")
           && (path_is_real_directory(arena_printf(a, "%s/findings", parent))
               || path_is_real_directory(arena_printf(a, "%s/regress", parent)));
}

bool script_find_files(Arena *a, const char *path, Strings *paths, GError **error)
{
    if (!g_file_test(path, G_FILE_TEST_IS_DIR)) {
        vec_push(a, paths, str_copy(a, path));
        return true;
    }
    Strings entries;
    if (!directory_list(a, path, &entries, error))
        return false;
    vec_each (entry, &entries)
        if (!path_is_hidden(*entry) && !is_seed_directory(a, path, *entry)
            && (path_is_real_directory(*entry) || has_suffix(*entry, ".slt") || has_suffix(*entry, ".slt.serial")
                || has_suffix(*entry, ".sql"))
            && !script_find_files(a, *entry, paths, error))
            return false;
    return true;
}
