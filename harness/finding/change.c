#include "harness/finding/change.h"

#include "harness/base/cli.h"
#include "harness/base/strutil.h"
#include "oracle/base/behavior.h"
#include "oracle/base/prediction.h"

static bool ends_in_internal_error(const char *message)
{
    g_auto(Arena) a = {};
    return strcasestr(build_message_template(&a, message, nullptr), "internal error");
}

bool failure_is_change(const Failure *failure)
{
    if (failure->kind != FAILURE_MISMATCH || failure->plan_check == PLAN_DISAGREES)
        return false;
    if (failure->difference || failure->plan_check == PLAN_AGREES)
        return true;
    /* The meta service puts "Internal error" in an outer cause. */
    if (failure->field == FIELD_OUTCOME && failure->expected_success && failure->observed)
        return !strcasestr(failure->observed, "internal error") || is_intentional_internal_error(failure->observed);
    if (failure->field == FIELD_OUTCOME || failure->field == FIELD_MESSAGE)
        return !ends_in_internal_error(failure->observed) || ends_in_internal_error(failure->expected);
    return failure->field == FIELD_SQLSTATE || failure->field == FIELD_NOTICES;
}

/* Identifies a rewording by the changed words, so that a change to a shared prefix is a single cause. */
static const char *describe_rewording(Arena *a, const char *before, const char *after)
{
    Strings old = str_split(a, before, ' '), new = str_split(a, after, ' ');
    Strings removed = strlist_subtract(a, &old, &new), added = strlist_subtract(a, &new, &old);
    size_t changed_count = MAX(removed.len, added.len);
    bool same_start = old.len && new.len && g_ascii_strcasecmp(old.items[0], new.items[0]) == 0;
    if (!changed_count || changed_count > 2 || (!same_start && old.len - removed.len < changed_count))
        return nullptr;
    return arena_printf(a, "Error text changed: '%s' became '%s'", strlist_join(a, &removed, " "),
                        strlist_join(a, &added, " "));
}

static Cause get_message_cause(Arena *a, const Failure *failure)
{
    const char *expected = build_message_template(a, failure->expected, failure->sql),
               *observed = build_message_template(a, failure->observed, failure->sql);
    const char *missing = arena_printf(a, "No longer rejected with: %s", expected);
    const char *unexpected = arena_printf(a, "Newly rejected with: %s", observed);
    if (failure->field == FIELD_OUTCOME)
        return (Cause){.keys[0] = failure->expected_success ? unexpected : missing};
    if (g_str_equal(expected, observed)) {
        /* The messages differ only in the outer error context, a name or a position. */
        static const char CONTEXT[] = "(?s)(.*\\n +(?:\\d+: )?)[^ ^].*";
        const char *outer =
            describe_rewording(a, str_collapse_spaces(a, str_replace_regex(a, failure->expected, "\\{id\\}|\\d+", "_")),
                               str_collapse_spaces(a, str_replace_regex(a, failure->observed, "\\d+", "_")));
        bool wrapping = outer
                        && !g_str_equal(str_replace_regex(a, failure->expected, CONTEXT, "\\1"),
                                        str_replace_regex(a, failure->observed, CONTEXT, "\\1"));
        return (Cause){.keys[0] = wrapping ? outer : arena_printf(a, "Error details changed in: %s", expected)};
    }
    /* A different error: either the expected check was removed or the actual one was added. */
    const char *reworded = describe_rewording(a, expected, observed);
    return reworded ? (Cause){.keys[0] = reworded} : (Cause){.keys = {missing, unexpected}};
}

/* The server derives a SQLSTATE from the error's type, which is the prefix of its message. */
static const char *get_error_class(Arena *a, const Failure *failure)
{
    const char *class = str_match_group(a, failure->error_message, "\\b((?:sql parser|Catalog) error)\\b");
    return class ? class
                 : str_replace_regex(a, build_message_template(a, failure->error_message, failure->sql), ": .*", "");
}

