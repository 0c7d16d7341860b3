/* The generator's state for one case, and the functions that the grammar files share. */
#pragma once

#include "common/text.h"
#include "generators/engine/grammar.h"
#include "generators/engine/model.h"
#include "generators/generator.h"

constexpr unsigned MAX_FIELDS = 128;
constexpr unsigned MAX_CTES = 4;

/* The columns that a query's FROM clause puts in scope. */
typedef struct GenScope {
    GenColumn *fields; /* capacity MAX_FIELDS */
    unsigned len;
    unsigned left, right; /* start indexes of the current join's two sides */
    Types types;
} GenScope;

typedef struct GenQuery {
    const GenColumns *expected; /* the required output types, or null */
    GenColumns out;
    GenColumns keys; /* GROUP BY keys */
    GenScope scope;
    Features flags;                /* F_OUTERMOST and F_ANY_COLUMNS */
    const GenColumn *plain_column; /* set if the current select item is a bare column */
    const GenRelation *last_input; /* the last FROM item, if it is a plain relation */
    bool has_where;                /* WHERE has been emitted */
} GenQuery;

/* A relation that a template references, with columns that are fixed for the whole template. */
typedef struct Operand {
    GenRelation *relation;
    const GenColumn *key, *value, *any;
} Operand;

/* State of the current statement. Restored when a rule is rolled back, and cleared when the statement ends. */
typedef struct GenStatement {
    GenRelation *created;     /* the relation that it creates */
    GenRelation *first_input; /* the relation that its query should read first, or null */
    GenRelation *sink_table;  /* the table that a sink should write to, or null */
    RelationSet scans, deps;
    RelationSet excluded; /* relations that it must not read */
    Features disabled;
    Features used_features; /* those that its rules and its inlined views require */
    unsigned alias_count, output_count, inner_join_count;
    unsigned pivot_row;   /* of a typed query: the stored row from which most of its constants come */
    bool needs_two_scans; /* a backfill order needs two relations */
    bool expects_error;   /* it is intentionally invalid */
} GenStatement;

struct Gen {
    Arena *arena;
    Choices choices;
    size_t choice_index; /* number of choices consumed */
    GeneratorConfig config;
    GeneratedCase result;
    uint16_t first_rule[SYMBOL_COUNT]; /* the id of each symbol's first rule */
    Features features;                 /* the case's features, and context flags that span statements */

    Text sql;  /* the current statement */
    Step step; /* its role, connection and database */
    GenStatement stmt;
    unsigned budget;        /* remaining number of joins and subqueries */
    unsigned nesting;       /* depth of the current expression */
    ColumnType type;        /* of the current expression or literal */
    const GenColumn *field; /* the last column emitted */
    GenQuery *query;
    GenRelation *ctes[MAX_CTES];
    unsigned cte_count;
    Operand x, y, target;
    GenKind stated_kind;     /* the kind that statements give for the target; may be wrong on purpose */
    GenKind job_kind;        /* the kind of the job whose name is being emitted */
    GenRelation *name_owner; /* the relation whose name is being emitted */

    GenRelation *relations[MAX_RELATIONS];
    unsigned relation_count, name_counter;
    RelationSet existing, by_kind[KIND_CTE];
    const char *schemas[MAX_SCHEMAS]; /* null for one that does not exist */
    unsigned default_schema;          /* the first schema of the search path; `public` follows it */
    GenRelation *main_job;            /* the job under test in a lifecycle test */
    bool has_large_table;             /* a table has too many rows for a throttled backfill */
    unsigned write_round;             /* of a query test: the rounds of writes so far */
    bool needs_arrangement;           /* of a query test: snapshot backfill is off, so a refresh view is rejected */
};

/* choices.c */
unsigned gen_pick_index(Gen *g, unsigned n);
bool gen_flip_coin(Gen *g, unsigned percent);
/* Returns the index of one set bit of `bits`, which must be nonzero. */
unsigned gen_pick_bit(Gen *g, uint64_t bits);
/* Runs `emitter` on a random stream seeded by two choices. For output that consumes many choices but affects little,
 * such as row values, which would otherwise fill a fuzzer's input. */
bool gen_with_substream(Gen *g, Emitter *emitter);
/* Returns the index of one of `candidates`, whose weights sum to `total_weight`. */
unsigned gen_pick_rule(Gen *g, const Rule *rules, uint64_t candidates, unsigned total_weight);
uint64_t gen_mix_bits(uint64_t x);

