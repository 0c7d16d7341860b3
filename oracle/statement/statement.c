#include "oracle/statement/statement.h"

#include <glib.h>

void finish_parsing(AnalysisContext *ctx, Options *options)
{
    expect_end(ctx);
    if (options)
        check_options(ctx, options);
    if (ctx->explain)
        check_explain_options(ctx);
}

void require_read_write(AnalysisContext *ctx)
{
    if (diagnose_if(ctx, ctx->session->read_only, 0, "The session is inside a read-only transaction.",
                    "COMMIT or ROLLBACK before this statement."))
        raise_error(ctx, "Permission denied: cannot execute in a read-only transaction");
}

Oracle *begin_mutation(AnalysisContext *ctx)
{
    if (ctx->is_dry_run)
        finish_as_noop(ctx);
    return ctx->session->oracle;
}

void set_statement_target(AnalysisContext *ctx, const Schema *schema, const char *name)
{
    ctx->prediction->statement.schema = schema->name;
    ctx->prediction->statement.name = name;
}

void require_user(AnalysisContext *ctx, const char *name)
{
    if (!ctx->assume_success && !map_get(&ctx->session->oracle->users, name))
        raise_unsupported(ctx, "it is not known whether the user %s exists", name);
}

static void handle_create(AnalysisContext *ctx)
{
    bool or_replace = accept_tokens(ctx, "or replace"),
         temporary = accept_tokens(ctx, "temp") || accept_tokens(ctx, "temporary");
    if (accept_tokens(ctx, "materialized source"))
        raise_syntax_error(ctx, "CREATE MATERIALIZED SOURCE has been deprecated, use CREATE TABLE instead");
    size_t start = ctx->token_index;
    const Token *kind_token = peek_token(ctx, 0);
    bool unique = accept_tokens(ctx, "unique index");
    ObjectKind kind = unique ? OBJECT_INDEX : parse_object_kind(ctx);
    if (or_replace && (!kind || token_is_any_of(kind_token, "unique index schema database user secret"))) {
        ctx->token_index = start;
        raise_expected(
            ctx, "[EXTERNAL] TABLE or [MATERIALIZED] VIEW or [MATERIALIZED] SOURCE or SINK or FUNCTION after CREATE "
                 "OR REPLACE");
    }
    if (diagnose_if(ctx, or_replace && kind == OBJECT_SINK && ctx->behavior_flags->replace_sink, 0,
                    "Replacing a sink requires a different statement.", "Write REPLACE SINK."))
        raise_syntax_error(ctx, "REPLACE SINK should be used instead of CREATE OR REPLACE SINK");
    switch (kind) {
    case OBJECT_MVIEW: handle_create_mview(ctx, or_replace); break;
    case OBJECT_VIEW: handle_create_view(ctx, or_replace); break;
    case OBJECT_SINK: handle_create_sink(ctx, false); break;
    case OBJECT_INDEX: handle_create_index(ctx, unique); break;
    case OBJECT_TABLE: handle_create_table(ctx, or_replace, temporary); break;
    case OBJECT_SOURCE: handle_create_source(ctx, temporary); break;
    case OBJECT_SUBSCRIPTION: handle_create_subscription(ctx); break;
    case OBJECT_SCHEMA: handle_create_schema(ctx); break;
    case OBJECT_DATABASE: handle_create_database(ctx); break;
    case OBJECT_NONE: raise_expected(ctx, "an object type after CREATE");
    default:
        if (token_is_any_of(kind_token, "function aggregate"))
            handle_create_function(ctx, or_replace, temporary, token_is(kind_token, "aggregate"));
        else
            (token_is(kind_token, "user")     ? handle_create_user
             : token_is(kind_token, "secret") ? handle_create_secret
                                              : handle_create_connection)(ctx);
        break;
    }
}

static void handle_replace(AnalysisContext *ctx)
{
    if (!accept_tokens(ctx, "sink"))
        raise_expected(ctx, "SINK after REPLACE");
    handle_create_sink(ctx, true);
}

static void handle_flush(AnalysisContext *ctx)
{
    finish_parsing(ctx, nullptr);
}

static void handle_recover(AnalysisContext *ctx)
{
    finish_parsing(ctx, nullptr);
    Oracle *o = begin_mutation(ctx);
    o->last_recovery_id = o->last_id;
}

