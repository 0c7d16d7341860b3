/* Includes cmocka after its prerequisite headers. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

/* If RWCONFORM_TEST_FILTER is set, only the tests whose names match that pattern run. `*` and `?` are wildcards. */
[[gnu::constructor]] static void apply_test_filter(void)
{
    cmocka_set_test_filter(getenv("RWCONFORM_TEST_FILTER"));
}
