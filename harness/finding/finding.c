#include "harness/finding/finding.h"

#include "common/text.h"
#include "harness/base/strutil.h"
#include "harness/script/slt.h"

static const char *const STATUSES[] = {"open", "intended", "fixed"};
static const char *const PLAN_CHECKS[] = {[PLAN_AGREES] = "agrees", [PLAN_DISAGREES] = "disagrees"};

static void parse_failure_fields(Arena *a, const Script *script, Failure *failure)
{
    failure->known_bug = script_get_header(script, "hazard");
    failure->difference = script_get_header(script, "difference");
    failure->evidence = script_get_header(script, "evidence");
    failure->error_message = script_get_header(script, "error");
    for (PlanCheck check = PLAN_AGREES; check < COUNT(PLAN_CHECKS); check++)
        if (g_strcmp0(script_get_header(script, "plan-check"), PLAN_CHECKS[check]) == 0)
            failure->plan_check = check;
    failure->location = script_get_header(script, "place");
    failure->frame = script_get_header(script, "frame");
    failure->traits = (FailureTraits){str_split(a, script_get_header(script, "objects"), ' '),
                                      str_split(a, script_get_header(script, "operators"), ' '),
                                      str_split(a, script_get_header(script, "acts"), ' ')};
    failure->expected = script_get_header(script, "expected");
    failure->observed = script_get_header(script, "observed");
    failure_parse_field(failure, script_get_header(script, "field"));
}

static void write_failure_fields(Arena *a, Script *script, const Failure *failure)
{
    const HeaderField fields[] = {{"hazard", failure->known_bug},
                                  {"difference", failure->difference},
                                  {"plan-check", PLAN_CHECKS[failure->plan_check]},
                                  {"field", failure_get_field_name(failure)},
                                  {"place", failure->location},
                                  {"frame", failure->frame},
                                  {"objects", strlist_join(a, &failure->traits.objects, " ")},
                                  {"operators", strlist_join(a, &failure->traits.operators, " ")},
                                  {"acts", strlist_join(a, &failure->traits.statement_kinds, " ")},
                                  {"expected", failure->expected},
                                  {"observed", failure->observed},
                                  {"error", failure->error_message},
                                  {"evidence", failure->evidence}};
    for (const HeaderField *field = fields; field < fields + COUNT(fields); field++)
        script_set_header(a, script, field->key, field->value && *field->value ? field->value : nullptr);
}

/* Sets the position and SQL of `failure`. The SQL of wrong rows is the last statement if that is a query, and otherwise
 * the CREATE of the last materialized view. */
static void find_failing_statement(Arena *a, const Script *script, Failure *failure)
{
    Strings *statements = &failure->earlier_sql;
    size_t subject = SIZE_MAX;
    vec_each (record, &script->records) {
        failure->position.record = record - script->records.items;
        StatementHeader header = parse_header(a, record->step.sql);
        if (record->part == PART_CASE) {
            if ((header_is_create(&header) && header.object == OBJECT_MVIEW) || header.verb == VERB_QUERY)
                subject = statements->len;
            vec_push(a, statements, record->step.sql);
        }
        if (record->is_failing)
            break;
    }
    if (!statements->len)
        return;
    subject = failure->kind == FAILURE_ROWS ? MIN(subject, statements->len - 1) : statements->len - 1;
    failure->sql = statements->items[subject];
    vec_remove(statements, subject);
}

const char *finding_get_status_name(FindingStatus status)
{
    return STATUSES[status];
}

static bool parse_manifestations(Arena *a, Finding *f, GError **error)
{
    Strings lines = str_split(a, script_get_header(&f->script, "also-fails"), '\n');
    vec_each (line, &lines) {
        const char *kind = str_match_group(a, *line, "^([a-z-]+): \\S");
        Manifestation manifestation = {};
        if (!kind || !failure_parse_kind(kind, &manifestation.kind))
            return error_set(error, STATUS_USAGE, "%s: `also-fails` must be `KIND: PART OF THE MESSAGE`, not '%.40s'",
                             f->script.name, *line);
        manifestation.message_part = *line + strlen(kind) + strlen(": ");
        vec_push(a, &f->manifestations, manifestation);
    }
    return true;
}

