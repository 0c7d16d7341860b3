/* Checks whose error messages are shared by several statements. */
#include "oracle/statement/statement.h"

Schema *require_new_name(AnalysisContext *ctx, const Name *name, bool if_not_exists)
{
    Schema *schema = resolve_creation_schema(ctx, name);
    set_statement_target(ctx, schema, vec_last(&name->parts));
    require_unused_name(ctx, schema, vec_last(&name->parts), name->offset, if_not_exists);
    return schema;
}

void reject_reserved_prefix(AnalysisContext *ctx, const Name *name, const char *kind_name, const char *prefix)
{
    if (!str_has_prefix(vec_last(&name->parts), prefix) || ctx->assume_success)
        return;
    require_release_support(ctx, is_release_at_least(ctx, RELEASE_2_7), "a name with a reserved prefix");
    set_diagnostic(ctx, name->offset, "This name prefix is reserved for Iceberg tables.", "Choose another name.");
    raise_invalid_input(ctx, "%s name cannot start with reserved prefix '%s'", kind_name, prefix);
}

void reject_option_references(AnalysisContext *ctx, const Options *options, const char *context)
{
    const Option *reference = find_first_reference(options);
    if (diagnose_if(ctx, reference, reference->key_location, "Only a connector can use a secret or a connection.",
                    "Remove the option."))
        raise_invalid_parameter(ctx, "Secret reference and Connection reference are not allowed in %s", context);
}

const Relation *resolve_option_references(AnalysisContext *ctx, const Options *options)
{
    const Relation *connection = nullptr;
    vec_each (option, &options->all) {
        if (option->kind != OPTION_SECRET && option->kind != OPTION_CONNECTION)
            continue;
        ObjectKind kind = option->kind == OPTION_SECRET ? OBJECT_SECRET : OBJECT_CONNECTION;
        if (ctx->assume_success && !find_objects(ctx, option->reference.parts, kind).len)
            continue;
        Relation *object = lookup_named_object(ctx, &option->reference, kind);
        vec_push(ctx->arena, &ctx->used_objects, object);
        connection = kind == OBJECT_CONNECTION ? object : connection;
    }
    return connection;
}

void require_encode(AnalysisContext *ctx, const char *error_prefix, const char *connector, const Encoding *e,
                    const char *encodes)
{
    if (diagnose_if(ctx, !str_in_list(e->encode, encodes), e->location,
                    ctx_printf(ctx, "The connector %s cannot use this format.", connector),
                    *encodes ? ctx_printf(ctx, "Use one of these encodes: %s.", encodes) : "Use another format."))
        raise_error(ctx, "%s: connector %s does not support format %s%s%s", error_prefix, connector,
                    format_encoding_name(ctx, e->format), *encodes ? " with encode " : "",
                    *encodes ? format_encoding_name(ctx, e->encode) : "");
}

void raise_wrong_kind(AnalysisContext *ctx, const Relation *r, uint32_t location)
{
    set_diagnostic(ctx, location,
                   ctx_printf(ctx, "%s is a %s.", format_relation_name(ctx->arena, r), get_object_kind_name(r->kind)),
                   ctx_printf(ctx, "Use the object type %s.", get_object_kind_sql(r->kind)));
    raise_wrong_object_type(ctx, ctx_printf(ctx, "Use `DROP %s` to drop %s %s.", get_object_kind_sql(r->kind),
                                            r->kind == OBJECT_INDEX ? "an" : "a", get_object_kind_name(r->kind)));
}

Relation *lookup_alterable_table(AnalysisContext *ctx, const Name *name)
{
    Relation *r = lookup_relation(ctx, name, STORED_KINDS, "table");
    require_creation_finished(ctx, r);
    if (diagnose_if(ctx, r->kind != OBJECT_TABLE, name->offset,
                    ctx_printf(ctx, "%s is a %s.", name->text, get_object_kind_name(r->kind)), "Specify a table."))
        raise_invalid_input(ctx, "\"%s\" is not a table or cannot be altered", name->text);
    require_known_layout(ctx, r);
    return r;
}

Relation *lookup_object(AnalysisContext *ctx, const Name *name, ObjectKind kind)
{
    bool stored = 1U << kind & STORED_KINDS;
    return lookup_relation(ctx, name, stored ? STORED_KINDS : 1U << kind,
                           stored ? "table" : get_object_kind_name(kind));
}

Relation *lookup_job(AnalysisContext *ctx, const Name *name, ObjectKind kind)
{
    return kind == OBJECT_INDEX ? lookup_relation(ctx, name, OBJECTS(INDEX), "index") : lookup_object(ctx, name, kind);
}

void require_simple_interval(AnalysisContext *ctx, const char *text)
{
    if (!parse_duration_seconds(ctx->arena, text))
        raise_unsupported(ctx, "only intervals of one number and one unit are modeled here");
}
