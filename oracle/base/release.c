#include "oracle/base/release.h"

#include "common/strutil.h"

#include <stdio.h>
#include <stdlib.h>

static const char *const NAMES[] = {"2.5",   "2.6",   "2.7",         "2.8",   "3.0.0",      "3.0.1",
                                    "3.0.2", "3.0.3", "3.0.4",       "3.0.5", "3.0.6",      "3.1.0",
                                    "3.1.1", "3.1.2", "3.2.0-alpha", "3.2.0", "3.3.0-alpha"};
static_assert(COUNT(NAMES) == RELEASE_COUNT);

/* Both numbers compare in version order. */
typedef struct Version {
    long branch; /* major and minor */
    long patch;  /* ALPHA_PATCH before the branch's first release */
    bool has_patch;
} Version;

constexpr long ALPHA_PATCH = -1;
constexpr size_t MAX_DIGITS = 4;
constexpr long MINORS_PER_MAJOR = 10'000;

/* Consumes `prefix` and a number. */
static bool accept_number(const char **text, const char *prefix, long *number)
{
    if (!str_has_prefix(*text, prefix))
        return false;
    const char *digits = *text + strlen(prefix);
    size_t len = strspn(digits, "0123456789");
    if (!len || len > MAX_DIGITS)
        return false;
    *number = strtol(digits, nullptr, 10);
    *text = digits + len;
    return true;
}

/* version := major '.' minor ['.' patch ['-alpha' | '-rc.' number]]. A release candidate equals its release. */
static bool accept_version(const char **text, Version *version)
{
    static const char ALPHA[] = "-alpha";
    long major = 0, minor = 0, candidate = 0;
    if (!accept_number(text, "", &major) || !accept_number(text, ".", &minor))
        return false;
    *version = (Version){.branch = (major * MINORS_PER_MAJOR) + minor};
    version->has_patch = accept_number(text, ".", &version->patch);
    if (version->has_patch && !accept_number(text, "-rc.", &candidate) && str_has_prefix(*text, ALPHA)) {
        *text += strlen(ALPHA);
        version->patch = version->patch ? version->patch : ALPHA_PATCH;
    }
    return true;
}

static Version get_version(Release release)
{
    const char *name = NAMES[release];
    Version version = {};
    (void)accept_version(&name, &version);
    return version;
}

/* Returns the last release of the branch that is not after `version`, else the first later one, else the newest. */
static Release find_nearest_release(Version version)
{
    Release release = 0;
    while (release < RELEASE_NEWEST && get_version(release).branch < version.branch)
        release++;
    while (release < RELEASE_NEWEST && get_version(release + 1).branch == version.branch
           && (!version.has_patch || get_version(release + 1).patch <= version.patch))
        release++;
    return release;
}

const char *release_get_name(Release release)
{
    return NAMES[release];
}

bool release_parse_name(const char *name, Release *release)
{
    static const char *const OLD_NAMES[RELEASE_COUNT] = {
        [RELEASE_3_0_3] = "3.0", [RELEASE_3_1_0] = "3.1", [RELEASE_3_2_0_ALPHA] = "main"};
    for (Release r = 0; r < RELEASE_COUNT; r++) {
        if (strcmp(name, NAMES[r]) == 0 || (OLD_NAMES[r] && strcmp(name, OLD_NAMES[r]) == 0)) {
            *release = r;
            return true;
        }
    }
    return false;
}

bool release_parse_argument(const char *text, Release *release)
{
    if (strcmp(text, "main") == 0 || str_has_prefix(text, "nightly")) {
        *release = RELEASE_NEWEST;
        return true;
    }
    text += *text == 'v';
    Version version;
    if (!accept_version(&text, &version) || *text
        || get_version(find_nearest_release(version)).branch != version.branch)
        return false;
    *release = find_nearest_release(version);
    return true;
}

VersionMatch release_parse_version(const char *version, Release *release)
{
    static const char MARK[] = "-RisingWave-";
    const char *text = strstr(version, MARK);
    *release = RELEASE_NEWEST;
    if (!text)
        return VERSION_NOT_RISINGWAVE;
    text += strlen(MARK);
    Version parsed;
    if (!accept_version(&text, &parsed) || parsed.branch > get_version(RELEASE_NEWEST).branch)
        return VERSION_NEWER;
    /* A version between two branches is an alpha of the later one, as 2.9 became 3.0. */
    *release = find_nearest_release(parsed);
    return parsed.branch < get_version(0).branch ? VERSION_OLDER : VERSION_KNOWN;
}

bool release_is_listed(Release release, const char *list)
{
    const char *name = NAMES[release];
    char branch[(2 * MAX_DIGITS) + 2];
    size_t branch_length = get_version(release).has_patch ? (size_t)(strrchr(name, '.') - name) : strlen(name);
    (void)snprintf(branch, sizeof branch, "%.*s", (int)branch_length, name);
    return str_in_list(name, list) || str_in_list(branch, list)
           || (release == RELEASE_3_2_0_ALPHA && str_in_list("main", list));
}

SinceMatch release_match_since(Release release, const char *list)
{
    Version version = get_version(release), first = {.branch = -1};
    bool is_on_branch = false;
    while (*(list += strspn(list, " "))) {
        long previous_branch = first.branch;
        if (!accept_version(&list, &first) || (*list && *list != ' ') || first.branch <= previous_branch)
            return SINCE_INVALID;
        /* A release without a patch number models the last patch of its branch. */
        is_on_branch |= version.branch == first.branch && (!version.has_patch || version.patch >= first.patch);
    }
    return is_on_branch || (first.branch >= 0 && version.branch > first.branch) ? SINCE_PRESENT : SINCE_ABSENT;
}

bool release_is_since(Release release, const char *list)
{
    return release_match_since(release, list) == SINCE_PRESENT;
}
