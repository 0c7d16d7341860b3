/* Orders unnumbered files, such as one file per view, by the names that they create and reference. */
#include "harness/usersql/private.h"

#include "common/map.h"
#include "harness/usersql/toposort.h"
#include "sql/header.h"

/* The nodes are the units, and then one for each name, which depends on the units that create that name. */
typedef struct Graph {
    Arena *arena, scratch;
    Map names; /* `name`, `schema.name`, `schema.` or `function()`, to the index of its node */
    Vec(Indexes) dependencies;
} Graph;

static void add_creator(Graph *g, size_t unit, const char *key)
{
    size_t *node = map_get(&g->names, key);
    if (!node) {
        map_put(g->arena, &g->names, arena_strdup(g->arena, key),
                node = arena_new(g->arena, size_t, g->dependencies.len));
        vec_push(g->arena, &g->dependencies, (Indexes){});
    }
    vec_push(g->arena, &g->dependencies.items[*node], unit);
}

/* Returns the last two parts of the qualified name from `name` to `end`, or null if it has one part. */
static const char *format_qualified_key(Graph *g, const Token *name, const Token *end)
{
    return end - name >= 3 ? arena_printf(&g->scratch, "%s.%s", end[-3].value, end[-1].value) : nullptr;
}

static void record_definition(Graph *g, size_t unit, const StatementHeader *header)
{
    if (!header_is_create(header))
        return;
    const char *qualified = format_qualified_key(g, header->name, header->end);
    if (qualified)
        add_creator(g, unit, qualified);
    add_creator(g, unit,
                arena_printf(&g->scratch, "%s%s", header->end[-1].value,
                             header->object == OBJECT_SCHEMA     ? "."
                             : header->object == OBJECT_FUNCTION ? "()"
                                                                 : ""));
}

/* Returns whether a unit creates `key`, which may be null. */
static bool add_dependency(Graph *g, size_t unit, const char *key)
{
    const size_t *node = key ? map_get(&g->names, key) : nullptr;
    if (node)
        vec_push(g->arena, &g->dependencies.items[unit], *node);
    return node;
}

static void add_relation_dependency(Graph *g, size_t unit, const Token *name)
{
    const Token *end = skip_name(name);
    if (!add_dependency(g, unit, format_qualified_key(g, name, end)))
        (void)add_dependency(g, unit, end[-1].value);
}

/* Only names in relation position count: a column named like a view could otherwise create a false cycle. */
static void record_references(Graph *g, size_t unit, const StatementHeader *header)
{
    Vec(bool) outer = {};
    bool in_from = false;
    if (header->verb == VERB_ALTER && header->end > header->name)
        add_relation_dependency(g, unit, header->name);
    for (const Token *t = header->lexed.tokens.items; t->kind != TOKEN_END; t++) {
        if (token_is(t, "("))
            vec_push(&g->scratch, &outer, in_from);
        if (token_is(t, ")") && outer.len)
            in_from = outer.items[--outer.len];
        if (token_is_any_of(t, "from select where group having order with using values"))
            in_from = token_is(t, "from");
        if (token_is_name(t) && token_is(t + 1, "."))
            add_dependency(g, unit, arena_printf(&g->scratch, "%s.", t->value));
        if (token_is_name(t) && token_is(t + 1, "("))
            add_dependency(g, unit, arena_printf(&g->scratch, "%s()", t->value));
        bool relation_follows = token_is_any_of(t, "from join into secret connection")
                                || (in_from && token_is_any_of(t, ", ("))
                                || (token_is(t, "on") && header->object == OBJECT_INDEX);
        if (relation_follows && token_is_name(t + 1))
            add_relation_dependency(g, unit, t + 1);
    }
}

static void visit_statements(Graph *g, const Units *units, void (*callback)(Graph *, size_t, const StatementHeader *))
{
    for (size_t i = 0; i < units->len; i++) {
        vec_each (statement, &units->items[i]) {
            arena_reset(&g->scratch);
            StatementHeader header = header_parse(&g->scratch, statement->sql, statement->len);
            if (!statement->implicit)
                callback(g, i, &header);
        }
    }
}

void units_add_by_dependency(Arena *a, const Units *units, UserStatements *out)
{
    Graph g = {.arena = a};
    for (size_t i = 0; i < units->len; i++)
        vec_push(a, &g.dependencies, (Indexes){});
    if (units->len > 1) {
        visit_statements(&g, units, record_definition);
        visit_statements(&g, units, record_references);
    }
    arena_free(&g.scratch);
    Indexes order = sort_topologically(a, g.dependencies.items, g.dependencies.len);
    vec_each (i, &order)
        if (*i < units->len)
            vec_extend(a, out, &units->items[*i]);
}
