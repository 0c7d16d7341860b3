#include "harness/triage/novelty.h"

#include "harness/base/cli.h"
#include "harness/base/strutil.h"

#include <xxhash.h>

constexpr size_t MAX_SHAPE_OPERATORS = 3;

static bool is_new_feature(PlanCoverage *n, uint64_t feature, uint64_t seed, bool record)
{
    uint64_t bit = XXH3_64bits_withSeed(&feature, sizeof feature, seed) % NOVELTY_BITS;
    bool seen = n->seen[bit / 8] >> (bit % 8) & 1;
    n->seen[bit / 8] |= record << (bit % 8);
    return !seen;
}

static NoveltyLevel classify_plan(PlanCoverage *n, const Prediction *p, bool record)
{
    uint64_t job = p->statement.object << 1 | p->statement.has_refresh;
    const Bitset *operators = &p->statement.operators;
    bool new_feature = is_new_feature(n, p->flags, job << 1 | (p->order.len > 0), record);
    for (StreamKind kind = 0; kind < STREAM_KIND_COUNT; kind++)
        for (StreamKind other = 0; other <= kind && bitset_contains(operators, kind); other++)
            if (bitset_contains(operators, other))
                new_feature |= is_new_feature(n, (uint64_t)(kind + 1) << 32 | other, job, record);
    bool new_plan = is_new_feature(n, XXH3_64bits_withSeed(operators, sizeof *operators, p->flags), ~job, record);
    return new_feature ? NOVELTY_FEATURE : new_plan ? NOVELTY_PLAN : NOVELTY_NONE;
}

NoveltyLevel novelty_classify(PlanCoverage *n, const Prediction *p)
{
    return classify_plan(n, p, false);
}

void novelty_record(PlanCoverage *n, const Prediction *p)
{
    (void)classify_plan(n, p, true);
}

typedef struct PlanOperator {
    long indentation;
    uint64_t hash;
} PlanOperator;

/* Returns a label such as `StreamHashJoin [window]LeftOuter` for `text`, or null if it is not part of a shape. */
static const char *parse_operator_label(Arena *a, const char *text)
{
    const char *name =
        str_match_group(a, text, "^((?:Batch|Stream)(?!Project\\b|Exchange\\b)\\w+(?: \\[[\\w, ]*\\])?)");
    return name ? arena_printf(a, "%s%s", name, str_match_group(a, text, "\\{ type: (\\w+)") ?: "") : nullptr;
}

size_t novelty_record_server_plan(PlanCoverage *n, const Response *plan, NewPlanShapes *shapes)
{
    g_auto(Arena) a = {};
    Vec(PlanOperator) path = {};
    size_t initial_count = shapes->count;
    for (size_t row = 0; row < response_count_rows(plan); row++) {
        const char *line = response_get_text(plan, row, 0), *text = line;
        while (*text && !g_ascii_isalpha(*text))
            text++;
        long indentation = g_utf8_strlen(line, text - line);
        while (path.len && vec_last(&path).indentation >= indentation)
            path.len--;
        const char *label = parse_operator_label(&a, text);
        if (!label)
            continue;
        vec_push(&a, &path, (PlanOperator){indentation, XXH3_64bits(label, strlen(label))});
        uint64_t hash = 0;
        for (size_t i = 1; i <= MIN(path.len, MAX_SHAPE_OPERATORS); i++) {
            hash = XXH3_64bits_withSeed(&path.items[path.len - i].hash, sizeof hash, hash);
            if (!is_new_feature(n, hash, 0, true))
                continue;
            if (shapes->count < COUNT(shapes->hashes))
                shapes->hashes[shapes->count] = hash;
            shapes->count++;
        }
    }
    return shapes->count - initial_count;
}
