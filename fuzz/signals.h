/* Prediction features that count as coverage: rule hits, plan shape, flag masks and error. Code coverage of the oracle
 * alone cannot distinguish a temporal join in a refresh view from one in a sink. */
#pragma once

#include "generators/generator.h"
#include "oracle/base/prediction.h"

constexpr unsigned SIGNAL_COUNT = 16384;

typedef struct Signals {
    uint64_t bits[SIGNAL_COUNT / 64];
} Signals;

/* Adds the signals for grammar rule `use` in a statement whose prediction is `p`. */
void signals_add_use(Signals *s, RuleUse use, const Prediction *p);
void signals_add_prediction(Signals *s, const Prediction *p);
/* Adds the signal for a shape in a plan that a server printed. */
void signals_add_server_shape(Signals *s, uint64_t hash);
/* Merges `added` into `seen`. Returns whether any signal was new. */
bool signals_merge(Signals *seen, const Signals *added);
