/* Runs commands that start the mock server as a cluster. */
#pragma once

#include "tests/harness/scripted_replay.h"

/* Writes the executable `name`, which starts the mock server with `variables`. It logs statements to statements.log,
 * and `rules`, which may be null, are as in ScriptedReplay. */
static inline void write_cluster_script(void **state, const char *name, const char *variables, const char *rules)
{
    const char *directory = ((Scratch *)*state)->directory;
    scratch_write_file(arena_printf(*state, "%s.json", name),
                       arena_printf(*state, "[%s]", str_replace(*state, rules ? rules : "", "'", "\"")));
    scratch_write_file(name, arena_printf(*state,
                                          "#!/bin/sh\nD='%s'\necho \"$$ $*\" >>\"$D/starts.log\"\n"
                                          "export MOCK_LOG=\"$D/statements.log\" MOCK_RESPONSES=\"$D/%s.json\"\n"
                                          "%s exec '%s' \"$@\"\n",
                                          directory, name, variables, MOCK_SERVER));
    assert_int_equal(chmod(name, 0700), 0);
}

static inline size_t count_in_file(void **state, const char *path, const char *text)
{
    return count_occurrences(read_contents(state, path), text);
}
