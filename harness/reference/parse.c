#include "harness/reference/parse.h"

#include "oracle/parser/cursor.h"

AnalysisContext create_parser_context(Arena *a, const char *sql)
{
    OracleConfig *config = arena_new(a, OracleConfig, .release = RELEASE_NEWEST);
    BehaviorFlags flags = release_get_behavior_flags(config->release, &config->inverted_behaviors);
    return (AnalysisContext){.arena = a,
                             .config = config,
                             .behavior_flags = arena_copy(a, &flags, sizeof flags),
                             .sql = sql,
                             .len = strlen(sql),
                             .lexed = lex_sql(a, sql, strlen(sql)),
                             .prediction = arena_new(a, Prediction)};
}

static void parse_whole_query(AnalysisContext *ctx, void *result)
{
    const Query *query = parse_query_at_cursor(ctx, &(TokenRange){});
    accept_tokens(ctx, ";");
    if (peek_token(ctx, 0)->kind == TOKEN_END && !ctx->lexed.error)
        *(const Query **)result = query;
}

const Query *reference_parse_query(Arena *a, const char *sql)
{
    AnalysisContext ctx = create_parser_context(a, sql);
    const Query *query = nullptr;
    return try_analysis_step(&ctx, parse_whole_query, (void *)&query) ? query : nullptr;
}

static void parse_whole_type(AnalysisContext *ctx, void *result)
{
    *(const Type **)result = parse_type(ctx, &ctx->token_index);
}

const Type *parse_type_name(Arena *a, const char *name)
{
    AnalysisContext ctx = create_parser_context(a, name);
    const Type *type = nullptr;
    return try_analysis_step(&ctx, parse_whole_type, (void *)&type) && peek_token(&ctx, 0)->kind == TOKEN_END ? type
                                                                                                              : nullptr;
}
