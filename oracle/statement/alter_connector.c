/* ALTER of a connector or its format. Successful forms contact an external system and are not modeled. */
#include "oracle/statement/alter.h"

static Relation *resolve_connector_relation(AnalysisContext *ctx, const AlterStatement *a)
{
    finish_alter_parsing(ctx, a);
    Relation *r = lookup_object(ctx, &a->name, a->kind);
    require_known_layout(ctx, r);
    if (r->kind != a->kind || !r->connector || !is_release_at_least(ctx, RELEASE_3_1_0))
        raise_unsupported(ctx, "this ALTER of a connector is not modeled");
    return r;
}

/* Handles REFRESH SCHEMA, or FORMAT ... ENCODE ... if `e.format` is set. */
static void alter_source_schema(AnalysisContext *ctx, const AlterStatement *a, Encoding e)
{
    const Relation *r = resolve_connector_relation(ctx, a);
    bool native = strcmp(r->encode, "native") == 0;
    if (r->has_registry
        || (e.format && !native && (r->upserts || strcmp(e.format, "plain") != 0 || strcmp(e.encode, r->encode) != 0))
        || e.options.all.len)
        raise_unsupported(ctx, "an externally defined schema is not modeled");
    set_diagnostic(ctx, a->name.offset, "Only a schema from a schema registry can be refreshed.",
                   "Use ALTER ... ADD COLUMN.");
    if (e.format && native && strcmp(e.format, "native") != 0)
        raise_not_implemented(
            ctx, 0, "the original definition is FORMAT Native ENCODE Native, and altering them is not supported yet");
    if (a->kind == OBJECT_TABLE)
        raise_not_supported(ctx, "tables without schema registry cannot be refreshed",
                            "try `ALTER TABLE .. ADD/DROP COLUMN ...` instead");
    raise_not_supported(ctx, "altering a source without schema registry",
                        "try `ALTER SOURCE .. ADD COLUMN ...` instead");
}

static void reset_source(AnalysisContext *ctx, const AlterStatement *a)
{
    if (resolve_connector_relation(ctx, a)->source == SOURCE_CDC)
        raise_unsupported(ctx, "resetting a CDC source is not modeled");
    set_diagnostic(ctx, a->name.offset, "Only a CDC source has an offset to reset.", "Remove the statement.");
    raise_not_supported(ctx, "RESET SOURCE only supports CDC sources",
                        "This operation is only for CDC sources when offset has expired");
}

static void alter_connector_options(AnalysisContext *ctx, const AlterStatement *a)
{
    Options options = parse_with_options(ctx);
    Relation *r = resolve_connector_relation(ctx, a);
    check_options(ctx, &options);
    if (is_source_only_referenced(r))
        report_known_bug(ctx, KNOWN_BUG_CONNECTOR_UNDER_VIEW, a->name.offset);
    if (!str_in_list(r->connector, "datagen blackhole") || find_first_reference(&options)
        || find_option(&options, "connector") || ctx->session->read_only)
        raise_unsupported(ctx, "which options of %s can be altered is not modeled", r->connector);
    set_diagnostic(ctx, a->name.offset, ctx_printf(ctx, "No option of %s can be altered.", r->connector),
                   "Recreate the object with the new options.");
    const char *causes[] = {
        format_meta_rpc_error(ctx, "meta.StreamManagerService/AlterConnectorProps", "Internal error"), "Sink error",
        "config error", "No allow_alter_on_fly fields registered for sink: blackhole"};
    if (a->kind != OBJECT_SINK)
        causes[1] = "No allow_alter_on_fly fields registered for connector: datagen";
    raise_error_chain(ctx, "XX000", causes, a->kind == OBJECT_SINK ? COUNT(causes) : 2);
}

bool try_alter_connector(AnalysisContext *ctx, const AlterStatement *a)
{
    bool is_source = a->kind == OBJECT_SOURCE, is_source_or_table = is_source || a->kind == OBJECT_TABLE;
    if (is_source_or_table && accept_tokens(ctx, "refresh schema"))
        alter_source_schema(ctx, a, (Encoding){});
    else if (is_source && token_is(peek_token(ctx, 0), "format"))
        alter_source_schema(ctx, a, parse_format_encode(ctx));
    else if (is_source && !token_is(peek_token(ctx, 1), "config") && accept_tokens(ctx, "reset"))
        reset_source(ctx, a);
    else if ((is_source_or_table || a->kind == OBJECT_SINK) && accept_tokens(ctx, "connector"))
        alter_connector_options(ctx, a);
    else
        return false;
    return true;
}
