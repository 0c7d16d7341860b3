#include "harness/reducer/rewrites.h"

#include "common/text.h"
#include "harness/base/strutil.h"
#include "harness/executor/statement.h"
#include "harness/reducer/edits.h"
#include "sql/header.h"

/* Pairs of relations are tried only if the script has at most this many relations. */
constexpr size_t RELATION_LIMIT = 8;

/* The object that a CREATE statement defines. */
typedef struct CreatedObject {
    StatementHeader header;
    size_t step;
    const char *name, *sql_name; /* the unqualified name; the full name as written */
} CreatedObject;
typedef Vec(CreatedObject) CreatedObjects;

static const char *copy_sql_span(Arena *a, const char *sql, const Token *first, const Token *last)
{
    return arena_strndup(a, sql + first->start, last->end - first->start);
}

static CreatedObject parse_created_object(Arena *a, const char *sql)
{
    CreatedObject m = {.header = header_parse(a, sql, strlen(sql))};
    if (header_is_create(&m.header)) {
        m.name = m.header.end[-1].value;
        m.sql_name = copy_sql_span(a, sql, m.header.name, m.header.end - 1);
    }
    return m;
}

const char *parse_created_name(Arena *a, const char *sql)
{
    return parse_created_object(a, sql).name;
}

static bool is_scannable(ObjectKind kind)
{
    return kind == OBJECT_TABLE || kind == OBJECT_MVIEW || kind == OBJECT_VIEW || kind == OBJECT_SOURCE;
}

static CreatedObjects list_relations_before(Arena *a, const Script *script, size_t end)
{
    CreatedObjects all = {};
    for (size_t i = 0; i < end; i++) {
        CreatedObject m = parse_created_object(a, script->records.items[i].step.sql);
        m.step = i;
        if (m.name && is_scannable(m.header.object) && !script->records.items[i].step.other_database)
            vec_push(a, &all, m);
    }
    return all;
}

Strings build_simple_queries(Arena *a, const Script *script, size_t step)
{
    Strings queries = str_split(a, "SELECT 1 AS a", '\n');
    CreatedObjects all = list_relations_before(a, script, step);
    const char **columns = arena_array(a, const char *, all.len);
    for (size_t i = 0; i < all.len && i < 4 * RELATION_LIMIT; i++) {
        const CreatedObject *x = &all.items[i];
        vec_push(a, &queries, arena_printf(a, "SELECT * FROM %s", x->sql_name));
        if (all.len > RELATION_LIMIT)
            continue;
        const Token *first = x->header.end + 1;
        if (token_is(x->header.end, "(") && token_is_name(first))
            columns[i] = copy_sql_span(a, script->records.items[x->step].step.sql, first, first);
        vec_push(a, &queries, arena_printf(a, "SELECT count(*) AS a FROM %s", x->sql_name));
        vec_push(a, &queries, arena_printf(a, "SELECT * FROM %s LIMIT 1", x->sql_name));
        vec_push(a, &queries, arena_printf(a, "SELECT 1 AS a FROM %s UNION ALL SELECT 1", x->sql_name));
        if (columns[i])
            vec_push(a, &queries,
                     arena_printf(a, "SELECT %s FROM %s GROUP BY %s", columns[i], x->sql_name, columns[i]));
    }
    for (size_t pair = 0; pair < all.len * all.len && all.len <= RELATION_LIMIT; pair++) {
        size_t i = pair / all.len, k = pair % all.len;
        const char *x = all.items[i].sql_name, *y = all.items[k].sql_name;
        if (i <= k)
            vec_push(a, &queries, arena_printf(a, "SELECT 1 AS a FROM %s UNION ALL SELECT 1 FROM %s", x, y));
        if (columns[i] && columns[k])
            vec_push(a, &queries,
                     arena_printf(a, "SELECT 1 AS a FROM %s x JOIN %s y ON x.%s = y.%s", x, y, columns[i], columns[k]));
    }
    return queries;
}

typedef enum ReplaceMode {
    WITH_QUALIFIERS, /* replace all of `s.name` */
    PART_ONLY,
    AS_QUALIFIER, /* replace `name.` */
} ReplaceMode;

static const char *replace_name(Arena *a, const char *sql, const char *name, const char *replacement, ReplaceMode mode)
{
    LexResult lexed = lex_sql(a, sql, strlen(sql));
    Text out = {.arena = a};
    size_t copied = 0;
    vec_each (t, &lexed.tokens) {
        if (!token_is_name(t) || !g_str_equal(t->value, name) || (mode == AS_QUALIFIER && !token_is(t + 1, ".")))
            continue;
        const Token *first = t;
        while (mode != PART_ONLY && first - lexed.tokens.items >= 2 && token_is(first - 1, ".")
               && first[-2].start >= copied)
            first -= 2;
        /* The database placeholder starts with `$`. */
        first -= first > lexed.tokens.items && token_is(first - 1, "$") && first[-1].start >= copied;
        if (first->start < copied)
            continue;
        text_add_n(&out, sql + copied, first->start - copied);
        text_add(&out, replacement);
        copied = mode == AS_QUALIFIER ? t[2].kind == TOKEN_END ? t[1].end : t[2].start : t->end;
    }
    text_add(&out, sql + copied);
    return copied ? text_str(&out) : sql;
}

