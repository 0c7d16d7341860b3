/* Keeps a Reference in step with a case, for a checker that embeds it in its state. */
#pragma once

#include "harness/executor/checker.h"
#include "harness/reference/reference.h"

typedef struct CaseReference {
    Reference *reference;
    size_t next_record;  /* the first step that is not applied yet */
    unsigned generation; /* get_cluster_generation() at the last call */
    RwLock lock;
} CaseReference;

/* Without `with_postgres`, only the analysis of queries is available. `ctx` must be the one that the hooks receive. */
void case_reference_open(CheckContext *ctx, CaseReference *c, bool with_postgres);
/* Applies the steps that have completed, in order, and returns the reference. */
Reference *case_reference_sync(CheckContext *ctx, CaseReference *c);
void case_reference_close(CaseReference *c);
