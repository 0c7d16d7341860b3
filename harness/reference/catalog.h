/* The reference's state: the relations and sessions of a case. PostgreSQL knows a relation and a column only by a
 * number, so no rename or change of schema concerns it. */
#pragma once

#include "harness/base/fiber.h"
#include "harness/reference/reference.h"
#include "sql/header.h"

typedef struct RelationState RelationState;
typedef Vec(RelationState *) RelationStates;

/* What the type of a value may be or contain. The analysis overestimates these instead of resolving overloads. */
typedef enum Trait {
    TRAIT_FLOAT = 1,
    TRAIT_JSONB = 2,
    TRAIT_ZONED = 4, /* timestamptz */
    TRAIT_ARRAY = 8,
    TRAIT_STRUCT = 16,
    TRAIT_DECIMAL = 32,
    TRAIT_ROUNDED = 64, /* a decimal that may use all of its 28 digits */
    TRAIT_ALL = 127,
} Trait;

/* A column of a relation or of a query's result. */
typedef struct OutputColumn {
    const char *name;
    unsigned traits;
    const char *nondeterminism; /* why its values are arbitrary, although the other columns' are not; or null */
    bool is_key;
} OutputColumn;

typedef struct Shape {
    Vec(OutputColumn) columns;
    bool has_key;    /* no two rows agree on the `is_key` columns; without such a column there is at most one row */
    bool is_ordered; /* ORDER BY determines the sequence of rows */
} Shape;

/* A query or expression in PostgreSQL's dialect. Each reason is a literal or null. */
typedef struct Translation {
    const char *sql;
    Shape shape;
    RelationStates inputs;
    RelationStates lookup_inputs; /* the right sides of temporal joins */
    const char *skip_reason;      /* why `sql` is unusable */
    const char *nondeterminism;   /* why its result is arbitrary */
    bool reads_clock, merges_equal_values;
} Translation;

typedef struct ColumnState {
    OutputColumn output;
    unsigned id;      /* PostgreSQL's name for it is `c` and this number */
    const Type *type; /* null if unknown */
    bool is_not_null;
    const Translation *generated, *default_value;
} ColumnState;

typedef Vec(ColumnState) ColumnStates;

typedef enum ConflictBehavior { CONFLICT_OVERWRITE, CONFLICT_IGNORE, CONFLICT_UPDATE_IF_NOT_NULL } ConflictBehavior;

typedef struct Session {
    unsigned connection;
    bool is_other_connection; /* Step.other_database */
    bool in_other_database;   /* differs from it after USE */
    Strings search_path;
    bool has_time_zone; /* other than UTC */
    bool has_implicit_flush, has_background_ddl, has_upsert_dml, has_distributed_dml;
    bool has_query_epoch, in_transaction;
} Session;

struct RelationState {
    ObjectKind kind;
    unsigned id;
    const char *schema, *name;
    RelationStates dependencies; /* DROP ... CASCADE of one of these drops it */
    ColumnStates columns;        /* empty if they must be read from the server */
    uint64_t created_at, changed_at, copied_at;
    const char *opaque_reason; /* why it cannot be read at all */
    const char *copy_reason;   /* why its rows can only be copied from the server */
    const char *stale_reason;  /* why a table must be copied once, before its rows can be derived again */
    bool in_other_database, is_dropped, has_key;
    bool is_volatile; /* its rows change without a statement */
    bool is_stored;   /* PostgreSQL has its table */

    /* A view, or a sink into a table: */
    bool is_refresh_view;
    bool is_background; /* its readers may exist before its backfill has finished */
    bool has_failed;    /* the last evaluation of `query` had no result, so readers use a copy */
    Translation query;
    RelationState *target; /* of a sink */

    /* A table: */
    unsigned last_column_id;
    ConflictBehavior conflict;
    Strings version_columns;
    const char *watermark_column;
    const Translation *watermark;
    const Session *last_writer;
    bool has_several_writers;
};

typedef struct StructType {
    const Type *type;
    unsigned oid, array_oid; /* 0 if PostgreSQL rejected it */
} StructType;

typedef struct ReferenceState {
    RelationStates relations;
    uint64_t clock;             /* advances with each statement that changes rows or relations */
    uint64_t flushed_at[2];     /* for the case's database and the other one */
    size_t stored_struct_count; /* how many of `struct_types` PostgreSQL has */
} ReferenceState;

typedef struct Savepoint {
    ReferenceState state;
    RelationState *relations; /* copies of `state.relations` */
} Savepoint;

struct Reference {
    Arena *arena;
    ReferenceOptions options;
    RwLock lock;
    Connection *connection;
    const char *error; /* why PostgreSQL is unavailable, or null */
    ReferenceState state;
    Vec(Session *) sessions;
    Vec(StructType) struct_types;
    Vec(Savepoint) savepoints;
};

[[nodiscard]] Session *catalog_get_session(Reference *r, const Step *step);
/* Applies SET, RESET, USE, DISCARD or a transaction statement. Ignores any other. */
void session_apply(Reference *r, Session *session, const StatementHeader *h);
[[nodiscard]] bool is_other_database(const Reference *r, const char *name);

/* Returns the parts of the dotted name at `t`. */
[[nodiscard]] Strings get_name_parts(Arena *a, const Token *t);
/* Resolves `[[database.]schema.]name`. Returns null for a relation that the case did not create. */
[[nodiscard]] RelationState *catalog_find_relation(const Reference *r, const Session *session, const Strings *parts);
/* Returns null if the relation exists, as after CREATE ... IF NOT EXISTS. A schema is a relation without a name. */
[[nodiscard]] RelationState *catalog_add_relation(Reference *r, const Session *session, ObjectKind kind,
                                                  const Strings *parts);
/* Also drops the dependents: the server accepted the statement, so it had CASCADE or there are none. */
void catalog_drop_relation(Reference *r, RelationState *relation);
[[nodiscard]] ColumnState *relation_find_column(const RelationState *relation, const char *name);
/* Returns the sinks that write to `table`. */
[[nodiscard]] RelationStates catalog_list_sinks(const Reference *r, Arena *a, const RelationState *table);
/* Returns the logical time of the last write to `relation` or to what it reads. */
[[nodiscard]] uint64_t relation_get_change_time(const Reference *r, const RelationState *relation);
/* Records that the stored rows of `table` no longer follow from the statements. `reason` is a literal. */
void table_mark_stale(Reference *r, RelationState *table, const char *reason);
[[nodiscard]] unsigned get_type_traits(const Type *type);
