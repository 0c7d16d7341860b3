#include "harness/finding/syntax_pattern.h"

#include "harness/base/cli.h"
#include "harness/base/strutil.h"

typedef struct LabelTest {
    Strings labels;
    bool negated;
} LabelTest;

typedef struct PatternStep {
    Vec(LabelTest) tests;
    bool is_child; /* of the previous step's construct */
} PatternStep;

typedef Vec(PatternStep) PatternSteps;

static PatternSteps parse_steps(Arena *a, const char *pattern)
{
    PatternSteps steps = {};
    for (const char *start = pattern; *start;) {
        size_t len = strcspn(start, "/>");
        PatternStep step = {.is_child = start > pattern && start[-1] == '>'};
        Strings tests = str_split(a, arena_strndup(a, start, len), '+');
        vec_each (test, &tests)
            vec_push(a, &step.tests, (LabelTest){str_split(a, *test + (**test == '!'), ','), **test == '!'});
        vec_push(a, &steps, step);
        start += len + (start[len] != '\0');
    }
    return steps;
}

bool syntax_pattern_is_valid(const char *pattern)
{
    g_auto(Arena) a = {};
    bool is_valid = str_match_group(&a, pattern, "^(!?[^/>+,!]+(?:(?:[/>+]!?|,)[^/>+,!]+)*)$");
    PatternSteps steps = parse_steps(&a, pattern);
    vec_each (step, &steps)
        vec_each (test, &step->tests)
            vec_each (label, &test->labels)
                is_valid = is_valid && is_construct_label(&a, *label);
    return is_valid;
}

/* Whether `construct` matches the last of the first `count` steps, and its ancestors the ones before. */
static bool matches_steps(const PatternStep *steps, size_t count, const Construct *construct)
{
    const PatternStep *step = &steps[count - 1];
    vec_each (test, &step->tests) {
        bool has_label = false;
        vec_each (label, &test->labels)
            has_label |= strlist_contains(&construct->labels, *label);
        if (has_label == test->negated)
            return false;
    }
    for (const Construct *c = construct->parent; c && count > 1; c = step->is_child ? nullptr : c->parent)
        if (matches_steps(steps, count - 1, c))
            return true;
    return count == 1;
}

bool syntax_pattern_matches(Arena *a, const char *pattern, const Constructs *constructs)
{
    PatternSteps steps = parse_steps(a, pattern);
    vec_each (construct, constructs)
        if (steps.len && matches_steps(steps.items, steps.len, *construct))
            return true;
    return false;
}
