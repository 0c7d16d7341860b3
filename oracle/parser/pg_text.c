#include "oracle/parser/pg_text.h"

#include "common/text.h"
#include "oracle/base/numbers.h"
#include "oracle/parser/cursor.h"
#include "oracle/parser/match_clause.h"

static const char PROCTIME_CLAUSE[] = "for system_time as of proctime ( )";

typedef struct Translator {
    AnalysisContext *ctx;
    const Token *tokens;
    size_t *closing_index; /* for each opening bracket, the index of its closing bracket */
    int depth;             /* nesting depth of IS DISTINCT FROM */
    bool has_match_clause; /* the tokens contain MATCH_RECOGNIZE */
    Text text;
    PgText out;
} Translator;

/* The kind of syntax between a pair of brackets. */
typedef enum Content { CONTENT_QUERY, CONTENT_JOINS, CONTENT_CAST, CONTENT_MAP, CONTENT_OTHER } Content;

typedef struct NestingLevel {
    Content content;
    size_t first, end;
    enum { CLAUSE_BODY, CLAUSE_WITH, CLAUSE_FROM, CLAUSE_OTHER } clause; /* CLAUSE_BODY: a query body is expected */
} NestingLevel;

static void emit_text(Translator *s, size_t token, const char *text)
{
    text_add(&s->text, text);
    text_add_char(&s->text, ' ');
    while (s->out.token_by_offset.len < s->text.len)
        vec_push(s->ctx->arena, &s->out.token_by_offset, (uint32_t)token);
}

/* Emits the 1-based index of `token`, enclosed in `quote` (a space for no quotes). */
static void emit_placeholder(Translator *s, size_t token, char quote)
{
    char text[24], *cursor = text + sizeof text;
    *--cursor = '\0';
    *--cursor = quote;
    for (size_t n = token + 1; n; n /= 10)
        *--cursor = (char)('0' + n % 10);
    *--cursor = quote;
    emit_text(s, token, cursor);
}

static bool is_token_at(const Translator *s, size_t i, const char *text)
{
    return token_is(&s->tokens[i], text);
}

static bool is_preceded_by(const Translator *s, const NestingLevel *level, size_t i, const char *words)
{
    return i > level->first && token_is_any_of(&s->tokens[i - 1], words);
}

static bool is_sequence_at(const Translator *s, size_t i, const char *sequence)
{
    return accept_sequence(&(const Token *){&s->tokens[i]}, sequence);
}

bool is_match_clause(const AnalysisContext *ctx, const Token *t)
{
    return token_is(t, "match_recognize") && token_is(t + 1, "(") && ctx->behavior_flags->match_recognize;
}

static void match_brackets(Translator *s, size_t first, size_t end)
{
    size_t open[MAX_NESTING_DEPTH], depth = 0;
    for (size_t i = first; i < end; i++) {
        char c = s->tokens[i].kind == TOKEN_SYMBOL ? s->tokens[i].value[0] : ' ';
        s->has_match_clause |= c == '(' && i > first && is_match_clause(s->ctx, &s->tokens[i - 1]);
        if (c == '(' || c == '{') {
            if (depth == MAX_NESTING_DEPTH)
                raise_unsupported(s->ctx, "brackets nest deeper than the limit of %d", MAX_NESTING_DEPTH);
            open[depth++] = i;
        } else if (c == ')' || c == '}') {
            if (!depth || is_token_at(s, open[depth - 1], "(") != (c == ')'))
                raise_unsupported(s->ctx, "an unmatched closing bracket");
            s->closing_index[open[--depth]] = i;
        }
    }
    if (depth)
        raise_unsupported(s->ctx, "an unmatched opening bracket");
}

static bool is_subquery_start(const Translator *s, size_t open)
{
    if (!is_token_at(s, open + 1, "("))
        return token_is_any_of(&s->tokens[open + 1], "select with values");
    return token_is_any_of(&s->tokens[s->closing_index[open + 1] + 1],
                           ") union intersect except order limit offset fetch")
           && is_subquery_start(s, open + 1);
}

static void translate_tokens(Translator *s, Content content, size_t first, size_t end);

