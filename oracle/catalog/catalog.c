#include "oracle/catalog/catalog.h"

Database *database_add(Oracle *o, const char *name)
{
    static const char *const SYSTEM_SCHEMAS[] = {"pg_catalog", "rw_catalog", "information_schema"};
    Database *database = arena_new(&o->arena, Database, .name = arena_strdup(&o->arena, name));
    map_put(&o->arena, &o->databases, database->name, database);
    schema_add(o, database, "public");
    for (size_t i = 0; i < COUNT(SYSTEM_SCHEMAS); i++)
        schema_add(o, database, SYSTEM_SCHEMAS[i])->system = true;
    return database;
}

Schema *schema_add(Oracle *o, Database *database, const char *name)
{
    Schema *schema = arena_new(&o->arena, Schema, .name = arena_strdup(&o->arena, name), .database = database);
    map_put(&o->arena, &database->schemas, schema->name, schema);
    return schema;
}

Relations schema_list_relations(Arena *a, const Schema *schema)
{
    Relations members = {};
    map_each (slot, &schema->relations)
        vec_push(a, &members, slot->value);
    return members;
}

void session_reset_search_path(OracleSession *s)
{
    s->search_path = (Strings){};
    vec_push(&s->oracle->arena, &s->search_path, "root");
    vec_push(&s->oracle->arena, &s->search_path, "public");
}

Relation *relation_new(Oracle *o, ObjectKind kind, Schema *schema, const char *name)
{
    return arena_new(&o->arena, Relation, .kind = kind, .name = arena_strdup(&o->arena, name), .schema = schema,
                     .id = ++o->last_id);
}

Relation *relation_add(Oracle *o, ObjectKind kind, Schema *schema, const char *name)
{
    Relation *r = relation_new(o, kind, schema, name);
    map_put(&o->arena, &schema->relations, r->name, r);
    return r;
}

static void remove_from_schema(Oracle *o, Relation *r)
{
    if (map_get(&r->schema->relations, r->name) == r)
        map_put(&o->arena, &r->schema->relations, r->name, nullptr);
}

void relation_move(Oracle *o, Relation *r, Schema *schema, const char *name)
{
    remove_from_schema(o, r);
    r->name = arena_strdup(&o->arena, name);
    r->schema = schema;
    map_put(&o->arena, &schema->relations, r->name, r);
}

static void remove_from_list(Relations *list, const Relation *r)
{
    size_t count = list->len;
    while (count && list->items[count - 1] != r)
        count--;
    if (count)
        vec_remove(list, count - 1);
}

void relation_remove(Oracle *o, Relation *r)
{
    remove_from_schema(o, r);
    r->dropped = true;
    if (r->primary_table && !r->primary_table->dropped)
        remove_from_list(&r->primary_table->indexes, r);
    if (r->target && !r->target->dropped)
        remove_from_list(&r->target->incoming_sinks, r);
}

/* Allocates exactly `len` items, unlike vec_push. */
#define COPY_ITEMS(a, v) ((v)->cap = (v)->len, (v)->items = arena_copy((a), (v)->items, (v)->len * sizeof *(v)->items))

void relation_set_layout(Oracle *o, Relation *r, const Layout *layout)
{
    Arena *a = &o->arena;
    r->layout = *layout;
    COPY_ITEMS(a, &r->layout.columns);
    COPY_ITEMS(a, &r->layout.key);
    COPY_ITEMS(a, &r->layout.stream_key);
    COPY_ITEMS(a, &r->layout.distribution);
    vec_each (column, &r->layout.columns) {
        column->name = arena_strdup(a, column->name);
        column->type = type_copy(a, column->type);
    }
}

void relation_add_dependency(Oracle *o, Relation *reader, Relation *upstream, bool certain)
{
    Dependents *list = &upstream->dependents;
    while (list->len && vec_last(list).relation->dropped)
        list->len--;
    if (reader != upstream && (!list->len || vec_last(list).relation != reader))
        vec_push(&o->arena, list, (Dependent){.relation = reader, .is_definite = certain});
    else if (reader != upstream)
        vec_last(list).is_definite |= certain;
}

const Dependents *get_live_dependents(Relation *r)
{
    size_t kept = 0;
    vec_each (dependent, &r->dependents)
        if (!dependent->relation->dropped)
            r->dependents.items[kept++] = *dependent;
    r->dependents.len = kept;
    return &r->dependents;
}

bool is_unshared_source(const Relation *r)
{
    return r->kind == OBJECT_SOURCE && r->source != SOURCE_SHARED && r->source != SOURCE_CDC;
}

bool is_source_only_referenced(Relation *r)
{
    if (!is_unshared_source(r))
        return false;
    vec_each (reader, get_live_dependents(r))
        if (reader->in_plan || (reader->relation->unknown_reason && reader->relation->kind != OBJECT_VIEW))
            return false;
    return r->dependents.len;
}

bool is_known_to_exist(const Relation *r)
{
    return !r->unknown_reason || r->exists;
}

static void mark_visited(Oracle *o, Arena *a, Relations *found, Relation *r)
{
    if (r->mark != o->last_id)
        vec_push(a, found, r);
    r->mark = o->last_id;
}

Relations collect_downstream(Oracle *o, Arena *a, const Relations *roots, TraversalMode mode)
{
    Relations found = {};
    o->last_id++;
    vec_each (root, roots)
        mark_visited(o, a, &found, *root);
    for (size_t i = 0; i < found.len; i++) {
        Relation *r = found.items[i];
        const Dependents *dependents = get_live_dependents(r);
        vec_each (dependent, dependents)
            if (dependent->is_definite || mode == TRAVERSE_POSSIBLE)
                mark_visited(o, a, &found, dependent->relation);
        if (mode != TRAVERSE_DATA_FLOW) {
            vec_each (sink, &r->incoming_sinks)
                mark_visited(o, a, &found, *sink);
        } else if (r->target) {
            mark_visited(o, a, &found, r->target);
        }
    }
    return found;
}

int find_column_index(const Columns *columns, const char *name)
{
    for (size_t i = 0; i < columns->len; i++)
        if (strcmp(columns->items[i].name, name) == 0)
            return (int)i;
    return -1;
}

Ints find_column_indexes(Arena *a, const Columns *columns, const Strings *names)
{
    Map by_name = {};
    vec_each (column, columns)
        map_put(a, &by_name, column->name, column);
    Ints indexes = {};
    vec_each (name, names) {
        const Column *column = map_get(&by_name, *name);
        vec_push(a, &indexes, column ? (int)(column - columns->items) : -1);
    }
    return indexes;
}

const char *format_relation_name(Arena *a, const Relation *r)
{
    return arena_printf(a, "%s.%s", r->schema->name, r->name);
}
