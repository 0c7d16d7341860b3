#include "oracle/parser/match_clause.h"

#include "oracle/base/errors.h"
#include "oracle/base/numbers.h"
#include "oracle/parser/pg_text.h"

constexpr uint64_t MAX_REPETITIONS = 1000;
constexpr uint64_t MAX_NFA_STATES = 100000;
constexpr size_t MAX_PERMUTED = 6;

typedef struct PatternSize {
    uint64_t min_rows;
    uint64_t state_count; /* as the server estimates it; saturates above MAX_NFA_STATES */
} PatternSize;

typedef struct PatternParser {
    AnalysisContext *ctx;
    MatchClause *clause;
    bool has_pending_bar; /* the lexer joined a `|` to the last quantifier */
    int depth;
} PatternParser;

static void record_error(AnalysisContext *ctx, MatchClause *clause, const char *cause, const char *hint)
{
    if (!clause->error.cause)
        clause->error = (Diagnostic){peek_token(ctx, 0)[-1].start, cause, hint};
}

static uint64_t saturate_count(uint64_t count)
{
    return count > MAX_NFA_STATES ? MAX_NFA_STATES + 1 : count;
}

static uint64_t parse_bound(PatternParser *p)
{
    uint64_t bound = 0;
    if (peek_token(p->ctx, 0)->kind != TOKEN_NUMBER
        || parse_rust_unsigned(peek_token(p->ctx, 0)->value, UINT32_MAX, &bound))
        raise_expected(p->ctx, "a number");
    p->ctx->token_index++;
    if (bound > MAX_REPETITIONS)
        record_error(p->ctx, p->clause, "A quantifier's bound is at most 1000.", "Use a lower bound, or + or *.");
    return bound;
}

/* '{' (n | n ',' | ',' m | n ',' m) '}', after '{' */
static PatternSize parse_range_quantifier(PatternParser *p, PatternSize inner)
{
    AnalysisContext *ctx = p->ctx;
    bool has_min = !token_is(peek_token(ctx, 0), ",");
    uint64_t min = has_min ? parse_bound(p) : 0;
    bool has_comma = accept_tokens(ctx, ","), is_open = has_comma && has_min && token_is(peek_token(ctx, 0), "}");
    uint64_t max = is_open ? min + 1 : has_comma ? parse_bound(p) : min;
    expect_tokens(ctx, "}");
    if (min > max)
        record_error(ctx, p->clause, "A quantifier's lower bound is above its upper bound.", "Swap the bounds.");
    uint64_t states = inner.state_count * min + (inner.state_count + 2) * (max > min ? max - min : 0);
    return (PatternSize){inner.min_rows * min, states ? states : 1};
}

/* ('*' | '+' | '?' | range) ['?'], or nothing */
static PatternSize parse_quantifier(PatternParser *p, PatternSize inner)
{
    AnalysisContext *ctx = p->ctx;
    const Token *t = peek_token(ctx, 0);
    if (accept_tokens(ctx, "{")) {
        inner = parse_range_quantifier(p, inner);
    } else if (token_is_any_of(t, "* + ? *? +? ?? *| +| ?| *?| +?| ?\?|")) {
        ctx->token_index++;
        inner = *t->value == '+' ? (PatternSize){inner.min_rows, 2 * inner.state_count + 2}
                                 : (PatternSize){0, inner.state_count + 2};
        p->has_pending_bar = strchr(t->value, '|');
        if (t->value[1])
            return inner;
    } else {
        return inner;
    }
    p->has_pending_bar = !accept_tokens(ctx, "?") && accept_tokens(ctx, "?|");
    return inner;
}

/* PERMUTE '(' name {',' name} ')', after PERMUTE */
static PatternSize parse_permutation(PatternParser *p, uint64_t distance)
{
    AnalysisContext *ctx = p->ctx;
    Strings names = {};
    uint64_t order_count = 1;
    expect_tokens(ctx, "(");
    do {
        const char *name = parse_identifier(ctx);
        if (names.len == MAX_PERMUTED || strlist_contains(&names, name))
            record_error(ctx, p->clause, "PERMUTE takes at most 6 variables, each once.", "Shorten the list.");
        else
            vec_push(ctx->arena, &names, name);
        order_count = saturate_count(order_count * names.len);
        vec_push(ctx->arena, &p->clause->variables, (PatternVariable){name, distance});
    } while (accept_tokens(ctx, ","));
    expect_tokens(ctx, ")");
    return (PatternSize){names.len, order_count * 2 * names.len + 2};
}

static PatternSize parse_pattern(PatternParser *p, uint64_t distance);

/* primary := '(' pattern ')' | permutation | name */
static PatternSize parse_primary(PatternParser *p, uint64_t distance)
{
    if (token_is(peek_token(p->ctx, 0), "("))
        return parse_pattern(p, distance);
    if (accept_tokens(p->ctx, "permute"))
        return parse_permutation(p, distance);
    const char *name = parse_identifier(p->ctx);
    vec_push(p->ctx->arena, &p->clause->variables, (PatternVariable){name, distance});
    return (PatternSize){1, 2};
}

