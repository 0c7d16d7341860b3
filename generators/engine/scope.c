/* The columns that a query can reference. */
#include "generators/engine/state.h"

const GenColumn *gen_pick_column(Gen *g, const GenColumn *columns, unsigned len, Types types, unsigned excluded_traits)
{
    uint8_t matches[MAX_FIELDS];
    unsigned count = 0;
    for (unsigned i = 0; i < len; i++) {
        matches[count] = i;
        count += (types >> columns[i].type & 1) & !(columns[i].traits & excluded_traits);
    }
    return count ? &columns[matches[gen_pick_index(g, count)]] : nullptr;
}

/* Once the scope is half full, only the first column is added, which is enough for a join. */
void gen_add_to_scope(Gen *g, const char *table, const GenColumns *columns)
{
    GenScope *scope = &g->query->scope;
    unsigned count = scope->len < MAX_FIELDS / 2 ? columns->len : 1;
    for (unsigned i = 0; i < count && scope->len < MAX_FIELDS; i++) {
        GenColumn *field = &scope->fields[scope->len++];
        *field = columns->items[i];
        field->table = table;
        scope->types |= (Types)1 << field->type;
    }
}

bool gen_field(Gen *g, const GenColumn *field)
{
    if (!field)
        return false;
    g->field = field;
    g->type = field->type;
    if (field->table) {
        gen_append(g, field->table);
        text_add_char(&g->sql, '.');
    }
    return gen_append(g, field->name);
}

bool gen_field_of_type(Gen *g, Types types)
{
    const GenScope *scope = &g->query->scope;
    return gen_field(g, gen_pick_column(g, scope->fields, scope->len, types, 0));
}

bool gen_typed_field(Gen *g)
{
    return gen_field_of_type(g, (Types)1 << g->type);
}

bool gen_key_field(Gen *g)
{
    return gen_field_of_type(g, T_KEYS);
}

bool gen_int_field(Gen *g)
{
    return gen_field_of_type(g, T(INT));
}

bool gen_same_field(Gen *g)
{
    return gen_field(g, g->field);
}

bool gen_with_query(Gen *g, GenQuery *query, Emitter *emitter)
{
    GenQuery *outer = g->query;
    unsigned nesting = g->nesting, ctes = g->cte_count;
    ColumnType type = g->type;

    g->query = query;
    g->nesting = 0;
    bool applied = emitter(g);
    g->query = outer;
    g->nesting = nesting;
    g->cte_count = ctes;
    g->type = type;
    g->field = nullptr;
    return applied;
}

bool gen_with_scope(Gen *g, const GenColumns *expected, Features flags, Emitter *emitter, GenColumns *out)
{
    GenColumn fields[MAX_FIELDS];
    GenQuery query = {.expected = expected, .scope.fields = fields, .flags = flags | (expected ? 0 : F_ANY_COLUMNS)};
    bool applied = gen_with_query(g, &query, emitter);
    if (applied && out)
        *out = query.out;
    return applied;
}

bool gen_subquery(Gen *g, const GenColumns *expected, GenColumns *out)
{
    g->budget -= g->budget > 0;
    return gen_with_scope(g, expected, F_NONE, gen_query, out);
}
