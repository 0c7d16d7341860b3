/* Finds what a statement references outside its own database: functions that may have side effects or contact an
 * external system, and relations of another database. It reads tokens only, so it also handles invalid statements. */
#pragma once

#include "common/map.h"
#include "sql/header.h"

/* Names that the generator uses to provoke errors. They denote no keyword, function, connector or database. */
constexpr char UNDEFINED_NAMES[] = "nope nodb selekt thing";

typedef struct Call {
    const Token *name;      /* the last part of the function's name */
    const Token *arguments; /* the opening parenthesis, or the literal if the call is in an SQL function's body */
} Call;

typedef struct References {
    Vec(Call) calls;              /* except calls for which is_safe_builtin() holds */
    Vec(const Token *) databases; /* the first part of each three-part name that can be a relation */
} References;

/* The SQL functions that earlier statements defined: `SqlFunctions f = {.arena = a}`. */
typedef struct SqlFunctions {
    Arena *arena;
    Map names;
} SqlFunctions;

[[nodiscard]] References find_references(Arena *a, const StatementHeader *header);
/* Whether `name` is a keyword, a type, or a built-in function without side effects or external access. */
[[nodiscard]] bool is_safe_builtin(const char *name);
/* Whether `header` creates a function with LANGUAGE SQL. */
[[nodiscard]] bool defines_sql_function(const StatementHeader *header);
/* Returns the reason to withhold a statement that calls a function outside `functions`, or null. In the second case,
 * an SQL function that the statement defines is added to `functions`. */
[[nodiscard]] const char *check_calls(Arena *a, SqlFunctions *functions, const StatementHeader *header,
                                      const References *references);
