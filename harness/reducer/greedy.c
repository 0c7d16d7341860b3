/* Tests every edit on the target and keeps each one that reproduces, until no edit does. Unlike the search in reduce.c
 * it assumes nothing about untested edits, and it works where the oracle has no prediction. */
#include "harness/base/cli.h"
#include "harness/base/fiber.h"
#include "harness/base/strutil.h"
#include "harness/reducer/reduce.h"
#include "harness/reducer/schema_edits.h"
#include "harness/reducer/slice.h"
#include "harness/reducer/splice.h"
#include "harness/reducer/syntax_edits.h"
#include "harness/script/sessions.h"
#include "sql/quote.h"

constexpr size_t MAX_VALUES_TRIED = 3;

/* What the oracle objects to in a script. */
typedef struct Objections {
    size_t rejection_count;
    Strings known_bugs;
} Objections;

typedef struct GreedySearch {
    Reducer *reducer;
    Arena arena, scratch;
    Script best;
    Objections objections; /* to `best` */
    Map seen;              /* the hashes of the scripts tried */
    size_t change_count;
} GreedySearch;

static Objections find_objections(Arena *a, const Reducer *reducer, const Script *script)
{
    OracleConfig config = reducer->configs[1];
    config.database = "rwconform";
    const Prediction *predictions = predict_script(a, script, config, KEEP_STANDALONE);
    Objections objections = {};
    for (const Prediction *p = predictions; p < predictions + script->records.len; p++) {
        objections.rejection_count += p->outcome == OUTCOME_REJECT;
        if (p->known_bug)
            strlist_add_unique(a, &objections.known_bugs, p->known_bug);
    }
    return objections;
}

static bool mark_seen(GreedySearch *s, const Script *script)
{
    char key[32];
    g_snprintf(key, sizeof key, "%" G_GINT64_MODIFIER "x", script_hash(script));
    if (map_get(&s->seen, key))
        return false;
    map_put(&s->arena, &s->seen, str_copy(&s->arena, key), s);
    return true;
}

/* Keeps `candidate` if it reproduces the failure, and adds no rejection or known bug. */
static bool try_script(GreedySearch *s, const Script *candidate)
{
    if (reducer_should_stop(s->reducer) || !candidate->records.len || !mark_seen(s, candidate))
        return false;
    g_auto(Arena) a = {};
    fiber_sleep(0);
    Objections objections = find_objections(&a, s->reducer, candidate);
    if (objections.rejection_count > s->objections.rejection_count
        || strlist_subtract(&a, &objections.known_bugs, &s->objections.known_bugs).len)
        return false;
    s->reducer->test_count++;
    if (!s->reducer->test(s->reducer->context, candidate))
        return false;
    /* Unchanged records are shared, because an INSERT can be long. */
    Script kept = copy_records(&s->arena, candidate);
    vec_each (record, &kept.records) {
        bool is_shared = false;
        vec_each (old, &s->best.records)
            is_shared |= old->step.sql == record->step.sql;
        record->step.sql = is_shared ? record->step.sql : str_copy(&s->arena, record->step.sql);
    }
    s->best = kept;
    s->objections = (Objections){objections.rejection_count, strlist_copy(&s->arena, &objections.known_bugs)};
    s->change_count++;
    return true;
}

static Script replace_statement(GreedySearch *s, size_t step, const char *sql)
{
    Script candidate = copy_records(&s->scratch, &s->best);
    candidate.records.items[step].step.sql = sql;
    return candidate;
}

static bool try_statements(GreedySearch *s, size_t step, Strings statements)
{
    vec_each (sql, &statements) {
        Script candidate = replace_statement(s, step, *sql);
        if (try_script(s, &candidate))
            return true;
    }
    return false;
}

static bool try_rewrites(GreedySearch *s, Rewrites rewrites)
{
    vec_each (rewrite, &rewrites)
        if (try_script(s, &rewrite->script))
            return true;
    return false;
}

