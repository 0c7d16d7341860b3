#include "harness/commands/option_features.h"

#include "harness/base/cli.h"

bool option_parse_features(const char *text, Features *features)
{
    const char *invalid = text ? features_parse(text, features) : nullptr;
    if (invalid)
        cli_fail(STATUS_USAGE, "--features: '%.*s' is not a feature; see `rwconform gen --list-features`",
                 (int)strcspn(invalid, ", \t"), invalid);
    return !invalid;
}
