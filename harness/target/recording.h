/* A server's responses to complete scripts, as JSON Lines. docs/formats.md describes the format. */
#pragma once

#include "harness/target/target.h"

constexpr unsigned RECORDING_VERSION = 1;

typedef struct RecordedStep {
    Response response;  /* to the step */
    Response explained; /* to EXPLAIN (BACKFILL, FORMAT DOT) of a job's CREATE */
    bool has_flags;
    uint32_t flags; /* the union over the new job's fragments */
    CrashInfo crash;
} RecordedStep;

typedef struct RecordedScript {
    Script script;
    const char *database;
    RecordedStep *steps; /* one per record */
} RecordedScript;

typedef struct Recorder Recorder;

/* `path` is created atomically by recorder_close(). */
[[nodiscard]] Recorder *recorder_open(const char *path, const Target *target, GError **error);
void recorder_add(Recorder *r, const RecordedScript *recorded);
[[nodiscard]] bool recorder_close(Recorder *r, GError **error);

typedef struct Recording {
    const char *version, *kafka, *license;
    Release release;
    Bitset inverted_behaviors;
    bool debug_assertions;
    Vec(RecordedScript) scripts;
} Recording;

[[nodiscard]] bool recording_load(Arena *a, const char *path, Recording *recording, GError **error);
[[nodiscard]] bool recording_parse(Arena *a, const char *name, const char *text, size_t len, Recording *recording,
                                   GError **error);
