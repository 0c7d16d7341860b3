/* The RisingWave versions that the oracle models, and lists of versions. */
#pragma once

/* In version order, which is not commit order: a patch release can have a backport that the next alpha lacks. */
typedef enum Release {
    RELEASE_2_5,
    RELEASE_2_6,
    RELEASE_2_7,
    RELEASE_2_8,
    RELEASE_3_0_0,
    RELEASE_3_0_1,
    RELEASE_3_0_2,
    RELEASE_3_0_3,
    RELEASE_3_0_4,
    RELEASE_3_0_5,
    RELEASE_3_0_6,
    RELEASE_3_1_0,
    RELEASE_3_1_1,
    RELEASE_3_1_2,
    RELEASE_3_2_0_ALPHA, /* commit 448c6570 */
    RELEASE_3_2_0,       /* v3.2.0-rc.1 */
    RELEASE_3_3_0_ALPHA, /* commit 412bd795 */
    RELEASE_COUNT,
    RELEASE_NEWEST = RELEASE_COUNT - 1,
} Release;

typedef enum VersionMatch {
    VERSION_KNOWN,
    VERSION_NEWER, /* from a branch after every modeled one; treated as RELEASE_NEWEST */
    VERSION_OLDER, /* older than every modeled release; has no backfill_order */
    VERSION_NOT_RISINGWAVE
} VersionMatch;

typedef enum SinceMatch { SINCE_INVALID, SINCE_ABSENT, SINCE_PRESENT } SinceMatch;

/* Returns a version such as "2.8", "3.1.2" or "3.2.0-alpha". */
[[nodiscard]] const char *release_get_name(Release release);
/* Parses a name from a stored file. In files of rwconform 0.1, `main` is 3.2.0-alpha, `3.0` is 3.0.3 and `3.1` is
 * 3.1.0. */
[[nodiscard]] bool release_parse_name(const char *name, Release *release);
/* Parses a command-line argument: a version, with or without `v`; a branch such as `3.1`, which selects its newest
 * patch; or `main` or a `nightly` tag, which select RELEASE_NEWEST. */
[[nodiscard]] bool release_parse_argument(const char *text, Release *release);
/* Sets `*release` from `version`, the result of `SELECT version()`. */
[[nodiscard]] VersionMatch release_parse_version(const char *version, Release *release);

/* Whether the stored, space-separated `list` contains `release`. A branch such as `3.1` contains all its patches. */
[[nodiscard]] bool release_is_listed(Release release, const char *list);

/* Tests whether `release` has a change. `list`, such as `3.0.5 3.1.1`, gives the first version with the change on each
 * branch, in ascending order. Every branch after the last listed one has it too. No release has an empty list. */
[[nodiscard]] SinceMatch release_match_since(Release release, const char *list);
/* Like `release_match_since`, but false for an invalid `list`. */
[[nodiscard]] bool release_is_since(Release release, const char *list);
