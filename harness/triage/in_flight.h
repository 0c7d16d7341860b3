/* Records which cases overlap in time, for a failure that may depend on another case. */
#pragma once

#include "harness/script/script.h"

typedef struct InFlightCase {
    Arena *arena;
    const char *name;
    double started_at;
    Strings peers; /* the names of the cases that were in flight at any time during this one */
} InFlightCase;

/* `running` is a queue of InFlightCase pointers. Remove `started` from it when its case ends. */
void in_flight_add(GQueue *running, InFlightCase *started);
/* Sets the header fields that say why the failure of `script` is unconfirmed, and which cases were in flight. */
void script_mark_unconfirmed(Arena *a, Script *script, const char *reason, const Strings *peers);
