#include "oracle/base/context.h"

#include "common/text.h"

static_assert(RULE_COUNT <= BITSET_CAPACITY);

bool try_analysis_step(AnalysisContext *ctx, void step(AnalysisContext *ctx, void *data), void *data)
{
    jmp_buf target, *outer = ctx->jump_target;
    ctx->jump_target = &target;
    if (setjmp(target)) {
        ctx->jump_target = outer;
        return false;
    }
    step(ctx, data);
    ctx->jump_target = outer;
    return true;
}

void propagate_error(AnalysisContext *ctx)
{
    longjmp(*ctx->jump_target, 1);
}

void clear_error(AnalysisContext *ctx)
{
    Prediction *p = ctx->prediction;
    if (p->unpredicted & UNPREDICTED_MESSAGE)
        p->reason = nullptr;
    p->outcome = OUTCOME_ACCEPT;
    p->unpredicted &= ~(unsigned)UNPREDICTED_MESSAGE;
    p->sqlstate = nullptr;
    p->parse_failed = false;
    p->diagnostic = (Diagnostic){};
    ctx->causes.len = 0;
    ctx->root_cause = nullptr;
}

void raise_error_chain(AnalysisContext *ctx, const char *sqlstate, const char *const causes[], size_t count)
{
    Strings chain = {};
    for (size_t i = 0; i < count; i++)
        vec_push(ctx->arena, &chain, causes[i]);
    ctx->causes = chain;
    ctx->prediction->outcome = OUTCOME_REJECT;
    ctx->prediction->sqlstate = sqlstate;
    propagate_error(ctx);
}

void raise_error(AnalysisContext *ctx, const char *format, ...)
{
    const char *cause = arena_printf_varargs(ctx->arena, format);
    raise_error_chain(ctx, "XX000", &cause, 1);
}

void raise_not_supported(AnalysisContext *ctx, const char *feature, const char *hint)
{
    raise_error(ctx, "Not supported: %s\nHINT: %s", feature, hint);
}

void raise_not_implemented(AnalysisContext *ctx, int issue, const char *feature)
{
    static const char ISSUES[] = "https://github.com/risingwavelabs/risingwave/issues";
    const char *tracking = issue ? arena_printf(ctx->arena, "Tracking issue: %s/%d", ISSUES, issue)
                                 : arena_printf(ctx->arena,
                                                "No tracking issue yet. Feel free to submit a feature request at "
                                                "%s/new?labels=type%%2Ffeature&template=feature_request.yml",
                                                ISSUES);
    raise_error(ctx, "Feature is not yet implemented: %s\n%s", feature, tracking);
}

void raise_diagnosed_error(AnalysisContext *ctx)
{
    mark_unpredicted(ctx, UNPREDICTED_MESSAGE, "the server's exact message is not modeled");
    raise_error(ctx, "%s", ctx->prediction->diagnostic.cause);
}

void raise_opaque_error(AnalysisContext *ctx, uint32_t offset, const char *cause, const char *hint)
{
    set_diagnostic(ctx, offset, cause, hint);
    raise_diagnosed_error(ctx);
}

void raise_unsupported(AnalysisContext *ctx, const char *format, ...)
{
    ctx->prediction->reason = arena_printf_varargs(ctx->arena, format);
    ctx->prediction->outcome = OUTCOME_UNKNOWN;
    propagate_error(ctx);
}

void raise_unknown_state(AnalysisContext *ctx, const char *subject, const char *root_cause)
{
    ctx->root_cause = root_cause;
    raise_unsupported(ctx, "the state of %s is unknown: %s", subject, root_cause);
}

const char *format_error_message(AnalysisContext *ctx)
{
    Text t = {.arena = ctx->arena};
    text_add(&t, "Failed to run the query\n\n");
    if (ctx->causes.len == 1) {
        text_printf(&t, "Caused by:\n  %s\n", ctx->causes.items[0]);
        return text_str(&t);
    }
    text_add(&t, "Caused by these errors (recent errors listed first):\n");
    for (size_t i = 0; i < ctx->causes.len; i++)
        text_printf(&t, "  %zu: %s\n", i + 1, ctx->causes.items[i]);
    return text_str(&t);
}

void set_diagnostic(AnalysisContext *ctx, uint32_t offset, const char *cause, const char *hint)
{
    ctx->prediction->diagnostic = (Diagnostic){offset, cause, hint};
}

void add_notice(AnalysisContext *ctx, const char *notice)
{
    vec_push(ctx->arena, &ctx->prediction->notices, notice);
}

void mark_unpredicted(AnalysisContext *ctx, unsigned fields, const char *reason)
{
    ctx->prediction->unpredicted |= fields;
    ctx->prediction->reason = reason;
}

void record_rule_hit(AnalysisContext *ctx, Rule rule)
{
    bitset_add(&ctx->prediction->rules, rule);
}

void diagnose_rule(AnalysisContext *ctx, Rule rule, uint32_t offset, const char *cause, const char *hint)
{
    record_rule_hit(ctx, rule);
    set_diagnostic(ctx, offset, cause, hint);
}
