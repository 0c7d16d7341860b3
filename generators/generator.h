/* Generates a case from a choice stream. A pure function: no I/O, no globals, identical output on every platform. */
#pragma once

#include "common/case.h"
#include "generators/features.h"

/* One byte is one choice, and zero is the simplest. A fuzzer's input is such a stream, padded with zeros. */
typedef struct Choices {
    const uint8_t *bytes;
    size_t len;
    uint64_t state;      /* PRNG state for the random choices after `bytes` */
    size_t random_count; /* number of random choices */
    bool uniform;        /* random choices sometimes ignore the rule weights */
} Choices;

[[nodiscard]] Choices choices_from_seed(uint64_t seed, uint64_t case_number);
[[nodiscard]] Choices choices_from_bytes(const uint8_t *bytes, size_t len);

/* For a mutator: `bytes`, then `count` random choices that favor rare rules (the first one always does). */
[[nodiscard]] Choices choices_from_prefix(const uint8_t *bytes, size_t len, uint64_t seed, size_t count);

/* The choices that one expansion of a grammar symbol consumed, including nested symbols. */
typedef struct ChoiceSpan {
    uint32_t start, end;
    uint16_t symbol; /* equal for interchangeable spans */
    bool is_element; /* a list element with its continuation choice, or the choice that ends the list */
} ChoiceSpan;

/* One use of a grammar rule. */
typedef struct RuleUse {
    uint32_t step; /* the first step that it emitted to */
    uint16_t rule;
    uint16_t key; /* 1-based column type or relation kind that it was used for; 0 if not a single one */
} RuleUse;

typedef struct GeneratorConfig {
    Features features;     /* the features that a case may use */
    uint64_t *rule_counts; /* grammar_count_rules() counters to increment, or null; also enables `uses` */
    bool record;           /* populate GeneratedCase's `choices` and `spans` */
} GeneratorConfig;

typedef struct GeneratedCase {
    Case script;
    Features features;     /* the features enabled in this case */
    bool is_lifecycle;     /* a lifecycle test */
    bool is_workload;      /* a concurrent workload */
    bool is_query_test;    /* a query test: many views and batch queries on shared rows */
    Vec(uint8_t) choices;  /* replaying these bytes reproduces the case */
    Vec(ChoiceSpan) spans; /* sorted by `start`, outer before inner */
    Vec(RuleUse) uses;
} GeneratedCase;

/* Everything in the result is allocated in `a`. */
[[nodiscard]] GeneratedCase generate_case(Arena *a, Choices choices, GeneratorConfig config);

/* The rules of all symbols, with names such as `order.fixed`. */
[[nodiscard]] unsigned grammar_count_rules(void);
[[nodiscard]] const char *grammar_get_rule_name(unsigned rule);
