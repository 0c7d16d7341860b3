#include "fuzz/mutator.h"

#include "generators/generator.h"

#include <xxhash.h>

/* Random choices per regenerated rule: enough for almost any statement. Later choices are zero. */
constexpr size_t MAX_NEW_CHOICES = 96;
constexpr size_t MIN_LARGE_RULE = 14;

typedef struct Mutation {
    Arena *arena;
    uint64_t seed, draw_count;
    GeneratedCase input;
} Mutation;

static uint64_t draw_random(Mutation *m, uint64_t bound)
{
    m->draw_count++;
    return XXH3_64bits_withSeed(&m->draw_count, sizeof m->draw_count, m->seed) % bound;
}

static const GeneratorConfig RECORDING_CONFIG = {.features = FEATURES_ALL, .record = true};

static GeneratedCase parse_choices(Mutation *m, Bytes bytes)
{
    return generate_case(m->arena, choices_from_bytes(bytes.data, bytes.len), RECORDING_CONFIG);
}

static Bytes get_span_choices(const GeneratedCase *generated, ChoiceSpan span)
{
    return (Bytes){generated->choices.items + span.start, span.end - span.start};
}

/* Returns the input with `span` replaced by `replacement`. */
static Bytes replace_span(Mutation *m, ChoiceSpan span, Bytes replacement)
{
    const uint8_t *old = m->input.choices.items;
    size_t tail = m->input.choices.len - span.end, len = span.start + replacement.len + tail;
    uint8_t *bytes = arena_array(m->arena, uint8_t, len);
    memcpy(bytes, old, span.start);
    if (replacement.len)
        memcpy(bytes + span.start, replacement.data, replacement.len);
    memcpy(bytes + span.start + replacement.len, old + span.end, tail);
    return (Bytes){bytes, len};
}

/* Returns a random span of `generated` that satisfies `matches`, or null. Selection is uniform over symbols, or else
 * the many identifier spans would receive most mutations. */
static const ChoiceSpan *pick_span(Mutation *m, const GeneratedCase *generated, bool matches(ChoiceSpan, ChoiceSpan),
                                   ChoiceSpan reference)
{
    uint64_t salt = draw_random(m, UINT64_MAX), best = 0;
    const ChoiceSpan *picked = nullptr;
    vec_each (span, &generated->spans) {
        uint32_t kind = 2U * span->symbol + span->is_element;
        uint64_t rank = XXH3_64bits_withSeed(&kind, sizeof kind, salt) << 32
                        | (uint32_t)XXH3_64bits_withSeed(&span->start, sizeof span->start, salt);
        if (rank >= best && matches(*span, reference)) {
            best = rank;
            picked = span;
        }
    }
    return picked;
}

static bool has_choices(ChoiceSpan span, ChoiceSpan)
{
    return span.end > span.start;
}

static bool is_large(ChoiceSpan span, ChoiceSpan)
{
    return span.end - span.start >= MIN_LARGE_RULE && span.end - span.start <= MAX_NEW_CHOICES;
}

static bool is_iteration(ChoiceSpan span, ChoiceSpan)
{
    return span.is_element;
}

/* The last iteration of a list consists only of the terminating choice. */
static bool is_element(ChoiceSpan span, ChoiceSpan)
{
    return span.is_element && span.end - span.start > 1;
}

static bool has_same_symbol(ChoiceSpan span, ChoiceSpan reference)
{
    return span.symbol == reference.symbol && span.is_element == reference.is_element
           && span.end - span.start > span.is_element;
}

/* Regenerates `span` and returns exactly the choices consumed, so later choices keep their meaning. */
static Bytes regenerate_span(Mutation *m, const ChoiceSpan *span, size_t random_count)
{
    uint8_t *bytes = arena_copy(m->arena, m->input.choices.items, span->start + 1);
    bool continues = span->is_element && random_count;
    bytes[span->start] = UINT8_MAX;
    GeneratedCase generated = generate_case(
        m->arena, choices_from_prefix(bytes, span->start + continues, draw_random(m, UINT64_MAX), random_count),
        RECORDING_CONFIG);
    return get_span_choices(&generated, generated.spans.items[span - m->input.spans.items]);
}

