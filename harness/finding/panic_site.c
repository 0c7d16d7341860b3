#include "harness/finding/panic_site.h"

#include "harness/base/strutil.h"
#include "harness/finding/signature.h"
#include "harness/finding/sql_features.h"

bool panic_is_generic(Arena *a, const Failure *failure)
{
    /* The last alternative is a short `expect` message, such as `should exist`. */
    return failure_has_panic_message(failure)
           && str_match_group(a, build_message_template(a, failure->observed, failure->sql),
                              "^(called `\\w+::unwrap|assertion failed|assertion `[^`]*` failed(?: left:|$)|attempt to "
                              "|.*(?:out of bounds|out of range for slice)|internal error: entered unreachable code$"
                              "|no entry found for key$|not yet implemented$|\\S+(?: \\S+)?$)");
}

/* `a/b.rs` and `a/b/mod.rs` are both module `b`. */
static const char *get_module(Arena *a, const Failure *failure)
{
    return failure->location
               ? str_replace_regex(a, failure->location, "^.*?([^/]+?)(?:/mod|/src/lib)?\\.rs:\\d+$", "\\1")
               : "";
}

bool panics_share_module(Arena *a, const Failure *left, const Failure *right)
{
    return left->location && right->location && g_str_equal(get_module(a, left), get_module(a, right));
}

bool panics_share_site(Arena *a, const Failure *left, const Failure *right)
{
    return !left->location || !right->location || panics_share_module(a, left, right)
           || (left->frame && g_strcmp0(left->frame, right->frame) == 0);
}

/* Every statement that holds a query reaches the same binder and planner. */
static const char *get_statement_family(const Failure *failure)
{
    static const char QUERY_KINDS[] = "select with values explain create-view create-materialized-view create-sink "
                                      "create-sink-into create-table";
    return !failure->operation || str_in_list(failure->operation, QUERY_KINDS) ? "query" : failure->operation;
}

/* A frontend panic leaves no plan, so the query's clauses stand for its operators. */
static Strings list_shape_features(Arena *a, const Failure *failure, bool with_clauses)
{
    Cause cause = {};
    cause_add_traits(a, &cause, &failure->traits.statement_kinds);
    if (failure->kind == FAILURE_CRASH)
        cause_add_traits(a, &cause, &failure->traits.operators);
    cause_keep_distinctive_traits(a, &cause, failure);
    Strings clauses = with_clauses && failure->kind == FAILURE_PANIC ? list_query_clauses(a, failure) : (Strings){};
    cause_add_traits(a, &cause, &clauses);
    strlist_sort(&cause.traits);
    return cause.traits;
}

const char *panic_format_site(Arena *a, const Failure *failure)
{
    Strings features = list_shape_features(a, failure, true);
    return arena_printf(a, "%s %s %s", get_module(a, failure), get_statement_family(failure),
                        strlist_join(a, &features, " "));
}

bool panic_has_shape(Arena *a, const Failure *known, const Failure *actual)
{
    bool same_line = known->location && g_strcmp0(known->location, actual->location) == 0;
    /* A crash also aborts the statements of unrelated cases. */
    if (known->kind == FAILURE_CRASH && same_line)
        return true;
    Strings required = list_shape_features(a, known, !same_line), present = list_shape_features(a, actual, true);
    vec_extend(a, &present, &actual->traits.operators);
    bool in_job = known->kind == FAILURE_CRASH && (failure_is_delayed(known) || failure_is_delayed(actual));
    return (in_job || g_str_equal(get_statement_family(known), get_statement_family(actual)))
           && !strlist_subtract(a, &required, &present).len;
}
