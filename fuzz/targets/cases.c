/* Fuzz target: generates and predicts a case. Each input tests one rewrite; two would halve throughput. */
#include "fuzz/targets/target.h"

#include "common/strutil.h"
#include "fuzz/targets/rewrites.h"
#include "harness/script/sessions.h"
#include "sql/keywords.h"
#include "sql/quote.h"

typedef enum Rewrite { REVERSE_EDGES, REPEAT_EDGE, ADD_UNUSED_CTE, CHANGE_NAMES } Rewrite;

typedef struct CaseCheck {
    FuzzIteration *iteration;
    const Case *script;
    OracleConfig config;
    Prediction *predictions; /* one per step */
    const char *table;       /* quoted name of a table known to exist, or null */
} CaseCheck;

/* Returns the distinct edges of `p` without name prefixes, sorted and joined. */
static const char *format_edges(Arena *a, const Prediction *p)
{
    Strings edges = {};
    vec_each (edge, &p->order)
        strlist_add_unique(a, &edges, strip_name_prefixes(a, arena_printf(a, "%s -> %s", edge->before, edge->after)));
    strlist_sort(&edges);
    return strlist_join(a, &edges, "\n");
}

/* Returns the first differing field, or null. Syntax error messages quote the SQL, so they are not compared. */
static const char *find_difference(Arena *a, const Prediction *old, const Prediction *new, bool compare_message)
{
    if (old->outcome != new->outcome)
        return "outcome";
    unsigned unpredicted = old->unpredicted | new->unpredicted;
    if (old->outcome == OUTCOME_REJECT && compare_message && !(unpredicted & UNPREDICTED_MESSAGE)
        && !str_contains(old->message, "sql parser error"))
        return strcmp(old->message, strip_name_prefixes(a, new->message)) == 0 ? nullptr : "message";
    if (old->outcome != OUTCOME_ACCEPT)
        return nullptr;
    if (!(unpredicted & UNPREDICTED_ORDER) && strcmp(format_edges(a, old), format_edges(a, new)) != 0)
        return "order";
    if (!(unpredicted & UNPREDICTED_FLAGS) && old->flags != new->flags)
        return "flags";
    return !(unpredicted & UNPREDICTED_NOTICES) && old->notices.len != new->notices.len ? "notices" : nullptr;
}

static void compare_predictions(CaseCheck *check, Rewrite rewrite, size_t step, const char *sql,
                                const Prediction *prediction)
{
    static const char *const DESCRIPTIONS[] = {"reversing the edges", "repeating an edge", "adding an unused CTE",
                                               "renaming relations"};
    /* The error names the first invalid edge, so the message depends on edge order. */
    const char *field =
        find_difference(check->iteration->arena, &check->predictions[step], prediction, rewrite != REVERSE_EDGES);
    if (field)
        fuzz_fail(check->iteration, "%s changes the %s\nbefore: %s\nafter: %s", DESCRIPTIONS[rewrite], field,
                  check->script->steps.items[step].sql, sql);
}

/* Predicts `sql` in place of `step`. A standalone statement has no effect, since a run drops its object at once. */
static Prediction predict_sql(Sessions *model, Arena *a, Step step, const char *sql)
{
    step.sql = sql;
    return sessions_predict(model, a, &step, step.role != STEP_STANDALONE);
}

/* Only standalone statements are rewritten, because they do not change the catalog. */
static void check_rewrite(CaseCheck *check, Sessions *model, Rewrite rewrite, size_t step, const char *sql)
{
    Arena *a = check->iteration->arena;
    const StatementInfo *info = &check->predictions[step].statement;
    const char *changed = nullptr;
    if (rewrite == REVERSE_EDGES && info->has_order)
        changed = reverse_fixed_edges(a, sql);
    else if (rewrite == REPEAT_EDGE && info->has_order)
        changed = repeat_fixed_edge(a, sql);
    else if (rewrite == ADD_UNUSED_CTE && info->query_end)
        /* Even an unused CTE is a dependency, which could close a cycle through a sink into a table. */
        changed = add_unused_cte(a, sql, info->query_start, info->object == OBJECT_MVIEW ? check->table : nullptr);
    if (changed) {
        Prediction repeated = predict_sql(model, a, check->script->steps.items[step], changed);
        compare_predictions(check, rewrite, step, changed, &repeated);
    }
}

static bool is_accepted_create(const Prediction *p)
{
    return p->outcome == OUTCOME_ACCEPT && p->statement.kind == STATEMENT_CREATE && p->statement.name;
}

