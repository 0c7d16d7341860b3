#include "harness/executor/guard.h"

#include "harness/base/cli.h"
#include "harness/base/strutil.h"
#include "harness/executor/objects.h"
#include "harness/usersql/isolate.h"

static const char FOREIGN_DATABASE[] = "it accesses a database outside the case";

/* The first keywords of the statements that stay in the session's database, or that a disposable server may receive. */
static const char KNOWN_VERBS[] =
    "abort analyze backup begin cancel close comment commit deallocate declare delete describe discard end "
    "execute fetch flush insert kill recover refresh rollback show start truncate update vacuum wait";

static bool is_case_database(const Guard *g, const Token *name)
{
    return (token_is_name(name) || name->kind == TOKEN_STRING) && g_str_has_prefix(name->value, g->database)
           && (!name->value[strlen(g->database)] || g_str_equal(name->value + strlen(g->database), "_other"));
}

/* Whether another tokenizer could split `sql` differently. Releases and PostgreSQL disagree on whether a carriage
 * return ends a comment, on comment delimiters that share a character, and on characters outside ASCII. */
static bool is_ambiguous(Arena *a, const char *sql, const LexResult *lexed)
{
    size_t previous_end = 0;
    vec_each (t, &lexed->tokens) {
        const char *gap =
            t->start > previous_end + 2 ? arena_strndup(a, sql + previous_end, t->start - previous_end) : nullptr;
        if (gap && strpbrk(gap, "-/") && str_match_group(a, gap, "(/\\*/|\\*/\\*|\\r(?!\\n))"))
            return true;
        if (t->kind == TOKEN_SYMBOL && (!g_ascii_isgraph(*t->value) || *t->value == '\\'))
            return true;
        previous_end = t->end;
    }
    return false;
}

/* The generator tests two lexical errors that leave every token boundary known: a letter after a number, and an invalid
 * escape. Returns `sql` with the offending character blanked, so that the other tokens can be checked. */
static const char *blank_lexical_error(Arena *a, const char *sql, size_t offset)
{
    if (!offset || !g_ascii_isdigit(sql[offset - 1]) || !(g_ascii_isalpha(sql[offset]) || sql[offset] == '_'))
        return str_replace_regex(a, sql, "\\\\(?=[0-7uUx])", " ");
    return arena_printf(a, "%.*s %s", (int)offset - 1, sql, sql + offset);
}

/* The server skips some keywords before a variable's name, so `database` counts in every position. */
static const char *check_set(const Guard *g, const Token *t)
{
    const Token *variable = t + 1 + token_is_any_of(t + 1, "session local");
    for (; t->kind != TOKEN_END; t++)
        if (g_ascii_strcasecmp(t->value, "database") == 0)
            return t == variable && token_is_any_of(t + 1, "to =") && is_case_database(g, t + 2)
                           && t[3].kind == TOKEN_END
                       ? nullptr
                       : FOREIGN_DATABASE;
    return nullptr;
}

/* A parameter can be a license key or the URL of an object store. */
static const char *check_alter_system(Arena *a, const Token *t)
{
    for (; t->kind != TOKEN_END; t++)
        if ((token_is_string(t) || t->kind == TOKEN_QUOTED) && !str_match_group(a, t->value, "^(\\w{0,40})\\z"))
            return "it sets a system parameter that may refer to an external system";
    return nullptr;
}

static const char *check_ddl(const Guard *g, Arena *a, const StatementHeader *h)
{
    const Token *kind = h->object_keyword;
    if (h->object == OBJECT_USER)
        return "users belong to the whole cluster";
    if (h->object == OBJECT_DATABASE)
        return h->end == h->name + 1 && is_case_database(g, h->name) && !find_token(h->end, "rename swap ,")
                   ? nullptr
                   : FOREIGN_DATABASE;
    if (h->verb == VERB_DROP && h->object == OBJECT_SCHEMA && h->end > h->name + 1 && !is_case_database(g, h->name))
        return FOREIGN_DATABASE;
    if (h->object || !kind || token_is_any_of(kind, UNDEFINED_NAMES) || accept_sequence(&kind, "materialized source"))
        return nullptr;
    if (h->verb == VERB_ALTER && token_is_any_of(kind, "system fragment compaction default"))
        return check_alter_system(a, kind);
    return arena_printf(a, "its object kind %.40s is not known", str_to_upper(a, kind->value));
}

/* Returns the first token of the statement, or of the statement that it explains. */
static const Token *find_verb(const StatementHeader *h)
{
    const Token *t = h->lexed.tokens.items + h->is_explain;
    while (h->is_explain && token_is_any_of(t, "( analyze verbose"))
        t = skip_group(t);
    return t;
}

