#include "harness/reducer/schema_edits.h"

#include "harness/base/strutil.h"
#include "harness/finding/sql_features.h"
#include "harness/finding/table_columns.h"
#include "harness/reducer/edits.h"
#include "harness/reducer/splice.h"

#include <math.h>

static bool is_column_used(const StatementHeaders *statements, size_t table_step, const char *name)
{
    for (size_t i = table_step; i < statements->len; i++) {
        const StatementHeader *h = &statements->items[i];
        size_t mention_count = 0;
        vec_each (t, &h->lexed.tokens)
            mention_count += token_is_name(t) && g_str_equal(t->value, name);
        if (h->verb != VERB_INSERT && mention_count > (h->object == OBJECT_TABLE))
            return true;
    }
    return false;
}

Script delete_unused_columns(Arena *a, const Script *script)
{
    StatementHeaders statements = {};
    vec_each (record, &script->records)
        vec_push(a, &statements, parse_header(a, record->step.sql));
    Script result = *script;
    for (size_t step = 0; step < statements.len; step++) {
        TableColumns columns = parse_table_columns(a, &statements.items[step]);
        for (size_t i = columns.len; i-- > 0;) {
            if (columns.items[i].is_key || is_column_used(&statements, step, columns.items[i].name))
                continue;
            Rewrites rewrites = list_column_rewrites(a, &result, step);
            if (columns.items[i].item_index < rewrites.len)
                result = rewrites.items[columns.items[i].item_index].script;
        }
    }
    return result;
}

static void add_rewrite(Arena *a, Rewrites *all, const Script *script, size_t step, const char *sql)
{
    Rewrite rewrite = {copy_records(a, script), sql};
    rewrite.script.records.items[step].step.sql = sql;
    vec_push(a, all, rewrite);
}

Rewrites list_constraint_rewrites(Arena *a, const Script *script, size_t step)
{
    /* Each is deleted with the parentheses that follow it. */
    static const char *const OPTIONS[] = {", primary key",
                                          "primary key",
                                          "append only",
                                          "not null",
                                          "on conflict overwrite",
                                          "on conflict ignore",
                                          "on conflict do nothing",
                                          "on conflict do update full",
                                          "on conflict do update if not null",
                                          "with version column",
                                          "include",
                                          "distributed by",
                                          "nulls first",
                                          "nulls last",
                                          "desc",
                                          "asc",
                                          "emit on window close",
                                          "with"};
    Rewrites all = {};
    const char *sql = script->records.items[step].step.sql;
    Outline outline = outline_parse(a, sql);
    const StatementHeader *h = &outline.header;
    for (const Token *t = h->end; header_is_create(h) && t->kind != TOKEN_END; t++) {
        if (outline.query && t >= outline.query->first && t < outline.query->end)
            continue;
        for (size_t i = 0; i < COUNT(OPTIONS); i++) {
            const Token *end = t;
            if (accept_sequence(&end, OPTIONS[i]))
                add_rewrite(a, &all, script, step,
                            apply_splice(a, sql, (Splice){t, token_is(end, "(") ? skip_group(end) : end, ""}));
        }
        bool is_key_list = token_is(t, "(") && (h->object == OBJECT_INDEX || token_is(t - 1, "key"));
        Edit edit;
        for (size_t n = 0; is_key_list && (edit = edit_delete_item(&h->lexed, t - h->lexed.tokens.items, n)).to; n++)
            add_rewrite(a, &all, script, step, edit_apply(a, sql, &h->lexed, &edit));
    }
    return all;
}

typedef struct Retyping {
    Arena *arena;
    const char *type; /* null for every type */
    Vec(Outline) statements;
    Strings values; /* those inserted into the changed columns, in ascending order */
} Retyping;

static bool is_retyped(const Retyping *r, const TableColumn *column)
{
    return column && *column->type && !str_in_list(column->type, "int boolean")
           && (!r->type || g_str_equal(column->type, r->type));
}

/* Returns the text of a literal without its type, or null if `node` is not a literal. */
static const char *get_literal_value(const Retyping *r, const OutlineNode *node)
{
    while (outline_has_label(node, "cast parentheses") && node->children.len)
        node = node->children.items[0];
    if (outline_has_label(node, "number"))
        return token_is(node->first, "-") ? arena_printf(r->arena, "-%s", node->first[1].value) : node->first->value;
    for (const Token *t = node->first; t < node->end && outline_has_label(node, "string typed-literal"); t++)
        if (token_is_string(t))
            return t->value;
    return nullptr;
}

