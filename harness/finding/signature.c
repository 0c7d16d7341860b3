#include "harness/finding/signature.h"

#include "common/text.h"
#include "harness/base/cli.h"
#include "harness/base/strutil.h"
#include "harness/finding/change.h"
#include "harness/finding/null_aggregate.h"
#include "harness/finding/panic_site.h"
#include "harness/finding/query_features.h"
#include "sql/lexer.h"

#include <xxhash.h>

const char *build_message_template(Arena *a, const char *message, const char *sql)
{
    const char *text = message ? message : "";
    /* Quoted names can contain any character, so replace them first, unless they could be words of the message. */
    LexResult lexed = sql ? lex_sql(a, sql, strlen(sql)) : (LexResult){};
    vec_each (t, &lexed.tokens)
        if (t->kind == TOKEN_QUOTED && strlen(t->value) > 2 && str_match_group(a, t->value, "([^A-Za-z_.])"))
            text = str_replace(a, text, t->value, "_");
    text = str_replace_regex(a, text,
                             "(?s)^(?:db error: ERROR: )?Failed to [^\\n]*\\n\\nCaused by(?:.*\\n +\\d+: |:\\n +)", "");
    text = str_replace_regex(
        a, text,
        "(?s)^Panicked when handling the request: |\\n(?:LINE \\d+: |No tracking issue|Tracking issue|This is a bug).*",
        "");
    text = str_replace_regex(a, text, "(found|got|option|exist|Invalid column): [^\\n]*", "\\1: _");
    text = str_replace_regex(a, text, "(named|with name) .*? (already exists|exists)", "\\1 _ \\2");
    text = str_replace_regex(a, text, "\\[.*\\]|\\{.*\\}|(?<!\\w)'.*'(?!\\w)|\".*\"|[\\w.$-]*\\d[\\w.$]*", "_");
    text = str_replace_regex(a, text, "_(?:[ ,.]+_)+", "_");
    return str_collapse_spaces(a, text);
}

void cause_add_traits(Arena *a, Cause *cause, const Strings *traits)
{
    vec_each (trait, traits)
        strlist_add_unique(a, &cause->traits, *trait);
}

Cause failure_get_structural_cause(Arena *a, const Failure *failure)
{
    const FailureTraits *traits = &failure->traits;
    const char *field = failure_get_field_name(failure);
    Cause cause = {.keys[0] = failure->kind == FAILURE_RECOVERY || !field ? "" : field};
    /* A bug that affects all views or sinks also affects their specialized kinds. */
    if (g_str_equal(cause.keys[0], "create-sink-into")) {
        vec_push(a, &cause.traits, cause.keys[0]);
        cause.keys[0] = "create-sink";
    }
    if (strlist_contains(&traits->statement_kinds, "create-sink-into"))
        vec_push(a, &cause.traits, "create-sink");
    if (strlist_contains(&traits->objects, "refresh-view"))
        cause_add_traits(a, &cause, &(Strings){(const char *[]){"materialized-view", "refresh-view"}, 2, 0});
    /* A statement that fails on one basic relation kind usually fails on the others. */
    if (failure->kind == FAILURE_ROWS || failure->kind == FAILURE_ORDER)
        cause_add_traits(a, &cause, &traits->objects);
    cause_add_traits(a, &cause, &traits->operators);
    cause_add_traits(a, &cause, &traits->statement_kinds);
    return cause;
}

bool failure_has_recovery_reason(const Failure *failure)
{
    return failure->kind == FAILURE_RECOVERY && str_contains(failure->observed, "failed over: ")
           && !str_contains(failure->observed, " report failure from ");
}

bool failure_is_delayed(const Failure *failure)
{
    static const bool DELAYED_FIELDS[FIELD_COUNT] = {
        [FIELD_WAITING] = true, [FIELD_CLEANUP] = true, [FIELD_BACKFILL] = true, [FIELD_REFRESH] = true};
    if (failure->kind == FAILURE_RECOVERY || DELAYED_FIELDS[failure->field])
        return true;
    return failure->field == FIELD_OPERATION
           && (!failure->operation || str_in_list(failure->operation, "refresh flush insert"));
}

bool failure_has_panic_message(const Failure *failure)
{
    /* With recovery disabled, meta panics with this one message whichever job failed. */
    return failure->observed && !failure->disconnected
           && (failure->kind == FAILURE_PANIC
               || (failure->kind == FAILURE_CRASH && failure->location
                   && !g_str_has_suffix(failure->observed, " but recovery not enabled")));
}