static void translate_brackets(Translator *s, Content content, size_t open)
{
    emit_text(s, open, "(");
    translate_tokens(s, content, open + 1, s->closing_index[open]);
    emit_text(s, s->closing_index[open], ")");
}

/* BROADCAST is a keyword only between a FROM item and the start of an inner or left join. */
static bool is_broadcast_join(const Translator *s, const NestingLevel *level, size_t i)
{
    const Token *t = &s->tokens[i];
    return s->ctx->behavior_flags->broadcast_joins && level->clause == CLAUSE_FROM && i > level->first
           && token_is(t, "broadcast") && token_is_any_of(t + 1, "inner left join") && can_end_operand(t - 1);
}

static bool is_table_alias(const Translator *s, const NestingLevel *level, size_t i)
{
    const Token *t = &s->tokens[i];
    return i < level->end && !is_broadcast_join(s, level, i)
           && (t->kind == TOKEN_QUOTED
               || (t->kind == TOKEN_WORD
                   && !token_is_any_of(t, "where group having order limit offset fetch union except intersect on join "
                                          "inner cross full left right natural asof using window")));
}

static void translate_group(Translator *s, NestingLevel *level, size_t open)
{
    bool query = is_subquery_start(s, open);
    if (level->clause == CLAUSE_BODY || (level->clause == CLAUSE_WITH && is_preceded_by(s, level, open, ")"))) {
        level->clause = CLAUSE_OTHER;
        emit_text(s, open, "select from");
        translate_brackets(s, CONTENT_QUERY, open);
        emit_text(s, s->closing_index[open], "\"@nested\"");
    } else if (level->clause == CLAUSE_FROM
               && (open == level->first || is_preceded_by(s, level, open, "from join lateral ,"))) {
        translate_brackets(s, query ? CONTENT_QUERY : CONTENT_JOINS, open);
        if (query && !is_table_alias(s, level, s->closing_index[open] + 1))
            emit_text(s, s->closing_index[open], "\"@\"");
    } else if (query
               && (token_is_any_of(&s->tokens[open + 1], "select with")
                   || is_preceded_by(s, level, open, "as exists array"))) {
        translate_brackets(s, CONTENT_QUERY, open);
    } else if (query
               && (is_preceded_by(s, level, open, "in") || is_token_at(s, open + 1, "values")
                   || !is_token_at(s, s->closing_index[open + 1] + 1, ")"))) {
        raise_unsupported(
            s->ctx,
            "a subquery that starts with a parenthesis or VALUES, which RisingWave and PostgreSQL read differently");
    } else {
        translate_brackets(s, is_preceded_by(s, level, open, "cast") ? CONTENT_CAST : CONTENT_OTHER, open);
    }
}

static size_t translate_type(Translator *s, size_t i)
{
    size_t end = i;
    s->out.types[i] = try_parse_type(s->ctx, &end);
    if (!s->out.types[i] || is_token_at(s, end, "("))
        raise_unsupported(s->ctx, "a malformed data type");
    emit_placeholder(s, i, '"');
    return end;
}

static bool is_typed_string_start(const Translator *s, size_t i)
{
    if (s->tokens[i + 1].kind == TOKEN_STRING)
        return token_is_any_of(&s->tokens[i], "interval date time timestamp boolean bool int integer smallint bigint "
                                              "real float double numeric decimal varchar text bytea jsonb");
    return (token_is_any_of(&s->tokens[i + 1], "with without") && is_sequence_at(s, i + 2, "time zone"))
           || is_sequence_at(s, i, "double precision");
}

static size_t translate_typed_string(Translator *s, size_t i)
{
    size_t string_index = translate_type(s, i);
    if (s->tokens[string_index].kind != TOKEN_STRING)
        raise_unsupported(s->ctx, "a type name where an expression is expected");
    emit_placeholder(s, string_index, '\'');
    return string_index + 1
           + (is_token_at(s, i, "interval") && token_is_any_of(&s->tokens[string_index + 1], INTERVAL_UNITS));
}

