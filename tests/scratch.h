/* A cmocka fixture: the test runs in an empty temporary directory, with an arena as its state. */
#pragma once

#include "harness/base/files.h"
#include "tests/testing.h"

#include <stdio.h>
#include <unistd.h>

typedef struct Scratch {
    Arena arena; /* first, so that the state is also an `Arena *` */
    char *original_directory, *directory;
} Scratch;

static inline int scratch_setup(void **state)
{
    Scratch *s = g_new0(Scratch, 1);
    s->original_directory = g_get_current_dir();
    s->directory = g_dir_make_tmp("rwconform-test-XXXXXX", nullptr);
    *state = s;
    return s->directory ? chdir(s->directory) : -1;
}

static inline int scratch_teardown(void **state)
{
    Scratch *s = *state;
    int failed = chdir(s->original_directory);
    directory_remove(s->directory);
    failed |= g_file_test(s->directory, G_FILE_TEST_EXISTS);
    arena_free(&s->arena);
    g_free(s->original_directory);
    g_free(s->directory);
    g_free(s);
    return failed;
}

#define scratch_test(function) cmocka_unit_test_setup_teardown(function, scratch_setup, scratch_teardown)

/* Writes `text` to `path`, creating parent directories. */
static inline void scratch_write_file(const char *path, const char *text)
{
    assert_true(file_write(path, text, nullptr));
}

#define assert_contains(text, part)                                     \
    do {                                                                \
        const char *text_ = (text), *part_ = (part);                    \
        if (!text_ || !strstr(text_, part_))                            \
            fail_msg("no `%s` in:\n%s", part_, text_ ? text_ : "null"); \
    } while (0)
