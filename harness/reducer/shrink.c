#include "harness/reducer/shrink.h"

#include "harness/base/fiber.h"
#include "harness/base/strutil.h"
#include "harness/executor/objects.h"
#include "harness/finding/signature.h"
#include "harness/reducer/edits.h"
#include "harness/reducer/rewrites.h"
#include "harness/script/sessions.h"
#include "sql/header.h"

static const char WHOLE_STEP[] = "(step)";
static const char BUG_PREFIX[] = "known bug ";
static const char RELEASE_DIFFERENCE[] = "known bug of a difference between the releases";

static Strings build_list(Arena *a, const char *item)
{
    return (Strings){arena_copy(a, (const void *)&item, sizeof item), 1, 1};
}

static void open_oracle(const Shrinker *s, Sessions *sessions, Arena *a, const Script *script, size_t release)
{
    OracleConfig config = s->reducer->configs[release > 0];
    config.database = "rwconform";
    sessions_open(sessions, a, script, config);
}

static StepOutcome get_step_outcome(Arena *a, const Prediction *p, const char *sql)
{
    const char *text = p->outcome == OUTCOME_REJECT ? p->message : p->reason;
    return (StepOutcome){p->outcome, p->outcome == OUTCOME_ACCEPT ? "" : build_message_template(a, text, sql)};
}

/* An unknown step may become accepted, but not rejected or unknown for another reason, such as invalid syntax. */
static bool has_same_outcome(const Shrinker *s, Arena *a, size_t release, const Record *record, const Prediction *p)
{
    const StepOutcome *original = &s->outcomes[release].items[record->line];
    if (p->outcome == OUTCOME_ACCEPT)
        return original->outcome != OUTCOME_REJECT
               || (s->reducer->last_may_pass && record->line + 1 == s->outcomes[release].len);
    return p->outcome == original->outcome
           && g_strcmp0(original->template, get_step_outcome(a, p, record->step.sql).template) == 0;
}

static void add_features(Arena *a, Strings *features, const Record *record, const Prediction *p, bool last)
{
    const StatementInfo *info = &p->statement;
    Strings step_features = {};
    add_operators(a, &step_features, info);
    vec_push(a, &step_features, statement_parse(a, record->step.sql).kind);
    const struct {
        bool present;
        const char *name;
    } properties[] = {{info->has_order, "an order"},
                      {info->has_refresh, "a refresh option"},
                      {p->order.len, "edges"},
                      {p->order.len > 1, "several edges"},
                      {info->is_deterministic, "deterministic"},
                      {p->notices.len, "notices"},
                      {p->outcome == OUTCOME_REJECT, "a rejection"},
                      {record->step.connection, "connections"}};
    for (size_t i = 0; i < COUNT(properties); i++)
        if (properties[i].present)
            vec_push(a, &step_features, properties[i].name);
    vec_each (feature, &step_features) {
        strlist_add_unique(a, features, *feature);
        if (last)
            strlist_add_unique(a, features, arena_printf(a, "last: %s", *feature));
    }
    if (p->known_bug)
        strlist_add_unique(a, features, arena_printf(a, "%s%s", BUG_PREFIX, p->known_bug));
}

/* Serializes the fields of `p`, other than the outcome, that can differ between two releases. */
static const char *format_details(Arena *a, const Prediction *p)
{
    Strings parts = p->notices;
    parts.cap = 0;
    vec_each (edge, &p->order)
        vec_push(a, &parts, arena_printf(a, "%s>%s", edge->before, edge->after));
    return arena_printf(a, "%x %s", p->flags, strlist_join(a, &parts, " "));
}

/* Validates `d` with the oracle and sets its features. If `is_original`, also records the baseline outcomes. */
static bool validate_candidate(Shrinker *s, Arena *a, ReduceCandidate *d, bool is_original)
{
    d->features = (Strings){};
    const char *last_details[2] = {"", ""};
    const OracleConfig *configs = s->reducer->configs;
    bool kept = true,
         has_two_releases =
             configs[0].release != configs[1].release
             || memcmp(&configs[0].inverted_behaviors, &configs[1].inverted_behaviors, sizeof(Bitset)) != 0;
    for (size_t release = 0; release <= has_two_releases && kept; release++) {
        Sessions sessions;
        open_oracle(s, &sessions, a, &d->script, release);
        for (size_t i = 0; i < d->script.records.len && kept; i++) {
            const Record *record = &d->script.records.items[i];
            Prediction p = sessions_predict(&sessions, a, &record->step, true);
            bool last = s->reducer->keep_last && i + 1 == d->script.records.len;
            if (is_original)
                vec_push(s->arena, &s->outcomes[release], get_step_outcome(s->arena, &p, record->step.sql));
            kept = has_same_outcome(s, a, release, record, &p);
            add_features(a, &d->features, record, &p, last);
            last_details[release] = last ? format_details(a, &p) : "";
        }
        sessions_close(&sessions);
    }
    if (has_two_releases && !g_str_equal(last_details[0], last_details[1]))
        strlist_add_unique(a, &d->features, RELEASE_DIFFERENCE);
    d->features = strlist_copy(a, &d->features);
    return kept;
}

