/* Targets that need no server, and their shared helpers. */
#pragma once

#include "harness/target/target.h"

[[nodiscard]] Target *recorded_open(const char *path, GError **error);

/* Appends a PURPOSE_FLAGS row to `response`, treating the job as one fragment. `schema` is null if unknown. */
void offline_add_job(Arena *a, Response *response, const char *schema, const char *name, uint32_t flags);