/* Replaces `name` with `replacement` from step `first` on. If `drop_first` is set, that step is removed. */
static void add_replacement(Arena *a, Rewrites *all, const Script *script, size_t first, bool drop_first,
                            const char *name, const char *replacement, ReplaceMode mode)
{
    Rewrite r = {.script.name = script->name, .label = arena_printf(a, "%s for %s", replacement, name)};
    for (size_t i = 0; i < script->records.len; i++) {
        Record record = script->records.items[i];
        if (i >= first)
            record.step.sql = replace_name(a, record.step.sql, name, replacement, mode);
        if (i != first || !drop_first)
            vec_push(a, &r.script.records, record);
    }
    vec_push(a, all, r);
}

static void add_table_for_source(Arena *a, Rewrites *all, const Script *script, size_t step,
                                 const StatementHeader *source)
{
    Rewrite r = {copy_records(a, script), arena_printf(a, "a table for %s", source->end[-1].value)};
    const char **sql = &r.script.records.items[step].step.sql;
    *sql = arena_printf(a, "CREATE TABLE %s", copy_sql_span(a, *sql, source->name, skip_group(source->end) - 1));
    vec_push(a, all, r);
}

Rewrites list_name_rewrites(Arena *a, const Script *script)
{
    Rewrites all = {};
    CreatedObjects relations = list_relations_before(a, script, script->records.len);
    for (size_t i = script->records.len; i-- > 0 && script->records.len <= 4 * RELATION_LIMIT;) {
        const char *sql = script->records.items[i].step.sql;
        CreatedObject m = parse_created_object(a, sql);
        Statement statement = statement_parse(a, sql);
        bool last = i + 1 == script->records.len;
        if (!last && g_str_equal(statement.kind, "alter-rename") && m.header.name && m.header.end > m.header.name)
            add_replacement(a, &all, script, i, true, statement_get_last_token(&statement),
                            copy_sql_span(a, sql, m.header.end - 1, m.header.end - 1), PART_ONLY);
        if (!m.name)
            continue;
        if (!last && m.header.object == OBJECT_SCHEMA)
            add_replacement(a, &all, script, i, true, m.name, "", AS_QUALIFIER);
        if (!last && m.header.object == OBJECT_SOURCE && token_is(m.header.end, "("))
            add_table_for_source(a, &all, script, i, &m.header);
        vec_each (other, &relations)
            if (!last && other->step != i && relations.len <= RELATION_LIMIT && m.header.object != OBJECT_SCHEMA)
                add_replacement(a, &all, script, i, true, m.name, other->sql_name, WITH_QUALIFIERS);
        const char *simple_name =
            arena_printf(a, "%c%zu", *m.header.object_keyword->value, script->records.items[i].line);
        if (m.header.end[-1].kind == TOKEN_QUOTED && !script_contains(script, simple_name))
            add_replacement(a, &all, script, 0, false, m.name, simple_name, PART_ONLY);
    }
    return all;
}

/* Deletes item `n`, named `column`, from each row of an INSERT and from its column list. */
static const char *delete_insert_column(Arena *a, const char *sql, size_t n, const char *column)
{
    LexResult lexed = lex_sql(a, sql, strlen(sql));
    const Token *t = lexed.tokens.items, *cursor = skip_name(skip_group(skip_group(t)));
    if (token_is(cursor, "(")) {
        n = 0;
        const Token *name = cursor + 1;
        for (; token_is_name(name) && !g_str_equal(name->value, column); name += 1 + token_is(name + 1, ","))
            n++;
        if (!token_is_name(name))
            return sql;
    }
    Vec(Edit) edits = {};
    for (; cursor->kind != TOKEN_END; cursor = skip_group(cursor)) {
        if (token_is_any_of(cursor, "( select"))
            vec_push(a, &edits, edit_delete_item(&lexed, cursor - t, n));
        if (token_is(cursor, "select"))
            break;
    }
    return apply_deletions(a, sql, &lexed, edits.items, edits.len);
}

Script copy_records(Arena *a, const Script *script)
{
    size_t count = script->records.len;
    return (Script){script->name,
                    .records = {arena_copy(a, script->records.items, count * sizeof(Record)), count, count}};
}

Rewrites list_column_rewrites(Arena *a, const Script *script, size_t step)
{
    Rewrites all = {};
    const char *sql = script->records.items[step].step.sql;
    CreatedObject table = parse_created_object(a, sql);
    if (!table.name || table.header.object != OBJECT_TABLE || !token_is(table.header.end, "("))
        return all;
    const LexResult *lexed = &table.header.lexed;
    Edit edit;
    for (size_t n = 0; n < 64 && (edit = edit_delete_item(lexed, table.header.end - lexed->tokens.items, n)).to; n++) {
        const char *column = lexed->tokens.items[edit.from + (n > 0)].value;
        Rewrite r = {copy_records(a, script), arena_printf(a, "%s without %s", table.name, column)};
        r.script.records.items[step].step.sql = edit_apply(a, sql, lexed, &edit);
        for (size_t i = step + 1; i < script->records.len; i++) {
            Step *later = &r.script.records.items[i].step;
            Statement statement = statement_parse(a, later->sql);
            if (statement_starts_with(&statement, "insert") && statement_references(&statement, table.name))
                later->sql = delete_insert_column(a, later->sql, n, column);
        }
        vec_push(a, &all, r);
    }
    return all;
}
