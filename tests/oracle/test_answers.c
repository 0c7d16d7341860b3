/* Compares predictions with responses recorded from a real server. Arguments select files; the default is all. */
#include "oracle/oracle.h"
#include "tests/oracle/answers.h"
#include "tests/testing.h"

#include <glob.h>

static const char *remove_lines_with_prefix(Arena *a, const char *response, const char *prefix)
{
    Text kept = {.arena = a};
    for (size_t len; *response; response += len) {
        len = strcspn(response, "\n") + 1;
        if (strncmp(response, prefix, strlen(prefix)) != 0)
            text_add_n(&kept, response, len);
    }
    return text_str(&kept);
}

static bool matches_recording(Arena *a, const Entry *entry, Release release, const Prediction *p)
{
    static const struct {
        UnpredictedField part;
        const char *prefix;
    } PARTS[] = {{UNPREDICTED_ORDER, "order:"},
                 {UNPREDICTED_FLAGS, "flags:"},
                 {UNPREDICTED_NOTICES, "notice:"},
                 {UNPREDICTED_MESSAGE, "|"}};
    if (p->outcome == OUTCOME_UNKNOWN ? entry->marker != '?' : p->unpredicted && entry->marker == '>')
        return false;
    const char *predicted = format_prediction(a, p), *recorded = text_str(entry->responses[release]);
    for (size_t i = 0; i < COUNT(PARTS); i++) {
        if (p->unpredicted & PARTS[i].part) {
            predicted = remove_lines_with_prefix(a, predicted, PARTS[i].prefix);
            recorded = remove_lines_with_prefix(a, recorded, PARTS[i].prefix);
        }
    }
    return p->outcome == OUTCOME_UNKNOWN || message_matches(predicted, recorded);
}

static Prediction predict_response(OracleSession *session, Arena *a, const char *sql)
{
    Prediction p = oracle_run(session, a, sql, strlen(sql));
    const char *drop = get_probe_drop_sql(sql);
    if (drop && p.outcome != OUTCOME_REJECT)
        (void)oracle_run(session, a, drop, strlen(drop));
    if (!drop)
        p.flags = 0;
    if (!drop && p.statement.kind != STATEMENT_EXPLAIN)
        p.order.len = 0;
    /* The server cannot print an order with an edge at a source. */
    const char *explain = arena_printf(a, "EXPLAIN (BACKFILL, FORMAT DOT) %s", sql);
    if (drop && p.order.len && oracle_preview(session, a, explain, strlen(explain)).outcome == OUTCOME_REJECT)
        p.order.len = 0;
    return p;
}

/* Statements that were not recorded on `release` are skipped, since its server never executed them. */
static size_t count_mismatches(Arena *a, const char *path, const Entries *entries, Release release)
{
    Oracle *oracle = oracle_new((OracleConfig){.release = release});
    OracleSession *session = oracle_connect(oracle, nullptr);
    size_t mismatch_count = 0;
    vec_each (entry, entries) {
        if (!entry->responses[release])
            continue;
        Prediction p = predict_response(session, a, text_str(&entry->sql));
        if (matches_recording(a, entry, release, &p))
            continue;
        mismatch_count++;
        printf("%s:%zu: %s\n-- server %s\n%s-- oracle%s%s\n%s\n", path, entry->line, text_str(&entry->sql),
               release_get_name(release), text_str(entry->responses[release]), p.reason ? ", unpredicted because " : "",
               p.reason ? p.reason : "", format_prediction(a, &p));
    }
    oracle_free(oracle);
    return mismatch_count;
}

static void test_predictions_match_recorded_responses(void **state)
{
    const char *path = *state;
    Arena a = {};
    Entries entries = read_entries(&a, path);
    size_t mismatch_count = 0;
    for (Release release = 0; release < RELEASE_COUNT; release++)
        mismatch_count += count_mismatches(&a, path, &entries, release);
    vec_each (entry, &entries) {
        bool is_recorded = false;
        for (Release release = 0; release < RELEASE_COUNT; release++)
            is_recorded |= entry->responses[release] != nullptr;
        if (!is_recorded)
            fail_msg("%s:%zu: the statement has no recorded response", path, entry->line);
    }
    arena_free(&a);
    assert_int_not_equal(entries.len, 0);
    assert_int_equal(mismatch_count, 0);
}

int main(int argc, char **argv)
{
    glob_t all;
    if (glob("tests/oracle/answers/*.txt", 0, nullptr, &all) != 0)
        return 1;
    char **paths = argc > 1 ? argv + 1 : all.gl_pathv;
    int failed = 0;
    for (; *paths; paths++) {
        const struct CMUnitTest tests[] = {
            cmocka_unit_test_prestate(test_predictions_match_recorded_responses, *paths)};
        failed |= cmocka_run_group_tests_name(*paths, tests, nullptr, nullptr);
    }
    globfree(&all);
    return failed;
}
