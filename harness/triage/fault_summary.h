/* The part of a summary that counts injected failures and upgrades. */
#pragma once

#include "harness/executor/execute.h"

#include <jansson.h>
#include <stdio.h>

void fault_summary_add_json(json_t *root, const ExecutionCounters *counters);
/* Prints nothing if no failure was injected. */
void fault_summary_print(const ExecutionCounters *counters, FILE *stream);
