/* A statement's verb and target object, from its leading tokens. Parsing never fails, even on a syntax error. */
#pragma once

#include "sql/keywords.h"

typedef enum Verb {
    VERB_OTHER,
    VERB_CREATE,
    VERB_REPLACE,
    VERB_ALTER,
    VERB_DROP,
    VERB_SET,
    VERB_RESET,
    VERB_USE,
    VERB_INSERT,
    VERB_UPDATE,
    VERB_DELETE,
    VERB_QUERY, /* SELECT, WITH, VALUES or a parenthesis */
    VERB_RECOVER,
} Verb;

typedef enum ObjectKind {
    OBJECT_NONE,
    OBJECT_TABLE,
    OBJECT_MVIEW,
    OBJECT_INDEX,
    OBJECT_SOURCE,
    OBJECT_SINK,
    OBJECT_VIEW,
    OBJECT_SUBSCRIPTION,
    OBJECT_SCHEMA,
    OBJECT_DATABASE,
    OBJECT_OTHER,    /* in the oracle: any kind below, or a relation of unknown kind */
    OBJECT_FUNCTION, /* or an aggregate */
    OBJECT_SECRET,
    OBJECT_CONNECTION,
    OBJECT_USER,
} ObjectKind;

typedef enum AlterAction {
    ALTER_ACTION_OTHER,
    ALTER_ACTION_RENAME,     /* RENAME TO */
    ALTER_ACTION_SET_SCHEMA, /* SET SCHEMA */
    ALTER_ACTION_SWAP,       /* SWAP WITH */
    ALTER_ACTION_SET,        /* any other SET, or RESET */
    ALTER_ACTION_COLUMNS,    /* ADD, DROP, ALTER, FORMAT or REFRESH */
    ALTER_ACTION_CONNECTOR,
} AlterAction;

typedef struct StatementHeader {
    LexResult lexed;
    bool is_explain; /* the other fields then describe the explained statement */
    Verb verb;
    bool is_temporary;
    ObjectKind object;           /* of CREATE, REPLACE, ALTER and DROP; OBJECT_NONE if not recognized */
    const Token *object_keyword; /* the word that names the object kind, even if not recognized; or null */
    const Token *name, *end;     /* the object's dotted name, and the token after it; equal if there is no name */
    AlterAction action;
    const char *variable; /* the variable of SET, RESET or ALTER ... SET, or null */
} StatementHeader;

[[nodiscard]] StatementHeader header_parse(Arena *a, const char *sql, size_t len);
/* Whether `h` is a CREATE or REPLACE with a name. */
[[nodiscard]] bool header_is_create(const StatementHeader *h);
/* Returns a part of the object's name, counted from the end (0 is the object, 1 its schema), or null. */
[[nodiscard]] const char *header_get_name_part(const StatementHeader *h, size_t index);
/* Formats the statement kind as stored in a corpus file's `acts` field: `create-index`, `alter-set-parallelism`. */
[[nodiscard]] const char *header_format_kind(Arena *a, const StatementHeader *h);

/* Advances `*t` past an object kind such as MATERIALIZED VIEW; returns OBJECT_NONE if there is none. */
ObjectKind accept_object_kind(const Token **t);
/* Whether `kind` is a table, materialized view, index, source, sink, view or subscription. */
[[nodiscard]] bool object_is_relation(ObjectKind kind);
/* Whether `kind` is a schema or a database. */
[[nodiscard]] bool object_is_namespace(ObjectKind kind);
/* Returns the SQL keywords for `kind`, such as `MATERIALIZED VIEW`; "" unless it is a relation or a namespace. */
[[nodiscard]] const char *get_object_kind_sql(ObjectKind kind);
/* Returns the lowercase name of `kind`, such as `materialized view`. */
[[nodiscard]] const char *get_object_kind_name(ObjectKind kind);