/* Returns the statement with `node` replaced by each of its first values. */
static Strings list_value_edits(GreedySearch *s, size_t step, const Outline *outline, OutlineNode *node)
{
    Arena *a = &s->scratch;
    Strings statements = {};
    const char *query = format_value_query(a, outline, node);
    if (!query || step + 1 != s->best.records.len || reducer_should_stop(s->reducer))
        return statements;
    Script script = replace_statement(s, step, query);
    Strings cells = s->reducer->read_rows(s->reducer->context, a, &script);
    for (size_t i = 0; i + 1 < cells.len && statements.len < MAX_VALUES_TRIED; i += 2) {
        const char *value = cells.items[i] ? sql_quote_string(a, cells.items[i]) : "NULL";
        const char *constant = arena_printf(a, "CAST(%s AS %s)", value, cells.items[i + 1]);
        vec_push(a, &statements, apply_splice(a, outline->sql, (Splice){node->first, node->end, constant}));
    }
    return statements;
}

typedef enum SyntaxPass { PASS_STRUCTURE, PASS_EXPRESSIONS, PASS_VALUES } SyntaxPass;

static void run_syntax_pass(GreedySearch *s, size_t step, SyntaxPass pass)
{
    for (size_t i = 0; !reducer_should_stop(s->reducer);) {
        arena_reset(&s->scratch);
        Outline outline = outline_parse(&s->scratch, s->best.records.items[step].step.sql);
        for (;; i++) {
            if (i >= outline.nodes.len)
                return;
            OutlineNode *node = outline.nodes.items[i];
            if ((node->kind == OUTLINE_EXPRESSION) == (pass != PASS_STRUCTURE)
                && try_statements(s, step,
                                  pass == PASS_VALUES ? list_value_edits(s, step, &outline, node)
                                                      : list_syntax_edits(&s->scratch, &outline, node)))
                break;
        }
    }
}

static void shrink_statement(GreedySearch *s, size_t step)
{
    for (size_t before = SIZE_MAX; before != s->change_count;) {
        before = s->change_count;
        run_syntax_pass(s, step, PASS_STRUCTURE);
        run_syntax_pass(s, step, PASS_EXPRESSIONS);
    }
}

/* Deletes each half of the statements, then each quarter, down to single statements. */
static void remove_statements(GreedySearch *s)
{
    for (size_t size = MAX(s->best.records.len / 2, 1); size; size /= 2)
        for (size_t end = s->best.records.len; end >= size; end = MIN(end - size, s->best.records.len)) {
            arena_reset(&s->scratch);
            bool *is_removed = arena_array(&s->scratch, bool, s->best.records.len);
            memset(is_removed + end - size, true, size);
            size_t subject = find_subject(&s->best, nullptr);
            if (subject != SIZE_MAX)
                is_removed[subject] = false;
            Script candidate = remove_records(&s->scratch, &s->best, is_removed);
            try_script(s, &candidate);
        }
}

static void try_slice(GreedySearch *s)
{
    Script slice = slice_script(&s->scratch, &s->best, find_subject(&s->best, nullptr));
    try_script(s, &slice);
}

static void simplify_schema(GreedySearch *s)
{
    Arena *a = &s->scratch;
    Script narrowed = delete_unused_columns(a, &s->best);
    try_script(s, &narrowed);
    for (size_t step = s->best.records.len; step-- > 0;)
        while (try_rewrites(s, list_constraint_rewrites(a, &s->best, step))
               || try_rewrites(s, list_column_rewrites(a, &s->best, step)))
            continue;
    while (try_rewrites(s, list_type_rewrites(a, &s->best)))
        continue;
}

static void reduce_all_statements(GreedySearch *s)
{
    try_slice(s);
    remove_statements(s);
    for (size_t step = s->best.records.len; step-- > 0;)
        shrink_statement(s, step);
    simplify_schema(s);
    if (s->reducer->read_rows)
        run_syntax_pass(s, s->best.records.len - 1, PASS_VALUES);
}

Script reduce_greedily(Arena *a, Reducer *reducer, const Script *script, ReduceScope scope)
{
    GreedySearch s = {.reducer = reducer, .best = *script};
    s.objections = find_objections(&s.arena, reducer, script);
    mark_seen(&s, script);
    size_t subject = find_subject(script, nullptr);
    if (subject != SIZE_MAX)
        shrink_statement(&s, subject);
    for (size_t step = script->records.len; scope == REDUCE_QUERIES && step-- > 0;)
        if (step != subject)
            shrink_statement(&s, step);
    for (size_t before = SIZE_MAX; scope == REDUCE_EVERYTHING && before != s.change_count;) {
        before = s.change_count;
        reduce_all_statements(&s);
    }
    Script result = script_copy(a, &s.best);
    arena_free(&s.arena);
    arena_free(&s.scratch);
    return result;
}
