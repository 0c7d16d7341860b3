/* SET, USE and transactions: the statements that change only their session. */
#include "oracle/statement/variables.h"

static void use_database(AnalysisContext *ctx, const char *name, uint32_t location)
{
    Database *database = lookup_database(ctx, name, location);
    begin_mutation(ctx);
    ctx->session->database = database;
    ctx->session->unknown_reason = nullptr;
    session_reset_search_path(ctx->session);
}

void handle_use(AnalysisContext *ctx)
{
    Name name = parse_object_name(ctx);
    finish_parsing(ctx, nullptr);
    use_database(ctx, require_unqualified_name(ctx, &name, "database"), name.offset);
}

/* Only the quoted entry "$user" expands to the user name. */
static void set_search_path(AnalysisContext *ctx, const char *value)
{
    if (!value) {
        session_reset_search_path(ctx->session);
        return;
    }
    ctx->session->search_path = str_split_trim(&ctx->session->oracle->arena, value, ", ");
    vec_each (entry, &ctx->session->search_path)
        if (strcmp(*entry, "\"$user\"") == 0)
            *entry = "root";
}

/* Returns whether the last access mode is READ ONLY. */
static bool parse_transaction_modes(AnalysisContext *ctx)
{
    bool read_only = false;
    for (bool required = false;; required = accept_tokens(ctx, ",")) {
        if (accept_tokens(ctx, "isolation level")) {
            if (!accept_tokens(ctx, "read uncommitted") && !accept_tokens(ctx, "read committed")
                && !accept_tokens(ctx, "repeatable read") && !accept_tokens(ctx, "serializable"))
                raise_expected(ctx, "isolation level");
        } else if (accept_tokens(ctx, "read only") || accept_tokens(ctx, "read write")) {
            read_only = token_is(peek_token(ctx, 0) - 1, "only");
        } else if (required) {
            raise_expected(ctx, "transaction mode");
        } else {
            return read_only;
        }
    }
}

static void set_variable(AnalysisContext *ctx, const char *name, const char *value, uint32_t location)
{
    SessionVariables variables = apply_variable(ctx, name, value, location);
    bool is_connection = strcmp(name, "iceberg_engine_connection") == 0;
    bool is_checked = is_connection && value && *value && ctx->behavior_flags->connection_variable_check;
    reject_if(ctx, is_checked && str_split(ctx->arena, value, '.').len != 2, location,
              "iceberg_engine_connection must name a schema and a connection.", "Write 'schema.connection'.");
    if (is_checked && !ctx->assume_success)
        lookup_named_object(ctx, &(Name){str_split(ctx->arena, value, '.'), value, location}, OBJECT_CONNECTION);
    record_rule_hit(ctx, RULE_SET_VARIABLE);
    begin_mutation(ctx);
    ctx->session->variables = variables;
    if (is_connection)
        ctx->session->iceberg_connection = str_copy(&ctx->session->oracle->arena, value);
    if (strcmp(name, "search_path") == 0)
        set_search_path(ctx, value);
}

void handle_set(AnalysisContext *ctx)
{
    if (accept_tokens(ctx, "transaction") || accept_tokens(ctx, "session characteristics as transaction")) {
        (void)parse_transaction_modes(ctx);
        finish_parsing(ctx, nullptr);
        return;
    }
    if (!accept_tokens(ctx, "session"))
        accept_tokens(ctx, "local");
    bool is_time_zone = accept_tokens(ctx, "time zone");
    const char *name = is_time_zone ? "timezone" : str_to_lower(ctx->arena, parse_identifier(ctx));
    if (!is_time_zone && !accept_tokens(ctx, "=") && !accept_tokens(ctx, "to"))
        raise_expected(ctx, "'=' or 'TO' after config parameter");
    if (is_time_zone && token_is(peek_token(ctx, 0), "interval"))
        raise_unsupported(ctx, "a time zone given as an interval is not modeled");
    uint32_t location = peek_offset(ctx);
    const char *value = parse_variable_value(ctx);
    finish_parsing(ctx, nullptr);
    if (strcmp(name, "database") == 0)
        use_database(ctx, value ? value : "default", location);
    else
        set_variable(ctx, name, value, location);
}

bool try_handle_set_config(AnalysisContext *ctx)
{
    size_t start = ctx->token_index;
    bool matches = accept_tokens(ctx, "select set_config (") || accept_tokens(ctx, "select pg_catalog . set_config (");
    const Token *name = peek_token(ctx, 0), *value = peek_token(ctx, 2);
    matches = matches && name->kind == TOKEN_STRING && token_is(name + 1, ",") && value->kind == TOKEN_STRING
              && strcmp(name->value, "search_path") == 0;
    ctx->token_index += 3;
    if (!matches || !accept_tokens(ctx, ", false )") || peek_token(ctx, 0)->kind != TOKEN_END || ctx->explain) {
        ctx->token_index = start;
        return false;
    }
    set_variable(ctx, name->value, value->value, value->start);
    return true;
}

/* The server starts a transaction only if it is read-only. */
void handle_begin(AnalysisContext *ctx)
{
    if (token_is(peek_token(ctx, 0) - 1, "start"))
        expect_tokens(ctx, "transaction");
    else if (!accept_tokens(ctx, "transaction"))
        accept_tokens(ctx, "work");
    bool read_only = parse_transaction_modes(ctx);
    finish_parsing(ctx, nullptr);
    begin_mutation(ctx);
    ctx->session->read_only |= read_only;
}

void handle_end_transaction(AnalysisContext *ctx)
{
    const Token *verb = peek_token(ctx, 0) - 1;
    bool chain = false;
    if (!token_is(verb, "abort")) {
        if (!accept_tokens(ctx, "transaction"))
            accept_tokens(ctx, "work");
        if (accept_tokens(ctx, "and")) {
            chain = !accept_tokens(ctx, "no");
            expect_tokens(ctx, "chain");
        }
    }
    finish_parsing(ctx, nullptr);
    if (diagnose_if(ctx, chain, 0, "RisingWave cannot chain transactions.", "Remove AND CHAIN."))
        raise_not_implemented(ctx, 10376, ctx_printf(ctx, "%s AND CHAIN", str_to_upper(ctx->arena, verb->value)));
    begin_mutation(ctx);
    ctx->session->read_only = false;
    close_query_cursors(ctx->session);
}
