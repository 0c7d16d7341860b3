/* Checks that each read during a workload returns the relation's rows at one committed state, that the state has every
 * write that was flushed before the read, and that it is not older than that of an earlier read. A refresh view needs
 * only the writes that were flushed before its CREATE.
 *
 * The writes of one connection on one table, a stream, are committed in order. A state is therefore a cut: a number of
 * writes for each stream. A cut is possible if it has every write that was settled before one of its writes was sent.
 */
#include "harness/checkers/history/history.h"

#include <math.h>
#include <stdlib.h>

constexpr size_t MAX_STREAMS = 8;
constexpr size_t MAX_CUTS = 2000;

typedef Vec(Write *) Stream;

typedef struct Cut {
    unsigned counts[MAX_STREAMS];
} Cut;
typedef Vec(Cut) Cuts;

typedef struct ReadSearch {
    Arena *arena;
    History *history;
    const HistoryRelation *relation;
    Stream streams[MAX_STREAMS];
    size_t stream_count;
    Map results;       /* the ReferenceResult of each evaluated cut */
    bool is_undecided; /* a cut could not be evaluated, or there are too many */
} ReadSearch;

static bool add_streams(ReadSearch *s)
{
    vec_each (w, &s->history->writes) {
        w->is_selected = false;
        if (!w->is_applied || !(w->relation->self & s->relation->bases))
            continue;
        size_t i = 0;
        while (
            i < s->stream_count
            && (s->streams[i].items[0]->relation != w->relation || s->streams[i].items[0]->connection != w->connection))
            i++;
        if (i == MAX_STREAMS)
            return false;
        s->stream_count = MAX(s->stream_count, i + 1);
        vec_push(s->arena, &s->streams[i], w);
    }
    return true;
}

/* The bounds on the cuts of one read, narrowed by the streams that are decided. */
typedef struct CutBounds {
    const Cut *floor;
    double required_before; /* a cut has every write that was settled before this time */
    double sent_before;     /* and only writes that were sent before this time */
} CutBounds;

static void list_cuts(ReadSearch *s, size_t index, Cut cut, CutBounds bounds, Cuts *cuts)
{
    if (index == s->stream_count) {
        vec_push(s->arena, cuts, cut);
        return;
    }
    const Stream *stream = &s->streams[index];
    for (size_t count = bounds.floor->counts[index]; count <= stream->len && cuts->len <= MAX_CUTS; count++) {
        double last_sent_at = count ? stream->items[count - 1]->observation->timing.sent_at : -INFINITY;
        double next_settled_at = count < stream->len ? stream->items[count]->settled_at : INFINITY;
        if (last_sent_at > bounds.sent_before)
            break;
        cut.counts[index] = count;
        if (next_settled_at >= fmax(bounds.required_before, last_sent_at))
            list_cuts(s, index + 1, cut,
                      (CutBounds){bounds.floor, fmax(bounds.required_before, last_sent_at),
                                  fmin(bounds.sent_before, next_settled_at)},
                      cuts);
    }
}

static int count_writes(const Cut *cut)
{
    unsigned count = 0;
    for (size_t i = 0; i < MAX_STREAMS; i++)
        count += cut->counts[i];
    return (int)count;
}

static int compare_cuts(const void *left, const void *right)
{
    return count_writes(left) - count_writes(right);
}

/* Returns the possible cuts, oldest first. */
static Cuts list_sorted_cuts(ReadSearch *s, CutBounds bounds)
{
    Cuts cuts = {};
    list_cuts(s, 0, (Cut){}, bounds, &cuts);
    if (cuts.len > MAX_CUTS && !s->is_undecided)
        s->is_undecided = check_skip(s->history->context, "a read has too many possible states");
    if (cuts.len)
        qsort(cuts.items, cuts.len, sizeof(Cut), compare_cuts);
    return s->is_undecided ? (Cuts){} : cuts;
}

static ReferenceResult *evaluate_cut(ReadSearch *s, const Cut *cut)
{
    const char *key = "";
    for (size_t i = 0; i < s->stream_count; i++) {
        key = arena_printf(s->arena, "%s %u", key, cut->counts[i]);
        for (size_t j = 0; j < s->streams[i].len; j++)
            s->streams[i].items[j]->is_selected = j < cut->counts[i];
    }
    ReferenceResult *result = map_get(&s->results, key);
    if (!result) {
        result = arena_array(s->arena, ReferenceResult, 1);
        *result = history_evaluate(s->history, s->arena, s->relation->bases,
                                   history_format_final_query(s->arena, s->history, s->relation));
        map_put(s->arena, &s->results, key, result);
        s->is_undecided |= result->skip_reason != nullptr;
    }
    return result;
}

/* Returns whether a cut within `bounds` explains `rows`. Sets `*match` to the oldest such cut, or with `is_exhaustive`
 * to the writes that all of them have. */
static bool find_cut(ReadSearch *s, CutBounds bounds, const Response *rows, bool is_exhaustive, Cut *match)
{
    Cuts cuts = list_sorted_cuts(s, bounds);
    bool is_found = false;
    for (size_t i = 0; i < cuts.len && !s->is_undecided && (is_exhaustive || !is_found); i++) {
        ReferenceResult *expected = evaluate_cut(s, &cuts.items[i]);
        if (s->is_undecided || response_count_rows(&expected->rows) != response_count_rows(rows)
            || reference_compare_rows(s->arena, expected, rows) == ROWS_DIFFERENT)
            continue;
        for (size_t j = 0; j < MAX_STREAMS; j++)
            match->counts[j] = is_found ? MIN(match->counts[j], cuts.items[i].counts[j]) : cuts.items[i].counts[j];
        is_found = true;
    }
    return is_found;
}

