#include "harness/executor/failure.h"

#include "harness/base/strutil.h"

static const struct {
    const char *name;
    bool cluster_wide, fatal, in_job, in_response;
} KINDS[FAILURE_KIND_COUNT] = {
    [FAILURE_MISMATCH] = {.name = "mismatch", .in_response = true},
    [FAILURE_PANIC] = {.name = "panic", .fatal = true, .in_response = true},
    [FAILURE_CRASH] = {.name = "crash", .cluster_wide = true, .fatal = true},
    [FAILURE_HANG] = {.name = "hang", .cluster_wide = true},
    [FAILURE_RECOVERY] = {.name = "recovery", .cluster_wide = true},
    [FAILURE_INTERNAL] = {.name = "internal-error", .in_response = true},
    [FAILURE_ROWS] = {.name = "wrong-rows", .in_job = true},
    [FAILURE_ORDER] = {.name = "wrong-order", .in_job = true},
    [FAILURE_LEAK] = {.name = "leak", .in_job = true},
    [FAILURE_CATALOG] = {.name = "wrong-catalog", .in_job = true},
};

static const char *const FIELD_NAMES[FIELD_COUNT] = {
    [FIELD_OUTCOME] = "outcome",   [FIELD_MESSAGE] = "message", [FIELD_SQLSTATE] = "sqlstate",
    [FIELD_NOTICES] = "notices",   [FIELD_ORDER] = "order",     [FIELD_FLAGS] = "flags",
    [FIELD_ROWS] = "rows",         [FIELD_WAITING] = "waiting", [FIELD_CLEANUP] = "clean-up",
    [FIELD_BACKFILL] = "backfill", [FIELD_REFRESH] = "refresh"};

const char *failure_get_kind_name(FailureKind kind)
{
    return KINDS[kind].name;
}

bool failure_parse_kind(const char *name, FailureKind *kind)
{
    for (*kind = 0; *kind < FAILURE_KIND_COUNT; ++*kind)
        if (g_str_equal(name, KINDS[*kind].name))
            return true;
    return false;
}

const char *failure_get_field_name(const Failure *failure)
{
    return failure->field == FIELD_OPERATION ? failure->operation : FIELD_NAMES[failure->field];
}

void failure_parse_field(Failure *failure, const char *name)
{
    failure->field = FIELD_COUNT - 1;
    while (failure->field != FIELD_OPERATION && g_strcmp0(name, FIELD_NAMES[failure->field]) != 0)
        failure->field--;
    failure->operation = failure->field == FIELD_OPERATION ? name : nullptr;
    failure->expected_success = g_strcmp0(failure->expected, SUCCESS_TEXT) == 0;
    failure->disconnected = g_strcmp0(failure->observed, DISCONNECTED_TEXT) == 0;
}

bool failure_is_cluster_wide(const Failure *failure)
{
    return KINDS[failure->kind].cluster_wide;
}

bool failure_is_fatal(const Failure *failure)
{
    return KINDS[failure->kind].fatal;
}

bool failure_is_in_job(const Failure *failure)
{
    return KINDS[failure->kind].in_job;
}

bool failure_is_in_response(const Failure *failure)
{
    return KINDS[failure->kind].in_response && !failure->position.after_steps;
}

Failure failure_copy(Arena *a, const Failure *failure)
{
    Failure copy = *failure;
    const char **texts[] = {&copy.operation, &copy.expected,  &copy.observed,   &copy.location,      &copy.frame,
                            &copy.sql,       &copy.known_bug, &copy.difference, &copy.error_message, &copy.evidence};
    for (size_t i = 0; i < COUNT(texts); i++)
        *texts[i] = str_copy(a, *texts[i]);
    const FailureTraits *t = &failure->traits;
    copy.traits = (FailureTraits){strlist_copy(a, &t->objects), strlist_copy(a, &t->operators),
                                  strlist_copy(a, &t->statement_kinds)};
    copy.earlier_sql = strlist_copy(a, &failure->earlier_sql);
    copy.reproducer = (ReproducerRecords){};
    return copy;
}
