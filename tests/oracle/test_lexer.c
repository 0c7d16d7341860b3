#include "common/text.h"
#include "sql/header.h"
#include "sql/quote.h"
#include "tests/testing.h"

/* `expected` is the token values joined by `|`, followed by `error@offset` if lexing fails. */
static void expect_tokens(const char *sql, const char *expected)
{
    Arena a = {};
    Text t = {.arena = &a};
    LexResult lexed = lex_sql(&a, sql, strlen(sql));
    for (size_t i = 0; i + 1 < lexed.tokens.len; i++)
        text_printf(&t, "%s|", lexed.tokens.items[i].value);
    if (lexed.error)
        text_printf(&t, "%s@%u", lexed.error, lexed.error_offset);
    assert_string_equal(text_str(&t), expected);
    arena_free(&a);
}

static void expect_statements(const char *file, const char *expected)
{
    Arena a = {};
    Text t = {.arena = &a};
    Splitter s = {.text = file, .len = strlen(file)};
    for (StatementSpan span; split_next_statement(&s, &span);)
        text_printf(&t, "%zu:%.*s|", span.line, (int)span.len, file + span.start);
    assert_string_equal(text_str(&t), expected);
    arena_free(&a);
}

static void test_operator_is_longest_match_before_comment(void **)
{
    expect_tokens("a->b a->>b a- >b a->/*x*/b a-->b", "a|->|b|a|->>|b|a|-|>|b|a|->|b|a|");
    expect_tokens("a<-1 a=+-1 a@-1 x::int", "a|<|-|1|a|=|+|-|1|a|@-|1|x|::|int|");
}

static void test_identifiers_and_strings_are_unquoted(void **)
{
    expect_tokens("Ab \"Ab\" \"a\"\"b\" 'it''s' $x$a;b$x$ E'\\x41\\u00e9\\n\\''", "ab|Ab|a\"b|it's|a;b|Aé\n'|");
    expect_tokens("1E3 0XfF 5. .5 t.c", "1e3|0xfF|5.|.5|t|.|c|");
}

static void test_error_offset_matches_server(void **)
{
    expect_tokens("a 5s", "a|trailing junk after numeric literal@3");
    expect_tokens("a \"b", "a|Expected close delimiter '\"' before EOF.@4");
    expect_tokens("a /* /* */", "a|Unexpected EOF while in a multi-line comment@10");
    expect_tokens("$q$ a", "Unterminated dollar-quoted string at or near \"q\"@5");
    expect_tokens("E'\\u12'", "invalid unicode sequence: must be \\uXXXX or \\UXXXXXXXX@7");
}

static void test_splitter_handles_bom_crlf_and_comments(void **)
{
    expect_statements("\xEF\xBB\xBF-- a;\r\n\\c dev\r\nFLUSH;;\r\n/* ; */ SELECT ';' -- x\r\n;\r\nWAIT\r\n",
                      "3:FLUSH|4:SELECT ';'|6:WAIT|");
    expect_statements("a 5s; b (; c 'x; d", "1:a 5s|1:b (|1:c 'x; d|");
    expect_statements("a; /* b; c", "1:a|1:/* b; c|");
}

static void test_header_has_kind_and_name(void **)
{
    static const char *const CASES[][3] = {
        {"CREATE UNIQUE INDEX IF NOT EXISTS i ON t (a)", "create-index", "i"},
        {"CREATE TEMPORARY SOURCE public.s (a INT)", "create-temporary-source", "public.s"},
        {"CREATE SINK \"K\" INTO t FROM m", "create-sink-into", "\"K\""},
        {"ALTER MATERIALIZED VIEW s1.m SET PARALLELISM = 2", "alter-set-parallelism", "s1.m"},
        {"EXPLAIN (BACKFILL) CREATE MATERIALIZED VIEW \"select\" AS SELECT 1", "explain", "\"select\""},
        {"SET SESSION background_ddl = true", "set-background_ddl", ""},
        {"DROP", "drop-", ""},
    };
    Arena a = {};
    for (size_t i = 0; i < COUNT(CASES); i++) {
        StatementHeader h = header_parse(&a, CASES[i][0], strlen(CASES[i][0]));
        const char *name = header_get_name_part(&h, 0);
        assert_string_equal(header_format_kind(&a, &h), CASES[i][1]);
        assert_string_equal(name ? sql_quote_name(&a, header_get_name_part(&h, 1), name) : "", CASES[i][2]);
    }
    arena_free(&a);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_operator_is_longest_match_before_comment),
        cmocka_unit_test(test_identifiers_and_strings_are_unquoted),
        cmocka_unit_test(test_error_offset_matches_server),
        cmocka_unit_test(test_splitter_handles_bom_crlf_and_comments),
        cmocka_unit_test(test_header_has_kind_and_name),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