static Bytes replace_rule(Mutation *m)
{
    const ChoiceSpan *span = pick_span(m, &m->input, has_choices, (ChoiceSpan){});
    return replace_span(m, *span, regenerate_span(m, span, MAX_NEW_CHOICES));
}

/* Usually replaces a whole statement or query. Small mutations alone cover less than random generation. */
static Bytes replace_large_rule(Mutation *m)
{
    const ChoiceSpan *span = pick_span(m, &m->input, is_large, (ChoiceSpan){});
    return span ? replace_span(m, *span, regenerate_span(m, span, MAX_NEW_CHOICES)) : replace_rule(m);
}

static Bytes simplify_rule(Mutation *m)
{
    const ChoiceSpan *span = pick_span(m, &m->input, has_choices, (ChoiceSpan){});
    return replace_span(m, *span, regenerate_span(m, span, 0));
}

static Bytes insert_element(Mutation *m)
{
    const ChoiceSpan *span = pick_span(m, &m->input, is_iteration, (ChoiceSpan){});
    return replace_span(m, (ChoiceSpan){.start = span->start, .end = span->start},
                        regenerate_span(m, span, MAX_NEW_CHOICES));
}

static Bytes delete_element(Mutation *m)
{
    const ChoiceSpan *span = pick_span(m, &m->input, is_element, (ChoiceSpan){});
    return span ? replace_span(m, *span, (Bytes){}) : insert_element(m);
}

/* Replaces a rule with a `donor` rule of the same symbol, or inserts a `donor` element into a matching list. */
static Bytes cross_over(Mutation *m, const GeneratedCase *donor)
{
    for (unsigned tries = 0; tries < 8; tries++) {
        const ChoiceSpan *span = pick_span(m, &m->input, has_choices, (ChoiceSpan){});
        const ChoiceSpan *donor_span = pick_span(m, donor, has_same_symbol, *span);
        if (donor_span && (donor_span != span || span->is_element))
            return replace_span(m, span->is_element ? (ChoiceSpan){.start = span->start, .end = span->start} : *span,
                                get_span_choices(donor, *donor_span));
    }
    return replace_rule(m);
}

static Bytes copy_rule(Mutation *m)
{
    return cross_over(m, &m->input);
}

/* This also mutates the choices before the first rule, which disable features. */
static Bytes change_choice(Mutation *m)
{
    uint32_t offset = draw_random(m, m->input.choices.len);
    uint8_t byte = draw_random(m, 256);
    return replace_span(m, (ChoiceSpan){.start = offset, .end = offset + 1}, (Bytes){&byte, 1});
}

static Bytes (*const OPERATORS[])(Mutation *) = {
    replace_rule,       replace_rule,       replace_rule,       replace_rule,   replace_rule,   replace_large_rule,
    replace_large_rule, replace_large_rule, replace_large_rule, insert_element, insert_element, delete_element,
    delete_element,     copy_rule,          simplify_rule,      change_choice,
};

Bytes mutate_choices(Arena *a, Bytes input, Bytes donor, size_t max_len, uint64_t seed)
{
    Mutation m = {.arena = a, .seed = seed};
    m.input = parse_choices(&m, input);
    GeneratedCase other = donor.len ? parse_choices(&m, donor) : (GeneratedCase){};
    Bytes mutant = donor.len ? cross_over(&m, &other) : OPERATORS[draw_random(&m, COUNT(OPERATORS))](&m);

    /* Trailing zeros are redundant, but engines treat an empty mutant as a failure. */
    if (mutant.len > max_len)
        mutant.len = max_len;
    while (mutant.len > 1 && !mutant.data[mutant.len - 1])
        mutant.len--;
    return mutant;
}
