/* The concurrent writes and reads of a workload. */
#include "generators/workload/workload.h"

/* The size of each writer's range of ids. */
constexpr unsigned WRITER_ID_COUNT = 1'000'000;
/* Bounds the work of generating keys for a skewed insert. */
constexpr unsigned MAX_SKEWED_ID_COUNT = 100'000;
/* The script waits for one of the writers this often, so that they cannot fall far behind on a slow server. */
constexpr unsigned TICKS_PER_SYNC = 3;

static unsigned pick_row_count(Gen *g)
{
    static const unsigned ROW_COUNTS[] = {20, 1, 5, 60, 150, 300};
    return ROW_COUNTS[gen_pick_index(g, COUNT(ROW_COUNTS))];
}

/* Inserts the ids from `first` to `last`, or those of them in the hot vnodes if `is_skewed`. */
static void emit_insert(Gen *g, const Writer *writer, unsigned first, unsigned last, bool is_skewed)
{
    const GenWorkload *w = get_workload(g);
    const WorkloadRelation *r = &w->relations[writer->relation];
    if (!r->topic)
        text_printf(&g->sql, "INSERT INTO %s ", r->name);
    EMIT(g, "SELECT n, n % {7|50|3|211}, n % {97|13|1009}");
    if (has_trait(w, writer->relation, TRAIT_EVENT_TIME))
        gen_append(g, ", TIMESTAMP '2026-01-01' + n * INTERVAL '1 second'");
    text_printf(&g->sql, " FROM generate_series(%u, %u) AS s (n)", first, last);
    if (is_skewed)
        text_printf(&g->sql, " WHERE rw_vnode(%u, n) BETWEEN %u AND %u", w->vnode_count, r->hot_vnode,
                    r->hot_vnode + r->hot_vnode_count - 1);
    g->step.topic = r->topic;
    gen_end_statement(g);
    g->step.topic = 0;
}

static void insert_new_rows(Gen *g, Writer *writer, unsigned row_count)
{
    WorkloadRelation *r = &get_workload(g)->relations[writer->relation];
    bool is_skewed = r->skewed_insert_count;
    unsigned id_count = is_skewed ? row_count * get_workload(g)->vnode_count / r->hot_vnode_count : row_count;
    id_count = id_count < MAX_SKEWED_ID_COUNT ? id_count : MAX_SKEWED_ID_COUNT;
    r->skewed_insert_count -= is_skewed;
    emit_insert(g, writer, writer->next_id, writer->next_id + id_count - 1, is_skewed);
    writer->next_id += id_count;
}

/* The range holds few enough rows for the server to apply the statement atomically. */
static void change_old_rows(Gen *g, const Writer *writer)
{
    const GenWorkload *w = get_workload(g);
    const WorkloadRelation *r = &w->relations[writer->relation];
    unsigned first = writer->first_id + ((writer->next_id - writer->first_id) * gen_pick_index(g, 64) / 64);
    unsigned last = first + (2 * pick_row_count(g)) - 1;
    last = last < writer->next_id ? last : writer->next_id - 1;
    unsigned form = gen_pick_index(g, has_trait(w, writer->relation, TRAIT_KEYED) ? 4 : 3);
    if (form == 3) {
        emit_insert(g, writer, first, last, r->skewed_insert_count);
        return;
    }
    text_printf(&g->sql, form ? "UPDATE %s SET " : "DELETE FROM %s", r->name);
    if (form)
        EMIT(g, "{v = v + 1|k = k + 1|k = v % 5, v = k}");
    text_printf(&g->sql, " WHERE id BETWEEN %u AND %u", first, last);
    EMIT(g, "{|| AND id % 2 = 0| AND k < 3};");
}

bool workload_add_writer(Gen *g, unsigned row_count)
{
    GenWorkload *w = get_workload(g);
    unsigned first_id = 1;
    for (unsigned i = 0; i < w->writer_count; i++)
        first_id += w->writers[i].relation == w->target ? WRITER_ID_COUNT : 0;
    Writer *writer = &w->writers[w->writer_count++];
    *writer = (Writer){w->target, first_id, first_id};
    insert_new_rows(g, writer, row_count);
    return true;
}

/* The two writes of a burst have disjoint ranges, and a FLUSH orders them before the next burst. */
static void emit_burst(Gen *g, unsigned writer_index, bool is_awaited)
{
    GenWorkload *w = get_workload(g);
    Writer *writer = &w->writers[writer_index];
    const WorkloadRelation *r = &w->relations[writer->relation];
    g->step.connection = FIRST_WRITER_CONNECTION + writer_index;
    g->step.other_database = r->other_database;
    g->step.delay_ms = 100 * gen_pick_index(g, 7);
    bool changes_old_rows = has_trait(w, writer->relation, TRAIT_MUTABLE) && gen_flip_coin(g, 55);
    if (changes_old_rows) {
        change_old_rows(g, writer);
        g->step.delay_ms = 0;
    }
    if (!changes_old_rows || gen_flip_coin(g, 40))
        insert_new_rows(g, writer, pick_row_count(g));
    g->step.delay_ms = 0;
    g->step.concurrent = !is_awaited;
    if (!r->topic)
        EMIT(g, "FLUSH;");
    g->step.concurrent = true;
}

static void emit_read(Gen *g)
{
    const GenWorkload *w = get_workload(g);
    RelationSet readable = w->by_trait[TRAIT_READABLE], jobs = readable & w->by_trait[TRAIT_JOB];
    unsigned relation = gen_pick_bit(g, jobs && !gen_flip_coin(g, 15) ? jobs : readable);
    g->step = (Step){.connection = READER_CONNECTION, .concurrent = true};
    g->step.delay_ms = 100 * (1 + gen_pick_index(g, 4));
    text_printf(&g->sql, "SELECT * FROM %s", w->relations[relation].name);
    gen_end_statement(g);
}

static bool emit_tick(Gen *g)
{
    GenWorkload *w = get_workload(g);
    Step saved = g->step;
    g->step = (Step){.concurrent = true};
    unsigned tick = ++w->tick_count;
    bool is_sync = tick % TICKS_PER_SYNC == 0;
    unsigned awaited = is_sync ? tick / TICKS_PER_SYNC % w->writer_count : MAX_WRITERS;
    for (unsigned i = 0; i < w->writer_count; i++)
        if (i != awaited && !gen_flip_coin(g, 25))
            emit_burst(g, i, false);
    for (unsigned count = w->job_count ? 1 + gen_pick_index(g, 3) : 0; count; count--)
        emit_read(g);
    if (is_sync)
        emit_burst(g, awaited, true);
    g->step = saved;
    return true;
}

bool workload_emit_traffic(Gen *g)
{
    return gen_with_substream(g, emit_tick);
}
