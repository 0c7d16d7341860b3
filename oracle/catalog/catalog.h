/* The catalog: databases, schemas and sessions, and the operations that modify them. */
#pragma once

#include "common/map.h"
#include "oracle/base/context.h"
#include "oracle/ir/relation.h"

struct Database {
    const char *name;
    const char *unknown_reason; /* why its existence or contents are unknown, or null */
    Map schemas;
    Map unknown_objects; /* for the name of each function, secret or connection whose state is unknown, the reason */
};

struct Schema {
    const char *name;
    Database *database;
    const char *unknown_reason; /* as in Database */
    bool system;
    bool may_have_objects; /* the creation of a function, secret or connection had an unknown outcome */
    Map objects;           /* Relations by name: functions, secrets and connections, including dropped ones */
    Map relations;
};

struct Oracle {
    Arena arena;   /* the catalog and the sessions */
    Arena scratch; /* reset for each statement */
    OracleConfig config;
    BehaviorFlags behavior_flags;
    const char *unknown_reason; /* why all further predictions are unknown, or null */
    Map databases;
    Map users;                      /* users known to exist */
    const char *iceberg_connection; /* as in OracleSession, set by ALTER SYSTEM */
    Relations background_jobs;      /* created since the last WAIT */
    Relations refresh_upstreams;    /* relations read by batch refresh views */
    uint64_t last_recovery_id;      /* `last_id` at the latest RECOVER */
    uint64_t last_id;               /* last id assigned to a relation or a traversal */
};

struct OracleSession {
    Oracle *oracle;
    Database *database;
    const char *unknown_reason; /* why the current database or search path is unknown, or null */
    SessionVariables variables;
    Strings search_path;            /* `"$user"` is already replaced */
    const char *iceberg_connection; /* the variable iceberg_engine_connection, or null if it is not set */
    Map temporary_sources;
    Map cursors;              /* cursors known to be open */
    bool has_unknown_cursors; /* a DECLARE had an unknown outcome */
    bool read_only;           /* inside a read-only transaction */
};

Database *database_add(Oracle *o, const char *name);
Schema *schema_add(Oracle *o, Database *database, const char *name);
[[nodiscard]] Relations schema_list_relations(Arena *a, const Schema *schema);
void session_reset_search_path(OracleSession *s);

/* Allocates a relation without adding it to `schema`. */
[[nodiscard]] Relation *relation_new(Oracle *o, ObjectKind kind, Schema *schema, const char *name);
Relation *relation_add(Oracle *o, ObjectKind kind, Schema *schema, const char *name);
void relation_move(Oracle *o, Relation *r, Schema *schema, const char *name);
void relation_remove(Oracle *o, Relation *r);
/* Copies `layout` into the catalog's arena. */
void relation_set_layout(Oracle *o, Relation *r, const Layout *layout);

void relation_add_dependency(Oracle *o, Relation *reader, Relation *upstream, bool certain);
[[nodiscard]] const Dependents *get_live_dependents(Relation *r);
[[nodiscard]] bool is_unshared_source(const Relation *r);
/* Whether `r` is a non-shared source that has dependents but appears in no job's plan. */
[[nodiscard]] bool is_source_only_referenced(Relation *r);
/* Whether `r` definitely exists; its layout may still be unknown. */
[[nodiscard]] bool is_known_to_exist(const Relation *r);

typedef enum TraversalMode {
    TRAVERSE_DEFINITE,  /* relations that DROP ... CASCADE definitely drops */
    TRAVERSE_POSSIBLE,  /* relations that it may drop */
    TRAVERSE_DATA_FLOW, /* follows data flow, including sinks into tables */
} TraversalMode;

/* Returns `roots` and their transitive dependents. Each has `mark == o->last_id` until the next traversal. */
[[nodiscard]] Relations collect_downstream(Oracle *o, Arena *a, const Relations *roots, TraversalMode mode);

/* Returns the index of column `name`, or -1. */
[[nodiscard]] int find_column_index(const Columns *columns, const char *name);
/* Returns the index, or -1, for each of `names`. */
[[nodiscard]] Ints find_column_indexes(Arena *a, const Columns *columns, const Strings *names);
/* Returns `schema.name`, unquoted. */
[[nodiscard]] const char *format_relation_name(Arena *a, const Relation *r);