/* Handles TRUNCATE and ANALYZE, which the server parses but does not implement. */
static void reject_unhandled_statement(AnalysisContext *ctx)
{
    bool truncate = token_is(peek_token(ctx, 0) - 1, "truncate");
    if (truncate)
        accept_tokens(ctx, "table");
    Name name = parse_object_name(ctx);
    finish_parsing(ctx, nullptr);
    set_diagnostic(ctx, 0, "RisingWave does not support this statement.",
                   truncate ? "Use DELETE FROM." : "Remove the statement.");
    raise_not_implemented(
        ctx, 0, ctx_printf(ctx, "Unhandled statement: %s TABLE %s", truncate ? "TRUNCATE" : "ANALYZE", name.text));
}

void dispatch_statement(AnalysisContext *ctx)
{
    static const struct {
        const char *keywords;
        StatementHandler *handler;
    } STATEMENTS[] = {
        {"create", handle_create},
        {"drop", handle_drop},
        {"alter", handle_alter},
        {"explain", handle_explain},
        {"set", handle_set},
        {"use", handle_use},
        {"insert", handle_insert},
        {"update", handle_update},
        {"delete", handle_delete},
        {"flush", handle_flush},
        {"recover", handle_recover},
        {"wait", handle_wait},
        {"cancel", handle_cancel},
        {"begin start", handle_begin},
        {"commit rollback abort", handle_end_transaction},
        {"comment", handle_comment},
        {"grant revoke", handle_grant_or_revoke},
        {"show", handle_show},
        {"describe", handle_describe},
        {"replace", handle_replace},
        {"refresh", handle_refresh},
        {"truncate analyze", reject_unhandled_statement},
        {"vacuum", handle_vacuum},
        {"declare", handle_declare},
        {"fetch", handle_fetch},
        {"close", handle_close},
        {"prepare", handle_prepare},
        {"deallocate", handle_deallocate},
        {"execute", handle_execute},
        {"copy", handle_copy},
    };
    const Token *t = peek_token(ctx, 0);
    if (token_is_any_of(t, "select with values (")) {
        handle_query(ctx);
        return;
    }
    if ((token_is(t, "replace") && !ctx->behavior_flags->replace_sink)
        || (token_is(t, "refresh") && !ctx->behavior_flags->refresh_statement))
        raise_expected(ctx, "statement");
    for (size_t i = 0; i < COUNT(STATEMENTS); i++) {
        if (token_is_any_of(t, STATEMENTS[i].keywords)) {
            ctx->token_index++;
            STATEMENTS[i].handler(ctx);
            return;
        }
    }
    if (token_is_any_of(t, "discard kill backup"))
        raise_unsupported(ctx, "%s is not modeled", str_to_upper(ctx->arena, t->value));
    raise_expected(ctx, "statement");
}

static void check_statement_bytes(AnalysisContext *ctx)
{
    if (ctx->len > ORACLE_MAX_STATEMENT_LENGTH)
        raise_unsupported(ctx, "the statement is longer than the limit of %zu bytes", ORACLE_MAX_STATEMENT_LENGTH);
    if (ctx->len && memchr(ctx->sql, '\0', ctx->len))
        raise_unsupported(ctx, "the statement has a NUL byte, which cannot be sent to a server");
    const char *invalid_byte;
    reject_if(ctx, ctx->len && !g_utf8_validate_len(ctx->sql, ctx->len, &invalid_byte), invalid_byte - ctx->sql,
              "The text is not valid UTF-8 here.", "Save the file as UTF-8.");
}

static void require_one_statement(AnalysisContext *ctx)
{
    while (accept_tokens(ctx, ";")) {
    }
    for (const Token *t = peek_token(ctx, 0); t->kind != TOKEN_END; t++) {
        if (token_is(t, ";") && t[1].kind != TOKEN_END && !token_is(t + 1, ";")) {
            if (!ctx->is_dry_run)
                ctx->session->oracle->unknown_reason = "multiple statements were sent in one query";
            raise_unsupported(ctx, "multiple statements in one query are not modeled");
        }
    }
}

void analyze_statement(AnalysisContext *ctx)
{
    check_statement_bytes(ctx);
    if (ctx->lexed.error)
        raise_lexer_error(ctx);
    const OracleSession *s = ctx->session;
    bool is_use = token_is(peek_token(ctx, 0), "use");
    const char *unknown_reason = s->oracle->unknown_reason || is_use ? s->oracle->unknown_reason
                                 : s->unknown_reason                 ? s->unknown_reason
                                                                     : s->database->unknown_reason;
    if (unknown_reason)
        raise_unknown_state(ctx, "the database", unknown_reason);
    require_one_statement(ctx);
    if (peek_token(ctx, 0)->kind != TOKEN_END)
        dispatch_statement(ctx);
}