/* grammar.c */
bool gen_is_enabled(const Gen *g, Features features);
bool gen_append(Gen *g, const char *text);
/* Appends the current statement, if any, to the script as a step. */
Emitter gen_end_statement;
/* Runs `emitter` with `features` (features or context flags) disabled. */
bool gen_without_features(Gen *g, Features features, Emitter *emitter);

/* catalog.c */
RelationSet gen_get_relations(const Gen *g, Kinds kinds);
GenRelation *gen_pick_relation(Gen *g, RelationSet candidates);  /* null if there is none */
RelationSet gen_get_dependents(const Gen *g, RelationSet roots); /* transitive */
GenRelation *gen_pick_upstream(Gen *g, Kinds kinds);
void gen_record_read(Gen *g, const GenRelation *r);
void gen_commit_relation(Gen *g);

/* names.c */
bool gen_declare_relation(Gen *g, GenKind kind); /* sets g->stmt.created and emits its name */
const char *gen_allocate_name(Gen *g, GenKind kind);
bool gen_relation_name(Gen *g, GenRelation *r);
const char *gen_get_kind_sql(GenKind kind);
const char *gen_allocate_alias(Gen *g);
const char *gen_pick_column_name(const GenColumns *columns, bool stored);
bool gen_column_names(Gen *g, const GenColumns *columns);
bool gen_has_column(const GenColumns *columns, const char *name);

/* operands.c */
bool gen_expand_operand(Gen *g, const char **text);
Operand gen_make_operand(Gen *g, GenRelation *r);
bool gen_with_operands(Gen *g, Emitter *emitter);

/* types.c */
ColumnType gen_pick_type(Gen *g, GenKind owner);
Emitter gen_type_name, gen_literal, gen_boundary_literal, gen_typed_literal, gen_nullable_literal;
Emitter gen_varied_literal, gen_extreme_literal;
bool gen_with_type(Gen *g, ColumnType type, Emitter *emitter);

/* scope.c */
const GenColumn *gen_pick_column(Gen *g, const GenColumn *columns, unsigned len, Types types, unsigned excluded_traits);
void gen_add_to_scope(Gen *g, const char *table, const GenColumns *columns);
bool gen_field(Gen *g, const GenColumn *field); /* false for null; sets g->type */
bool gen_field_of_type(Gen *g, Types types);
Emitter gen_typed_field, gen_key_field, gen_int_field, gen_same_field;
/* Runs `emitter` with `query` as the current query. */
bool gen_with_query(Gen *g, GenQuery *query, Emitter *emitter);
/* Runs `emitter` as a query with its own scope. `out` may be null. */
bool gen_with_scope(Gen *g, const GenColumns *expected, Features flags, Emitter *emitter, GenColumns *out);
bool gen_subquery(Gen *g, const GenColumns *expected, GenColumns *out);

/* Emitters other than symbols that the grammar files share. */
Emitter gen_schema, gen_view, gen_datagen_options, gen_kafka_options; /* schema.c */
Emitter gen_values, gen_union_all;                                    /* query.c */
Emitter gen_where, gen_where_or_and, gen_comparison;                  /* filter.c */
Emitter gen_statement_query, gen_stored_query, gen_sink_into, gen_sink_from, gen_standalone_job,
    gen_lifecycle_job;                 /* job.c */
Emitter gen_expect_error;              /* options.c: sets g->stmt.expects_error */
Emitter gen_sample_cte;                /* rare_queries.c */
Emitter gen_load_rows, gen_write_rows; /* rows.c */
Emitter gen_standalone_jobs;           /* script.c */
Emitter gen_lifecycle_test;            /* lifecycle.c */

/* failures.c */
/* Sometimes appends a step that waits for `phase` and injects a failure, while the following steps run. */
bool gen_failure(Gen *g, FaultPhase phase);

/* queries/expression.c: `*text` points just past the backtick. */
bool gen_expand_argument(Gen *g, const char **text);

/* queries/query_test.c */
Emitter gen_query_test;
Emitter gen_typed_stored_query; /* sets the columns of g->stmt.created */

/* statements.c */
/* Runs `emitter` with `target` as $t. Returns false if `target` is null. */
bool gen_with_target(Gen *g, GenRelation *target, Emitter *emitter);
Emitter gen_statement_on_any, gen_target_name;
bool gen_is_kind_correct(const Gen *g);
