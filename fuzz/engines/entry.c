/* The entry point for libFuzzer and for AFL++'s persistent driver. The build names the target in FUZZ_TARGET. */
#include "fuzz/engines/signal_edges.h"
#include "fuzz/targets/target.h"

#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#ifndef FUZZ_TARGET
#define FUZZ_TARGET fuzz_cases
#endif

int LLVMFuzzerInitialize(int *, char ***);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t len);

static Arena arena;
static FuzzCounters local_counters;
static FuzzIteration initial = {.arena = &arena, .counters = &local_counters};

/* When run without `rwconform fuzz`, the process uses private counters and no server. */
int LLVMFuzzerInitialize(int *, char ***)
{
    const char *counters_path = getenv(ENV_COUNTERS);
    if (counters_path) {
        int fd = open(counters_path, O_RDWR | O_CLOEXEC);
        if (fd < 0
            || (initial.counters = mmap(nullptr, sizeof(FuzzCounters), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0))
                   == MAP_FAILED)
            err(EXIT_FAILURE, "%s", counters_path);
        if (lseek(fd, 0, SEEK_END) != sizeof(FuzzCounters))
            errx(EXIT_FAILURE, "error: rwconform is older than its sources; rebuild it");
        close(fd);
    }
    initial.temp_dir = getenv(ENV_TEMP_DIR);
    initial.socket = getenv(ENV_SOCKET);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t len)
{
    FuzzIteration iteration = initial;
    iteration.counters->inputs++;
    FUZZ_TARGET(&iteration, (Bytes){data, len});
    if (iteration.violation) {
        (void)fprintf(stderr, VIOLATION_PREFIX "%s\n", iteration.violation);
        abort();
    }
    fuzz_timestamp_signals(&iteration);
    hit_signal_edges(&iteration.signals);
    arena_reset(&arena);
    return 0;
}
