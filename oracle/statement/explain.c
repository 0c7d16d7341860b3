/* EXPLAIN parses its options and dispatches the inner statement, whose handler checks `ctx->explain`. */
#include "oracle/statement/statement.h"

static bool parse_optional_bool(AnalysisContext *ctx)
{
    return accept_tokens(ctx, "true") || !accept_tokens(ctx, "false");
}

static const char *parse_choice(AnalysisContext *ctx, const char *choices, const char *error_label)
{
    const char *choice = parse_identifier(ctx);
    if (str_in_list(choice, choices))
        return choice;
    mark_message_unpredicted_unless(ctx, is_release_at_least(ctx, RELEASE_2_7));
    raise_syntax_error(ctx, ctx_printf(ctx, "unexpected explain %s [%s]", error_label, choice));
}

static const char OPTIONS[] = "backfill verbose trace type logical physical distsql format duration_secs";
static const char TYPES[] = "logical physical distsql";

static void parse_explain_option(AnalysisContext *ctx, ExplainOptions *e)
{
    const char *option = parse_choice(ctx, OPTIONS, "options:");
    if (str_in_list(option, TYPES))
        e->type = option;
    else if (strcmp(option, "type") == 0)
        e->type = parse_choice(ctx, TYPES, "type:");
    else if (strcmp(option, "format") == 0)
        e->format = parse_choice(ctx, "text json xml yaml dot", "format");
    else if (strcmp(option, "trace") == 0)
        e->trace = parse_optional_bool(ctx);
    else if (strcmp(option, "backfill") == 0)
        e->backfill = parse_optional_bool(ctx);
    else if (strcmp(option, "verbose") == 0)
        (void)parse_optional_bool(ctx);
    else
        raise_unsupported(ctx, "EXPLAIN with a duration is not modeled");
}

void check_explain_options(AnalysisContext *ctx)
{
    const ExplainOptions *e = ctx->explain;
    if (diagnose_if(ctx, strcmp(e->format, "json") == 0 && (e->trace || strcmp(e->type, "distsql") == 0), 0,
                    "This EXPLAIN type does not support JSON output.", "Remove FORMAT JSON."))
        raise_not_supported(ctx, "EXPLAIN (TRACE, JSON FORMAT)",
                            "Only EXPLAIN (LOGICAL | PHYSICAL, JSON FORMAT) is supported.");
    if (e->trace) {
        mark_unpredicted(ctx, UNPREDICTED_NOTICES,
                         "EXPLAIN (TRACE) prints any error as a row, so the statement is not planned here");
        finish_as_noop(ctx);
    }
}

/* ANALYZE ['(' DURATION_SECS number ')'] kind name */
static void handle_explain_analyze(AnalysisContext *ctx)
{
    if (accept_tokens(ctx, "( duration_secs") && peek_token(ctx, 0)->kind == TOKEN_NUMBER
        && token_is(peek_token(ctx, 1), ")"))
        ctx->token_index += 2;
    ObjectKind kind = parse_object_kind(ctx);
    if (!(1U << kind & (STORED_KINDS | OBJECTS(SINK))))
        raise_unsupported(ctx, "only EXPLAIN ANALYZE of a job's name is modeled");
    Name name = parse_object_name(ctx);
    finish_parsing(ctx, nullptr);
    Relation *r = lookup_job(ctx, &name, kind);
    if (r->creating || r->unknown_reason || r->refresh_seconds)
        raise_unsupported(ctx, "it is not known whether the job's actors are running");
    vec_each (reader, get_live_dependents(r))
        if (reader->relation->refresh_seconds && reader->relation->id <= ctx->session->oracle->last_recovery_id)
            report_known_bug(ctx, KNOWN_BUG_ANALYZE_AFTER_RECOVERY, name.offset);
}

void handle_explain(AnalysisContext *ctx)
{
    if (accept_tokens(ctx, "analyze")) {
        handle_explain_analyze(ctx);
        return;
    }
    ExplainOptions *e = arena_new(ctx->arena, ExplainOptions, .type = "physical", .format = "text");
    if (token_is(peek_token(ctx, 0), "(") && token_is_name(peek_token(ctx, 1))
        && str_in_list(peek_token(ctx, 1)->value, OPTIONS)) {
        expect_tokens(ctx, "(");
        do
            parse_explain_option(ctx, e);
        while (accept_tokens(ctx, ","));
        expect_tokens(ctx, ")");
    }
    ObjectKind object = ctx->prediction->statement.object;
    bool creates = token_is(peek_token(ctx, 0), "create") && !token_is(peek_token(ctx, 1), "or")
                   && (1U << object & (STORED_KINDS | OBJECTS(SINK) | OBJECTS(VIEW)));
    if (!creates && !token_is_any_of(peek_token(ctx, 0), "select with values ( insert update delete"))
        raise_unsupported(ctx, "EXPLAIN of this kind of statement is not modeled");
    ctx->explain = e;
    ctx->is_dry_run = true;
    dispatch_statement(ctx);
}
