/* The model's rules. A prediction records the rules that it hit, so that a run can report rule coverage. */
#pragma once

#include "oracle/base/query_rules.h"
#include "oracle/base/statement_rules.h"

#define ORACLE_RULES(X) STATEMENT_RULES(X) QUERY_RULES(X)

typedef enum Rule {
#define X(id, name) RULE_##id,
    ORACLE_RULES(X)
#undef X
        RULE_COUNT
} Rule;
