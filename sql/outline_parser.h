/* The state that outline.c and outline_expression.c share. */
#pragma once

#include "sql/outline.h"

typedef struct OutlineParser {
    Arena *arena;
    const Token *cursor;
    unsigned depth; /* of the recursion; deeper syntax is left unparsed */
} OutlineParser;

constexpr unsigned MAX_OUTLINE_DEPTH = 200;

/* outline.c */
/* Starts a node at the cursor, or at `first_child` if that is not null. */
[[nodiscard]] OutlineNode *outline_open_node(OutlineParser *p, OutlineKind kind, const char *label,
                                             OutlineNode *first_child);
/* Ends `node` at the cursor, and returns it. */
OutlineNode *outline_close_node(const OutlineParser *p, OutlineNode *node);
/* Ignores a null `child`. */
void outline_add_child(OutlineParser *p, OutlineNode *node, OutlineNode *child);
/* If `keywords` follow, adds a clause with the comma-separated items that `parse_item` returns, unless that is null. */
bool outline_accept_clause(OutlineParser *p, OutlineNode *parent, const char *keywords, const char *label,
                           OutlineNode *(*parse_item)(OutlineParser *p));
/* Whether the parenthesis `open` encloses a query. */
[[nodiscard]] bool outline_encloses_query(const Token *open);
/* Adds the query in the parentheses at the cursor to `parent`. */
void outline_parse_subquery(OutlineParser *p, OutlineNode *parent);
[[nodiscard]] OutlineNode *outline_parse_sort_key(OutlineParser *p);

/* outline_expression.c */
/* Returns null if no expression starts at the cursor. */
[[nodiscard]] OutlineNode *outline_parse_expression(OutlineParser *p);
/* Adds the clauses of the window specification in the parentheses at the cursor to `parent`. */
void outline_parse_window(OutlineParser *p, OutlineNode *parent);
