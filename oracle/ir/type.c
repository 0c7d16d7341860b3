#include "oracle/ir/type.h"

#include "common/strutil.h"
#include "common/text.h"

#include <stdint.h>

typedef struct TypeInfo {
    Type type;
    const char *name, *debug_name, *wire_name;
    unsigned size;
    uint32_t implicit, assign, explicit; /* bit k: a cast to kind k is allowed in that context */
} TypeInfo;

#define TO(kind) (1U << TYPE_##kind)
constexpr uint32_t TO_NUMBERS = TO(INT2) | TO(INT4) | TO(INT8) | TO(DECIMAL) | TO(FLOAT4) | TO(FLOAT8);
constexpr uint32_t TO_FLOATS = TO(FLOAT4) | TO(FLOAT8);
constexpr uint32_t TO_DATETIMES = TO(DATE) | TO(TIMESTAMP) | TO(TIME) | TO(VARCHAR);
#define KIND(k) [TYPE_##k] = {{.kind = TYPE_##k},

// clang-format off
static const TypeInfo TYPE_INFOS[] = {
    KIND(BOOL) "boolean", "Boolean", "BOOLEAN", 1, 0, TO(VARCHAR), TO(INT4)},
    KIND(INT2) "smallint", "Int16", "INT16", 2, TO_NUMBERS | TO(INT256), TO(VARCHAR), 0},
    KIND(INT4) "integer", "Int32", "INT32", 4, TO(INT8) | TO(DECIMAL) | TO_FLOATS | TO(INT256), TO_NUMBERS | TO(VARCHAR), TO(BOOL)},
    KIND(INT8) "bigint", "Int64", "INT64", 8, TO(DECIMAL) | TO_FLOATS | TO(INT256), TO_NUMBERS | TO(VARCHAR), TO(SERIAL)},
    KIND(DECIMAL) "numeric", "Decimal", "DECIMAL", 20, TO_FLOATS, TO_NUMBERS | TO(VARCHAR), 0},
    KIND(FLOAT4) "real", "Float32", "FLOAT", 4, TO(FLOAT8), TO_NUMBERS | TO(VARCHAR), 0},
    KIND(FLOAT8) "double precision", "Float64", "DOUBLE", 8, 0, TO_NUMBERS | TO(VARCHAR), 0},
    KIND(INT256) "rw_int256", "Int256", "INT256", 32, 0, TO(VARCHAR), TO(FLOAT8)},
    KIND(DATE) "date", "Date", "DATE", 4, TO(TIMESTAMP) | TO(TIMESTAMPTZ), TO(VARCHAR), 0},
    KIND(TIMESTAMP) "timestamp without time zone", "Timestamp", "TIMESTAMP", 12, TO(TIMESTAMPTZ), TO_DATETIMES, 0},
    KIND(TIMESTAMPTZ) "timestamp with time zone", "Timestamptz", "TIMESTAMPTZ", 8, 0, TO_DATETIMES, 0},
    KIND(TIME) "time without time zone", "Time", "TIME", 8, TO(INTERVAL), TO(VARCHAR), 0},
    KIND(INTERVAL) "interval", "Interval", "INTERVAL", 16, 0, TO(TIME) | TO(VARCHAR), 0},
    KIND(JSONB) "jsonb", "Jsonb", "JSONB", 20, 0, TO(VARCHAR), TO(BOOL) | TO_NUMBERS | TO(VARIANT)},
    KIND(BYTEA) "bytea", "Bytea", "BYTEA", 20, 0, TO(VARCHAR), 0},
    KIND(VARCHAR) "character varying", "Varchar", "VARCHAR", 20, 0, 0, (TO(VARCHAR) - 1) | TO(LIST) | TO(STRUCT) | TO(VECTOR) | TO(VARIANT)},
    KIND(SERIAL) "serial", "Serial", "SERIAL", 8, 0, 0, TO(INT8) | TO(TIMESTAMPTZ)},
    KIND(LIST) nullptr, nullptr, "LIST", 20, 0, TO(VARCHAR), 0},
    KIND(STRUCT) nullptr, nullptr, "STRUCT", 20, 0, TO(VARCHAR), 0},
    KIND(MAP) nullptr, nullptr, "MAP", 20, 0, 0, 0},
    KIND(VECTOR) nullptr, nullptr, "VECTOR", 4, 0, TO(VARCHAR), 0},
    KIND(VARIANT) "variant", nullptr, "VARIANT", 20, 0, TO(VARCHAR), TO(JSONB)},
};
// clang-format on

