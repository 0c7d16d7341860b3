/* Statement handlers. Each starts after its dispatch keywords, parses the rest, runs the server's checks in the
 * server's order, and only then modifies the catalog. */
#pragma once

#include "oracle/base/errors.h"
#include "oracle/base/known_bugs.h"
#include "oracle/base/license.h"
#include "oracle/base/numbers.h"
#include "oracle/catalog/lookup.h"
#include "oracle/catalog/objects.h"
#include "oracle/parser/options.h"
#include "oracle/stream/stream.h"

typedef struct ExplainOptions {
    bool trace, backfill;
    const char *type, *format; /* in lower case */
} ExplainOptions;

typedef void StatementHandler(AnalysisContext *ctx);

/* Analyzes the entire SQL text from its first token. */
void analyze_statement(AnalysisContext *ctx);
/* Dispatches the statement at the cursor, which may be nested in an EXPLAIN. */
void dispatch_statement(AnalysisContext *ctx);

/* Finishes parsing and runs the checks that precede every handler. `options` may be null. */
void finish_parsing(AnalysisContext *ctx, Options *options);
/* Raises an error inside a read-only transaction. */
void require_read_write(AnalysisContext *ctx);
/* Call after the last check. Ends a preview; otherwise returns the cluster state to modify. */
Oracle *begin_mutation(AnalysisContext *ctx);
/* Records the catalog `schema` and `name` of the statement's target object. */
void set_statement_target(AnalysisContext *ctx, const Schema *schema, const char *name);
/* Calls raise_unsupported unless the user `name` is known to exist. */
void require_user(AnalysisContext *ctx, const char *name);

void handle_create_mview(AnalysisContext *ctx, bool or_replace);
void handle_create_view(AnalysisContext *ctx, bool or_replace);
void handle_create_sink(AnalysisContext *ctx, bool replace);
void handle_create_index(AnalysisContext *ctx, bool unique);
void handle_create_table(AnalysisContext *ctx, bool or_replace, bool temporary);
void handle_create_source(AnalysisContext *ctx, bool temporary);
StatementHandler handle_create_subscription, handle_create_schema, handle_create_database, handle_create_user,
    handle_alter, handle_drop, handle_create_secret, handle_create_connection;
void handle_create_function(AnalysisContext *ctx, bool or_replace, bool temporary, bool is_aggregate);
/* Parses name ['(' parameters ')'] and the rest of a DROP FUNCTION or AGGREGATE, and returns the function. */
Relation *resolve_dropped_function(AnalysisContext *ctx, bool is_aggregate, bool if_exists, bool *cascade);

StatementHandler handle_set, handle_use;
/* Handles `SELECT set_config('search_path', '...', false)`, as emitted by dumps. Returns false for other queries. */
bool try_handle_set_config(AnalysisContext *ctx);
StatementHandler handle_begin, handle_end_transaction;

StatementHandler handle_query, handle_insert, handle_update, handle_delete;

StatementHandler handle_declare, handle_fetch, handle_close, handle_prepare, handle_deallocate, handle_execute,
    handle_copy;
void close_query_cursors(OracleSession *s);

StatementHandler handle_explain;
void check_explain_options(AnalysisContext *ctx);

StatementHandler handle_wait, handle_cancel, handle_refresh, handle_vacuum, handle_comment, handle_grant_or_revoke,
    handle_show, handle_describe;

/* Plans `bound` as a batch query, and returns it. */
const BoundQuery *plan_batch_query(AnalysisContext *ctx, const BoundQuery *bound);
/* Binds and plans a query as SELECT, INSERT and CREATE VIEW do. */
const BoundQuery *check_batch_query(AnalysisContext *ctx, const Query *query);
/* Like check_batch_query, for a query that is executed. */
void run_batch_query(AnalysisContext *ctx, const Query *query);
/* Returns the schema of a new relation after checking that `name` is unused. */
Schema *require_new_name(AnalysisContext *ctx, const Name *name, bool if_not_exists);
void reject_reserved_prefix(AnalysisContext *ctx, const Name *name, const char *kind_name, const char *prefix);
/* Rejects a secret or connection reference in `options`. The error message names `context`. */
void reject_option_references(AnalysisContext *ctx, const Options *options, const char *context);
/* Resolves the secrets and connections in `options`, on which the new object then depends. Returns the connection. */
const Relation *resolve_option_references(AnalysisContext *ctx, const Options *options);
/* Raises an error that starts with `error_prefix` unless `e->encode` is in `encodes`. */
void require_encode(AnalysisContext *ctx, const char *error_prefix, const char *connector, const Encoding *e,
                    const char *encodes);
/* Resolves `name` to a plain table with known columns. */
Relation *lookup_alterable_table(AnalysisContext *ctx, const Name *name);
/* Resolves `name` as a `kind`. If `kind` is stored as a table, the result may have another table type. */
Relation *lookup_object(AnalysisContext *ctx, const Name *name, ObjectKind kind);
/* Like lookup_object, but resolves an index among indexes only. */
Relation *lookup_job(AnalysisContext *ctx, const Name *name, ObjectKind kind);
/* Raises the DROP error for a relation `r` of another kind than the statement names. */
[[noreturn]] void raise_wrong_kind(AnalysisContext *ctx, const Relation *r, uint32_t location);
/* Calls raise_unsupported unless `text` is one number and one unit, such as `1D` or `12 hours`. */
void require_simple_interval(AnalysisContext *ctx, const char *text);