static void add_item_traits(Arena *a, Cause *cause, const char *verb, const Strings *items, const char *sql)
{
    vec_each (item, items)
        strlist_add_unique(a, &cause->traits, arena_printf(a, "%s %s", verb, build_message_template(a, *item, sql)));
}

static Cause get_list_cause(Arena *a, const Failure *failure)
{
    static const char *const SUBJECTS[FIELD_COUNT] = {[FIELD_NOTICES] = "Notices changed",
                                                      [FIELD_ORDER] = "Backfill order differs",
                                                      [FIELD_FLAGS] = "Fragment flags differ",
                                                      [FIELD_ROWS] = "Rows differ"};
    const char *subject = SUBJECTS[failure->field] ? SUBJECTS[failure->field] : "Response differs";
    Strings expected = str_split(a, failure->expected, '\n'), observed = str_split(a, failure->observed, '\n');
    Strings removed = strlist_subtract(a, &expected, &observed), added = strlist_subtract(a, &observed, &expected);
    if (failure->field == FIELD_ORDER || failure->field == FIELD_ROWS) {
        const char *how = !added.len ? "missing" : !removed.len ? "extra" : "different";
        return (Cause){
            .keys[0] = arena_printf(a, "%s: %s %s", subject, how, failure->field == FIELD_ORDER ? "edges" : "rows")};
    }
    /* A missing flag or notice is one cause, regardless of other differences. */
    Cause cause = {.keys[0] = removed.len + added.len ? subject : arena_printf(a, "%s: reordered", subject)};
    add_item_traits(a, &cause, "lacks", &removed, failure->sql);
    add_item_traits(a, &cause, "has", &added, failure->sql);
    return cause;
}

Cause get_mismatch_cause(Arena *a, const Failure *failure)
{
    if (failure->difference && failure_is_change(failure))
        return (Cause){.keys[0] = is_bug_detected(failure->difference)
                                      ? arena_printf(a, "Known bug `%s` is fixed", failure->difference)
                                      : arena_printf(a, "Behavior `%s` changed", failure->difference)};
    if (failure->field == FIELD_SQLSTATE) {
        Cause cause = {.keys[0] =
                           arena_printf(a, "SQLSTATE changed from %s to %s", failure->expected, failure->observed)};
        if (failure->error_message)
            vec_push(a, &cause.traits, get_error_class(a, failure));
        return cause;
    }
    bool is_message = failure->field == FIELD_OUTCOME || failure->field == FIELD_MESSAGE;
    Cause cause = is_message ? get_message_cause(a, failure) : get_list_cause(a, failure);
    for (size_t i = 0; i < COUNT(cause.keys) && cause.keys[i] && failure->plan_check == PLAN_AGREES; i++)
        cause.keys[i] = arena_printf(a, "Planner changed. %s", cause.keys[i]);
    return cause;
}

static const char *format_response_text(const char *text)
{
    return !text || !*text ? "(none)" : g_str_equal(text, SUCCESS_TEXT) ? "(success)" : text;
}

BehaviorChange failure_describe_change(Arena *a, const Failure *failure)
{
    Cause cause = get_mismatch_cause(a, failure);
    strlist_sort(&cause.traits);
    const char *detail = cause.keys[1]
                             ? arena_printf(a, "now: %s", build_message_template(a, failure->observed, failure->sql))
                             : strlist_join(a, &cause.traits, "; ");
    for (unsigned row = 0; row < get_behavior_count() && failure_is_change(failure); row++)
        if (g_strcmp0(failure->difference, get_behavior_name(row)) == 0)
            detail = get_behavior_summary(row);
    const char *title = truncate_for_title(a, cause.keys[0]);
    return (BehaviorChange){*detail ? arena_printf(a, "%s (%s)", title, truncate_for_title(a, detail)) : title,
                            format_response_text(failure->expected), format_response_text(failure->observed)};
}