static void track_table(CaseCheck *check, const Step *step, const Prediction *p)
{
    if (p->statement.kind == STATEMENT_ALTER || p->statement.kind == STATEMENT_DROP)
        check->table = nullptr;
    else if (is_accepted_create(p) && p->statement.object == OBJECT_TABLE && step->role == STEP_SETUP
             && !step->other_database)
        check->table = sql_quote_name(check->iteration->arena, p->statement.schema, p->statement.name);
}

/* `gen` writes a case to a file, from which `check` must read the same statements. */
static void check_round_trip(FuzzIteration *t, const char *sql)
{
    const char *file = arena_printf(t->arena, "-- a case\n/* its last step */ %s;\n", sql);
    Splitter splitter = {.text = file, .len = strlen(file)};
    StatementSpan span;
    size_t len = strlen(sql);
    while (len && sql[len - 1] == ' ')
        len--;
    if (!split_next_statement(&splitter, &span) || span.len != len || span.line != 2
        || split_next_statement(&splitter, &span))
        fuzz_fail(t, "a step does not read back from a file as one statement\n%s", sql);
}

static void predict_case(CaseCheck *check, Rewrite rewrite)
{
    FuzzIteration *t = check->iteration;
    Sessions model = sessions_create(t->arena, check->config);
    bool rewritten = false;
    for (size_t i = 0; i < check->script->steps.len; i++) {
        const Step *step = &check->script->steps.items[i];
        const char *sql = expand_placeholders(t->arena, step->sql, model.database, MODEL_KAFKA);
        const Prediction *p = &check->predictions[i];
        check->predictions[i] = predict_sql(&model, t->arena, *step, sql);
        fuzz_record_prediction(t, sql, strlen(sql), p, step->role != STEP_SETUP);
        if (p->parse_failed)
            fuzz_fail(t, "the generator's SQL is not understood\n%s\n%s", p->reason, sql);
        if (step->role == STEP_STANDALONE && !rewritten) {
            check_rewrite(check, &model, rewrite, i, sql);
            rewritten = true;
        }
        track_table(check, step, p);
        if (i + 1 == check->script->steps.len)
            check_round_trip(t, sql);
    }
    sessions_close(&model);
}

/* Predicts the case again with every second created relation renamed. A relation whose name is a keyword is not
 * renamed, because token replacement cannot distinguish the two. */
static void rename_relations(CaseCheck *check)
{
    Arena *a = check->iteration->arena;
    Map names = {};
    bool toggle = false;
    for (const Prediction *p = check->predictions; p < check->predictions + check->script->steps.len; p++)
        if (is_accepted_create(p) && p->statement.object != OBJECT_SCHEMA
            && !is_query_keyword(&(Token){.kind = TOKEN_WORD, .value = p->statement.name}) && (toggle = !toggle))
            map_put(a, &names, p->statement.name, &names);

    Sessions model = sessions_create(a, check->config);
    for (size_t i = 0; i < check->script->steps.len; i++) {
        const Step *step = &check->script->steps.items[i];
        const char *sql = add_name_prefixes(a, expand_placeholders(a, step->sql, model.database, MODEL_KAFKA), &names);
        Prediction repeated = predict_sql(&model, a, *step, sql);
        compare_predictions(check, CHANGE_NAMES, i, sql, &repeated);
    }
    sessions_close(&model);
}

/* The first two bytes, which the generator uses only to select a feature set, also select the rewrite, the license and,
 * for one input in eight, another release or a debug build. A mutant thus inherits them, and its coverage reflects only
 * the mutation. */
void fuzz_cases(FuzzIteration *t, Bytes input)
{
    static const char *const LICENSES[] = {"", "", "no licence key is set", nullptr};
    unsigned first = input.len > 0 ? input.data[0] : 0, second = input.len > 1 ? input.data[1] : 0;
    Rewrite rewrite = first % 8 == 7 ? CHANGE_NAMES : first % 8 % CHANGE_NAMES;
    GeneratedCase generated =
        generate_case(t->arena, choices_from_bytes(input.data, input.len),
                      (GeneratorConfig){.features = FEATURES_ALL, .rule_counts = t->counters->grammar_rules});
    CaseCheck check = {
        .iteration = t,
        .script = &generated.script,
        .config = {.database = "dev",
                   .release = second >= 224 ? second % RELEASE_COUNT : RELEASE_NEWEST,
                   .debug_assertions = second >= 240,
                   .license_error = LICENSES[first / 64]},
        .predictions = arena_array(t->arena, Prediction, generated.script.steps.len),
    };
    predict_case(&check, rewrite);
    vec_each (use, &generated.uses)
        if (use->step < generated.script.steps.len)
            signals_add_use(&t->signals, *use, &check.predictions[use->step]);
    if (rewrite == CHANGE_NAMES)
        rename_relations(&check);
}
