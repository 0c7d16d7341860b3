#include "harness/target/process.h"

#include "harness/base/strutil.h"
#include "harness/base/temp_directory.h"
#include "harness/target/log.h"

#include <arpa/inet.h>
#include <glib/gstdio.h>
#include <sys/wait.h>

constexpr double LISTEN_SECONDS = 120;
constexpr double SHUTDOWN_SECONDS = 20;

typedef struct Node {
    NodeSpec spec;
    Subprocess *child; /* null while the node is stopped */
} Node;

struct Process {
    Arena arena;
    const char *binary, *command, *stop_command;
    ClusterSpec cluster;
    TempDirectory directory;
    int output_fd;  /* an unlinked file with the stdout and stderr of every node, or -1 */
    bool is_daemon; /* the command has exited and left the server running */
    /* Meta is first, and the compute nodes are last. A command is one node. */
    Node nodes[3 + MAX_COMPUTE_COUNT];
    unsigned node_count;
};

Process *process_new(const TargetOptions *options, ClusterLayout layout)
{
    Process *p = g_new0(Process, 1);
    Arena *a = &p->arena;
    p->binary = str_copy(a, options->risingwave);
    p->command = str_copy(a, options->spawn);
    p->stop_command = str_copy(a, options->stop);
    p->cluster = (ClusterSpec){.layout = layout, .memory_bytes = machine_get_memory_bytes("")};
    p->output_fd = -1;
    return p;
}

bool process_is_managed(const Process *p)
{
    return p->binary || p->command;
}

static Subprocess *start_child(const Process *p, Strings argv, Strings env, int output_fd, GError **error)
{
    Invocation command = {argv, env, p->directory.path, .death_signal = SIGKILL};
    Subprocess *child = subprocess_start(&command, output_fd, error);
    g_prefix_error(error, "cannot start the server: ");
    return child;
}

static Subprocess *start_shell(const Process *p, const char *command, GError **error)
{
    Strings argv = {(const char *[]){"/bin/sh", "-c", command}, 3, 0};
    return start_child(p, argv, (Strings){}, p->output_fd, error);
}

/* The server selects its component by argv[0], so it runs through a symbolic link. */
static const char *get_link_path(const Process *p, Arena *a)
{
    return arena_printf(a, "%s/risingwave", p->directory.path);
}

static Subprocess *start_binary(const Process *p, Strings arguments, Strings env, int output_fd, GError **error)
{
    g_auto(Arena) a = {};
    Strings argv = {};
    vec_push(&a, &argv, get_link_path(p, &a));
    vec_extend(&a, &argv, &arguments);
    return start_child(p, argv, env, output_fd, error);
}

static bool is_selected(const Process *p, const Node *node, NodeSelector nodes)
{
    if (nodes.kind == NODE_COMPUTE && node->spec.kind == NODE_COMPUTE)
        return (size_t)(p->nodes + p->node_count - 1 - node) == nodes.compute_index % process_count_compute_nodes(p);
    return nodes.kind == NODE_ALL || nodes.kind == node->spec.kind;
}

void process_signal_nodes(const Process *p, NodeSelector nodes, int signal_number)
{
    for (const Node *node = p->nodes; node < p->nodes + p->node_count; node++)
        if (node->child && is_selected(p, node, nodes))
            subprocess_signal(node->child, signal_number);
}

void process_stop_nodes(Process *p, NodeSelector nodes, double grace_seconds)
{
    /* The children are detached first, so that no other fiber reports their exit. */
    Subprocess *children[COUNT(p->nodes)];
    size_t count = 0;
    if (grace_seconds <= 0)
        process_signal_nodes(p, nodes, SIGKILL);
    for (Node *node = p->nodes; node < p->nodes + p->node_count; node++)
        if (is_selected(p, node, nodes))
            children[count++] = g_steal_pointer(&node->child);
    /* A worker needs meta to shut down gracefully. */
    while (count)
        subprocess_stop(children[--count], grace_seconds);
}

void process_stop(Process *p)
{
    Subprocess *stopper = p->node_count && p->stop_command ? start_shell(p, p->stop_command, nullptr) : nullptr;
    if (stopper)
        subprocess_wait(stopper, 120, nullptr);
    subprocess_stop(stopper, 0);
    /* The command may be a client, such as `docker run`, that must forward SIGTERM. */
    process_stop_nodes(p, (NodeSelector){}, p->command ? 15 : 0);
    p->node_count = 0;
    if (p->output_fd >= 0)
        close(p->output_fd);
    p->output_fd = -1;
    p->is_daemon = false;
    temp_directory_remove(&p->directory);
}

