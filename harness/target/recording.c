#include "harness/target/recording.h"

#include "harness/base/files.h"
#include "harness/base/json.h"
#include "harness/base/strutil.h"
#include "harness/target/order.h"
#include "harness/target/probe.h"

#include <glib/gstdio.h>

static const char FORMAT[] = "rwconform recording";
static const char *const ROLES[] = {"setup", "probe", "life", "query", "view"};
static const char *const PARTS[] = {[PART_SCAFFOLD] = "scaffold", [PART_CHECK] = "check", [PART_CLEANUP] = "check"};
constexpr size_t MAX_RECORDING_BYTES = (size_t)1 << 30;

struct Recorder {
    char *path, *temp_path;
    FILE *file;
    int first_errno;
};

static void write_line(Recorder *r, json_t *line)
{
    if ((json_dumpf(line, r->file, JSON_COMPACT) != 0 || fputc('\n', r->file) == EOF) && !r->first_errno)
        r->first_errno = errno ? errno : EIO;
    json_decref(line);
}

Recorder *recorder_open(const char *path, const Target *target, GError **error)
{
    g_autofree char *temp_path = g_strconcat(path, ".unfinished", nullptr);
    if (!file_write(temp_path, "", error))
        return nullptr;
    FILE *file = fopen(temp_path, "we");
    if (!file)
        return error_set_null(error, STATUS_INCOMPLETE, "cannot write %s: %s", path, g_strerror(errno));
    Recorder *r = g_new(Recorder, 1);
    *r = (Recorder){g_strdup(path), g_steal_pointer(&temp_path), file, 0};
    write_line(r, json_pack("{ss si so ss so sb so so}", "format", FORMAT, "format_version", RECORDING_VERSION,
                            "server_version", json_encode_string(target->version), "release",
                            release_get_name(target->release), "behavior_differences",
                            behaviors_encode_json(target->release, &target->inverted_behaviors), "debug_assertions",
                            target->debug_assertions, "licence", json_encode_string(target->license), "kafka",
                            json_encode_string(target->kafka)));
    return r;
}

static json_t *encode_response(const Response *response)
{
    if (response->kind == RESPONSE_NONE)
        return nullptr;
    size_t width = response->column_count;
    json_t *rows = width ? json_array() : nullptr;
    for (size_t row = 0; row < response_count_rows(response); row++)
        json_array_append_new(rows, json_encode_strings(&(Strings){response->cells.items + (row * width), width, 0}));
    return json_pack("{ss ss* ss* so* so* so*}", "kind", response_get_kind_name(response->kind), "sqlstate",
                     response->sqlstate, "message", response->message, "notices",
                     response->notices.len ? json_encode_strings(&response->notices) : nullptr, "rows", rows,
                     "affected_rows",
                     response->affected_rows && !width ? json_integer((json_int_t)response->affected_rows) : nullptr);
}

static json_t *encode_step(Arena *a, const Record *record, const RecordedStep *result)
{
    const Step *step = &record->step;
    const CrashInfo *crash = &result->crash;
    Strings flags = flags_get_names(a, result->flags);
    return json_pack("{so ss so* so* ss* so* so* so* so*}", "sql", json_encode_string(step->sql), "role",
                     ROLES[step->role], "connection", step->connection ? json_integer(step->connection) : nullptr,
                     "other_database", step->other_database ? json_true() : nullptr, "part", PARTS[record->part],
                     "answer", encode_response(&result->response), "explained", encode_response(&result->explained),
                     "flags", result->has_flags ? json_encode_strings(&flags) : nullptr, "incident",
                     crash->crashed || crash->message
                         ? json_pack("{sb so so so}", "died", crash->crashed, "place",
                                     json_encode_string(crash->location), "message", json_encode_string(crash->message),
                                     "frame", json_encode_string(crash->frame))
                         : nullptr);
}

void recorder_add(Recorder *r, const RecordedScript *recorded)
{
    const Script *script = &recorded->script;
    g_auto(Arena) a = {};
    json_t *steps = json_array();
    for (size_t i = 0; i < script->records.len; i++)
        json_array_append_new(steps, encode_step(&a, &script->records.items[i], &recorded->steps[i]));
    write_line(r, json_pack("{so ss so}", "name", json_encode_string(script->name), "database", recorded->database,
                            "steps", steps));
}

bool recorder_close(Recorder *r, GError **error)
{
    if (!r)
        return true;
    if ((fclose(r->file) != 0 || (!r->first_errno && g_rename(r->temp_path, r->path) != 0)) && !r->first_errno)
        r->first_errno = errno;
    bool written = !r->first_errno
                   || error_set(error, STATUS_INCOMPLETE, "cannot write %s: %s", r->path, g_strerror(r->first_errno));
    if (!written)
        g_unlink(r->temp_path);
    g_free(r->path);
    g_free(r->temp_path);
    g_free(r);
    return written;
}

/* The read_* functions return an error message, or null on success. */

static const char *read_response(Arena *a, const json_t *json, Response *response)
{
    if (!json)
        return nullptr;
    const char *kind = json_string_value(json_object_get(json, "kind"));
    while (response->kind < RESPONSE_KIND_COUNT && g_strcmp0(kind, response_get_kind_name(response->kind)) != 0)
        response->kind++;
    if (response->kind == RESPONSE_KIND_COUNT)
        return "a response has an unknown `kind`";
    response->sqlstate = json_get_string(a, json, "sqlstate");
    response->message = json_get_string(a, json, "message");
    if ((response->kind == RESPONSE_ERROR || response->kind == RESPONSE_PANIC)
        && (!response->sqlstate || !response->message))
        return "an error response has no `sqlstate` or `message`";
    response->notices = json_decode_strings(a, json_object_get(json, "notices"));
    vec_each (notice, &response->notices)
        if (!*notice)
            return "a notice is not a string";
    response->affected_rows = (size_t)json_integer_value(json_object_get(json, "affected_rows"));
    const json_t *rows = json_object_get(json, "rows");
    response->column_count = rows ? MAX(json_array_size(json_array_get(rows, 0)), 1) : 0;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        Strings row = json_decode_strings(a, json_array_get(rows, i));
        if (row.len != response->column_count)
            return "the rows of a response have different column counts";
        vec_extend(a, &response->cells, &row);
    }
    return nullptr;
}