ReduceCandidate shrinker_start(Shrinker *s, const Script *script)
{
    ReduceCandidate d = {.script = script_copy(s->arena, script)};
    for (size_t i = 0; i < d.script.records.len; i++)
        d.script.records.items[i].line = i;
    validate_candidate(s, s->arena, &d, true);
    return d;
}

static const char *find_lost_known_bug(const ReduceCandidate *d)
{
    vec_each (feature, &d->lost)
        if (g_str_has_prefix(*feature, BUG_PREFIX))
            return *feature;
    return nullptr;
}

void shrinker_exclude(Shrinker *s, const ReduceCandidate *failed)
{
    ReduceCandidate exclusion = *failed;
    /* A known bug is not assumed to be required in this way: the script can trigger one beside the failure. */
    if (strlist_contains(&failed->lost, RELEASE_DIFFERENCE))
        exclusion.lost = build_list(s->arena, RELEASE_DIFFERENCE);
    if (strlist_contains(&failed->removed, WHOLE_STEP))
        exclusion.removed = build_list(s->arena, WHOLE_STEP);
    vec_push(s->arena, &s->failures, exclusion);
}

static bool is_superset(Arena *a, const Strings *whole, const Strings *part)
{
    return part->len && part->len <= whole->len && !strlist_subtract(a, part, whole).len;
}

static bool is_excluded(const Shrinker *s, Arena *a, const ReduceCandidate *d)
{
    /* An edit can fail for reasons other than its lost features, so it does not exclude a multi-step change. */
    vec_each (failure, &s->failures)
        if (((d->origin != SIZE_MAX || failure->origin == SIZE_MAX) && is_superset(a, &d->lost, &failure->lost))
            || (failure->origin == d->origin && is_superset(a, &d->removed, &failure->removed)))
            return true;
    if (!s->conservative)
        return false;
    bool lost_last = vec_last(&d->script.records).line + 1 < s->outcomes[0].len;
    return find_lost_known_bug(d)
           || (!s->reducer->keep_last && (lost_last || strlist_contains(&d->lost, "a refresh option")));
}

typedef struct ShrinkPass {
    Shrinker *shrinker;
    Arena scratch;
    ReduceCandidate current;
    CandidateChain chain;
} ShrinkPass;

static ReduceCandidate copy_candidate(ShrinkPass *d, size_t step)
{
    const Script *script = &d->current.script;
    return (ReduceCandidate){copy_records(&d->scratch, script), .origin = script->records.items[step].line};
}

/* A failure without a distinctive message is indistinguishable from one that a newly added operator causes. */
static bool may_add_failure(ShrinkPass *d, const ReduceCandidate *next)
{
    Strings gained = strlist_subtract(&d->scratch, &next->features, &d->current.features);
    bool is_distinctive = d->shrinker->reducer->keep_last || d->shrinker->reducer->has_specific_message;
    vec_each (feature, &gained)
        if (g_str_has_prefix(*feature, BUG_PREFIX) || (!is_distinctive && g_ascii_isupper(**feature)))
            return true;
    return false;
}

static bool try_candidate(ShrinkPass *d, ReduceCandidate next)
{
    Shrinker *s = d->shrinker;
    bool valid = next.script.records.len && !is_excluded(s, &d->scratch, &next)
                 && validate_candidate(s, &d->scratch, &next, false);
    if (valid)
        next.lost = strlist_subtract(&d->scratch, &d->current.features, &next.features);
    if (!valid || is_excluded(s, &d->scratch, &next) || may_add_failure(d, &next))
        return false;
    /* Unchanged SQL strings are shared with the previous candidate. */
    ReduceCandidate kept = {copy_records(s->arena, &next.script), strlist_copy(s->arena, &next.features), next.origin,
                            strlist_copy(s->arena, &next.removed), strlist_copy(s->arena, &next.lost)};
    for (size_t i = 0, old = 0; i < kept.script.records.len; i++) {
        Record *record = &kept.script.records.items[i];
        while (d->current.script.records.items[old].line < record->line)
            old++;
        if (record->step.sql != d->current.script.records.items[old].step.sql)
            *record = record_copy(s->arena, record);
    }
    d->current = kept;
    vec_push(s->arena, &d->chain, kept);
    return true;
}