/* '(' sequence {'|' sequence} ')'. At least `distance` rows precede it. */
static PatternSize parse_pattern(PatternParser *p, uint64_t distance)
{
    AnalysisContext *ctx = p->ctx;
    if (++p->depth > MAX_NESTING_DEPTH)
        raise_unsupported(ctx, "a pattern nests deeper than the limit of %d", MAX_NESTING_DEPTH);
    PatternSize all = {UINT64_MAX, 0};
    size_t branch_count = 0;
    expect_tokens(ctx, "(");
    do {
        uint64_t rows = 0;
        p->has_pending_bar = false;
        do {
            PatternSize term = parse_quantifier(p, parse_primary(p, distance + rows));
            rows = saturate_count(rows + term.min_rows);
            all.state_count = saturate_count(all.state_count + term.state_count);
        } while (!p->has_pending_bar && !token_is_any_of(peek_token(ctx, 0), ") |"));
        all.min_rows = rows < all.min_rows ? rows : all.min_rows;
        branch_count++;
    } while (p->has_pending_bar || accept_tokens(ctx, "|"));
    expect_tokens(ctx, ")");
    p->depth--;
    all.state_count += branch_count > 1 ? 2 : 0;
    return all;
}

static void parse_keys(AnalysisContext *ctx, MatchClause *m)
{
    static const char NEXT_WORDS[] = "order asc desc nulls measures one all after pattern";
    for (bool more = accept_tokens(ctx, "partition by"); more; more = accept_tokens(ctx, ","))
        vec_push(ctx->arena, &m->partition, parse_expr_until(ctx, NEXT_WORDS));
    for (bool more = accept_tokens(ctx, "order by"); more; more = accept_tokens(ctx, ",")) {
        vec_push(ctx->arena, &m->order, parse_expr_until(ctx, NEXT_WORDS));
        bool descending = !accept_tokens(ctx, "asc") && accept_tokens(ctx, "desc");
        if (accept_tokens(ctx, "nulls first") || accept_tokens(ctx, "nulls last") || descending)
            record_error(ctx, m, "MATCH_RECOGNIZE orders only ascending, with the default position of NULL.",
                         "Remove DESC and NULLS.");
    }
}

/* [MEASURES ...] [(ONE ROW | ALL ROWS) PER MATCH] [AFTER MATCH SKIP ...] */
static void parse_output_clauses(AnalysisContext *ctx, MatchClause *m)
{
    for (bool more = accept_tokens(ctx, "measures"); more; more = accept_tokens(ctx, ",")) {
        const Syntax *expression = parse_expr_until(ctx, "as");
        expect_tokens(ctx, "as");
        vec_push(ctx->arena, &m->measures, (NamedSyntax){parse_identifier(ctx), expression});
    }
    if (!accept_tokens(ctx, "one row per match") && accept_tokens(ctx, "all rows per match"))
        record_error(ctx, m, "RisingWave does not implement ALL ROWS PER MATCH.", "Write ONE ROW PER MATCH.");
    if (!accept_tokens(ctx, "after match skip") || accept_tokens(ctx, "past last row")
        || accept_tokens(ctx, "to next row"))
        return;
    if (!accept_tokens(ctx, "to first") && !accept_tokens(ctx, "to last"))
        raise_expected(ctx, "PAST LAST ROW, TO NEXT ROW, TO FIRST or TO LAST");
    m->skip_target = parse_identifier(ctx);
}

/* [WITHIN expression] [SUBSET ...] DEFINE ... */
static void parse_definitions(AnalysisContext *ctx, MatchClause *m)
{
    m->within = accept_tokens(ctx, "within") ? parse_expr_until(ctx, "subset define") : nullptr;
    for (bool more = accept_tokens(ctx, "subset"); more; more = accept_tokens(ctx, ",")) {
        Subset subset = {.name = parse_identifier(ctx)};
        expect_tokens(ctx, "= (");
        do
            vec_push(ctx->arena, &subset.members, parse_identifier(ctx));
        while (accept_tokens(ctx, ","));
        expect_tokens(ctx, ")");
        vec_push(ctx->arena, &m->subsets, subset);
    }
    expect_tokens(ctx, "define");
    do {
        const char *name = parse_identifier(ctx);
        expect_tokens(ctx, "as");
        vec_push(ctx->arena, &m->definitions, (NamedSyntax){name, parse_expr_until(ctx, "")});
    } while (accept_tokens(ctx, ","));
}

static void parse_clause_body(AnalysisContext *ctx, void *clause)
{
    MatchClause *m = clause;
    parse_keys(ctx, m);
    parse_output_clauses(ctx, m);
    expect_tokens(ctx, "pattern");
    if (parse_pattern(&(PatternParser){.ctx = ctx, .clause = m}, 0).state_count > MAX_NFA_STATES)
        record_error(ctx, m, "The pattern expands to more than 100,000 states.",
                     "Lower the bounds of its quantifiers.");
    parse_definitions(ctx, m);
    expect_tokens(ctx, ")");
}

const MatchClause *parse_match_clause(AnalysisContext *ctx, size_t index)
{
    size_t saved_index = ctx->token_index;
    MatchClause *m = arena_new(ctx->arena, MatchClause);
    ctx->token_index = index + 2;
    run_with_opaque_errors(ctx, parse_clause_body, m);
    ctx->token_index = saved_index;
    return m;
}
