/* The tables and sources of a workload. */
#include "generators/workload/workload.h"

constexpr unsigned LOCAL_TABLE = TRAIT(INPUT) | TRAIT(SCANNED) | TRAIT(BACKFILLED) | TRAIT(READABLE) | TRAIT(TABLE);
constexpr unsigned MAX_TOPIC_PARTITIONS = 4;

WorkloadRelation *workload_add_relation(Gen *g, const char *keywords, char prefix, unsigned traits)
{
    GenWorkload *w = get_workload(g);
    w->target = w->relation_count++;
    for (WorkloadTrait trait = 0; trait < TRAIT_COUNT; trait++)
        w->by_trait[trait] |= (RelationSet)(traits >> trait & 1) << w->target;
    w->relations[w->target] =
        (WorkloadRelation){.keywords = keywords, .name = arena_printf(g->arena, "%c%u", prefix, ++g->name_counter)};
    return &w->relations[w->target];
}

static WorkloadRelation *get_target(Gen *g)
{
    return &get_workload(g)->relations[get_workload(g)->target];
}

bool workload_emit_name(Gen *g)
{
    return gen_append(g, get_target(g)->name);
}

bool workload_emit_target(Gen *g)
{
    text_printf(&g->sql, "%s %s", get_target(g)->keywords, get_target(g)->name);
    return true;
}

static bool declare_relation(Gen *g, const char *keywords, char prefix, unsigned traits)
{
    if (get_workload(g)->writer_count == MAX_WRITERS)
        return false;
    workload_add_relation(g, keywords, prefix, traits);
    return workload_emit_target(g);
}

EMITTER(declare_keyed_table, declare_relation(g, "TABLE", 't', LOCAL_TABLE | TRAIT(KEYED) | TRAIT(MUTABLE)));

EMITTER(declare_keyless_table, declare_relation(g, "TABLE", 't', LOCAL_TABLE | TRAIT(MUTABLE)));

EMITTER(declare_append_only_table, declare_relation(g, "TABLE", 't', LOCAL_TABLE));

EMITTER(declare_event_table, declare_relation(g, "TABLE", 'e', LOCAL_TABLE | TRAIT(EVENT_TIME)));

/* The rows that a job reads from such a table depend on when it starts, so only the table itself is checked. */
EMITTER(declare_ttl_table, declare_relation(g, "TABLE", 'e', TRAIT(TABLE) | TRAIT(EVENT_TIME)));

EMITTER(declare_datagen_table, declare_relation(g, "TABLE", 'g', TRAIT(INPUT) | TRAIT(SCANNED) | TRAIT(BACKFILLED)));

EMITTER(declare_datagen_source, declare_relation(g, "SOURCE", 'g', TRAIT(INPUT)));

/* Topic N has N partitions. Event time needs a single one, or else a partition that lags would have late rows. */
static bool declare_topic(Gen *g, const char *keywords, unsigned traits)
{
    unsigned free_topics = traits & TRAIT(EVENT_TIME) ? 1U << 1 : (1U << (MAX_TOPIC_PARTITIONS + 1)) - (1U << 2);
    for (unsigned i = 0; i < get_workload(g)->relation_count; i++)
        free_topics &= ~(1U << get_workload(g)->relations[i].topic);
    if (!free_topics || !declare_relation(g, keywords, 's', TRAIT(INPUT) | traits))
        return false;
    get_target(g)->topic = gen_pick_bit(g, free_topics);
    return true;
}

EMITTER(declare_shared_source, declare_topic(g, "SOURCE", TRAIT(BACKFILLED)));

EMITTER(declare_event_source, declare_topic(g, "SOURCE", TRAIT(BACKFILLED) | TRAIT(EVENT_TIME)));

EMITTER(declare_unshared_source, declare_topic(g, "SOURCE", 0));

EMITTER(declare_kafka_table, declare_topic(g, "TABLE", TRAIT(SCANNED) | TRAIT(BACKFILLED)));

static bool emit_topic_options(Gen *g)
{
    text_printf(&g->sql,
                "WITH (connector = 'kafka', topic = '" CASE_TOPIC "%u', properties.bootstrap.server = '" CASE_KAFKA
                "') FORMAT PLAIN ENCODE CSV (without_header = 'true', delimiter = ',')",
                get_target(g)->topic);
    return true;
}

static bool emit_sequence_options(Gen *g)
{
    unsigned row_count = 200 * (1 + gen_pick_index(g, 8));
    gen_append(g, "WITH (connector = 'datagen'");
    for (const char *const *column = (const char *const[]){"id", "k", "v", nullptr}; *column; column++) {
        unsigned start = 1 + (100 * gen_pick_index(g, 3));
        text_printf(&g->sql, ", fields.%s.kind = 'sequence', fields.%s.start = '%u', fields.%s.end = '%u'", *column,
                    *column, start, *column, start + row_count - 1);
    }
    return EMIT(g, ", datagen.rows.per.second = '{200|1000}', datagen.split.num = '{1|2|3}') FORMAT PLAIN ENCODE JSON");
}

