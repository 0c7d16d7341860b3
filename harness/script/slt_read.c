#include "harness/script/slt.h"

#include "common/text.h"
#include "harness/base/files.h"
#include "harness/base/glob.h"
#include "harness/base/strutil.h"
#include "harness/script/substitute.h"

constexpr unsigned MAX_CONNECTIONS = 64;
constexpr unsigned MAX_INCLUDE_DEPTH = 32;
constexpr size_t MAX_INCLUDED_BYTES = 4 * SLT_MAX_BYTES;

typedef enum SortMode { SORT_NONE, SORT_ROWS, SORT_VALUES, SORT_MODE_COUNT } SortMode;

/* The file that is being read. */
typedef struct SltFile {
    const char *name;
    const char *cursor, *end; /* the unread lines, each NUL-terminated */
    size_t line_number;       /* of the last line read, 1-based */
    unsigned depth;           /* the number of enclosing `include` records */
} SltFile;

typedef struct SltReader {
    Arena *arena;   /* for the script */
    Arena *scratch; /* reset after each record */
    Script *script;
    GError **error;
    const SltOptions *options; /* or null */
    SltFile file;
    size_t included_bytes;

    bool substitution, halted;
    SortMode sort_mode;
    ResultLayout layout;
    Map variables;
    Strings connections; /* connection names in third-party files, numbered in order of appearance */
    Record record;       /* the next record, as parsed so far */
    bool any_outcome, skipped;
    Release since, before; /* from the next record's version conditions; 0 without one */
    bool continues_last;   /* the last record needs an expectation for the later releases */
} SltReader;

[[gnu::format(printf, 2, 3)]] static bool set_parse_error(SltReader *r, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    const char *cause = arena_vprintf(r->arena, format, args);
    va_end(args);
    return error_set(r->error, STATUS_USAGE, "%s:%zu: %s", r->file.name, r->file.line_number, cause);
}

/* Keeps the first reason. `need` is what the current record requires. */
static void set_skip_reason(SltReader *r, const char *need)
{
    if (!r->skipped && !r->script->skip_reason)
        r->script->skip_reason =
            arena_printf(r->arena, "%s needs %s", record_format_location(r->scratch, &r->record), need);
}

/* Returns "" at the end of the file. */
static const char *peek_line(const SltReader *r)
{
    return r->file.cursor < r->file.end ? r->file.cursor : "";
}

static const char *consume_line(SltReader *r)
{
    if (r->file.cursor >= r->file.end)
        return nullptr;
    const char *line = r->file.cursor;
    r->file.cursor += strlen(line) + 1;
    r->file.line_number++;
    return line;
}

static bool read_header(SltReader *r)
{
    if (!g_str_has_prefix(peek_line(r), SLT_MAGIC))
        return true;
    guint64 version;
    if (!g_ascii_string_to_unsigned(str_trim(r->arena, consume_line(r) + strlen(SLT_MAGIC)), 10, 1, G_MAXUINT, &version,
                                    nullptr))
        return set_parse_error(r, "the format version is not a number");
    if (version > SLT_VERSION)
        return set_parse_error(r, "case format %u is newer than supported format %u; upgrade rwconform",
                               (unsigned)version, SLT_VERSION);
    for (const char *key; (key = str_match_group(r->arena, peek_line(r), "^# (?!replay:)([a-z-]+):"));) {
        const char *value = str_trim(r->arena, consume_line(r) + strlen("# :") + strlen(key));
        Strings block = {};
        while (g_str_has_prefix(peek_line(r), "#  |")) {
            const char *line = consume_line(r) + strlen("#  |");
            vec_push(r->arena, &block, line + (*line == ' '));
        }
        if (r->script->header.len >= 100)
            return set_parse_error(r, "the header has more than 100 fields");
        script_set_header(r->arena, r->script, key, block.len ? strlist_join(r->arena, &block, "\n") : value);
    }
    return true;
}

