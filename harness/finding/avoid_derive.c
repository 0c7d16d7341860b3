/* Writes the avoid rule of a new finding from its reproducer. */
#include "common/strutil.h"
#include "harness/finding/avoid.h"
#include "harness/finding/signature.h"

typedef struct RuleBuilder {
    Arena *arena;
    Strings conditions;
} RuleBuilder;

static void add_condition(RuleBuilder *builder, const char *key, const char *value)
{
    strlist_add_unique(builder->arena, &builder->conditions, arena_printf(builder->arena, "%s=%s", key, value));
}

/* Adds the functions, the names of options, the clauses and the extreme numbers. */
static void add_token_conditions(RuleBuilder *builder, const Failure *trigger)
{
    constexpr size_t EXTREME_DIGITS = 10;
    StatementHeaders statements = lex_with_views(builder->arena, trigger);
    const StatementHeader *h = statements.items;
    const Token *first = h->is_explain && header_is_create(h) ? h->name : h->lexed.tokens.items;
    for (const Token *t = first + 1, *options_end = first; t < &vec_last(&h->lexed.tokens); t++) {
        if (token_is(t, "(") && token_is_any_of(t - 1, "with config"))
            options_end = skip_group(t);
        bool is_option_name = t < options_end && t->kind == TOKEN_WORD && token_is(t + 1, "=");
        bool is_extreme_number = t->kind == TOKEN_NUMBER && strlen(t->value) >= EXTREME_DIGITS;
        if (is_option_name || is_extreme_number || t->kind == TOKEN_PARAMETER)
            add_condition(builder, "token", t->value);
        else if (token_is_function_call(t) && t >= options_end && (!h->end || t >= h->end)
                 && !token_is_any_of(t - 1, "as on into with") && !token_is_any_of(t, "config by key"))
            add_condition(builder, "function", t->value);
    }
    Strings clauses = list_query_clauses(builder->arena, trigger);
    vec_each (clause, &clauses)
        add_condition(builder, "token", *clause);
}

/* Returns the statements of `reproducer` up to the trigger. The trigger of a delayed failure is the last DDL. */
static Strings list_statements_to_trigger(Arena *a, const Script *reproducer, const Failure *failure)
{
    Strings statements = {};
    vec_each (record, &reproducer->records) {
        if (record->part == PART_CASE || (record->is_failing && failure->kind == FAILURE_PANIC))
            vec_push(a, &statements, record->step.sql);
        if (record->is_failing)
            break;
    }
    for (; statements.len && failure->kind != FAILURE_PANIC && failure_is_delayed(failure); statements.len--) {
        Verb verb = parse_header(a, vec_last(&statements)).verb;
        if (verb == VERB_CREATE || verb == VERB_REPLACE || verb == VERB_ALTER || verb == VERB_DROP)
            break;
    }
    return statements;
}

const char *avoid_rule_derive(Arena *a, const Script *reproducer, const Failure *failure)
{
    if (is_bug_detected(failure->known_bug))
        return "hazard";
    Strings earlier = list_statements_to_trigger(a, reproducer, failure);
    if (!earlier.len)
        return nullptr;
    const char *sql = earlier.items[--earlier.len];
    StatementHeader trigger = parse_header(a, sql);
    const char *kind = format_planned_kind(a, &trigger);
    RuleBuilder builder = {.arena = a};
    add_condition(&builder, "statement", kind);
    /* A delayed failure lists the objects and operators of every job, which the trigger alone may not have. */
    bool follows_job = false, follows_table = false;
    vec_each (it, &earlier) {
        ObjectKind object = parse_header(a, *it).object;
        follows_table |= object == OBJECT_TABLE;
        follows_job |= object == OBJECT_MVIEW || object == OBJECT_SINK || object == OBJECT_INDEX;
    }
    bool lists_other_jobs = follows_job && failure_is_delayed(failure);
    vec_each (object, &failure->traits.objects)
        if (!lists_other_jobs && !str_in_list(*object, "table materialized-view object database")
            && !g_str_has_suffix(kind, arena_printf(a, "create-%s", *object)))
            add_condition(&builder, "object", *object);
    /* A frontend panic may precede the plan. The reducer introduces Values when it removes the last table. */
    if (failure->kind != FAILURE_PANIC && !trigger.is_explain && !(header_is_create(&trigger) && lists_other_jobs))
        vec_each (name, &failure->traits.operators)
            if (follows_table || !g_str_equal(*name, "Values"))
                add_condition(&builder, "operator", *name);
    add_token_conditions(&builder, &(Failure){.sql = sql, .earlier_sql = earlier});
    vec_each (it, &earlier) {
        StatementHeader h = parse_header(a, *it);
        if (format_setting(a, &h))
            add_condition(&builder, "setting", format_setting(a, &h));
        else if (strlist_contains(&failure->traits.statement_kinds, header_format_kind(a, &h)))
            add_condition(&builder, "earlier-statement", header_format_kind(a, &h));
    }
    /* Only an ALTER has a kind that is specific enough by itself. */
    if (builder.conditions.len == 1 && (trigger.verb != VERB_ALTER || g_str_equal(kind, "alter")))
        return nullptr;
    const char *text = strlist_join(a, &builder.conditions, " ");
    return avoid_rule_parse(a, text, nullptr, &(AvoidRule){}) ? nullptr : text;
}
