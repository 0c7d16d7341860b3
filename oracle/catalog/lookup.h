/* Name resolution against the catalog. */
#pragma once

#include "oracle/base/context.h"
#include "oracle/ir/relation.h"

/* Returns the table, view, index or source that FROM item `name` refers to, or null for a system table.
 * Raises the server's error if there is none, and unsupported if its existence or layout is unknown. */
[[nodiscard]] Relation *lookup_from_item(AnalysisContext *ctx, const Name *name);

/* Raises the server's error if `name` has more than three parts or refers to another database. */
void require_local_name(AnalysisContext *ctx, const Name *name);

[[nodiscard]] bool relation_is_in_other_database(const AnalysisContext *ctx, const Relation *r);

/* The declarations below are used by statement handlers. */

/* A bit in an ObjectKind mask. */
#define OBJECTS(id) (1U << OBJECT_##id)
/* The kinds that the server's catalog stores as tables. */
constexpr unsigned STORED_KINDS = OBJECTS(TABLE) | OBJECTS(MVIEW) | OBJECTS(INDEX);

/* Whether `name` is one of the common tables and views of `rw_catalog`. */
[[nodiscard]] bool is_system_relation_name(const Name *name);
/* Raises an error if `name` has more than three parts. */
void check_name_part_count(AnalysisContext *ctx, const Name *name);
/* Returns the single part of `name`, or raises an error that contains `kind_name`. */
[[nodiscard]] const char *require_unqualified_name(AnalysisContext *ctx, const Name *name, const char *kind_name);

/* For a missing object, `find_*` returns null and `lookup_*` raises an error. Unknown state raises unsupported. */
[[nodiscard]] Database *find_database(AnalysisContext *ctx, const char *name);
[[nodiscard]] Database *lookup_database(AnalysisContext *ctx, const char *name, uint32_t offset);
[[nodiscard]] Schema *find_schema(AnalysisContext *ctx, const char *name);
[[nodiscard]] Relation *find_relation_in_schema(AnalysisContext *ctx, const Schema *schema, const char *name,
                                                unsigned kinds);
[[nodiscard]] Schema *lookup_schema(AnalysisContext *ctx, const char *name, uint32_t offset);
/* Returns the schema that qualifies `name`, which may be in another database. */
[[nodiscard]] Schema *lookup_qualifier(AnalysisContext *ctx, const Name *name);
/* Returns the first relation in `kinds` that `name` resolves to, or null. A table with a connector also matches as a
 * source. Raises unsupported if its existence is unknown. */
[[nodiscard]] Relation *find_relation(AnalysisContext *ctx, const Name *name, unsigned kinds);
/* Like find_relation in the session's database, but raises a not-found error that contains `kind_name`. */
Relation *lookup_relation(AnalysisContext *ctx, const Name *name, unsigned kinds, const char *kind_name);
[[noreturn]] void raise_missing_relation(AnalysisContext *ctx, const Name *name, const char *kind_name);

/* Call after a lookup of one kind fails. Returns null in releases that then report `name` as missing. */
[[nodiscard]] const Relation *find_relation_of_any_kind(AnalysisContext *ctx, const Name *name);
/* Raises `message` in the release's error category for a relation of the wrong kind. */
[[noreturn]] void raise_wrong_object_type(AnalysisContext *ctx, const char *message);
/* Call after a lookup fails: raises unsupported if `name` may be a system view. */
void require_no_system_view(AnalysisContext *ctx, const Name *name);

/* Both raise unsupported if `r` does not meet the requirement. */
void require_creation_finished(AnalysisContext *ctx, const Relation *r);
void require_known_layout(AnalysisContext *ctx, const Relation *r);

/* Returns the schema in which a relation called `name` would be created. */
[[nodiscard]] Schema *resolve_creation_schema(AnalysisContext *ctx, const Name *name);
Schema *require_writable_schema(AnalysisContext *ctx, Schema *schema, uint32_t offset);
/* Raises an error if `name` is in use; with `if_not_exists`, ends the statement successfully instead. */
void require_unused_name(AnalysisContext *ctx, const Schema *schema, const char *name, uint32_t offset,
                         bool if_not_exists);
