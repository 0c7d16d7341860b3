#include "harness/executor/unchecked.h"

#include "harness/executor/checker.h"

#include <inttypes.h>

static const char *format_statement_count(Arena *a, size_t count)
{
    return arena_printf(a, "%zu statement%s", count, count == 1 ? " was" : "s were");
}

static void list_unsent_statements(Arena *a, const Script *script, const Execution *run, Strings *phrases)
{
    Strings reasons = {};
    Map counts = {};
    size_t unreached_count = 0;
    for (size_t i = 0; i < script->records.len; i++) {
        const Observation *step = &run->steps[i];
        unreached_count += !step->sql && script->records.items[i].part != PART_SCAFFOLD;
        if (!step->skip_reason)
            continue;
        const char *reason = arena_printf(
            a, "%s (%s)", step->explained.kind == RESPONSE_NONE ? "not sent" : "only explained", step->skip_reason);
        if (!map_get(&counts, reason)) {
            map_put(a, &counts, reason, arena_array(a, size_t, 1));
            vec_push(a, &reasons, reason);
        }
        ++*(size_t *)map_get(&counts, reason);
    }
    vec_each (reason, &reasons)
        vec_push(a, phrases,
                 arena_printf(a, "%s %s", format_statement_count(a, *(size_t *)map_get(&counts, *reason)), *reason));
    if (unreached_count)
        vec_push(a, phrases, arena_printf(a, "%s not reached", format_statement_count(a, unreached_count)));
}

Strings execution_list_unchecked(Arena *a, const Script *script, const Execution *run)
{
    Strings phrases = {};
    list_unsent_statements(a, script, run, &phrases);
    vec_each (c, &run->checks) {
        vec_each (reason, &c->skip_reasons)
            vec_push(a, &phrases, arena_printf(a, "the %s check was skipped (%s)", c->checker->name, *reason));
        vec_each (query, &c->queries)
            if (query->failed)
                vec_push(a, &phrases, arena_printf(a, "%s failed (%s)", query->name, query->error));
    }
    return phrases;
}

QueryCounters *check_counters_get_query(Arena *a, CheckCounters *counters, const char *name)
{
    vec_each (query, &counters->queries)
        if (g_str_equal(query->name, name))
            return query;
    vec_push(a, &counters->queries, (QueryCounters){.name = name});
    return &vec_last(&counters->queries);
}

void check_counters_add_skips(Arena *a, CheckCounters *counters, const char *reason, uint64_t count)
{
    size_t index = 0;
    while (index < counters->skip_reasons.len && !g_str_equal(counters->skip_reasons.items[index], reason))
        index++;
    if (index == counters->skip_reasons.len) {
        vec_push(a, &counters->skip_reasons, reason);
        vec_push(a, &counters->skip_counts, 0);
    }
    counters->skip_counts.items[index] += count;
    counters->skipped += count;
}

static CheckCounters *get_checker_counters(Arena *a, CheckCountersList *list, const Checker *checker)
{
    vec_each (counters, list)
        if (counters->checker == checker)
            return counters;
    vec_push(a, list, (CheckCounters){.checker = checker});
    return &vec_last(list);
}

void check_counters_merge(Arena *a, CheckCountersList *total, const CheckCountersList *run)
{
    vec_each (counters, run) {
        CheckCounters *sum = get_checker_counters(a, total, counters->checker);
        sum->passed += counters->passed;
        sum->failed += counters->failed;
        for (size_t i = 0; i < counters->skip_reasons.len; i++)
            check_counters_add_skips(a, sum, counters->skip_reasons.items[i], counters->skip_counts.items[i]);
        vec_each (query, &counters->queries) {
            QueryCounters *query_sum = check_counters_get_query(a, sum, query->name);
            query_sum->succeeded += query->succeeded;
            query_sum->failed += query->failed;
            if (!query_sum->error)
                query_sum->error = str_copy(a, query->error);
        }
    }
}

Strings checks_list_broken(Arena *a, const CheckCountersList *total)
{
    Strings sentences = {};
    vec_each (c, total)
        vec_each (query, &c->queries)
            if (query->failed && !query->succeeded)
                vec_push(a, &sentences,
                         arena_printf(a, "NOT CHECKED: %s: %s never succeeded: %s", c->checker->name, query->name,
                                      query->error));
    return sentences;
}

Strings checks_list_intermittent(Arena *a, const CheckCountersList *total)
{
    Strings sentences = {};
    vec_each (c, total)
        vec_each (query, &c->queries)
            if (query->failed && query->succeeded)
                vec_push(a, &sentences,
                         arena_printf(a, "Partly checked: %s: %s failed %" PRIu64 " of %" PRIu64 " times: %s",
                                      c->checker->name, query->name, query->failed, query->failed + query->succeeded,
                                      query->error));
    return sentences;
}
