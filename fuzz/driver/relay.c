/* Receives the live target's inputs from the engine process and executes them on the server, as `run` does. */
#include "fuzz/driver/driver.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>

bool relay_open(FuzzRun *f, GError **error)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (g_strlcpy(address.sun_path, fuzz_format(f, "%s/socket", f->temp_dir), sizeof address.sun_path)
        >= sizeof address.sun_path)
        return error_set(error, STATUS_INCOMPLETE, "the path of %s is too long for a socket; set TMPDIR", f->temp_dir);
    f->listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (f->listener < 0 || bind(f->listener, (const struct sockaddr *)&address, sizeof address) != 0
        || listen(f->listener, 1) != 0)
        return error_set(error, STATUS_INCOMPLETE, "cannot listen at %s: %s", address.sun_path, g_strerror(errno));
    return true;
}

typedef struct PendingInput {
    FuzzRun *run;
    uint8_t bytes[MAX_CHOICES];
    ssize_t len; /* 0 once the input has been consumed */
} PendingInput;

static bool generate_script(void *context, Arena *a, Script *script)
{
    PendingInput *input = context;
    if (input->len <= 0)
        return false;
    GeneratedCase generated = generate_case(a, choices_from_bytes(input->bytes, input->len), input->run->generator);
    g_autofree char *hash = g_compute_checksum_for_data(G_CHECKSUM_SHA1, input->bytes, input->len);
    *script = script_convert_case(a, arena_printf(a, "input %s", hash), &generated.script);
    input->len = 0;
    return true;
}

void relay_serve(FuzzRun *f, double seconds)
{
    int fd = fiber_wait_fd(f->listener, POLLIN, fiber_get_time() + seconds)
                 ? accept4(f->listener, nullptr, nullptr, SOCK_CLOEXEC)
                 : -1;
    if (fd < 0)
        return;
    PendingInput input = {.run = f};
    input.len = recv(fd, input.bytes, sizeof input.bytes, 0);
    RelayResponse response = {.has_new_finding = campaign_run(f->campaign, generate_script, &input) > 0};
    response.shapes = campaign_get_new_shapes(f->campaign);
    send(fd, &response, sizeof response, MSG_NOSIGNAL);
    close(fd);
}
