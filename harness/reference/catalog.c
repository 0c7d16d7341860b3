#include "harness/reference/catalog.h"

#include "harness/base/strutil.h"

static void reset_search_path(Reference *r, Session *session)
{
    session->search_path = str_split(r->arena, "$user,public", ',');
}

Session *catalog_get_session(Reference *r, const Step *step)
{
    vec_each (session, &r->sessions)
        if ((*session)->connection == step->connection && (*session)->is_other_connection == step->other_database)
            return *session;
    Session *session =
        arena_new(r->arena, Session, .connection = step->connection, .is_other_connection = step->other_database,
                  .in_other_database = step->other_database);
    reset_search_path(r, session);
    vec_push(r->arena, &r->sessions, session);
    return session;
}

bool is_other_database(const Reference *r, const char *name)
{
    return g_strcmp0(name, r->options.database) != 0;
}

static void set_search_path(Reference *r, Session *session, const Token *value)
{
    session->search_path = (Strings){};
    for (; value->kind != TOKEN_END; value++) {
        Strings names = str_split_trim(r->arena, str_replace(r->arena, value->value, "\"", ""), ",");
        vec_extend(r->arena, &session->search_path, &names);
    }
}

/* `value` is the first token of the value, or the end for RESET. */
static void set_variable(Reference *r, Session *session, const char *name, const Token *value)
{
    bool is_default = value->kind == TOKEN_END || token_is_any_of(value, "default local");
    const char *text = is_default ? "" : str_to_lower(r->arena, value->value);
    bool is_on = !is_default && !str_in_list(text, "false f off no n 0");
    const struct {
        const char *names;
        bool *flag;
    } flags[] = {{"implicit_flush rw_implicit_flush", &session->has_implicit_flush},
                 {"background_ddl", &session->has_background_ddl},
                 {"upsert_dml", &session->has_upsert_dml},
                 {"batch_enable_distributed_dml", &session->has_distributed_dml},
                 {"query_epoch", &session->has_query_epoch}};
    for (size_t i = 0; i < COUNT(flags); i++)
        if (str_in_list(name, flags[i].names))
            *flags[i].flag = is_on;
    if (str_in_list(name, "timezone zone"))
        session->has_time_zone = !is_default && !g_str_equal(text, "utc");
    else if (g_str_equal(name, "database"))
        session->in_other_database = is_other_database(r, value->value);
    else if (g_str_equal(name, "search_path") && is_default)
        reset_search_path(r, session);
    else if (g_str_equal(name, "search_path"))
        set_search_path(r, session, value);
}

void session_apply(Reference *r, Session *session, const StatementHeader *h)
{
    const Token *t = h->lexed.tokens.items;
    if (token_is_any_of(t, "begin start commit rollback abort end")) {
        session->in_transaction = token_is_any_of(t, "begin start");
    } else if (h->verb == VERB_USE) {
        set_variable(r, session, "database", t + 1);
    } else if (h->verb == VERB_SET || h->verb == VERB_RESET) {
        t++;
        t += token_is_any_of(t, "session local");
        t += token_is(t, "time");
        if (token_is_name(t))
            set_variable(r, session, str_to_lower(r->arena, t->value), t + 1 + token_is_any_of(t + 1, "to ="));
    }
}

Strings get_name_parts(Arena *a, const Token *t)
{
    Strings parts = {};
    for (const Token *end = skip_name(t); t < end; t += 2)
        vec_push(a, &parts, str_copy(a, t->value));
    return parts;
}

static RelationState *find_in_schema(const Reference *r, bool in_other_database, const char *schema, const char *name)
{
    vec_each (it, &r->state.relations)
        if (!(*it)->is_dropped && (*it)->in_other_database == in_other_database && g_str_equal((*it)->schema, schema)
            && g_str_equal((*it)->name, name))
            return *it;
    return nullptr;
}

static bool is_in_other_database(const Reference *r, const Session *session, const Strings *parts)
{
    return parts->len > 2 ? is_other_database(r, parts->items[0]) : session->in_other_database;
}

/* The harness connects as `root` unless the user names another role, whose schema a script would have to know. */
static const char *expand_schema(const char *name)
{
    return g_str_equal(name, "$user") ? "root" : name;
}

RelationState *catalog_find_relation(const Reference *r, const Session *session, const Strings *parts)
{
    bool is_other = is_in_other_database(r, session, parts);
    if (parts->len > 1)
        return find_in_schema(r, is_other, parts->items[parts->len - 2], vec_last(parts));
    RelationState *found = nullptr;
    vec_each (schema, &session->search_path)
        if (!found && parts->len)
            found = find_in_schema(r, is_other, expand_schema(*schema), parts->items[0]);
    return found;
}

