#include "oracle/base/license.h"

static const char UNAVAILABLE[] = "feature ResourceGroup is not available due to license error";

const char *parse_license_error(Arena *a, const char *message)
{
    static const char NEXT_CAUSE[] = "\n  2: ";
    const char *error = strstr(message, UNAVAILABLE);
    if (!error)
        return strstr(message, "not found") ? "" : nullptr;
    const char *reason = strstr(error, NEXT_CAUSE);
    if (!reason || strstr(reason, "\n  3: "))
        return nullptr;
    reason += strlen(NEXT_CAUSE);
    return arena_strndup(a, reason, strcspn(reason, "\n"));
}

LicenseState get_license_state(const AnalysisContext *ctx)
{
    const char *reason = ctx->config->license_error;
    return !reason ? LICENSE_UNKNOWN : *reason ? LICENSE_MISSING : LICENSE_VALID;
}

bool check_resource_group_license(AnalysisContext *ctx, uint32_t offset)
{
    if (get_license_state(ctx) != LICENSE_MISSING)
        return get_license_state(ctx) == LICENSE_VALID;
    const char *causes[] = {UNAVAILABLE, ctx->config->license_error};
    set_diagnostic(ctx, offset, "This is a paid feature, and the server has no valid license.",
                   "Remove the option, or set a license key.");
    raise_error_chain(ctx, "XX000", causes, COUNT(causes));
}

void check_secret_license(AnalysisContext *ctx)
{
    reject_if(ctx, get_license_state(ctx) == LICENSE_MISSING && !ctx->assume_success, 0,
              "Secrets are a paid feature, and the server has no valid license.", "Set a license key.");
}
