/* RisingWave's data types and the casts between them. */
#pragma once

#include "common/vec.h"

typedef enum TypeKind {
    TYPE_BOOL,
    TYPE_INT2,
    TYPE_INT4,
    TYPE_INT8,
    TYPE_DECIMAL,
    TYPE_FLOAT4,
    TYPE_FLOAT8,
    TYPE_INT256,
    TYPE_DATE,
    TYPE_TIMESTAMP,
    TYPE_TIMESTAMPTZ,
    TYPE_TIME,
    TYPE_INTERVAL,
    TYPE_JSONB,
    TYPE_BYTEA,
    TYPE_VARCHAR,
    TYPE_SERIAL, /* the last scalar kind; the type of `_row_id` */
    TYPE_LIST,
    TYPE_STRUCT,
    TYPE_MAP,
    TYPE_VECTOR,
    TYPE_VARIANT,
} TypeKind;

typedef struct Type Type;
typedef Vec(const Type *) Types;

struct Type {
    TypeKind kind;
    Types parts;              /* a list's element, a map's key and value, or a struct's fields */
    Strings names;            /* of a struct's fields */
    int dimensions;           /* of a vector */
    bool is_record;           /* a struct built by ROW, with anonymous fields */
    const char *invalid_name; /* of a type that parses but does not exist, as the server prints it; or null */
};

typedef enum CastContext { CAST_IMPLICIT, CAST_ASSIGN, CAST_EXPLICIT } CastContext;

[[nodiscard, gnu::returns_nonnull]] const Type *get_scalar_type(TypeKind kind);
[[nodiscard]] const Type *make_list_type(Arena *a, const Type *element);
/* A deep copy of `type`, allocated in `a`. */
[[nodiscard]] const Type *type_copy(Arena *a, const Type *type);
[[nodiscard]] bool type_equal(const Type *x, const Type *y);
[[nodiscard]] bool type_is_integer(const Type *type);
[[nodiscard]] bool type_is_scalar(const Type *type);
/* Whether `type` is an integer, decimal or floating-point type other than rw_int256. */
[[nodiscard]] bool type_is_numeric(const Type *type);
[[nodiscard]] bool type_contains_variant(const Type *type);
[[nodiscard]] bool is_map_key_type(const Type *type);
[[nodiscard]] bool can_cast(const Type *from, const Type *to, CastContext context);

/* The name in the server's messages: `integer`, `character varying[]`. */
[[nodiscard]] const char *format_type_name(Arena *a, const Type *type);
/* The Rust `Debug` name of a scalar type, such as `Int32`; null for a composite type. */
[[nodiscard]] const char *type_get_debug_name(const Type *type);
/* The name of the kind in the wire protocol: `INT32`. */
[[nodiscard]] const char *type_get_wire_name(const Type *type);
/* The size of a value in bytes, as estimated by index selection. */
[[nodiscard]] unsigned type_estimate_size(const Type *type);
