/* DROP, with and without CASCADE. */
#include "common/text.h"
#include "oracle/statement/statement.h"

#include <stdlib.h>

typedef struct DropStatement {
    ObjectKind kind;
    Name name;
    bool if_exists, cascade;
} DropStatement;

static Relation *resolve_drop_target(AnalysisContext *ctx, const DropStatement *d)
{
    const Name *name = &d->name;
    require_local_name(ctx, name);
    if (name->parts.len > 1 && (!d->if_exists || d->kind == OBJECT_INDEX))
        (void)lookup_qualifier(ctx, name);
    Relation *r = d->kind == OBJECT_INDEX ? find_relation(ctx, name, OBJECTS(INDEX)) : nullptr;
    if (!r && 1U << d->kind & (STORED_KINDS | OBJECTS(SOURCE)))
        r = find_relation(ctx, name, STORED_KINDS);
    if (r && r->kind != d->kind) {
        require_creation_finished(ctx, r);
        raise_wrong_kind(ctx, r, name->offset);
    }
    r = r ? r : find_relation(ctx, name, 1U << d->kind);
    if (!r && d->if_exists)
        finish_as_noop(ctx);
    const Relation *other = r ? nullptr : find_relation_of_any_kind(ctx, name);
    if (other)
        raise_wrong_kind(ctx, other, name->offset);
    if (!r)
        raise_missing_relation(ctx, name, get_object_kind_name(d->kind));
    set_statement_target(ctx, r->schema, r->name);
    return r;
}

static int compare_dependent_ids(const void *left, const void *right)
{
    const Relation *x = ((const Dependent *)left)->relation, *y = ((const Dependent *)right)->relation;
    return (x->id > y->id) - (x->id < y->id);
}

/* Returns the dependents of `r`, oldest first. In newer releases the sinks into a table are among them. */
static Dependents list_drop_blockers(AnalysisContext *ctx, Relation *r)
{
    Dependents blockers = *get_live_dependents(r);
    if (!ctx->behavior_flags->incoming_sinks_block_drop || !r->incoming_sinks.len)
        return blockers;
    blockers.cap = 0; /* the next push copies the items out of the catalog */
    vec_each (sink, &r->incoming_sinks)
        vec_push(ctx->arena, &blockers, (Dependent){.relation = *sink, .is_definite = true});
    qsort(blockers.items, blockers.len, sizeof *blockers.items, compare_dependent_ids);
    return blockers;
}

/* The server groups the dependents by kind, and the order of the groups is nondeterministic. */
static void check_no_dependents(AnalysisContext *ctx, Relation *r, uint32_t location)
{
    Text details = {.arena = ctx->arena};
    Strings names = {};
    const Relation *uncertain = nullptr;
    unsigned kinds = 0;
    Dependents dependents = list_drop_blockers(ctx, r);
    vec_each (dependent, &dependents) {
        const Relation *downstream = dependent->relation;
        ObjectKind kind = downstream->kind == OBJECT_TABLE ? OBJECT_MVIEW : downstream->kind;
        if (kind == OBJECT_INDEX)
            continue;
        if (!dependent->is_definite || !is_known_to_exist(downstream)) {
            uncertain = downstream;
            continue;
        }
        kinds |= 1U << kind;
        vec_push(ctx->arena, &names, format_relation_name(ctx->arena, downstream));
        text_printf(&details, "%s %s depends on it\n", get_object_noun(kind), vec_last(&names));
    }
    if (uncertain && !names.len)
        raise_unsupported(ctx, "%s may depend on it", format_relation_name(ctx->arena, uncertain));
    if (!names.len)
        return;
    if (!object_is_relation(r->kind))
        mark_unpredicted(ctx, UNPREDICTED_MESSAGE, "the hint for this kind of object is not modeled");
    if (uncertain || kinds & (kinds - 1))
        mark_unpredicted(ctx, UNPREDICTED_MESSAGE,
                         uncertain ? "the relation may have more dependents"
                                   : "the dependents are listed in nondeterministic order");
    diagnose_rule(ctx, RULE_DROP_IN_USE, location,
                  ctx_printf(ctx, "%s is used by %s.", format_relation_name(ctx->arena, r),
                             strlist_abbreviate(ctx->arena, &names)),
                  "Drop those first, or add CASCADE to drop them too.");
    raise_meta_denied(
        ctx, "%s used by %zu other objects. \nDETAIL: %sHINT:  Use DROP ... CASCADE to drop the dependent objects too.",
        r->kind == OBJECT_MVIEW ? "table" : get_object_noun(r->kind), names.len, text_str(&details));
}

