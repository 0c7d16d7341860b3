/* sqllogictest does not reset the database, so a .slt file can use objects that another file of its directory creates.
 * This module finds those objects. */
#pragma once

#include "harness/script/slt.h"
#include "sql/header.h"

/* `SltSiblings siblings = {.arena = a, .options = options}` */
typedef struct SltSiblings {
    Arena *arena;
    const SltOptions *options;
    Map directories; /* the files of each directory that has been read, by its path */
} SltSiblings;

typedef struct SiblingObject {
    const char *name; /* the last part */
    const char *path; /* of the file that creates it */
} SiblingObject;

/* Returns an object whose absence explains the server's error `message` for the statement `header` of the file `path`,
 * or null. Another file of the directory must create the object, and either not drop it or include `path`. */
[[nodiscard]] const SiblingObject *slt_siblings_find_object(SltSiblings *siblings, const char *path,
                                                            const StatementHeader *header, const char *message);