static void add_tokens(Arena *a, Strings *values, const LexResult *lexed, size_t from, size_t to)
{
    for (size_t i = from; i < to; i++)
        vec_push(a, values, lexed->tokens.items[i].value);
}

static bool has_unknown_outcome(const ShrinkPass *d, const Record *record)
{
    return d->shrinker->outcomes[0].items[record->line].outcome == OUTCOME_UNKNOWN;
}

/* The oracle cannot detect that a step with an unknown outcome references a removed relation. */
static bool is_used_by_unknown_step(ShrinkPass *d, size_t step, size_t after)
{
    const char *name = parse_created_name(&d->scratch, d->current.script.records.items[step].step.sql);
    for (size_t i = after; name && i < d->current.script.records.len; i++) {
        const Record *later = &d->current.script.records.items[i];
        Statement statement =
            has_unknown_outcome(d, later) ? statement_parse(&d->scratch, later->step.sql) : (Statement){};
        if (statement.kind && statement_references(&statement, name))
            return true;
    }
    return false;
}

static bool remove_range(ShrinkPass *d, size_t first, size_t count)
{
    arena_reset(&d->scratch);
    ReduceCandidate next = copy_candidate(d, first);
    size_t first_line = next.origin;
    for (size_t i = first + count; i-- > first;) {
        const Record *record = &next.script.records.items[i];
        LexResult lexed = lex_sql(&d->scratch, record->step.sql, strlen(record->step.sql));
        next.origin = record->line;
        next.removed = build_list(&d->scratch, WHOLE_STEP);
        add_tokens(&d->scratch, &next.removed, &lexed, 0, lexed.tokens.len - 1);
        if (is_excluded(d->shrinker, &d->scratch, &next) || is_used_by_unknown_step(d, i, first + count))
            return false;
        vec_remove(&next.script.records, i);
    }
    /* Failing to remove a range of steps does not exclude removing any single one. */
    if (count > 1) {
        next.origin = SIZE_MAX;
        next.removed = build_list(&d->scratch, arena_printf(&d->scratch, "%zu from %zu", count, first_line));
    }
    return try_candidate(d, next);
}

static void remove_steps(ShrinkPass *d)
{
    size_t kept = d->shrinker->reducer->keep_last;
    /* Remove ranges only from long scripts. */
    for (size_t count = d->current.script.records.len / 2; count; count /= 2) {
        if (count > 1 && d->current.script.records.len < 64)
            continue;
        for (size_t end = d->current.script.records.len - kept; end >= count; end -= count)
            remove_range(d, end - count, count);
    }
    arena_reset(&d->scratch);
    ReduceCandidate next = copy_candidate(d, 0);
    vec_each (record, &next.script.records)
        record->step.connection = 0;
    next.origin = SIZE_MAX;
    next.removed = build_list(&d->scratch, "connections");
    if (strlist_contains(&d->current.features, "connections"))
        try_candidate(d, next);
}

static bool is_written_later(ShrinkPass *d, size_t step)
{
    const char *name = parse_created_name(&d->scratch, d->current.script.records.items[step].step.sql);
    for (size_t i = step + 1; name && i < d->current.script.records.len; i++) {
        Statement statement = statement_parse(&d->scratch, d->current.script.records.items[i].step.sql);
        if (statement_starts_with(&statement, "insert") && statement_references(&statement, name))
            return true;
    }
    return false;
}

static bool changes_columns(const LexResult *lexed, const Edit *edit)
{
    const Token *first = &lexed->tokens.items[edit->from];
    if (!token_is_any_of(first, "with primary append default watermark on not")
        && !(token_is(first, ",") && token_is_any_of(first + 1, "primary watermark")))
        return true;
    for (first++; first < lexed->tokens.items + edit->to; first = skip_group(first))
        if (token_is(first, ","))
            return true;
    return false;
}