static size_t find_expression_end(const Translator *s, size_t first, size_t limit)
{
    size_t i = first;
    for (int depth = 0; i < limit; i++) {
        const Token *t = &s->tokens[i];
        if (!depth && !is_token_at(s, i - 1, ".")
            && (is_item_end(t, i > first ? t - 1 : nullptr) || token_is_any_of(t, "when then else end ] : rows range")))
            break;
        depth += token_is_any_of(t, "case [") - token_is_any_of(t, "end ]");
        if (token_is_any_of(t, "( {")) {
            i = s->closing_index[i];
        } else if (token_is(t, "::")) {
            size_t after = i + 1;
            (void)try_parse_type(s->ctx, &after);
            i = after - 1;
        }
    }
    return i < limit ? i : limit;
}

/* In older releases, `a IS DISTINCT FROM b AND c` compares a with `b AND c`. */
static size_t translate_distinct_from(Translator *s, const NestingLevel *level, size_t from)
{
    if (++s->depth > MAX_NESTING_DEPTH)
        raise_unsupported(s->ctx, "IS DISTINCT FROM nests deeper than the limit of %d", MAX_NESTING_DEPTH);
    size_t end = find_expression_end(s, from + 1, level->end);
    emit_text(s, from, "from (");
    translate_tokens(s, CONTENT_OTHER, from + 1, end);
    emit_text(s, end - 1, ")");
    s->depth--;
    return end;
}

/* Omits the BROADCAST at `i`, and marks the table that the join looks up. */
static size_t translate_broadcast(Translator *s, size_t i)
{
    const Token *join = find_token(&s->tokens[i], "join"), *after_name = join ? skip_name(join + 1) : nullptr;
    if (!join)
        raise_unsupported(s->ctx, "BROADCAST without JOIN");
    if (diagnose_if(s->ctx, !accept_sequence(&after_name, PROCTIME_CLAUSE), s->tokens[i].start,
                    "Only a temporal join can broadcast its lookup table.",
                    "Add FOR SYSTEM_TIME AS OF PROCTIME() after the table, or remove BROADCAST.")) {
        s->ctx->token_index = i;
        raise_expected(s->ctx, "a table with FOR SYSTEM_TIME AS OF PROCTIME() after BROADCAST JOIN");
    }
    s->out.is_broadcast[join + 1 - s->tokens] = true;
    return i + 1;
}

/* Whether token `i` directly follows the name of a FROM item. */
static bool follows_table_name(const Translator *s, size_t i)
{
    const Token *name = &s->tokens[i - 1];
    while (name > s->tokens + 1 && token_is(name - 1, "."))
        name -= 2;
    return name > s->tokens && token_is_name(name) && token_is_any_of(name - 1, "from join , (");
}

/* Omits FOR SYSTEM_TIME AS OF (NOW() ['-' string unit] | number | string), or FOR SYSTEM_VERSION AS OF a literal. */
static size_t translate_time_travel(Translator *s, size_t i)
{
    const Token *t = &s->tokens[i + 2];
    bool has_as_of = follows_table_name(s, i) && accept_sequence(&t, "as of");
    if (has_as_of && is_token_at(s, i + 1, "system_time") && accept_sequence(&t, "now ( )"))
        t += token_is(t, "-") && t[1].kind == TOKEN_STRING && token_is_any_of(t + 2, INTERVAL_UNITS) ? 3 : 0;
    else if (has_as_of
             && (t->kind == TOKEN_STRING
                 || (t->kind == TOKEN_NUMBER && !parse_rust_signed(t->value, INT64_MAX, &(int64_t){}))))
        t++;
    else
        raise_unsupported(s->ctx, "this form of time travel");
    return t - s->tokens;
}

/* CHANGELOG FROM name [KEY columns] [DISTRIBUTED BY columns]. The binder reads the lists from the tokens. */
static size_t translate_changelog(Translator *s, const NestingLevel *level, size_t i)
{
    AnalysisContext *ctx = s->ctx;
    size_t end = skip_name(&s->tokens[i + 2]) - s->tokens, saved_index = ctx->token_index;
    if (end == i + 2 || end > level->end)
        raise_unsupported(ctx, "CHANGELOG FROM without a name");
    emit_text(s, i, "(select from");
    translate_tokens(s, CONTENT_OTHER, i + 2, end);
    emit_text(s, i, "\"@changelog\")");
    ctx->token_index = end;
    if (ctx->behavior_flags->keyed_changelog && accept_tokens(ctx, "key"))
        parse_key_columns(ctx);
    if (ctx->behavior_flags->distributed_changelog && accept_tokens(ctx, "distributed")) {
        expect_tokens(ctx, "by");
        parse_key_columns(ctx);
    }
    if (token_is_any_of(peek_token(ctx, 0), "key distributed"))
        raise_expected(ctx, "SELECT, VALUES, or a subquery in the query body");
    end = ctx->token_index;
    ctx->token_index = saved_index;
    return end;
}

