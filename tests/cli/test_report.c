#include "harness/script/slt.h"
#include "tests/cli/program.h"

#define SPECIAL_CHARACTERS "<script>&\\\"|`` ```\\u0001"
#define ORDER_CASE(table)                                                      \
    SLT_MAGIC "1\n# kind: mismatch\n# field: order\n# expected: public." table \
              " -> public.b\n# observed: public.b -> "                         \
              "public." table "\n\nstatement ok\nCREATE TABLE " table " (\"<script> ```\" int)\n"

static void write_run(void **state, const char *directory, const char *shard, const char *findings)
{
    scratch_write_file(
        arena_printf(*state, "%s/summary.json", directory),
        arena_printf(
            *state,
            "{\"format\": 1, \"target\": \"test\", \"release\": \"main\", \"seed\": 7, \"seconds\": 1.5, "
            "\"compared\": 10, \"shard\": {%s}, \"oracle_rules\": {\"met\": 2, \"missed\": 0}, \"findings\": [%s]}",
            shard, findings));
}

#define FINDING(known)                                                                                                \
    "{\"kind\": \"mismatch\", \"title\": \"" SPECIAL_CHARACTERS "\", \"path\": \"findings/x.slt\", \"known\": " known \
    ", \"hits\": 2, \"reproduce\": \"rwconform replay --kafka k:1 'findings/x.slt'\"}"

static void write_shards(void **state)
{
    write_run(state, "night/1", "\"index\": 1, \"count\": 2", FINDING("true"));
    write_run(state, "night/2", "\"index\": 2, \"count\": 2", FINDING("false"));
    scratch_write_file("night/1/findings/x.slt", ORDER_CASE("a"));
    scratch_write_file("night/2/findings/x.slt", ORDER_CASE("other"));
}

static void test_equal_findings_merge_and_counts_are_summed(void **state)
{
    write_shards(state);
    /* Neither a directory passed twice nor an earlier report may be counted again. */
    expect_status(state, 1, "report --out night/report night");
    ProgramResult result = expect_status(state, 1, "report --out night/report night night/1");
    assert_contains(result.out, "1 new finding. 2 runs, 20 statements compared");
    assert_contains(result.out, "rwconform replay --kafka k:1 'night/report/findings/x.slt'\n");
    assert_string_equal(read_contents(state, "night/report/findings/x.slt"), ORDER_CASE("other"));

    json_auto_t *summary = json_load_file("night/report/summary.json", 0, nullptr);
    int seed = 0, compared = 0, hits = 0, known = 1, covered = 0;
    assert_int_equal(json_unpack(summary, "{si si s[{si sb}!] s{si}}", "seed", &seed, "compared", &compared, "findings",
                                 "hits", &hits, "known", &known, "oracle_rules", "met", &covered),
                     0);
    assert_memory_equal(((int[]){seed, compared, hits, known, covered}), ((int[]){7, 20, 4, 0, 4}), 5 * sizeof(int));
}

static void test_markup_is_escaped(void **state)
{
    write_shards(state);
    expect_status(state, 1, "report --out r night");
    const char *html = read_contents(state, "r/report.html"), *xml = read_contents(state, "r/junit.xml"),
               *md = read_contents(state, "r/report.md");
    assert_null(strstr(html, "<script"));
    assert_contains(html, "public.<mark>other</mark> -&gt; public.<mark>b</mark>");
    assert_int_equal(count_occurrences(html, "class=\"edge differs\""), 2);
    assert_contains(html, "Oracle rules: 1 of 2 covered");

    g_autoptr(GMarkupParseContext) parser = g_markup_parse_context_new(&(GMarkupParser){}, 0, nullptr, nullptr);
    assert_true(g_markup_parse_context_parse(parser, xml, -1, nullptr)
                && g_markup_parse_context_end_parse(parser, nullptr));
    assert_contains(xml, "message=\"&lt;script&gt;&amp;&quot;|`` ```\uFFFD\"");
    assert_contains(xml, "tests=\"3\" failures=\"1\" errors=\"0\"");

    assert_contains(md, "| \\<script\\>\\&\"\\|\\`\\` \\`\\`\\`  | 4 |\n");
    assert_contains(md, "````sql\nCREATE TABLE other");
}

static void test_missing_shard_makes_report_incomplete(void **state)
{
    write_run(state, "night/2", "\"index\": 2, \"count\": 3", "");
    expect_failure(state, 3, "report night", "Missing shard 1/3, 3/3 of seed 7");
    assert_contains(read_contents(state, "rwconform-report/junit.xml"), "errors=\"1\"");
    expect_status(state, 0, "report --partial night");
}

static void test_known_findings_do_not_fail_report(void **state)
{
    write_run(state, "run", "", FINDING("true"));
    scratch_write_file("run/findings/x.slt", ORDER_CASE("a"));
    expect_output(state, 0, "report run",
                  "No new findings. 1 run, 10 statements compared, 0 unknown, 1 known finding.");
}

static void test_invalid_directories_are_rejected_without_data_loss(void **state)
{
    write_run(state, "run", "", "");
    const char *before = read_contents(state, "run/summary.json");
    expect_failure(state, 2, "report --out run run", "contains a run");
    assert_string_equal(read_contents(state, "run/summary.json"), before);

    scratch_write_file("newer/summary.json", "{\"format\": 2}");
    scratch_write_file("cut/summary.json", "{\"format\": 1,\n\"tar");
    scratch_write_file("empty/other.txt", "");
    write_run(state, "outside", "", "{\"kind\": \"crash\", \"title\": \"t\", \"path\": \"../run/summary.json\"}");
    expect_failure(state, 2, "report newer", "has format 2, but this rwconform reads up to 1");
    expect_failure(state, 2, "report cut", "cut/summary.json:2: ");
    expect_failure(state, 2, "report gone", "gone");
    expect_failure(state, 2, "report outside", "outside its directory");
    expect_failure(state, 3, "report empty", "empty contains no run");
}

int main()
{
    const struct CMUnitTest tests[] = {
        scratch_test(test_equal_findings_merge_and_counts_are_summed),
        scratch_test(test_markup_is_escaped),
        scratch_test(test_missing_shard_makes_report_incomplete),
        scratch_test(test_known_findings_do_not_fail_report),
        scratch_test(test_invalid_directories_are_rejected_without_data_loss),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
