/* A campaign runs cases on a target, confirms and reduces failures, and writes an output directory. */
#pragma once

#include "generators/generator.h"
#include "harness/base/options.h"
#include "harness/target/target.h"
#include "harness/triage/novelty.h"

typedef struct Campaign Campaign;

typedef struct CampaignOptions {
    Target *target;
    const TargetOptions *target_options; /* those of `target`, with which further servers are started; or null */
    Release release;                     /* the release that the oracle models */
    const char *corpus;                  /* directory of known findings; null for the installed corpus */
    const char *output_directory;
    const char *recording_path;   /* path at which to record the target's responses, or null */
    bool save;                    /* add new findings to the corpus too */
    bool quiet;                   /* print no progress */
    const char *replay_arguments; /* `replay` arguments that select the same target, or null */
    double timeout;               /* seconds until a statement counts as a hang; 0 for the default */
    uint64_t seed;
    Shard shard;
    double seconds;        /* the time budget, or 0 */
    double setup_seconds;  /* spent on opening `target`, which counts toward the budget */
    unsigned jobs;         /* maximum concurrent cases on each server; 0 adapts to server latency */
    unsigned server_count; /* for the cases, if `target` is a binary; 0 follows the cores and the memory */
} CampaignOptions;

[[nodiscard]] Campaign *campaign_open(const CampaignOptions *options, GError **error);

/* Returns the generator configuration for the target, adding a summary note for features that it must disable. */
[[nodiscard]] GeneratorConfig campaign_configure_generator(Campaign *c, Features requested);
/* Adds a note to the printed summary and to summary.json. */
[[gnu::format(printf, 2, 3)]] void campaign_add_note(Campaign *c, const char *format, ...);

/* Builds the next `script` in `a`. Returns false if the source is exhausted. */
typedef bool (*ScriptSource)(void *context, Arena *a, Script *script);

/* For a source that can skip cases: returns whether the kind of `script` is within its share of the time. */
[[nodiscard]] bool campaign_select_case(Campaign *c, const Script *script);

/* Runs scripts until `source` is exhausted, the deadline passes, a stop signal arrives or the target fails. May be
 * called repeatedly. Returns the number of new findings stored by this call. */
size_t campaign_run(Campaign *c, ScriptSource source, void *context);

/* Returns the first plan shapes that the server printed for the first time in the last call of campaign_run. */
[[nodiscard]] NewPlanShapes campaign_get_new_shapes(const Campaign *c);

/* Writes summary.json, prints the summary unless quiet, frees the campaign but not its target, and returns the exit
 * status. */
[[nodiscard]] Status campaign_close(Campaign *c);
