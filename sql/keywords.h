/* Query keywords and token classification. */
#pragma once

#include "sql/lexer.h"

/* The units that may follow the string of an interval literal. */
constexpr char INTERVAL_UNITS[] = "year month day hour minute second";

[[nodiscard]] bool is_query_keyword(const Token *t);
/* Whether `t` is one of the space-separated keywords or symbols in `words`. */
[[nodiscard]] bool token_is_any_of(const Token *t, const char *words);
/* Whether `t` can be the last token of an operand, so that an identifier after it is an alias. */
[[nodiscard]] bool can_end_operand(const Token *t);
/* Whether a clause item ends before `t`, a token outside brackets. `last` is the item's previous token, or null. */
[[nodiscard]] bool is_item_end(const Token *t, const Token *last);

[[nodiscard]] bool token_is_name(const Token *t);
[[nodiscard]] bool token_is_string(const Token *t);
/* Returns the token after the dotted name that starts at `t`, or `t` if there is no name. */
[[nodiscard]] const Token *skip_name(const Token *t);
/* Returns the token after `t`, or after its matching bracket. Returns `t` for the end token. */
[[nodiscard]] const Token *skip_group(const Token *t);
/* Returns the first token from `t` onward that is one of `words`, or null. */
[[nodiscard]] const Token *find_token(const Token *t, const char *words);
/* Advances `*cursor` past the space-separated keywords or symbols of `sequence` if all of them match. */
bool accept_sequence(const Token **cursor, const char *sequence);
