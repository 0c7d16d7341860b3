#include "oracle/base/errors.h"

#include "common/text.h"

void raise_invalid_input(AnalysisContext *ctx, const char *format, ...)
{
    raise_error(ctx, "Invalid input syntax: %s", arena_printf_varargs(ctx->arena, format));
}

void raise_invalid_parameter(AnalysisContext *ctx, const char *format, ...)
{
    raise_error(ctx, "Invalid %s: %s", ctx->behavior_flags->plain_wording ? "parameter value" : "Parameter Value",
                arena_printf_varargs(ctx->arena, format));
}

void raise_not_found(AnalysisContext *ctx, const char *kind_name, const char *name)
{
    const char *causes[] = {"Catalog error", ctx_printf(ctx, "%s not found: %s", kind_name, name)};
    record_rule_hit(ctx, RULE_NAME_MISSING);
    raise_error_chain(ctx,
                      ctx->behavior_flags->database_sqlstate && strcmp(kind_name, "database") == 0 ? "3D000" : "42704",
                      causes, COUNT(causes));
}

static const char *format_duplicate_error(AnalysisContext *ctx, const char *noun, const char *name)
{
    record_rule_hit(ctx, RULE_NAME_TAKEN);
    return ctx->behavior_flags->duplicate_wording ? ctx_printf(ctx, "%s named %s already exists", noun, name)
                                                  : ctx_printf(ctx, "%s with name %s exists", noun, name);
}

void raise_duplicate(AnalysisContext *ctx, const char *kind_name, const char *name)
{
    const char *causes[] = {"Catalog error", format_duplicate_error(ctx, kind_name, name)};
    raise_error_chain(ctx, "42710", causes, COUNT(causes));
}

void raise_meta_denied(AnalysisContext *ctx, const char *format, ...)
{
    ctx->prediction->statement.rejected_by_meta = true;
    raise_error(ctx, "Permission denied: %s%s", ctx->behavior_flags->plain_wording ? "" : "PermissionDenied: ",
                arena_printf_varargs(ctx->arena, format));
}

void raise_meta_invalid(AnalysisContext *ctx, const char *format, ...)
{
    ctx->prediction->statement.rejected_by_meta = true;
    raise_invalid_parameter(ctx, "Invalid parameter: %s", arena_printf_varargs(ctx->arena, format));
}

const char *format_meta_rpc_error(AnalysisContext *ctx, const char *call, const char *status)
{
    ctx->prediction->statement.rejected_by_meta = true;
    return ctx_printf(ctx, "gRPC request to meta service (call `/%s`) failed: %s", call, status);
}

static const char *format_ddl_rpc_error(AnalysisContext *ctx, const char *method, const char *status)
{
    return format_meta_rpc_error(ctx, ctx_printf(ctx, "ddl_service.DdlService/%s", method), status);
}

void raise_meta_error(AnalysisContext *ctx, const char *method, const char *cause)
{
    const char *causes[] = {format_ddl_rpc_error(ctx, method, "Internal error"), cause};
    raise_error_chain(ctx, "XX000", causes, COUNT(causes));
}

void raise_meta_duplicate(AnalysisContext *ctx, const char *method, const char *kind_name, const char *name)
{
    const char *causes[] = {"Catalog error",
                            format_ddl_rpc_error(ctx, method, "Some entity that we attempted to create already exists"),
                            format_duplicate_error(ctx, kind_name, name)};
    raise_error_chain(ctx, "42710", causes, COUNT(causes));
}

void finish_as_noop(AnalysisContext *ctx)
{
    propagate_error(ctx);
}

bool is_release_at_least(const AnalysisContext *ctx, Release first)
{
    return ctx->config->release >= first;
}

void require_release_support(AnalysisContext *ctx, bool is_supported, const char *feature)
{
    if (!is_supported)
        raise_unsupported(ctx, "%s is not modeled for this release", feature);
}

void mark_message_unpredicted_unless(AnalysisContext *ctx, bool known)
{
    if (!known)
        mark_unpredicted(ctx, UNPREDICTED_MESSAGE, "this release has a different error message");
}

const char *format_rust_debug_string(AnalysisContext *ctx, const char *s)
{
    Text quoted = {.arena = ctx->arena};
    static const char SPECIAL[] = "\"\\\n\r\t", ESCAPED[] = "\"\\nrt";
    text_add_char(&quoted, '"');
    for (; *s; s++) {
        const char *special = strchr(SPECIAL, *s);
        unsigned char byte = *s;
        if (special)
            text_printf(&quoted, "\\%c", ESCAPED[special - SPECIAL]);
        else if (byte < ' ' || byte == 0x7F)
            text_printf(&quoted, "\\u{%x}", byte);
        else
            text_add_char(&quoted, *s);
        if (byte == 0xC2 || byte == 0xCC || byte == 0xCD || byte == 0xE2 || byte >= 0xEE)
            mark_unpredicted(ctx, UNPREDICTED_MESSAGE, "the server may escape a character of a name");
    }
    text_add_char(&quoted, '"');
    return text_str(&quoted);
}

void run_with_opaque_errors(AnalysisContext *ctx, void step(AnalysisContext *ctx, void *data), void *data)
{
    if (try_analysis_step(ctx, step, data))
        return;
    if (ctx->prediction->outcome == OUTCOME_REJECT)
        mark_unpredicted(ctx, UNPREDICTED_MESSAGE, "the server's exact message is not modeled");
    propagate_error(ctx);
}
