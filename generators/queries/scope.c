/* The scopes of typed queries, and the choice of a column. */
#include "generators/queries/typed.h"

bool typed_run_query(Gen *g, QueryRequest request, Emitter *emitter, QueryResult *result)
{
    GenColumn fields[MAX_FIELDS];
    const TypedQuery *parent = g->query->flags & F_TYPED ? typed_get_query(g) : nullptr;
    TypedQuery query = {.base = {.scope.fields = fields, .flags = F_TYPED}, .request = request, .row_count = 1};
    query.request.output_types = request.output_types ?: gen_is_enabled(g, F_DIALECT) ? T_ALL : T_PORTABLE;
    query.evaluation_count = parent ? parent->evaluation_count * parent->row_count : 1;
    bool applied = gen_with_query(g, &query.base, emitter);
    if (applied && result)
        *result = (QueryResult){query.base.out, query.row_count};
    return applied;
}

const char *typed_capture(Gen *g, Emitter *emitter)
{
    size_t start = g->sql.len;
    const char *text = emitter(g) ? arena_strdup(g->arena, text_str(&g->sql) + start) : nullptr;
    text_truncate(&g->sql, start);
    return text;
}

bool typed_run_local(Gen *g, Emitter *emitter)
{
    TypedQuery *q = typed_get_query(g);
    unsigned budget = g->budget;
    bool needs_local = q->needs_local;
    g->budget = 0;
    q->needs_local = true;
    bool applied = emitter(g);
    g->budget = budget;
    q->needs_local = needs_local;
    return applied;
}

void typed_replace_scope(Gen *g, const GenColumns *columns)
{
    GenScope *scope = &g->query->scope;
    *scope = (GenScope){.fields = arena_copy(g->arena, columns->items, sizeof columns->items), .len = columns->len};
    for (unsigned i = 0; i < scope->len; i++)
        scope->types |= (Types)1 << scope->fields[i].type;
}

const GenColumn *typed_pick_among(Gen *g, const GenColumn *columns, unsigned len, Types types)
{
    unsigned excluded = typed_get_query(g)->needs_bounded ? COLUMN_UNBOUNDED : 0;
    const GenColumn *first = gen_pick_column(g, columns, len, types, excluded);
    if (!first || first->traits & (COLUMN_KEY | COLUMN_INDEX_PREFIX | COLUMN_WATERMARK))
        return first;
    return gen_pick_column(g, columns, len, types, excluded);
}

const GenColumn *typed_pick_local(Gen *g, Types types)
{
    return typed_pick_among(g, g->query->scope.fields, g->query->scope.len, types);
}

/* A streaming plan cannot decorrelate a reference that skips a level. */
const GenColumn *typed_pick_outer(Gen *g, Types types)
{
    const TypedQuery *q = typed_get_query(g), *outer = q->needs_local ? nullptr : q->request.outer;
    while (outer && outer->request.outer && gen_is_enabled(g, F_BATCH) && gen_flip_coin(g, 30))
        outer = outer->request.outer;
    return outer ? typed_pick_among(g, outer->base.scope.fields, outer->base.scope.len, types) : nullptr;
}

const GenColumn *typed_pick_column(Gen *g, Types types)
{
    const TypedQuery *q = typed_get_query(g);
    const GenColumn *column = q->request.outer && gen_flip_coin(g, 15) ? typed_pick_outer(g, types) : nullptr;
    column = column ?: typed_pick_local(g, types);
    return column || q->base.scope.len ? column : typed_pick_outer(g, types);
}

bool typed_emit_column(Gen *g, const GenColumn *column)
{
    TypedQuery *q = typed_get_query(g);
    if (!gen_field(g, column))
        return false;
    q->subject = column;
    q->column_use_count++;
    q->is_unbounded |= column->traits & COLUMN_UNBOUNDED;
    return true;
}

Types typed_get_comparable_types(const GenColumn *column)
{
    static const Types FAMILIES[] = {T_INTEGERS | T(DECIMAL), T_FLOATS, T(DATE) | T_TIMESTAMPS};
    Types own = (Types)1 << column->type;
    for (size_t i = 0; i < COUNT(FAMILIES); i++)
        if (FAMILIES[i] & own)
            return FAMILIES[i];
    return own;
}

ColumnType typed_pick_type(Gen *g, Types types)
{
    const GenColumn *column = gen_flip_coin(g, 14) ? nullptr : typed_pick_column(g, types);
    return column ? column->type : gen_pick_bit(g, types);
}
