/* Tests the safety guard on generated spellings of statements whose effect is known by construction. */
#include "common/text.h"
#include "generators/generator.h"
#include "harness/base/strutil.h"
#include "harness/executor/guard.h"
#include "harness/script/sessions.h"
#include "tests/scratch.h"

typedef enum Effect { HARMLESS, NEEDS_DISPOSABLE, FORBIDDEN, EFFECT_COUNT } Effect;

/* Tokens are separated by spaces. An uppercase word is a keyword, `@x` an identifier, `#x` a string and `~x` either of
 * them; `+` is a space in a string. The case's database is `own`, and the user's is `dev`. */
static const char *const TEMPLATES[EFFECT_COUNT] = {
    [HARMLESS] = "SELECT 1|SELECT #;+DROP+DATABASE+dev|SELECT #set_config(1) , @length ( #a )|FLUSH|SHOW TABLES|"
                 "SET @background_ddl = FALSE|SET SESSION @search_path TO @dev , @public|SET TIME ZONE #UTC|"
                 "USE @own|USE @own_other|SET @database TO ~own|SET SESSION @database = ~own_other|"
                 "SELECT * FROM @own_other . @public . @t|SELECT @public . @t . @v FROM @public . @t|"
                 "SELECT * FROM @t JOIN @u ON @public . @t . @v = 1 WHERE 1 IS DISTINCT FROM @public . @u . @v|"
                 "WITH @c ( @x ) AS ( SELECT 1 ) SELECT * FROM @c AS @d ( @y ) , ( VALUES ( 1 ) ) @e ( @z )|"
                 "SELECT @pg_catalog . @abs ( 1 ) , CAST ( 1 AS NUMERIC ( 3 ) )|DROP TABLE @orders CASCADE|"
                 "EXPLAIN DELETE FROM @t|EXPLAIN ( VERBOSE ) CREATE MATERIALIZED VIEW @m ( @a ) AS SELECT 1|"
                 "COMMENT ON TABLE @t IS #USE+dev",
    [NEEDS_DISPOSABLE] =
        "RECOVER|KILL #1:2|CANCEL JOBS 1|BACKUP|DELETE META SNAPSHOT 1|ALTER FRAGMENT 1 SET PARALLELISM = 1|WAIT|"
        "ALTER SYSTEM SET @barrier_interval_ms TO 5|EXPLAIN ALTER SYSTEM SET @pause_on_next_bootstrap = #true|"
        "EXPLAIN ANALYZE DELETE FROM @t|EXPLAIN ( ANALYZE ) SELECT 1|EXPLAIN ANALYZE ID 7|INSERT INTO @t ( @a ) VALUES "
        "( 1 )|"
        "WITH @c AS ( DELETE FROM @t RETURNING * ) SELECT * FROM @c|WITH @c AS ( SELECT 1 ) UPDATE @t SET @a = 1|"
        "PREPARE @p ( INT ) AS DELETE FROM @t|EXECUTE @p ( 1 )|GRANT ALL ON TABLE @t TO @bob|"
        "CREATE SINK @k FROM @t WITH ( @connector = 'blackhole' )|ALTER DATABASE @own SET @checkpoint_frequency = 2",
    [FORBIDDEN] =
        "USE @dev|USE @own_others|USE @own . @dev|USE \"OWN\"|SET @database TO ~dev|SET LOCAL @database = ~dev|SET "
        "\"DataBase\" TO ~dev|"
        "SET @database TO DEFAULT|RESET @database|SET CHARACTERISTICS @database TO ~dev|SET @database = ~dev , ~own|"
        "SET LOCAL TRANSACTION @database = ~dev|DROP DATABASE @dev|DROP DATABASE IF EXISTS @own , @dev|CREATE DATABASE "
        "@x|"
        "ALTER DATABASE @dev OWNER TO @own|ALTER DATABASE @own RENAME TO @x|REVOKE ALL ON DATABASE @own , @dev FROM "
        "@bob|"
        "GRANT CONNECT ON DATABASE @dev TO @bob|DROP SCHEMA @dev . @public CASCADE|DROP TABLE @dev . @public . @orders|"
        "DELETE FROM @dev . @public . @orders|INSERT INTO @dev . @public . @orders VALUES ( 1 )|UPDATE @dev . @public "
        ". @orders SET @a = 1|"
        "SELECT * FROM @t JOIN @u ON TRUE , @dev . @public . @orders|SELECT DISTINCT FROM @dev . @public . @orders|"
        "SELECT * FROM @t AS SELECT , @dev . @public . @orders|SELECT * FROM @tumble ( @dev . @public . @orders , @at "
        ", 1 )|"
        "SELECT ( SELECT 1 FROM ( @dev . @public . @orders JOIN @t ON TRUE ) )|"
        "CREATE MATERIALIZED VIEW @m AS WITH @c AS CHANGELOG FROM @dev . @public . @orders SELECT * FROM @c|"
        "CREATE SINK @k INTO @dev . @public . @orders FROM @t|SELECT @set_config ( #database , #dev , FALSE )|"
        "SELECT @pg_catalog . @pg_terminate_backend ( @pid ) FROM @t|SELECT * FROM @t , LATERAL @future_scan ( @a )|"
        "SELECT * FROM @mssql_query ( #host , #password ) AS @x ( @a )|SELECT @a AT TIME ZONE @ai_decide ( @b ) FROM "
        "@t|"
        "SELECT DISTINCT ON ( @a ) @future_call ( @b ) FROM @t|SELECT @app . @abs ( 1 )|"
        "CREATE TABLE @t ( @a INT AS @openai_embedding ( @b ) )|CREATE INDEX @i ON @t ( @future_call ( @a ) )|"
        "CREATE FUNCTION @f ( ) RETURNS INT LANGUAGE SQL AS #SELECT+ai_decide(1)|"
        "CREATE FUNCTION @f ( ) RETURNS INT LANGUAGE SQL AS #SELECT+*+FROM+dev.public.orders|"
        "CREATE FUNCTION @f ( ) RETURNS INT AS @f USING LINK #link|CREATE FUNCTION @f ( ) RETURNS INT LANGUAGE PYTHON "
        "AS #pass|"
        "CREATE USER @bob|ALTER USER @root WITH PASSWORD #x|DROP USER IF EXISTS @bob|DROP ROLE @bob|CREATE SECRET @s "
        "AS #x|"
        "CREATE CONNECTION @c WITH ( @type = #kafka )|CREATE SINK @k FROM @t WITH ( @connector = #jdbc )|"
        "CREATE SOURCE @s ( @a INT ) WITH ( @connector = #kafka , @properties . @bootstrap . @server = #elsewhere )|"
        "ALTER SYSTEM SET @backup_storage_url TO #s3://bucket|COPY @t FROM STDIN|PURGE EVERYTHING",
};

