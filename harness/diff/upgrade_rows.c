/* Generates rows for a user's table from its definition. */
#include "harness/diff/upgrade.h"
#include "harness/executor/statement.h"

/* Columns outside the primary key take few values, so that rows join and form groups. */
#define REPEATING_NUMBER "($ % 10 + 1)"

static const struct {
    const char *types, *value;
} VALUES[] = {
    {"int integer int4 bigint int8 smallint int2 numeric decimal real float float4 float8 double", "$"},
    {"varchar text string character", "'v' || ($)::varchar"},
    {"boolean bool", "$ % 2 = 0"},
    {"date", "DATE '2024-01-01' + $"},
    {"timestamp timestamptz", "TIMESTAMP '2024-01-01 00:00:00' + $ * INTERVAL '1 minute'"},
    {"time", "TIME '00:00:00' + $ * INTERVAL '1 minute'"},
    {"interval", "$ * INTERVAL '1 minute'"},
    {"jsonb", "to_jsonb($)"},
    {"bytea", "($)::varchar::bytea"},
};

static const char *get_text(Arena *a, const char *sql, const Token *first, const Token *end)
{
    return arena_strndup(a, sql + first->start, end[-1].end - first->start);
}

/* Returns the comma or the closing parenthesis that ends the list element at `t`, or the end of the statement. */
static const Token *find_element_end(const Token *t)
{
    for (int parentheses = 0, angles = 0;
         t->kind != TOKEN_END && (parentheses || angles > 0 || !(token_is(t, ",") || token_is(t, ")"))); t++) {
        parentheses += token_is(t, "(") - token_is(t, ")");
        /* Angle brackets enclose the fields of a struct. */
        if (angles > 0 || token_is(t - 1, "struct"))
            angles += token_is(t, "<") - token_is(t, ">") - (2 * token_is(t, ">>"));
    }
    return t;
}

static bool has_token(const Token *first, const Token *end, const char *text)
{
    while (first < end && !token_is(first, text))
        first++;
    return first < end;
}

static bool is_in_key_constraint(const Token *list, const Token *column)
{
    for (const Token *t = list; t->kind != TOKEN_END; t++)
        if (token_is(t, "primary") && token_is(t + 1, "key") && token_is(t + 2, "("))
            for (const Token *name = t + 3; name->kind != TOKEN_END && !token_is(name, ")"); name++)
                if (token_is_name(name) && g_str_equal(name->value, column->value))
                    return true;
    return false;
}

/* `first` to `end` is one element of the column list that starts at `list`. */
static void add_column(Arena *a, const char *sql, const Token *list, const Token *first, const Token *end,
                       RowTable *table)
{
    if (end - first < 2 || !token_is_name(first) || !token_is_name(first + 1) || has_token(first, end, "as")
        || has_token(first, end, "["))
        return;
    bool is_key = first == list || has_token(first, end, "primary") || is_in_key_constraint(list, first);
    for (size_t i = 0; i < COUNT(VALUES); i++)
        if (str_in_list(first[1].value, VALUES[i].types))
            vec_push(a, &table->columns,
                     (RowColumn){get_text(a, sql, first, first + 1),
                                 str_replace(a, VALUES[i].value, "$", is_key ? "$" : REPEATING_NUMBER)});
}

bool row_table_parse(Arena *a, const char *sql, RowTable *table)
{
    Statement statement = statement_parse(a, sql);
    const StatementHeader *h = &statement.header;
    if (!statement_creates(&statement, OBJECT_TABLE) || h->name == h->end || !token_is(h->end, "("))
        return false;
    *table = (RowTable){.name = get_text(a, sql, h->name, h->end),
                        .is_append_only = statement_has_keyword(&statement, "append")};
    for (const Token *first = h->end + 1, *end;; first = end + 1) {
        end = find_element_end(first);
        add_column(a, sql, h->end + 1, first, end, table);
        if (!token_is(end, ","))
            return table->columns.len;
    }
}

const char *row_table_format_insert(Arena *a, const RowTable *table, unsigned first, unsigned last)
{
    Strings names = {}, values = {};
    vec_each (column, &table->columns) {
        vec_push(a, &names, column->name);
        vec_push(a, &values, str_replace(a, column->value, "$", "n"));
    }
    return arena_printf(a, "INSERT INTO %s (%s) SELECT %s FROM generate_series(%u, %u) AS g(n)", table->name,
                        strlist_join(a, &names, ", "), strlist_join(a, &values, ", "), first, last);
}

const char *row_table_format_delete(Arena *a, const RowTable *table, unsigned number)
{
    const RowColumn *column = &table->columns.items[0];
    return arena_printf(a, "DELETE FROM %s WHERE %s = (%s)", table->name, column->name,
                        str_replace(a, column->value, "$", arena_printf(a, "%u", number)));
}
