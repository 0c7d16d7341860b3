/* Adds executions to a recording. */
#pragma once

#include "harness/executor/execute.h"
#include "harness/target/recording.h"

/* Does nothing if `recorder` is null or the target could not run `script`. */
void record_execution(Recorder *recorder, const Script *script, const Execution *run);
