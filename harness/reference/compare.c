/* Compares the server's rows with PostgreSQL's. */
#include "common/map.h"
#include "common/text.h"
#include "harness/base/strutil.h"
#include "harness/reference/reference.h"
#include "harness/reference/values.h"

/* Returns one key for each row. Two keys are equal exactly if the rows have the same text in `spelling`. */
static Strings encode_rows(Arena *a, const Response *rows, const Types *types, Spelling spelling)
{
    Strings keys = {};
    for (size_t row = 0; row < response_count_rows(rows); row++) {
        Text key = {.arena = a};
        for (size_t column = 0; column < types->len; column++) {
            const char *text = format_value(a, response_get_cell(rows, row, column), types->items[column], spelling);
            if (text)
                text_add_quoted(&key, text, '"');
            text_add_char(&key, ',');
        }
        vec_push(a, &keys, text_str(&key));
    }
    return keys;
}

static bool are_sequences_equal(Arena *a, const Strings *x, const Strings *y)
{
    return g_str_equal(strlist_join(a, x, "\n"), strlist_join(a, y, "\n"));
}

static bool are_multisets_equal(Arena *a, const Strings *x, const Strings *y)
{
    Strings sorted[2] = {};
    vec_extend(a, &sorted[0], x);
    vec_extend(a, &sorted[1], y);
    strlist_sort(&sorted[0]);
    strlist_sort(&sorted[1]);
    return are_sequences_equal(a, &sorted[0], &sorted[1]);
}

/* The occurrences of one key among the observed rows, as a linked list. */
typedef struct Occurrence {
    size_t row;
    struct Occurrence *next;
} Occurrence;

static void adopt_spellings(Arena *a, Response *expected, const Strings *expected_keys, const Response *observed,
                            const Strings *observed_keys)
{
    Map rows = {};
    for (size_t row = observed_keys->len; row-- > 0;)
        map_put(a, &rows, observed_keys->items[row],
                arena_new(a, Occurrence, row, map_get(&rows, observed_keys->items[row])));
    size_t width = expected->column_count;
    for (size_t row = 0; row < expected_keys->len; row++) {
        Occurrence *match = map_get(&rows, expected_keys->items[row]);
        for (size_t column = 0; match && column < width; column++)
            expected->cells.items[row * width + column] = observed->cells.items[match->row * width + column];
        if (match && match->next)
            *match = *match->next;
    }
}

/* Where RisingWave's result is a float and PostgreSQL's is another number, the values are compared as that float. */
static Types select_types(Arena *a, const ReferenceResult *expected, const Response *observed)
{
    constexpr unsigned FLOAT4_OID = 700;
    constexpr unsigned FLOAT8_OID = 701;
    Types types = {};
    vec_extend(a, &types, &expected->types);
    for (size_t i = 0; observed->column_types && i < types.len; i++) {
        unsigned oid = observed->column_types[i];
        if (types.items[i] && type_is_numeric(types.items[i]) && (oid == FLOAT4_OID || oid == FLOAT8_OID))
            types.items[i] = get_scalar_type(oid == FLOAT4_OID ? TYPE_FLOAT4 : TYPE_FLOAT8);
    }
    return types;
}

static bool has_anonymous_row(const Types *types)
{
    vec_each (type, types)
        if (*type && ((*type)->is_record || has_anonymous_row(&(*type)->parts)))
            return true;
    return false;
}

RowsVerdict reference_compare_rows(Arena *a, ReferenceResult *expected, const Response *observed)
{
    if (expected->rows.column_count != observed->column_count)
        return expected->rows.cells.len || observed->cells.len ? ROWS_DIFFERENT : ROWS_EQUAL;
    Types types = select_types(a, expected, observed);
    Spelling spelling = expected->merges_equal_values ? SPELLING_MERGED : SPELLING_CANONICAL;
    Strings x = encode_rows(a, &expected->rows, &types, spelling), y = encode_rows(a, observed, &types, spelling);
    bool is_equal = are_multisets_equal(a, &x, &y);
    if (is_equal && (!expected->is_ordered || are_sequences_equal(a, &x, &y)))
        return ROWS_EQUAL;
    if (!is_equal && has_anonymous_row(&types)) {
        x = encode_rows(a, &expected->rows, &types, SPELLING_GUESSED);
        y = encode_rows(a, observed, &types, SPELLING_GUESSED);
        if (are_multisets_equal(a, &x, &y))
            return ROWS_UNDECIDED;
    }
    adopt_spellings(a, &expected->rows, &x, observed, &y);
    return is_equal ? ROWS_MISORDERED : ROWS_DIFFERENT;
}
