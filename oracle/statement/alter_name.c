/* ALTER operations that change an object's name, schema or owner. */
#include "oracle/statement/alter.h"

[[noreturn]] static void raise_table_source_error(AnalysisContext *ctx, const Name *name)
{
    set_diagnostic(ctx, name->offset, "This is a table with a connector.", "Write ALTER TABLE.");
    raise_invalid_input(ctx, "Use `ALTER TABLE` to alter a table with connector.");
}

/* ALTER SOURCE also resolves a table with a connector. Newer releases do not move or swap its source alone. */
static void check_not_table_source(AnalysisContext *ctx, const AlterStatement *a, const Relation *r)
{
    if (r->kind == a->kind || a->kind != OBJECT_SOURCE)
        return;
    require_known_layout(ctx, r);
    if (ctx->behavior_flags->table_source_guard)
        raise_table_source_error(ctx, &a->name);
}

static Relation *resolve_rename_target(AnalysisContext *ctx, const AlterStatement *a)
{
    const Name *name = &a->name;
    Relation *r = lookup_job(ctx, name, a->kind);
    require_creation_finished(ctx, r);
    set_statement_target(ctx, r->schema, r->name);
    if (r->kind == a->kind)
        return r;
    set_diagnostic(ctx, name->offset, ctx_printf(ctx, "%s is a %s.", name->text, get_object_kind_name(r->kind)),
                   ctx_printf(ctx, "Write ALTER %s.", get_object_kind_sql(r->kind)));
    if (a->kind != OBJECT_SOURCE)
        raise_invalid_input(ctx, "\"%s\" is not a %s", name->text, get_table_type_name(a->kind));
    require_known_layout(ctx, r);
    raise_table_source_error(ctx, name);
}

/* The meta service parses the definitions of `r` and of its dependents to rewrite the name. */
static void check_definitions(AnalysisContext *ctx, Relation *r, uint32_t location, bool is_swap)
{
    Relations unparsable = {};
    if (r->has_invalid_definition)
        vec_push(ctx->arena, &unparsable, r);
    const Dependents *dependents = get_live_dependents(r);
    vec_each (dependent, dependents)
        if (dependent->relation->has_invalid_definition)
            vec_push(ctx->arena, &unparsable, dependent->relation);
    if (!unparsable.len)
        return;
    if (is_bug_present(ctx, KNOWN_BUG_UNPARSABLE_DEFINITION)) {
        report_known_bug(ctx, KNOWN_BUG_UNPARSABLE_DEFINITION, location);
        return;
    }
    const Relation *first = unparsable.items[0];
    set_diagnostic(
        ctx, location,
        ctx_printf(ctx,
                   "The server cannot parse its stored definition of %s, which has both a column list and options.",
                   format_relation_name(ctx->arena, first)),
        "Create that view again, with aliases in its query instead of the column list.");
    if (is_swap || (first != r && unparsable.len > 1))
        mark_unpredicted(ctx, UNPREDICTED_MESSAGE, "the message names the first definition that the server parses");
    const char *causes[] = {
        format_meta_rpc_error(ctx, "ddl_service.DdlService/AlterName", "Internal error"),
        ctx_printf(ctx, "failed to %s %s", first == r ? "rename" : "update the definition of", first->name),
        "failed to parse the stored definition"};
    raise_error_chain(ctx, "XX000", causes, COUNT(causes));
}

static void rename_relation(AnalysisContext *ctx, const AlterStatement *a, const Name *new_name)
{
    require_local_name(ctx, &a->name);
    const char *name =
        require_unqualified_name(ctx, new_name, get_object_kind_name(a->kind == OBJECT_MVIEW ? OBJECT_TABLE : a->kind));
    Relation *r = resolve_rename_target(ctx, a);
    require_read_write(ctx);
    const Relation *existing = find_relation_in_schema(ctx, r->schema, name, ~0U);
    if (existing) {
        require_creation_finished(ctx, existing);
        if (existing->kind == OBJECT_SUBSCRIPTION)
            raise_unsupported(ctx, "the server allows a duplicate of a subscription's name, which is not modeled");
        set_diagnostic(ctx, new_name->offset,
                       ctx_printf(ctx, "The %s %s has this name.", get_object_kind_name(existing->kind),
                                  format_relation_name(ctx->arena, existing)),
                       "Choose another name, or use SWAP WITH.");
        raise_meta_duplicate(ctx, "AlterName",
                             1U << existing->kind & STORED_KINDS ? "table" : get_object_kind_name(existing->kind),
                             name);
    }
    record_rule_hit(ctx, RULE_ALTER_RENAME);
    check_definitions(ctx, r, a->name.offset, false);
    const char *old = r->name;
    relation_move(begin_mutation(ctx), r, r->schema, name);
    rename_in_dependent_views(ctx, r, old, r->name);
}

