/* CREATE SECRET and CREATE CONNECTION. External systems are assumed to be reachable. */
#include "oracle/statement/statement.h"

/* Returns the schema of the new secret or connection `name`. With `if_not_exists`, a duplicate ends the statement. */
static Schema *require_new_object(AnalysisContext *ctx, const Name *name, ObjectKind kind, bool if_not_exists)
{
    Schema *schema = resolve_creation_schema(ctx, name);
    const char *parts[] = {schema->name, vec_last(&name->parts)};
    if (find_objects(ctx, (Strings){.items = parts, .len = COUNT(parts)}, kind).len) {
        if (if_not_exists)
            finish_as_noop(ctx);
        set_diagnostic(ctx, name->offset, ctx_printf(ctx, "A %s of this name exists.", get_object_noun(kind)),
                       "Add IF NOT EXISTS, or choose another name.");
        raise_duplicate(ctx, get_object_noun(kind), parts[1]);
    }
    return require_writable_schema(ctx, schema, name->offset);
}

static void check_secret_backend(AnalysisContext *ctx, const Name *name, const Options *options, const Token *value)
{
    bool is_meta = option_has_value(options, "backend", "meta");
    reject_if(ctx, !is_meta && !option_has_value(options, "backend", "hashicorp_vault"), name->offset,
              "A secret's backend must be meta or hashicorp_vault.", "Add WITH (backend = 'meta').");
    reject_if(ctx,
              is_meta ? !value || (value->kind != TOKEN_STRING && value->kind != TOKEN_QUOTED)
                      : value && !token_is(value, "null"),
              name->offset,
              "A secret in the meta backend needs a plain string as its value, and one in a vault takes none.",
              is_meta ? "Write AS 'value'." : "Write AS NULL.");
}

/* [IF NOT EXISTS] name [WITH options] [AS value] */
void handle_create_secret(AnalysisContext *ctx)
{
    bool if_not_exists = accept_tokens(ctx, "if not exists");
    Name name = parse_object_name(ctx);
    Options options = parse_with_options(ctx);
    const Token *value = accept_tokens(ctx, "as") ? peek_token(ctx, 0) : nullptr;
    if (value && (value->kind == TOKEN_END || value->kind == TOKEN_SYMBOL))
        raise_expected(ctx, "a value");
    ctx->token_index += value != nullptr;
    finish_parsing(ctx, &options);
    check_secret_license(ctx);
    Schema *schema = require_new_object(ctx, &name, OBJECT_SECRET, if_not_exists);
    if (!ctx->assume_success)
        check_secret_backend(ctx, &name, &options, value);
    require_read_write(ctx);
    object_add(begin_mutation(ctx), OBJECT_SECRET, schema, vec_last(&name.parts));
}

/* [IF NOT EXISTS] name WITH options */
void handle_create_connection(AnalysisContext *ctx)
{
    bool if_not_exists = accept_tokens(ctx, "if not exists");
    Name name = parse_object_name(ctx);
    Options options = parse_with_options(ctx);
    if (!options.all.len && !ctx->assume_success)
        raise_opaque_syntax_error(ctx, peek_offset(ctx), "A connection requires options.",
                                  "Add WITH (type = '...', ...).");
    finish_parsing(ctx, &options);
    Schema *schema = require_new_object(ctx, &name, OBJECT_CONNECTION, if_not_exists);
    reject_if(ctx, resolve_option_references(ctx, &options), name.offset, "A connection cannot refer to another.",
              "Repeat its options.");
    const Option *type = consume_option(ctx, &options, "type");
    reject_if(ctx,
              !ctx->assume_success
                  && (!type || !str_in_list(type->value, "kafka iceberg schema_registry elasticsearch")),
              type ? type->value_location : name.offset, "The connection's type is missing or invalid.",
              "Write type = 'kafka', 'iceberg', 'schema_registry' or 'elasticsearch'.");
    require_read_write(ctx);

    Oracle *o = begin_mutation(ctx);
    Relation *r = object_add(o, OBJECT_CONNECTION, schema, vec_last(&name.parts));
    r->connector = type ? arena_strdup(&o->arena, type->value) : nullptr;
    vec_each (option, &options.all)
        if (option != type)
            vec_push(&o->arena, &r->option_keys, arena_strdup(&o->arena, option->key));
    add_object_dependencies(ctx, r);
}