const Type *get_scalar_type(TypeKind kind)
{
    return &TYPE_INFOS[kind].type;
}

const Type *make_list_type(Arena *a, const Type *element)
{
    Type *list = arena_new(a, Type, .kind = TYPE_LIST);
    vec_push(a, &list->parts, element);
    return list;
}

const Type *type_copy(Arena *a, const Type *type)
{
    if (type_is_scalar(type))
        return get_scalar_type(type->kind);
    Type *copy = arena_new(a, Type, .kind = type->kind, .dimensions = type->dimensions, .is_record = type->is_record);
    vec_each (part, &type->parts)
        vec_push(a, &copy->parts, type_copy(a, *part));
    copy->names = strlist_copy(a, &type->names);
    return copy;
}

bool type_equal(const Type *x, const Type *y)
{
    if (x == y)
        return true;
    if (x->kind != y->kind || x->dimensions != y->dimensions || x->parts.len != y->parts.len)
        return false;
    for (size_t i = 0; i < x->parts.len; i++)
        if (!type_equal(x->parts.items[i], y->parts.items[i])
            || (x->names.len && strcmp(x->names.items[i], y->names.items[i]) != 0))
            return false;
    return true;
}

bool type_is_integer(const Type *type)
{
    return type->kind >= TYPE_INT2 && type->kind <= TYPE_INT8;
}

bool type_contains_variant(const Type *type)
{
    vec_each (part, &type->parts)
        if (type_contains_variant(*part))
            return true;
    return type->kind == TYPE_VARIANT;
}

bool is_map_key_type(const Type *type)
{
    return type_is_integer(type) || type->kind == TYPE_VARCHAR;
}

bool can_cast(const Type *from, const Type *to, CastContext context)
{
    if (from->kind == to->kind) {
        for (size_t i = 0; i < from->parts.len && i < to->parts.len; i++)
            if (!can_cast(from->parts.items[i], to->parts.items[i], context))
                return false;
        return from->parts.len == to->parts.len && from->dimensions == to->dimensions;
    }
    if (from->kind == TYPE_VECTOR && to->kind == TYPE_LIST)
        return to->parts.items[0]->kind == TYPE_FLOAT4;
    if (from->kind == TYPE_LIST && to->kind == TYPE_VECTOR)
        return context >= CAST_ASSIGN && (TO(INT4) | TO(DECIMAL) | TO_FLOATS) >> from->parts.items[0]->kind & 1;
    const TypeInfo *info = &TYPE_INFOS[from->kind];
    uint32_t allowed =
        info->implicit | (context >= CAST_ASSIGN ? info->assign : 0) | (context == CAST_EXPLICIT ? info->explicit : 0);
    return allowed >> to->kind & 1;
}

const char *format_type_name(Arena *a, const Type *type)
{
    switch (type->kind) {
    case TYPE_LIST: return arena_printf(a, "%s[]", format_type_name(a, type->parts.items[0]));
    case TYPE_MAP:
        return arena_printf(a, "map(%s,%s)", format_type_name(a, type->parts.items[0]),
                            format_type_name(a, type->parts.items[1]));
    case TYPE_VECTOR: return arena_printf(a, "vector(%d)", type->dimensions);
    case TYPE_STRUCT: {
        if (type->is_record)
            return "record";
        Text t = {.arena = a};
        for (size_t i = 0; i < type->parts.len; i++)
            text_printf(&t, "%s%s %s", i ? ", " : "", type->names.items[i], format_type_name(a, type->parts.items[i]));
        return arena_printf(a, "struct<%s>", text_str(&t));
    }
    default: return TYPE_INFOS[type->kind].name;
    }
}

const char *type_get_debug_name(const Type *type)
{
    return TYPE_INFOS[type->kind].debug_name;
}

const char *type_get_wire_name(const Type *type)
{
    return TYPE_INFOS[type->kind].wire_name;
}

unsigned type_estimate_size(const Type *type)
{
    return TYPE_INFOS[type->kind].size * (type->kind == TYPE_VECTOR ? (unsigned)type->dimensions : 1);
}

bool type_is_scalar(const Type *type)
{
    return type->kind <= TYPE_SERIAL;
}

bool type_is_numeric(const Type *type)
{
    return type->kind >= TYPE_INT2 && type->kind <= TYPE_FLOAT8;
}