Cause failure_get_cause(Arena *a, const Failure *failure)
{
    const char *aggregate_cause = find_null_aggregate_cause(a, failure);
    if (aggregate_cause)
        return (Cause){.keys[0] = aggregate_cause};
    if (failure->kind == FAILURE_MISMATCH)
        return get_mismatch_cause(a, failure);
    if (failure_is_wrong_result(failure)) {
        Strings features = list_query_features(a, failure);
        return (Cause){.keys[0] = features.items[0], .traits = {features.items + 1, features.len - 1, 0}};
    }
    bool is_error =
        failure->kind == FAILURE_INTERNAL || (failure->kind == FAILURE_CATALOG && failure->field == FIELD_OUTCOME);
    if ((is_error && failure->observed) || failure_has_panic_message(failure) || failure_has_recovery_reason(failure))
        return (Cause){.keys[0] = build_message_template(a, failure->observed, failure->sql)};
    return failure_get_structural_cause(a, failure);
}

/* A bug in a leaf operator other than a scan does not depend on the operators above it. */
void cause_keep_distinctive_traits(Arena *a, Cause *cause, const Failure *known)
{
    Strings operators = known->traits.operators, leaves = {};
    vec_each (name, &operators)
        if (str_in_list(*name, "Values Now"))
            vec_push(a, &leaves, *name);
    Strings others = strlist_subtract(a, &operators, &leaves);
    if (known->kind != FAILURE_MISMATCH && leaves.len)
        cause->traits = strlist_subtract(a, &cause->traits, &others);
}

uint64_t failure_compute_signature(const Failure *failure)
{
    g_auto(Arena) a = {};
    Cause cause = failure_get_cause(&a, failure);
    cause_keep_distinctive_traits(&a, &cause, failure);
    strlist_sort(&cause.traits);
    const char *text = arena_printf(&a, "%s\n%d\n%s\n%s\n%s", failure_get_kind_name(failure->kind),
                                    failure_is_change(failure), cause.keys[0], strlist_join(&a, &cause.traits, " "),
                                    panic_is_generic(&a, failure) ? panic_format_site(&a, failure) : "");
    return XXH3_64bits(text, strlen(text));
}

const char *truncate_for_title(Arena *a, const char *text)
{
    return str_replace_regex(a, text, "(?s)^(.{140}).*", "\\1");
}

static void append_title_context(Text *title, const FailureTraits *traits)
{
    Arena *a = title->arena;
    text_printf(title, " (%s",
                traits->objects.len ? str_replace(a, strlist_join(a, &traits->objects, ", "), "-", " ") : "no job");
    if (traits->operators.len)
        text_printf(title, " with %s", strlist_join(a, &traits->operators, ", "));
    if (traits->statement_kinds.len)
        text_printf(title, ", after %s", strlist_join(a, &traits->statement_kinds, ", "));
    text_add_char(title, ')');
}

const char *failure_format_title(Arena *a, const Failure *failure)
{
    static const char *const TITLE_PREFIXES[FAILURE_KIND_COUNT] = {
        "Mismatch",     "Frontend panic",          "Server crash",
        "Hang",         "Unexpected recovery",     "Internal error",
        "Wrong rows",   "Wrong order at run time", "Leak",
        "Wrong catalog"};
    if (failure->kind == FAILURE_MISMATCH)
        return failure_describe_change(a, failure).title;
    Cause cause = failure_get_cause(a, failure);
    Text title = {.arena = a};
    text_add(&title, TITLE_PREFIXES[failure->kind]);
    if (failure_is_wrong_result(failure) && !find_null_aggregate_cause(a, failure)) {
        Strings features = list_query_features(a, failure);
        return arena_printf(a, "%s: %s", text_str(&title), truncate_for_title(a, format_query_features(a, &features)));
    }
    if (failure->location)
        text_printf(&title, " in %s", str_replace_regex(a, failure->location, "^(?:.*/)?([^/]+/[^/]+):\\d+$", "\\1"));
    if (*cause.keys[0] && failure->kind != FAILURE_ORDER && !g_str_equal(cause.keys[0], "rows"))
        text_printf(&title, ": %s", truncate_for_title(a, cause.keys[0]));
    if (cause.traits.len || failure->kind == FAILURE_HANG || failure->kind == FAILURE_RECOVERY)
        append_title_context(&title, &failure->traits);
    return text_str(&title);
}