static const char *get_creation_schema(const Reference *r, const Session *session)
{
    vec_each (schema, &session->search_path)
        if (g_str_equal(*schema, "public") || find_in_schema(r, session->in_other_database, expand_schema(*schema), ""))
            return expand_schema(*schema);
    return "public";
}

RelationState *catalog_add_relation(Reference *r, const Session *session, ObjectKind kind, const Strings *parts)
{
    bool is_other = is_in_other_database(r, session, parts);
    const char *schema = parts->len > 1 ? parts->items[parts->len - 2] : get_creation_schema(r, session);
    if (find_in_schema(r, is_other, schema, vec_last(parts)))
        return nullptr;
    RelationState *relation = arena_new(r->arena, RelationState, .kind = kind, .id = r->state.relations.len + 1,
                                        .in_other_database = is_other, .schema = schema, .name = vec_last(parts),
                                        .created_at = ++r->state.clock);
    vec_push(r->arena, &r->state.relations, relation);
    return relation;
}

void catalog_drop_relation(Reference *r, RelationState *relation)
{
    if (relation->target)
        table_mark_stale(r, relation->target, "a sink into the table was dropped");
    relation->is_dropped = true;
    vec_each (it, &r->state.relations) {
        bool is_dependent = relation->kind == OBJECT_SCHEMA && (*it)->in_other_database == relation->in_other_database
                            && g_str_equal((*it)->schema, relation->schema);
        vec_each (dependency, &(*it)->dependencies)
            is_dependent |= *dependency == relation;
        if (is_dependent && !(*it)->is_dropped)
            catalog_drop_relation(r, *it);
    }
}

ColumnState *relation_find_column(const RelationState *relation, const char *name)
{
    vec_each (column, &relation->columns)
        if (g_str_equal(column->output.name, name))
            return column;
    return nullptr;
}

static bool is_sink_into(const RelationState *sink, const RelationState *table)
{
    return sink->target == table && !sink->is_dropped;
}

RelationStates catalog_list_sinks(const Reference *r, Arena *a, const RelationState *table)
{
    RelationStates sinks = {};
    vec_each (it, &r->state.relations)
        if (is_sink_into(*it, table))
            vec_push(a, &sinks, *it);
    return sinks;
}

static uint64_t find_change_time(const Reference *r, const RelationState *relation, bool *is_visited)
{
    if (is_visited[relation->id - 1])
        return 0;
    is_visited[relation->id - 1] = true;
    uint64_t latest = relation->is_volatile ? r->state.clock : relation->changed_at;
    vec_each (it, &r->state.relations) {
        bool is_input = is_sink_into(*it, relation);
        vec_each (dependency, &relation->dependencies)
            is_input |= *dependency == *it && *it != relation->target;
        uint64_t time = is_input ? find_change_time(r, *it, is_visited) : 0;
        latest = MAX(latest, time);
    }
    return latest;
}

uint64_t relation_get_change_time(const Reference *r, const RelationState *relation)
{
    bool *is_visited = g_new0(bool, r->state.relations.len);
    uint64_t time = find_change_time(r, relation, is_visited);
    g_free(is_visited);
    return time;
}

void table_mark_stale(Reference *r, RelationState *table, const char *reason)
{
    g_debug("reference: %s is stale: %s", table->name, reason);
    table->stale_reason = table->stale_reason ? table->stale_reason : reason;
    table->changed_at = ++r->state.clock;
    /* A copy includes the rows of the sinks, which are otherwise derived separately. */
    g_auto(Arena) a = {};
    if (catalog_list_sinks(r, &a, table).len && !table->copy_reason)
        table->copy_reason = reason;
}

unsigned get_type_traits(const Type *type)
{
    static const unsigned TRAITS[TYPE_VECTOR + 1] = {[TYPE_FLOAT4] = TRAIT_FLOAT,    [TYPE_FLOAT8] = TRAIT_FLOAT,
                                                     [TYPE_JSONB] = TRAIT_JSONB,     [TYPE_TIMESTAMPTZ] = TRAIT_ZONED,
                                                     [TYPE_LIST] = TRAIT_ARRAY,      [TYPE_STRUCT] = TRAIT_STRUCT,
                                                     [TYPE_DECIMAL] = TRAIT_DECIMAL, [TYPE_VECTOR] = TRAIT_FLOAT};
    if (!type)
        return TRAIT_ALL;
    unsigned traits = type->kind <= TYPE_VECTOR ? TRAITS[type->kind] : 0;
    vec_each (part, &type->parts)
        traits |= get_type_traits(*part);
    return traits;
}
