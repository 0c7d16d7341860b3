/* The checks of a data type that parses. */
#include "oracle/binder/binder.h"

constexpr int MAX_DIMENSIONS = 16000;

/* Types of PostgreSQL and MySQL, and their closest equivalents. */
static const struct {
    const char *names, *replacement;
} FOREIGN_TYPES[] = {
    {"char uuid nchar nvarchar bpchar citext name inet cidr macaddr xml enum tinytext mediumtext longtext clob",
     "varchar"},
    {"json hstore variant", "jsonb"},
    {"numeric money number", "numeric, with no precision or scale"},
    {"serial bigserial smallserial serial4 serial8 unsigned signed int64 long", "bigint, and supply its values"},
    {"tinyint mediumint year", "smallint or int"},
    {"datetime datetime2 smalldatetime", "timestamp"},
    {"time timetz", "time, or timestamptz"},
    {"blob tinyblob mediumblob longblob binary varbinary bytes", "bytea"},
    {"bit", "boolean"},
};

[[noreturn]] static void raise_invalid_type(AnalysisContext *ctx, const char *name, uint32_t offset)
{
    const char *word = str_to_lower(ctx->arena, arena_strndup(ctx->arena, name, strcspn(name, "( ")));
    const char *hint = "Use one of RisingWave's types, such as varchar, bigint, numeric, timestamptz or jsonb.";
    for (size_t i = 0; i < COUNT(FOREIGN_TYPES); i++)
        if (str_in_list(word, FOREIGN_TYPES[i].names))
            hint = ctx_printf(ctx, "Use %s.", FOREIGN_TYPES[i].replacement);
    set_diagnostic(ctx, offset, ctx_printf(ctx, "RisingWave has no type %s.", name), hint);
    if (strcmp(word, "serial") == 0)
        raise_not_supported(ctx, "Column type SERIAL is not supported", "Please remove the SERIAL column");
    raise_not_implemented(ctx, 0,
                          strcmp(word, "char") == 0 ? "CHAR is not supported, please use VARCHAR instead"
                                                    : ctx_printf(ctx, "unsupported data type: %s", name));
}

void check_type(AnalysisContext *ctx, const Type *type, uint32_t offset)
{
    if (type->invalid_name)
        raise_invalid_type(ctx, type->invalid_name, offset);
    vec_each (part, &type->parts)
        check_type(ctx, *part, offset);
    reject_if(ctx, type->kind == TYPE_MAP && !is_map_key_type(type->parts.items[0]), offset,
              "A map's key must be an integer or a string.", "Use smallint, int, bigint or varchar as the key.");
    reject_if(ctx, type->kind == TYPE_VECTOR && (!type->dimensions || type->dimensions > MAX_DIMENSIONS), offset,
              "A vector has from 1 to 16000 dimensions.", "Correct its size.");
    Map seen = {};
    vec_each (name, &type->names) {
        if (ctx->behavior_flags->unique_struct_fields && map_get(&seen, *name))
            raise_invalid_input(ctx, "struct field \"%s\" specified more than once", *name);
        map_put(ctx->arena, &seen, *name, ctx);
    }
}
