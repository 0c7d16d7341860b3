/* Cursors, prepared statements and COPY. */
#include "oracle/statement/statement.h"

typedef struct OpenCursor {
    const Relation *subscription; /* null for a query cursor */
} OpenCursor;

/* name (CURSOR FOR query | SUBSCRIPTION CURSOR FOR name [since]) */
void handle_declare(AnalysisContext *ctx)
{
    bool had_unknown_cursors = ctx->session->has_unknown_cursors;
    ctx->session->has_unknown_cursors |= !ctx->is_dry_run;
    const char *name = parse_column_name(ctx);
    bool is_subscription = accept_tokens(ctx, "subscription");
    expect_tokens(ctx, "cursor for");
    const Relation *subscription = nullptr;
    if (is_subscription) {
        Name from = parse_object_name(ctx);
        if (!accept_tokens(ctx, "full") && !accept_tokens(ctx, "since now ( )")
            && !accept_tokens(ctx, "since proctime ( )") && !accept_tokens(ctx, "since begin ( )")
            && token_is(peek_token(ctx, 0), "since"))
            raise_unsupported(ctx, "it is unknown whether the SINCE time is within the retention period");
        finish_parsing(ctx, nullptr);
        require_local_name(ctx, &from);
        subscription = find_relation_in_schema(ctx, resolve_creation_schema(ctx, &from), vec_last(&from.parts),
                                               OBJECTS(SUBSCRIPTION));
    } else {
        handle_query(ctx);
    }
    if ((is_subscription && !subscription) || map_get(&ctx->session->cursors, name))
        raise_unsupported(ctx, "DECLARE errors are not modeled");
    Arena *a = &begin_mutation(ctx)->arena;
    ctx->session->has_unknown_cursors = had_unknown_cursors;
    map_put(a, &ctx->session->cursors, arena_strdup(a, name), arena_new(a, OpenCursor, subscription));
}

static const char *parse_open_cursor(AnalysisContext *ctx, bool closing)
{
    const char *name = parse_column_name(ctx);
    const OpenCursor *cursor = map_get(&ctx->session->cursors, name);
    if (!cursor && !ctx->session->has_unknown_cursors && peek_token(ctx, 0)->kind == TOKEN_END) {
        set_diagnostic(ctx, peek_token(ctx, 0)[-1].start, "No cursor of this name is open.", "DECLARE it first.");
        if (closing)
            raise_error_chain(ctx, "XX000",
                              (const char *[]){"Catalog error", ctx_printf(ctx, "cursor `%s` don't exists", name)}, 2);
        raise_error(ctx, "internal error: Cannot find cursor `%s`", name);
    }
    if (!cursor || (cursor->subscription && (cursor->subscription->dropped || cursor->subscription->unknown_reason))
        || peek_token(ctx, 0)->kind != TOKEN_END)
        raise_unsupported(ctx, "only the plain use of a cursor that is known to be open is modeled");
    return name;
}

void handle_fetch(AnalysisContext *ctx)
{
    uint64_t count;
    if (!token_is(peek_token(ctx, 0), "next")
        && (peek_token(ctx, 0)->kind != TOKEN_NUMBER
            || parse_rust_unsigned(peek_token(ctx, 0)->value, UINT32_MAX, &count)))
        raise_unsupported(ctx, "this form of FETCH is not modeled");
    ctx->token_index++;
    expect_tokens(ctx, "from");
    (void)parse_open_cursor(ctx, false);
}

void handle_close(AnalysisContext *ctx)
{
    const char *name = accept_tokens(ctx, "all") ? nullptr : parse_open_cursor(ctx, true);
    finish_parsing(ctx, nullptr);
    Arena *a = &begin_mutation(ctx)->arena;
    if (name)
        map_put(a, &ctx->session->cursors, arena_strdup(a, name), nullptr);
    else
        ctx->session->cursors = (Map){};
}

void close_query_cursors(OracleSession *s)
{
    Map kept = {};
    map_each (slot, &s->cursors)
        if (((const OpenCursor *)slot->value)->subscription)
            map_put(&s->oracle->arena, &kept, slot->key, slot->value);
    s->cursors = kept;
}

/* The server parses and ignores PREPARE and DEALLOCATE, so EXECUTE always fails. */
void handle_prepare(AnalysisContext *ctx)
{
    parse_column_name(ctx);
    if (!accept_tokens(ctx, "as") || !token_is_any_of(peek_token(ctx, 0), "select with values"))
        raise_unsupported(ctx, "only PREPARE of a query without parameter types is modeled");
    (void)parse_query_at_cursor(ctx, &(TokenRange){});
    finish_parsing(ctx, nullptr);
}

void handle_deallocate(AnalysisContext *ctx)
{
    accept_tokens(ctx, "prepare");
    parse_identifier(ctx);
    finish_parsing(ctx, nullptr);
}

void handle_execute(AnalysisContext *ctx)
{
    const Token *name = peek_token(ctx, 0);
    parse_column_name(ctx);
    if (token_is(peek_token(ctx, 0), "("))
        raise_unsupported(ctx, "EXECUTE with arguments is not modeled");
    finish_parsing(ctx, nullptr);
    set_diagnostic(ctx, 0, "RisingWave does not store statements from PREPARE.", "Execute the query directly.");
    raise_not_implemented(ctx, 0, ctx_printf(ctx, "Unhandled statement: EXECUTE %s", copy_token_text(ctx, name)));
}

/* '(' query ')' TO STDOUT */
void handle_copy(AnalysisContext *ctx)
{
    if (!is_release_at_least(ctx, RELEASE_2_7) || !accept_tokens(ctx, "("))
        raise_unsupported(ctx, "only COPY (query) TO STDOUT is modeled");
    const Query *query = parse_query_at_cursor(ctx, &(TokenRange){});
    expect_tokens(ctx, ")");
    if (!accept_tokens(ctx, "to stdout"))
        raise_unsupported(ctx, "only COPY (query) TO STDOUT is modeled");
    finish_parsing(ctx, nullptr);
    run_batch_query(ctx, query);
}