static CutBounds get_bounds(const ReadSearch *s, const Observation *read, const Cut *floor)
{
    const Object *job = s->relation->job;
    const Observation *start = job->info.refresh_seconds ? &s->history->context->run->steps[job->record] : read;
    return (CutBounds){floor, start->timing.sent_at, read->timing.completed_at};
}

typedef Vec(const Observation *) Reads;

/* Returns the first read that no chain of growing cuts explains, or null. `*floor` is then the cut before it. */
static const Observation *find_wrong_read(ReadSearch *s, const Reads *reads, bool is_exhaustive, Cut *floor)
{
    Cut match = *floor = (Cut){};
    for (size_t i = 0; i < reads->len; i++) {
        const Observation *read = reads->items[i];
        *floor = i && reads->items[i - 1]->timing.completed_at <= read->timing.sent_at ? match : (Cut){};
        if (!find_cut(s, get_bounds(s, read, floor), &read->response, is_exhaustive, &match))
            return read;
    }
    return nullptr;
}

/* Returns the rows of the permitted cut that is nearest to those of `read`. */
static const Response *find_nearest_rows(ReadSearch *s, const Observation *read, const Cut *floor)
{
    Cuts cuts = list_sorted_cuts(s, get_bounds(s, read, floor));
    const Response *nearest = nullptr;
    size_t best = SIZE_MAX;
    vec_each (cut, &cuts) {
        g_auto(Arena) scratch = {};
        const Response *rows = &evaluate_cut(s, cut)->rows;
        RowDiff diff = diff_rows(&scratch, rows, &read->response);
        nearest = diff.missing.len + diff.extra.len < best ? rows : nearest;
        best = MIN(best, diff.missing.len + diff.extra.len);
    }
    return nearest;
}

static void report_read(ReadSearch *s, const Observation *read, const Cut *floor)
{
    CheckContext *ctx = s->history->context;
    const Response *nearest = find_nearest_rows(s, read, floor);
    CutBounds bounds = get_bounds(s, read, &(Cut){});
    bool goes_back = find_cut(s, bounds, &read->response, false, &(Cut){});
    bounds.required_before = -INFINITY;
    bool is_stale = !goes_back && find_cut(s, bounds, &read->response, false, &(Cut){});
    if (s->is_undecided || !nearest)
        return;
    Failure failure = describe_row_diff(ctx, s->relation, nearest, &read->response);
    failure.field = FIELD_OPERATION;
    failure.operation = goes_back ? "read-goes-back" : is_stale ? "stale-read" : "torn-read";
    failure.expected_behavior = goes_back  ? "The rows of a state that is not older than that of the previous read:"
                                : is_stale ? "The rows of a state that has the flushed writes:"
                                           : "The rows of one committed state, of which this is the nearest:";
    check_fail(ctx, failure);
}

static int compare_reads(const void *left, const void *right)
{
    double difference =
        (*(const Observation *const *)left)->timing.sent_at - (*(const Observation *const *)right)->timing.sent_at;
    return (difference > 0) - (difference < 0);
}

static Reads list_reads(Arena *a, const History *h, const HistoryRelation *relation)
{
    double ambiguous_since = INFINITY;
    vec_each (base, &h->relations)
        ambiguous_since = fmin(ambiguous_since, (*base)->self & relation->bases ? (*base)->ambiguous_since : INFINITY);
    const char *sql = arena_printf(a, "SELECT * FROM %s", relation->name);
    Reads reads = {};
    for (size_t i = 0; i < h->context->script->records.len; i++) {
        const Observation *read = &h->context->run->steps[i];
        if (read->response.kind == RESPONSE_OK && g_str_equal(read->sql, sql)
            && read->timing.completed_at < ambiguous_since)
            vec_push(a, &reads, read);
    }
    if (reads.len)
        qsort((void *)reads.items, reads.len, sizeof *reads.items, compare_reads);
    return reads;
}

static void check_relation(History *h, const HistoryRelation *relation)
{
    CheckContext *ctx = h->context;
    g_auto(Arena) a = {};
    Reads reads = list_reads(&a, h, relation);
    ReadSearch search = {.arena = &a, .history = h, .relation = relation};
    const char *reason = relation->is_eventual || relation->has_ttl ? "the relation's rows arrive asynchronously"
                                                                    : history_get_skip_reason(h, relation);
    if (!reads.len
        || ((reason || !add_streams(&search)) && check_skip(ctx, reason ? reason : "a relation has too many writers")))
        return;
    /* The oldest cut for each read is almost always right, and needs few evaluations. */
    Cut floor;
    const Observation *wrong = find_wrong_read(&search, &reads, false, &floor);
    wrong = wrong ? find_wrong_read(&search, &reads, true, &floor) : nullptr;
    if (wrong && !search.is_undecided)
        report_read(&search, wrong, &floor);
    for (size_t i = 0; i < reads.len && !wrong; i++)
        ctx->run->counters.reads_checked += check_pass(ctx);
}

static void check_reads(CheckContext *ctx, const Statement *next)
{
    size_t *checked_step_count = ctx->state;
    History *h = next ? nullptr : history_settle(ctx);
    if (!h || *checked_step_count == h->step_count)
        return;
    *checked_step_count = h->step_count;
    vec_each (relation, &h->relations)
        check_relation(h, *relation);
}

const Checker COMMITTED_READS_CHECKER = {.name = "committed-reads",
                                         .group = CHECKS_ROWS,
                                         .needs_rows = true,
                                         .state_size = sizeof(size_t),
                                         .between_steps = check_reads,
                                         .finish = history_close};