static const char *check_verb(const Guard *g, Arena *a, const StatementHeader *h)
{
    const Token *verb = find_verb(h), *database = find_token(verb, "database databases");
    if (h->verb == VERB_CREATE || h->verb == VERB_REPLACE || h->verb == VERB_ALTER || h->verb == VERB_DROP)
        return check_ddl(g, a, h);
    if (h->verb == VERB_SET || h->verb == VERB_RESET)
        return check_set(g, verb);
    if (h->verb == VERB_USE)
        return is_case_database(g, verb + 1) && verb[2].kind == TOKEN_END ? nullptr : FOREIGN_DATABASE;
    if (token_is_any_of(verb, "grant revoke"))
        return !database || (is_case_database(g, database + 1) && token_is_any_of(database + 2, "to from"))
                   ? nullptr
                   : FOREIGN_DATABASE;
    if (token_is(verb, "copy"))
        return token_is(&vec_last(&h->lexed.tokens) - 1, "stdout") ? nullptr : "COPY is allowed only TO STDOUT";
    bool explains_job =
        h->is_explain && token_is_any_of(verb, "table materialized index sink source view subscription id");
    if (h->verb == VERB_QUERY || explains_job || verb->kind != TOKEN_WORD || token_is_any_of(verb, KNOWN_VERBS)
        || token_is_any_of(verb, UNDEFINED_NAMES))
        return nullptr;
    return arena_printf(a, "its first keyword %.40s is not known", str_to_upper(a, verb->value));
}

/* Returns the reason to withhold the single statement `sql` from every server, or null. */
static const char *check_statement(Guard *g, Arena *a, const char *sql, const StatementHeader *h)
{
    StatementHeader prepared;
    const Token *as = token_is(find_verb(h), "prepare") ? find_token(h->end, "as") : nullptr;
    if (as) {
        sql += as->end;
        prepared = header_parse(a, sql, strlen(sql));
        h = &prepared;
    }
    References references = find_references(a, h);
    vec_each (name, &references.databases)
        if (!is_case_database(g, *name) && !str_in_list((*name)->value, UNDEFINED_NAMES))
            return FOREIGN_DATABASE;
    const char *reason = check_verb(g, a, h);
    reason = reason ? reason : find_external_access(a, sql, h, g->kafka);
    return reason ? reason : check_calls(a, &g->functions, h, &references);
}

static bool has_data_change(const Token *t)
{
    for (; (t = find_token(t, "insert update delete merge into")); t++)
        if (token_is(t, "into") || token_is_any_of(t - 1, "( )"))
            return true;
    return false;
}

/* Whether a server that is not disposable may receive the statement: it starts no job, or a job with only basic
 * operators. `p` is null if the statement is one of several. */
static bool is_basic_statement(Arena *a, const StatementHeader *h, StepRole role, const Prediction *p)
{
    const Token *verb = find_verb(h);
    if (h->is_explain)
        return !find_token(h->lexed.tokens.items, "analyze") && !(p && p->known_bug && p->outcome != OUTCOME_ACCEPT)
               && (verb->kind == TOKEN_END || h->verb == VERB_QUERY
                   || token_is_any_of(verb, "create replace insert update") || accept_sequence(&verb, "delete from"));
    if (p && p->known_bug)
        return false;
    if (h->verb == VERB_QUERY)
        return !has_data_change(verb);
    if (verb->kind == TOKEN_END || token_is_any_of(verb, "set reset show flush use comment"))
        return true;
    if (role == STEP_STANDALONE || !h->object)
        return false;
    if (h->verb != VERB_CREATE)
        return h->verb == VERB_DROP;
    if (!p || p->statement.has_order || p->statement.has_refresh || h->object == OBJECT_SINK)
        return false;
    if (h->object != OBJECT_MVIEW && h->object != OBJECT_INDEX)
        return true;
    Strings operators = {};
    add_operators(a, &operators, &p->statement);
    return p->outcome == OUTCOME_ACCEPT && !operators.len;
}

GuardDecision guard_check_step(Guard *guard, const char *sql, StepRole role, const Prediction *p)
{
    g_auto(Arena) scratch = {}, statement_arena = {};
    LexResult lexed = lex_sql(&scratch, sql, strlen(sql));
    for (int i = 0; i < 2 && lexed.error && !strchr(sql, ';'); i++) {
        sql = blank_lexical_error(&scratch, sql, lexed.error_offset);
        lexed = lex_sql(&scratch, sql, strlen(sql));
    }
    if (lexed.error)
        return (GuardDecision){.reason = "it has a lexical error, so its extent is not known"};
    if (is_ambiguous(&scratch, sql, &lexed))
        return (GuardDecision){.reason = "it has a comment or character that releases tokenize differently"};

    const Token *first = lexed.tokens.items, *semicolon = find_token(first, ";");
    bool is_single = !semicolon || semicolon[1].kind == TOKEN_END, is_basic = true;
    for (const Token *start = first, *end; start <= &vec_last(&lexed.tokens); start = end + 1) {
        semicolon = find_token(start, ";");
        end = semicolon ? semicolon : &vec_last(&lexed.tokens);
        arena_reset(&statement_arena);
        const char *text = arena_strndup(&statement_arena, sql + start->start, end->start - start->start);
        StatementHeader header = header_parse(&statement_arena, text, strlen(text));
        const char *reason = check_statement(guard, &statement_arena, text, &header);
        if (reason)
            return (GuardDecision){.reason = arena_strdup(guard->functions.arena, reason)};
        is_basic &= is_basic_statement(&statement_arena, &header, role, is_single && start == first ? p : nullptr);
    }
    /* An EXPLAIN prefix covers only the first statement. */
    return (GuardDecision){guard->disposable || is_basic ? nullptr : "the server is not declared --disposable",
                           is_single};
}