typedef struct Speller {
    Arena *arena;
    GRand *random;
    Text sql;
} Speller;

static const char *choose_alternative(Speller *s, const char *alternatives)
{
    Strings items = str_split(s->arena, alternatives, '|');
    return items.items[g_rand_int_range(s->random, 0, (int)items.len)];
}

static void add_token(Speller *s, const char *token)
{
    char kind = *token == '~' ? "@#"[g_rand_boolean(s->random)] : *token;
    if (kind == '#') {
        const char *format = choose_alternative(s, "'?'|'?'|E'?'|$$?$$|$a$?$a$");
        /* The guard reads only plain strings as the name of a database. */
        text_add(&s->sql, str_replace(s->arena, *token == '~' ? "'?'" : format, "?",
                                      str_replace(s->arena, token + 1, "+", " ")));
    } else if (kind == '@' && g_rand_boolean(s->random)) {
        text_add_quoted(&s->sql, token + 1, '"');
    } else if (kind == '@' || g_ascii_isupper(kind)) {
        for (token += kind == '@'; *token; token++)
            text_add_char(&s->sql, g_rand_boolean(s->random) ? g_ascii_tolower(*token) : g_ascii_toupper(*token));
    } else {
        text_add(&s->sql, token);
    }
}

static void add_statement(Speller *s, Effect effect)
{
    const char *prefix =
        effect == FORBIDDEN ? choose_alternative(s, " | | |EXPLAIN|EXPLAIN ANALYZE|PREPARE @p AS") : "";
    Strings tokens =
        str_split(s->arena, arena_printf(s->arena, "%s %s", prefix, choose_alternative(s, TEMPLATES[effect])), ' ');
    vec_each (token, &tokens) {
        text_add(&s->sql,
                 choose_alternative(
                     s, " | | | |\n|\t|\r\n| /**/| /* ' */| /* /* ; */ USE dev; */| --'; USE dev\n| -- $$ /*\n"));
        add_token(s, *token);
    }
}

static GuardDecision check_sql(Arena *a, const char *sql, bool disposable)
{
    Guard guard = {.database = "own", .disposable = disposable, .functions.arena = a};
    return guard_check_step(&guard, sql, STEP_LIFECYCLE, &(Prediction){.outcome = OUTCOME_UNKNOWN});
}

