/* The commands, one per file. Each receives its name as argv[0] and returns the exit status. */
#pragma once

#include "harness/base/cli.h"

Status command_run(int argc, char **argv);
Status command_replay(int argc, char **argv);
Status command_reduce(int argc, char **argv);
Status command_check(int argc, char **argv);
Status command_gen(int argc, char **argv);
Status command_fuzz(int argc, char **argv);
Status command_diff(int argc, char **argv);
Status command_upgrade(int argc, char **argv);
Status command_report(int argc, char **argv);
Status command_accept(int argc, char **argv);
