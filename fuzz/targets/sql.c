/* Fuzz target: passes arbitrary text to the oracle as a SQL file. */
#include "fuzz/targets/target.h"

#include "oracle/oracle.h"
#include "sql/lexer.h"

/* Predefined relations, so that a single-statement input can reference them. */
static const char *const SCHEMA[] = {
    "CREATE TABLE t (id INT PRIMARY KEY, a INT, s VARCHAR, ts TIMESTAMP, j JSONB, l INT[])",
    "CREATE TABLE u (id INT, a BIGINT, ts TIMESTAMPTZ, WATERMARK FOR ts AS ts - INTERVAL '5' SECOND) APPEND ONLY",
    "CREATE INDEX i ON t (a)",
    "CREATE VIEW v AS SELECT id, a FROM t",
    "CREATE SOURCE src (id INT, a INT) WITH (connector = 'datagen')",
};

void fuzz_sql(FuzzIteration *t, Bytes input)
{
    Oracle *oracle = oracle_new((OracleConfig){.release = RELEASE_NEWEST});
    OracleSession *session = oracle_connect(oracle, nullptr);
    for (size_t i = 0; i < COUNT(SCHEMA); i++)
        if (oracle_run(session, t->arena, SCHEMA[i], strlen(SCHEMA[i])).outcome != OUTCOME_ACCEPT)
            fuzz_fail(t, "the schema is not accepted\n%s", SCHEMA[i]);

    Splitter splitter = {.text = (const char *)input.data, .len = input.len};
    size_t end = 0;
    for (StatementSpan span; !t->violation && split_next_statement(&splitter, &span); end = span.start + span.len) {
        if (span.start < end || !span.len || span.start + span.len > input.len) {
            fuzz_fail(t, "a statement lies outside the file or inside another");
            break;
        }
        /* An unterminated copy lets ASan detect a read past the end of the statement. */
        const char *sql = arena_copy(t->arena, splitter.text + span.start, span.len);
        Prediction preview = oracle_preview(session, t->arena, sql, span.len);
        Prediction p = oracle_run(session, t->arena, sql, span.len);
        fuzz_record_prediction(t, sql, span.len, &p, true);
        /* Exercise the path for deployed definitions, which exist even if the model rejects them. */
        if (p.outcome != OUTCOME_ACCEPT && span.len % 2)
            oracle_assume(session, sql, span.len);
        if (preview.outcome != p.outcome || preview.flags != p.flags || preview.order.len != p.order.len)
            fuzz_fail(t, "a preview differs from the run that follows it\n%.*s", (int)span.len, sql);
    }
    oracle_free(oracle);
}
