/* Reductions that follow from the dependencies between statements. The subject is the statement whose result is
 * wrong: a batch query, or the CREATE of a view. */
#pragma once

#include "harness/script/script.h"

/* Returns the index of the last record whose SQL is `sql` or, if there is none or `sql` is null, of the last one that
 * runs a query or creates an object from one. Returns SIZE_MAX if there is no such record. */
[[nodiscard]] size_t find_subject(const Script *script, const char *sql);
/* Removes the other queries, and the statements about relations that the subject does not depend on. */
[[nodiscard]] Script slice_script(Arena *a, const Script *script, size_t subject);
/* Moves the subject, a CREATE, to the end. If `as_batch_query`, only its query remains. */
[[nodiscard]] Script move_subject_to_end(Arena *a, const Script *script, size_t subject, bool as_batch_query);
/* Removes the records whose `is_removed` is set, except a FLUSH that commits a remaining write, without which a correct
 * server may miss rows. Also removes each FLUSH that commits nothing. */
[[nodiscard]] Script remove_records(Arena *a, const Script *script, const bool *is_removed);