/* Returns the length of the unit `name` in seconds, or 0. */
static double get_unit_seconds(const char *name)
{
    static const struct {
        const char *names;
        double seconds;
    } UNITS[] = {{"ns nsec nanos", 1e-9},
                 {"us usec µs", 1e-6},
                 {"ms msec millis", 1e-3},
                 {"s sec secs second seconds", 1},
                 {"m min mins minute minutes", 60},
                 {"h hr hrs hour hours", 3600},
                 {"d day days", 86'400}};
    for (size_t i = 0; i < COUNT(UNITS); i++)
        if (*name && str_in_list(name, UNITS[i].names))
            return UNITS[i].seconds;
    return 0;
}

/* duration: (number unit)+ */
static bool read_duration(SltReader *r, const char *text, double *seconds)
{
    *seconds = 0;
    const char *cursor = text;
    while (g_ascii_isdigit(*cursor)) {
        size_t digits = strspn(cursor, "0123456789."), letters = strcspn(cursor + digits, "0123456789");
        double unit = get_unit_seconds(arena_strndup(r->scratch, cursor + digits, letters));
        *seconds += g_ascii_strtod(cursor, nullptr) * unit;
        if (unit <= 0 || *seconds >= 1e8)
            break;
        cursor += digits + letters;
    }
    return (*text && !*cursor) || set_parse_error(r, "'%.40s' is not a duration such as 500ms or 2s", text);
}

static bool read_count(SltReader *r, const char *text, size_t *count)
{
    guint64 number = 0;
    bool valid = g_ascii_string_to_unsigned(text, 10, 0, G_MAXSIZE, &number, nullptr);
    *count = number;
    return valid || set_parse_error(r, "'%.40s' is not a number", text);
}

static bool parse_sort_mode(const char *name, SortMode *mode)
{
    static const char *const NAMES[SORT_MODE_COUNT] = {"nosort", "rowsort", "valuesort"};
    for (SortMode each = 0; each < SORT_MODE_COUNT; each++)
        if (g_str_equal(name, NAMES[each])) {
            *mode = each;
            return true;
        }
    return false;
}

static bool read_directive(SltReader *r, const char *text)
{
    Arena *a = r->scratch;
    Record *record = &r->record;
    Expect *e = &record->expect;
    if (g_str_has_prefix(text, "notice ")) {
        const char *notice =
            str_replace_regex(a, text + strlen("notice "), "\\G((?:[^\\\\]|\\\\\\\\)*+)\\\\n", "\\1\n");
        vec_push(a, &e->notices, str_replace(a, notice, "\\\\", "\\"));
        e->has_notices = true;
        return true;
    }
    Strings items = str_split(a, text, ',');
    vec_each (it, &items) {
        const char *item = str_trim(a, *it);
        RecordPart part = PART_SCAFFOLD;
        while (part && !g_str_equal(item, SLT_PARTS[part]))
            part--;
        if (part)
            record->part = part;
        else if (g_str_equal(item, "fails here"))
            record->is_failing = true;
        else if (g_str_equal(item, "any orderly answer"))
            r->any_outcome = true;
        else if (g_str_equal(item, "no notices"))
            e->has_notices = true;
        else if (g_str_equal(item, "concurrent"))
            record->step.concurrent = true;
        else if (str_match_group(a, item, "^after (\\d{1,6})ms$"))
            record->step.delay_ms = g_ascii_strtoull(item + strlen("after "), nullptr, 10);
        else if (str_match_group(a, item, "^produce to topic ([1-9]\\d?)$"))
            record->step.topic = g_ascii_strtoull(item + strlen("produce to topic "), nullptr, 10);
        else if (g_str_has_prefix(item, "inject ") && fault_parse(a, item + strlen("inject "), &record->step.fault))
            continue;
        else if (str_match_group(a, item, "^sqlstate ([0-9A-Z]{5})$"))
            e->sqlstate = item + strlen("sqlstate ");
        else if (!g_str_has_prefix(item, "deadline "))
            return set_parse_error(r, "unknown replay directive '%.40s'", item);
        else if (!read_duration(r, item + strlen("deadline "), &e->timeout))
            return false;
    }
    return true;
}

static bool expand_record_variables(SltReader *r)
{
    Substitution s = substitute_variables(r->scratch, r->record.step.sql, &r->variables,
                                          r->options ? &r->options->values : &(Map){});
    if (!s.sql) {
        r->file.line_number = r->record.line;
        return set_parse_error(r, "expected $name, ${name} or ${name:default}; write \\$ for a dollar sign");
    }
    if (s.undefined)
        set_skip_reason(r, arena_printf(r->scratch, "a value for the variable %.60s (--define)", s.undefined));
    r->script->is_lossy |= s.is_lossy || s.undefined;
    r->record.step.sql = s.sql;
    r->record.has_variables = true;
    return true;
}

/* Only an empty line ends a record, so after a `line` of spaces the next record would become SQL or expected text. */
static bool check_separator(SltReader *r, const char *line)
{
    bool hides_record =
        *line && !line[strspn(line, " \t")]
        && str_match_group(r->scratch, peek_line(r),
                           "^(statement (ok|error)\\b|query( [A-Z?]+\\b| error\\b|\\s*$)|connection \\w+\\s*$|# )");
    return !hides_record || set_parse_error(r, "the line between two records must be empty; remove its spaces");
}

/* Reads up to an empty line, other than the first, or `----`. Sets `*has_results` in the second case. */
static bool read_sql(SltReader *r, bool *has_results)
{
    Strings lines = {};
    const char *line;
    while ((line = consume_line(r)) && (*line || !lines.len) && !(*has_results = g_str_equal(line, "----"))) {
        if (!check_separator(r, line))
            return false;
        vec_push(r->scratch, &lines, line);
    }
    const char **sql = &r->record.step.sql;
    *sql = strlist_join(r->scratch, &lines, "\n");
    if (!(*sql)[strspn(*sql, " \t\n\v\f\r")]) {
        r->file.line_number = r->record.line;
        return set_parse_error(r, "the record has no SQL");
    }
    if (!*has_results && r->record.expect.kind == EXPECT_ROWS && strstr(*sql, "\n---- ")) {
        r->file.line_number = r->record.line;
        return set_parse_error(r, "the record's `----` line has trailing characters; remove them");
    }
    return true;
}

static bool read_retry(SltReader *r, const char *const *tokens, size_t count)
{
    guint64 attempts;
    if (!count)
        return true;
    if (count != 4 || !g_str_equal(tokens[0], "retry") || !g_str_equal(tokens[2], "backoff")
        || !g_ascii_string_to_unsigned(tokens[1], 10, 1, 100'000, &attempts, nullptr))
        return set_parse_error(r, "expected `retry N backoff DURATION` or the end of the line");
    r->record.expect.attempts = attempts;
    return read_duration(r, tokens[3], &r->record.expect.backoff);
}

static bool read_expected_error(SltReader *r, Strings rest)
{
    Expect *e = &r->record.expect;
    e->kind = EXPECT_ERROR;
    if (!rest.len || (rest.len == 4 && g_str_equal(rest.items[0], "retry") && g_str_equal(rest.items[2], "backoff")))
        return read_retry(r, rest.items, rest.len);
    const char *pattern = strlist_join(r->scratch, &rest, " "),
               *code = str_match_group(r->scratch, pattern, "^\\(([0-9A-Z]{5})\\)$");
    g_autoptr(GError) cause = nullptr;
    g_autoptr(GRegex) regex = g_regex_new(pattern, 0, 0, &cause);
    *(code ? &e->sqlstate : &e->pattern) = code ? code : pattern;
    return regex || set_parse_error(r, "%.200s", cause->message);
}

static bool read_record_header(SltReader *r, const Strings *tokens)
{
    Expect *e = &r->record.expect;
    const char *keyword = tokens->items[0], *form = tokens->len > 1 ? tokens->items[1] : "";
    Strings rest = {tokens->items + MIN(tokens->len, 2), tokens->len - MIN(tokens->len, 2), 0};
    if (g_str_equal(keyword, "let")) {
        e->kind = EXPECT_VALUE;
        const char *list = strlist_join(r->scratch, &(Strings){tokens->items + 1, tokens->len - 1, 0}, " ");
        Strings names = str_split_trim(r->scratch, list, ",");
        bool valid = names.len;
        vec_each (name, &names)
            valid = valid && str_match_group(r->scratch, *name, "^([A-Za-z_]\\w*)$");
        e->variable = strlist_join(r->scratch, &names, ", ");
        return valid || set_parse_error(r, "`let` requires variable names, separated by commas");
    }
    if (g_str_equal(form, "error"))
        return read_expected_error(r, rest);
    if (g_str_equal(keyword, "statement")) {
        e->kind = EXPECT_OK;
        e->has_count = g_str_equal(form, "count") && rest.len;
        if (e->has_count)
            return read_count(r, rest.items[0], &e->count) && read_retry(r, rest.items + 1, rest.len - 1);
        return g_str_equal(form, "ok")
                   ? read_retry(r, rest.items, rest.len)
                   : set_parse_error(r, "expected `statement ok`, `statement count N` or `statement error`");
    }
    e->kind = EXPECT_ROWS;
    e->types = *form ? form : "T";
    SortMode mode = r->sort_mode;
    size_t used = rest.len && parse_sort_mode(rest.items[0], &mode);
    /* A query label has no effect in sqllogictest. */
    used += used < rest.len && !g_str_equal(rest.items[used], "retry");
    e->sorted = mode == SORT_ROWS;
    e->layout = r->layout;
    e->layout.sorts_values = mode == SORT_VALUES;
    return read_retry(r, rest.items + used, rest.len - used);
}

/* Reads the lines after `----`. They end at an empty line or, if `is_text` is set, at two. */
static bool read_result_lines(SltReader *r, bool is_text, Strings *lines)
{
    for (const char *line; (line = consume_line(r)) && (*line || (is_text && *peek_line(r)));) {
        if (!check_separator(r, line))
            return false;
        vec_push(r->scratch, lines, line);
    }
    return true;
}

static bool read_results(SltReader *r)
{
    Expect *e = &r->record.expect;
    if (e->kind != EXPECT_ROWS && (e->kind != EXPECT_ERROR || e->pattern))
        return set_parse_error(r, "this record type cannot have a `----` section");
    Strings lines = {};
    if (!read_result_lines(r, e->kind == EXPECT_ERROR, &lines))
        return false;
    if (e->kind == EXPECT_ROWS)
        e->rows = lines;
    else
        e->message = str_trim(r->scratch, strlist_join(r->scratch, &lines, "\n"));
    return true;
}

/* Consecutive records of one statement, each for a range of releases, become one record. */
static bool store_record(SltReader *r)
{
    Record record = record_copy(r->arena, &r->record);
    if (!r->continues_last)
        vec_push(r->arena, &r->script->records, record);
    Record *last = &vec_last(&r->script->records);
    if (r->since != (r->continues_last ? vec_last(&last->older).before : 0) || (r->before && r->before <= r->since)
        || !g_str_equal(last->step.sql, record.step.sql) || (r->before && record.expect.variable)) {
        r->file.line_number = record.line;
        return set_parse_error(r, "a record with `onlyif " SLT_BEFORE
                                  "V` must be followed by the same statement with `skipif " SLT_BEFORE "V`");
    }
    last->expect = record.expect;
    if (r->before)
        vec_push(r->arena, &last->older, (OlderExpect){r->before, record.expect});
    r->continues_last = r->before;
    r->since = r->before = 0;
    return true;
}

static bool read_version_condition(SltReader *r, const char *keyword, const char *version)
{
    Release *release = g_str_equal(keyword, "onlyif") ? &r->before : &r->since;
    return (release_parse_name(version, release) && *release && g_str_equal(version, release_get_name(*release)))
           || set_parse_error(r, "'%.40s' is not a version of the release table, such as 3.1.0", version);
}

static void locate_record(SltReader *r)
{
    r->record.line = r->file.line_number;
    r->record.file = r->file.depth ? arena_strdup(r->scratch, r->file.name) : nullptr;
}

static bool read_record(SltReader *r, const Strings *tokens)
{
    Record *record = &r->record;
    locate_record(r);
    record->step.role = STEP_LIFECYCLE;
    bool has_results = false;
    if (!read_record_header(r, tokens) || !read_sql(r, &has_results) || (has_results && !read_results(r)))
        return false;
    if (record->step.fault.kind && !g_str_equal(record->step.sql, FAULT_SQL))
        return set_parse_error(r, "the SQL of a record with `inject` must be " FAULT_SQL);
    if (r->substitution && !r->skipped && !expand_record_variables(r))
        return false;
    Strings names = r->skipped ? (Strings){} : expect_list_variables(r->arena, &record->expect);
    vec_each (name, &names)
        map_put(r->arena, &r->variables, *name, r);
    if (r->any_outcome)
        record->expect = (Expect){.kind = EXPECT_COMPLETED,
                                  .timeout = record->expect.timeout,
                                  .likely_rejected = record->expect.kind == EXPECT_ERROR};
    if (!r->skipped && !store_record(r))
        return false;
    arena_reset(r->scratch);
    *record = (Record){.delay = r->skipped ? record->delay : 0};
    r->any_outcome = r->skipped = false;
    return true;
}

static bool read_connection(SltReader *r, const char *name)
{
    Step *step = &r->record.step;
    const char *number = str_match_group(r->scratch, name, "^(?:c|other)(\\d|[1-9]\\d|1\\d\\d)$");
    step->other_database = number && *name == 'o';
    step->connection = number ? g_ascii_strtoull(number, nullptr, 10) : 0;
    if (number || g_str_equal(name, "default"))
        return true;
    strlist_add_unique(r->arena, &r->connections, str_copy(r->arena, name));
    while (!g_str_equal(r->connections.items[step->connection], name))
        step->connection++;
    step->connection += 100;
    return r->connections.len <= MAX_CONNECTIONS || set_parse_error(r, "more than %u connections", MAX_CONNECTIONS);
}

static bool read_control(SltReader *r, const char *name, const char *value)
{
    if (g_str_equal(name, "substitution") && str_in_list(value, "on off"))
        r->substitution = g_str_equal(value, "on");
    else if (g_str_equal(name, "resultmode") && str_in_list(value, "rowwise valuewise"))
        r->layout.is_value_wise = g_str_equal(value, "valuewise");
    else if (!g_str_equal(name, "sortmode") || !parse_sort_mode(value, &r->sort_mode))
        return set_parse_error(r, "unsupported control line `control %.30s %.30s`", name, value);
    return true;
}

static bool read_condition(SltReader *r, const char *keyword, const char *label)
{
    if (g_str_has_prefix(label, SLT_BEFORE))
        return read_version_condition(r, keyword, label + strlen(SLT_BEFORE));
    bool is_set = g_str_equal(label, "postgres") || (r->options && strlist_contains(&r->options->labels, label));
    r->skipped |= is_set == g_str_equal(keyword, "skipif");
    return r->script->is_lossy = true;
}

/* The command is discarded, so that no caller can run it. A scaffold record with empty SQL marks its position. */
static bool read_system(SltReader *r, const Strings *tokens)
{
    locate_record(r);
    Record next = r->record;
    bool has_output = false;
    if (tokens->len < 2 || !g_str_equal(tokens->items[1], "ok"))
        return set_parse_error(r, "expected `system ok`");
    if (!read_retry(r, tokens->items + 2, tokens->len - 2) || !read_sql(r, &has_output)
        || (has_output && !read_result_lines(r, true, &(Strings){})))
        return false;
    set_skip_reason(r, "a `system` command, which rwconform never runs");
    if (!r->skipped && !r->continues_last)
        vec_push(r->arena, &r->script->records,
                 (Record){.step.sql = "",
                          .expect.kind = EXPECT_COMPLETED,
                          .part = PART_SCAFFOLD,
                          .line = next.line,
                          .file = str_copy(r->arena, next.file)});
    r->record = next;
    r->skipped = false;
    r->since = r->before = 0;
    return r->script->is_lossy = true;
}

static bool read_file(SltReader *r, const char *text, size_t len);

static bool read_included_file(SltReader *r, const char *path)
{
    if (r->file.depth >= MAX_INCLUDE_DEPTH)
        return set_parse_error(r, "`include` is nested over %u levels deep; %s may include itself", MAX_INCLUDE_DEPTH,
                               path);
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return set_parse_error(r, "cannot include %s: it is not a regular file", path);
    g_auto(Arena) contents = {};
    size_t len = 0;
    const char *text = file_read(&contents, path, SLT_MAX_BYTES, &len, r->error);
    if (!text)
        return false;
    /* An empty file counts too, so that the number of files is bounded. */
    if ((r->included_bytes += MAX(len, 1024)) > MAX_INCLUDED_BYTES)
        return set_parse_error(r, "the included files are over the limit of %zu MiB", MAX_INCLUDED_BYTES >> 20);
    SltFile outer = r->file;
    r->file = (SltFile){.name = path, .depth = outer.depth + 1};
    bool read = read_file(r, text, len);
    r->file = outer;
    return read;
}

/* A condition or a `connection` before `include` applies to the next record of the including file. */
static bool read_include(SltReader *r, const char *pattern)
{
    r->script->is_lossy = true;
    locate_record(r);
    if (!r->options) {
        set_skip_reason(r, "an included file");
        return true;
    }
    g_auto(Arena) a = {};
    Strings paths = glob_expand(&a, str_move(&a, g_path_get_dirname(r->file.name)), pattern);
    if (!paths.len)
        return set_parse_error(r, "no file matches `include %.200s`", pattern);
    Step step = {.connection = r->record.step.connection, .other_database = r->record.step.other_database};
    bool skipped = r->skipped;
    vec_each (path, &paths) {
        r->record.step = (Step){};
        r->skipped = false;
        if (!r->halted && !read_included_file(r, *path))
            return false;
    }
    r->record.step = step;
    r->skipped = skipped;
    return true;
}

static bool read_line(SltReader *r, const char *line)
{
    if (g_str_has_prefix(line, SLT_DIRECTIVE))
        return read_directive(r, line + strlen(SLT_DIRECTIVE));
    if (*line == '#') {
        vec_push(r->scratch, &r->record.comments, arena_strdup(r->scratch, line + 1));
        return true;
    }
    if (!*line)
        return true;
    line = str_collapse_spaces(r->scratch, line);
    Strings tokens = str_split(r->scratch, line, ' ');
    if (!tokens.len)
        return true;
    const char *keyword = tokens.items[0], *operand = tokens.len == 2 ? tokens.items[1] : nullptr;
    if (g_str_equal(keyword, "statement") || g_str_equal(keyword, "query") || g_str_equal(keyword, "let"))
        return read_record(r, &tokens);
    if (g_str_equal(keyword, "system"))
        return read_system(r, &tokens);
    if (g_str_equal(keyword, "control") && tokens.len == 3)
        return read_control(r, tokens.items[1], tokens.items[2]);
    if (g_str_equal(keyword, "include") && operand)
        return read_include(r, operand);
    if (g_str_equal(keyword, "hash-threshold") && operand)
        return read_count(r, operand, &r->layout.hash_threshold);
    if (g_str_equal(line, "halt") || (g_str_equal(keyword, "subtest") && operand)) {
        r->halted = !operand;
        return r->script->is_lossy = true;
    }
    if (g_str_equal(keyword, "connection") && operand)
        return read_connection(r, operand);
    if (g_str_equal(keyword, "sleep") && operand) {
        double previous_delay = r->record.delay;
        bool read = read_duration(r, operand, &r->record.delay);
        r->record.delay += previous_delay;
        return read;
    }
    if (str_in_list(keyword, "skipif onlyif") && operand)
        return read_condition(r, keyword, operand);
    return set_parse_error(r, "expected a record such as `statement ok` or `query T`, found '%.40s'", keyword);
}

/* Terminates each line of `text` with NUL in place of its line ending. Returns an estimate of the record count. */
static size_t split_lines(SltReader *r, char *text)
{
    size_t record_count = 0;
    char *out = text;
    r->file.cursor = text;
    for (text += g_str_has_prefix(text, "\uFEFF") ? 3 : 0; text && *text;) {
        const char *line = strsep(&text, "\n");
        size_t len = strlen(line) - g_str_has_suffix(line, "\r");
        record_count += g_str_has_prefix(line, "statement ") || g_str_has_prefix(line, "query");
        memmove(out, line, len);
        out[len] = '\0';
        out += len + 1;
    }
    r->file.end = out;
    return record_count;
}

static bool read_file(SltReader *r, const char *text, size_t len)
{
    if (!file_check_utf8(r->file.name, text, len, r->error))
        return false;
    g_autofree char *lines = g_strndup(text, len);
    size_t record_count = split_lines(r, lines);
    if (!r->file.depth) {
        /* Growing the vector would leave every smaller copy in the arena. */
        r->script->records.cap = record_count;
        r->script->records.items = arena_array(r->arena, Record, record_count);
        if (!read_header(r))
            return false;
    }
    for (const char *line; !r->halted && (line = consume_line(r));)
        if (!read_line(r, line))
            return false;
    return !r->continues_last || set_parse_error(r, "the last statement has no record for the later releases");
}

bool slt_read_with_options(Arena *a, const char *name, const char *text, size_t len, const SltOptions *options,
                           Script *script, GError **error)
{
    *script = (Script){.name = name};
    g_auto(Arena) scratch = {};
    SltReader r = {
        .arena = a, .scratch = &scratch, .script = script, .error = error, .options = options, .file.name = name};
    if (!read_file(&r, text, len))
        return false;
    script->trailing_comments = strlist_copy(a, &r.record.comments);
    return true;
}

bool slt_read(Arena *a, const char *name, const char *text, size_t len, Script *script, GError **error)
{
    return slt_read_with_options(a, name, text, len, nullptr, script, error);
}
