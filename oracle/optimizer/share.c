/* Common subplan sharing. A share hides its input from join reordering and index selection. */
#include "oracle/optimizer/rewrite.h"

typedef struct ShareState {
    AnalysisContext *ctx;
    Map shares; /* keyed by the subplan hash */
    size_t traversal_id;
} ShareState;

static uint64_t hash_ints(uint64_t hash, Ints list)
{
    vec_each (item, &list)
        hash = hash_mix(hash, (uint64_t)*item);
    return hash_mix(hash, list.len);
}

/* Each subquery has a unique id. In releases that compare column names, so do computed columns and VALUES. */
static bool is_unshareable(const AnalysisContext *ctx, const Plan *p)
{
    bool named = p->kind == PLAN_VALUES && get_width(p);
    vec_each (e, &p->exprs)
        named |= p->kind == PLAN_PROJECT && (*e)->kind != EXPR_COLUMN && (*e)->kind != EXPR_LITERAL;
    return p->kind == PLAN_APPLY || (named && !ctx->behavior_flags->shares_computed);
}

/* Equal subplans have equal hashes. Nodes other than shares cache the hash in `memo`. */
static uint64_t hash_subplan(ShareState *s, Plan *p)
{
    if (p->kind == PLAN_SHARE)
        return hash_mix(hash_subplan(s, get_input(p)), PLAN_SHARE);
    if (p->traversal_id == s->traversal_id)
        return *(uint64_t *)p->memo;
    uint64_t hash = hash_mix(p->kind | p->join << 8 | p->all << 12 | p->with_ties << 13 | p->proctime << 14
                                 | p->has_row_number << 15 | p->broadcast << 16,
                             (uintptr_t)(is_unshareable(s->ctx, p) ? (void *)p : p->relation));
    hash = hash_ints(hash_ints(hash_mix(hash_mix(hash, p->limit), p->offset), p->keys), p->out);
    vec_each (key, &p->order)
        hash = hash_mix(hash, (uint64_t)key->column << 2 | key->descending << 1 | key->nulls_first);
    Exprs exprs = exprs_concat(s->ctx, p->exprs, p->cond);
    vec_each (e, &exprs)
        hash = hash_mix(hash, (*e)->hash);
    vec_each (input, &p->inputs)
        hash = hash_mix(hash, hash_subplan(s, *input));
    p->traversal_id = s->traversal_id;
    p->memo = arena_copy(s->ctx->arena, &hash, sizeof hash);
    return hash;
}

typedef struct Occurrence {
    int count;
    Plan *result;
} Occurrence;

static Occurrence *get_occurrence(ShareState *s, Plan *p)
{
    const char *key = ctx_printf(s->ctx, "%llx", (unsigned long long)hash_subplan(s, p));
    Occurrence *found = map_get(&s->shares, key);
    if (!found)
        map_put(s->ctx->arena, &s->shares, key, found = arena_new(s->ctx->arena, Occurrence));
    return found;
}

/* The descendants of a repeated subplan are counted once. */
static void count_occurrences(ShareState *s, Plan *p)
{
    if (!get_occurrence(s, p)->count++)
        vec_each (input, &p->inputs)
            count_occurrences(s, *input);
}

static Plan *share_duplicates(ShareState *s, Plan *p)
{
    Occurrence *o = get_occurrence(s, p);
    if (o->result)
        return o->result;
    Plans inputs = {};
    bool changed = false;
    vec_each (input, &p->inputs) {
        vec_push(s->ctx->arena, &inputs, share_duplicates(s, *input));
        changed |= vec_last(&inputs) != *input;
    }
    Plan *result = p->kind == PLAN_SHARE && inputs.len ? inputs.items[0]
                   : changed                           ? plan_replace_inputs(s->ctx, p, inputs)
                                                       : p;
    if (o->count > 1 && p->kind != PLAN_SCAN && p->kind_mask & (KIND(SCAN) | KIND(SOURCE))) {
        record_rule_hit(s->ctx, RULE_SHARED_SUBPLAN);
        result = plan_share(s->ctx, result);
    }
    return o->result = result;
}

Plan *share_equal_subplans(AnalysisContext *ctx, Plan *root)
{
    ShareState s = {.ctx = ctx, .traversal_id = begin_traversal(ctx, root)};
    count_occurrences(&s, root);
    return share_duplicates(&s, root);
}

/* With `counted` false, counts the uses of each source; with it true, shares the sources used more than once. */
static Plan *rebuild_source_shares(AnalysisContext *ctx, Plan *p, ShareState *uses, bool counted)
{
    if (p->kind == PLAN_SOURCE) {
        Occurrence *use = get_occurrence(uses, p);
        use->count += !counted;
        if (counted && use->count > 1 && !use->result)
            use->result = plan_share(ctx, p);
        return use->result ? use->result : p;
    }
    consume_budget(ctx, 1, 0);
    if (p->kind == PLAN_SHARE)
        return rebuild_source_shares(ctx, get_input(p), uses, counted);
    Plans inputs = {};
    vec_each (input, &p->inputs)
        vec_push(ctx->arena, &inputs, rebuild_source_shares(ctx, *input, uses, counted));
    return plan_replace_inputs(ctx, p, inputs);
}

Plan *share_only_sources(AnalysisContext *ctx, Plan *root)
{
    ShareState uses = {.ctx = ctx, .traversal_id = begin_traversal(ctx, root)};
    return rebuild_source_shares(ctx, rebuild_source_shares(ctx, root, &uses, false), &uses, true);
}