static bool is_secret_argument(const Translator *s, const NestingLevel *level, size_t i)
{
    return is_token_at(s, i, "secret") && s->ctx->behavior_flags->secret_arguments && level->content == CONTENT_OTHER
           && (i == level->first || is_token_at(s, i - 1, ",")) && token_is_name(&s->tokens[i + 1])
           && !is_query_keyword(&s->tokens[i + 1]);
}

/* SECRET name [AS FILE] */
static size_t translate_secret_argument(Translator *s, const NestingLevel *level, size_t i)
{
    size_t end = skip_name(&s->tokens[i + 1]) - s->tokens;
    emit_text(s, i, "\"@secret\"(");
    translate_tokens(s, CONTENT_OTHER, i + 1, end < level->end ? end : level->end);
    emit_text(s, i, ")");
    return end + (is_sequence_at(s, end, "as file") ? 2 : 0);
}

/* IS [NOT] JSON [VALUE | ARRAY | OBJECT | SCALAR] has the precedence of IS UNKNOWN. The token identifies it. */
static size_t translate_json_test(Translator *s, size_t i)
{
    emit_text(s, i, "unknown");
    return i + 1 + token_is_any_of(&s->tokens[i + 1], "value array object scalar");
}

/* Translates RisingWave-specific syntax that starts with a word. Returns the next token index, or `i` if none. */
static size_t translate_extension(Translator *s, NestingLevel *level, size_t i)
{
    if (is_sequence_at(s, i, PROCTIME_CLAUSE) && follows_table_name(s, i))
        return i + 7;
    if (is_token_at(s, i, "for") && token_is_any_of(&s->tokens[i + 1], "system_time system_version"))
        return translate_time_travel(s, i);
    if (is_broadcast_join(s, level, i))
        return translate_broadcast(s, i);
    if (is_sequence_at(s, i, "aggregate :")) {
        emit_text(s, i, "\"@aggregate\".");
        return i + 2;
    }
    if (is_secret_argument(s, level, i))
        return translate_secret_argument(s, level, i);
    if (is_token_at(s, i, "distinct") && is_preceded_by(s, level, i, "union intersect except"))
        raise_unsupported(s->ctx, "DISTINCT after a set operator");
    if (is_token_at(s, i, "json") && is_preceded_by(s, level, i, "is not"))
        return translate_json_test(s, i);
    if (!s->ctx->behavior_flags->distinct_precedence && is_token_at(s, i, "from")
        && is_preceded_by(s, level, i, "distinct") && is_preceded_by(s, level, i - 1, "is not"))
        return translate_distinct_from(s, level, i);
    if (token_is_any_of(&s->tokens[i], "isnull notnull"))
        raise_unsupported(s->ctx, "ISNULL or NOTNULL, which RisingWave does not parse");
    if (is_sequence_at(s, i, "asof join") || is_sequence_at(s, i, "asof left join"))
        return i + 1;
    if (level->clause == CLAUSE_BODY && is_token_at(s, i, "corresponding"))
        return is_sequence_at(s, i + 1, "by (") && i + 2 < level->end ? s->closing_index[i + 2] + 1 : i + 1;
    if (is_sequence_at(s, i, "ignore nulls )")) {
        emit_text(s, i, ", \"@ignore_nulls\"");
        return i + 2;
    }
    if (is_sequence_at(s, i, "session with gap") && i + 3 < level->end) {
        emit_text(s, i, "groups");
        translate_tokens(s, CONTENT_OTHER, i + 3, level->end);
        emit_text(s, i, "preceding");
        return level->end;
    }
    if (is_sequence_at(s, i, "map {") && i + 1 < level->end) {
        emit_text(s, i, "\"@map\"");
        translate_brackets(s, CONTENT_MAP, i + 1);
        return s->closing_index[i + 1] + 1;
    }
    if (is_sequence_at(s, i, "except (") && is_preceded_by(s, level, i, "*") && !is_subquery_start(s, i + 1)) {
        emit_text(s, i, ", \"@except\"");
        return i + 1;
    }
    if (level->clause == CLAUSE_WITH && is_sequence_at(s, i, "changelog from"))
        return translate_changelog(s, level, i);
    return i;
}

