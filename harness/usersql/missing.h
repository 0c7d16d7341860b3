/* Tracks the objects that do not exist because their statement was rejected, not sent or not analyzed, so that the
 * resulting errors are not reported as faults of the statements that reference them. */
#pragma once

#include "common/map.h"
#include "sql/header.h"

/* `MissingObjects m = {.arena = a}` */
typedef struct MissingObjects {
    Arena *arena;
    Map causes; /* by the last part of the name */
} MissingObjects;

/* Records the caller's `cause` for each name that the statement `header` introduces. A null `cause` removes them. */
void missing_objects_update(MissingObjects *m, const StatementHeader *header, void *cause);
void missing_objects_add(MissingObjects *m, const char *name, void *cause);
/* Returns the cause of a missing object that explains the server's error `message` for `header`, or null. */
[[nodiscard]] void *missing_objects_find(const MissingObjects *m, const StatementHeader *header, const char *message);
/* Whether the server's `message`, which is null if it is not predicted, may say that an object does not exist. */
[[nodiscard]] bool may_be_lookup_error(const char *message);
