/* Infers the table of a dbt seed from its CSV file, with dbt's rules. */
#include "harness/usersql/dbt_project.h"

#include "common/text.h"
#include "harness/base/strutil.h"
#include "sql/quote.h"

/* A column has the first type that all its values fit. */
typedef enum SeedType { SEED_INTEGER, SEED_FLOAT, SEED_DATE, SEED_TIMESTAMP, SEED_BOOLEAN, SEED_TEXT } SeedType;
static const char *const TYPE_NAMES[] = {"integer", "float8", "date", "timestamp without time zone", "boolean", "text"};

typedef struct SeedColumn {
    const char *name;
    unsigned excluded; /* a bit for each SeedType that a value does not fit */
} SeedColumn;

/* Reads one field into `field`. Returns whether another one follows in its row. */
static bool read_field(const char **cursor, char delimiter, Text *field)
{
    const char *c = *cursor;
    text_add(field, "");
    text_truncate(field, 0);
    bool is_quoted = *c == '"';
    for (c += is_quoted; *c && (is_quoted || (*c != delimiter && *c != '\n' && *c != '\r')); c++) {
        if (is_quoted && *c == '"' && c[1] != '"')
            is_quoted = false;
        else
            text_add_char(field, *(c += is_quoted && *c == '"'));
    }
    bool continues = *c && *c == delimiter;
    *cursor = c + (continues ? 1 : strspn(c, "\r\n"));
    return continues;
}

/* Returns a bit for each type that `value` fits. */
static unsigned find_fitting_types(Arena *a, const char *value)
{
    value = str_trim(a, value);
    if (!*value || g_ascii_strcasecmp(value, "null") == 0)
        return ~0U;
    /* A number may have a percent sign, a currency symbol and group separators. */
    const char *number = str_match_group(
        a, value, "^%*[-+]?(?:\\$|€|£|¥)?((?:[\\d,]*\\d[\\d,]*\\.?\\d*|\\.\\d+)(?:[eE][-+]?\\d+)?)(?:\\$|€|£|¥)?%*$");
    if (number)
        return 1U << SEED_FLOAT | (str_match_group(a, number, "(\\.\\d*[1-9]|[eE]-)") ? 0 : 1U << SEED_INTEGER);
    if (str_match_group(a, value, "^(\\d{4}-\\d\\d?-\\d\\d?)$"))
        return 1U << SEED_DATE;
    if (str_match_group(a, value, "^(\\d{4}-\\d\\d-\\d\\d)(?: \\d\\d:\\d\\d:\\d\\d$|T\\d\\d[\\d:.+Z-]*$)"))
        return 1U << SEED_TIMESTAMP;
    return str_in_list(str_to_lower(a, value), "true false") ? 1U << SEED_BOOLEAN : 0;
}

const char *dbt_build_seed_table(Arena *a, const json_t *node, const char *csv)
{
    if (!*csv)
        return nullptr;
    const char *delimiter = json_string_value(dbt_get_config(node, "delimiter")) ?: ",";
    Vec(SeedColumn) columns = {};
    Text field = {.arena = a};
    for (bool continues = true; continues;) {
        continues = read_field(&csv, *delimiter, &field);
        vec_push(a, &columns, (SeedColumn){.name = arena_strdup(a, text_str(&field))});
    }
    g_auto(Arena) scratch = {};
    for (size_t i = 0; *csv;) {
        bool continues = read_field(&csv, *delimiter, &field);
        arena_reset(&scratch);
        if (i < columns.len && columns.items[i].excluded != ~0U)
            columns.items[i].excluded |= ~find_fitting_types(&scratch, text_str(&field));
        i = continues ? i + 1 : 0;
    }

    Text sql = {.arena = a};
    text_printf(&sql, "CREATE TABLE IF NOT EXISTS %s (", dbt_format_relation(a, node));
    bool quotes_names = !json_is_false(dbt_get_config(node, "quote_columns"));
    for (size_t i = 0; i < columns.len; i++) {
        const char *name =
            *columns.items[i].name ? columns.items[i].name : arena_printf(a, "%c", (char)('a' + (i % 26)));
        SeedType type = SEED_INTEGER;
        while (type < SEED_TEXT && columns.items[i].excluded >> type & 1)
            type++;
        text_printf(&sql, "%s%s %s", i ? ", " : "", quotes_names ? sql_quote_identifier(a, name) : name,
                    json_string_value(json_object_get(dbt_get_config(node, "column_types"), name)) ?: TYPE_NAMES[type]);
    }
    text_add_char(&sql, ')');
    return text_str(&sql);
}
