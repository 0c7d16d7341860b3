#include "oracle/catalog/invalidate.h"

#include "oracle/catalog/objects.h"

typedef struct Invalidator {
    AnalysisContext *ctx;
    Oracle *oracle;
    const char *reason;
    const StatementHeader *header;
    const Name *name;  /* of the header's object */
    size_t body_index; /* of the token after the name */
} Invalidator;

typedef Vec(Schema *) Schemas;

/* Returns the schemas that `name` may resolve to. With `for_new`, stops at the first one known to exist. */
static Schemas find_candidate_schemas(const Invalidator *inv, const Name *name, bool for_new)
{
    const OracleSession *s = inv->ctx->session;
    size_t parts = name->parts.len;
    const Database *database = parts == 3 ? map_get(&inv->oracle->databases, name->parts.items[0]) : s->database;
    Strings path = parts > 1 ? (Strings){.items = name->parts.items + parts - 2, .len = 1} : s->search_path;
    Schemas schemas = {};
    for (size_t i = 0; database && parts && i < path.len; i++) {
        Schema *schema = map_get(&database->schemas, path.items[i]);
        if (schema)
            vec_push(inv->ctx->arena, &schemas, schema);
        if (schema && !schema->unknown_reason && for_new)
            break;
    }
    return schemas;
}

/* Returns the relations that `name` may resolve to, filtered by `kind` unless it is OBJECT_NONE. */
static Relations find_candidate_relations(const Invalidator *inv, const Name *name, ObjectKind kind)
{
    Relations found = {};
    Schemas schemas = find_candidate_schemas(inv, name, false);
    vec_each (schema, &schemas) {
        Relation *r = map_get(&(*schema)->relations, vec_last(&name->parts));
        if (!r || (kind && r->kind != kind && r->kind != OBJECT_OTHER))
            continue;
        vec_push(inv->ctx->arena, &found, r);
        if (kind && is_known_to_exist(r))
            break;
    }
    return found;
}

static void invalidate_existence(const Invalidator *inv, Relation *r)
{
    r->unknown_reason = inv->reason;
    r->exists = false;
}

static void invalidate_layout(const Invalidator *inv, Relation *r)
{
    r->exists = is_known_to_exist(r);
    r->unknown_reason = inv->reason;
}

/* Returns the relation that may now have `name`, or null if another relation is known to have it. */
static Relation *invalidate_name(const Invalidator *inv, Schema *schema, const char *name, ObjectKind kind)
{
    Relation *r = map_get(&schema->relations, name);
    if (r && is_known_to_exist(r))
        return nullptr;
    r = r ? r : relation_add(inv->oracle, kind, schema, name);
    r->kind = r->kind == kind || inv->ctx->assume_success ? kind : OBJECT_OTHER;
    r->unknown_reason = inv->reason;
    r->exists = inv->ctx->assume_success;
    r->may_refresh |= inv->ctx->prediction->statement.has_refresh;
    return r;
}

/* Records each name from token `from` onward, and its indexes, as a possible dependency of `reader`. */
static void add_possible_dependencies(const Invalidator *inv, Relation *reader, size_t from)
{
    AnalysisContext *ctx = inv->ctx;
    for (ctx->token_index = from; peek_token(ctx, 0)->kind != TOKEN_END;) {
        Name name;
        if (!try_parse_object_name(ctx, &name)) {
            ctx->token_index++;
            continue;
        }
        Relations reads = find_candidate_relations(inv, &name, OBJECT_NONE);
        Schemas schemas = find_candidate_schemas(inv, &name, false);
        vec_each (schema, &schemas)
            schema_find_objects(ctx->arena, *schema, vec_last(&name.parts), OBJECT_NONE, &reads);
        vec_each (read, &reads) {
            relation_add_dependency(inv->oracle, reader, *read, false);
            vec_each (index, &(*read)->indexes)
                relation_add_dependency(inv->oracle, reader, *index, false);
        }
    }
}

/* An index affects the plan of every query that reads its table. */
static void invalidate_created_index(const Invalidator *inv)
{
    Name table;
    if (!accept_tokens(inv->ctx, "on") || !try_parse_object_name(inv->ctx, &table))
        return;
    Relations tables = find_candidate_relations(inv, &table, OBJECT_NONE);
    vec_each (r, &tables) {
        Relation *index = invalidate_name(inv, (*r)->schema, vec_last(&inv->name->parts), OBJECT_INDEX);
        if (index) {
            relation_add_dependency(inv->oracle, index, *r, true);
            (*r)->possible_index = index;
        }
    }
}

