#include "harness/reducer/edits.h"

#include "harness/base/strutil.h"
#include "sql/header.h"

#include <glib.h>
#include <stdlib.h>

/* Above MAX_CUTS cut points, deletion lengths double instead of covering every pair of points. */
constexpr size_t MAX_CUTS = 48;
constexpr unsigned MAX_DEPTH = 64;

static const char CLAUSES[] = "where group having order limit offset fetch emit on returning format";
static const char SEPARATORS[] =
    ", and or union intersect except all distinct select from as with join inner left right full "
    "cross natural asof lateral using for over filter when then else end case partition "
    "primary default append watermark include distributed into values + - * / % || = < > <= >= <>";

typedef Vec(size_t) TokenIndexes;

typedef struct EditBuilder {
    Arena *arena;
    const char *sql;
    const LexResult *lexed;
    const Token *tokens;
    Edits edits;
    size_t query_from, query_to; /* of the statement's own query; both 0 without one */
} EditBuilder;

static long count_bytes(const EditBuilder *l, size_t from, size_t to)
{
    return to > from ? (long)l->tokens[to - 1].end - (long)l->tokens[from].start : 0;
}

/* Returns whether `edit` deletes a column list or AS, which only makes the SQL harder to read. */
static bool is_obfuscating(const EditBuilder *l, const Edit *edit)
{
    const Token *first = l->tokens + edit->from;
    bool deletes = !edit->text && !edit->keep_to;
    const Token *list = token_is_any_of(l->tokens + 1, "table source") ? skip_name(l->tokens + 2) : l->tokens;
    bool columns = token_is(list, "(") && first <= list + 1 && l->tokens + edit->to + 1 >= skip_group(list);
    return deletes && (columns || (token_is(first, "as") && edit->to == edit->from + 1));
}

static void add_edit(EditBuilder *l, Edit edit)
{
    edit.saved_bytes = count_bytes(l, edit.from, edit.to)
                       - (edit.text ? (long)strlen(edit.text) : count_bytes(l, edit.keep_from, edit.keep_to));
    if (edit.saved_bytes > 0 && !is_obfuscating(l, &edit))
        vec_push(l->arena, &l->edits, edit);
}

static bool is_open_bracket(const Token *t)
{
    return token_is_any_of(t, "( [");
}

static size_t skip_unit(const Token *tokens, size_t i)
{
    return MAX((size_t)(skip_group(tokens + i) - tokens), i + 1);
}

/* Returns the start index of each unit (a token or a bracketed group) in [from, to), followed by `to`. */
static TokenIndexes split_units(EditBuilder *l, size_t from, size_t to)
{
    TokenIndexes units = {};
    for (size_t i = from; i < to; i = skip_unit(l->tokens, i))
        vec_push(l->arena, &units, i);
    vec_push(l->arena, &units, to);
    return units;
}

/* Returns whether [from, to) consists of whole list items or whole clauses. */
static bool is_safe_deletion(const EditBuilder *l, size_t from, size_t to, size_t span_from, size_t span_to)
{
    const Token *first = l->tokens + from, *next = l->tokens + to;
    bool ends_clause = to == span_to || (token_is_any_of(next, CLAUSES) && !token_is(next, "on"));
    if (token_is(first, ","))
        return ends_clause || token_is_any_of(next, ", from");
    if (token_is(next - 1, ","))
        return from == span_from || token_is_any_of(first - 1, "select values by");
    return token_is_any_of(first, "where having order limit and or union emit") && ends_clause;
}

static void add_deletions(EditBuilder *l, const TokenIndexes *units)
{
    size_t from = units->items[0], to = vec_last(units);
    TokenIndexes cuts = {};
    vec_each (i, units) {
        const Token *t = l->tokens + *i;
        if (*i == from || *i == to || token_is_any_of(t, CLAUSES) || token_is_any_of(t, SEPARATORS)
            || token_is_any_of(t - 1, SEPARATORS))
            vec_push(l->arena, &cuts, *i);
    }
    for (size_t i = 0; i < cuts.len; i++)
        for (size_t gap = 1; i + gap < cuts.len; gap = cuts.len <= MAX_CUTS || gap < 8 ? gap + 1 : gap * 2) {
            if (gap > 8 && cuts.len > MAX_CUTS && i % gap > 1)
                continue;
            size_t start = cuts.items[i], end = cuts.items[i + gap];
            add_edit(l, (Edit){.from = start, .to = end, .safe = is_safe_deletion(l, start, end, from, to)});
            if (start > from && token_is_any_of(l->tokens + start - 1, "select , by")
                && token_is_any_of(l->tokens + end, "as , from"))
                add_edit(l, (Edit){.from = start, .to = end, .text = "1"});
        }
    for (size_t i = 0; i < units->len && units->len <= 4 * MAX_CUTS; i++)
        for (size_t gap = 1; gap <= 3 && i + gap < units->len; gap++)
            add_edit(l, (Edit){.from = units->items[i], .to = units->items[i + gap]});
}

