#include "harness/executor/expect.h"

#include "common/text.h"
#include "harness/executor/expected_rows.h"
#include "harness/executor/objects.h"
#include "harness/target/order.h"

static const char ERROR_PREFIX[] = "db error: ERROR: ";

const char *get_job_id_column(const Target *target)
{
    return target->release < RELEASE_2_6 ? "job" : "id";
}

bool is_internal_error(const Response *response)
{
    return response->kind == RESPONSE_ERROR
           && (strcasestr(response->message, "internal error") || strstr(response->message, "execution panic"));
}

bool is_data_error(const Response *response)
{
    static const char *const MESSAGES[] = {"Expr error", "error while evaluating expression",
                                           "Scalar subquery produced more than one row"};
    if (response->kind != RESPONSE_ERROR)
        return false;
    for (size_t i = 0; i < COUNT(MESSAGES); i++)
        if (strstr(response->message, MESSAGES[i]))
            return true;
    return g_str_has_prefix(response->sqlstate, "22");
}

Strings get_compared_notices(Arena *a, const Response *response)
{
    Strings notices = {};
    vec_each (notice, &response->notices)
        if (is_compared_notice(*notice))
            vec_push(a, &notices, *notice);
    return notices;
}

static bool set_mismatch(Failure *mismatch, FailureField field, const char *expected, const char *observed)
{
    mismatch->kind = FAILURE_MISMATCH;
    mismatch->field = field;
    mismatch->expected = expected;
    mismatch->observed = observed;
    return false;
}

bool compare_lists(Arena *a, FailureField field, Strings expected, Strings observed, Failure *mismatch)
{
    const char *expected_text = strlist_join(a, &expected, "\n"), *observed_text = strlist_join(a, &observed, "\n");
    return g_str_equal(expected_text, observed_text) || set_mismatch(mismatch, field, expected_text, observed_text);
}

/* The caller compares the error message, whose syntax depends on the source of `e`. */
static bool compare_response(Arena *a, const Expect *e, const Response *response, bool message_differs,
                             Failure *mismatch)
{
    bool rejected = response->kind == RESPONSE_ERROR;
    const char *expected_error = e->message ? e->message : e->pattern ? e->pattern : "a refusal";
    if (e->kind != EXPECT_COMPLETED && rejected != (e->kind == EXPECT_ERROR)) {
        mismatch->expected_success = rejected;
        return set_mismatch(mismatch, FIELD_OUTCOME, rejected ? SUCCESS_TEXT : expected_error,
                            rejected ? response->message : SUCCESS_TEXT);
    }
    if (e->kind == EXPECT_ERROR && message_differs)
        return set_mismatch(mismatch, FIELD_MESSAGE, expected_error, response->message);
    if (e->kind == EXPECT_ERROR && e->sqlstate && g_strcmp0(e->sqlstate, response->sqlstate) != 0) {
        mismatch->error_message = response->message;
        return set_mismatch(mismatch, FIELD_SQLSTATE, e->sqlstate, response->sqlstate);
    }
    Strings lines = e->kind == EXPECT_ROWS ? expected_rows_format(a, e, response) : (Strings){};
    if (e->kind == EXPECT_ROWS && !expected_rows_match(a, &e->rows, &lines))
        return set_mismatch(mismatch, FIELD_ROWS, strlist_join(a, &e->rows, "\n"), strlist_join(a, &lines, "\n"));
    size_t row_count = response_count_rows(response), variable_count = expect_list_variables(a, e).len;
    if (e->kind == EXPECT_VALUE && (row_count != 1 || response->column_count != variable_count))
        return set_mismatch(mismatch, FIELD_ROWS,
                            variable_count == 1 ? "one value"
                                                : arena_printf(a, "one row of %zu values", variable_count),
                            arena_printf(a, "%zu values", response->cells.len));
    row_count = row_count ? row_count : response->affected_rows;
    if (e->has_count && row_count != e->count)
        return set_mismatch(mismatch, FIELD_ROWS, arena_printf(a, "%zu rows", e->count),
                            arena_printf(a, "%zu rows", row_count));
    return !e->has_notices || compare_lists(a, FIELD_NOTICES, e->notices, get_compared_notices(a, response), mismatch);
}

bool compare_with_expectation(Arena *a, const Expect *e, const Response *response, Failure *mismatch)
{
    const char *displayed = arena_printf(a, "%s%s", ERROR_PREFIX, response->message ? response->message : "");
    bool matches = (!e->message || g_str_equal(str_trim(a, displayed), e->message))
                   && (!e->pattern || g_regex_match_simple(e->pattern, displayed, G_REGEX_DOLLAR_ENDONLY, 0));
    return compare_response(a, e, response, !matches, mismatch);
}