static void invalidate_created_relation(const Invalidator *inv)
{
    const char *name = vec_last(&inv->name->parts);
    OracleSession *s = inv->ctx->session;
    Schemas schemas = find_candidate_schemas(inv, inv->name, true);
    if (inv->header->object == OBJECT_INDEX) {
        invalidate_created_index(inv);
    } else if (inv->header->object == OBJECT_SOURCE && inv->header->is_temporary) {
        if (schemas.len && !map_get(&s->temporary_sources, name)) {
            Relation *r = relation_new(inv->oracle, OBJECT_SOURCE, schemas.items[0], name);
            r->unknown_reason = inv->reason;
            map_put(&inv->oracle->arena, &s->temporary_sources, r->name, r);
        }
    } else if (inv->header->verb == VERB_REPLACE) {
        Relations sinks = find_candidate_relations(inv, inv->name, OBJECT_SINK);
        vec_each (sink, &sinks) {
            invalidate_existence(inv, *sink);
            add_possible_dependencies(inv, *sink, inv->body_index);
        }
    } else {
        vec_each (schema, &schemas) {
            Relation *r = invalidate_name(inv, *schema, name, inv->header->object);
            if (r)
                add_possible_dependencies(inv, r, inv->body_index);
        }
    }
}

static void invalidate_old_name(const Invalidator *inv, Relation *r)
{
    invalidate_existence(inv, r);
    const Dependents *dependents = get_live_dependents(r);
    vec_each (dependent, dependents)
        if (dependent->relation->kind == OBJECT_VIEW)
            invalidate_layout(inv, dependent->relation);
}

/* `r` may have moved to `schema`.`name`: adds a placeholder there as a possible dependency of its dependents. */
static void invalidate_moved_relation(const Invalidator *inv, Relation *r, Schema *schema, const char *name)
{
    invalidate_old_name(inv, r);
    Relation *placeholder = schema ? invalidate_name(inv, schema, name, r->kind) : nullptr;
    if (!placeholder)
        return;
    placeholder->may_refresh |= r->may_refresh || r->refresh_seconds;
    const Dependents *dependents = get_live_dependents(r);
    for (size_t i = 0; placeholder != r && i < dependents->len; i++)
        relation_add_dependency(inv->oracle, dependents->items[i].relation, placeholder, false);
    relation_add_dependency(inv->oracle, placeholder, r, false);
}

/* The statement may have replaced the secrets, connections and functions that `r` uses. */
static void invalidate_references(const Invalidator *inv, Relation *r)
{
    weaken_object_dependencies(inv->ctx->arena, r);
    for (const Token *t = inv->header->end; t->kind != TOKEN_END; t++) {
        Relations objects = {};
        map_each (slot, &r->schema->database->schemas)
            schema_find_objects(inv->ctx->arena, slot->value, t->value, OBJECT_NONE, &objects);
        vec_each (object, &objects)
            relation_add_dependency(inv->oracle, r, *object, false);
    }
}

static void invalidate_altered_relation(const Invalidator *inv, Relation *r)
{
    AnalysisContext *ctx = inv->ctx;
    Name other;
    ctx->token_index = inv->body_index;
    if (accept_tokens(ctx, "rename to") && try_parse_object_name(ctx, &other)) {
        invalidate_moved_relation(inv, r, r->schema, vec_last(&other.parts));
    } else if (accept_tokens(ctx, "set schema") && try_parse_object_name(ctx, &other)) {
        Schema *schema = map_get(&r->schema->database->schemas, vec_last(&other.parts));
        invalidate_moved_relation(inv, r, schema, r->name);
        vec_each (index, &r->indexes)
            invalidate_moved_relation(inv, *index, schema, (*index)->name);
    } else if (accept_tokens(ctx, "swap with") && try_parse_object_name(ctx, &other)) {
        Relations swap_targets = find_candidate_relations(inv, &other, inv->header->object);
        vec_each (swap_target, &swap_targets)
            invalidate_old_name(inv, *swap_target);
        invalidate_old_name(inv, r);
    } else if (inv->header->action == ALTER_ACTION_COLUMNS || inv->header->action == ALTER_ACTION_CONNECTOR) {
        /* Reading an external schema again leaves its columns as unknown as they were. */
        bool rereads_schema =
            has_external_columns(&r->layout.columns) && token_is_any_of(peek_token(ctx, 0), "refresh format");
        if (inv->header->action == ALTER_ACTION_COLUMNS && !rereads_schema)
            invalidate_layout(inv, r);
        invalidate_references(inv, r);
    }
}

static void invalidate_dropped_relations(const Invalidator *inv, const Relations *roots, bool cascade)
{
    Relations reached = collect_downstream(inv->oracle, inv->ctx->arena, roots, TRAVERSE_POSSIBLE);
    for (size_t i = 0; i < reached.len; i++) {
        Relation *r = reached.items[i];
        if (i < roots->len || cascade || r->primary_table || r->target)
            invalidate_existence(inv, r);
        if (r->primary_table && r->unknown_reason)
            r->primary_table->possible_index = r;
    }
}

/* A DROP that no dependent can block frees the name, whether or not the relation existed. */
static void invalidate_drop_targets(const Invalidator *inv, bool cascade)
{
    Relations targets = find_candidate_relations(inv, inv->name, inv->header->object);
    Relation *target = targets.len == 1 ? targets.items[0] : nullptr;
    bool is_removed = target && target->kind == inv->header->object && !is_known_to_exist(target)
                      && !inv->ctx->session->read_only && !inv->ctx->lexed.error
                      && (cascade || !get_live_dependents(target)->len)
                      && inv->ctx->lexed.tokens.len == inv->body_index + cascade + 1;
    invalidate_dropped_relations(inv, &targets, cascade);
    if (is_removed)
        relation_remove(inv->oracle, target);
}

