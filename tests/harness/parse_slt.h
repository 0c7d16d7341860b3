/* Parses sqllogictest text that a test knows to be valid. */
#pragma once

#include "harness/script/slt.h"
#include "tests/testing.h"

static inline Script parse_slt(Arena *a, const char *text)
{
    Script script;
    g_autoptr(GError) error = nullptr;
    if (!slt_read(a, "x.slt", text, strlen(text), &script, &error))
        fail_msg("%s", error->message);
    return script;
}
