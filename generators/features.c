#include "generators/features.h"

#include <string.h>
#include <strings.h>

static const FeatureInfo FEATURE_INFO[] = {
#define X(id, name, ring, description) {name, description, ring},
    FEATURE_LIST(X)
#undef X
};

const FeatureInfo *feature_get_info(Feature feature)
{
    return &FEATURE_INFO[feature];
}

static bool is_word_equal(const char *word, size_t len, const char *name)
{
    return strlen(name) == len && strncasecmp(word, name, len) == 0;
}

/* Returns the features that `word` selects, or 0 if it is unknown. */
static Features lookup_features(const char *word, size_t len)
{
    if (is_word_equal(word, len, "all"))
        return FEATURES_ALL;
    unsigned ring = is_word_equal(word, len, "ring1")   ? 1
                    : is_word_equal(word, len, "ring2") ? 2
                    : is_word_equal(word, len, "ring3") ? 3
                                                        : 0;
    Features found = 0;
    for (unsigned i = 0; i < FEATURE_COUNT; i++) {
        const FeatureInfo *info = &FEATURE_INFO[i];
        if (is_word_equal(word, len, info->name) || (info->ring && info->ring <= ring))
            found |= (Features)1 << i;
    }
    return found;
}

const char *features_parse(const char *list, Features *features)
{
    static const char SEPARATORS[] = ", \t";
    const char *cursor = list + strspn(list, SEPARATORS);
    Features chosen = *cursor == '-' ? FEATURES_ALL : 0;
    do {
        bool is_negated = *cursor == '-';
        size_t len = strcspn(cursor, SEPARATORS);
        Features word_features = lookup_features(cursor + is_negated, len - is_negated);
        if (!word_features)
            return cursor;
        chosen = is_negated ? chosen & ~word_features : chosen | word_features;
        cursor += len + strspn(cursor + len, SEPARATORS);
    } while (*cursor);
    *features = chosen;
    return nullptr;
}