static const char *read_step(Arena *a, const json_t *json, Record *record, RecordedStep *result)
{
    Step *step = &record->step;
    const char *role = json_get_string(a, json, "role"), *part = json_get_string(a, json, "part");
    while (step->role < COUNT(ROLES) && g_strcmp0(role, ROLES[step->role]) != 0)
        step->role++;
    json_int_t connection = json_integer_value(json_object_get(json, "connection"));
    if (!(step->sql = json_get_string(a, json, "sql")) || step->role == COUNT(ROLES) || connection < 0
        || connection > 999)
        return "a step has a missing or invalid `sql`, `role` or `connection`";
    step->connection = connection;
    step->other_database = json_is_true(json_object_get(json, "other_database"));
    if (part)
        *record = (Record){*step, .expect.kind = EXPECT_COMPLETED,
                           .part = g_str_equal(part, "scaffold") ? PART_SCAFFOLD : PART_CHECK};

    Strings flags = json_decode_strings(a, json_object_get(json, "flags"));
    result->has_flags = json_is_array(json_object_get(json, "flags"));
    vec_each (flag, &flags)
        result->flags |= flags_parse(a, *flag ? *flag : "");
    const json_t *crash = json_object_get(json, "incident");
    result->crash = (CrashInfo){json_is_true(json_object_get(crash, "died")), json_get_string(a, crash, "place"),
                                json_get_string(a, crash, "message"), .frame = json_get_string(a, crash, "frame")};
    const char *problem = read_response(a, json_object_get(json, "answer"), &result->response);
    return problem ? problem : read_response(a, json_object_get(json, "explained"), &result->explained);
}

static const char *read_script(Arena *a, const json_t *json, Recording *recording)
{
    const json_t *steps = json_object_get(json, "steps");
    RecordedScript r = {.script.name = json_get_string(a, json, "name"),
                        .database = json_get_string(a, json, "database"),
                        .steps = arena_array(a, RecordedStep, json_array_size(steps))};
    if (!r.script.name || !r.database || !*r.database || !json_is_array(steps))
        return "a script has no `name`, `database` or `steps`";
    for (size_t i = 0; i < json_array_size(steps); i++) {
        Record record = {};
        const char *problem = read_step(a, json_array_get(steps, i), &record, &r.steps[i]);
        if (problem)
            return problem;
        vec_push(a, &r.script.records, record);
    }
    vec_push(a, &recording->scripts, r);
    return nullptr;
}

static const char *read_header(Arena *a, const json_t *json, Recording *recording)
{
    json_int_t version = json_integer_value(json_object_get(json, "format_version"));
    if (g_strcmp0(json_get_string(a, json, "format"), FORMAT) != 0 || version < 1)
        return "not a recording";
    if (version > RECORDING_VERSION)
        return arena_printf(a, "recording format %lld is newer than supported format %u; upgrade rwconform", version,
                            RECORDING_VERSION);
    recording->version = json_get_string(a, json, "server_version");
    const char *kafka = json_get_string(a, json, "kafka"), *release = json_get_string(a, json, "release");
    recording->kafka = kafka && *kafka ? kafka : nullptr;
    recording->license = json_get_string(a, json, "licence");
    recording->debug_assertions = json_is_true(json_object_get(json, "debug_assertions"));
    if (!release || !release_parse_name(release, &recording->release))
        return "the recording has a missing or unknown `release`";
    const json_t *differences = json_object_get(json, "behavior_differences");
    recording->inverted_behaviors = behaviors_decode_json(recording->release, differences);
    /* rwconform 0.1 stored a branch or `main`, so the server's version is more precise, unless probes overrode it. */
    Release by_version;
    if (!differences && recording->version && release_parse_version(recording->version, &by_version) == VERSION_KNOWN
        && (g_str_equal(release, "main") || !strstr(recording->version, "alpha")))
        recording->release = by_version;
    return nullptr;
}

bool recording_parse(Arena *a, const char *name, const char *text, size_t len, Recording *recording, GError **error)
{
    *recording = (Recording){};
    const char *end = text + len;
    text += len >= 3 && memcmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
    bool has_header = false;
    for (size_t line = 1; text < end; line++) {
        const char *newline = memchr(text, '\n', end - text);
        size_t size = (newline ? newline : end) - text;
        if (size > 1 || (size && *text != '\r')) {
            json_error_t cause;
            json_auto_t *value = json_loadb(text, size, 0, &cause);
            const char *problem = !has_header ? read_header(a, value, recording)
                                  : value     ? read_script(a, value, recording)
                                              : "truncated or invalid JSON";
            if (problem)
                return error_set(error, STATUS_USAGE, "%s:%zu: %s", name, line, problem);
            has_header = true;
        }
        text = newline ? newline + 1 : end;
    }
    return has_header || error_set(error, STATUS_USAGE, "%s is empty; expected a recording", name);
}

bool recording_load(Arena *a, const char *path, Recording *recording, GError **error)
{
    g_auto(Arena) scratch = {};
    size_t len = 0;
    const char *text = file_read(&scratch, path, MAX_RECORDING_BYTES, &len, error);
    return text && recording_parse(a, path, text, len, recording, error);
}
