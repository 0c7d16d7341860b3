/* The catalog entry of a table, view, index, source, sink or subscription, or of a function, secret or connection. */
#pragma once

#include "oracle/base/prediction.h"
#include "oracle/ir/type.h"

typedef Vec(int) Ints;

/* A possibly qualified name. */
typedef struct Name {
    Strings parts;    /* case-folded */
    const char *text; /* as the server prints it: the original parts joined by dots */
    uint32_t offset;  /* byte offset in the statement */
} Name;

typedef struct Column {
    const char *name;
    const Type *type;
    bool hidden;    /* excluded from `*`, like `_row_id` */
    bool system;    /* computed by a scan and not stored, like `_rw_timestamp` */
    bool watermark; /* the relation's stream has watermarks on this column */
    bool not_null;  /* declared, or in a materialized view derived */
    bool generated; /* this and the following fields are set only for tables and sources */
    bool has_default;
    bool included; /* supplied by the connector through an INCLUDE clause */
} Column;
typedef Vec(Column) Columns;

/* A column with an empty name, which SQL cannot write, stands for all the columns that an external system defines. */
static inline bool has_external_columns(const Columns *columns)
{
    return columns->len && !*columns->items[0].name;
}
constexpr char EXTERNAL_COLUMNS_REASON[] = "the columns are defined by an external system";

typedef struct SortKey {
    int column;
    bool descending, nulls_first; /* by default, nulls are first only in descending order */
} SortKey;
typedef Vec(SortKey) Order;

constexpr uint64_t UNBOUNDED_ROWS = UINT64_MAX;

/* The storage layout of a relation. Integers are indexes into `columns`. */
typedef struct Layout {
    Columns columns;     /* includes hidden columns; in a table, view or index the system columns are last */
    Order key;           /* the storage order */
    size_t order_length; /* the leading columns of `key` that come from ORDER BY or from an index definition */
    Ints stream_key;     /* identifies a row; a source has only this key */
    Ints distribution;   /* empty for a singleton distribution */
    bool append_only;
    uint64_t max_rows; /* the planner's cardinality bound for a materialized view, or UNBOUNDED_ROWS */
} Layout;

/* The definition of one index column. */
typedef struct IndexItem {
    int column;          /* column index in the primary table, or -1 */
    uint64_t expression; /* hash of an expression over the primary table's columns, or 0 */
} IndexItem;
typedef Vec(IndexItem) IndexItems;

typedef enum SourceKind {
    SOURCE_PLAIN,     /* each job reads the external system directly */
    SOURCE_SHARED,    /* runs as its own job, which other jobs backfill from */
    SOURCE_FILES,     /* listed in one fragment and fetched in the next */
    SOURCE_CDC,       /* shared, and readable only by CREATE TABLE ... FROM */
    SOURCE_CDC_TABLE, /* the changes of one table of a CDC source */
} SourceKind;

typedef struct UserFunction UserFunction;
typedef struct Database Database;
typedef struct Schema Schema;
typedef struct Relation Relation;
typedef Vec(Relation *) Relations;

/* An identifier in a generated column, watermark or version clause, which may reference a column. */
typedef struct ColumnMention {
    const char *identifier;
    const char *generated_column; /* the column whose expression contains it, or null */
} ColumnMention;
typedef Vec(ColumnMention) ColumnMentions;

/* A relation that depends on another one. */
typedef struct Dependent {
    Relation *relation;
    bool is_definite;
    bool in_plan;    /* the dependency is in its job's plan; a rewrite may have eliminated it */
    Strings columns; /* the columns that its job scans */
} Dependent;
typedef Vec(Dependent) Dependents;

/* A relation name in a view's SQL text that the server updates on rename. */
typedef struct ViewReference {
    uint32_t start, end; /* byte offsets of the last part of the name */
    const char *name;
    bool needs_alias; /* a rename must keep the old name as an alias */
} ViewReference;
typedef Vec(ViewReference) ViewReferences;

struct Relation {
    ObjectKind kind;
    const char *name;
    Schema *schema;
    const char *unknown_reason; /* why its existence or layout is unknown, or null; makes its readers unknown */
    Layout layout;              /* a view has only `columns` */
    const char *query;          /* a view's SQL text, bound again at each use */
    SourceKind source;
    bool upserts;            /* a source whose format overwrites rows by key */
    bool has_connector;      /* rows arrive from an external system at unpredictable times */
    Relations indexes;       /* completed indexes, oldest first */
    Relation *primary_table; /* for an index */
    IndexItems items;        /* for an index, one for each column */

    uint64_t id;                  /* increases with each relation created */
    bool exists;                  /* known to exist; `unknown_reason` then applies only to the layout */
    bool dropped;                 /* removed from relation lists lazily, when they are next read */
    bool creating;                /* a background job with no WAIT since its creation */
    bool temporary;               /* a source visible only to its session */
    bool is_iceberg;              /* a table with ENGINE = iceberg */
    bool may_gain_columns;        /* an external system can add columns that the statement does not declare */
    bool is_full_reload;          /* a table with refresh_mode = 'FULL_RELOAD' */
    uint64_t refresh_seconds;     /* of a batch refresh view */
    bool is_refresh_upstream;     /* read by a batch refresh view */
    int max_parallelism;          /* of its job */
    bool has_backfill;            /* its job scans a relation */
    bool has_snapshot_backfill;   /* the scan uses snapshot backfill */
    bool has_invalid_definition;  /* the stored definition has options before columns, so it does not parse */
    bool may_refresh;             /* the statement that invalidated it had a refresh option */
    bool decoupled;               /* a sink created with sink_decouple = true */
    bool has_registry;            /* its format references an external schema */
    const char *connector;        /* of a source, a sink or a table, in lower case; or null */
    const char *encode;           /* of a source, in lower case */
    Relation *stream_source;      /* of an append-only Iceberg table: the source that jobs read instead */
    const UserFunction *function; /* of a function */
    Strings option_keys;          /* of a connection, whose type is `connector` */
    ColumnMentions mentions;      /* of a table */
    Relation *target;             /* of a sink into a table */
    Relation *subscribed;         /* of a subscription */
    Relations incoming_sinks;     /* the sinks into a table */
    Relation *possible_index;     /* an index that may exist, so stream plans that read this relation are unknown */
    Dependents dependents;        /* oldest first; access through `get_live_dependents` */
    ViewReferences references;    /* in text order */
    uint64_t mark;                /* id of the last traversal that visited this relation */
    size_t traversal_index;       /* index assigned by that traversal */
};
