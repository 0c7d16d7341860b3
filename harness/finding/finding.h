/* A finding is a reduced script that reproduces one bug, plus a descriptive header. A corpus is a directory of them. */
#pragma once

#include "harness/finding/avoid.h"
#include "harness/finding/matching.h"
#include "harness/finding/versions.h"

typedef enum FindingStatus {
    FINDING_OPEN,
    FINDING_INTENDED, /* upstream considers the behavior correct */
    FINDING_FIXED,    /* on every version, so a recurrence is reported as new */
} FindingStatus;

/* Another way in which a finding's bug fails, on a server with other build options or configuration. */
typedef struct Manifestation {
    FailureKind kind;
    const char *message_part;
} Manifestation;

typedef struct Finding {
    Script script;
    Failure failure;
    const char *slug, *title;
    FindingStatus status;
    unsigned reproduced, attempts; /* runs in clean databases; `reproduced` == 0 means unconfirmed */
    AvoidRule avoid_rule, recognize_rule;
    Vec(Manifestation) manifestations;

    /* State of the current run: */
    uint64_t crash_hash;    /* of the location and message of the last matching crash */
    bool known;             /* loaded from the corpus */
    uint64_t hit_count;     /* number of cases that reproduced it */
    uint64_t suspect_count; /* number of unreduced wrong results that contained its trigger */
    const char *path;       /* relative to the output directory; null until stored */
    size_t candidate_count; /* reducer candidates sent to the target */
    double found_seconds;   /* seconds since the start of the run */
} Finding;

typedef Vec(Finding *) Findings;

[[nodiscard]] const char *finding_get_status_name(FindingStatus status);

/* Parses the header of `script`. Sets `*finding` to null if the script is not a finding. */
[[nodiscard]] bool finding_parse_header(Arena *a, const Script *script, Finding **finding, GError **error);
/* Writes the finding's fields to its script's header. */
void finding_fill_header(Arena *a, Finding *finding);

[[nodiscard]] BugPresence finding_get_presence(const Finding *finding, Release release);
/* True if `finding` explains `actual`, a failure of a server that runs `release`, provided that its query is reduced.
 */
[[nodiscard]] bool finding_matches(Finding *finding, Release release, const Failure *actual);
/* Returns the finding that explains `actual`, a failure of a server that runs `release`, or null. Among several, one
 * whose trigger the oracle detected wins. A large query contains many triggers that do not cause its wrong result, so
 * a finding that is identified only by syntax is not considered. */
[[nodiscard]] Finding *findings_find_match(const Findings *findings, Release release, const Failure *actual);
/* Like findings_find_match, for a failure whose query needs every construct that it has, so any finding can match. */
[[nodiscard]] Finding *findings_find_reduced_match(const Findings *findings, Release release, const Failure *actual);
/* True if `actual`, from a replay of the finding's script, is the finding's bug. */
[[nodiscard]] bool finding_matches_replay(Arena *a, const Finding *finding, const Failure *actual);
/* True if any manifestation of the bug affects other cases. */
[[nodiscard]] bool finding_is_cluster_wide(const Finding *finding);
/* True if a run on `release` must not send `step`. */
[[nodiscard]] bool finding_avoids_step(const Finding *finding, Release release, CandidateStep *step);

/* Formats a bug report for RisingWave's issue tracker. */
[[nodiscard]] const char *finding_format_markdown(Arena *a, const Finding *finding);

/* Appends the findings in `directory`/findings, which need not exist. */
[[nodiscard]] bool corpus_load(Arena *a, const char *directory, Findings *findings, GError **error);
/* Writes SLUG.slt, and SLUG.md if `with_report`, to `directory`. If the file contains a different finding, appends a
 * number to the slug. Returns the .slt file name, or null on error. */
[[nodiscard]] const char *finding_store(Arena *a, const Finding *finding, const char *directory, bool with_report,
                                        GError **error);
