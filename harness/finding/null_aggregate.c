#include "harness/finding/null_aggregate.h"

#include "harness/base/strutil.h"
#include "harness/finding/sql_features.h"

static const struct {
    const char *functions, *initial_state, *cause;
} AGGREGATES[] = {
    {"sum bit_or bit_xor", "0", "a numeric aggregate returns 0 instead of NULL"},
    {"bool_or", "f", "a boolean aggregate returns a value instead of NULL"},
    {"bool_and every", "t", "a boolean aggregate returns a value instead of NULL"},
};

/* Which columns derive from `functions`. Names are not scoped, so two subqueries that use one alias share a result. */
typedef struct Lineage {
    Arena *arena;
    const char *functions;
    Strings names;           /* of the derived columns, at any depth */
    uint64_t output_columns; /* bit i is set if column i of the outermost query is derived */
    size_t width;            /* of the outermost query; 0 if it has a wildcard */
} Lineage;

static bool is_derived(const Lineage *lineage, const Token *first, const Token *end)
{
    for (const Token *t = first; t < end; t++)
        if (token_is_function_call(t)
                ? token_is_any_of(t, lineage->functions)
                : token_is_name(t) && !token_is(t - 1, "as") && strlist_contains(&lineage->names, t->value))
            return true;
    return false;
}

static void trace_select_list(Lineage *lineage, const Token *select, bool is_outermost)
{
    static const char ITEM_ENDS[] = ", ) from where group having order limit union intersect except emit with";
    size_t index = 0;
    bool has_wildcard = false;
    for (const Token *end = select; end == select || token_is(end, ","); index++) {
        const Token *first = ++end;
        while (end->kind != TOKEN_END && (!token_is_any_of(end, ITEM_ENDS) || token_is_any_of(end - 1, "within")))
            end = skip_group(end);
        bool derived = is_derived(lineage, first, end);
        if (derived)
            strlist_add_unique(lineage->arena, &lineage->names, (token_is_name(end - 1) ? end - 1 : first)->value);
        has_wildcard |= token_is(end - 1, "*");
        if (is_outermost && derived && index < 64)
            lineage->output_columns |= UINT64_C(1) << index;
    }
    if (is_outermost)
        lineage->width = has_wildcard ? 0 : index;
}

/* Traces every SELECT in `statement` that is nested in `depth` parentheses. Returns whether there is one. */
static bool trace_depth(Lineage *lineage, const StatementHeader *statement, int depth, bool is_outermost)
{
    bool found = false;
    vec_each (t, &statement->lexed.tokens) {
        depth += token_is(t, ")") - token_is(t, "(");
        if (depth == 0 && token_is(t, "select")) {
            trace_select_list(lineage, t, is_outermost);
            found = true;
        }
    }
    return found;
}

static Lineage trace_aggregates(Arena *a, const Failure *failure, const char *functions)
{
    constexpr int MAX_DEPTH = 16;
    Lineage lineage = {.arena = a, .functions = functions};
    StatementHeaders statements = lex_with_views(a, failure);
    for (size_t i = statements.len; i-- > 0;) {
        int outermost = 0;
        while (outermost < MAX_DEPTH
               && !trace_depth(&(Lineage){.arena = a, .functions = ""}, &statements.items[i], outermost, false))
            outermost++;
        for (int depth = MAX_DEPTH; depth >= outermost; depth--)
            trace_depth(&lineage, &statements.items[i], depth, i == 0 && depth == outermost);
    }
    return lineage;
}

/* Replaces NULL with `value` in the derived columns, and sorts the rows. */
static const char *replace_derived_nulls(Arena *a, const char *text, const Lineage *lineage, const char *value)
{
    Strings rows = str_split(a, str_replace_regex(a, text, "(?<![^ \\n])0\\.0+(?![^ \\n])", "0"), '\n');
    vec_each (row, &rows) {
        Strings cells = str_split(a, *row, ' ');
        for (size_t i = 0; i < cells.len; i++) {
            /* After a wildcard or a value that contains a space, a cell's index does not identify its column. */
            bool derived = !lineage->width               ? lineage->names.len
                           : cells.len != lineage->width ? lineage->output_columns
                                                         : i < 64 && lineage->output_columns >> i & 1;
            if (derived && g_str_equal(cells.items[i], "NULL"))
                cells.items[i] = value;
        }
        *row = strlist_join(a, &cells, " ");
    }
    strlist_sort(&rows);
    return strlist_join(a, &rows, "\n");
}

static size_t count_nulls(const char *rows)
{
    size_t count = 0;
    for (; rows && (rows = strstr(rows, "NULL")); rows++)
        count++;
    return count;
}

const char *find_null_aggregate_cause(Arena *a, const Failure *failure)
{
    if (failure->kind != FAILURE_ROWS || !failure->observed
        || count_nulls(failure->expected) <= count_nulls(failure->observed))
        return nullptr;
    for (size_t i = 0; i < COUNT(AGGREGATES); i++) {
        Lineage lineage = trace_aggregates(a, failure, AGGREGATES[i].functions);
        if (g_str_equal(replace_derived_nulls(a, failure->expected, &lineage, AGGREGATES[i].initial_state),
                        replace_derived_nulls(a, failure->observed, &lineage, AGGREGATES[i].initial_state)))
            return AGGREGATES[i].cause;
    }
    return nullptr;
}
