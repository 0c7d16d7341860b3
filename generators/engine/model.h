/* The generator's approximate catalog. It only biases generation toward valid SQL and predicts nothing: where it is
 * wrong, a later statement is rejected, and the oracle must predict that like any other error. */
#pragma once

#include "common/vec.h"
#include "generators/features.h"

#include <stdint.h>

typedef enum ColumnType : uint8_t {
    TY_INT,
    TY_VARCHAR,
    TY_TIMESTAMP,
    TY_BIGINT,
    TY_TIMESTAMPTZ, /* the last type in feature set ring1 */
    TY_BOOLEAN,
    TY_SMALLINT,
    TY_DECIMAL,
    TY_REAL,
    TY_DOUBLE,
    TY_DATE,
    TY_TIME,
    TY_INTERVAL,
    TY_BYTEA,
    TY_ARRAY,
    TY_STRUCT,
    TY_JSONB,
    TY_MAP,
    TY_COUNT,
} ColumnType;

typedef uint32_t Types;
#define T(id) ((Types)1 << TY_##id)
constexpr Types T_ALL = ((Types)1 << TY_COUNT) - 1;
constexpr Types T_KEYS = T_ALL & ~(T(JSONB) | T(MAP));
constexpr Types T_SCALARS = T_KEYS & ~(T(ARRAY) | T(STRUCT));
constexpr Types T_TIMESTAMPS = T(TIMESTAMP) | T(TIMESTAMPTZ);
constexpr Types T_NUMBERS = T(SMALLINT) | T(INT) | T(BIGINT) | T(DECIMAL) | T(REAL) | T(DOUBLE);

typedef enum ColumnTrait : uint8_t {
    COLUMN_KEY = 1,
    COLUMN_INDEX_PREFIX = 2,
    COLUMN_WATERMARK = 4,
    COLUMN_GENERATED = 8,
    COLUMN_NOT_NULL = 16,
    COLUMN_NULL_PADDED = 32, /* an outer join can set it to NULL */
    COLUMN_UNBOUNDED = 64,   /* it can have an extreme value, on which arithmetic may overflow or round */
} ColumnTrait;

typedef struct GenColumn {
    const char *table; /* its qualifier in a query, or null */
    const char *name;  /* as written in SQL */
    ColumnType type;
    uint8_t traits;
    Strings *values; /* literals that the case has stored in it, or null */
} GenColumn;

constexpr unsigned MAX_COLUMNS = 8;

/* The first column of every relation and query is an INT, so any two can be joined. */
typedef struct GenColumns {
    GenColumn items[MAX_COLUMNS];
    unsigned len;
} GenColumns;

static const GenColumns ONE_INT = {.items = {{.name = "c1"}}, .len = 1};
static const GenColumns TWO_INTS = {.items = {{.name = "c1"}, {.name = "c2"}}, .len = 2};

typedef enum GenKind {
    KIND_TABLE,
    KIND_CONNECTOR_TABLE, /* with a connector */
    KIND_MVIEW,
    KIND_REFRESH_VIEW,
    KIND_VIEW,
    KIND_SOURCE,
    KIND_SHARED_SOURCE,
    KIND_INDEX,
    KIND_SINK,
    KIND_SUBSCRIPTION,
    KIND_CROSS_DB_TABLE, /* in the case's second database */
    KIND_CTE,
} GenKind;

typedef uint32_t Kinds;
#define K(id) ((Kinds)1 << KIND_##id)
constexpr Kinds K_TABLES = K(TABLE) | K(CONNECTOR_TABLE);
constexpr Kinds K_MVIEWS = K(MVIEW) | K(REFRESH_VIEW);
constexpr Kinds K_SOURCES = K(SOURCE) | K(SHARED_SOURCE);
constexpr Kinds K_STORED = K_TABLES | K_MVIEWS | K(INDEX);
constexpr Kinds K_JOBS = K_STORED | K(SINK) | K(SHARED_SOURCE);
constexpr Kinds K_READABLE = K_STORED | K_SOURCES | K(VIEW);
constexpr Kinds K_LOCAL = K_READABLE | K(SINK) | K(SUBSCRIPTION);

/* Bit i represents g->relations[i]. */
typedef uint64_t RelationSet;
constexpr unsigned MAX_RELATIONS = 64;
constexpr unsigned MAX_SCHEMAS = 3;

typedef struct GenRelation {
    GenKind kind;
    const char *name;          /* as written in SQL, without the schema */
    unsigned schema;           /* 0 is `public` */
    RelationSet self;          /* its own bit; 0 before creation and for a CTE */
    RelationSet scans;         /* what a query on it scans: itself, or the inputs of a view or CTE */
    RelationSet deps;          /* the relations that its definition references */
    Features inlined_features; /* of a view: those that its query and the views in it use */
    unsigned row_count;        /* an estimate, or 0 */
    bool append_only;
    bool merges_rows;     /* it has an ON CONFLICT clause */
    bool is_sink_target;  /* only a sink writes to it */
    bool name_is_shared;  /* a relation in another schema has the same name */
    bool partial_columns; /* it may have columns that `columns` does not list */
    GenColumns columns;
} GenRelation;