static struct sockaddr_in make_loopback_address(unsigned port)
{
    return (struct sockaddr_in){
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
}

/* Keeps all sockets bound at once, so that the `ports` are distinct. */
static bool find_free_ports(unsigned *ports, size_t count)
{
    if (!count)
        return true;
    struct sockaddr_in address = make_loopback_address(0);
    socklen_t size = sizeof address;
    int s = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (s < 0)
        return false;
    bool found = bind(s, (struct sockaddr *)&address, size) == 0
                 && getsockname(s, (struct sockaddr *)&address, &size) == 0 && find_free_ports(ports + 1, count - 1);
    *ports = ntohs(address.sin_port);
    close(s);
    return found;
}

/* Appends `count` stopped nodes of `kinds`. */
static bool add_nodes(Process *p, const NodeKind *kinds, size_t count, GError **error)
{
    unsigned ports[COUNT(p->nodes) * PORT_COUNT];
    if (!find_free_ports(ports, count * PORT_COUNT))
        return error_set(error, STATUS_INCOMPLETE, "cannot find free ports for the server: %s", g_strerror(errno));
    for (size_t i = 0; i < count; i++) {
        Node *node = &p->nodes[p->node_count++];
        *node = (Node){.spec.kind = kinds[i]};
        memcpy(node->spec.ports, ports + (i * PORT_COUNT), sizeof node->spec.ports);
    }
    return true;
}

static bool is_listening(unsigned port)
{
    struct sockaddr_in address = make_loopback_address(port);
    int s = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (s < 0)
        return false;
    bool connected = connect(s, (struct sockaddr *)&address, sizeof address) == 0;
    close(s);
    return connected;
}

/* If the node exits or never listens, the caller's next check reports that. */
static void wait_until_listening(const Process *p, const Node *node, unsigned port)
{
    g_auto(Arena) a = {};
    for (double deadline = fiber_get_time() + LISTEN_SECONDS; !is_listening(node->spec.ports[port])
                                                              && process_get_exit(p, &a).kind == EXIT_NONE
                                                              && fiber_get_time() < deadline && !fiber_is_stopping();)
        fiber_sleep(0.05);
}

static bool link_binary(const Process *p, const char *binary, GError **error)
{
    g_auto(Arena) a = {};
    g_autofree char *found = g_find_program_in_path(binary);
    if (!found)
        return error_set(error, STATUS_INCOMPLETE, "cannot start %s: no such program", binary);
    const char *link = get_link_path(p, &a);
    g_unlink(link);
    return symlink(str_move(&a, g_canonicalize_filename(found, nullptr)), link) == 0
           || error_set(error, STATUS_INCOMPLETE, "cannot create %s: %s", link, g_strerror(errno));
}

bool process_restart_nodes(Process *p, const char *binary, GError **error)
{
    if (binary && !link_binary(p, binary, error))
        return false;
    g_auto(Arena) a = {};
    for (Node *node = p->nodes; node < p->nodes + p->node_count; node++) {
        if (node->child)
            continue;
        node->child = start_binary(p, layout_build_arguments(&a, &p->cluster, &node->spec),
                                   layout_build_environment(&a, &node->spec), p->output_fd, error);
        if (!node->child)
            return false;
        /* The other nodes would back off for seconds if meta refused their connection. */
        if (node->spec.kind == NODE_META)
            wait_until_listening(p, node, PORT_META);
    }
    /* Meta lists a killed worker as running, so only its port shows that it has started. */
    for (const Node *node = p->nodes; node < p->nodes + p->node_count; node++)
        if (node->spec.kind == NODE_COMPUTE)
            wait_until_listening(p, node, PORT_WORKER);
    return true;
}

unsigned process_count_compute_nodes(const Process *p)
{
    unsigned count = 0;
    for (const Node *node = p->nodes; node < p->nodes + p->node_count; node++)
        count += node->spec.kind == NODE_COMPUTE || node->spec.kind == NODE_ALL;
    return count;
}

bool process_set_compute_count(Process *p, unsigned count, GError **error)
{
    while (process_count_compute_nodes(p) > count)
        subprocess_stop(p->nodes[--p->node_count].child, SHUTDOWN_SECONDS);
    while (process_count_compute_nodes(p) < count)
        if (!add_nodes(p, &(NodeKind){NODE_COMPUTE}, 1, error))
            return false;
    return process_restart_nodes(p, nullptr, error);
}

static bool start_cluster(Process *p, Arena *a, const char **conninfo, GError **error)
{
    unsigned compute_count = p->cluster.layout.compute_count;
    NodeKind kinds[COUNT(p->nodes)] = {compute_count ? NODE_META : NODE_ALL, NODE_FRONTEND, NODE_COMPACTOR};
    for (unsigned i = 0; i < compute_count; i++)
        kinds[3 + i] = NODE_COMPUTE;
    if (!temp_directory_create(&p->directory, error)
        || !add_nodes(p, kinds, compute_count ? 3 + compute_count : 1, error))
        return false;
    p->cluster.directory = p->directory.path;
    p->cluster.data_directory = arena_printf(&p->arena, "hummock_%08x", g_random_int());
    p->cluster.meta_port = p->nodes[0].spec.ports[PORT_META];
    *conninfo = arena_printf(a, "hostaddr=127.0.0.1 port=%u user=root dbname=dev sslmode=disable",
                             p->nodes[compute_count ? 1 : 0].spec.ports[PORT_SQL]);
    g_autoptr(GError) cause = nullptr;
    if (!g_file_set_contents(arena_printf(a, "%s/" CONFIG_FILE, p->directory.path),
                             layout_format_config(a, &p->cluster), -1, &cause))
        return error_set(error, STATUS_INCOMPLETE, "cannot write the server's configuration: %s", cause->message);
    return process_restart_nodes(p, p->binary, error);
}

/* Returns -1 on error. */
static int open_unlinked_file(GError **error)
{
    g_autofree char *path = nullptr;
    g_autoptr(GError) cause = nullptr;
    int fd = g_file_open_tmp("rwconform-XXXXXX.log", &path, &cause);
    if (fd < 0)
        error_set(error, STATUS_INCOMPLETE, "cannot create the server's log: %s", cause->message);
    else
        g_unlink(path);
    return fd;
}

bool process_start(Process *p, Arena *a, const char **conninfo, int *output_fd, GError **error)
{
    if ((*output_fd = p->output_fd = open_unlinked_file(error)) < 0)
        return false;
    if (p->binary)
        return start_cluster(p, a, conninfo, error);
    p->nodes[0] = (Node){.child = start_shell(p, p->command, error)};
    p->node_count = p->nodes[0].child != nullptr;
    return p->node_count;
}

const char *process_run_ctl(const Process *p, Arena *a, Strings arguments, double seconds)
{
    int fd = p->directory.path ? open_unlinked_file(nullptr) : -1;
    if (fd < 0)
        return "";
    Strings all_arguments = {};
    vec_push(a, &all_arguments, "ctl");
    vec_extend(a, &all_arguments, &arguments);
    const char *env[] = {arena_printf(a, "RW_META_ADDR=http://127.0.0.1:%u", p->cluster.meta_port),
                         "ENABLE_TELEMETRY=false", "RUST_LOG=off"};
    Subprocess *child = start_binary(p, all_arguments, (Strings){env, COUNT(env), 0}, fd, nullptr);
    for (double deadline = fiber_get_time() + seconds;
         child && !subprocess_wait(child, 0.1, nullptr) && fiber_get_time() < deadline && !fiber_is_stopping();)
        continue;
    subprocess_stop(child, 0);
    LogChunks chunks = log_read_after(a, &(ServerLog){.output_fd = fd}, &(LogPosition){});
    close(fd);
    return chunks.len ? str_move(a, g_utf8_make_valid(chunks.items[0].text, -1)) : "";
}

static bool find_exited_node(const Process *p, int *status)
{
    for (const Node *node = p->nodes; node < p->nodes + p->node_count; node++)
        if (node->child && subprocess_wait(node->child, 0, status))
            return true;
    return false;
}

void process_wait(const Process *p, double seconds)
{
    for (double deadline = fiber_get_time() + seconds;
         p->node_count && !find_exited_node(p, nullptr) && fiber_get_time() < deadline;)
        fiber_sleep(0.005);
}

ProcessExit process_get_exit(const Process *p, Arena *a)
{
    int status;
    if (p->is_daemon || !find_exited_node(p, &status))
        return (ProcessExit){};
    int number = WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status) - 128;
    ExitKind kind = status == 0                                                                      ? EXIT_CLEAN
                    : number == SIGKILL || number == SIGTERM || number == SIGINT || number == SIGHUP ? EXIT_KILLED
                    : number > 0 && number < SIGRTMIN && number != SIGABRT                           ? EXIT_FAULT
                                                                                                     : EXIT_ERROR;
    return (ProcessExit){kind, WIFSIGNALED(status)
                                   ? arena_printf(a, "the process was killed by SIG%s", sigabbrev_np(number))
                                   : arena_printf(a, "the process exited with status %d", WEXITSTATUS(status))};
}

void process_confirm_alive(Process *p)
{
    int status;
    p->is_daemon |= p->command && find_exited_node(p, &status) && status == 0;
}

const char *process_get_data_directory(const Process *p)
{
    return p->cluster.data_directory;
}

SchedulerTimes process_get_scheduler_times(const Process *p)
{
    SchedulerTimes times = {};
    for (const Node *node = p->nodes; node < p->nodes + p->node_count; node++)
        if (node->child)
            machine_add_scheduler_times(subprocess_get_id(node->child), &times);
    return times;
}

void process_free(Process *p)
{
    process_stop(p);
    arena_free(&p->arena);
    g_free(p);
}