/* Replaces a bracketed group, including a preceding function name, with one of its items. */
static void add_hoists(EditBuilder *l, size_t open, const TokenIndexes *inside)
{
    size_t end = vec_last(inside) + 1, item = inside->items[0];
    bool is_call =
        open > 0 && token_is_name(l->tokens + open - 1) && !token_is_any_of(l->tokens + open - 1, SEPARATORS);
    vec_each (i, inside) {
        if (*i + 1 != end && !token_is_any_of(l->tokens + *i, ", as"))
            continue;
        if (*i > item && inside->len <= MAX_CUTS)
            add_edit(l, (Edit){.from = open - is_call, .to = end, .keep_from = item, .keep_to = *i});
        item = *i + 1;
    }
    if (!token_is_any_of(l->tokens + open + 1, "select with values"))
        return;
    if (open >= l->query_from && end <= l->query_to)
        add_edit(l, (Edit){l->query_from, l->query_to, .keep_from = open + 1, .keep_to = end - 1, .safe = true});
    /* Replace a derived table with its FROM relation. */
    vec_each (i, inside)
        if (token_is(l->tokens + *i, "from") && *i + 2 < end) {
            size_t name_end = is_open_bracket(l->tokens + *i + 1) ? skip_unit(l->tokens, *i + 1)
                                                                  : (size_t)(skip_name(l->tokens + *i + 1) - l->tokens);
            add_edit(l, (Edit){.from = open, .to = end, .keep_from = *i + 1, .keep_to = name_end});
        }
}

/* Removes the same column from every branch of a set operation. */
static void add_column_deletions(EditBuilder *l, const TokenIndexes *units)
{
    size_t from = units->items[0], to = vec_last(units);
    for (size_t n = 0; n < 8; n++) {
        Edits cuts = {};
        vec_each (i, units)
            if (*i < to && token_is(l->tokens + *i, "select"))
                vec_push(l->arena, &cuts, edit_delete_item(l->lexed, *i, n));
        if (cuts.len < 2 || !cuts.items[0].to)
            return;
        const char *edited_sql = apply_deletions(l->arena, l->sql, l->lexed, cuts.items, cuts.len);
        size_t start = l->tokens[from].start, after_span = strlen(l->sql) - l->tokens[to - 1].end;
        const char *text = arena_strndup(l->arena, edited_sql + start, strlen(edited_sql) - start - after_span);
        add_edit(l, (Edit){.from = from, .to = to, .text = text});
    }
}

/* A shorter interval or a lower rate limit changes the case's timing and makes reproduction less reliable. */
static bool is_timing_value(const EditBuilder *l, size_t value)
{
    const char *key = value >= 2 ? l->tokens[value - 2].value : "";
    return g_str_has_suffix(key, "sec") || g_str_has_suffix(key, "_rate_limit");
}

static void add_span_edits(EditBuilder *l, size_t from, size_t to, unsigned depth)
{
    TokenIndexes units = split_units(l, from, to);
    add_deletions(l, &units);
    add_column_deletions(l, &units);
    if (depth)
        add_hoists(l, from - 1, &units);
    for (size_t i = 0; i + 1 < units.len; i++) {
        size_t start = units.items[i], end = units.items[i + 1];
        const Token *t = l->tokens + start;
        if (is_open_bracket(t) && end > start + 2 && depth < MAX_DEPTH)
            add_span_edits(l, start + 1, end - 1, depth + 1);
        /* Replace other types and literals with the simplest ones. */
        if (depth == 1 && i > 0
            && token_is_any_of(t, "bigint smallint varchar decimal numeric boolean timestamp timestamptz interval"))
            add_edit(l, (Edit){.from = start, .to = end, .text = "int"});
        /* Keep connector strings: a changed address would make the server contact another host. */
        if ((t->kind == TOKEN_NUMBER && !is_timing_value(l, start))
            || (t->kind == TOKEN_STRING && !strcasestr(l->sql, "connector")))
            add_edit(l, (Edit){.from = start, .to = end, .text = t->kind == TOKEN_NUMBER ? "1" : "'x'"});
    }
}

