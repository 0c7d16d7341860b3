#include "harness/report/analysis.h"

#include "harness/base/strutil.h"
#include "oracle/base/rules.h"

Analysis analysis_create(Arena *a, OracleConfig config, const UserStatements *settings, SltSiblings *siblings)
{
    return (Analysis){.sessions = sessions_create(a, config),
                      .settings = settings,
                      .rejected.arena = a,
                      .omitted.arena = a,
                      .siblings = siblings};
}

/* Applies the cluster's value of each variable that the oracle models. It models every time zone as "not UTC". */
static void apply_settings(const Analysis *analysis, Arena *a, OracleSession *session)
{
    if (!analysis->settings)
        return;
    vec_each (s, analysis->settings)
        if (oracle_preview(session, a, s->sql, s->len).outcome == OUTCOME_ACCEPT
            || g_strcmp0(header_parse(a, s->sql, s->len).variable, "timezone") == 0)
            oracle_assume(session, s->sql, s->len);
}

static OracleSession *get_session(Analysis *analysis, Arena *a, const UserStatement *s)
{
    size_t session_count = analysis->sessions.entries.len;
    OracleSession *session = sessions_get(&analysis->sessions, s->connection, s->other_database);
    if (analysis->sessions.entries.len > session_count)
        apply_settings(analysis, a, session);
    return session;
}

/* Returns false if `s` only tests for an external object that exists, or whose absence the server has confirmed. */
static bool record_omission(Analysis *analysis, Arena *a, OracleSession *session, const UserStatement *s)
{
    const Omission *omission = s->omission;
    if (omission->is_external && !omission->name) {
        analysis->case_path = analysis->settings ? nullptr : s->file;
        return false;
    }
    if (omission->is_external
        && (analysis->settings || oracle_preview(session, a, s->sql, s->len).outcome != OUTCOME_REJECT))
        return false;
    if (s->expected == EXPECTED_ERROR)
        return true;
    if (s->len && !omission->is_external)
        oracle_assume(session, s->sql, s->len);
    missing_objects_add(&analysis->omitted, omission->name, (void *)s);
    if (!omission->name && !analysis->opaque)
        analysis->opaque = s;
    return true;
}

/* Whether the rejection `p` may be of the text of a placeholder in a literal, and not of its value. */
static bool is_placeholder_rejected(Arena *a, const UserStatement *s, const Prediction *p)
{
    if (!s->placeholder)
        return false;
    LexResult lexed = lex_sql(a, s->sql, s->len);
    vec_each (t, &lexed.tokens)
        if (t->start <= p->diagnostic.offset && p->diagnostic.offset < t->end && strstr(t->value, s->placeholder))
            return true;
    const char *text = p->message ? str_replace_regex(a, p->message, "\\nLINE .*", "") : p->diagnostic.cause;
    return !text || strcasestr(text, s->placeholder);
}

/* Returns why the rejection `p` may be the result of something that was not analyzed, or null. */
static const char *find_doubt(const Analysis *analysis, Arena *a, const UserStatement *s, const StatementHeader *header,
                              const Prediction *p)
{
    if (p->panics)
        return nullptr;
    if (is_placeholder_rejected(a, s, p))
        return "a placeholder in one of its literals has no value (--define)";
    const UserStatement *cause = missing_objects_find(&analysis->omitted, header, p->message);
    if (cause)
        return arena_printf(a, "it needs %s, which was not analyzed (%s:%zu)", cause->omission->name, cause->file,
                            cause->line);
    const SiblingObject *object =
        analysis->case_path ? slt_siblings_find_object(analysis->siblings, analysis->case_path, header, p->message)
                            : nullptr;
    if (object && !map_get(&analysis->created_names, object->name))
        return arena_printf(a, "it needs %s, which exists if %s runs first", object->name, object->path);
    cause = p->message && may_be_lookup_error(p->message) ? analysis->opaque : nullptr;
    return cause ? arena_printf(a, "%s, but %s:%zu was not analyzed and may create it",
                                extract_root_cause(a, p->message), cause->file, cause->line)
                 : nullptr;
}