static bool needs_avoid_rule(const Finding *f)
{
    return f->reproduced && (failure_is_cluster_wide(&f->failure) || f->failure.kind == FAILURE_PANIC);
}

static bool parse_rule(Arena *a, const Finding *f, const char *key, const char *default_text, AvoidRule *rule,
                       GError **error)
{
    const char *text = script_get_header(&f->script, key) ?: default_text;
    const char *reason = text ? avoid_rule_parse(a, text, f->failure.known_bug ?: f->slug, rule) : nullptr;
    return !reason || error_set(error, STATUS_USAGE, "%s: invalid `%s` rule: %s", f->script.name, key, reason);
}

/* A file without a rule is avoided if the oracle detects its trigger. */
static bool parse_avoid_rule(Arena *a, Finding *f, GError **error)
{
    bool is_detected = needs_avoid_rule(f) && is_bug_detected(f->failure.known_bug ?: f->slug);
    return parse_rule(a, f, "avoid", is_detected ? "hazard" : nullptr, &f->avoid_rule, error);
}

bool finding_parse_header(Arena *a, const Script *script, Finding **finding, GError **error)
{
    *finding = nullptr;
    const char *kind = script_get_header(script, "kind"), *status = script_get_header(script, "status");
    if (!script_check_versions(script, error))
        return false;
    if (!kind)
        return true;
    Finding f = {.script = *script, .title = script_get_header(script, "title")};
    if (!failure_parse_kind(kind, &f.failure.kind))
        return error_set(error, STATUS_USAGE, "%s: unknown finding kind '%.40s'", script->name, kind);
    while (status && f.status < COUNT(STATUSES) && g_ascii_strcasecmp(status, STATUSES[f.status]) != 0)
        f.status++;
    if (f.status == COUNT(STATUSES))
        return error_set(error, STATUS_USAGE, "%s: the status must be open, intended or fixed, not '%.40s'",
                         script->name, status);

    parse_failure_fields(a, script, &f.failure);
    if (f.failure.kind == FAILURE_MISMATCH) {
        f.failure.expected = f.failure.expected ? f.failure.expected : "";
        f.failure.observed = f.failure.observed ? f.failure.observed : "";
    }
    find_failing_statement(a, script, &f.failure);
    const char *reproduced = script_get_header(script, "reproduced");
    const char *attempts = reproduced ? str_match_group(a, reproduced, "^\\d+ of (\\d{1,6})") : nullptr;
    f.reproduced = attempts ? g_ascii_strtoull(reproduced, nullptr, 10) : 1;
    f.attempts = attempts ? g_ascii_strtoull(attempts, nullptr, 10) : 1;
    f.slug = str_replace_regex(a, script->name, "^.*/|\\.slt$", "");
    f.title = f.title ? f.title : failure_format_title(a, &f.failure);
    if (!parse_manifestations(a, &f, error) || !parse_avoid_rule(a, &f, error)
        || !parse_rule(a, &f, "recognize", nullptr, &f.recognize_rule, error))
        return false;
    *finding = arena_copy(a, &f, sizeof f);
    return true;
}

void finding_fill_header(Arena *a, Finding *f)
{
    Script *s = &f->script;
    /* Field order: title, kind and status, then the fields set by the caller, then the long texts. */
    typeof(s->header) previous_fields = s->header;
    s->header = (typeof(s->header)){};
    script_set_header(a, s, "title", f->title);
    script_set_header(a, s, "kind", failure_get_kind_name(f->failure.kind));
    script_set_header(a, s, "status", STATUSES[f->status]);
    vec_each (field, &previous_fields)
        if (!script_get_header(s, field->key))
            script_set_header(a, s, field->key, field->value);
    script_set_header(a, s, "reproduced", arena_printf(a, "%u of %u", f->reproduced, f->attempts));
    if (needs_avoid_rule(f) && !script_get_header(s, "avoid"))
        script_set_header(a, s, "avoid", avoid_rule_derive(a, s, &f->failure));
    (void)parse_avoid_rule(a, f, nullptr);
    write_failure_fields(a, s, &f->failure);
}

