/* Runs the built executable as a subprocess in a temporary directory. */
#pragma once

#include "tests/scratch.h"

#include <jansson.h>
#include <sys/wait.h>

/* The mock server has no rows, so a test that wants the reference passes --postgres. */
#define NO_POSTGRES "RWCONFORM_POSTGRES=none"

typedef struct ProgramResult {
    int status;
    const char *out, *err;
} ProgramResult;

/* `arguments` is expanded by the shell; $SOURCES is the project root. */
static inline ProgramResult run_rwconform(void **state, const char *arguments)
{
    g_autofree char *command = g_strconcat("\"$0\" ", arguments, nullptr), *out = nullptr, *err = nullptr;
    char *argv[] = {"/bin/sh", "-c", command, PROGRAM, nullptr};
    char *environment[] = {"SOURCES=" SOURCES, "PATH=/usr/bin:/bin", NO_POSTGRES, nullptr};
    int status = 0;
    assert_true(g_spawn_sync(nullptr, argv, environment, 0, nullptr, nullptr, &out, &err, &status, nullptr));
    assert_true(WIFEXITED(status));
    return (ProgramResult){WEXITSTATUS(status), arena_strdup(*state, out), arena_strdup(*state, err)};
}

static inline ProgramResult expect_status(void **state, int status, const char *arguments)
{
    ProgramResult result = run_rwconform(state, arguments);
    if (result.status != status)
        fail_msg("`%s` exited with %d, expected %d:\n%s%s", arguments, result.status, status, result.out, result.err);
    return result;
}

#define expect_output(state, status, arguments, part) assert_contains(expect_status(state, status, arguments).out, part)

/* Asserts that the program exits with `status` and prints one line to stderr that contains `cause`. */
static inline void expect_failure(void **state, int status, const char *arguments, const char *cause)
{
    ProgramResult result = expect_status(state, status, arguments);
    assert_contains(result.err, cause);
    assert_string_equal(strchrnul(result.err, '\n'), "\n");
}

static inline const char *read_contents(void **state, const char *path)
{
    g_autofree char *text = nullptr;
    assert_true(g_file_get_contents(path, &text, nullptr, nullptr));
    return arena_strdup(*state, text);
}

static inline size_t count_occurrences(const char *text, const char *substring)
{
    size_t n = 0;
    for (; (text = strstr(text, substring)); text++)
        n++;
    return n;
}
