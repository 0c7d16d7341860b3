#include "harness/diff/upgrade.h"
#include "harness/executor/statement.h"
#include "harness/script/sessions.h"

constexpr unsigned INITIAL_ROW_COUNT = 100;
constexpr unsigned WRITTEN_ROW_COUNT = 10;

typedef typeof((Script){}.records) Records;

static void add_step(Arena *a, Records *records, StepRole role, const char *sql)
{
    vec_push(a, records, (Record){.step = {.sql = sql, .role = role}});
}

/* Replaces the first failure that awaits a backfill or a refresh with the upgrade, and removes the others. */
static bool convert_failure(Arena *a, Script *script)
{
    Records records = {};
    bool is_converted = false;
    vec_each (it, &script->records) {
        Record record = *it;
        Fault *fault = &record.step.fault;
        bool upgrades = !is_converted && (fault->phase == PHASE_BACKFILL || fault->phase == PHASE_REFRESH);
        fault->kind = upgrades ? FAULT_UPGRADE : fault->kind;
        is_converted |= upgrades;
        if (upgrades || !fault->kind)
            vec_push(a, &records, record);
    }
    script->records = records;
    return is_converted;
}

/* Returns for each record before `position` the name of its view if that is to be backfilling during the upgrade. These
 * are every second one of the last views that no later statement there can depend on. */
static const char **select_backfills(Arena *a, const Script *script, size_t position)
{
    const char **names = arena_array(a, const char *, position);
    Vec(Statement) later = {};
    for (size_t i = position, candidate_count = 0; i-- > 0;) {
        const Step *step = &script->records.items[i].step;
        Statement statement = statement_parse(a, step->sql);
        const StatementHeader *h = &statement.header;
        if (statement.verb == VERB_DROP || statement.verb == VERB_ALTER || statement.verb == VERB_REPLACE
            || g_strcmp0(h->variable, "search_path") == 0)
            break;
        bool is_candidate = statement_creates(&statement, OBJECT_MVIEW) && h->name != h->end && !step->connection
                            && !step->other_database && is_role_tracked(step->role);
        vec_each (other, &later)
            is_candidate = is_candidate && !statement_references(other, header_get_name_part(h, 0));
        if (is_candidate && candidate_count++ % 2 == 0)
            names[i] = arena_strndup(a, step->sql + h->name->start, h->end[-1].end - h->name->start);
        vec_push(a, &later, statement);
    }
    return names;
}

static void add_for_each_view(Arena *a, Records *records, const Strings *views, const char *prefix, const char *suffix)
{
    vec_each (view, views)
        add_step(a, records, STEP_LIFECYCLE, arena_printf(a, "%s MATERIALIZED VIEW %s%s", prefix, *view, suffix));
}

/* Inserts the upgrade before the record at `position`. The selected backfills are paused until then, advance slowly
 * during the upgrade and the writes that follow it, and then run to completion. */
static void insert_upgrade(Arena *a, Script *script, size_t position)
{
    const char **names = select_backfills(a, script, position);
    Records records = {};
    Strings views = {};
    size_t i = 0;
    for (; i < position; i++) {
        if (names[i]) {
            add_step(a, &records, STEP_SETUP, "SET background_ddl = true");
            add_step(a, &records, STEP_SETUP, "SET backfill_rate_limit = 0");
        }
        vec_push(a, &records, script->records.items[i]);
        if (names[i]) {
            add_step(a, &records, STEP_SETUP, "SET backfill_rate_limit = DEFAULT");
            add_step(a, &records, STEP_SETUP, "SET background_ddl = false");
            vec_push(a, &views, names[i]);
        }
    }
    add_for_each_view(a, &records, &views, "ALTER", " SET BACKFILL_RATE_LIMIT = 1");
    add_step(a, &records, STEP_LIFECYCLE, FAULT_SQL);
    vec_last(&records).step.fault.kind = FAULT_UPGRADE;
    for (; i < script->records.len; i++) {
        Statement statement = statement_parse(a, script->records.items[i].step.sql);
        if (!statement_starts_with(&statement, "insert update delete flush set"))
            break;
        vec_push(a, &records, script->records.items[i]);
    }
    add_for_each_view(a, &records, &views, "ALTER", " SET BACKFILL_RATE_LIMIT = DEFAULT");
    add_for_each_view(a, &records, &views, "WAIT", "");
    for (; i < script->records.len; i++)
        vec_push(a, &records, script->records.items[i]);
    script->records = records;
}

bool upgrade_convert_generated(Arena *a, Script *script)
{
    if (script_is_workload(script))
        return convert_failure(a, script);
    size_t position = script->records.len;
    while (position && script->records.items[position - 1].step.role != STEP_VIEW)
        position--;
    if (position)
        insert_upgrade(a, script, position);
    return position;
}

/* Removes the columns that a later statement has renamed or dropped, alone or with their table. */
static void remove_missing_columns(Arena *a, Sessions *sessions, RowTable *table)
{
    for (size_t i = table->columns.len; i-- > 0;) {
        Step query = {.sql = arena_printf(a, "SELECT %s FROM %s", table->columns.items[i].name, table->name)};
        if (sessions_predict(sessions, a, &query, false).outcome == OUTCOME_REJECT)
            vec_remove(&table->columns, i);
    }
}

typedef Vec(RowTable) RowTables;

static void add_writes(Arena *a, Records *records, const RowTables *tables, unsigned round)
{
    unsigned first = INITIAL_ROW_COUNT + (round * WRITTEN_ROW_COUNT) + 1;
    vec_each (table, tables) {
        if (!table->columns.len)
            continue;
        if (!table->is_append_only)
            add_step(a, records, STEP_LIFECYCLE, row_table_format_delete(a, table, (7 * round) + 3));
        add_step(a, records, STEP_LIFECYCLE, row_table_format_insert(a, table, first, first + WRITTEN_ROW_COUNT - 1));
    }
    add_step(a, records, STEP_LIFECYCLE, "FLUSH");
}

void upgrade_convert_definitions(Arena *a, Script *script, OracleConfig config)
{
    Records records = {};
    RowTables tables = {};
    config.database = "upgrade";
    Sessions sessions = sessions_create(a, config);
    vec_each (record, &script->records) {
        vec_push(a, &records, *record);
        (void)sessions_predict(&sessions, a, &record->step, true);
        RowTable table;
        if (!row_table_parse(a, record->step.sql, &table))
            continue;
        add_step(a, &records, STEP_LIFECYCLE, row_table_format_insert(a, &table, 1, INITIAL_ROW_COUNT));
        add_step(a, &records, STEP_LIFECYCLE, "FLUSH");
        /* A table can be dropped and created again. */
        for (size_t i = tables.len; i-- > 0;)
            if (g_str_equal(tables.items[i].name, table.name))
                vec_remove(&tables, i);
        vec_push(a, &tables, table);
    }
    vec_each (table, &tables)
        remove_missing_columns(a, &sessions, table);
    sessions_close(&sessions);
    add_writes(a, &records, &tables, 0);
    size_t position = records.len;
    add_writes(a, &records, &tables, 1);
    script->records = records;
    insert_upgrade(a, script, position);
    add_writes(a, &script->records, &tables, 2);
}
