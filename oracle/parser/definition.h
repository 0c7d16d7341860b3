/* The parts that CREATE TABLE and CREATE SOURCE share: columns, keys, the watermark and INCLUDE clauses. */
#pragma once

#include "oracle/parser/options.h"

typedef struct ColumnDefinition {
    const char *name;
    const Type *type; /* null if omitted */
    const Syntax *generated, *default_value;
    bool not_null, has_invalid_collation;
    unsigned primary_key_count;
    const char *unsupported_constraint; /* the first one, as the server prints it; or null */
    uint32_t location;
} ColumnDefinition;

typedef struct IncludeClause {
    const char *column_kind;   /* such as `key` */
    const char *field, *alias; /* each may be null */
    const Type *type;          /* of a header field, or null */
} IncludeClause;

typedef struct Definition {
    Name name;
    bool if_not_exists;
    Vec(ColumnDefinition) columns;
    bool wildcard;
    Vec(Strings) keys;                  /* each PRIMARY KEY (...) */
    const char *unsupported_constraint; /* see ColumnDefinition */
    uint32_t constraint_location;
    const char *watermark_column;
    const Syntax *watermark;
    bool watermark_ttl;
    uint32_t watermark_location;
    ColumnMentions mentions;
    Vec(IncludeClause) includes;
    Options options;
    Encoding encoding;
} Definition;

/* name [type] {constraint}. Appends the identifiers in a generated column's expression to `mentions`. */
ColumnDefinition parse_column_definition(AnalysisContext *ctx, ColumnMentions *mentions);
/* [IF NOT EXISTS] name [ '(' element {',' element} [','] ')' ] */
Definition parse_table_definition(AnalysisContext *ctx);
/* {INCLUDE column_kind ['field' [type]] [AS name] [',']} */
void parse_include_clauses(AnalysisContext *ctx, Definition *d);
/* The raw value of the `connector` option, as the server's parser reads it, or null. */
[[nodiscard]] const char *find_connector_option(const Definition *d);
/* Parses the FORMAT clause, or uses the format that the connector implies. */
void parse_source_encoding(AnalysisContext *ctx, Definition *d, bool is_source);
/* name TABLE string, after FROM. Returns the name, which is that of a CDC source. */
Name parse_cdc_table_reference(AnalysisContext *ctx);
