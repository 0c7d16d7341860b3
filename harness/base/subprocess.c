#include "harness/base/subprocess.h"

#include "harness/base/fiber.h"

#include <fcntl.h>
#include <gio/gio.h>
#include <grp.h>
#include <sys/prctl.h>
#include <sys/resource.h>

struct Subprocess {
    GSubprocess *child;
    const Invocation *command; /* valid only during subprocess_start */
    pid_t parent, group;       /* `group` is 0 if the child exited before its ID was read */
};

static void set_up_child(void *subprocess)
{
    const Subprocess *p = subprocess;
    if (p->command->cpu_seconds)
        setrlimit(RLIMIT_CPU, &(struct rlimit){p->command->cpu_seconds, p->command->cpu_seconds});
    setpgid(0, 0);
    /* A change of the user clears the death signal, so it comes first. */
    const struct passwd *user = p->command->user;
    if (user && (setgroups(0, nullptr) != 0 || setgid(user->pw_gid) != 0 || setuid(user->pw_uid) != 0))
        _exit(1);
    prctl(PR_SET_PDEATHSIG, p->command->death_signal);
    if (getppid() != p->parent)
        _exit(1);
}

Subprocess *subprocess_start(const Invocation *command, int output_fd, GError **error)
{
    g_auto(Arena) a = {};
    Subprocess p = {.command = command, .parent = getpid()};
    g_autoptr(GSubprocessLauncher) launcher = g_subprocess_launcher_new(G_SUBPROCESS_FLAGS_STDERR_MERGE);
    g_subprocess_launcher_take_stdout_fd(launcher, fcntl(output_fd, F_DUPFD_CLOEXEC, 0));
    g_subprocess_launcher_set_cwd(launcher, command->directory);
    g_subprocess_launcher_set_child_setup(launcher, set_up_child, &p, nullptr);
    vec_each (setting, &command->env) {
        size_t len = strcspn(*setting, "=");
        g_subprocess_launcher_setenv(launcher, arena_strndup(&a, *setting, len), *setting + len + 1, true);
    }
    Strings argv = {};
    vec_extend(&a, &argv, &command->argv);
    vec_push(&a, &argv, nullptr);
    g_autoptr(GError) cause = nullptr;
    if (!(p.child = g_subprocess_launcher_spawnv(launcher, argv.items, &cause)))
        return error_set_null(error, STATUS_INCOMPLETE, "%s", cause->message);
    const char *pid = g_subprocess_get_identifier(p.child);
    p.group = pid ? g_ascii_strtoll(pid, nullptr, 10) : 0;
    return g_memdup2(&p, sizeof p);
}

bool subprocess_wait(const Subprocess *p, double seconds, int *wait_status)
{
    /* GLib's worker thread reaps the child and clears its identifier. g_subprocess_wait would block every fiber. */
    for (double deadline = fiber_get_time() + seconds; g_subprocess_get_identifier(p->child); fiber_sleep(0.005))
        if (fiber_get_time() >= deadline)
            return false;
    if (wait_status)
        *wait_status = g_subprocess_get_status(p->child);
    return true;
}

int subprocess_get_id(const Subprocess *p)
{
    return p->group;
}

void subprocess_signal(const Subprocess *p, int signal_number)
{
    if (p->group)
        kill(-p->group, signal_number);
}

void subprocess_stop(Subprocess *p, double grace_seconds)
{
    if (!p)
        return;
    if (p->group && grace_seconds > 0 && kill(-p->group, SIGTERM) == 0)
        subprocess_wait(p, grace_seconds, nullptr);
    subprocess_signal(p, SIGKILL);
    subprocess_wait(p, 30, nullptr);
    g_object_unref(p->child);
    g_free(p);
}
