/* CREATE SCHEMA, DATABASE, SUBSCRIPTION and USER: objects that have no plan. */
#include "oracle/statement/statement.h"

static void require_unused_namespace(AnalysisContext *ctx, const Name *name, const char *kind_name, bool exists,
                                     bool if_not_exists)
{
    if (exists && if_not_exists)
        finish_as_noop(ctx);
    if (diagnose_if(ctx, exists, name->offset, ctx_printf(ctx, "A %s of this name exists.", kind_name),
                    "Add IF NOT EXISTS, or choose another name."))
        raise_duplicate(ctx, kind_name, name->parts.items[0]);
}

void handle_create_schema(AnalysisContext *ctx)
{
    bool if_not_exists = accept_tokens(ctx, "if not exists"), named_after_owner = accept_tokens(ctx, "authorization");
    Name name = parse_object_name(ctx), owner = named_after_owner                     ? name
                                                : accept_tokens(ctx, "authorization") ? parse_object_name(ctx)
                                                                                      : (Name){};
    finish_parsing(ctx, nullptr);
    const char *text = require_unqualified_name(ctx, &name, "schema");
    if (diagnose_if(ctx, str_has_prefix(text, "pg_"), name.offset, "The prefix pg_ is reserved for system schemas.",
                    "Choose another name."))
        raise_error(
            ctx, "Protocol error: unacceptable schema name \"%s\", The prefix \"pg_\" is reserved for system schemas",
            text);
    require_unused_namespace(ctx, &name, "schema", find_schema(ctx, text), if_not_exists);
    if (owner.parts.len)
        require_user(ctx, require_unqualified_name(ctx, &owner, "user"));
    require_read_write(ctx);
    record_rule_hit(ctx, RULE_CREATE_SCHEMA);
    schema_add(begin_mutation(ctx), ctx->session->database, text);
}

void handle_create_database(AnalysisContext *ctx)
{
    bool if_not_exists = accept_tokens(ctx, "if not exists");
    Name name = parse_object_name(ctx);
    accept_tokens(ctx, "with");
    const char *owner = "root";
    if (accept_tokens(ctx, "owner")) {
        accept_tokens(ctx, "=");
        owner = parse_identifier(ctx);
    }
    if (token_is_name(peek_token(ctx, 0)))
        raise_unsupported(ctx, "the options of a database are not modeled");
    finish_parsing(ctx, nullptr);
    const char *text = require_unqualified_name(ctx, &name, "database");
    require_unused_namespace(ctx, &name, "database", find_database(ctx, text), if_not_exists);
    require_user(ctx, owner);
    require_read_write(ctx);
    database_add(begin_mutation(ctx), text);
}

/* [IF NOT EXISTS] name FROM name WITH options */
void handle_create_subscription(AnalysisContext *ctx)
{
    bool if_not_exists = accept_tokens(ctx, "if not exists");
    Name name = parse_object_name(ctx);
    if (!accept_tokens(ctx, "from"))
        raise_expected(ctx, "FROM after CREATE SUBSCRIPTION subscription_name");
    Name from = parse_object_name(ctx);
    if (!token_is(peek_token(ctx, 0), "with"))
        raise_expected(ctx, "WITH");
    Options options = parse_with_options(ctx);
    finish_parsing(ctx, &options);

    Schema *schema = require_new_name(ctx, &name, if_not_exists);
    Schema *table_schema = require_writable_schema(ctx, resolve_creation_schema(ctx, &from), from.offset);
    require_writable_schema(ctx, schema, name.offset);
    Relation *table = find_relation_in_schema(ctx, table_schema, vec_last(&from.parts), STORED_KINDS);
    if (diagnose_if(ctx, !table, from.offset,
                    ctx_printf(ctx,
                               "Schema %s has no such table or materialized view; a subscription "
                               "searches only that schema.",
                               table_schema->name),
                    "Qualify the name, or correct it."))
        raise_error(ctx, "table \"%s\" does not exist", vec_last(&from.parts));
    require_creation_finished(ctx, table);
    const Option *retention = find_option(&options, "retention");
    if (diagnose_if(ctx, !retention, name.offset, "A subscription requires the retention option.",
                    "Add retention = '1 day'."))
        raise_error(ctx, "internal error: Subscription retention time not set.");
    require_simple_interval(ctx, retention->value);
    require_read_write(ctx);
    if (table->refresh_seconds)
        report_known_bug(ctx, KNOWN_BUG_SUBSCRIPTION_ON_REFRESH_VIEW, from.offset);
    Oracle *o = begin_mutation(ctx);
    Relation *r = relation_add(o, OBJECT_SUBSCRIPTION, schema, vec_last(&name.parts));
    r->subscribed = table;
    relation_add_dependency(o, r, table, true);
}

/* name [WITH] {option}, each option once */
void handle_create_user(AnalysisContext *ctx)
{
    static const char *const USER_FLAGS[] = {"superuser", "createdb", "createuser", "login"};
    Name name = parse_object_name(ctx);
    accept_tokens(ctx, "with");
    bool seen[COUNT(USER_FLAGS) + 1] = {};
    while (token_is_name(peek_token(ctx, 0))) {
        const char *word = parse_identifier(ctx);
        size_t i = 0;
        while (i < COUNT(USER_FLAGS) && strcmp(word + (str_has_prefix(word, "no") ? 2 : 0), USER_FLAGS[i]) != 0)
            i++;
        if (seen[i]
            || (i == COUNT(USER_FLAGS) && (strcmp(word, "password") != 0 || peek_token(ctx, 0)->kind != TOKEN_STRING)))
            raise_unsupported(ctx, "this option of a user is not modeled");
        seen[i] = true;
        ctx->token_index += i == COUNT(USER_FLAGS);
    }
    finish_parsing(ctx, nullptr);
    const char *text = require_unqualified_name(ctx, &name, "user");
    if (diagnose_if(ctx, map_get(&ctx->session->oracle->users, text), name.offset, "A user of this name exists.",
                    "Choose another name."))
        raise_duplicate(ctx, "user", text);
    require_read_write(ctx);
    Oracle *o = begin_mutation(ctx);
    map_put(&o->arena, &o->users, arena_strdup(&o->arena, text), o);
}
