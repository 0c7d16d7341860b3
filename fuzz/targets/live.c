/* Fuzz target: runs choices on the oracle and on a live server.
 *
 * Engines kill their process without warning and run an input many times, so `rwconform fuzz` owns the server
 * connection, reduces and stores findings, and responds with a RelayResponse. */
#include "fuzz/targets/target.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>
#include <xxhash.h>

/* Signals miss unmodeled behavior, so an input is sent anyway after this many without a new signal. */
constexpr uint64_t MAX_UNSENT_INPUTS = 200;

static RelayResponse send_input(FuzzIteration *t, Bytes input)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    memccpy(address.sun_path, t->socket, '\0', sizeof address.sun_path - 1);
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return (RelayResponse){};
    RelayResponse response = {};
    if (connect(fd, (const struct sockaddr *)&address, sizeof address) == 0
        && send(fd, input.data, input.len, MSG_NOSIGNAL) >= 0)
        (void)TEMP_FAILURE_RETRY(recv(fd, &response, sizeof response, 0));
    close(fd);
    return response;
}

void fuzz_live(FuzzIteration *t, Bytes input)
{
    fuzz_cases(t, input);
    FuzzCounters *counters = t->counters;
    if (t->violation || !t->socket || !input.len)
        return;
    uint64_t hash = XXH3_64bits(input.data, input.len);
    ShapeCacheEntry *cached = &counters->shape_cache[hash % COUNT(counters->shape_cache)];
    if (signals_merge(&counters->history.sent, &t->signals)
        || counters->inputs - counters->last_sent >= MAX_UNSENT_INPUTS) {
        counters->last_sent = counters->inputs;
        RelayResponse response = send_input(t, input);
        if (response.has_new_finding)
            fuzz_fail(t, DIVERGENCE);
        if (response.shapes.count)
            *cached = (ShapeCacheEntry){hash, response.shapes};
    }
    for (size_t i = 0; cached->input_hash == hash && i < cached->shapes.count && i < COUNT(cached->shapes.hashes); i++)
        signals_add_server_shape(&t->signals, cached->shapes.hashes[i]);
}
