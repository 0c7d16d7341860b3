#include "harness/finding/avoid.h"

#include "harness/base/strutil.h"
#include "harness/executor/objects.h"
#include "harness/finding/syntax_pattern.h"

static const StatementHeaders *get_statements(CandidateStep *step)
{
    if (!step->statements.len) {
        Failure description = *step->description;
        if (!strlist_contains(&description.traits.objects, "view"))
            description.earlier_sql.len = 0;
        step->statements = lex_with_views(step->scratch, &description);
    }
    return &step->statements;
}

static bool has_hazard(CandidateStep *step, const char *slug)
{
    if (!step->prediction)
        return has_known_bug(step->description->known_bug_mask, slug);
    /* The tables of a standalone statement are empty. */
    Bitset bugs = step->prediction->known_bugs;
    return step->prediction->known_bug
           && has_known_bug(step->role == STEP_STANDALONE ? filter_data_independent_bugs(bugs) : bugs, slug);
}

static bool has_kind(CandidateStep *step, const char *kind)
{
    const char *actual = step->prediction ? step->description->operation
                                          : header_format_kind(step->scratch, get_statements(step)->items);
    if (g_str_equal(actual, kind) || (g_str_equal(actual, "create-sink-into") && g_str_equal(kind, "create-sink")))
        return true;
    return g_str_equal(actual, "explain")
           && g_str_equal(format_planned_kind(step->scratch, get_statements(step)->items), kind);
}

static bool has_object(CandidateStep *step, const char *object)
{
    return strlist_contains(&step->description->traits.objects, object);
}

static bool has_operator(CandidateStep *step, const char *name)
{
    return strlist_contains(&step->description->traits.operators, name);
}

static bool follows_kind(CandidateStep *step, const char *kind)
{
    vec_each (sql, &step->description->earlier_sql) {
        StatementHeader h = parse_header(step->scratch, *sql);
        if (g_str_equal(header_format_kind(step->scratch, &h), kind))
            return true;
    }
    return false;
}

static bool contains_token(const StatementHeader *h, const char *text, bool as_function)
{
    vec_each (t, &h->lexed.tokens)
        if (t->kind != TOKEN_END && g_ascii_strcasecmp(t->value, text) == 0 && (!as_function || token_is(t + 1, "(")))
            return true;
    return false;
}

static bool find_in_statements(CandidateStep *step, const char *text, bool as_function)
{
    vec_each (h, get_statements(step))
        if (contains_token(h, text, as_function))
            return true;
    return false;
}

static bool has_token(CandidateStep *step, const char *text)
{
    return find_in_statements(step, text, false);
}

static bool has_function(CandidateStep *step, const char *name)
{
    return find_in_statements(step, name, true);
}

static bool follows_token(CandidateStep *step, const char *text)
{
    vec_each (sql, &step->description->earlier_sql) {
        StatementHeader h = parse_header(step->scratch, *sql);
        if (contains_token(&h, text, false))
            return true;
    }
    return false;
}

static bool has_setting(CandidateStep *step, const char *expected)
{
    const Strings *earlier = &step->description->earlier_sql;
    for (size_t i = earlier->len; i-- > 0;) {
        StatementHeader h = parse_header(step->scratch, earlier->items[i]);
        const char *setting = format_setting(step->scratch, &h);
        if (setting && strncmp(setting, expected, strcspn(expected, ":") + 1) == 0)
            return g_str_equal(setting, expected);
    }
    return false;
}

static bool has_syntax(CandidateStep *step, const char *pattern)
{
    if (!step->constructs.len)
        step->constructs = list_constructs(step->scratch, step->description);
    return syntax_pattern_matches(step->scratch, pattern, &step->constructs);
}

static bool has_expected_text(CandidateStep *step, const char *pattern)
{
    return g_regex_match_simple(pattern, step->description->expected ?: "", 0, 0);
}

static bool has_observed_text(CandidateStep *step, const char *pattern)
{
    return g_regex_match_simple(pattern, step->description->observed ?: "", 0, 0);
}

static bool is_regex(const char *pattern)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, 0, 0, nullptr);
    return regex;
}

static bool is_statement_kind(const char *kind)
{
    return g_regex_match_simple(
        "^(?:(?:create|drop|replace)-(?:table|view|materialized-view|index|unique|source|sink|sink-into|subscription"
        "|schema|database|function|aggregate|secret|connection|user|or|temp\\w*-\\w+)|(?:alter|set)(?:-[\\w-]+)?|"
        "select|with"
        "|values|insert|update|delete|explain|flush|recover|refresh|comment|cancel|wait|show|describe|use|begin|commit"
        "|declare|fetch|grant|revoke)$",
        kind, 0, 0);
}

