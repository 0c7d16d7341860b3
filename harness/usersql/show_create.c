/* Parses psql's SHOW CREATE output: aligned, unaligned (-A) or expanded (-x), with or without headers. */
#include "harness/usersql/private.h"

#include "common/text.h"
#include "sql/quote.h"

#include <glib.h>

#define ROW "\\h*([^|;'\\n]*?)\\h*\\|\\h*(CREATE\\h.*)"
#define HEADING "\\h*Name\\h*\\|\\h*Create Sql\\h*|-\\[ RECORD .*|\\w+=[>#] SHOW CREATE .*"

bool is_show_create_output(const char *text)
{
    const char *start = text + strspn(text, " \t\r\n");
    g_autofree char *line = g_strndup(start, MIN(strcspn(start, "\r\n"), 500));
    return strpbrk(line, "|[=") && !g_str_has_prefix(line, "--") && !g_str_has_prefix(line, "/*")
           && g_regex_match_simple("^(?:" HEADING "|" ROW ")$", line, G_REGEX_RAW | G_REGEX_CASELESS, 0);
}

/* A definition contains names as typed, so the schema is taken from the row's `name` column. */
static UserStatements build_row_unit(Arena *a, const char *name, UserStatement statement)
{
    UserSql unit = {.arena = a};
    bool quoted = name[0] == '"';
    const char *end = strstr(name, quoted ? "\"." : ".");
    const char *schema = end ? arena_strndup(a, name + quoted, (size_t)(end - name - quoted)) : "public";
    bool other = !g_str_equal(schema, "public");
    if (other) {
        usersql_add_implicit(&unit, "CREATE SCHEMA IF NOT EXISTS %s", sql_quote_identifier(a, schema));
        usersql_add_implicit(&unit, "SET search_path TO %s, public", sql_quote_identifier(a, schema));
    }
    vec_push(a, &unit.statements, statement);
    if (other)
        usersql_add_implicit(&unit, "SET search_path TO DEFAULT");
    return unit.statements;
}

typedef struct Row {
    const char *name;
    UserStatement statement;
    Text sql;
} Row;

/* psql pads a cell, and ends it with `+` if the value continues on the next line. */
static bool add_cell(Text *sql, const char *cell)
{
    size_t len = strlen(cell);
    bool continues = len && cell[len - 1] == '+';
    for (len -= continues; len && strchr(continues ? " " : " ;", cell[len - 1]);)
        len--;
    text_add_n(sql, cell, len);
    return continues;
}

UserStatements show_create_split(Arena *a, const char *file, char *text)
{
    g_autoptr(GRegex) pattern =
        g_regex_new("^(?:" HEADING "|[-+]+|\\(\\d+ rows?\\)|Time: .*|\\h*|Name\\h*\\|\\h*(.*?)\\h*|" ROW ")$",
                    G_REGEX_RAW | G_REGEX_CASELESS, 0, nullptr);
    Vec(Row) rows = {};
    const char *name = "";
    bool continues = false;
    for (size_t line_number = 1; text; line_number++) {
        char *line = g_strchomp(strsep(&text, "\n"));
        g_autoptr(GMatchInfo) match = nullptr;
        int start = -1, end = -1;
        if (continues || !g_regex_match(pattern, line, 0, &match)) {
            const char *bar = continues ? strstr(line, "| ") : nullptr;
            if (rows.len) {
                text_add_char(&vec_last(&rows).sql, '\n');
                continues = add_cell(&vec_last(&rows).sql, bar ? bar + 2 : line);
            }
        } else if (g_match_info_fetch_pos(match, 3, &start, nullptr) && start >= 0) {
            size_t column = (size_t)g_utf8_strlen(line, start) + 1;
            Row row = {.statement = {.file = file, .line = line_number, .column = column}, .sql = {.arena = a}};
            continues = add_cell(&row.sql, line + start);
            g_match_info_fetch_pos(match, 2, &start, &end);
            row.name = g_str_has_prefix(line, "Create Sql") ? name : arena_strndup(a, line + start, end - start);
            vec_push(a, &rows, row);
        } else if (g_match_info_fetch_pos(match, 1, &start, &end) && start >= 0) {
            name = arena_strndup(a, line + start, (size_t)(end - start));
        }
    }

    Units units = {};
    vec_each (row, &rows) {
        row->statement.sql = text_str(&row->sql);
        row->statement.len = row->sql.len;
        vec_push(a, &units, build_row_unit(a, row->name, row->statement));
    }
    UserStatements ordered = {};
    units_add_by_dependency(a, &units, &ordered);
    return ordered;
}
