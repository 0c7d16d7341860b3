#include "oracle/base/behavior.h"

#include "common/vec.h"

static const struct {
    const char *name, *since, *summary, *probe;
} ROWS[] = {
#define X(name, ...) {#name, __VA_ARGS__},
    BEHAVIORS(X)
#undef X
};
static_assert(COUNT(ROWS) <= BITSET_CAPACITY);

unsigned get_behavior_count(void)
{
    return COUNT(ROWS);
}

const char *get_behavior_name(unsigned behavior)
{
    return ROWS[behavior].name;
}

const char *get_behavior_since(unsigned behavior)
{
    return ROWS[behavior].since;
}

const char *get_behavior_summary(unsigned behavior)
{
    return ROWS[behavior].summary;
}

const char *get_behavior_probe(unsigned behavior)
{
    return ROWS[behavior].probe;
}

bool release_has_behavior(Release release, unsigned behavior)
{
    return release_is_since(release, ROWS[behavior].since);
}

BehaviorFlags release_get_behavior_flags(Release release, const Bitset *inverted_behaviors)
{
    BehaviorFlags flags;
    bool *const fields[] = {
#define X(name, ...) &flags.name,
        BEHAVIORS(X)
#undef X
    };
    for (unsigned row = 0; row < COUNT(ROWS); row++)
        *fields[row] = release_has_behavior(release, row) != bitset_contains(inverted_behaviors, row);
    return flags;
}
