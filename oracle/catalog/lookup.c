#include "oracle/catalog/lookup.h"

#include "oracle/base/errors.h"
#include "oracle/catalog/catalog.h"
#include "oracle/parser/query_parser.h"

/* Common system tables. System views are excluded because the model does not have their definitions. */
static const char SYSTEM_TABLES[] =
    "pg_cast pg_class pg_constraint pg_settings pg_type rw_actor_infos rw_actor_splits rw_actors rw_backfill_info "
    "rw_cdc_progress rw_columns rw_connections rw_databases rw_ddl_progress rw_depend rw_description rw_event_logs "
    "rw_features rw_fragment_infos rw_fragments rw_functions rw_indexes rw_internal_tables rw_materialized_views "
    "rw_meta_snapshot rw_rate_limit rw_refresh_table_state rw_relation_info rw_schemas rw_secrets "
    "rw_sink_log_store_tables rw_sinks rw_sources rw_streaming_job_config rw_streaming_jobs rw_subscriptions "
    "rw_system_tables rw_table_fragments rw_table_stats rw_tables rw_types rw_unmigrated_tables rw_user_secrets "
    "rw_users rw_views rw_worker_nodes";

static const char SYSTEM_VIEWS[] =
    "rw_actor_id_to_ddl rw_fragment_backfill_progress rw_fragment_id_to_ddl rw_fragment_parallelism "
    "rw_internal_table_info rw_relations rw_streaming_job_info rw_streaming_parallelism rw_worker_actor_count";

bool is_system_relation_name(const Name *name)
{
    const char *last = vec_last(&name->parts);
    return str_has_prefix(last, "rw_")
           && (name->parts.len == 1 || (name->parts.len == 2 && strcmp(name->parts.items[0], "rw_catalog") == 0))
           && (str_in_list(last, SYSTEM_TABLES) || str_in_list(last, SYSTEM_VIEWS));
}

void check_name_part_count(AnalysisContext *ctx, const Name *name)
{
    if (name->parts.len <= 3)
        return;
    diagnose_rule(ctx, RULE_NAME_TOO_LONG, name->offset, "A name has at most three parts.",
                  "Write database.schema.name, schema.name or name.");
    raise_invalid_input(ctx, "improper qualified name (too many dotted names): %s", name->text);
}

void require_local_name(AnalysisContext *ctx, const Name *name)
{
    check_name_part_count(ctx, name);
    if (name->parts.len < 3 || strcmp(name->parts.items[0], ctx->session->database->name) == 0)
        return;
    set_diagnostic(ctx, name->offset, "Only the current database can be named here.",
                   "Connect to that database, or omit the database name.");
    raise_invalid_input(ctx, "cross-database references are not implemented: \"%s\"", name->text);
}

const char *require_unqualified_name(AnalysisContext *ctx, const Name *name, const char *kind_name)
{
    if (diagnose_if(ctx, name->parts.len > 1, name->offset, "This name cannot be qualified.",
                    "Keep only its last part."))
        raise_error(ctx, "%s name must contain 1 argument", kind_name);
    return name->parts.items[0];
}

bool relation_is_in_other_database(const AnalysisContext *ctx, const Relation *r)
{
    return r->schema->database != ctx->session->database;
}

Database *find_database(AnalysisContext *ctx, const char *name)
{
    Database *database = map_get(&ctx->session->oracle->databases, name);
    if (database && database->unknown_reason)
        raise_unknown_state(ctx, ctx_printf(ctx, "database %s", name), database->unknown_reason);
    return database;
}

Database *lookup_database(AnalysisContext *ctx, const char *name, uint32_t offset)
{
    Database *database = find_database(ctx, name);
    if (database)
        return database;
    set_diagnostic(ctx, offset, ctx_printf(ctx, "There is no database %s.", name),
                   "Create it first, or correct the name.");
    raise_not_found(ctx, "database", name);
}

static Schema *find_schema_in_database(AnalysisContext *ctx, const Database *database, const char *name)
{
    Schema *schema = map_get(&database->schemas, name);
    if (schema && schema->unknown_reason)
        raise_unknown_state(ctx, ctx_printf(ctx, "schema %s", name), schema->unknown_reason);
    return schema;
}

Schema *find_schema(AnalysisContext *ctx, const char *name)
{
    return find_schema_in_database(ctx, ctx->session->database, name);
}

[[noreturn]] static void raise_missing_schema(AnalysisContext *ctx, const char *name, uint32_t offset)
{
    set_diagnostic(ctx, offset, ctx_printf(ctx, "There is no schema %s.", name),
                   "Create it first, or correct the name.");
    raise_not_found(ctx, "schema", name);
}

Schema *lookup_schema(AnalysisContext *ctx, const char *name, uint32_t offset)
{
    Schema *schema = find_schema(ctx, name);
    if (!schema)
        raise_missing_schema(ctx, name, offset);
    return schema;
}

static Schema *find_qualifier(AnalysisContext *ctx, const Name *name)
{
    const Database *database =
        name->parts.len == 3 ? lookup_database(ctx, name->parts.items[0], name->offset) : ctx->session->database;
    return find_schema_in_database(ctx, database, name->parts.items[name->parts.len - 2]);
}

