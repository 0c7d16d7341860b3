/* Chooses rules and expands their templates. */
#include "generators/engine/state.h"

constexpr unsigned MAX_EXPRESSION_DEPTH = 2;

static const GrammarSymbol *const SYMBOLS[] = {
#define X(id) &gen_symbol_##id,
    SYMBOL_LIST(X)
#undef X
};

unsigned grammar_count_rules(void)
{
    unsigned count = 0;
    for (unsigned i = 0; i < SYMBOL_COUNT; i++)
        count += SYMBOLS[i]->count;
    return count;
}

const char *grammar_get_rule_name(unsigned rule)
{
    for (unsigned i = 0; i < SYMBOL_COUNT; rule -= SYMBOLS[i++]->count)
        if (rule < SYMBOLS[i]->count)
            return SYMBOLS[i]->rules[rule].name;
    return nullptr;
}

void gen_assign_rule_ids(Gen *g)
{
    for (unsigned i = 1; i < SYMBOL_COUNT; i++)
        g->first_rule[i] = g->first_rule[i - 1] + SYMBOLS[i - 1]->count;
}

static Features get_enabled_features(const Gen *g)
{
    Features context_flags =
        g->query->flags | (g->budget ? F_MAY_GROW : 0) | (g->nesting < MAX_EXPRESSION_DEPTH ? F_MAY_NEST : 0);
    return (g->features | context_flags) & ~g->stmt.disabled;
}

bool gen_is_enabled(const Gen *g, Features features)
{
    return !(features & ~get_enabled_features(g));
}

bool gen_without_features(Gen *g, Features features, Emitter *emitter)
{
    Features saved = g->features;
    g->features &= ~features;
    bool applied = emitter(g);
    g->features = saved;
    return applied;
}

bool gen_append(Gen *g, const char *text)
{
    text_add(&g->sql, text);
    return true;
}

bool gen_end_statement(Gen *g)
{
    if (g->sql.len) {
        g->step.sql = arena_strndup(g->arena, g->sql.data, g->sql.len);
        vec_push(g->arena, &g->result.script.steps, g->step);
        text_truncate(&g->sql, 0);
        gen_commit_relation(g);
    }
    g->stmt = (GenStatement){};
    g->budget = 0;
    return true;
}

/* `text` points just past the opening brace. Returns a pointer just past the closing brace. */
static const char *expand_alternatives(Gen *g, const char *text)
{
    unsigned count = 1;
    const char *end = text;
    for (; *end != '}'; end++)
        count += *end == '|';
    for (unsigned skip = gen_pick_index(g, count); skip; text++)
        skip -= *text == '|';
    text_add_n(&g->sql, text, strcspn(text, "|}"));
    return end + 1;
}

/* Runs `emitter` and moves its output to `offset` in g->sql. */
static bool insert_output(Gen *g, size_t offset, Emitter *emitter)
{
    size_t end = g->sql.len;
    if (!emitter(g))
        return false;
    size_t len = g->sql.len - end;
    char *written = arena_copy(g->arena, g->sql.data + end, len);
    memmove(g->sql.data + offset + len, g->sql.data + offset, end - offset);
    memcpy(g->sql.data + offset, written, len);
    return true;
}

static bool run_next_emitter(Gen *g, Emitter *const **emitters)
{
    Emitter *emitter = *(*emitters)++;
    return emitter && emitter(g);
}

static const bool IS_METACHARACTER[256] = {[0] = true,   ['@'] = true, ['~'] = true,  ['{'] = true,
                                           ['$'] = true, [';'] = true, ['\\'] = true, ['`'] = true};

bool gen_expand_template(Gen *g, const char *text, Emitter *const *emitters)
{
    Emitter *deferred = nullptr;
    size_t deferred_offset = 0;
    bool applies = true;
    while (applies && *text) {
        const char *start = text++;
        switch (*start) {
        case '@': applies = run_next_emitter(g, &emitters); break;
        case '~':
            deferred = *emitters++;
            deferred_offset = g->sql.len;
            break;
        case '{': text = expand_alternatives(g, text); break;
        case '$': applies = gen_expand_operand(g, &text); break;
        case '`': applies = gen_expand_argument(g, &text); break;
        case '\\': text_add_char(&g->sql, *text++); break;
        case ';':
            gen_end_statement(g);
            text += *text == ' ';
            break;
        default:
            while (!IS_METACHARACTER[(unsigned char)*text])
                text++;
            text_add_n(&g->sql, start, text - start);
        }
    }
    if (applies && deferred)
        applies = insert_output(g, deferred_offset, deferred);
    while (applies && *emitters)
        applies = run_next_emitter(g, &emitters);
    return applies;
}

static size_t open_span(Gen *g, unsigned symbol, bool is_element)
{
    if (g->config.record)
        vec_push(g->arena, &g->result.spans,
                 (ChoiceSpan){.start = g->choice_index, .symbol = symbol, .is_element = is_element});
    return g->result.spans.len;
}

static void close_span(Gen *g, size_t span)
{
    if (g->config.record)
        g->result.spans.items[span - 1].end = g->choice_index;
}

static bool try_rule(Gen *g, const GrammarSymbol *symbol, unsigned index, uint32_t key)
{
    size_t len = g->sql.len, step_count = g->result.script.steps.len, use_count = g->result.uses.len;
    GenStatement stmt = g->stmt;
    GenQuery *q = g->query;
    GenScope scope = q->scope;
    bool has_where = q->has_where;
    ColumnType type = g->type;

    if (gen_expand_template(g, symbol->rules[index].text, symbol->rules[index].emitters)) {
        if (g->sql.len)
            g->stmt.used_features |= symbol->rules[index].needs;
        if (g->config.rule_counts)
            vec_push(g->arena, &g->result.uses,
                     (RuleUse){step_count, g->first_rule[symbol->id] + index,
                               key & (key - 1) ? 0 : __builtin_ffs((int)key)});
        return true;
    }
    text_truncate(&g->sql, len);
    g->result.script.steps.len = step_count;
    g->result.uses.len = use_count;
    g->stmt = stmt;
    q->scope = scope;
    q->has_where = has_where;
    g->type = type;
    return false;
}

bool gen_derive_symbol(Gen *g, const GrammarSymbol *symbol, uint32_t key)
{
    Features disabled = ~get_enabled_features(g);
    Types absent = ~g->query->scope.types;
    const Rule *rules = symbol->rules;
    uint64_t candidates = 0;
    unsigned total = 0;
    for (unsigned i = 0; i < symbol->count; i++) {
        unsigned applies = !((rules[i].needs & disabled) | (rules[i].reads & absent)) & !!(rules[i].keys & key);
        candidates |= (uint64_t)applies << i;
        total += applies * rules[i].weight;
    }

    size_t span = open_span(g, symbol->id, false);
    while (candidates) {
        unsigned index = gen_pick_rule(g, rules, candidates, total);
        if (try_rule(g, symbol, index, key))
            break;
        candidates &= ~(1ULL << index);
        total -= rules[index].weight;
    }
    close_span(g, span);
    return candidates;
}

unsigned gen_repeat(Gen *g, ListId list_id, Emitter *emitter, unsigned percent, unsigned max_count)
{
    unsigned applied = 0;
    for (bool again = true; again && max_count; max_count--) {
        size_t span = open_span(g, list_id, true);
        again = gen_flip_coin(g, percent);
        applied += again && emitter(g);
        close_span(g, span);
    }
    return applied;
}
