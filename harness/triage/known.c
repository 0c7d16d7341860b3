#include "harness/triage/known.h"

#include "harness/base/strutil.h"
#include "harness/target/order.h"

bool corpus_open(Arena *a, const char **corpus, bool may_be_absent, Findings *findings, GError **error)
{
    if (*corpus && !g_file_test(*corpus, G_FILE_TEST_IS_DIR)
        && (!may_be_absent || g_file_test(*corpus, G_FILE_TEST_EXISTS)))
        return error_set(error, STATUS_USAGE, "the corpus %s is not a directory", *corpus);
    *corpus = *corpus ? str_copy(a, *corpus) : str_move(a, cli_get_data_path("corpus"));
    return corpus_load(a, *corpus, findings, error);
}

const char *get_expected_error(Arena *a, const Expect *expect)
{
    const char *text = expect->message;
    if (expect->pattern) {
        text = str_replace(a, str_replace_regex(a, expect->pattern, "^\\^|\\$$", ""), "\\n", "\n");
        text = str_replace_regex(a, text, "\\\\x20(?:\\+|\\{\\d+\\})", "  ");
        text = str_replace_regex(a, str_replace_regex(a, text, "\\\\[dwS]\\+", "1"), "\\\\(.)", "\\1");
    }
    return text ? str_replace_regex(a, text, "^db error: ERROR: ", "") : nullptr;
}

/* Converts the rows of a DOT graph to one `before -> after` line for each edge. */
static const char *format_dot_edges(Arena *a, const char *rows)
{
    Edges edges = order_parse_edges(a, str_replace_regex(a, rows, "(?m)^\\s*\"(.*)\" -> \"(.*)\";$", "\\1 -> \\2"));
    Strings lines = order_format_edges(a, &edges);
    return strlist_join(a, &lines, "\n");
}

/* A .slt file asserts an order or flags as rows, and an error as sqllogictest prints it. */
static void convert_assertion_failure(Arena *a, const Record *record, Failure *failure)
{
    if (failure->field == FIELD_ROWS && str_has_prefix(record->step.sql, EXPLAIN_ORDER)) {
        failure->field = FIELD_ORDER;
        failure->expected = format_dot_edges(a, failure->expected);
        failure->observed = format_dot_edges(a, failure->observed);
    } else if (failure->field == FIELD_ROWS && record->part == PART_CHECK
               && strstr(record->step.sql, "unnest(f.flags)")) {
        failure->field = FIELD_FLAGS;
    } else if ((failure->field == FIELD_OUTCOME || failure->field == FIELD_MESSAGE)
               && get_expected_error(a, &record->expect)) {
        /* sqllogictest trims the text. */
        bool has_newline = g_str_has_suffix(failure->observed, "\n");
        failure->expected = arena_printf(a, "%s%s", get_expected_error(a, &record->expect), has_newline ? "\n" : "");
    }
}

/* Returns the steps up to the one that `failure` is about. Flags belong to the CREATE before their query. */
static Script list_steps_until(Arena *a, const Script *script, const Failure *failure)
{
    Script prefix = *script;
    prefix.records.len = failure->position.record;
    prefix = script_strip_expectations(a, &prefix);
    const Record *failing = &script->records.items[failure->position.record];
    if (failure->field != FIELD_FLAGS || failing->part == PART_CASE)
        vec_push(a, &prefix.records, (Record){.step = failing->step});
    return prefix;
}

Finding *find_accepted_change(Arena *a, const Triage *t, const Script *script, Failure *failure)
{
    const Record *record = &script->records.items[failure->position.record];
    bool is_assertion = record->expect.kind != EXPECT_ORACLE && failure->kind == FAILURE_MISMATCH;
    if (is_assertion)
        convert_assertion_failure(a, record, failure);
    Script steps = list_steps_until(a, script, failure);
    if (!is_assertion)
        triage_attribute_mismatch(a, t, &steps, failure);
    /* The failure as a run reports it that models each release. A file does not say which release it asserts. */
    Failure *by_release[RELEASE_COUNT] = {};
    vec_each (f, t->known) {
        if ((*f)->status != FINDING_INTENDED)
            continue;
        if (failure_matches(&(*f)->failure, failure))
            return *f;
        Triage modeled = {.target = t->target, .release = t->target->release, .timeout = t->timeout};
        const char *name = script_get_header(&(*f)->script, "judged-as");
        if (!is_assertion || (name && !release_parse_name(name, &modeled.release)))
            continue;
        Failure **attributed = &by_release[modeled.release];
        if (!*attributed) {
            *attributed = arena_copy(a, failure, sizeof *failure);
            triage_attribute_mismatch(a, &modeled, &steps, *attributed);
            /* Only the checkers can tell a planner change from a bug in the order or the flags. */
            Reproduction rerun;
            if (!(*attributed)->difference && (failure->field == FIELD_ORDER || failure->field == FIELD_FLAGS)
                && triage_reproduce(a, &modeled, &steps, nullptr, &rerun) && rerun.failure.field == failure->field)
                **attributed = rerun.failure;
        }
        if (failure_matches(&(*f)->failure, *attributed))
            return *f;
    }
    return nullptr;
}
