#include "harness/report/sarif.h"

#include "common/text.h"
#include "harness/base/json.h"
#include "harness/base/strutil.h"

static const char SCHEMA[] =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

/* A known bug is a rule of its own, with the bug's name as its id. */
static const struct {
    const char *id, *description;
} RULES[LEVEL_COUNT] = {
    [LEVEL_WARNING] = {"suspicious-statement", "RisingWave accepts the statement, but it may not behave as intended."},
    [LEVEL_UNKNOWN] = {"unknown-statement", "The statement is outside the model, so its outcome is not predicted."},
    [LEVEL_UNCHECKED] = {"unchecked-statement",
                         "The SQL was not analyzed, or its backfill order or refresh option is not predicted."},
    [LEVEL_ERROR] = {"rejected-statement", "RisingWave rejects the statement."},
};

SarifLog sarif_create(void)
{
    return (SarifLog){json_array(), json_object()};
}

void sarif_clear(SarifLog *log)
{
    json_decref(log->results);
    json_decref(log->rules);
    *log = (SarifLog){};
}

/* In a SARIF message, `{0}` is an argument and `[text](target)` is a link. */
static json_t *encode_message(Arena *a, const char *text)
{
    text = str_replace(a, str_replace_regex(a, text, "([{}])", "\\1\\1"), "](", "] (");
    return json_pack("{so}", "text", json_encode_string(text));
}

static json_t *encode_location(Arena *a, const char *path, size_t line, size_t column)
{
    g_autofree char *directory = g_get_current_dir();
    const char *absolute = str_move(a, g_canonicalize_filename(path, directory));
    const char *prefix = g_str_equal(directory, "/") ? "/" : arena_printf(a, "%s/", directory);
    bool is_relative = g_str_has_prefix(absolute, prefix);
    const char *uri = str_move(a, g_uri_escape_string(absolute + (is_relative ? strlen(prefix) : 0), "/", false));
    return json_pack("{s{s{ss} s{sI sI}}}", "physicalLocation", "artifactLocation", "uri",
                     is_relative ? uri : arena_printf(a, "file://%s", uri), "region", "startLine",
                     (json_int_t)MAX(line, 1), "startColumn", (json_int_t)MAX(column, 1));
}

static const char *format_result_text(const Verdict *v, const CaretLocation *location)
{
    const Diagnostic *diagnostic = &v->prediction.diagnostic;
    const char *headline = verdict_format_headline(v);
    Text text = {.arena = v->arena};
    text_add(&text, headline);
    if (diagnostic->cause && !g_str_equal(diagnostic->cause, headline))
        text_printf(&text, "\nCause: %s", diagnostic->cause);
    if (diagnostic->hint)
        text_printf(&text, "\nFix: %s", diagnostic->hint);
    if (v->statement->origin)
        text_printf(&text, "\nCompiled: %s:%zu:%zu", v->statement->file, location->line, location->column);
    return text_str(&text);
}

void sarif_add_verdict(SarifLog *log, const Verdict *v, bool fails)
{
    Arena *a = v->arena;
    VerdictLevel level = verdict_get_level(v);
    if (level == LEVEL_NONE)
        return;
    const char *id = RULES[level].id ?: v->prediction.known_bug;
    const char *description = RULES[level].description ?: "The statement triggers a known bug of RisingWave.";
    if (!json_object_get(log->rules, id))
        json_object_set_new(log->rules, id, json_pack("{ss s{ss}}", "id", id, "shortDescription", "text", description));

    /* A compiled file is not in the repository, and its lines are not those of its template. */
    CaretLocation location = verdict_locate(v);
    const UserStatement *s = v->statement;
    const char *severity = fails ? "error" : level == LEVEL_WARNING || level == LEVEL_UNCHECKED ? "warning" : "note";
    json_array_append_new(log->results,
                          json_pack("{ss ss so s[o] so*}", "ruleId", id, "level", severity, "message",
                                    encode_message(a, format_result_text(v, &location)), "locations",
                                    s->origin ? encode_location(a, s->origin, 1, 1)
                                              : encode_location(a, s->file, location.line, location.column),
                                    "suppressions",
                                    level == LEVEL_ACCEPTED_BUG ? json_pack("[{ss}]", "kind", "inSource") : nullptr));
}

void sarif_finish(SarifLog *log, const Strings *notes, Status status, FILE *out)
{
    g_auto(Arena) a = {};
    json_t *rules = json_array(), *notifications = json_array(), *rule;
    const char *id;
    json_object_foreach(log->rules, id, rule) json_array_append(rules, rule);
    vec_each (note, notes)
        json_array_append_new(notifications,
                              json_pack("{ss so}", "level", "note", "message", encode_message(&a, *note)));
    json_t *run = json_pack("{s{s{ss ss so}} s[{sb si so}] ss sO}", "tool", "driver", "name", "rwconform", "version",
                            cli_get_version(), "rules", rules, "invocations", "executionSuccessful",
                            status != STATUS_INCOMPLETE, "exitCode", (int)status, "toolExecutionNotifications",
                            notifications, "columnKind", "unicodeCodePoints", "results", log->results);
    json_auto_t *root = json_pack("{ss ss s[o]}", "$schema", SCHEMA, "version", "2.1.0", "runs", run);
    json_dumpf(root, out, JSON_INDENT(1));
    fputc('\n', out);
    sarif_clear(log);
}
