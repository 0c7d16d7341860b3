/* The options that select a target. */
#pragma once

#include "harness/base/options.h"
#include "harness/target/target.h"

/* GOptionEntry rows; `o` is a `TargetOptions *`. These two apply to every kind of target. */
#define TARGET_SHARED_OPTIONS(o)                                                                                \
    OPTION_TEXT("kafka", &(o)->kafka, "ADDRESS", "A broker with the empty topic `empty` (or RWCONFORM_KAFKA)"), \
        OPTION_FLAG("disposable", &(o)->disposable, "Allow jobs and statements that can crash the server")

#define TARGET_OPTIONS(o)                                                                                           \
    OPTION_TEXT("server", &(o)->server, "CONNINFO", "A running server (default: 127.0.0.1:4566, root, dev)"),       \
        OPTION_TEXT("risingwave", &(o)->risingwave, "PATH", "Start this binary, and restart it after a crash"),     \
        OPTION_TEXT("cluster", &(o)->cluster, "LAYOUT", "memory (default), persistent or distributed[:N]"),         \
        OPTION_TEXT("upgrade-from", &(o)->old_binary, "PATH", "The binary that a case with an upgrade starts on"),  \
        OPTION_TEXT("spawn", &(o)->spawn, "COMMAND", "Like --risingwave, for a command serving at --server"),       \
        OPTION_TEXT("stop", &(o)->stop, "COMMAND", "Stops the --spawn server"),                                     \
        OPTION_TEXT("log", &(o)->log, "GLOB", "The server's log files, searched for panic locations"),              \
        OPTION_TEXT("postgres", &(o)->postgres, "CONNINFO", "The reference server, none or private (the default)"), \
        OPTION_TEXT("recording", &(o)->recording, "PATH", "Use recorded responses instead of a server"),            \
        TARGET_SHARED_OPTIONS(o)

/* Formats `options` as shell arguments, omitting the connection string (it may contain a password). Free with
 * g_free. */
[[nodiscard]] char *target_options_format(const TargetOptions *options);

/* Use as `g_auto(TargetOptions) options = {}`. */
void target_options_clear(TargetOptions *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TargetOptions, target_options_clear)
