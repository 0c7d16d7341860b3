/* The refresh options, and the other options of jobs. */
#include "generators/engine/state.h"

bool gen_expect_error(Gen *g)
{
    g->stmt.expects_error = true;
    return true;
}

static const Rule BAD_REFRESH[] = {
    RULE("refresh.zero", 4, F_NONE, "refresh.interval.sec = {0|'0'|000|'+0'}"),
    RULE("refresh.signed", 2, F_NONE, "refresh.interval.sec = {-5|+5}"),
    RULE("refresh.word", 2, F_NONE, "refresh.interval.sec = {abc|5s|1_000}"),
    RULE("refresh.not_a_number", 6, F_NONE,
         "refresh.interval.sec = {'-5'|'-0'|'+'|' 5'|'5s'|1.5|5.|.5|1e3|1E3|0x10|true|FALSE|''|'10 minutes'}"),
    RULE("refresh.too_large", 2, F_NONE, "refresh.interval.sec = {18446744073709551616|'99999999999999999999999x'}"),
    RULE("refresh.wrong_literal", 3, F_NONE, "refresh.interval.sec = {NULL|\"5\"|$$5$$|N'5'|X'05'}"),
    RULE("refresh.twice", 2, F_NONE,
         "refresh.interval.sec = 600, {refresh.interval.sec|\"refresh.interval.sec\"} = {600|60|NULL}"),
    RULE("refresh.wrong_key", 5, F_NONE,
         "{refresh|refresh_interval_sec|refresh.interval|\"Refresh\".interval.sec|refresh_mode|'refresh.interval.sec'} "
         "= {600|'10 minutes'}"),
    RULE("refresh.secret", 1, F_NONE, "refresh.interval.sec = SECRET nope"),
};
SYMBOL(bad_refresh, BAD_REFRESH);

/* A standalone job is dropped before its first refresh. A lifecycle test must observe several refreshes. */
static const Rule REFRESH[] = {
    RULE("refresh.long", 60, F_STANDALONE, "refresh.interval.sec = {600|86400|3600|60}"),
    RULE("refresh.short", 70, F_LIFECYCLE, "refresh.interval.sec = {1|1|1|2}"),
    RULE("refresh.idle", 6, F_LIFECYCLE, "refresh.interval.sec = 86400"),
    RULE("refresh.value_spelling", 6, F_STANDALONE, "refresh.interval.sec = {'600'|E'600'|0600|'+600'}"),
    RULE("refresh.key_spelling", 5, F_STANDALONE | F_QUOTED_NAMES,
         "{REFRESH.Interval.SEC|\"refresh.interval.sec\"|refresh . \"interval\" . sec} = 600"),
    RULE("refresh.limit", 3, F_BOUNDARIES,
         "refresh.interval.sec = "
         "{4294967296|9223372036854775807|9223372036854775808|18446744073709551|18446744073709552|"
         "18446744073709551615}"),
    RULE("refresh.bad", 14, F_BAD_OPTIONS, "@", gen_bad_refresh, gen_expect_error),
};
SYMBOL(refresh, REFRESH);

/* A rate limit of zero blocks the statement by design, so only a lifecycle test sets one, with background DDL. */
static const Rule JOB_OPTION[] = {
    RULE("option.none", 200, F_NONE, ""),
    RULE("option.trailing_comma", 2, F_DIALECT, ","),
    RULE("option.rate_limit", 10, F_JOB_OPTIONS, ", {backfill|backfill|source|dml|sink}_rate_limit = {1000|'100000'}"),
    RULE("option.rate_at_limit", 2, F_JOB_OPTIONS | F_BOUNDARIES,
         ", {backfill|source|dml|sink}_rate_limit = {2147483647|2147483648|4294967295}"),
    RULE("option.resource_group", 2, F_JOB_OPTIONS, ", resource_group = 'default'"),
    RULE("option.serverless_off", 1, F_JOB_OPTIONS, ", cloud.serverless_backfill_enabled = {false|'TRUE'|'no'}"),
    RULE("option.ignored", 1, F_JOB_OPTIONS | F_MAY_FAIL, ", {connection = nope|password = SECRET nope}"),
    RULE("option.unknown", 4, F_BAD_OPTIONS, ", {nope = 1|retention_seconds = 60|\"Z\" = 'a', a.b = true}",
         gen_expect_error),
    RULE("option.bad_value", 3, F_BAD_OPTIONS,
         ", {backfill_rate_limit|source_rate_limit|dml_rate_limit|sink_rate_limit} = "
         "{'x'|''|'-1'|1.5|4294967296|true|NULL}",
         gen_expect_error),
    RULE("option.serverless_on", 1, F_BAD_OPTIONS | F_JOB_OPTIONS,
         ", cloud.serverless_backfill_enabled = true{|, resource_group = 'default'}", gen_expect_error),
    RULE("option.unknown_group", 1, F_BAD_OPTIONS | F_JOB_OPTIONS | F_LIFECYCLE, ", resource_group = 'nope'",
         gen_expect_error),
};
SYMBOL(job_option, JOB_OPTION);

static const Rule SINK_OPTION[] = {
    RULE("sink.blackhole", 20, F_NONE, "connector = 'blackhole'"),
    RULE("sink.forced_append", 8, F_NONE, "connector = 'blackhole', type = 'append-only', force_append_only = 'true'"),
    RULE("sink.append", 2, F_MAY_FAIL, "connector = 'blackhole', type = 'append-only'"),
    RULE("sink.no_snapshot", 2, F_JOB_OPTIONS | F_MAY_FAIL, "connector = 'blackhole', snapshot = 'false'"),
    RULE("sink.refresh_option", 1, F_REFRESH | F_MAY_FAIL, "connector = 'blackhole', refresh.interval.sec = 600"),
    RULE("sink.no_connector", 1, F_BAD_OPTIONS, "type = 'append-only'", gen_expect_error),
};
SYMBOL(sink_option, SINK_OPTION);

/* The refresh options of tables and sources, which are a different feature with a similar name. */
static const Rule RELOAD_OPTION[] = {
    RULE("reload.streaming", 2, F_NONE, "refresh_mode = '{STREAMING|streaming}'"),
    RULE("reload.full", 2, F_NONE, "refresh_mode = '{FULL_RELOAD|full_reload}'{|, refresh_interval_sec = 60}"),
    RULE("reload.unknown_mode", 1, F_NONE, "refresh_mode = '{MANUAL|}'"),
    RULE("reload.stray_interval", 2, F_NONE, "refresh_interval_sec = 60{|, refresh_mode = 'STREAMING'}"),
    RULE("reload.bad_interval", 3, F_NONE,
         "refresh_mode = 'FULL_RELOAD', refresh_interval_sec = "
         "{0|'-5'|'x'|''|9223372036854775808|'-9223372036854775809'}"),
    RULE("reload.view_option", 1, F_NONE, "refresh.interval.sec = {600|0}"),
};
SYMBOL(reload_option, RELOAD_OPTION);
