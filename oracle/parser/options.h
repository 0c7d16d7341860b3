/* WITH clauses, including the backfill order strategy, and FORMAT ... ENCODE clauses. */
#pragma once

#include "common/map.h"
#include "oracle/parser/cursor.h"

typedef struct NamedEdge {
    Name before, after;
} NamedEdge;

typedef enum StrategyKind { STRATEGY_NONE, STRATEGY_AUTO, STRATEGY_FIXED } StrategyKind;

typedef struct Strategy {
    StrategyKind kind; /* DEFAULT is NONE */
    Vec(NamedEdge) edges;
    uint32_t location;
} Strategy;

typedef enum OptionKind {
    OPTION_TEXT,  /* a string, a number or a boolean */
    OPTION_OTHER, /* a literal that parses but is not a valid option value, such as NULL */
    OPTION_SECRET,
    OPTION_CONNECTION,
    OPTION_STRATEGY,
} OptionKind;

typedef struct Option {
    const char *key; /* case-folded, with parts joined by dots */
    OptionKind kind;
    const char *value; /* its text, or the last part of a secret's or connection's name */
    Name reference;    /* of a secret or a connection */
    uint32_t key_location, value_location;
} Option;

typedef struct Options {
    Vec(Option) all;
    Map text_options;  /* key to Option; filled by `check_options`; `consume_option` removes entries */
    Strategy strategy; /* the last one specified */
} Options;

/* [WITH '(' option {',' option} [','] ')'], and the same without WITH */
Options parse_with_options(AnalysisContext *ctx);
Options parse_option_list(AnalysisContext *ctx);

/* Rejects invalid value types and duplicate keys, from left to right. */
void check_options(AnalysisContext *ctx, Options *options);
[[nodiscard]] const Option *find_option(const Options *options, const char *key);
/* Whether option `key` equals `value`, ignoring case. */
[[nodiscard]] bool option_has_value(const Options *options, const char *key, const char *value);
/* Whether one of the space-separated `keys` was written, even if it is a reference or has been consumed. */
[[nodiscard]] bool has_any_option(const Options *options, const char *keys);
const Option *consume_option(AnalysisContext *ctx, Options *options, const char *key);
/* The first reference to a secret or a connection, or null. */
[[nodiscard]] const Option *find_first_reference(const Options *options);

typedef struct Encoding {
    const char *format, *encode; /* in lower case; both null if the clause is absent */
    const char *key_encode;
    Options options;
    uint32_t location;
} Encoding;

/* [FORMAT name ENCODE name [options] [KEY ENCODE name]] */
Encoding parse_format_encode(AnalysisContext *ctx);
/* A FORMAT or ENCODE `name` as it appears in the server's messages: `DebeziumMongo`. */
[[nodiscard]] const char *format_encoding_name(AnalysisContext *ctx, const char *name);
