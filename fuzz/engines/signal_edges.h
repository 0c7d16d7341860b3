/* Reports signals as control-flow edges, the only kind of coverage that both engines support. */
#pragma once

#include "fuzz/signals.h"

void hit_signal_edges(const Signals *signals);
