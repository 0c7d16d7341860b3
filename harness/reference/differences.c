#include "harness/reference/differences.h"

#include <string.h>

static const DifferenceInfo ROWS[DIFFERENCE_END] = {
#define X(name, reason, source) [DIFFERENCE_##name] = {#name, reason, source},
    DIFFERENCES(X)
#undef X
};

const DifferenceInfo *get_difference_info(Difference difference)
{
    return &ROWS[difference];
}

const char *find_difference_reason(const char *name)
{
    for (Difference difference = DIFFERENCE_NONE + 1; difference < DIFFERENCE_END; difference++)
        if (strcmp(ROWS[difference].name, name) == 0)
            return ROWS[difference].reason;
    return "the systems differ by intent";
}
