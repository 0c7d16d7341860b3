/* Property tests on seeded mutations of the recorded statements. */
#include "sql/lexer.h"
#include "tests/oracle/answers.h"
#include "tests/oracle/session.h"

#include <glob.h>

constexpr unsigned ROUNDS = 6;

static size_t generate_random_index(uint64_t *state, size_t bound)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (*state >> 33) % bound;
}

/* Replaces up to three tokens of `sql` with up to three tokens of `donor`. */
static const char *splice_tokens(Arena *a, uint64_t *state, const char *sql, const char *donor)
{
    const char *texts[] = {sql, donor};
    uint32_t start[2], end[2];
    for (size_t i = 0; i < COUNT(texts); i++) {
        LexResult lexed = lex_sql(a, texts[i], strlen(texts[i]));
        size_t first = generate_random_index(state, lexed.tokens.len), last = first + generate_random_index(state, 4);
        start[i] = lexed.tokens.items[first].start;
        end[i] = lexed.tokens.items[last < lexed.tokens.len ? last : lexed.tokens.len - 1].start;
    }
    return arena_printf(a, "%.*s %.*s %s", (int)start[0], sql, (int)(end[1] - start[1]), donor + start[1],
                        sql + end[0]);
}

static void check_statement(Cluster *c, const char *sql)
{
    Prediction preview = oracle_preview(c->session, &c->arena, sql, strlen(sql)), p = run_sql(c, sql);
    bool same = preview.outcome == p.outcome
                && strcmp(format_prediction(&c->arena, &preview), format_prediction(&c->arena, &p)) == 0;
    bool explained = (p.outcome != OUTCOME_UNKNOWN && !p.unpredicted) || p.reason;
    if (!same || !explained || p.diagnostic.offset > strlen(sql))
        fail_msg("%s: %s", !same ? "preview differs from run" : !explained ? "no reason" : "offset out of range", sql);
}

static void test_preview_matches_run_and_unknown_has_reason(void **)
{
    glob_t files;
    assert_int_equal(glob("tests/oracle/answers/*.txt", 0, nullptr, &files), 0);
    for (uint64_t round = 0; round < ROUNDS * files.gl_pathc; round++) {
        CLUSTER(c, round % 2 ? RELEASE_3_2_0_ALPHA : round / 2 % RELEASE_COUNT);
        uint64_t state = round;
        Entries entries = read_entries(&c.arena, files.gl_pathv[round / ROUNDS]);
        vec_each (entry, &entries) {
            const char *sql = text_str(&entry->sql),
                       *donor = text_str(&entries.items[generate_random_index(&state, entries.len)].sql);
            const char *mutant = splice_tokens(&c.arena, &state, sql, donor);
            if (!strchr(mutant, ';'))
                check_statement(&c, mutant);
            check_statement(&c, sql);
        }
    }
    globfree(&files);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_preview_matches_run_and_unknown_has_reason)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