/* Unless they subscribe automatically, cross-database jobs require a subscription on their upstream table. */
static void check_last_subscription(AnalysisContext *ctx, const Relation *subscription, uint32_t location)
{
    size_t subscription_count = 0, cross_db_count = 0;
    const Dependents *dependents = get_live_dependents(subscription->subscribed);
    vec_each (dependent, dependents) {
        const Relation *r = dependent->relation;
        if ((r->kind == OBJECT_SUBSCRIPTION || relation_is_in_other_database(ctx, r)) && !dependent->is_definite)
            raise_unsupported(ctx, "%s may depend on its table", format_relation_name(ctx->arena, r));
        subscription_count += r->kind == OBJECT_SUBSCRIPTION;
        cross_db_count += relation_is_in_other_database(ctx, r);
    }
    if (diagnose_if(ctx, subscription_count == 1 && cross_db_count, location,
                    "Another database reads the table through this subscription.", "Drop those readers first."))
        raise_meta_denied(ctx, "Referenced by %zu cross-db objects.", cross_db_count);
}

static bool is_ordinary_job(const Relation *r)
{
    return object_is_relation(r->kind) && !r->refresh_seconds && r->kind != OBJECT_VIEW
           && r->kind != OBJECT_SUBSCRIPTION && !is_unshared_source(r);
}

/* `dropped` holds the relations marked by the most recent traversal. */
static void detect_last_job_bug(AnalysisContext *ctx, const Relations *dropped, const Database *database,
                                uint32_t location)
{
    bool refreshes = false, ordinary = false;
    vec_each (r, dropped) {
        refreshes |= (*r)->refresh_seconds > 0;
        ordinary |= is_ordinary_job(*r);
    }
    if (!refreshes || !ordinary)
        return;
    map_each (slot, &database->schemas) {
        Relations members = schema_list_relations(ctx->arena, slot->value);
        vec_each (r, &members)
            if ((*r)->mark != ctx->session->oracle->last_id && is_ordinary_job(*r))
                return;
    }
    report_known_bug(ctx, KNOWN_BUG_LAST_JOB, location);
}

/* Removes `roots` and all downstream relations. `own_id` is the only job that may still be backfilling, or 0. */
static void drop_with_dependents(AnalysisContext *ctx, const Relations *roots, uint64_t own_id,
                                 const Database *database, uint32_t location)
{
    Oracle *o = ctx->session->oracle;
    Relations possible = collect_downstream(o, ctx->arena, roots, TRAVERSE_POSSIBLE);
    Relations certain = collect_downstream(o, ctx->arena, roots, TRAVERSE_DEFINITE);
    vec_each (item, &possible) {
        const Relation *r = *item;
        if (r->id != own_id)
            require_creation_finished(ctx, r);
        if (r->schema->database == database)
            continue;
        if (r->mark != o->last_id || !is_known_to_exist(r))
            raise_unsupported(ctx, "%s in another database may depend on it", format_relation_name(ctx->arena, r));
        set_diagnostic(ctx, location,
                       ctx_printf(ctx, "%s in database %s depends on it.", format_relation_name(ctx->arena, r),
                                  r->schema->database->name),
                       "Drop that object first, from its own database.");

        raise_meta_denied(ctx, "Referenced by other objects in database {id}, please drop them manually");
    }
    detect_last_job_bug(ctx, &certain, database, location);
    begin_mutation(ctx);
    vec_each (r, &possible) {
        if ((*r)->mark != o->last_id) {
            (*r)->unknown_reason = "a DROP ... CASCADE may have dropped it";
            (*r)->exists = false;
        }
    }
    vec_each (r, &certain)
        (*r)->dropped = true;
    vec_each (r, &certain)
        relation_remove(o, *r);
}

static void drop_relation(AnalysisContext *ctx, const DropStatement *d)
{
    const char *last = vec_last(&d->name.parts);
    const Relation *temporary = d->kind == OBJECT_SOURCE ? map_get(&ctx->session->temporary_sources, last) : nullptr;
    if (temporary) {
        require_local_name(ctx, &d->name);
        require_known_layout(ctx, temporary);
        map_put(&begin_mutation(ctx)->arena, &ctx->session->temporary_sources, temporary->name, nullptr);
        return;
    }
    Relation *r = resolve_drop_target(ctx, d);
    require_read_write(ctx);
    if (r->subscribed && !ctx->behavior_flags->cross_db_auto_subscription)
        check_last_subscription(ctx, r, d->name.offset);
    if (!d->cascade) {
        check_no_dependents(ctx, r, d->name.offset);
        vec_each (index, &r->indexes)
            check_no_dependents(ctx, *index, d->name.offset);
    }
    record_rule_hit(ctx, d->cascade ? RULE_DROP_CASCADE : RULE_DROP_ALONE);
    drop_with_dependents(ctx, &(Relations){.items = &r, .len = 1}, r->id, ctx->session->database, d->name.offset);
}