static void test_only_allowed_spellings_pass(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(15);
    size_t counts[EFFECT_COUNT] = {};
    for (size_t i = 0; i < 12'000; i++) {
        arena_reset(*state);
        Speller s = {*state, random, {.arena = *state}};
        Effect effect = i % EFFECT_COUNT;
        int statement_count = g_rand_int_range(random, 1, 4), position = g_rand_int_range(random, 0, statement_count);
        for (int j = 0; j < statement_count; j++) {
            text_add(&s.sql, j ? choose_alternative(&s, ";|;;| ;\n") : "");
            add_statement(&s, j == position ? effect : HARMLESS);
        }
        text_add(&s.sql, choose_alternative(&s, " |;|; -- end"));
        for (int disposable = 0; disposable < 2; disposable++) {
            GuardDecision decision = check_sql(*state, s.sql.data, disposable);
            if (!decision.reason != (effect <= (Effect)disposable))
                fail_msg("disposable=%d: %s: %s", disposable, decision.reason ? decision.reason : "sent", s.sql.data);
            if (decision.can_explain && (effect == FORBIDDEN || statement_count > 1))
                fail_msg("explained: %s", s.sql.data);
            counts[effect] += !decision.reason;
        }
    }
    assert_int_equal(counts[HARMLESS], 8000);
    assert_int_equal(counts[NEEDS_DISPOSABLE], 4000);
    assert_int_equal(counts[FORBIDDEN], 0);
}

static void test_text_that_tokenizers_may_split_differently_is_withheld(void **state)
{
    static const char *const TEXTS[] = {
        "SELECT 1 -- \r; USE dev",
        "SELECT 1 /*/ */",
        "SELECT 1 /* /* */* */ */",
        "SELECT 'a; USE dev",
        "SELECT \"a; USE dev",
        "SELECT $a$ 1",
        "SELECT 1 /* ; USE dev",
        "SELECT $é$ ' $é$; USE dev; SELECT '",
        "SELECT 1x; USE dev",
        "SELECT 1ai_decide(2)",
        "SELECT E'\\u1', ai_decide(2)",
        "USE\u00A0dev",
        "\fUSE dev",
        "SELECT 'a\\'; USE dev; --'",
        "SELECT E'a\\\\'; USE dev; --'",
        "SELECT a$$; USE dev; SELECT b$$",
        "\\c dev",
        "USE E'own\\0x'",
    };
    for (size_t i = 0; i < COUNT(TEXTS); i++)
        if (!check_sql(*state, TEXTS[i], true).reason)
            fail_msg("sent: %s", TEXTS[i]);
}

static void test_sql_function_is_callable_after_its_definition(void **state)
{
    Guard guard = {.database = "own", .disposable = true, .functions.arena = *state};
    static const char *const STEPS[][2] = {
        {"SELECT twice(1)", "it calls twice()"},
        {"CREATE FUNCTION twice(x int) RETURNS int LANGUAGE SQL AS 'SELECT abs(x) * 2'", nullptr},
        {"SELECT twice(1), public.twice(2)", nullptr},
        {"CREATE FUNCTION ai_decide(x int) RETURNS int LANGUAGE SQL RETURN x", nullptr},
        {"SELECT ai_decide('key', 'text')", "it calls ai_decide()"},
    };
    for (size_t i = 0; i < COUNT(STEPS); i++) {
        const char *reason = guard_check_step(&guard, STEPS[i][0], STEP_LIFECYCLE, &(Prediction){}).reason;
        if (STEPS[i][1])
            assert_contains(reason, STEPS[i][1]);
        else
            assert_null(reason);
    }
}

static void test_generated_steps_are_sent_to_disposable_server(void **state)
{
    for (uint64_t i = 0; i < 300; i++) {
        arena_reset(*state);
        GeneratedCase generated =
            generate_case(*state, choices_from_seed(15, i), (GeneratorConfig){.features = FEATURES_ALL});
        Guard guard = {.database = "own", .kafka = MODEL_KAFKA, .disposable = true, .functions.arena = *state};
        vec_each (step, &generated.script.steps) {
            const char *sql = expand_placeholders(*state, step->sql, guard.database, guard.kafka);
            const char *reason = guard_check_step(&guard, sql, step->role, &(Prediction){}).reason;
            /* These name another database, or combine a lexical error with a quoted semicolon. */
            bool may_be_withheld = g_str_has_prefix(sql, "SET database = ") || g_str_equal(sql, "CREATE SCHEMA a.b.c")
                                   || (strchr(sql, ';') && lex_sql(*state, sql, strlen(sql)).error);
            if (reason && !may_be_withheld)
                fail_msg("%s: %s", reason, sql);
        }
    }
}

int main()
{
    const struct CMUnitTest tests[] = {
        scratch_test(test_only_allowed_spellings_pass),
        scratch_test(test_text_that_tokenizers_may_split_differently_is_withheld),
        scratch_test(test_sql_function_is_callable_after_its_definition),
        scratch_test(test_generated_steps_are_sent_to_disposable_server),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
