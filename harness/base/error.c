#include "harness/base/error.h"

static const char PERMANENT_DOMAIN[] = "rwconform-permanent";

bool error_set(GError **error, Status status, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_propagate_error(error, g_error_new_valist(g_quark_from_static_string("rwconform"), status, format, args));
    va_end(args);
    return false;
}

bool error_mark_permanent(GError **error)
{
    if (error && *error)
        (*error)->domain = g_quark_from_static_string(PERMANENT_DOMAIN);
    return false;
}

bool error_is_permanent(const GError *error)
{
    return error->domain == g_quark_from_static_string(PERMANENT_DOMAIN);
}

Status error_print(const GError *error)
{
    return cli_fail(error->code, "%s", error->message);
}
