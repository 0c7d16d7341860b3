/* A view is stored as SQL text, which the server rewrites when a referenced relation is renamed. */
#pragma once

#include "oracle/catalog/catalog.h"

/* A relation referenced by a FROM item; used to apply renames to a view's text. */
typedef struct RelationReference {
    Relation *relation;
    TokenRange name;
    bool aliased;
} RelationReference;
typedef Vec(RelationReference) RelationReferences;

/* Stores the tokens in `range` of the current statement as the query of `view`. */
void view_set_text(AnalysisContext *ctx, Relation *view, TokenRange range, const RelationReferences *references);
/* Rewrites the views that depend on `r`. Like the server, it matches only the last part of a name. */
void rename_in_dependent_views(AnalysisContext *ctx, Relation *r, const char *from, const char *to);