static bool is_object_class(const char *name)
{
    return str_in_list(name, "table view materialized-view refresh-view index source sink subscription schema");
}

static bool is_operator(const char *name)
{
    Prediction plan = {.statement.object = OBJECT_MVIEW};
    for (StreamKind kind = 0; kind < STREAM_KIND_COUNT; kind++)
        bitset_add(&plan.statement.operators, kind);
    g_auto(Arena) a = {};
    Strings names = {};
    add_operators(&a, &names, &plan.statement);
    return strlist_contains(&names, name);
}

static bool is_setting(const char *setting)
{
    return g_regex_match_simple("^[a-z_0-9]+:[^A-Z]+$", setting, 0, 0);
}

typedef struct AvoidKey {
    const char *name;
    bool (*matches)(CandidateStep *step, const char *value);
    bool (*is_valid)(const char *value); /* null accepts any value */
    const char *value_description;
} AvoidKey;

static const AvoidKey HAZARD_KEY = {.name = "hazard", .matches = has_hazard};
static const AvoidKey KEYS[] = {
    {"statement", has_kind, is_statement_kind, "a statement kind such as create-index"},
    {"object", has_object, is_object_class, "an object kind such as refresh-view"},
    {"operator", has_operator, is_operator, "an operator such as HashJoin, other than those of every plan"},
    {"function", has_function, nullptr, nullptr},
    {"token", has_token, nullptr, nullptr},
    {"setting", has_setting, is_setting, "a lowercase NAME:VALUE"},
    {"earlier-statement", follows_kind, is_statement_kind, "a statement kind such as recover"},
    {"earlier-token", follows_token, nullptr, nullptr},
    {"syntax", has_syntax, syntax_pattern_is_valid, "a path of known labels such as left-join>on/subquery"},
    {"expected", has_expected_text, is_regex, "a regular expression"},
    {"observed", has_observed_text, is_regex, "a regular expression"},
};

static const char *parse_condition(Arena *a, const char *text, const char *hazard, AvoidCondition *condition)
{
    if (g_str_equal(text, HAZARD_KEY.name)) {
        *condition = (AvoidCondition){&HAZARD_KEY, str_split(a, hazard, ' '), false};
        return is_bug_detected(hazard) ? nullptr
                                       : "`hazard` needs a `hazard` field that names a bug that the model detects";
    }
    bool negated = *text == '!';
    text += negated;
    const char *name = str_match_group(a, text, "^([^=]+)=[^|]+(?:\\|[^|]+)*$");
    if (!name)
        return arena_printf(a, "'%.40s' is not `hazard` or KEY=VALUE", text);
    Strings names = {};
    for (const AvoidKey *key = KEYS; key < KEYS + COUNT(KEYS); key++) {
        vec_push(a, &names, key->name);
        if (!g_str_equal(name, key->name))
            continue;
        *condition = (AvoidCondition){key, str_split(a, text + strlen(name) + 1, '|'), negated};
        vec_each (value, &condition->values)
            if (key->is_valid && !key->is_valid(*value))
                return arena_printf(a, "'%.40s' is not %s", *value, key->value_description);
        return nullptr;
    }
    return arena_printf(a, "unknown key '%.40s'; the keys are %s", name, strlist_join(a, &names, ", "));
}

const char *avoid_rule_parse(Arena *a, const char *text, const char *hazard, AvoidRule *rule)
{
    *rule = (AvoidRule){};
    Strings lines = str_split_trim(a, text, "\n");
    vec_each (line, &lines) {
        AvoidConditions conditions = {};
        Strings items = str_split(a, *line, ' ');
        vec_each (item, &items) {
            AvoidCondition condition = {};
            const char *error = parse_condition(a, *item, hazard, &condition);
            if (error)
                return error;
            vec_push(a, &conditions, condition);
        }
        vec_push(a, rule, conditions);
    }
    return rule->len ? nullptr : "it is empty";
}

static bool satisfies_condition(CandidateStep *step, const AvoidCondition *condition)
{
    vec_each (value, &condition->values)
        if (condition->key->matches(step, *value))
            return !condition->negated;
    return condition->negated;
}

bool avoid_rule_matches(const AvoidRule *rule, CandidateStep *step)
{
    vec_each (line, rule) {
        bool matches = true;
        vec_each (condition, line)
            matches = matches && satisfies_condition(step, condition);
        if (matches)
            return true;
    }
    return false;
}
