#include "common/vec.h"
#include "harness/base/memory.h"
#include "harness/commands/commands.h"

#include <errno.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct Command {
    const char *name;
    Status (*run)(int argc, char **argv);
    const char *summary;
} Command;

static Status print_help(int argc, char **argv);

static Status print_version(int, char **)
{
    printf("rwconform %s\n", cli_get_version());
    return STATUS_CLEAN;
}

static const Command COMMANDS[] = {
    {"run", command_run, "Compare a server with the model on generated cases"},
    {"replay", command_replay, "Rerun stored cases"},
    {"reduce", command_reduce, "Minimize a failing case"},
    {"check", command_check, "Predict a server's response to your SQL"},
    {"diff", command_diff, "Show what changes between two versions"},
    {"upgrade", command_upgrade, "Check running jobs across an upgrade between two binaries"},
    {"report", command_report, "Merge runs or shards into one report"},
    {"accept", command_accept, "Mark a run's behavior changes as intended"},
    {"fuzz", command_fuzz, "Run a coverage-guided campaign"},
    {"gen", command_gen, "Print generated cases as plain SQL"},
    {"help", print_help, "Show this list, or the options of one command"},
    {"version", print_version, "Show the version"},
};

static Status dispatch_command(int argc, char **argv)
{
    const char *name = argv[0];
    if (g_str_equal(name, "--help") || g_str_equal(name, "-h"))
        name = "help";
    else if (g_str_equal(name, "--version") || g_str_equal(name, "-V"))
        name = "version";

    for (size_t i = 0; i < COUNT(COMMANDS); i++) {
        if (g_str_equal(name, COMMANDS[i].name)) {
            g_autofree char *title = g_strconcat("rwconform ", name, nullptr);
            if (COMMANDS[i].run != print_help)
                g_set_prgname(title);
            return COMMANDS[i].run(argc, argv);
        }
    }
    /* `name` may be a misplaced connection string with a password, so only its prefix is printed. */
    return cli_fail(STATUS_USAGE, "'%.*s' is not a command; see `rwconform --help`", (int)strcspn(name, "=: "), name);
}

static Status print_help(int argc, char **argv)
{
    if (argc > 1 && argv[1][0] != '-')
        return dispatch_command(2, (char *[]){argv[1], "--help", nullptr});
    puts("Usage: rwconform COMMAND [OPTION...]\n\n"
         "Tests RisingWave's backfill_order and batch refresh views against an independent model.\n\n"
         "Commands:");
    for (size_t i = 0; i < COUNT(COMMANDS); i++)
        printf("  %-8s %s\n", COMMANDS[i].name, COMMANDS[i].summary);
    puts("\nExit status: 0 no new finding, 1 finding or difference, 2 invalid usage or input, 3 could not complete.");
    return STATUS_CLEAN;
}

/* Runs at exit, because GOption's --help calls exit(). */
static void check_stdout_errors()
{
    errno = 0;
    if (fflush(stdout) != 0 || ferror(stdout))
        _exit(cli_fail(STATUS_INCOMPLETE, "cannot write to standard output: %s", g_strerror(errno ? errno : EIO)));
}

int main(int argc, char **argv)
{
    /* Only LC_CTYPE follows the user's locale: number formats and collation must be the same everywhere. */
    setlocale(LC_CTYPE, "");
    memory_install_handlers();
    if (argc < 2)
        return cli_fail(STATUS_USAGE, "specify a command; see `rwconform --help`");

    atexit(check_stdout_errors);
    return dispatch_command(argc - 1, argv + 1);
}
