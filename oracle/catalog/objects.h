/* Functions, secrets and connections. Each kind has its own namespace, and a function's name can have overloads. */
#pragma once

#include "oracle/catalog/catalog.h"
#include "oracle/ir/functions.h"

struct UserFunction {
    FunctionKind kind;
    Strings parameter_names; /* "" for an unnamed parameter */
    Types parameter_types;
    const Type *return_type; /* of a table function, the type of a row */
    const char *body;        /* the query of a SQL function, else null */
    bool is_immutable;
};

Relation *object_add(Oracle *o, ObjectKind kind, Schema *schema, const char *name);
/* Appends the objects of `schema` called `name` to `found`. OBJECT_NONE matches every kind. */
void schema_find_objects(Arena *a, const Schema *schema, const char *name, ObjectKind kind, Relations *found);
[[nodiscard]] Relations schema_list_objects(Arena *a, const Schema *schema);

/* Returns the objects that the name `parts` can refer to, in search path order. Raises unsupported for unknown state.
 */
[[nodiscard]] Relations find_objects(AnalysisContext *ctx, Strings parts, ObjectKind kind);
/* Returns the secret or connection `name`, or raises an error. */
Relation *lookup_named_object(AnalysisContext *ctx, const Name *name, ObjectKind kind);
[[nodiscard]] const char *get_object_noun(ObjectKind kind);

/* Makes `r` depend on the objects that the statement uses. */
void add_object_dependencies(AnalysisContext *ctx, Relation *r);
/* Call after a statement that may have replaced the references of `r`: its dependencies on objects become uncertain. */
void weaken_object_dependencies(Arena *a, const Relation *r);