static void update_current_clause(Translator *s, NestingLevel *level, size_t i)
{
    const Token *t = &s->tokens[i];
    if (level->content != CONTENT_QUERY)
        return;
    if (token_is(t, "from") && !is_preceded_by(s, level, i, "distinct"))
        level->clause = CLAUSE_FROM;
    else if (token_is(t, "with") && level->clause == CLAUSE_BODY)
        level->clause = CLAUSE_WITH;
    else if (token_is_any_of(t, "union intersect except"))
        level->clause = CLAUSE_BODY;
    else if (token_is_any_of(t, "select values where group having order limit offset fetch window"))
        level->clause = CLAUSE_OTHER;
}

/* PostgreSQL accepts f(x)[1] only as (f(x))[1]. */
static size_t translate_subscripted_call(Translator *s, size_t i)
{
    emit_text(s, i, "(");
    emit_placeholder(s, i, '"');
    translate_brackets(s, CONTENT_OTHER, i + 1);
    emit_text(s, s->closing_index[i + 1], ")");
    return s->closing_index[i + 1] + 1;
}

static size_t translate_word(Translator *s, NestingLevel *level, size_t i)
{
    const Token *t = &s->tokens[i];
    bool dotted = is_preceded_by(s, level, i, ".") || is_token_at(s, i + 1, ".");
    if (token_is(t, "groups")
        && (token_is_any_of(t + 1, "between unbounded current interval") || t[1].kind == TOKEN_NUMBER
            || t[1].kind == TOKEN_STRING))
        raise_unsupported(s->ctx, "a GROUPS frame");
    if (!dotted) {
        size_t next = translate_extension(s, level, i);
        if (next > i)
            return next;
        if (is_typed_string_start(s, i) && !is_preceded_by(s, level, i, "at"))
            return translate_typed_string(s, i);
    }
    if (!dotted && is_query_keyword(t) && !is_preceded_by(s, level, i, "as") && !is_sequence_at(s, i, "grouping (")) {
        update_current_clause(s, level, i);
        emit_text(s, i, t->value);
        return level->content == CONTENT_CAST && token_is(t, "as") ? translate_type(s, i + 1) : i + 1;
    }
    if (i > level->first && !dotted && token_is_any_of(t, "top sort view cluster explain emit set asof xor")
        && can_end_operand(t - 1))
        raise_unsupported(s->ctx, "`%s` as an alias without AS", t->value);
    if (!dotted && i + 1 < level->end && is_token_at(s, i + 1, "(") && is_token_at(s, s->closing_index[i + 1] + 1, "["))
        return translate_subscripted_call(s, i);
    emit_placeholder(s, i, '"');
    return i + 1;
}

/* lambda := '|' name {',' name} '|' body */
static size_t translate_lambda(Translator *s, const NestingLevel *level, size_t i)
{
    size_t end = i + 1;
    while (end < level->end && !token_is_any_of(&s->tokens[end], "| ( {"))
        end++;
    if (end == level->end || !is_token_at(s, end, "|"))
        raise_unsupported(s->ctx, "an unterminated lambda parameter list");
    emit_text(s, i, "\"@lambda\"(");
    translate_tokens(s, CONTENT_OTHER, i + 1, end);
    emit_text(s, end, "),");
    return end + 1;
}