Schema *lookup_qualifier(AnalysisContext *ctx, const Name *name)
{
    Schema *schema = find_qualifier(ctx, name);
    if (!schema)
        raise_missing_schema(ctx, name->parts.items[name->parts.len - 2], name->offset);
    return schema;
}

[[noreturn]] static void raise_unknown_relation(AnalysisContext *ctx, const Relation *r)
{
    raise_unknown_state(ctx, format_relation_name(ctx->arena, r), r->unknown_reason);
}

Relation *find_relation_in_schema(AnalysisContext *ctx, const Schema *schema, const char *name, unsigned kinds)
{
    Relation *r = schema ? map_get(&schema->relations, name) : nullptr;
    if (!r)
        return nullptr;
    bool is_source_too = r->kind == OBJECT_TABLE && (r->connector || r->unknown_reason);
    if (!((1U << r->kind | (is_source_too ? OBJECTS(SOURCE) : 0)) & kinds) && r->kind != OBJECT_OTHER)
        return nullptr;
    if (!is_known_to_exist(r))
        raise_unknown_relation(ctx, r);
    return r;
}

Relation *find_relation(AnalysisContext *ctx, const Name *name, unsigned kinds)
{
    const char *last = vec_last(&name->parts);
    if (name->parts.len > 1)
        return find_relation_in_schema(ctx, find_qualifier(ctx, name), last, kinds);
    vec_each (entry, &ctx->session->search_path) {
        Relation *r = find_relation_in_schema(ctx, find_schema(ctx, *entry), last, kinds);
        if (r)
            return r;
    }
    return nullptr;
}

/* Suggests near matches that are cheap to find: a different object kind, letter case or schema. */
static void diagnose_missing_relation(AnalysisContext *ctx, const Name *name, const char *kind_name)
{
    constexpr unsigned MAX_SCHEMAS = 32;
    const char *last = vec_last(&name->parts), *dot = strrchr(name->text, '.'), *typed = dot ? dot + 1 : name->text;
    const char *spellings[] = {last, typed, str_to_lower(ctx->arena, last)};
    unsigned schema_count = 0;
    map_each (slot, &ctx->session->database->schemas) {
        const Schema *schema = slot->value;
        for (size_t i = 0; i < COUNT(spellings); i++) {
            const Relation *r = map_get(&schema->relations, spellings[i]);
            if (!r)
                continue;
            set_diagnostic(ctx, name->offset,
                           ctx_printf(ctx, "No %s is found as %s, but there is a %s %s.", kind_name, name->text,
                                      get_object_kind_name(r->kind), format_relation_name(ctx->arena, r)),
                           strstr(kind_name, get_object_kind_name(r->kind)) && r->kind != OBJECT_VIEW
                               ? ctx_printf(ctx, "To refer to it, write %s.\"%s\".", schema->name, r->name)
                               : ctx_printf(ctx, "Name a %s here.", kind_name));
            return;
        }
        if (++schema_count == MAX_SCHEMAS)
            break;
    }
    set_diagnostic(ctx, name->offset, ctx_printf(ctx, "No %s %s exists at this point.", kind_name, name->text),
                   "Create it before this statement, or correct the name.");
}

void raise_missing_relation(AnalysisContext *ctx, const Name *name, const char *kind_name)
{
    if (str_has_prefix(vec_last(&name->parts), "__internal_") || str_has_prefix(vec_last(&name->parts), "__iceberg_"))
        raise_unsupported(ctx, "the server's internal relations are not modeled");
    diagnose_missing_relation(ctx, name, kind_name);
    raise_not_found(ctx, kind_name, vec_last(&name->parts));
}

Relation *lookup_relation(AnalysisContext *ctx, const Name *name, unsigned kinds, const char *kind_name)
{
    require_local_name(ctx, name);
    if (name->parts.len > 1)
        (void)lookup_qualifier(ctx, name);
    Relation *r = find_relation(ctx, name, kinds);
    if (!r)
        raise_missing_relation(ctx, name, kind_name);
    return r;
}

void require_creation_finished(AnalysisContext *ctx, const Relation *r)
{
    if (r->creating)
        raise_unsupported(ctx,
                          "%s is created in the background and may not have finished; add a WAIT before this statement",
                          format_relation_name(ctx->arena, r));
}

static void require_known_state(AnalysisContext *ctx, const Relation *r)
{
    require_creation_finished(ctx, r);
    if (r->unknown_reason)
        raise_unknown_relation(ctx, r);
}

void require_known_layout(AnalysisContext *ctx, const Relation *r)
{
    require_known_state(ctx, r);
    if (has_external_columns(&r->layout.columns))
        raise_unknown_state(ctx, format_relation_name(ctx->arena, r), EXTERNAL_COLUMNS_REASON);
}

/* Whether `name` may resolve to a relation of a system schema, which every search path includes. */
static bool may_be_system_name(AnalysisContext *ctx, const Name *name)
{
    const Schema *schema = name->parts.len > 1 ? find_qualifier(ctx, name) : nullptr;
    const char *first = name->parts.items[0];
    return schema ? schema->system
                  : name->parts.len == 1
                        && (str_has_prefix(first, "rw_") || str_has_prefix(first, "pg_")
                            || str_in_list(first, "iceberg_tables iceberg_namespace_properties"));
}

