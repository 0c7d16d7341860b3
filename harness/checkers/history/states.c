/* Evaluates queries on the states of a history. The reference database holds one state, as a stack of writes with a
 * savepoint before each, so that moving to a nearby state takes a few statements. */
#include "harness/checkers/history/history.h"

/* Up to this many writes in doubt on one table, every combination of them is tried. */
constexpr size_t MAX_EXHAUSTIVE_WRITES = 8;

static const Step STEP = {};

static void apply_committed(History *h, const char *sql)
{
    reference_apply(h->reference, &STEP, sql);
    reference_apply(h->reference, &STEP, "FLUSH");
}

void history_open_reference(History *h)
{
    const CheckContext *ctx = h->context;
    h->reference = reference_open(
        ctx->arena, &(ReferenceOptions){.postgres = ctx->target->postgres, .database = ctx->run->database});
    vec_each (relation, &h->relations)
        vec_each (sql, &(*relation)->definition)
            if (!(*relation)->skip_reason)
                apply_committed(h, *sql);
}

void history_select_applied(History *h)
{
    vec_each (w, &h->writes)
        w->is_selected = w->is_applied;
}

/* Returns the next selected write on `table` from `start` on, or the end of the writes. */
static const Write *find_selected(const History *h, const Write *start, const HistoryRelation *table)
{
    while (start < h->writes.items + h->writes.len && (start->relation != table || !start->is_selected))
        start++;
    return start;
}

/* Writes on different tables commute, so the stack must match the selection only table by table. */
static void load_selected_writes(History *h, RelationMask bases)
{
    const Write *next[MAX_HISTORY_RELATIONS];
    for (size_t i = 0; i < h->relations.len; i++)
        next[i] = h->writes.items;
    size_t depth = 0;
    for (; depth < h->stack.len; depth++) {
        const Write *w = h->stack.items[depth], **table_next = &next[__builtin_ctzll(w->relation->self)];
        if (w->relation->self & bases && find_selected(h, *table_next, w->relation) != w)
            break;
        *table_next = w + 1;
    }
    for (; h->stack.len > depth; h->stack.len--)
        reference_pop_savepoint(h->reference);
    vec_each (w, &h->writes) {
        if (!w->is_selected || !(w->relation->self & bases) || w < next[__builtin_ctzll(w->relation->self)])
            continue;
        reference_push_savepoint(h->reference);
        apply_committed(h, w->sql);
        vec_push(h->context->arena, &h->stack, w);
    }
}

ReferenceResult history_evaluate(History *h, Arena *a, RelationMask bases, const char *query)
{
    load_selected_writes(h, bases);
    ReferenceResult result = reference_evaluate_query(h->reference, a, &STEP, query);
    if (result.error || !result.skip_reason)
        check_count_query(h->context, "evaluating a state in the reference database", result.error);
    else
        check_skip(h->context, result.skip_reason);
    return result;
}

/* Returns the number of rows in which the selected state of `table` differs from `observed`, or SIZE_MAX. */
static size_t count_differences(History *h, const HistoryRelation *table, const Response *observed)
{
    g_auto(Arena) a = {};
    ReferenceResult expected = history_evaluate(h, &a, table->self, history_format_final_query(&a, h, table));
    RowDiff diff = diff_rows(&a, &expected.rows, observed);
    return expected.skip_reason ? SIZE_MAX : diff.missing.len + diff.extra.len;
}

typedef Vec(Write *) Writes;

static void toggle_write(Write *w)
{
    w->is_selected = !w->is_selected;
}

/* Writes in doubt rarely overlap, so deciding them one by one almost always succeeds. */
static size_t resolve_greedily(History *h, const HistoryRelation *table, const Response *observed, const Writes *writes)
{
    size_t best = count_differences(h, table, observed);
    for (size_t before = SIZE_MAX; best && best < before;) {
        before = best;
        for (size_t i = writes->len; best && i-- > 0;) {
            toggle_write(writes->items[i]);
            size_t count = count_differences(h, table, observed);
            if (count < best)
                best = count;
            else
                toggle_write(writes->items[i]);
        }
    }
    return best;
}

/* Follows a Gray code, whose most frequent change is to the last write. */
static bool resolve_exhaustively(History *h, const HistoryRelation *table, const Response *observed,
                                 const Writes *writes)
{
    for (unsigned code = 1; code < 1U << writes->len; code++) {
        toggle_write(writes->items[writes->len - 1 - __builtin_ctz(code)]);
        if (!count_differences(h, table, observed))
            return true;
    }
    return false;
}

static void accept_selection(const Writes *writes)
{
    vec_each (w, writes)
        (*w)->is_applied = (*w)->is_selected;
}

void history_resolve_writes(History *h, HistoryRelation *table, const Response *observed)
{
    Writes writes = {};
    vec_each (w, &h->writes)
        if (w->relation == table && w->outcome == WRITE_IN_DOUBT)
            vec_push(h->context->arena, &writes, w);
    if (!writes.len)
        return;
    history_select_applied(h);
    bool is_resolved = !resolve_greedily(h, table, observed, &writes);
    accept_selection(&writes);
    if (!is_resolved && writes.len > MAX_EXHAUSTIVE_WRITES)
        table->skip_reason = "too many writes are in doubt";
    if (!is_resolved && (table->skip_reason || !resolve_exhaustively(h, table, observed, &writes)))
        return;
    accept_selection(&writes);
    /* A later write can hide whether one in doubt took effect. */
    vec_each (w, &writes) {
        toggle_write(*w);
        if (!count_differences(h, table, observed))
            table->ambiguous_since = writes.items[0]->observation->timing.sent_at;
        toggle_write(*w);
    }
}

const char *history_format_final_query(Arena *a, const History *h, const HistoryRelation *relation)
{
    const HistoryRelation *base = relation->bases ? h->relations.items[__builtin_ctzll(relation->bases)] : relation;
    if (!relation->has_ttl && !relation->emits_on_window_close)
        return arena_printf(a, "SELECT * FROM %s", relation->name);
    const char *condition = relation->has_ttl ? arena_printf(a, "%s >=", base->event_column) : "window_end <=";
    return arena_printf(a, "SELECT * FROM %s WHERE %s (SELECT max(%s) FROM %s)", relation->name, condition,
                        base->watermark, base->name);
}
