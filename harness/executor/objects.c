#include "harness/executor/objects.h"

static Object *find_object(const Objects *objects, const Step *step, const char *schema, const char *name)
{
    for (size_t i = objects->len; name && i-- > 0;) {
        Object *o = objects->items[i];
        if (!o->dropped && o->step.other_database == step->other_database && g_str_equal(o->info.name, name)
            && (!schema || !o->info.schema || g_str_equal(o->info.schema, schema)))
            return o;
    }
    return nullptr;
}

/* Marks the queries that reference `name`. Recurses through non-materialized views, which are rebound from text. */
static void mark_queries_stale(const Objects *objects, const char *name)
{
    vec_each (o, objects)
        if (name && !(*o)->is_query_stale && statement_references(&(*o)->statement, name)) {
            (*o)->is_query_stale = true;
            mark_queries_stale(objects, (*o)->info.object == OBJECT_VIEW ? (*o)->info.name : nullptr);
        }
}

static Object *apply_create(Arena *a, Objects *objects, const Step *step, const Statement *statement,
                            const Prediction *p)
{
    const StatementInfo *s = &p->statement;
    if (!s->name || s->object == OBJECT_NONE || s->object == OBJECT_DATABASE || s->object == OBJECT_OTHER
        || statement_has_keyword(statement, "temporary"))
        return nullptr;
    if (statement_has_keyword(statement, "exists") && !s->creates_job && find_object(objects, step, s->schema, s->name))
        return nullptr;
    /* The new object may shadow a relation in a later schema of the search path. */
    mark_queries_stale(objects, s->name);
    Object *o = arena_new(a, Object, .info = *s, .step = *step, .statement = *statement, .known_bug = p->known_bug,
                          .known_bug_mask = p->known_bugs);
    vec_each (older, objects)
        o->has_dependency |= s->object != OBJECT_TABLE && s->object != OBJECT_SOURCE && !(*older)->dropped
                             && (*older)->info.object != OBJECT_SCHEMA && !g_str_equal((*older)->info.name, s->name)
                             && statement_references(statement, (*older)->info.name);
    vec_push(a, objects, o);
    return o;
}

static void apply_alter(const Objects *objects, const Step *step, const Statement *statement, const StatementInfo *s)
{
    const char *last = statement_get_last_token(statement);
    Object *o = find_object(objects, step, s->schema, s->name);
    if (o)
        rate_limits_update(&o->rate_limits, statement);
    AlterAction action = statement->header.action;
    bool renames = action == ALTER_ACTION_RENAME, swaps = action == ALTER_ACTION_SWAP;
    if (action == ALTER_ACTION_SET || token_is(statement->header.end, "owner"))
        return;
    bool was_stale = o && o->is_query_stale;
    mark_queries_stale(objects, s->name);
    mark_queries_stale(objects, renames || swaps ? last : nullptr);
    vec_each (it, objects) {
        (*it)->is_query_stale |= !s->name || s->object == OBJECT_SCHEMA;
        if (renames && s->object == OBJECT_SCHEMA && g_strcmp0((*it)->info.schema, s->name) == 0)
            (*it)->info.schema = last;
    }
    if (!o)
        return;
    /* A view's name appears in its CREATE but not in its query. */
    o->is_query_stale = was_stale || swaps || !(renames || action == ALTER_ACTION_SET_SCHEMA);
    Object *other = swaps ? find_object(objects, step, o->info.schema, last) : nullptr;
    if (other)
        other->info.name = o->info.name;
    if (renames || swaps)
        o->info.name = last;
    if (action == ALTER_ACTION_SET_SCHEMA)
        o->info.schema = last;
}

static void apply_drop(const Objects *objects, Object *o, bool cascade)
{
    o->dropped = true;
    vec_each (it, objects) {
        Object *other = *it;
        bool in_schema = o->info.object == OBJECT_SCHEMA && g_strcmp0(other->info.schema, o->info.name) == 0;
        bool is_dependent =
            other->has_dependency && other->record > o->record && statement_references(&other->statement, o->info.name);
        if (cascade && !other->dropped && (in_schema || is_dependent))
            apply_drop(objects, other, true);
    }
}

Object *objects_apply(Arena *a, Objects *objects, const Step *step, const Statement *statement, const Prediction *p)
{
    const char *variable =
        statement->verb == VERB_SET || statement->verb == VERB_RESET ? statement->header.variable : nullptr;
    bool rebinds =
        statement->verb == VERB_USE || (variable && str_in_list(variable, "search_path timezone time query_epoch"));
    vec_each (o, objects)
        (*o)->is_query_stale |= rebinds && (*o)->step.connection == step->connection;
    if (statement->verb == VERB_CREATE)
        return apply_create(a, objects, step, statement, p);
    if (statement->verb == VERB_ALTER && !statement_is_cluster_wide(statement))
        apply_alter(objects, step, statement, &p->statement);
    Object *target = find_object(objects, step, p->statement.schema, p->statement.name);
    if (statement->verb == VERB_DROP && target && target->info.object == p->statement.object)
        apply_drop(objects, target, statement_has_keyword(statement, "cascade"));
    return nullptr;
}

const char *object_format_class(Arena *a, const StatementInfo *info)
{
    if (info->object == OBJECT_MVIEW && info->has_refresh)
        return "refresh-view";
    return str_replace(a, get_object_kind_name(info->object), " ", "-");
}

void add_operators(Arena *a, Strings *set, const StatementInfo *info)
{
    static const bool IS_COMMON[STREAM_KIND_COUNT] = {
        [STREAM_MATERIALIZE] = true, [STREAM_PROJECT] = true, [STREAM_FILTER] = true, [STREAM_EXCHANGE] = true,
        [STREAM_TABLE_SCAN] = true,  [STREAM_SHARE] = true,   [STREAM_SINK] = true};
    for (StreamKind kind = 0; kind < STREAM_KIND_COUNT; kind++)
        if (info->object != OBJECT_TABLE && !IS_COMMON[kind] && bitset_contains(&info->operators, kind))
            strlist_add_unique(a, set, get_stream_kind_name(kind) + strlen("Stream"));
}

const char *format_fragments_clause(Arena *a, const StatementInfo *job)
{
    const char *sql = arena_printf(a, "FROM rw_fragments f JOIN rw_relations r ON r.id = f.table_id WHERE r.name = %s",
                                   sql_quote_string(a, job->name));
    if (!job->schema || g_str_equal(job->schema, "public"))
        return sql;
    return arena_printf(a, "%s AND r.schema_id = (SELECT id FROM rw_schemas WHERE name = %s)", sql,
                        sql_quote_string(a, job->schema));
}

Step object_build_drop(Arena *a, const Object *o, bool cascade)
{
    const StatementInfo *s = &o->info;
    const char *name = sql_quote_name(a, s->object == OBJECT_SCHEMA ? nullptr : s->schema, s->name);
    const char *sql =
        arena_printf(a, cascade ? "DROP %s IF EXISTS %s CASCADE" : "DROP %s %s", get_object_kind_sql(s->object), name);
    return (Step){.sql = sql, .connection = o->step.connection, .other_database = o->step.other_database};
}