bool compare_with_prediction(Arena *a, const Prediction *p, const Response *response, Failure *mismatch)
{
    unsigned unpredicted = p->unpredicted | response->unpredicted;
    bool compares_error = response->kind == RESPONSE_ERROR && p->message && !(unpredicted & UNPREDICTED_MESSAGE);
    Expect e = {.kind = p->outcome == OUTCOME_REJECT ? EXPECT_ERROR : EXPECT_OK,
                .message = p->unpredicted & UNPREDICTED_MESSAGE ? nullptr : p->message,
                .sqlstate = compares_error ? p->sqlstate : nullptr,
                .has_notices = !(unpredicted & UNPREDICTED_NOTICES),
                .notices = p->notices};
    return compare_response(a, &e, response, compares_error && !message_matches(p->message, response->message),
                            mismatch);
}

Record build_check_record(const Step *conn_step, const char *sql, Expect expect)
{
    Step step = {.sql = sql, .connection = conn_step->connection, .other_database = conn_step->other_database};
    return (Record){.step = step, .expect = expect, .part = PART_CHECK};
}

Record *failure_add_assertion(Arena *a, Failure *failure, const Step *conn_step, const char *sql, Expect expect)
{
    vec_push(a, &failure->reproducer.assertions, build_check_record(conn_step, sql, expect));
    return &vec_last(&failure->reproducer.assertions);
}

Record build_flags_record(Arena *a, const Step *conn_step, const StatementInfo *job, uint32_t flags)
{
    Strings names = flags_get_names(a, flags);
    strlist_sort(&names);
    const char *sql = arena_printf(a, "SELECT DISTINCT unnest(f.flags) %s", format_fragments_clause(a, job));
    return build_check_record(conn_step, sql, (Expect){EXPECT_ROWS, .types = "T", .rows = names, .sorted = true});
}

Expect expect_one_row(Arena *a, const char *row, unsigned attempts)
{
    Expect e = {.kind = EXPECT_ROWS, .types = "T", .attempts = attempts, .backoff = 0.25};
    vec_push(a, &e.rows, row);
    return e;
}

/* sqllogictest collapses whitespace in a pattern to single spaces, so all other whitespace is escaped. */
static const char *build_error_pattern(Arena *a, const Execution *run, const char *text)
{
    Text pattern = {.arena = a};
    text_add_char(&pattern, '^');
    const char *const wildcards[][2] = {{"{id}", "\\d+"}, {run->database, "\\w+"}, {run->kafka, "\\S+"}};
    for (const char *cursor = text; *cursor;) {
        size_t index = 0, space_count = strspn(cursor, " ");
        while (index < COUNT(wildcards) && !(wildcards[index][0] && g_str_has_prefix(cursor, wildcards[index][0])))
            index++;
        if (index < COUNT(wildcards)) {
            text_add(&pattern, wildcards[index][1]);
            cursor += strlen(wildcards[index][0]);
        } else if (space_count > 1) {
            /* The caret's column depends on the length of the expanded placeholders. */
            text_printf(&pattern, cursor[space_count] == '^' ? "\\x20+" : "\\x20{%zu}", space_count);
            cursor += space_count;
        } else {
            unsigned char c = *cursor++;
            bool is_special = strchr("\\.+*?()|[]{}^$", c);
            text_printf(&pattern, c == '\n' ? "\\n" : c < ' ' ? "\\x%02x" : is_special ? "\\%c" : "%c", c);
        }
    }
    text_add_char(&pattern, '$');
    return text_str(&pattern);
}

Expect expect_rejection(Arena *a, const Execution *run, const char *sqlstate, const char *message)
{
    Expect e = {.kind = EXPECT_ERROR, .sqlstate = sqlstate};
    if (!message)
        return e;
    const char *text = arena_printf(a, "%s%s", ERROR_PREFIX, message);
    bool varies = strstr(text, "{id}") || strstr(text, run->database) || (run->kafka && strstr(text, run->kafka));
    if (varies || strstr(text, "\n\n\n") || strchr(text, '\r'))
        e.pattern = build_error_pattern(a, run, text);
    else
        e.message = str_trim(a, text);
    return e;
}

Expect expect_observation(Arena *a, const Execution *run, const Observation *result, bool with_rows)
{
    const Response *response = &result->response;
    const Prediction *p = &result->prediction;
    Expect e = {.kind = EXPECT_OK};
    if (response->kind == RESPONSE_ERROR) {
        /* A prediction marks the variable numbers. Without one, treat fragment and relation IDs as variable. */
        bool predicted = p->outcome == OUTCOME_REJECT && p->message && message_matches(p->message, response->message);
        const char *masked =
            str_replace_regex(a, response->message, "\\b(fragment|id|found:|database|job) \\d+", "\\1 {id}");
        e = expect_rejection(a, run, response->sqlstate, predicted ? p->message : masked);
    } else if (with_rows) {
        e = (Expect){.kind = EXPECT_ROWS, .sorted = !result->has_order};
        e.types = str_move(a, g_strnfill(MAX(response->column_count, 1), 'T'));
        e.rows = response_format_rows(a, response, e.sorted);
    }
    e.notices = get_compared_notices(a, response);
    e.has_notices = e.notices.len;
    return e;
}
