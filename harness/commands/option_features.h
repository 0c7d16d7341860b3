/* The --features option, for every command that generates cases. */
#pragma once

#include "generators/features.h"
#include "harness/base/options.h"

#define OPTION_FEATURES(target) \
    OPTION_TEXT("features", target, "LIST", "Such as ring1, or all,-sinks; see `rwconform gen --list-features`")

/* Leaves `features` unchanged if `text` is null. On an unknown feature, prints an error and returns false. */
[[nodiscard]] bool option_parse_features(const char *text, Features *features);
