/* The notation of the grammars: a symbol is a table of weighted rules, and a rule is a template.
 *
 *   @        the rule's next emitter; remaining emitters run at the end, for their side effects
 *   ~        like @, but expanded last, since a select list depends on the FROM clause that follows it
 *   {a|b|c}  one of these texts
 *   $x $x.k  an operand or one of its columns (see operands.c)
 *   `i       an argument of a typed query (see queries/typed.h)
 *   ;        the end of a statement
 *   \        escapes the next character
 *
 * A template is expanded from left to right, so the order of choices is independent of C's evaluation order. */
#pragma once

#include "generators/engine/symbols.h"
#include "generators/features.h"

#include <stddef.h>

typedef struct Gen Gen;

/* Appends SQL to g->sql. Returns false if it does not apply: its rule is rolled back and another one is tried. */
typedef bool Emitter(Gen *g);

/* Defines the file-local emitter `name`, whose result is an expression of `g`. */
#define EMITTER(name, ...)   \
    static bool name(Gen *g) \
    {                        \
        return __VA_ARGS__;  \
    }                        \
    static_assert(true)

#define X(id, ...) constexpr Features F_##id = FEATURE(id);
FEATURE_LIST(X)
#undef X
constexpr Features F_NONE = 0;

/* Context flags, which a rule can require like features. */
constexpr Features F_MAY_GROW = 1ULL << 63;    /* the statement may read another relation */
constexpr Features F_MAY_NEST = 1ULL << 62;    /* the expression may nest further */
constexpr Features F_OUTERMOST = 1ULL << 61;   /* this is the statement's outermost query */
constexpr Features F_ANY_COLUMNS = 1ULL << 60; /* the query's output columns are unconstrained */
constexpr Features F_MAY_FAIL = 1ULL << 59;    /* no later statement depends on this one succeeding */
constexpr Features F_ARRANGEMENT = 1ULL << 58; /* the job does not require snapshot backfill */
constexpr Features F_LIFECYCLE = 1ULL << 57;   /* the case is a lifecycle test */
constexpr Features F_STANDALONE = 1ULL << 56;  /* the case consists of standalone statements */
constexpr Features F_MAY_WAIT = 1ULL << 55;    /* no backfill is paused, so WAIT terminates */
constexpr Features F_TOP_LEVEL = 1ULL << 54;   /* not inside an event sequence or a SET scope */
constexpr Features F_DELTA_JOIN = 1ULL << 53;  /* delta joins are enabled */
constexpr Features F_BATCH = 1ULL << 52;       /* the query is a batch query, which may have a nested-loop join */
constexpr Features F_TYPED = 1ULL << 51;       /* the current query is a TypedQuery */
static_assert(FEATURE_COUNT <= 51);

/* Disabled in a statement that later statements depend on. */
constexpr Features F_ERROR_PRONE = F_MAY_FAIL | F_BAD_ORDERS | F_BAD_OPTIONS | F_BAD_QUERIES;

constexpr uint32_t ANY_KEY = UINT32_MAX;

typedef struct Rule {
    Features needs;  /* all must be enabled */
    uint32_t keys;   /* one must match: the rule's column types or relation kinds */
    uint32_t reads;  /* each of these types must have a column in scope */
    unsigned weight; /* relative to the other applicable rules */
    const char *name, *text;
    Emitter *emitters[7];
} Rule;

#define RULE_IN_SCOPE(keys_, reads_, name_, weight_, needs_, text_, ...)                                              \
    {                                                                                                                 \
        .needs = (needs_), .keys = (keys_), .reads = (reads_), .weight = (weight_), .name = (name_), .text = (text_), \
        .emitters = {                                                                                                 \
            __VA_ARGS__                                                                                               \
        }                                                                                                             \
    }
#define RULE_FOR(keys, ...) RULE_IN_SCOPE(keys, 0, __VA_ARGS__)
#define RULE(...) RULE_FOR(ANY_KEY, __VA_ARGS__)

typedef enum SymbolId {
#define X(id) SYMBOL_##id,
    SYMBOL_LIST(X)
#undef X
        SYMBOL_COUNT
} SymbolId;

/* The first rule of a symbol is its simplest, and a zero choice selects it. */
typedef struct GrammarSymbol {
    SymbolId id;
    const Rule *rules;
    unsigned count;
} GrammarSymbol;

#define X(id)                                   \
    extern const GrammarSymbol gen_symbol_##id; \
    Emitter gen_##id;
SYMBOL_LIST(X)
#undef X

/* Defines the emitter gen_`id`, which expands one of the `rules` that match `key`. */
#define SYMBOL_FOR(key, id, rules)                                            \
    bool gen_##id(Gen *g)                                                     \
    {                                                                         \
        return gen_derive_symbol(g, &gen_symbol_##id, (key));                 \
    }                                                                         \
    const GrammarSymbol gen_symbol_##id = {SYMBOL_##id, rules, COUNT(rules)}; \
    static_assert(COUNT(rules) <= 64)
#define SYMBOL(id, rules) SYMBOL_FOR(ANY_KEY, id, rules)

bool gen_derive_symbol(Gen *g, const GrammarSymbol *symbol, uint32_t key);
bool gen_expand_template(Gen *g, const char *text, Emitter *const *emitters);
#define EMIT(g, text, ...) gen_expand_template((g), (text), (Emitter *const[]){__VA_ARGS__ __VA_OPT__(, ) nullptr})

/* List kinds. A mutator can move an element between lists of the same kind. */
typedef enum ListId {
    LIST_SCHEMAS,
    LIST_TABLES,
    LIST_UPSTREAMS,
    LIST_COLUMNS,
    LIST_INDEX_COLUMNS,
    LIST_JOINS,
    LIST_CONJUNCTS,
    LIST_ROWS,
    LIST_WRITES,
    LIST_EVENTS,
    LIST_STANDALONE_JOBS,
    LIST_STEPS,
    LIST_LAST_WRITES,
    LIST_LAST_DROP,
    LIST_ITEMS,
    LIST_INDEXES,
    LIST_VIEWS,
    LIST_QUERIES,
    LIST_ROUNDS,
} ListId;

/* Runs `emitter` up to `max_count` times, continuing with probability `percent`. Each iteration has its own span, so
 * that a mutator can delete or duplicate it. Returns the number of iterations that applied. */
unsigned gen_repeat(Gen *g, ListId list_id, Emitter *emitter, unsigned percent, unsigned max_count);

/* Initializes g->first_rule. */
void gen_assign_rule_ids(Gen *g);
