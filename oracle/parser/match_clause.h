/* The MATCH_RECOGNIZE clause of a FROM item. */
#pragma once

#include "oracle/parser/cursor.h"

typedef struct NamedSyntax {
    const char *name;
    const Syntax *expression;
} NamedSyntax;
typedef Vec(NamedSyntax) NamedSyntaxes;

typedef struct PatternVariable {
    const char *name;
    uint64_t min_distance; /* the fewest rows of a match that can precede a row of this variable */
} PatternVariable;

typedef struct Subset {
    const char *name;
    Strings members;
} Subset;

typedef struct MatchClause {
    Vec(const Syntax *) partition, order;
    NamedSyntaxes measures, definitions;
    Vec(PatternVariable) variables; /* one for each occurrence in the pattern */
    Vec(Subset) subsets;
    const char *skip_target; /* of AFTER MATCH SKIP TO FIRST or LAST, or null */
    const Syntax *within;
    Diagnostic error; /* `cause` is set if the clause parses but has a form that the binder rejects */
} MatchClause;

/* Parses the clause that starts at token `index`, and leaves the cursor unchanged. */
[[nodiscard]] const MatchClause *parse_match_clause(AnalysisContext *ctx, size_t index);