static bool is_system_table(AnalysisContext *ctx, const Name *name)
{
    const char *last = vec_last(&name->parts);
    return may_be_system_name(ctx, name) && str_in_list(last, SYSTEM_TABLES)
           && (name->parts.len == 1 || strncmp(name->parts.items[name->parts.len - 2], last, strlen("rw_")) == 0);
}

void require_no_system_view(AnalysisContext *ctx, const Name *name)
{
    if (may_be_system_name(ctx, name) && !is_system_table(ctx, name))
        raise_unsupported(ctx, "%s may be a system view, which is not modeled", name->text);
}

const Relation *find_relation_of_any_kind(AnalysisContext *ctx, const Name *name)
{
    if (!ctx->behavior_flags->wrong_kind_errors)
        return nullptr;
    if (may_be_system_name(ctx, name))
        raise_unsupported(ctx, "%s may be a system relation, which is not modeled", name->text);
    return find_relation(ctx, name, ~0U);
}

void raise_wrong_object_type(AnalysisContext *ctx, const char *message)
{
    if (!ctx->behavior_flags->wrong_kind_errors)
        raise_invalid_input(ctx, "%s", message);
    raise_error_chain(ctx, "42809", (const char *[]){"Catalog error", message}, 2);
}

Relation *lookup_from_item(AnalysisContext *ctx, const Name *name)
{
    check_name_part_count(ctx, name);
    if (is_system_table(ctx, name))
        return nullptr;
    const char *last = vec_last(&name->parts);
    bool in_system = name->parts.len > 1 && may_be_system_name(ctx, name);
    Relation *r = in_system ? nullptr : map_get(&ctx->session->temporary_sources, last);
    r = r ? r : find_relation(ctx, name, STORED_KINDS | OBJECTS(SOURCE) | OBJECTS(VIEW));
    if (!r)
        require_no_system_view(ctx, name);
    const Relation *other = r ? nullptr : find_relation_of_any_kind(ctx, name);
    if (diagnose_if(ctx, other && !relation_is_in_other_database(ctx, other), name->offset,
                    "A sink or a subscription stores no rows.", "Read its upstream relation."))
        raise_wrong_object_type(ctx,
                                ctx_printf(ctx, "cannot query %s \"%s\"", get_object_kind_name(other->kind), last));
    const char *suffix = strrchr(last, '$');
    if (!r && suffix && str_in_list(suffix, "$snapshots $manifests $files"))
        raise_unsupported(ctx, "Iceberg's metadata relations are not modeled");
    if (!r)
        raise_missing_relation(ctx, name, "table or source");
    (r->kind == OBJECT_VIEW ? require_known_layout : require_known_state)(ctx, r);
    /* An index affects a query's outcome only if a temporal join may use it for lookups. */
    if (r->possible_index && !r->possible_index->dropped && find_token(ctx->lexed.tokens.items, "system_time"))
        require_known_layout(ctx, r->possible_index);
    return r;
}

Schema *resolve_creation_schema(AnalysisContext *ctx, const Name *name)
{
    require_local_name(ctx, name);
    if (name->parts.len > 1)
        return lookup_qualifier(ctx, name);
    vec_each (entry, &ctx->session->search_path) {
        Schema *schema = find_schema(ctx, *entry);
        if (schema)
            return schema;
    }
    set_diagnostic(ctx, name->offset, "No schema of the search path exists.",
                   "Qualify the name, or correct search_path.");
    raise_not_found(ctx, "first valid schema", "no schema has been selected to create in");
}

Schema *require_writable_schema(AnalysisContext *ctx, Schema *schema, uint32_t offset)
{
    if (diagnose_if(ctx, schema->system, offset, ctx_printf(ctx, "%s is a system schema.", schema->name),
                    "Use a non-system schema."))
        raise_error(ctx,
                    "Protocol error: permission denied to write on \"%s\", System catalog modifications are currently "
                    "disallowed.",
                    schema->name);
    return schema;
}

void require_unused_name(AnalysisContext *ctx, const Schema *schema, const char *name, uint32_t offset,
                         bool if_not_exists)
{
    const Relation *r = find_relation_in_schema(ctx, schema, name, ~0U);
    if (!r)
        return;
    if (r->creating)
        mark_unpredicted(ctx, if_not_exists ? UNPREDICTED_NOTICES : UNPREDICTED_MESSAGE,
                         "the job of that name may still be backfilling");
    if (if_not_exists) {
        add_notice(ctx, ctx_printf(ctx, "relation \"%s\" already exists, skipping", name));
        finish_as_noop(ctx);
    }
    set_diagnostic(
        ctx, offset,
        ctx_printf(ctx, "The %s %s has this name.", get_object_kind_name(r->kind), format_relation_name(ctx->arena, r)),
        "Choose another name, drop the existing object first, or add IF NOT EXISTS.");
    raise_duplicate(ctx, get_object_kind_name(r->kind), name);
}
