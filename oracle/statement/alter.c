#include "oracle/statement/alter.h"

const char *get_table_type_name(ObjectKind kind)
{
    return kind == OBJECT_MVIEW ? "MATERIALIZED_VIEW" : get_object_kind_sql(kind);
}

void finish_alter_parsing(AnalysisContext *ctx, const AlterStatement *a)
{
    finish_parsing(ctx, nullptr);
    const Relation *table = a->kind == OBJECT_TABLE ? lookup_object(ctx, &a->name, a->kind) : nullptr;
    if (table)
        require_creation_finished(ctx, table);
    if (table && table->stream_source)
        raise_unsupported(ctx, "altering an append-only Iceberg table is not modeled");
}

Relation *resolve_alter_target(AnalysisContext *ctx, const AlterStatement *a, const char *property)
{
    Relation *r = lookup_object(ctx, &a->name, a->kind);
    set_statement_target(ctx, r->schema, r->name);
    if (r->kind == a->kind)
        return r;
    if (a->kind == OBJECT_SOURCE)
        raise_unsupported(ctx, "ALTER SOURCE of a table is not modeled");
    require_creation_finished(ctx, r);
    require_release_support(ctx, is_release_at_least(ctx, RELEASE_2_8), "ALTER with a mismatched table type");
    set_diagnostic(ctx, a->name.offset, ctx_printf(ctx, "%s is a %s.", a->name.text, get_object_kind_name(r->kind)),
                   ctx_printf(ctx, "Write ALTER %s.", get_object_kind_sql(r->kind)));
    raise_invalid_input(ctx, "cannot alter %s of %s %s by ALTER_%s", property, get_table_type_name(r->kind), r->name,
                        get_table_type_name(a->kind));
}

static bool try_alter_query(AnalysisContext *ctx, const AlterStatement *a)
{
    if ((a->kind != OBJECT_VIEW && a->kind != OBJECT_MVIEW) || !is_release_at_least(ctx, RELEASE_2_6)
        || !accept_tokens(ctx, "as"))
        return false;
    (void)parse_query_at_cursor(ctx, &(TokenRange){});
    finish_parsing(ctx, nullptr);
    if (a->kind == OBJECT_MVIEW && ctx->config->debug_assertions)
        raise_unsupported(ctx, "only a debug build can alter a view's query, and that is not modeled");
    set_diagnostic(ctx, a->name.offset, "A view's query cannot be changed.",
                   "Create a new view, and use ALTER ... SWAP WITH.");
    raise_not_implemented(ctx, 0, ctx_printf(ctx, "ALTER %s AS QUERY", get_object_kind_sql(a->kind)));
}

void handle_alter(AnalysisContext *ctx)
{
    const Token *kind_token = peek_token(ctx, 0);
    AlterStatement a = {.kind = parse_object_kind(ctx)};
    if (!a.kind && !token_is_any_of(kind_token, "system fragment default compaction"))
        raise_opaque_syntax_error(ctx, kind_token->start, "RisingWave has no ALTER for this kind of object.",
                                  "Remove the statement.");
    if (accept_tokens(ctx, "system set iceberg_engine_connection") && peek_token(ctx, 1)->kind == TOKEN_STRING
        && !ctx->is_dry_run)
        ctx->session->oracle->iceberg_connection =
            arena_strdup(&ctx->session->oracle->arena, peek_token(ctx, 1)->value);
    if (!a.kind || a.kind == OBJECT_OTHER)
        raise_unsupported(ctx, "ALTER %s is not modeled",
                          kind_token->kind == TOKEN_WORD ? str_to_upper(ctx->arena, kind_token->value) : "of this");
    if (a.kind == OBJECT_TABLE)
        accept_tokens(ctx, "only");
    a.name = parse_object_name(ctx);
    if (try_alter_name(ctx, &a))
        return;
    bool drops_part = a.kind == OBJECT_TABLE && token_is(peek_token(ctx, 0), "drop");
    if (try_alter_columns(ctx, &a)) {
        if (drops_part)
            weaken_object_dependencies(ctx->arena, lookup_object(ctx, &a.name, a.kind));
        return;
    }
    if (try_alter_job(ctx, &a) || try_alter_connector(ctx, &a) || try_alter_query(ctx, &a))
        return;
    if (token_is_any_of(peek_token(ctx, 0), "set reset rename add drop alter connector format refresh"))
        raise_unsupported(ctx, "this form of ALTER %s is not modeled", get_object_kind_sql(a.kind));
    raise_opaque_syntax_error(ctx, peek_offset(ctx),
                              ctx_printf(ctx, "ALTER %s has no such operation.", get_object_kind_sql(a.kind)),
                              "Correct the statement at the caret; ALTER does not support IF EXISTS.");
}
