#include "fuzz/signals.h"

#include <xxhash.h>

/* Plan shapes are unbounded, so they hash into a few slots and add no coverage once all are set. */
constexpr unsigned SHAPE_SLOTS = 128;
constexpr unsigned SERVER_SHAPE_SLOTS = 4096;

typedef enum SignalSource {
    FROM_USE,
    FROM_USE_KEY,
    FROM_RULE,
    FROM_FLAGS,
    FROM_ERROR,
    FROM_SHAPE,
    FROM_ORDER,
    FROM_OPERATOR,
    FROM_PAIR,
    FROM_SERVER_SHAPE,
} SignalSource;

static void set_signal(Signals *s, SignalSource source, uint64_t value, uint64_t context)
{
    const uint64_t key[] = {source, value, context};
    unsigned slot = XXH3_64bits(key, sizeof key) % SIGNAL_COUNT;
    s->bits[slot / 64] |= 1ULL << slot % 64;
}

/* Encodes the two features under test, since their bugs appear only in combination with particular plans. */
static uint64_t get_feature_bits(const Prediction *p)
{
    return p->statement.has_refresh << 1 | (p->order.len > 0);
}

/* A rejected statement exercises little server code, so it sets different signals than an accepted one. */
void signals_add_use(Signals *s, RuleUse use, const Prediction *p)
{
    bool passes = p->outcome != OUTCOME_REJECT;
    set_signal(s, FROM_USE, use.rule,
               passes ? 1 + (p->statement.object == OBJECT_SINK) + (2 * get_feature_bits(p)) : 0);
    if (passes && use.key && !p->statement.query_end)
        set_signal(s, FROM_USE_KEY, use.rule, use.key);
}

/* Hashes the words of `message` up to the quoted SQL. Words with non-letters are skipped as possible identifiers. */
static uint64_t hash_message(const char *message)
{
    uint64_t hash = 0;
    for (const char *word = message; *word && strncmp(word, "LINE ", strlen("LINE ")) != 0;) {
        size_t len = strcspn(word, " \n"), letters = 0;
        while ((word[letters] | 0x20) >= 'a' && (word[letters] | 0x20) <= 'z')
            letters++;
        if (letters == len && len > 2)
            hash = XXH3_64bits_withSeed(word, len, hash);
        word += len + (word[len] != '\0');
    }
    return hash;
}

void signals_add_prediction(Signals *s, const Prediction *p)
{
    const StatementInfo *info = &p->statement;
    uint64_t job = info->object << 2 | get_feature_bits(p);
    for (unsigned rule = 0; rule < get_rule_count(); rule++)
        if (bitset_contains(&p->rules, rule))
            set_signal(s, FROM_RULE, rule, (p->outcome == OUTCOME_ACCEPT) * (job << 1 | 1));

    if (p->outcome == OUTCOME_REJECT && p->message)
        set_signal(s, FROM_ERROR, hash_message(p->message), info->object);
    if (p->outcome != OUTCOME_ACCEPT || !info->creates_job)
        return;
    set_signal(s, FROM_FLAGS, p->flags, info->has_refresh);
    set_signal(s, FROM_ORDER, p->order.len, job);
    set_signal(s, FROM_SHAPE, info->plan_hash % SHAPE_SLOTS, 0);
    for (StreamKind kind = 0; kind < STREAM_KIND_COUNT; kind++) {
        if (!bitset_contains(&info->operators, kind))
            continue;
        set_signal(s, FROM_OPERATOR, kind, job);
        for (StreamKind other = 0; other < kind; other++)
            if (bitset_contains(&info->operators, other))
                set_signal(s, FROM_PAIR, kind * STREAM_KIND_COUNT + other, get_feature_bits(p));
    }
}

void signals_add_server_shape(Signals *s, uint64_t hash)
{
    set_signal(s, FROM_SERVER_SHAPE, hash % SERVER_SHAPE_SLOTS, 0);
}

bool signals_merge(Signals *seen, const Signals *added)
{
    uint64_t new_bits = 0;
    for (size_t i = 0; i < COUNT(seen->bits); i++) {
        new_bits |= added->bits[i] & ~seen->bits[i];
        seen->bits[i] |= added->bits[i];
    }
    return new_bits;
}
