/* SHOW CREATE and SHOW of a session variable. A definition is the text of its CREATE, and is forgotten after any
 * statement that can drop or rename an object. */
#include "common/map.h"
#include "sql/quote.h"
#include "tests/harness/mock/mock.h"

static Arena arena;
static Map databases; /* maps a database to a Map from `KIND schema.name` to its definition */

void definitions_apply(Client *c, const char *sql, const Prediction *p)
{
    const StatementInfo *s = &p->statement;
    if (!map_get(&databases, c->database))
        map_put(&arena, &databases, str_copy(&arena, c->database), arena_new(&arena, Map));
    Map *definitions = map_get(&databases, c->database);
    AlterAction action = header_parse(&c->arena, sql, strlen(sql)).action;
    if (s->kind == STATEMENT_DROP || action == ALTER_ACTION_RENAME || action == ALTER_ACTION_SWAP
        || action == ALTER_ACTION_SET_SCHEMA)
        *definitions = (Map){};
    if (s->kind != STATEMENT_CREATE || !s->name)
        return;
    const char *key =
        arena_printf(&arena, "%s %s", get_object_kind_sql(s->object), sql_quote_name(&c->arena, s->schema, s->name));
    if (!map_get(definitions, key))
        map_put(&arena, definitions, key, arena_strdup(&arena, sql));
}

Handling handle_show_statement(Client *c, const char *sql)
{
    if (str_match_group(&c->arena, sql, "^SHOW (\\w+_\\w+)$")) {
        write_result_rows(c, &(Strings){&(const char *){"false"}, 1, 1}, 1, nullptr);
        return HANDLED;
    }
    if (!g_str_has_prefix(sql, "SHOW CREATE "))
        return UNHANDLED;
    const Map *definitions = map_get(&databases, c->database);
    const char *cells[] = {sql + strlen("SHOW CREATE "),
                           definitions ? map_get(definitions, sql + strlen("SHOW CREATE ")) : nullptr};
    if (!cells[1]) {
        write_error_or_notice(c, 'E', "XX000", "relation not found");
        return HANDLED_WITH_ERROR;
    }
    write_result_rows(c, &(Strings){cells, COUNT(cells), 0}, COUNT(cells), nullptr);
    return HANDLED;
}