/* Applies the first valid edit of `step` that saves at most `*max_saved` bytes. */
static bool edit_step(ShrinkPass *d, Sessions *before, size_t step, long *max_saved)
{
    g_auto(Arena) a = {};
    Record record = d->current.script.records.items[step];
    const char *sql = record.step.sql;
    LexResult lexed = lex_sql(&a, sql, strlen(sql));
    Strings queries = build_simple_queries(&a, &d->current.script, step);
    Edits edits = list_edits(&a, sql, &lexed, &queries);
    const char *kind = statement_parse(&a, sql).kind;
    /* The oracle does not validate rows or values. */
    bool validated =
        !has_unknown_outcome(d, &record)
        && (g_str_has_prefix(kind, "create") || g_str_equal(kind, "explain") || g_str_equal(kind, "select"));
    /* A column of a table with rows can be removed only together with its values. */
    bool keep_columns = is_written_later(d, step);
    vec_each (edit, &edits) {
        if (edit->saved_bytes > *max_saved || !(validated || edit->safe)
            || (keep_columns && changes_columns(&lexed, edit)))
            continue;
        arena_reset(&d->scratch);
        record.step.sql = edit_apply(&d->scratch, sql, &lexed, edit);
        if (strlen(record.step.sql) >= strlen(sql) || !*record.step.sql)
            continue;
        Prediction p = sessions_predict(before, &d->scratch, &record.step, false);
        if (!has_same_outcome(d->shrinker, &d->scratch, 0, &record, &p))
            continue;
        ReduceCandidate next = copy_candidate(d, step);
        next.script.records.items[step] = record;
        add_tokens(&d->scratch, &next.removed, &lexed, edit->from, edit->keep_to ? edit->keep_from : edit->to);
        if (edit->keep_to)
            add_tokens(&d->scratch, &next.removed, &lexed, edit->keep_to, edit->to);
        if (edit->text) {
            LexResult new = lex_sql(&d->scratch, edit->text, strlen(edit->text));
            Strings added = {};
            add_tokens(&d->scratch, &added, &new, 0, new.tokens.len - 1);
            next.removed = strlist_subtract(&d->scratch, &next.removed, &added);
            vec_push(&d->scratch, &next.removed, arena_printf(&d->scratch, "for %s", edit->text));
        }
        if (try_candidate(d, next)) {
            *max_saved = edit->saved_bytes;
            return true;
        }
    }
    return false;
}

/* Applies the first valid rewrite. */
static bool apply_rewrite(ShrinkPass *d, size_t step)
{
    g_auto(Arena) a = {};
    Rewrites all = step == SIZE_MAX ? list_name_rewrites(&a, &d->current.script)
                                    : list_column_rewrites(&a, &d->current.script, step);
    vec_each (r, &all) {
        arena_reset(&d->scratch);
        if (try_candidate(d, (ReduceCandidate){r->script, .origin = SIZE_MAX, .removed = build_list(&a, r->label)}))
            return true;
    }
    return false;
}

static void shrink_step(ShrinkPass *d, size_t step)
{
    while (apply_rewrite(d, step))
        continue;
    g_auto(Arena) a = {};
    Sessions before;
    open_oracle(d->shrinker, &before, &a, &d->current.script, 0);
    for (size_t i = 0; i < step; i++)
        (void)sessions_predict(&before, &a, &d->current.script.records.items[i].step, true);
    for (long max_saved = LONG_MAX; edit_step(d, &before, step, &max_saved);)
        /* Yield to other fibers, since this one never blocks. */
        fiber_sleep(0);
    sessions_close(&before);
}

CandidateChain shrinker_build_chain(Shrinker *s, const ReduceCandidate *from)
{
    ShrinkPass d = {.shrinker = s, .current = *from};
    for (size_t changes = SIZE_MAX; changes != d.chain.len && !fiber_is_stopping();) {
        changes = d.chain.len;
        remove_steps(&d);
        for (size_t step = d.current.script.records.len; step-- > 0 && !s->reducer->steps_only;) {
            size_t before = d.chain.len;
            shrink_step(&d, step);
            fiber_sleep(0);
            /* Remove steps that are no longer referenced, which is faster than editing them. */
            for (size_t i = step; i-- > 0 && d.chain.len > before;)
                step -= remove_range(&d, i, 1);
        }
        while (!s->reducer->steps_only && apply_rewrite(&d, SIZE_MAX))
            continue;
    }
    arena_free(&d.scratch);
    return d.chain;
}