static void find_query(EditBuilder *l, size_t count)
{
    TokenIndexes units = split_units(l, 0, count);
    for (size_t i = 0; i + 2 < units.len; i++) {
        const Token *t = l->tokens + units.items[i];
        if (!l->query_from && token_is(t, "as") && token_is_any_of(t + 1, "select with values (")) {
            l->query_from = units.items[i + 1];
            l->query_to = count;
        } else if (l->query_from && ((token_is(t, "with") && is_open_bracket(t + 1)) || token_is(t, "emit"))) {
            l->query_to = units.items[i];
            return;
        }
    }
}

static int compare_edits(const void *left, const void *right)
{
    const Edit *a = left, *b = right;
    const long keys[][2] = {{b->saved_bytes, a->saved_bytes},
                            {(long)b->from, (long)a->from},
                            {(long)b->to, (long)a->to},
                            {(long)a->keep_from, (long)b->keep_from},
                            {b->safe, a->safe}};
    for (size_t i = 0; i < COUNT(keys); i++)
        if (keys[i][0] != keys[i][1])
            return keys[i][0] < keys[i][1] ? -1 : 1;
    return g_strcmp0(a->text, b->text);
}

Edits list_edits(Arena *a, const char *sql, const LexResult *lexed, const Strings *queries)
{
    EditBuilder l = {.arena = a, .sql = sql, .lexed = lexed, .tokens = lexed->tokens.items};
    size_t count = lexed->tokens.len - 1;
    find_query(&l, count);
    vec_each (query, queries)
        if (l.query_from)
            add_edit(&l, (Edit){.from = l.query_from, .to = l.query_to, .text = *query, .safe = true});
    add_span_edits(&l, 0, count, 0);
    if (l.edits.len)
        qsort(l.edits.items, l.edits.len, sizeof(Edit), compare_edits);
    return l.edits;
}

static const char *join_sql(Arena *a, const char *left, const char *right)
{
    size_t len = strlen(left);
    bool omit_space = !len || !*right || strchr("([.", left[len - 1]) || strchr(")],.", *right);
    return arena_printf(a, "%s%s%s", left, omit_space ? "" : " ", right);
}

const char *edit_apply(Arena *a, const char *sql, const LexResult *lexed, const Edit *edit)
{
    const Token *t = lexed->tokens.items;
    const char *head = arena_strndup(a, sql, edit->from ? t[edit->from - 1].end : 0);
    const char *kept = edit->text ? edit->text : "";
    if (edit->keep_to > edit->keep_from)
        kept = arena_strndup(a, sql + t[edit->keep_from].start, t[edit->keep_to - 1].end - t[edit->keep_from].start);
    /* Preserve trailing text that the lexer rejected. */
    const char *tail = t[edit->to].kind == TOKEN_END ? str_trim(a, lexed->error ? sql + t[edit->to - 1].end : "")
                                                     : sql + t[edit->to].start;
    return join_sql(a, join_sql(a, head, kept), tail);
}

Edit edit_delete_item(const LexResult *lexed, size_t open, size_t n)
{
    const Token *t = lexed->tokens.items;
    size_t start = open + 1 + token_is(t + open + 1, "distinct"), close = start;
    while (t[close].kind != TOKEN_END && !token_is_any_of(t + close, ") ]")
           && (is_open_bracket(t + open) || !token_is_any_of(t + close, "from union intersect except where with")))
        close = skip_unit(t, close);
    for (size_t i = start, item = 0; i <= close; i = skip_unit(t, i)) {
        if (i < close && !token_is(t + i, ","))
            continue;
        if (item++ == n)
            return n ? (Edit){.from = start - 1, .to = i} : i < close ? (Edit){.from = start, .to = i + 1} : (Edit){};
        start = i + 1;
    }
    return (Edit){};
}

const char *apply_deletions(Arena *a, const char *sql, const LexResult *lexed, const Edit *edits, size_t count)
{
    /* Apply in reverse order, so that the offsets of earlier tokens stay valid. */
    const Token *t = lexed->tokens.items;
    for (const Edit *e = edits + count; count && e-- > edits;)
        if (e->to > e->from)
            sql = arena_printf(a, "%.*s%s", (int)t[e->from].start, sql,
                               sql + (token_is(t + e->from, ",") ? t[e->to - 1].end : t[e->to].start));
    return sql;
}
