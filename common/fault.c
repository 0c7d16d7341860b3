#include "common/fault.h"

#include "common/strutil.h"

#include <stdlib.h>

constexpr unsigned long MAX_OFFSET_MS = 600'000;

const FaultInfo *fault_get_info(FaultKind kind)
{
    static const FaultInfo FAULTS[] = {
#define X(id, name, action, node) {name, ACTION_##action, NODE_##node},
        FAULT_LIST(X)
#undef X
    };
    return &FAULTS[kind];
}

const char *fault_get_phase_name(FaultPhase phase)
{
    static const char *const NAMES[PHASE_COUNT] = {"any", "create", "backfill", "refresh", "drop"};
    return NAMES[phase];
}

const char *fault_format(Arena *a, Fault fault)
{
    const char *text = fault_get_info(fault.kind)->name;
    if (fault.phase != PHASE_ANY)
        text = arena_printf(a, "%s during %s", text, fault_get_phase_name(fault.phase));
    return fault.offset_ms ? arena_printf(a, "%s +%ums", text, fault.offset_ms) : text;
}

bool fault_parse(Arena *a, const char *text, Fault *fault)
{
    const char *offset = strrchr(text, '+');
    unsigned long offset_ms = offset ? strtoul(offset + 1, nullptr, 10) : 0;
    for (FaultKind kind = FAULT_NONE + 1; kind < FAULT_KIND_COUNT && offset_ms <= MAX_OFFSET_MS; kind++)
        for (FaultPhase phase = PHASE_ANY; phase < PHASE_COUNT; phase++) {
            *fault = (Fault){kind, phase, offset_ms};
            if (strcmp(fault_format(a, *fault), text) == 0)
                return true;
        }
    return false;
}
