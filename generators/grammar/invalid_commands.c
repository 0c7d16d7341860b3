/* Statements other than CREATE with one error each. Most reference the target. */
#include "generators/engine/state.h"

static const Rule BAD_SETTING[] = {
    RULE("bad_set.name", 1, F_NONE, "SET {nope = 1|enable_share_plan|enable_share_plan true}"),
    RULE("bad_set.boolean", 1, F_NONE, "SET {enable_share_plan|rw_enable_join_ordering|background_ddl} = {maybe|2|''}"),
    RULE("bad_set.number", 1, F_NONE, "SET {max_split_range_gap|query_epoch} = {'x'|1.5|''|99999999999999999999|-1}"),
    RULE("bad_set.parallelism", 1, F_NONE, "SET streaming_max_parallelism = {0|1|32769}"),
    RULE("bad_set.database", 1, F_NONE, "SET database = $d, nope,"),
};
SYMBOL(bad_setting, BAD_SETTING);

static const Rule BAD_WRITE[] = {
    RULE("bad_write.column", 1, F_NONE, "INSERT INTO $t ({nope|id, id}) VALUES (1, 2)"),
    RULE("bad_write.width", 1, F_NONE, "INSERT INTO $t {(id) VALUES (1, 2)|(id, a) VALUES (1)|(id, a) SELECT 1}"),
    RULE("bad_write.surplus", 1, F_NONE, "INSERT INTO $t SELECT 1, 2, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL"),
    RULE("bad_write.assignment", 1, F_NONE, "UPDATE $t SET id = id WHERE false"),
};
SYMBOL(bad_write, BAD_WRITE);

static bool emit_any_table(Gen *g)
{
    GenRelation *r = gen_pick_relation(g, gen_get_relations(g, K_TABLES));
    return r && gen_relation_name(g, r);
}

static const Rule BAD_CHANGE[] = {
    RULE_FOR(K_TABLES | K_SOURCES, "bad_alter.column_taken", 2, F_NONE, "ALTER $k $t ADD COLUMN $t.k INT"),
    RULE_FOR(K_TABLES, "bad_alter.new_column", 3, F_NONE,
             "ALTER TABLE $t ADD COLUMN {scratch INT AS id + 1|scratch INT NOT NULL|_rw_timestamp INT}"),
    RULE_FOR(K_TABLES, "bad_alter.drop_column", 3, F_NONE,
             "ALTER TABLE $t DROP COLUMN {nope|IF EXISTS nope|a CASCADE}"),
    RULE_FOR(K_TABLES, "bad_alter.change_column", 2, F_NONE,
             "ALTER TABLE $t ALTER COLUMN a {SHRINK|TYPE BIGINT USING a + 1}"),
    RULE_FOR(K(TABLE), "bad_alter.no_connector", 1, F_NONE, "ALTER TABLE $t DROP CONNECTOR"),
    RULE_FOR(K(CONNECTOR_TABLE), "bad_alter.table_as_source", 3, F_NONE, "ALTER SOURCE $t ADD COLUMN scratch INT"),
    RULE_FOR(K(CONNECTOR_TABLE), "bad_alter.source_of_table", 3, F_NONE, "{DROP SOURCE|DROP SOURCE IF EXISTS} $t"),
    RULE_FOR(K(CONNECTOR_TABLE), "bad_alter.move_source_of_table", 3, F_NONE, "ALTER SOURCE $t SET SCHEMA public"),
    RULE_FOR(K(SOURCE), "bad_alter.unshared_source", 3, F_NONE, "ALTER SOURCE $t SET PARALLELISM = 1"),
    RULE_FOR(K_TABLES | K_MVIEWS | K(VIEW), "bad_alter.name_taken", 2, F_NONE, "ALTER $k $t RENAME TO @",
             gen_target_name),
    RULE_FOR(K_MVIEWS | K(VIEW), "bad_alter.swap", 2, F_NONE, "ALTER $k $t SWAP WITH @", emit_any_table),
    RULE("bad_alter.schema", 2, F_SCHEMAS,
         "ALTER SCHEMA {rw_catalog RENAME TO scratch|public RENAME TO public|public SWAP WITH nowhere|nowhere OWNER TO "
         "root}"),
    RULE("bad_drop.schema", 2, F_SCHEMAS, "DROP SCHEMA {rw_catalog|public|nowhere|IF EXISTS nowhere}"),
    RULE("bad_drop.database", 1, F_DATABASES, "DROP DATABASE $d{| CASCADE}"),
    RULE("bad_drop.syntax", 1, F_NONE, "DROP {THING nope|TABLE nope, scratch|TABLE}"),
    RULE("bad_replace.form", 3, F_SINKS,
         "REPLACE {TABLE nope|SINK nope|SINK IF NOT EXISTS nope FROM nope|SINK nope AS SELECT 1|SINK nope INTO scratch "
         "FROM nope} WITH (connector = 'blackhole')"),
    RULE_FOR(K(SINK), "bad_replace.snapshot", 3, F_NONE,
             "REPLACE SINK $t FROM nope WITH (connector = 'blackhole', snapshot = 'true')"),
};
SYMBOL_FOR((Kinds)1 << g->stated_kind, bad_change, BAD_CHANGE);

static const Rule BAD_COMMAND[] = {
    RULE("bad_command.change", 14, F_CATALOG_CHANGES, "@", gen_bad_change),
    RULE("bad_command.setting", 4, F_SETTINGS, "@", gen_bad_setting),
    RULE_FOR(K_TABLES, "bad_command.write", 4, F_LIFECYCLE_TESTS, "@", gen_bad_write),
    RULE("bad_command.explain", 2, F_NONE,
         "EXPLAIN {(TYPE NOPE) SELECT 1|(FORMAT NOPE) SELECT 1|(TRACE, FORMAT JSON) SELECT 1|CREATE VIEW scratch AS "
         "SELECT 1}"),
    RULE("bad_command.transaction", 1, F_TOP_LEVEL,
         "{COMMIT AND CHAIN|ROLLBACK AND CHAIN|BEGIN ISOLATION LEVEL NOPE|START TRANSACTION READ ONLY,}"),
    RULE("bad_command.verb", 1, F_NONE, "{NOPE|1|SELEKT 1|COMMENT ON TABLE nope IS note}"),
    RULE("bad_command.comment", 1, F_NONE, "COMMENT ON {VIEW|INDEX} $t IS 'note'"),
    RULE("bad_command.escape", 1, F_DIALECT, "SELECT E'\\\\{u12|uD800|U00110000|777|xC3|x80}'"),
};
SYMBOL_FOR((Kinds)1 << g->stated_kind, bad_command, BAD_COMMAND);
