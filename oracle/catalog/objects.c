#include "oracle/catalog/objects.h"

#include "oracle/base/errors.h"
#include "oracle/catalog/lookup.h"

Relation *object_add(Oracle *o, ObjectKind kind, Schema *schema, const char *name)
{
    Relation *r = relation_new(o, kind, schema, name);
    Relations *namesakes = map_get(&schema->objects, name);
    if (!namesakes) {
        namesakes = arena_new(&o->arena, Relations);
        map_put(&o->arena, &schema->objects, r->name, namesakes);
    }
    while (namesakes->len && vec_last(namesakes)->dropped)
        namesakes->len--;
    vec_push(&o->arena, namesakes, r);
    return r;
}

void schema_find_objects(Arena *a, const Schema *schema, const char *name, ObjectKind kind, Relations *found)
{
    const Relations *namesakes = map_get(&schema->objects, name);
    for (size_t i = 0; namesakes && i < namesakes->len; i++)
        if (!namesakes->items[i]->dropped && (!kind || namesakes->items[i]->kind == kind))
            vec_push(a, found, namesakes->items[i]);
}

Relations schema_list_objects(Arena *a, const Schema *schema)
{
    Relations objects = {};
    map_each (slot, &schema->objects)
        schema_find_objects(a, schema, slot->key, OBJECT_NONE, &objects);
    return objects;
}

const char *get_object_noun(ObjectKind kind)
{
    return kind == OBJECT_FUNCTION     ? "function"
           : kind == OBJECT_SECRET     ? "secret"
           : kind == OBJECT_CONNECTION ? "connection"
                                       : get_object_kind_name(kind);
}

Relations find_objects(AnalysisContext *ctx, Strings parts, ObjectKind kind)
{
    const Database *database = ctx->session->database;
    const char *name = vec_last(&parts), *unknown_reason = map_get(&database->unknown_objects, name);
    Strings path =
        parts.len > 1 ? (Strings){.items = parts.items + parts.len - 2, .len = 1} : ctx->session->search_path;
    Relations found = {};
    vec_each (entry, &path) {
        const Schema *schema = map_get(&database->schemas, *entry);
        if (schema)
            schema_find_objects(ctx->arena, schema, name, kind, &found);
    }
    vec_each (object, &found)
        unknown_reason = (*object)->unknown_reason ? (*object)->unknown_reason : unknown_reason;
    if (unknown_reason)
        raise_unknown_state(ctx, ctx_printf(ctx, "%s %s", get_object_noun(kind), name), unknown_reason);
    return found;
}

Relation *lookup_named_object(AnalysisContext *ctx, const Name *name, ObjectKind kind)
{
    require_local_name(ctx, name);
    if (name->parts.len > 1)
        (void)lookup_qualifier(ctx, name);
    Relations found = find_objects(ctx, name->parts, kind);
    if (found.len)
        return found.items[0];
    set_diagnostic(ctx, name->offset,
                   ctx_printf(ctx, "No %s %s exists at this point.", get_object_noun(kind), name->text),
                   "Create it before this statement, or correct the name.");
    raise_not_found(ctx, get_object_noun(kind), vec_last(&name->parts));
}

void add_object_dependencies(AnalysisContext *ctx, Relation *r)
{
    vec_each (object, &ctx->used_objects)
        relation_add_dependency(ctx->session->oracle, r, *object, true);
}

void weaken_object_dependencies(Arena *a, const Relation *r)
{
    map_each (slot, &r->schema->database->schemas) {
        Relations objects = schema_list_objects(a, slot->value);
        vec_each (object, &objects)
            vec_each (dependent, &(*object)->dependents)
                dependent->is_definite &= dependent->relation != r;
    }
}
