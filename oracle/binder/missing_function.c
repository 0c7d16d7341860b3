/* The error for a call of a function that does not exist. */
#include "oracle/binder/binder.h"
#include "oracle/ir/builtin_names.h"

/* Functions of PostgreSQL, MySQL and others, and what to write instead. */
static const struct {
    const char *names, *replacement;
} FOREIGN_FUNCTIONS[] = {
    {"ifnull nvl isnull", "coalesce"},
    {"if iif iff", "CASE WHEN"},
    {"date_format strftime format_date", "to_char"},
    {"str_to_date", "to_date or to_timestamp"},
    {"from_unixtime", "to_timestamp"},
    {"unix_timestamp", "extract(epoch FROM ...)"},
    {"year month day hour minute second", "extract"},
    {"date_add dateadd date_sub datediff date_diff timestampdiff age", "+ or - on the timestamps"},
    {"getdate sysdate curdate transaction_timestamp statement_timestamp", "now"},
    {"group_concat listagg", "string_agg"},
    {"stddev std", "stddev_samp"},
    {"variance", "var_samp"},
    {"every", "bool_and"},
    {"any_value", "min or max"},
    {"median", "percentile_cont(0.5) WITHIN GROUP (ORDER BY ...)"},
    {"uuid uuid_generate_v4", "gen_random_uuid"},
    {"rand", "random"},
    {"len", "length"},
    {"instr locate", "strpos"},
    {"json_extract json_value get_json_object", "-> or ->>"},
    {"row_to_json array_to_json", "to_jsonb"},
};

static const char *suggest_function(AnalysisContext *ctx, const char *name, const Strings *similar)
{
    for (size_t i = 0; i < COUNT(FOREIGN_FUNCTIONS); i++)
        if (str_in_list(name, FOREIGN_FUNCTIONS[i].names))
            return ctx_printf(ctx, "Use %s.", FOREIGN_FUNCTIONS[i].replacement);
    const char *jsonb_name = str_replace(ctx->arena, name, "json", "jsonb");
    if (is_builtin_function(RELEASE_NEWEST, name))
        return "Upgrade RisingWave: a later release has this function.";
    if (is_builtin_function(ctx->config->release, jsonb_name))
        return ctx_printf(ctx, "Use %s.", jsonb_name);
    return similar->len
               ? ctx_printf(ctx, "Write %s, or create the function first.", strlist_join(ctx->arena, similar, " or "))
               : "Correct the name or the argument types, or create the function first.";
}

void raise_missing_function(Binder *b, const Syntax *s, Exprs args)
{
    AnalysisContext *ctx = b->ctx;
    const char *name = vec_last(&s->names);
    Strings types = {}, similar = find_similar_functions(ctx->arena, ctx->config->release, name);
    vec_each (arg, &args)
        vec_push(ctx->arena, &types, format_type_name(ctx->arena, (*arg)->type));
    const char *call = ctx_printf(ctx, "%s(%s)", name, strlist_join(ctx->arena, &types, ", "));
    diagnose_rule(ctx, RULE_NO_SUCH_FUNCTION, get_token_offset(b, s->token),
                  ctx_printf(ctx, "There is no %sfunction %s.", s->over ? "window " : "", call),
                  suggest_function(ctx, name, &similar));
    if (s->over && !s->distinct && !s->order.len && !s->within_group && !s->variadic)
        raise_not_implemented(ctx, 8961, ctx_printf(ctx, "Unrecognized window function: %s", name));
    /* The server lists several suggestions in the order of a hash table. */
    if (similar.len > 1 || s->names.len > 1 || has_call_modifiers(s) || s->variadic)
        raise_diagnosed_error(ctx);
    raise_error(ctx, "function %s does not exist%s%s", call, similar.len ? ", do you mean " : "",
                similar.len ? similar.items[0] : "");
}
