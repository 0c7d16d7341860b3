#include "harness/checkers/rows.h"

#include "common/text.h"
#include "harness/base/cli.h"
#include "harness/base/strutil.h"
#include "harness/reference/values.h"

#include <glib.h>

typedef enum CellKind { CELL_TEXT, CELL_NUMBER, CELL_ARRAY, CELL_STRUCT } CellKind;

typedef struct CellType {
    CellKind kind;
    Vec(const struct CellType *) children; /* an array's element type, or a struct's field types */
} CellType;

/* The PostgreSQL type OIDs that need more than an exact comparison of text. */
static const struct TypeInfo {
    unsigned oid, array_oid;
    bool is_number, is_struct;
    bool has_free_text; /* a value can contain arbitrary whitespace or read as NULL */
    bool lacks_cast;    /* only its array type can be cast to varchar */
} TYPES[] = {
    {700, 1021, .is_number = true},                                             /* real */
    {701, 1022, .is_number = true},                                             /* double precision */
    {1700, 1231, .is_number = true},                                            /* numeric */
    {25, 1009, .has_free_text = true},                                          /* text */
    {1043, 1015, .has_free_text = true},                                        /* varchar */
    {3802, 3807, .has_free_text = true},                                        /* jsonb */
    {1303, 1304, .has_free_text = true, .lacks_cast = true},                    /* map */
    {2249, 2287, .is_struct = true, .has_free_text = true, .lacks_cast = true}, /* record */
};

static struct TypeInfo get_type_info(const Response *rows, size_t column)
{
    for (size_t i = 0; rows->column_types && i < COUNT(TYPES); i++)
        if (rows->column_types[column] == TYPES[i].oid || rows->column_types[column] == TYPES[i].array_oid)
            return TYPES[i];
    return (struct TypeInfo){};
}

bool rows_have_struct(const Response *rows)
{
    for (size_t column = 0; column < rows->column_count; column++)
        if (get_type_info(rows, column).is_struct)
            return true;
    return false;
}

static const CellType *create_array_type(Arena *a, const CellType *element)
{
    CellType *array = arena_new(a, CellType, .kind = CELL_ARRAY);
    vec_push(a, &array->children, element);
    return array;
}

/* type: type `[]` | `struct<` name type, ... `>` | scalar */
static const CellType *parse_type(Arena *a, const char *name)
{
    static const char *const NUMBERS[] = {"numeric", "real", "double precision", nullptr};
    size_t len = strlen(name), prefix_len = strlen("struct<");
    if (g_str_has_suffix(name, "[]"))
        return create_array_type(a, parse_type(a, arena_strndup(a, name, len - 2)));
    if (!g_str_has_prefix(name, "struct<") || name[len - 1] != '>')
        return arena_new(a, CellType, .kind = g_strv_contains(NUMBERS, name) ? CELL_NUMBER : CELL_TEXT);
    CellType *type = arena_new(a, CellType, .kind = CELL_STRUCT);
    Strings fields = split_items(a, name + prefix_len, len - prefix_len - 1, "<(", ">)");
    vec_each (field, &fields)
        vec_push(a, &type->children, parse_type(a, str_replace_regex(a, *field, "^ ?(?:(?:\"[^\"]*\")+|\\S+) ", "")));
    return type;
}

static const CellType *get_column_type(Arena *a, const Response *rows, size_t column, const Strings *type_names)
{
    struct TypeInfo info = get_type_info(rows, column);
    if (info.is_struct && type_names->len == rows->column_count)
        return parse_type(a, type_names->items[column]);
    const CellType *scalar = arena_new(a, CellType, .kind = info.is_number ? CELL_NUMBER : CELL_TEXT);
    return info.is_number && rows->column_types[column] == info.array_oid ? create_array_type(a, scalar) : scalar;
}

/* Appends an encoding that is equal exactly for equal values. Length prefixes preserve the cell boundaries. */
static void encode_cell(Text *key, const char *text, const CellType *type)
{
    Arena *a = key->arena;
    size_t len = text ? strlen(text) : 0;
    bool is_array = type->kind == CELL_ARRAY;
    if (!text) {
        text_add_char(key, 'N');
    } else if (type->children.len && len >= 2 && *text == (is_array ? '{' : '(')) {
        Strings items = split_items(a, text + 1, len - 2, is_array ? "{" : "", is_array ? "}" : "");
        text_add_char(key, '(');
        for (size_t i = 0; i < items.len; i++) {
            /* An array's OID does not give its number of dimensions. */
            const CellType *child = is_array                 ? (*items.items[i] == '{' ? type : type->children.items[0])
                                    : i < type->children.len ? type->children.items[i]
                                                             : &(CellType){};
            encode_cell(key, unquote_item(a, items.items[i], is_array ? "NULL" : ""), child);
        }
        text_add_char(key, ')');
    } else if (is_array) {
        encode_cell(key, text, type->children.items[0]);
    } else {
        text = type->kind == CELL_NUMBER ? normalize_number(a, text) : text;
        text_printf(key, "%zu:%s", strlen(text), text);
    }
}