static bool load_rows(Gen *g)
{
    static const unsigned ROW_COUNTS[] = {1000, 2000, 3000, 300};
    unsigned row_count = ROW_COUNTS[gen_pick_index(g, COUNT(ROW_COUNTS))];
    GenWorkload *w = get_workload(g);
    /* Event time must not go back, which two writers could not ensure. */
    bool has_two_writers =
        has_trait(w, w->target, TRAIT_MUTABLE) && w->writer_count + 2 < MAX_WRITERS && gen_flip_coin(g, 25);
    if (has_two_writers)
        workload_add_writer(g, row_count / 2);
    return workload_add_writer(g, has_two_writers ? row_count / 2 : row_count);
}

/* The keys start in a few vnodes, so that most actors have no rows, and spread after some more inserts. */
static bool skew_keys(Gen *g)
{
    WorkloadRelation *table = get_target(g);
    table->hot_vnode_count = gen_flip_coin(g, 30) ? get_workload(g)->vnode_count / 4 : 1;
    table->hot_vnode = gen_pick_index(g, get_workload(g)->vnode_count - table->hot_vnode_count + 1);
    table->skewed_insert_count = 2 + gen_pick_index(g, 10);
    return true;
}

static bool emit_foreign_table(Gen *g)
{
    if (!EMIT(g, "CREATE ") || !declare_relation(g, "TABLE", 'f', TRAIT(INPUT) | TRAIT(KEYED) | TRAIT(MUTABLE)))
        return false;
    g->step.other_database = get_target(g)->other_database = true;
    EMIT(g, " (id INT PRIMARY KEY, k INT, v INT); CREATE SUBSCRIPTION @_log FROM @ WITH (retention = '1D');@",
         workload_emit_name, workload_emit_name, load_rows);
    EMIT(g, "FLUSH;");
    g->step.other_database = false;
    return true;
}

#define COLUMNS "id INT, k INT, v INT"
#define EVENT_COLUMNS COLUMNS ", ts TIMESTAMP, WATERMARK FOR ts AS ts - INTERVAL '{5|0|60} seconds'"

static const Rule WORKLOAD_TABLE[] = {
    RULE("workload.keyed_table", 30, F_NONE, "CREATE @ (id INT PRIMARY KEY, k INT, v INT);", declare_keyed_table,
         load_rows),
    RULE("workload.skewed_table", 30, F_NONE, "CREATE @ (id INT PRIMARY KEY, k INT, v INT);", declare_keyed_table,
         skew_keys, load_rows),
    RULE("workload.keyless_table", 6, F_NONE, "CREATE @ (" COLUMNS ");", declare_keyless_table, load_rows),
    RULE("workload.append_only_table", 4, F_NONE, "CREATE @ (" COLUMNS ") APPEND ONLY;", declare_append_only_table,
         load_rows),
    RULE("workload.event_table", 12, F_WATERMARKS, "CREATE @ (" EVENT_COLUMNS ") APPEND ONLY;", declare_event_table,
         load_rows),
};
SYMBOL(workload_table, WORKLOAD_TABLE);

static const Rule WORKLOAD_UPSTREAM[] = {
    RULE("workload.table", 40, F_NONE, "@", gen_workload_table),
    RULE("workload.ttl_table", 5, F_WATERMARKS, "CREATE @ (" EVENT_COLUMNS " WITH TTL) APPEND ONLY;", declare_ttl_table,
         load_rows),
    RULE("workload.foreign_table", 10, F_DATABASES, "@", emit_foreign_table),
    RULE("workload.datagen_table", 5, F_SOURCES, "CREATE @ (" COLUMNS ") @;", declare_datagen_table,
         emit_sequence_options),
    RULE("workload.datagen_source", 5, F_SOURCES, "CREATE @ (" COLUMNS ") @;", declare_datagen_source,
         emit_sequence_options),
    RULE("workload.shared_source", 12, F_SHARED_SOURCES, "CREATE @ (" COLUMNS ") @;", declare_shared_source,
         emit_topic_options, load_rows),
    RULE("workload.event_source", 7, F_SHARED_SOURCES | F_WATERMARKS, "CREATE @ (" EVENT_COLUMNS ") @;",
         declare_event_source, emit_topic_options, load_rows),
    RULE("workload.unshared_source", 2, F_SHARED_SOURCES | F_SOURCES,
         "SET streaming_use_shared_source = false; CREATE @ (" COLUMNS ") @; SET streaming_use_shared_source = true;",
         declare_unshared_source, emit_topic_options, load_rows),
    RULE("workload.kafka_table", 3, F_SHARED_SOURCES | F_SOURCES, "CREATE @ (" COLUMNS ") @;", declare_kafka_table,
         emit_topic_options, load_rows),
};
SYMBOL(workload_upstream, WORKLOAD_UPSTREAM);
