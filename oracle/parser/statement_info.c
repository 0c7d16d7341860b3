#include "oracle/parser/statement_info.h"

#include <strings.h>

static StatementKind get_statement_kind(const StatementHeader *h)
{
    const Token *first = h->lexed.tokens.items;
    if (h->is_explain)
        return STATEMENT_EXPLAIN;
    if (h->object == OBJECT_DATABASE || token_is_any_of(first, "recover cancel kill backup")
        || token_is_any_of(h->object_keyword ? h->object_keyword : first, "user system fragment compaction")
        || accept_sequence(&first, "delete meta"))
        return STATEMENT_CLUSTER;
    static const StatementKind KINDS[] = {
        [VERB_CREATE] = STATEMENT_CREATE, [VERB_REPLACE] = STATEMENT_CREATE, [VERB_ALTER] = STATEMENT_ALTER,
        [VERB_DROP] = STATEMENT_DROP,     [VERB_SET] = STATEMENT_SET,        [VERB_USE] = STATEMENT_SET,
        [VERB_INSERT] = STATEMENT_DML,    [VERB_UPDATE] = STATEMENT_DML,     [VERB_DELETE] = STATEMENT_DML,
        [VERB_QUERY] = STATEMENT_QUERY,
    };
    return h->verb < COUNT(KINDS) ? KINDS[h->verb] : STATEMENT_OTHER;
}

/* Scans the keys of each WITH ( ... ). `backfill_order` also counts anywhere else if `=` follows it. */
static void scan_option_keys(AnalysisContext *ctx, StatementInfo *info)
{
    size_t depth = 0;
    vec_each (t, &ctx->lexed.tokens) {
        if (!depth && token_is_any_of(t, "with config") && token_is(t + 1, "("))
            depth = 1, t++;
        else if (depth)
            depth += token_is(t, "(") - token_is(t, ")");
        if (t->kind == TOKEN_END || (!token_is_name(t) && t->kind != TOKEN_STRING))
            continue;
        bool is_key = depth && token_is_any_of(t - 1, "( ,");
        info->has_order |= strcasecmp(t->value, "backfill_order") == 0 && (is_key || token_is(t + 1, "="));
        info->has_refresh |= is_key && strncasecmp(t->value, "refresh", strlen("refresh")) == 0;
    }
}

Name fill_statement_info(AnalysisContext *ctx, const StatementHeader *header)
{
    StatementInfo *info = &ctx->prediction->statement;
    info->kind = get_statement_kind(header);
    if (!header->is_explain || header->verb == VERB_CREATE)
        info->object = get_modeled_kind(header->object);
    Name name;
    ctx->token_index = header->name - ctx->lexed.tokens.items;
    bool has_name = info->object && try_parse_object_name(ctx, &name);
    info->name = has_name ? header_get_name_part(header, 0) : nullptr;
    info->schema = has_name ? header_get_name_part(header, 1) : nullptr;
    ctx->token_index = 0;
    scan_option_keys(ctx, info);
    return has_name ? name : (Name){};
}