static Strings encode_rows(Arena *a, const Response *rows, const Strings *type_names)
{
    Vec(const CellType *) types = {};
    for (size_t column = 0; column < rows->column_count; column++)
        vec_push(a, &types, get_column_type(a, rows, column, type_names));
    Strings keys = {};
    for (size_t row = 0; row < response_count_rows(rows); row++) {
        Text key = {.arena = a};
        for (size_t column = 0; column < types.len; column++)
            encode_cell(&key, response_get_cell(rows, row, column), types.items[column]);
        vec_push(a, &keys, text_str(&key));
    }
    strlist_sort(&keys);
    return keys;
}

static bool are_lists_equal(Strings left, Strings right)
{
    for (size_t i = 0; i < MIN(left.len, right.len); i++)
        if (!g_str_equal(left.items[i], right.items[i]))
            return false;
    return left.len == right.len;
}

bool rows_are_equal(const Response *left, const Response *right, const Strings *type_names)
{
    g_auto(Arena) a = {};
    return are_lists_equal(encode_rows(&a, left, type_names), encode_rows(&a, right, type_names));
}

static bool column_contains(const Response *rows, size_t column, char c)
{
    for (size_t row = 0; row < response_count_rows(rows); row++)
        if (strchr(response_get_text(rows, row, column), c))
            return true;
    return false;
}

/* Quotes the cells of `column` in both results, and returns the SQL expression that does the same to `name`. */
static const char *quote_column(Arena *a, Response results[2], size_t column, const char *name)
{
    const char *sql = arena_printf(a, "%s::varchar", name);
    Strings replacements = {};
    for (const char *c = "% \t\n\v\f\r"; *c; c++)
        if (column_contains(&results[0], column, *c) || column_contains(&results[1], column, *c)) {
            vec_push(a, &replacements, arena_strndup(a, c, 1));
            sql = arena_printf(a, "replace(%s, chr(%d), '%%%02X')", sql, *c, (unsigned)*c);
        }
    for (Response *rows = results; rows < results + 2; rows++)
        for (size_t i = column; i < rows->cells.len; i += rows->column_count) {
            const char **cell = &rows->cells.items[i];
            if (!*cell)
                continue;
            vec_each (old, &replacements)
                *cell = str_replace(a, *cell, *old, arena_printf(a, "%%%02X", (unsigned)**old));
            *cell = arena_printf(a, "\"%s\"", *cell);
        }
    return arena_printf(a, "'\"' || %s || '\"'", sql);
}

RowDifference rows_format_difference(Arena *a, const char *relation, const Response *expected, const Response *observed)
{
    RowDifference plain = {arena_printf(a, "SELECT * FROM %s", relation), response_format_rows(a, expected, true),
                           response_format_rows(a, observed, true)};
    if (expected->column_count != observed->column_count || !are_lists_equal(plain.expected, plain.observed))
        return plain;
    Response results[2] = {*expected, *observed};
    results[0].cells = strlist_copy(a, &expected->cells);
    results[1].cells = strlist_copy(a, &observed->cells);
    Strings names = {}, items = {};
    for (size_t column = 0; column < observed->column_count; column++) {
        const char *name = arena_printf(a, "c%zu", column + 1);
        vec_push(a, &names, name);
        struct TypeInfo type = get_type_info(observed, column);
        bool is_quoted = type.has_free_text && !(type.lacks_cast && observed->column_types[column] == type.oid);
        vec_push(a, &items, is_quoted ? quote_column(a, results, column, name) : name);
    }
    const char *sql = arena_printf(a, "SELECT %s FROM (%s) AS v(%s)", strlist_join(a, &items, ", "), plain.sql,
                                   strlist_join(a, &names, ", "));
    return (RowDifference){sql, response_format_rows(a, &results[0], true), response_format_rows(a, &results[1], true)};
}