static size_t translate_symbol(Translator *s, NestingLevel *level, size_t i)
{
    const char *symbol = s->tokens[i].value;
    if (symbol[0] == '(') {
        translate_group(s, level, i);
        return s->closing_index[i] + 1;
    }
    if (is_token_at(s, i, "|") && is_preceded_by(s, level, i, ","))
        return translate_lambda(s, level, i);
    if (!strchr(",.[]:+-*/<>=~!@#%^&|?", symbol[0]) || !symbol[0] || strchr(symbol, '`') || is_token_at(s, i, "=>"))
        raise_unsupported(s->ctx, "the symbol `%s` in a query", symbol);
    if (i > level->first && is_token_at(s, i - 1, ".") && is_sequence_at(s, i, "* as"))
        raise_unsupported(s->ctx, "an alias after .*, which only PostgreSQL's grammar accepts");
    emit_text(s, i, level->content == CONTENT_MAP && is_token_at(s, i, ":") ? "," : symbol);
    return is_token_at(s, i, "::") ? translate_type(s, i + 1) : i + 1;
}

/* Returns the index of the MATCH_RECOGNIZE that follows the FROM item at `i`, or 0. */
static size_t find_match_clause(const Translator *s, const NestingLevel *level, size_t i)
{
    if (!s->has_match_clause || level->clause != CLAUSE_FROM
        || !(i == level->first || is_preceded_by(s, level, i, "from join ,")))
        return 0;
    for (; i < level->end && !token_is_any_of(&s->tokens[i], ", join on where");
         i = skip_group(&s->tokens[i]) - s->tokens)
        if (is_match_clause(s->ctx, &s->tokens[i]))
            return i;
    return 0;
}

/* Emits a subquery that selects a marker from the FROM item at `i`. The clause itself is parsed separately. */
static size_t translate_match_input(Translator *s, const NestingLevel *level, size_t i, size_t clause)
{
    size_t end = s->closing_index[clause + 1] + 1;
    s->out.match_clauses[clause] = parse_match_clause(s->ctx, clause);
    emit_text(s, clause, "(select \"@match\" from");
    translate_tokens(s, CONTENT_JOINS, i, clause);
    emit_text(s, end - 1, is_table_alias(s, level, end) ? ")" : ") \"@\"");
    return end;
}

static void translate_tokens(Translator *s, Content content, size_t first, size_t end)
{
    NestingLevel level = {content, first, end,
                          content == CONTENT_QUERY   ? CLAUSE_BODY
                          : content == CONTENT_JOINS ? CLAUSE_FROM
                                                     : CLAUSE_OTHER};
    size_t i = first;
    while (i < end) {
        size_t match_clause = find_match_clause(s, &level, i);
        if (match_clause) {
            i = translate_match_input(s, &level, i, match_clause);
            continue;
        }
        switch (s->tokens[i].kind) {
        case TOKEN_WORD: i = translate_word(s, &level, i); break;
        case TOKEN_SYMBOL: i = translate_symbol(s, &level, i); break;
        case TOKEN_NUMBER: emit_placeholder(s, i++, ' '); break;
        case TOKEN_STRING:
        case TOKEN_ESCAPED:
        case TOKEN_DOLLAR: emit_placeholder(s, i++, '\''); break;
        case TOKEN_PARAMETER:
        case TOKEN_QUOTED:
            if (!s->tokens[i].value[0])
                raise_unsupported(s->ctx, "an empty quoted name in a query");
            emit_placeholder(s, i++, '"');
            break;
        default: raise_unsupported(s->ctx, "a national or hexadecimal string in a query");
        }
    }
    if (i > end)
        raise_unsupported(s->ctx, "unexpected end of query");
}

PgText translate_for_pg(AnalysisContext *ctx, const char *prefix, size_t first, size_t end)
{
    size_t count = ctx->lexed.tokens.len;
    Translator s = {.ctx = ctx,
                    .tokens = ctx->lexed.tokens.items,
                    .closing_index = arena_array(ctx->arena, size_t, count),
                    .text = {.arena = ctx->arena}};
    s.out = (PgText){.arena = ctx->arena,
                     .tokens = s.tokens,
                     .types = arena_array(ctx->arena, const Type *, count),
                     .is_column_start = arena_array(ctx->arena, bool, count),
                     .is_broadcast = arena_array(ctx->arena, bool, count)};
    match_brackets(&s, first, end);
    s.out.match_clauses = arena_array(ctx->arena, const MatchClause *, s.has_match_clause ? count : 0);
    emit_text(&s, first, prefix);
    translate_tokens(&s, *prefix ? CONTENT_OTHER : CONTENT_QUERY, first, end);
    s.out.text = text_str(&s.text);
    return s.out;
}
