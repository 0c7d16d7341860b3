/* Internal interface of `rwconform fuzz`. docs/fuzzing.md describes the output directory. */
#pragma once

#include "fuzz/targets/target.h"
#include "harness/base/files.h"
#include "harness/base/strutil.h"
#include "harness/base/subprocess.h"
#include "harness/triage/campaign.h"
#include "harness/triage/summary.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <unistd.h>

typedef struct FuzzRun FuzzRun;

typedef struct TargetInfo {
    const char *name;
    const char *kind;       /* input format; names the seed and corpus directories */
    const char *dictionary; /* null for a target that takes choices and uses the custom mutator */
    const char *suffix;     /* crash file extension, by which other commands detect the format */
    size_t max_len;         /* in bytes */
    bool live;
} TargetInfo;

/* An engine writes its crash files, and no other persistent state, under `work_dir`. */
typedef struct Engine {
    const char *name, *title;
    const char *program; /* required on PATH in addition to clang, or null */
    const char *package; /* Debian package that provides the engine */
    Invocation (*build_fuzz_command)(FuzzRun *f, unsigned job, uint64_t seed, unsigned seconds);
    /* The command copies to `directory` a subset of the corpus that covers the same edges. */
    Invocation (*build_minimize_command)(FuzzRun *f, const char *directory);
    /* Moves new inputs to the corpus, and appends the inputs that may crash the target to `crash_files`. */
    void (*collect_outputs)(FuzzRun *f, Strings *crash_files);
    bool checks_leaks;
} Engine;

extern const Engine ENGINE_LIBFUZZER, ENGINE_AFL;

struct FuzzRun {
    Arena arena;
    const Engine *engine;
    const TargetInfo *target;
    const char *output_dir;
    uint64_t seed;
    double seconds;
    unsigned job_count;
    bool sanitizers, no_seeds;

    const char *source_dir, *build_dir, *binary;
    const char *corpus, *work_dir, *history_path; /* under `output_dir` */
    const char *temp_dir;                         /* temporary directory, removed at exit */
    FuzzCounters **counters;                      /* one per job */
    Findings findings;                            /* crashes of the target itself */

    double engine_seconds; /* engine run time, excluding build and triage */
    size_t minimized_count;

    Target *server;
    Campaign *campaign; /* null unless the target is `live` */
    GeneratorConfig generator;
    int listener;
};

constexpr unsigned INPUT_TIMEOUT = 10;        /* a slower offline input is a finding */
constexpr unsigned LIVE_INPUT_TIMEOUT = 7200; /* allows time to reduce a finding */
constexpr unsigned MEMORY_LIMIT_MIB = 2048;

/* files.c */
#define fuzz_format(f, ...) arena_printf(&(f)->arena, __VA_ARGS__)
/* Returns the sorted regular files in `directory`, not recursively; empty if it does not exist. */
[[nodiscard]] Strings fuzz_list_files(Arena *a, const char *directory);
/* Copies `path` into `directory`, named by its content hash, unless that file already exists. */
void fuzz_import_file(const char *path, const char *directory);

/* child.c */
void invocation_add(Arena *a, Strings *to, const char *const *args);
#define ADD_ARGS(f, to, ...) invocation_add(&(f)->arena, (to), (const char *const[]){__VA_ARGS__, nullptr})
/* Starts `command` with output to `log`; it is terminated when the parent exits. */
[[nodiscard]] Subprocess *child_start(Invocation command, const char *log, GError **error);
/* Waits for `child` and frees it; terminates it after `seconds` or on a stop signal. Returns whether it succeeded. */
bool child_wait(Subprocess *child, double seconds);
/* Returns the contents of the file `log` as valid UTF-8; empty if it cannot be read. */
[[nodiscard]] const char *read_log(Arena *a, const char *log);
/* Returns the first error line in the file `log`, or else its last line. */
[[nodiscard]] const char *find_log_error(Arena *a, const char *log);

/* build.c: builds the target if its sources have changed, and sets `source_dir`, `build_dir` and `binary`. */
[[nodiscard]] bool fuzz_build_target(FuzzRun *f, GError **error);

/* triage.c */
/* Extracts the crash cause from the target's `output`, without addresses or input data. */
[[nodiscard]] const char *extract_crash_title(Arena *a, const char *output);
/* Runs the target on each of `files`, and creates one finding per distinct crash cause. A failing file is moved to the
 * findings, or deleted if its cause is a duplicate. */
[[nodiscard]] bool fuzz_triage_files(FuzzRun *f, Strings files, GError **error);

/* relay.c: forwards the live target's inputs to the server. */
[[nodiscard]] bool relay_open(FuzzRun *f, GError **error);
/* Handles one input, waiting up to `seconds` for it. */
void relay_serve(FuzzRun *f, double seconds);

/* minimize.c */
/* Load copies the saved FuzzHistory to every job. Save merges all jobs' histories into the first and writes it. */
void fuzz_load_history(FuzzRun *f);
void fuzz_save_history(FuzzRun *f);
/* Writes the minimized corpus to the `inputs` directory, for `run --inputs`. */
[[nodiscard]] bool fuzz_minimize_corpus(FuzzRun *f, GError **error);

/* supervise.c: runs the engine for `f->seconds`, and writes the corpus, the findings and the minimized corpus. */
[[nodiscard]] bool fuzz_run_campaign(FuzzRun *f, GError **error);
/* Returns the sum of all jobs' counters. */
[[nodiscard]] FuzzCounters fuzz_sum_counters(const FuzzRun *f);