static void drop_schema(AnalysisContext *ctx, const DropStatement *d)
{
    const char *name = require_unqualified_name(ctx, &d->name, "schema");
    if (d->if_exists && !find_schema(ctx, name))
        finish_as_noop(ctx);
    Schema *schema = lookup_schema(ctx, name, d->name.offset);
    if (diagnose_if(ctx, schema->system, d->name.offset, "This is a system schema.", "Remove the statement."))
        raise_error(ctx, "Protocol error: cannot drop schema %s because it is required by the database system", name);
    require_read_write(ctx);
    Relations members = schema_list_relations(ctx->arena, schema), objects = schema_list_objects(ctx->arena, schema);
    vec_extend(ctx->arena, &members, &objects);
    vec_each (r, &members)
        if (diagnose_if(ctx, !d->cascade && is_known_to_exist(*r), d->name.offset,
                        ctx_printf(ctx, "The schema still contains %s.", (*r)->name),
                        "Add CASCADE to drop its objects."))
            raise_meta_denied(ctx, "schema is not empty");
    if (!d->cascade && (members.len || schema->may_have_objects))
        raise_unsupported(ctx, "it is not known whether the schema is empty");
    drop_with_dependents(ctx, &members, 0, schema->database, d->name.offset);
    map_put(&ctx->session->oracle->arena, &schema->database->schemas, schema->name, nullptr);
}

static void drop_database(AnalysisContext *ctx, const DropStatement *d)
{
    const char *name = require_unqualified_name(ctx, &d->name, "database");
    if (diagnose_if(ctx, strcmp(name, ctx->session->database->name) == 0, d->name.offset,
                    "The session is connected to this database.", "Drop it from a session in another one."))
        raise_error(ctx, "Permission denied: cannot drop the currently open database");
    if (d->if_exists && !find_database(ctx, name))
        finish_as_noop(ctx);
    Database *database = lookup_database(ctx, name, d->name.offset);
    require_read_write(ctx);
    Relations members = {};
    map_each (slot, &database->schemas) {
        Relations more = schema_list_relations(ctx->arena, slot->value);
        vec_extend(ctx->arena, &members, &more);
    }
    drop_with_dependents(ctx, &members, 0, database, d->name.offset);
    database->unknown_reason = "it was dropped while this session was connected";
    map_put(&ctx->session->oracle->arena, &ctx->session->oracle->databases, database->name, nullptr);
}

static void drop_object(AnalysisContext *ctx, Relation *r, bool cascade)
{
    require_release_support(
        ctx, !cascade || is_release_at_least(ctx, r->kind == OBJECT_SECRET ? RELEASE_3_0_0 : RELEASE_2_6),
        "CASCADE on this kind of object");
    reject_if(ctx, cascade && r->connector && strcmp(r->connector, "iceberg") == 0, 0,
              "An Iceberg connection cannot be dropped with CASCADE.", "Drop its dependents first.");
    require_read_write(ctx);
    if (!cascade)
        check_no_dependents(ctx, r, 0);
    drop_with_dependents(ctx, &(Relations){.items = &r, .len = 1}, 0, ctx->session->database, 0);
}

static void drop_secret_or_connection(AnalysisContext *ctx, const DropStatement *d)
{
    if (d->kind == OBJECT_SECRET)
        check_secret_license(ctx);
    require_local_name(ctx, &d->name);
    if (!d->if_exists || find_objects(ctx, d->name.parts, d->kind).len)
        drop_object(ctx, lookup_named_object(ctx, &d->name, d->kind), d->cascade);
}

/* kind [IF EXISTS] name [CASCADE | RESTRICT] */
void handle_drop(AnalysisContext *ctx)
{
    const Token *kind_token = peek_token(ctx, 0);
    DropStatement d = {.kind = parse_object_kind(ctx)};
    if (!d.kind)
        raise_expected(
            ctx, "TABLE, VIEW, INDEX, MATERIALIZED VIEW, SOURCE, SINK, SUBSCRIPTION, SCHEMA, DATABASE, USER, SECRET "
                 "or CONNECTION after DROP");
    if (token_is(kind_token, "user"))
        raise_unsupported(ctx, "DROP USER is not modeled");
    d.if_exists = accept_tokens(ctx, "if exists");
    if (token_is_any_of(kind_token, "function aggregate")) {
        Relation *function = resolve_dropped_function(ctx, token_is(kind_token, "aggregate"), d.if_exists, &d.cascade);
        drop_object(ctx, function, d.cascade);
        return;
    }
    if (d.kind == OBJECT_OTHER)
        d.kind = token_is(kind_token, "secret") ? OBJECT_SECRET : OBJECT_CONNECTION;
    d.name = parse_object_name(ctx);
    d.cascade = !accept_tokens(ctx, "restrict") && accept_tokens(ctx, "cascade");
    if (token_is(peek_token(ctx, 0), ","))
        set_diagnostic(ctx, peek_offset(ctx), "DROP accepts only one name.", "Write one statement per object.");
    finish_parsing(ctx, nullptr);
    if (diagnose_if(ctx, d.kind == OBJECT_DATABASE && d.cascade, d.name.offset,
                    "DROP DATABASE always drops all of its objects.", "Remove CASCADE."))
        raise_not_implemented(ctx, 0, "DROP CASCADE");
    (d.kind == OBJECT_DATABASE    ? drop_database
     : d.kind == OBJECT_SCHEMA    ? drop_schema
     : object_is_relation(d.kind) ? drop_relation
                                  : drop_secret_or_connection)(ctx, &d);
}