/* View definitions keep the old schema and database names. */
static void rename_namespace(AnalysisContext *ctx, const AlterStatement *a, const Name *new_name)
{
    const char *kind_name = get_object_kind_name(a->kind), *old = require_unqualified_name(ctx, &a->name, kind_name);
    const char *name = require_unqualified_name(ctx, new_name, kind_name);
    Schema *schema = a->kind == OBJECT_SCHEMA ? lookup_schema(ctx, old, a->name.offset) : nullptr;
    Database *database = schema ? schema->database : lookup_database(ctx, old, a->name.offset);
    if (diagnose_if(ctx, schema && schema->system, a->name.offset, "This is a system schema.", "Remove the statement."))
        raise_error(ctx,
                    "Protocol error: permission denied to rename on \"%s\", System catalog modifications are currently "
                    "disallowed.",
                    old);
    if (diagnose_if(ctx, !schema && database == ctx->session->database, a->name.offset,
                    "The session is connected to this database.", "Rename it from a session in another one."))
        raise_error(ctx, "Permission denied: Current database cannot be renamed");
    require_read_write(ctx);
    if (diagnose_if(ctx, schema ? find_schema(ctx, name) != nullptr : find_database(ctx, name) != nullptr,
                    new_name->offset, ctx_printf(ctx, "A %s of this name exists.", kind_name), "Choose another name."))
        raise_meta_duplicate(ctx, "AlterName", kind_name, name);
    Oracle *o = begin_mutation(ctx);
    Map *names = schema ? &database->schemas : &o->databases;
    const char **name_field = schema ? &schema->name : &database->name;
    map_put(&o->arena, names, *name_field, nullptr);
    *name_field = arena_strdup(&o->arena, name);
    map_put(&o->arena, names, *name_field, schema ? (void *)schema : database);
}

/* Indexes move with their table. View definitions are not rewritten, so a dependent view may become invalid. */
static void set_schema(AnalysisContext *ctx, const AlterStatement *a, const Name *new_name)
{
    require_local_name(ctx, &a->name);
    const char *name = require_unqualified_name(ctx, new_name, "schema");
    Relation *r =
        a->kind == OBJECT_SOURCE ? lookup_object(ctx, &a->name, a->kind) : resolve_alter_target(ctx, a, "schema");
    set_statement_target(ctx, r->schema, r->name);
    require_creation_finished(ctx, r);
    if (strcmp(r->schema->name, name) == 0)
        return;
    check_not_table_source(ctx, a, r);
    Schema *schema = lookup_schema(ctx, name, new_name->offset);
    if (r->kind != a->kind)
        raise_unsupported(ctx, "ALTER SOURCE of a table is not modeled");
    require_unused_name(ctx, schema, r->name, new_name->offset, false);
    require_writable_schema(ctx, schema, new_name->offset);
    require_read_write(ctx);
    if (r->possible_index && !r->possible_index->dropped)
        raise_unsupported(ctx, "an index with unknown state would move with the table");
    vec_each (index, &r->indexes)
        if (find_relation_in_schema(ctx, schema, (*index)->name, ~0U))
            raise_unsupported(ctx, "the name of index %s already exists in the new schema", (*index)->name);
    Oracle *o = begin_mutation(ctx);
    relation_move(o, r, schema, r->name);
    vec_each (index, &r->indexes)
        relation_move(o, *index, schema, (*index)->name);
}

