/* The variable syntax of sqllogictest's `control substitution on`. */
#pragma once

#include "common/map.h"

typedef struct Substitution {
    const char *sql;       /* null on a syntax error */
    const char *undefined; /* the first variable that has neither a value nor a default, or null */
    bool is_lossy;         /* `sql` has a value in place of a variable */
} Substitution;

/* Removes the escapes from `sql`, and replaces each variable with its entry in `values` or else its default. The
 * variables that are known only at run time, among them the keys of `bound`, and undefined ones remain as `${name}`.
 * The process environment is never read, because it may hold credentials. */
[[nodiscard]] Substitution substitute_variables(Arena *a, const char *sql, const Map *bound, const Map *values);
