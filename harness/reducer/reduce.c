/* Target time dominates, so the script is first shrunk as far as the oracle allows, and only the last candidate of that
 * chain is tested. If it does not reproduce, a search of the chain finds the responsible change, which is then excluded
 * along with every change that removes a superset. */
#include "harness/reducer/reduce.h"

#include "harness/base/fiber.h"
#include "harness/reducer/shrink.h"

constexpr size_t MAX_CONCURRENCY = 4;

typedef struct Search {
    Reducer *reducer;
    Arena *arena;
    Map results; /* script hash to test result (bool) */
    const CandidateChain *chain;
    size_t indexes[MAX_CONCURRENCY];
    bool passed[MAX_CONCURRENCY];
} Search;

bool reducer_should_stop(const Reducer *r)
{
    return fiber_is_stopping() || (r->deadline > 0 && fiber_get_time() >= r->deadline);
}

static void test_candidate(void *context, size_t i)
{
    Search *s = context;
    const Script *candidate = &s->chain->items[s->indexes[i]].script;
    const char *key = arena_printf(s->arena, "%" G_GINT64_MODIFIER "x", script_hash(candidate));
    bool *result = map_get(&s->results, key);
    if (!result) {
        s->reducer->test_count++;
        bool passed = s->reducer->test(s->reducer->context, candidate);
        map_put(s->arena, &s->results, key, result = arena_copy(s->arena, &passed, sizeof passed));
    }
    s->passed[i] = *result;
}

/* Returns the length of the chain prefix known to reproduce. `gallop` selects exponential search. */
static size_t search_chain(Search *s, bool gallop)
{
    size_t len = s->chain->len, good = 0, bad = len;
    for (size_t stride = 1; good < bad && !reducer_should_stop(s->reducer); stride *= 2) {
        size_t count = 1;
        if (bad == len) {
            s->indexes[0] = gallop ? MIN(good + stride - 1, len - 1) : len - 1;
        } else {
            count = CLAMP(MIN(s->reducer->concurrency, bad - good), 1, MAX_CONCURRENCY);
            for (size_t i = 0; i < count; i++)
                s->indexes[i] = good + ((bad - good) * (i + 1) / (count + 1));
        }
        fiber_run_parallel(count, count, test_candidate, s);
        for (size_t i = 0; i < count; i++)
            good = s->passed[i] ? s->indexes[i] + 1 : good;
        for (size_t i = count; i-- > 0;)
            bad = !s->passed[i] && s->indexes[i] >= good ? s->indexes[i] : bad;
    }
    return good;
}

Script reduce_script(Arena *a, Reducer *reducer, const Script *script)
{
    g_auto(Arena) work = {};
    /* The first pass keeps the most likely causes, so that removing them is tried only once the script is cheap to
     * run. */
    Shrinker shrinker = {.arena = &work, .reducer = reducer, .conservative = true};
    Search s = {.reducer = reducer, .arena = &work};
    ReduceCandidate best = shrinker_start(&shrinker, script);
    for (bool gallop = false; script->records.len && !reducer_should_stop(reducer);) {
        CandidateChain chain = shrinker_build_chain(&shrinker, &best);
        s.chain = &chain;
        size_t good = search_chain(&s, gallop);
        best = good ? chain.items[good - 1] : best;
        if (good < chain.len)
            shrinker_exclude(&shrinker, &chain.items[good]);
        else if (!shrinker.conservative)
            break;
        gallop = good == chain.len || good < 2;
        shrinker.conservative &= good < chain.len;
    }
    Script result = script_copy(a, &best.script);
    vec_each (record, &result.records)
        record->line = script->records.items[record->line].line;
    return result;
}