static void swap_names(AnalysisContext *ctx, const AlterStatement *a, const Name *other_target)
{
    if (diagnose_if(ctx, a->kind == OBJECT_SCHEMA, a->name.offset, "Schemas cannot be swapped.",
                    "Rename them using a temporary name."))
        raise_not_implemented(ctx, 0, "ALTER SCHEMA SWAP WITH is not supported yet");
    require_local_name(ctx, &a->name);
    require_local_name(ctx, other_target);
    Relation *r = lookup_object(ctx, &a->name, a->kind), *other = lookup_object(ctx, other_target, a->kind);
    require_creation_finished(ctx, r);
    require_creation_finished(ctx, other);
    set_statement_target(ctx, r->schema, r->name);
    check_not_table_source(ctx, a, r);
    check_not_table_source(ctx, a, other);
    if (a->kind == OBJECT_SOURCE && (r->kind != a->kind || other->kind != a->kind))
        raise_unsupported(ctx, "ALTER SOURCE of a table is not modeled");
    if (diagnose_if(ctx, r->kind != other->kind, other_target->offset, "The two relations have different object types.",
                    "Swap relations of the same object type."))
        raise_error(ctx, "Permission denied: cannot swap between %s and %s: type mismatch", r->name, other->name);
    if (r->kind != a->kind)
        raise_missing_relation(ctx, &a->name, get_object_kind_name(a->kind));
    require_read_write(ctx);
    if (r->schema != other->schema && strcmp(r->name, other->name) != 0
        && (find_relation_in_schema(ctx, r->schema, other->name, ~0U)
            || find_relation_in_schema(ctx, other->schema, r->name, ~0U)))
        raise_unsupported(ctx, "a swap that creates a duplicate name in a schema is not modeled");
    check_definitions(ctx, r, a->name.offset, true);
    check_definitions(ctx, other, other_target->offset, true);
    Oracle *o = begin_mutation(ctx);
    const char *name = r->name, *other_name = other->name;
    relation_move(o, r, r->schema, other_name);
    relation_move(o, other, other->schema, name);
    rename_in_dependent_views(ctx, r, name, other_name);
    rename_in_dependent_views(ctx, other, other_name, name);
}

static void set_owner(AnalysisContext *ctx, const AlterStatement *a, const Name *owner)
{
    require_local_name(ctx, &a->name);
    if (owner->parts.len > 1 || (object_is_namespace(a->kind) && a->name.parts.len > 1))
        raise_unsupported(ctx, "a qualified name is not modeled here");
    require_user(ctx, owner->parts.items[0]);
    if (a->kind == OBJECT_DATABASE)
        (void)lookup_database(ctx, a->name.parts.items[0], a->name.offset);
    else if (a->kind == OBJECT_SCHEMA)
        (void)lookup_schema(ctx, a->name.parts.items[0], a->name.offset);
    else
        require_creation_finished(ctx, lookup_object(ctx, &a->name, a->kind));
    if (ctx->session->read_only)
        raise_unsupported(ctx, "owners are not tracked, and setting the current owner is not a write");
}

bool try_alter_name(AnalysisContext *ctx, const AlterStatement *a)
{
    constexpr unsigned NAMESPACES = OBJECTS(SCHEMA) | OBJECTS(DATABASE);
    static const struct {
        const char *keywords;
        unsigned kinds;
        void (*handler)(AnalysisContext *ctx, const AlterStatement *a, const Name *operand);
    } OPERATIONS[] = {
        {"rename to", ~NAMESPACES, rename_relation},
        {"rename to", NAMESPACES, rename_namespace},
        {"set schema", ~(NAMESPACES | OBJECTS(INDEX)), set_schema},
        {"swap with", ~(OBJECTS(DATABASE) | OBJECTS(INDEX)), swap_names},
        {"owner to", ~OBJECTS(INDEX), set_owner},
    };
    for (size_t i = 0; i < COUNT(OPERATIONS); i++) {
        if (1U << a->kind & OPERATIONS[i].kinds && accept_tokens(ctx, OPERATIONS[i].keywords)) {
            Name operand = parse_object_name(ctx);
            finish_alter_parsing(ctx, a);
            OPERATIONS[i].handler(ctx, a, &operand);
            return true;
        }
    }
    return false;
}
