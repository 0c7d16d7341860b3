#include "fuzz/engines/signal_edges.h"

#define CASES_1(n) \
    case n: return n;
#define CASES_2(n) CASES_1(n) CASES_1((n) + 1)
#define CASES_8(n) CASES_2(n) CASES_2((n) + 2) CASES_2((n) + 4) CASES_2((n) + 6)
#define CASES_32(n) CASES_8(n) CASES_8((n) + 8) CASES_8((n) + 16) CASES_8((n) + 24)
#define CASES_128(n) CASES_32(n) CASES_32((n) + 32) CASES_32((n) + 64) CASES_32((n) + 96)
#define CASES_512(n) CASES_128(n) CASES_128((n) + 128) CASES_128((n) + 256) CASES_128((n) + 384)
#define CASES_2048(n) CASES_512(n) CASES_512((n) + 512) CASES_512((n) + 1024) CASES_512((n) + 1536)
#define CASES_8192(n) CASES_2048(n) CASES_2048((n) + 2048) CASES_2048((n) + 4096) CASES_2048((n) + 6144)

/* One coverage edge per signal. Optimization would eliminate the switch. */
[[clang::optnone, clang::noinline]] static unsigned hit_edge(unsigned signal)
{
    static_assert(SIGNAL_COUNT == 2 * 8192);
    switch (signal) {
        CASES_8192(0)
        CASES_8192(8192)
    default: return 0;
    }
}

[[clang::no_sanitize("coverage")]] void hit_signal_edges(const Signals *signals)
{
    for (unsigned word = 0; word < COUNT(signals->bits); word++)
        for (uint64_t bits = signals->bits[word]; bits; bits &= bits - 1)
            hit_edge(word * 64 + __builtin_ctzll(bits));
}
