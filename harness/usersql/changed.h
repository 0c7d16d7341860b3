/* Limits a report to the files that a change touches. */
#pragma once

#include "harness/usersql/usersql.h"

/* Appends the files at or below `paths` that differ from the merge base of the Git `revision` and HEAD. That includes
 * uncommitted, untracked and deleted files. */
[[nodiscard]] bool git_list_changed_files(Arena *a, const char *revision, char *const *paths, size_t count,
                                          Strings *changed, GError **error);
/* Turns the statements outside the files and directories `changed` into context. If one of them can affect any
 * statement, as a configuration file, a dbt macro or a deleted migration can, it returns that path and does nothing. */
[[nodiscard]] const char *usersql_select_changed(UserSql *input, const Strings *changed);
