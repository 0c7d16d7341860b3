/* Invariants that every prediction must satisfy, for any SQL. */
#include "fuzz/targets/target.h"

#include "common/map.h"

#include <time.h>

void fuzz_fail(FuzzIteration *t, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    if (!t->violation)
        t->violation = arena_vprintf(t->arena, format, args);
    va_end(args);
}

static bool is_scanned(const Prediction *p, const char *relation)
{
    vec_each (source, &p->flag_sources)
        if (source->relation && strcmp(source->relation, relation) == 0)
            return true;
    return false;
}

/* Repeatedly removes edges whose source has no predecessor; only a cycle remains. Deliberately independent of the
 * oracle's cycle detection. */
static bool has_cycle(Arena *a, Edges edges)
{
    bool *removed = arena_array(a, bool, edges.len);
    for (size_t remaining = edges.len, previous = 0; remaining; previous = remaining) {
        Map blocked = {};
        for (size_t i = 0; i < edges.len; i++)
            if (!removed[i])
                map_put(a, &blocked, edges.items[i].after, removed);
        remaining = 0;
        for (size_t i = 0; i < edges.len; i++) {
            removed[i] = removed[i] || !map_get(&blocked, edges.items[i].before);
            remaining += !removed[i];
        }
        if (remaining && remaining == previous)
            return true;
    }
    return false;
}

/* Names in a backfill order are unquoted and omit the database, so two relations can have the same name. */
static bool has_ambiguous_names(const char *sql, size_t len)
{
    unsigned dots = 0;
    for (size_t i = 0; i < len && dots < 2; i++)
        dots = sql[i] == '.' ? dots + 1 : strchr(",()=", sql[i]) ? 0 : dots;
    return dots >= 2;
}

static const char *find_violation(FuzzIteration *t, const char *sql, size_t len, const Prediction *p)
{
    if (p->outcome == OUTCOME_UNKNOWN)
        return p->reason ? nullptr : "an unknown has no reason";
    if (p->diagnostic.offset > len || p->statement.query_start > p->statement.query_end || p->statement.query_end > len)
        return "a position lies outside the statement";
    if (p->outcome == OUTCOME_REJECT)
        return (p->sqlstate && p->message) || p->unpredicted & UNPREDICTED_MESSAGE ? nullptr
                                                                                   : "a rejection has no message";
    if (p->unpredicted & UNPREDICTED_ORDER || !p->order.len)
        return nullptr;
    if (has_cycle(t->arena, p->order) && !has_ambiguous_names(sql, len))
        return "an accepted order has a cycle";
    /* The oldest releases accept such an order and then crash; the prediction reports that known bug. */
    vec_each (edge, &p->order)
        if (p->statement.creates_job && !p->known_bug && !(is_scanned(p, edge->before) && is_scanned(p, edge->after)))
            return "an accepted order names a relation that is not scanned";
    return nullptr;
}

void fuzz_record_prediction(FuzzIteration *t, const char *sql, size_t len, const Prediction *p, bool under_test)
{
    FuzzCounters *counters = t->counters;
    counters->predicted += under_test;
    counters->expect_accepted += under_test && p->outcome == OUTCOME_ACCEPT;
    counters->expect_unknown += under_test && p->outcome == OUTCOME_UNKNOWN;
    for (unsigned rule = 0; rule < get_rule_count(); rule++)
        counters->oracle_rules[rule] += bitset_contains(&p->rules, rule);
    signals_add_prediction(&t->signals, p);

    const char *violation = find_violation(t, sql, len, p);
    if (violation)
        fuzz_fail(t, "%s\n%.*s", violation, (int)len, sql);
}

int64_t fuzz_timestamp_signals(FuzzIteration *t)
{
    int64_t latest = 0;
    for (unsigned word = 0; word < COUNT(t->signals.bits); word++)
        for (uint64_t bits = t->signals.bits[word]; bits; bits &= bits - 1) {
            int64_t *found_at = &t->counters->history.found_at[word * 64 + __builtin_ctzll(bits)];
            struct timespec now;
            if (!*found_at && timespec_get(&now, TIME_UTC))
                *found_at = now.tv_sec * 1'000'000'000 + now.tv_nsec;
            latest = *found_at > latest ? *found_at : latest;
        }
    return latest;
}
