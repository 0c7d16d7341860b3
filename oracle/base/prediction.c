#include "oracle/base/prediction.h"

#include "common/strutil.h"
#include "oracle/base/rules.h"

const char *get_fragment_flag_name(unsigned bit)
{
    static const char *const NAMES[] = {
#define X(name) #name,
        FRAGMENT_FLAGS(X)
#undef X
    };
    return bit < COUNT(NAMES) ? NAMES[bit] : nullptr;
}

bool is_compared_notice(const char *notice)
{
    return str_has_prefix(notice, "Backfill order strategy") || str_has_prefix(notice, "snapshot backfill disabled")
           || str_has_prefix(notice, "The streaming job would use ")
           || str_has_prefix(notice, "Ignoring the order between")
           || (str_has_prefix(notice, "index \"") && strstr(notice, "the planner"))
           || (str_has_prefix(notice, "relation \"") && strstr(notice, "\" already exists"));
}

bool is_intentional_internal_error(const char *message)
{
    return strstr(message, "unreschedulable backfill") || strstr(message, "Cannot find cursor");
}

bool message_matches(const char *predicted, const char *message)
{
    static const char PLACEHOLDER[] = "{id}";
    while (*predicted) {
        size_t digits = str_has_prefix(predicted, PLACEHOLDER) ? strspn(message, "0123456789") : 0;
        if (digits) {
            predicted += strlen(PLACEHOLDER);
            message += digits;
        } else if (*predicted++ != *message++) {
            return false;
        }
    }
    return !*message;
}

unsigned get_rule_count(void)
{
    return RULE_COUNT;
}

const char *get_rule_name(unsigned rule)
{
    static const char *const NAMES[] = {
#define X(id, name) name,
        ORACLE_RULES(X)
#undef X
    };
    return NAMES[rule];
}

ObjectKind get_modeled_kind(ObjectKind kind)
{
    return !kind || object_is_relation(kind) || object_is_namespace(kind) ? kind : OBJECT_OTHER;
}

const char *get_stream_kind_name(StreamKind kind)
{
    static const char *const NAMES[] = {
#define X(id, name) "Stream" name,
        STREAM_KINDS(X)
#undef X
    };
    return NAMES[kind];
}
