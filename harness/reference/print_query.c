/* Prints an analyzed query in PostgreSQL's dialect. */
#include "common/text.h"
#include "harness/reference/storage.h"
#include "harness/reference/translate.h"
#include "sql/quote.h"

static const char *print_names(Translator *t, const Strings *names)
{
    Strings quoted = {};
    vec_each (name, names)
        vec_push(t->arena, &quoted, sql_quote_identifier(t->arena, *name));
    return strlist_join(t->arena, &quoted, ", ");
}

static const char *print_alias(Translator *t, const AliasSyntax *alias)
{
    const char *name = sql_quote_identifier(t->arena, alias->name);
    return alias->columns.len ? arena_printf(t->arena, "%s (%s)", name, print_names(t, &alias->columns)) : name;
}

/* The subquery fixes the relation's columns, so that `*` is not affected by a later ADD COLUMN. */
static const char *print_relation(Translator *t, const FromSyntax *item)
{
    vec_each (scan, &t->scans)
        if (scan->item == item)
            return arena_printf(t->arena, "(SELECT %s FROM \"#%u\")", format_named_columns(t->arena, scan->relation),
                                scan->relation->id);
    return sql_quote_identifier(t->arena, vec_last(&item->names)); /* a common table expression */
}

static const char *print_from_item(Translator *t, const FromSyntax *item)
{
    static const char *const SIDES[] = {
        [SIDE_INNER] = "", [SIDE_LEFT] = "LEFT ", [SIDE_RIGHT] = "RIGHT ", [SIDE_FULL] = "FULL "};
    Arena *a = t->arena;
    switch (item->kind) {
    case FROM_NAME: return arena_printf(a, "%s AS %s", print_relation(t, item), print_alias(t, &item->alias));
    case FROM_QUERY:
        return arena_printf(a, "%s(%s) AS %s", item->lateral ? "LATERAL " : "", print_query(t, item->query),
                            print_alias(t, &item->alias));
    case FROM_FUNCTION:
        return arena_printf(a, "%s%s AS %s", print_expression(t, item->call),
                            item->ordinality ? " WITH ORDINALITY" : "", print_alias(t, &item->alias));
    default: break;
    }
    const char *condition = item->natural     ? ""
                            : item->using.len ? arena_printf(a, " USING (%s)", print_names(t, &item->using))
                            : item->on        ? arena_printf(a, " ON %s", print_expression(t, item->on))
                                              : " ON true";
    return arena_printf(a, "(%s %s%sJOIN %s%s)", print_from_item(t, item->left), item->natural ? "NATURAL " : "",
                        SIDES[item->side], print_from_item(t, item->right), condition);
}

static void add_clause(Translator *t, Text *sql, const char *keywords, const Syntax *s)
{
    if (s)
        text_printf(sql, " %s %s", keywords, print_expression(t, s));
}

static void add_select(Translator *t, Text *sql, const SelectSyntax *q)
{
    text_add(sql, q->distinct ? "SELECT DISTINCT " : "SELECT ");
    if (q->distinct_on.len)
        text_printf(sql, "DISTINCT ON (%s) ", print_expressions(t, &q->distinct_on));
    vec_each (target, &q->targets) {
        text_printf(sql, "%s%s", target == q->targets.items ? "" : ", ", print_expression(t, target->expression));
        if (target->alias)
            text_printf(sql, " AS %s", sql_quote_identifier(t->arena, target->alias));
    }
    vec_each (item, &q->from)
        text_printf(sql, "%s%s", item == q->from.items ? " FROM " : ", ", print_from_item(t, *item));
    add_clause(t, sql, "WHERE", q->where);
    if (q->group.len)
        text_printf(sql, " GROUP BY %s", print_expressions(t, &q->group));
    add_clause(t, sql, "HAVING", q->having);
}

static void add_values(Translator *t, Text *sql, const SelectSyntax *q)
{
    text_add(sql, "SELECT * FROM (VALUES ");
    vec_each (row, &q->rows)
        text_printf(sql, "%s(%s)", row == q->rows.items ? "" : ", ", print_expressions(t, &(*row)->args));
    text_add(sql, ") AS \"#values\" (");
    for (size_t i = 0; i < q->rows.items[0]->args.len; i++)
        text_printf(sql, "%scolumn_%zu", i ? ", " : "", i);
    text_add_char(sql, ')');
}

const char *print_query(Translator *t, const SelectSyntax *query)
{
    static const char *const OPERATIONS[] = {
        [SELECT_UNION] = "UNION", [SELECT_INTERSECT] = "INTERSECT", [SELECT_EXCEPT] = "EXCEPT"};
    Text sql = {.arena = t->arena};
    vec_each (cte, &query->ctes)
        text_printf(&sql, "%s%s AS (%s) ", cte == query->ctes.items ? "WITH " : ", ", print_alias(t, &cte->alias),
                    print_query(t, cte->query));
    switch (query->kind) {
    case SELECT_PLAIN: add_select(t, &sql, query); break;
    case SELECT_VALUES: add_values(t, &sql, query); break;
    case SELECT_NESTED: text_printf(&sql, "SELECT * FROM (%s) AS \"#nested\"", print_query(t, query->left)); break;
    default:
        text_printf(&sql, "(%s) %s%s (%s)", print_query(t, query->left), OPERATIONS[query->kind],
                    query->all ? " ALL" : "", print_query(t, query->right));
    }
    text_add(&sql, print_order(t, &query->order));
    add_clause(t, &sql, "OFFSET", query->offset);
    if (query->with_ties)
        text_printf(&sql, " FETCH FIRST (%s) ROWS WITH TIES", print_expression(t, query->limit));
    else
        add_clause(t, &sql, "LIMIT", query->limit);
    return text_str(&sql);
}