/* The fence is longer than any backtick run in `text`, so `text` cannot close the block. */
static void append_code_block(Text *t, const char *language, const char *text)
{
    size_t max_run_length = 2;
    for (const char *cursor = text; (cursor = strchr(cursor, '`')); cursor += strspn(cursor, "`"))
        max_run_length = MAX(max_run_length, strspn(cursor, "`"));
    const char *fence = str_move(t->arena, g_strnfill(max_run_length + 1, '`'));
    text_printf(t, "%s%s\n%s%s%s\n\n", fence, language, text, g_str_has_suffix(text, "\n") ? "" : "\n", fence);
}

static const char *describe_expected_behavior(const Failure *s)
{
    switch (s->kind) {
    case FAILURE_MISMATCH: return "The prediction of rwconform's model for this release:";
    case FAILURE_ROWS: return "The rows of the same query run as a batch:";
    case FAILURE_ORDER: return "No scan advances before its predecessors have finished:";
    case FAILURE_LEAK: return "A dropped job leaves no fragments or actors in the catalog.";
    case FAILURE_RECOVERY: return "The jobs run without a recovery, or the statement is rejected.";
    case FAILURE_HANG: return "The statement completes with a result or an error.";
    default: return "The statement succeeds, or is rejected with an SQL error.";
    }
}

const char *finding_format_markdown(Arena *a, const Finding *f)
{
    const Failure *s = &f->failure;
    Text t = {.arena = a};
    text_printf(&t, "# %s\n\n### Describe the bug\n\n",
                str_replace_regex(a, f->title, "[\\\\`*_\\[\\]<>&@#~|]", "\\\\\\0"));
    if (f->reproduced)
        text_printf(&t, "The script below reproduced it in %u of %u runs, each in a new database.\n\n", f->reproduced,
                    f->attempts);
    else
        text_add(&t, "The failure occurred once while the script below ran, and was not reproduced.\n\n");
    text_add(&t, "### Error message/log\n\n");
    const char *log = s->kind == FAILURE_CRASH ? "the server crashed" : "(none)";
    log = s->observed && *s->observed ? s->observed : log;
    log = s->location ? arena_printf(a, "panicked at %s:\n%s", s->location, log) : log;
    append_code_block(&t, "text", s->frame ? arena_printf(a, "%s\nin %s", log, s->frame) : log);

    if (s->evidence)
        append_code_block(&t, "text", s->evidence);

    text_add(&t, "### To Reproduce\n\n");
    append_code_block(&t, "sql", script_format_sql(a, &f->script));
    text_add(&t, "<details><summary>As a sqllogictest file, which fails until this is fixed</summary>\n\n");
    Script headerless = f->script;
    headerless.header.len = 0;
    append_code_block(&t, "text", strstr(slt_write(a, &headerless), "\n") + 2);
    text_printf(&t, "</details>\n\n### Expected behavior\n\n%s\n\n",
                s->expected_behavior ? s->expected_behavior : describe_expected_behavior(s));
    if (s->kind == FAILURE_MISMATCH || s->kind == FAILURE_ROWS || s->kind == FAILURE_ORDER)
        append_code_block(&t, "text", s->expected && *s->expected ? s->expected : "(none)");
    const char *version = script_get_header(&f->script, "first-seen");
    text_add(&t, "### The version of RisingWave\n\n");
    append_code_block(&t, "text", version ? version : "unknown");
    text_truncate(&t, t.len - 1);
    return text_str(&t);
}
