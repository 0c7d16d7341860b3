/* Tracks the relations that the case has created. */
#include "generators/engine/state.h"

RelationSet gen_get_relations(const Gen *g, Kinds kinds)
{
    RelationSet found = 0;
    for (; kinds; kinds &= kinds - 1)
        found |= g->by_kind[__builtin_ctz(kinds)];
    return found & g->existing;
}

GenRelation *gen_pick_relation(Gen *g, RelationSet candidates)
{
    return candidates ? g->relations[gen_pick_bit(g, candidates)] : nullptr;
}

/* A relation has a higher index than all its dependencies, so one pass also finds indirect dependents. */
RelationSet gen_get_dependents(const Gen *g, RelationSet roots)
{
    RelationSet found = 0;
    for (unsigned i = 0; i < g->relation_count; i++)
        if (g->relations[i]->deps & (roots | found))
            found |= g->relations[i]->self & g->existing;
    return found;
}

/* Prefers a relation that the statement does not read yet, since a backfill order needs distinct relations. */
GenRelation *gen_pick_upstream(Gen *g, Kinds kinds)
{
    GenRelation *first = g->stmt.first_input;
    if (first && (kinds >> first->kind & 1) && !(g->stmt.deps & first->self))
        return first;
    RelationSet candidates = gen_get_relations(g, kinds) & ~g->stmt.excluded;
    RelationSet unread = candidates & ~g->stmt.scans & ~g->stmt.deps;
    bool allow_repeat = gen_flip_coin(g, 10) && gen_is_enabled(g, F_JOIN_REORDERING);
    return gen_pick_relation(g, unread && !allow_repeat ? unread : candidates);
}

void gen_record_read(Gen *g, const GenRelation *r)
{
    g->stmt.scans |= r->scans;
    g->stmt.deps |= r->self;
    g->stmt.used_features |= r->inlined_features;
}

static bool is_rejection_expected(const Gen *g, const GenRelation *r)
{
    RelationSet scans = g->stmt.scans;
    if (r->kind == KIND_REFRESH_VIEW
        && (scans & gen_get_relations(g, K_SOURCES) || !(scans & gen_get_relations(g, K_STORED))))
        return true;
    return g->stmt.expects_error || ((K_MVIEWS | K(SINK)) >> r->kind & 1 && scans & g->by_kind[KIND_REFRESH_VIEW]);
}

/* Registers the relation that the finished statement creates, unless later statements must not reference it. */
void gen_commit_relation(Gen *g)
{
    GenRelation *r = g->stmt.created;
    if (!r || g->step.role == STEP_STANDALONE || is_rejection_expected(g, r) || g->relation_count == MAX_RELATIONS)
        return;
    r->self = (RelationSet)1 << g->relation_count;
    r->scans = r->kind == KIND_VIEW ? g->stmt.scans : r->self;
    r->inlined_features = r->kind == KIND_VIEW ? g->stmt.used_features : F_NONE;
    r->deps = r->kind == KIND_TABLE ? 0 : g->stmt.deps;
    g->relations[g->relation_count++] = r;
    g->existing |= r->self;
    g->by_kind[r->kind] |= r->self;
}