/* Returns the values that `insert` has for the changed columns. */
static OutlineNodes list_retyped_cells(const Retyping *r, const Outline *insert)
{
    OutlineNodes cells = {};
    const Token *into = insert->header.verb == VERB_INSERT ? find_token(insert->root->first, "into") : nullptr;
    if (!into || !insert->query)
        return cells;
    const Token *list = skip_name(into + 1);
    TableColumns columns = {};
    vec_each (table, &r->statements)
        if (header_is_create(&table->header) && g_str_equal(header_get_name_part(&table->header, 0), list[-1].value))
            columns = parse_table_columns(r->arena, &table->header);
    vec_each (row, &insert->nodes)
        for (size_t i = 0; outline_has_label(*row, "values-row") && i < (*row)->children.len; i++) {
            const Token *name = list + 1 + (2 * i);
            const TableColumn *column = list == insert->query->first  ? (i < columns.len ? &columns.items[i] : nullptr)
                                        : name < insert->query->first ? find_table_column(&columns, name->value)
                                                                      : nullptr;
            if (is_retyped(r, column))
                vec_push(r->arena, &cells, (*row)->children.items[i]);
        }
    return cells;
}

/* Numbers precede other texts. */
static int compare_values(const void *left, const void *right)
{
    const char *texts[] = {*(const char *const *)left, *(const char *const *)right};
    double numbers[2];
    for (size_t i = 0; i < 2; i++) {
        char *end;
        numbers[i] = g_ascii_strtod(texts[i], &end);
        numbers[i] = *end || end == texts[i] || isnan(numbers[i]) ? G_MAXDOUBLE : numbers[i];
    }
    return numbers[0] != numbers[1] ? (numbers[0] > numbers[1]) - (numbers[0] < numbers[1])
                                    : strcmp(texts[0], texts[1]);
}

static void replace_with_rank(const Retyping *r, Splices *splices, const OutlineNode *node, const char *value)
{
    size_t rank = 0;
    vec_each (other, &r->values)
        rank += value && compare_values((const void *)other, (const void *)&value) <= 0;
    bool is_null = outline_has_label(node, "null") || outline_find_child(node, "null");
    vec_push(r->arena, splices,
             (Splice){node->first, node->end, is_null ? "NULL" : arena_printf(r->arena, "%zu", rank)});
}

/* Replaces the literals under `node` that can be compared with a changed column. */
static void replace_literals(const Retyping *r, Splices *splices, const OutlineNode *node)
{
    const char *value = get_literal_value(r, node);
    if (value && node->parent->kind == OUTLINE_EXPRESSION
        && (strlist_contains(&r->values, value) || (!r->type && !outline_has_label(node, "number"))))
        replace_with_rank(r, splices, node, value);
    else
        vec_each (child, &node->children)
            replace_literals(r, splices, *child);
}

static Script retype_columns(Retyping *r, const Script *script)
{
    r->values = (Strings){};
    vec_each (statement, &r->statements) {
        OutlineNodes cells = list_retyped_cells(r, statement);
        vec_each (cell, &cells)
            if (get_literal_value(r, *cell))
                strlist_add_unique(r->arena, &r->values, get_literal_value(r, *cell));
    }
    Script result = copy_records(r->arena, script);
    vec_each (statement, &r->statements) {
        Splices splices = {};
        TableColumns columns = parse_table_columns(r->arena, &statement->header);
        vec_each (column, &columns)
            if (is_retyped(r, column))
                vec_push(r->arena, &splices, (Splice){column->type_first, column->type_end, "int"});
        OutlineNodes cells = list_retyped_cells(r, statement);
        vec_each (cell, &cells)
            replace_with_rank(r, &splices, *cell, get_literal_value(r, *cell));
        if (statement->header.verb != VERB_INSERT)
            replace_literals(r, &splices, statement->root);
        result.records.items[statement - r->statements.items].step.sql =
            apply_splices(r->arena, statement->sql, &splices);
    }
    return result;
}

Rewrites list_type_rewrites(Arena *a, const Script *script)
{
    Retyping r = {.arena = a};
    Strings types = {};
    vec_each (record, &script->records) {
        vec_push(a, &r.statements, outline_parse(a, record->step.sql));
        TableColumns columns = parse_table_columns(a, &vec_last(&r.statements).header);
        vec_each (column, &columns)
            if (is_retyped(&r, column))
                strlist_add_unique(a, &types, column->type);
    }
    Rewrites all = {};
    for (size_t i = 0; types.len && i <= types.len; i++) {
        r.type = i ? types.items[i - 1] : nullptr;
        vec_push(a, &all, (Rewrite){retype_columns(&r, script), r.type ?: "every type"});
    }
    return all;
}
