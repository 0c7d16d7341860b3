/* The relations that a template can reference.
 *
 *   $x, $y      a relation to read, as `name AS x`
 *   $t          the statement's target relation; $k is the SQL keyword for its kind
 *   $x.k, $x.v  two INT columns of it, which may be the same
 *   $x.c        a column of any type that can be a key
 *   $x.t        a timestamp column, and $x.w the one with a watermark; the rule does not apply without it
 *   $d          the case's database */
#include "generators/engine/state.h"

Operand gen_make_operand(Gen *g, GenRelation *r)
{
    Operand operand = {.relation = r};
    operand.key = gen_pick_column(g, r->columns.items, r->columns.len, T(INT), 0);
    operand.value = gen_pick_column(g, r->columns.items, r->columns.len, T(INT), 0);
    operand.any = gen_pick_column(g, r->columns.items, r->columns.len, T_KEYS, 0);
    return operand;
}

bool gen_with_operands(Gen *g, Emitter *emitter)
{
    GenStatement saved = g->stmt;
    GenRelation *x = gen_pick_upstream(g, K_READABLE);
    if (!x)
        return false;
    gen_record_read(g, x);
    GenRelation *y = gen_pick_upstream(g, K_READABLE);
    g->stmt = saved;
    g->x = gen_make_operand(g, x);
    g->y = gen_make_operand(g, y ? y : x);
    g->budget -= g->budget > 0;
    return emitter(g);
}

static const GenColumn *find_operand_column(const Operand *operand, char letter)
{
    switch (letter) {
    case 'k': return operand->key;
    case 'v': return operand->value;
    case 'c': return operand->any;
    default: break;
    }
    const GenColumns *columns = &operand->relation->columns;
    for (const GenColumn *c = columns->items; c < columns->items + columns->len; c++)
        if (letter == 'w' ? c->traits & COLUMN_WATERMARK : T_TIMESTAMPS >> c->type & 1)
            return c;
    return nullptr;
}

/* `*text` points just past the dollar sign. */
bool gen_expand_operand(Gen *g, const char **text)
{
    char letter = *(*text)++;
    if (letter == 'd')
        return gen_append(g, CASE_DATABASE);
    if (letter == 'k')
        return gen_append(g, gen_get_kind_sql(g->stated_kind));

    const Operand *operand = letter == 'x' ? &g->x : letter == 'y' ? &g->y : &g->target;
    const char *alias = letter == 'x' ? "x" : letter == 'y' ? "y" : nullptr;
    if (**text != '.') {
        gen_record_read(g, operand->relation);
        return gen_relation_name(g, operand->relation) && (!alias || (gen_append(g, " AS ") && gen_append(g, alias)));
    }
    const GenColumn *column = find_operand_column(operand, (*text)[1]);
    *text += 2;
    if (!column)
        return false;
    g->type = column->type;
    return (!alias || (gen_append(g, alias) && gen_append(g, "."))) && gen_append(g, column->name);
}