/* The server parses a whole record before it executes any statement. `first` is the record's first statement. */
static const UserStatement *find_unparsable_successor(Arena *a, OracleSession *session, const UserStatement *first)
{
    for (const UserStatement *s = first; s->has_successor;) {
        s++;
        Prediction p = s->omission ? (Prediction){} : oracle_preview(session, a, s->sql, s->len);
        if (p.outcome == OUTCOME_REJECT && bitset_contains(&p.rules, RULE_SYNTAX_ERROR))
            return s;
    }
    return nullptr;
}

/* Predicts `s` without regard to its record's expectation. sqllogictest stops at a record that does not have the
 * expected outcome, so the expectation determines the catalog that later records see. */
static Prediction run_statement(OracleSession *session, Arena *a, const UserStatement *s, bool fails)
{
    if (fails)
        return oracle_preview(session, a, s->sql, s->len);
    if (s->expected == EXPECTED_SUCCESS && header_parse(a, s->sql, s->len).verb == VERB_CREATE) {
        Prediction p = oracle_preview(session, a, s->sql, s->len);
        if (p.outcome == OUTCOME_UNKNOWN) {
            oracle_assume(session, s->sql, s->len);
            return p;
        }
    }
    return oracle_run(session, a, s->sql, s->len);
}

bool analysis_predict(Analysis *analysis, Arena *a, const UserStatement *s, Verdict *verdict)
{
    analysis->record_failed &= s->continues_record;
    if (analysis->record_failed)
        return false;
    OracleSession *session = get_session(analysis, a, s);
    if (!s->continues_record)
        analysis->unparsable = s->expected == EXPECTED_ERROR ? find_unparsable_successor(a, session, s) : nullptr;
    if (analysis->unparsable && s < analysis->unparsable)
        return false;
    if (s->omission) {
        *verdict = (Verdict){.arena = a,
                             .statement = s,
                             .is_omitted = true,
                             .prediction = {.outcome = OUTCOME_UNKNOWN, .reason = s->omission->reason}};
        return record_omission(analysis, a, session, s) && !s->implicit;
    }

    bool fails = s->expected == EXPECTED_ERROR && !s->has_successor;
    Prediction p = run_statement(session, a, s, fails);
    if (analysis->case_path && !fails && p.outcome == OUTCOME_ACCEPT && p.statement.kind == STATEMENT_CREATE
        && p.statement.name) {
        Arena *arena = analysis->omitted.arena;
        map_put(arena, &analysis->created_names, arena_strdup(arena, p.statement.name), analysis);
    }
    if (s->ends_session)
        apply_settings(analysis, a, session);
    const UserStatement *dependency = nullptr;
    const char *doubt = nullptr;
    if (p.outcome == OUTCOME_REJECT) {
        StatementHeader header = header_parse(a, s->sql, s->len);
        analysis->record_failed = s->expected == EXPECTED_ERROR;
        dependency = missing_objects_find(&analysis->rejected, &header, p.message);
        doubt = dependency ? nullptr : find_doubt(analysis, a, s, &header, &p);
        /* Context is already deployed, and a record says that the server accepts its statement. */
        if (s->is_context || s->expected == EXPECTED_SUCCESS || (doubt && !fails))
            oracle_assume(session, s->sql, s->len);
        else if (s->expected == EXPECTED_NOTHING)
            missing_objects_update(&analysis->rejected, &header, (void *)(dependency ? dependency : s));
    } else if (analysis->rejected.causes.used
               && (p.statement.kind == STATEMENT_CREATE || p.statement.kind == STATEMENT_ALTER)) {
        StatementHeader header = header_parse(a, s->sql, s->len);
        missing_objects_update(&analysis->rejected, &header, nullptr);
    }
    if (doubt)
        p = (Prediction){.outcome = OUTCOME_UNKNOWN, .reason = doubt, .statement = p.statement};
    bool is_unknown_setting = p.outcome == OUTCOME_UNKNOWN && p.statement.kind == STATEMENT_SET;
    if (s->implicit && (!s->file || (p.outcome != OUTCOME_REJECT && !is_unknown_setting)))
        return false;
    *verdict = verdict_create(a, s, p);
    verdict->dependency = dependency && dependency->file ? dependency : nullptr;
    verdict->is_omitted = doubt;
    return true;
}
