#include "harness/report/verdict.h"

#include "harness/base/strutil.h"
#include "harness/target/order.h"
#include "harness/usersql/redact.h"
#include "oracle/base/known_bugs.h"

/* Compares the known bugs that the statement triggers with those that its comments accept. */
static void apply_acceptances(Verdict *v)
{
    Prediction *p = &v->prediction;
    Strings names = str_split(v->arena, v->statement->accepted_bugs, ' ');
    vec_each (name, &names)
        if (!has_known_bug(p->known_bugs, *name) && (p->outcome == OUTCOME_ACCEPT || !is_bug_detected(*name)))
            vec_push(v->arena, &v->unused_acceptances, *name);
    v->is_bug_accepted = p->known_bug && p->outcome != OUTCOME_REJECT && strlist_contains(&names, p->known_bug);
    for (KnownBug bug = 0; v->is_bug_accepted && bug < KNOWN_BUG_COUNT; bug++)
        if (bitset_contains(&p->known_bugs, bug) && !strlist_contains(&names, get_known_bug_slug(bug))) {
            p->known_bug = get_known_bug_slug(bug);
            p->diagnostic = get_known_bug_diagnostic(bug);
            v->is_bug_accepted = false;
        }
}

Verdict verdict_create(Arena *a, const UserStatement *statement, Prediction prediction)
{
    Verdict v = {.arena = a, .statement = statement, .prediction = prediction};
    Prediction *p = &v.prediction;
    apply_acceptances(&v);
    if (p->outcome == OUTCOME_ACCEPT && !p->known_bug && !p->reason && !p->diagnostic.cause)
        return v;
    Redacted redacted = redact_sql(a, statement->sql, statement->len);
    v.redacted_sql = redacted.sql;
    const char **texts[] = {&p->message, &p->reason, &p->diagnostic.cause, &p->diagnostic.hint};
    for (size_t i = 0; i < COUNT(texts); i++)
        *texts[i] = redact_message(a, &redacted, *texts[i]);
    return v;
}

VerdictLevel verdict_get_level(const Verdict *v)
{
    const Prediction *p = &v->prediction;
    ExpectedOutcome expected = v->statement->expected;
    if (p->outcome == OUTCOME_REJECT)
        return !p->panics && (expected == EXPECTED_ERROR || expected == EXPECTED_EITHER) ? LEVEL_NONE : LEVEL_ERROR;
    if (p->known_bug && !v->is_bug_accepted)
        return LEVEL_KNOWN_BUG;
    if (p->outcome == OUTCOME_UNKNOWN)
        return v->is_omitted || p->statement.has_order || p->statement.has_refresh ? LEVEL_UNCHECKED : LEVEL_UNKNOWN;
    return p->known_bug                                        ? LEVEL_ACCEPTED_BUG
           : p->diagnostic.cause || expected == EXPECTED_ERROR ? LEVEL_WARNING
                                                               : LEVEL_NONE;
}

const char *verdict_format_headline(const Verdict *v)
{
    const Prediction *p = &v->prediction;
    switch (verdict_get_level(v)) {
    case LEVEL_ERROR:
        return p->message && !(p->unpredicted & UNPREDICTED_MESSAGE) ? extract_root_cause(v->arena, p->message)
               : p->panics                                           ? "the frontend panics"
                                                                     : p->diagnostic.cause ?: "the server rejects this statement";
    case LEVEL_KNOWN_BUG: return arena_printf(v->arena, "triggers the known bug `%s`", p->known_bug);
    case LEVEL_ACCEPTED_BUG:
        return arena_printf(v->arena, "triggers the known bug `%s`, which a comment accepts", p->known_bug);
    case LEVEL_UNCHECKED:
    case LEVEL_UNKNOWN:
        return arena_printf(v->arena, "not %s: %s", v->is_omitted ? "analyzed" : "predicted",
                            p->reason ?: "outside the model");
    case LEVEL_WARNING:
        return v->statement->expected == EXPECTED_ERROR
                   ? "the record expects an error, but none is predicted before the statement runs"
                   : "accepted, but it may not behave as intended";
    case LEVEL_NONE:
    case LEVEL_COUNT: break;
    }
    return nullptr;
}

CaretLocation verdict_locate(const Verdict *v)
{
    const UserStatement *s = v->statement;
    CaretLocation loc = {.line = s->line, .column = s->column};
    if (!v->redacted_sql)
        return loc;
    size_t offset = MIN(v->prediction.diagnostic.offset, s->len), code_end = s->len - s->suffix_len;
    bool in_suffix = s->suffix_len && offset >= code_end;
    loc.in_file = offset >= s->prefix_len && s->prefix_len < s->len && !in_suffix;
    loc.caret = v->redacted_sql + offset;
    loc.start = v->redacted_sql + (in_suffix ? code_end : loc.in_file ? s->prefix_len : 0);
    for (const char *c = loc.start; c < loc.caret; c++) {
        if (*c == '\n') {
            loc.start = c + 1;
            loc.line += loc.in_file;
            loc.column = 1;
        }
    }
    const char *part_end = v->redacted_sql + (in_suffix ? s->len : loc.in_file ? code_end : s->prefix_len);
    loc.end = MIN(loc.caret + strcspn(loc.caret, "\r\n"), part_end);
    if (loc.in_file)
        loc.column += (size_t)g_utf8_strlen(loc.start, loc.caret - loc.start);
    return loc;
}

Strings get_sorted_flag_names(Arena *a, uint32_t flags)
{
    Strings names = flags_get_names(a, flags);
    strlist_sort(&names);
    return names;
}

const char *extract_root_cause(Arena *a, const char *message)
{
    const char *cause =
        str_match_group(a, message, "^.*\\n\\nCaused by(?::\\n  | these errors.*:\\n(?s:.*\\n)?  \\d+: )(.*)");
    return cause ? cause : arena_strndup(a, message, strcspn(message, "\n"));
}