static void invalidate_namespace_name(const Invalidator *inv, const char *name)
{
    Database *current = inv->ctx->session->database, *database = map_get(&inv->oracle->databases, name);
    Schema *schema = map_get(&current->schemas, name);
    if (inv->header->object == OBJECT_SCHEMA)
        (schema ? schema : schema_add(inv->oracle, current, name))->unknown_reason = inv->reason;
    else
        (database ? database : database_add(inv->oracle, name))->unknown_reason = inv->reason;
}

static void invalidate_namespace(const Invalidator *inv, bool cascade)
{
    AnalysisContext *ctx = inv->ctx;
    const char *name = vec_last(&inv->name->parts);
    bool is_schema = inv->header->object == OBJECT_SCHEMA;

    void *existing = map_get(is_schema ? &ctx->session->database->schemas : &inv->oracle->databases, name);
    Name other;
    if (header_is_create(inv->header) ? !existing : inv->header->verb == VERB_DROP && existing)
        invalidate_namespace_name(inv, name);
    if (inv->header->verb == VERB_ALTER && accept_tokens(ctx, "rename to") && try_parse_object_name(ctx, &other)) {
        invalidate_namespace_name(inv, name);
        invalidate_namespace_name(inv, vec_last(&other.parts));
    }
    if (inv->header->verb == VERB_DROP && is_schema && existing && cascade) {
        Relations members = schema_list_relations(ctx->arena, existing);
        invalidate_dropped_relations(inv, &members, true);
    }
}

/* The name of a function, secret or connection becomes unknown in every schema, unless only its properties change. */
static void invalidate_non_relation(const Invalidator *inv)
{
    Oracle *o = inv->oracle;
    const StatementHeader *header = inv->header;
    const char *name = arena_strdup(&o->arena, vec_last(&inv->name->parts));
    if (header->object == OBJECT_USER) {
        if (!header_is_create(header))
            map_put(&o->arena, &o->users, name, nullptr);
        return;
    }
    bool keeps_name = header->verb == VERB_ALTER && !find_token(header->end, "set");
    if (!keeps_name)
        map_put(&o->arena, &inv->ctx->session->database->unknown_objects, name, (void *)inv->reason);
    Relations objects = {};
    Schemas schemas = find_candidate_schemas(inv, inv->name, header_is_create(header));
    vec_each (schema, &schemas) {
        (*schema)->may_have_objects |= !keeps_name;
        schema_find_objects(inv->ctx->arena, *schema, name, header->object, &objects);
    }
    if (header->verb == VERB_DROP)
        invalidate_dropped_relations(inv, &objects, find_token(header->end, "cascade"));
    else if (header->action == ALTER_ACTION_CONNECTOR)
        vec_each (object, &objects)
            invalidate_references(inv, *object);
}

static void invalidate_object(const Invalidator *inv)
{
    AnalysisContext *ctx = inv->ctx;
    ctx->token_index = inv->body_index;
    bool cascade = inv->header->verb == VERB_DROP && token_is(peek_token(ctx, 0), "cascade");
    if (object_is_namespace(inv->header->object)) {
        invalidate_namespace(inv, cascade);
    } else if (!object_is_relation(inv->header->object)) {
        invalidate_non_relation(inv);
    } else if (header_is_create(inv->header)) {
        invalidate_created_relation(inv);
    } else if (inv->header->verb == VERB_DROP) {
        invalidate_drop_targets(inv, cascade);
    } else {
        Relations targets = find_candidate_relations(inv, inv->name, inv->header->object);
        vec_each (r, &targets)
            invalidate_altered_relation(inv, *r);
    }
}

void invalidate_affected_objects(AnalysisContext *ctx, const StatementHeader *header, const Name *name)
{
    constexpr size_t MAX_REASON_LENGTH = 200;
    Oracle *o = ctx->session->oracle;
    if (header->is_explain)
        return;
    if (header->verb == VERB_USE
        || (header->verb == VERB_SET && token_is_any_of(header->end + 1, "database search_path")))
        ctx->session->unknown_reason = "a change of database or search path has an unknown outcome";
    if (!name->parts.len || name->parts.len > 3)
        return;
    /* Keep only the root cause of a propagated reason, so that reason chains stay short. */
    const char *reason = ctx->root_cause ? ctx->root_cause : ctx->prediction->reason;
    if (ctx->prediction->outcome != OUTCOME_UNKNOWN || !reason || strlen(reason) > MAX_REASON_LENGTH)
        reason = "a statement that affects it has an unknown outcome";
    size_t body_index = header->end - ctx->lexed.tokens.items;
    invalidate_object(&(Invalidator){ctx, o, arena_strdup(&o->arena, reason), header, name, body_index});
}
