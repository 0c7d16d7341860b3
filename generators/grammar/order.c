/* The backfill_order option: valid strategies, and each kind of invalid one. */
#include "generators/engine/state.h"

constexpr unsigned MAX_ORDER_RELATIONS = 6;

static RelationSet get_orderable_scans(const Gen *g)
{
    return g->stmt.scans & gen_get_relations(g, K_STORED | K(SHARED_SOURCE) | K(CROSS_DB_TABLE));
}

static bool emit_relation_from(Gen *g, RelationSet candidates)
{
    GenRelation *r = gen_pick_relation(g, candidates);
    return r && gen_relation_name(g, r);
}

EMITTER(emit_scanned, emit_relation_from(g, get_orderable_scans(g)));

/* Prefers a relation that the query references but does not scan: a non-shared source, or a table in an unused CTE. */
static bool emit_unscanned(Gen *g)
{
    RelationSet candidates = gen_get_relations(g, K_STORED | K_SOURCES) & ~get_orderable_scans(g);
    RelationSet referenced = candidates & (g->stmt.deps | g->stmt.scans);
    return emit_relation_from(g, referenced && !gen_flip_coin(g, 30) ? referenced : candidates);
}

EMITTER(emit_unbindable, emit_relation_from(g, gen_get_relations(g, K(VIEW) | K(SINK) | K(SUBSCRIPTION))));

static bool emit_scanned_index(Gen *g)
{
    return emit_relation_from(g, gen_get_dependents(g, get_orderable_scans(g)) & g->by_kind[KIND_INDEX]);
}

EMITTER(emit_job_name, g->stmt.created &&gen_append(g, g->stmt.created->name));

static void emit_edge(Gen *g, GenRelation *before, GenRelation *after)
{
    gen_relation_name(g, before);
    EMIT(g, "{ -> | -> | -> | -> | -> | -> |->| ->/* then */}");
    gen_relation_name(g, after);
}

/* Returns the views that the query reads, directly or through other views. */
static RelationSet get_used_views(const Gen *g)
{
    RelationSet views = gen_get_relations(g, K(VIEW)), used = g->stmt.deps & views;
    for (unsigned i = g->relation_count; i--;)
        if (used & g->relations[i]->self)
            used |= g->relations[i]->deps & views;
    return used;
}

EMITTER(emit_used_view, emit_relation_from(g, get_used_views(g)));

EMITTER(emit_unused_view, emit_relation_from(g, gen_get_relations(g, K(VIEW)) & ~get_used_views(g)));

/* Emits an edge, in either direction, between a used view and a scanned relation that is inside or outside it. */
static bool emit_view_edge(Gen *g, bool is_inside)
{
    GenRelation *view = gen_pick_relation(g, get_used_views(g));
    GenRelation *other =
        view ? gen_pick_relation(g, get_orderable_scans(g) & (is_inside ? view->scans : ~view->scans)) : nullptr;
    if (!other)
        return false;
    bool is_reversed = gen_flip_coin(g, 50);
    emit_edge(g, is_reversed ? other : view, is_reversed ? view : other);
    return true;
}

EMITTER(emit_outer_view_edge, emit_view_edge(g, false));

EMITTER(emit_inner_view_edge, emit_view_edge(g, true));

typedef enum Shape { SHAPE_CHAIN, SHAPE_GRAPH, SHAPE_REPEATED, SHAPE_CYCLE } Shape;

/* Shuffles the scanned relations into a topological order, so that forward edges cannot form a cycle. */
static bool emit_edges(Gen *g, Shape shape)
{
    GenRelation *order[MAX_ORDER_RELATIONS] = {};
    unsigned count = 0;
    for (RelationSet remaining = get_orderable_scans(g); remaining && count < MAX_ORDER_RELATIONS;
         remaining &= ~order[count++]->self)
        order[count] = gen_pick_relation(g, remaining);
    if (count < 2)
        return false;
    count -= gen_flip_coin(g, 25) ? gen_pick_index(g, count - 1) : 0;

    emit_edge(g, order[0], order[1]);
    for (unsigned to = 2; to < count; to++) {
        unsigned earlier = (1U << to) - 1;
        for (unsigned from = shape == SHAPE_GRAPH ? 1 + gen_pick_index(g, earlier) : 1U << (to - 1); from;
             from &= from - 1) {
            gen_append(g, ", ");
            emit_edge(g, order[__builtin_ctz(from)], order[to]);
        }
    }
    if (shape == SHAPE_REPEATED || shape == SHAPE_CYCLE) {
        gen_append(g, ", ");
        emit_edge(g, order[shape == SHAPE_CYCLE ? count - 1 : 0], order[shape == SHAPE_CYCLE ? 0 : 1]);
    }
    return true;
}

EMITTER(emit_chain, emit_edges(g, SHAPE_CHAIN));

EMITTER(emit_graph, emit_edges(g, SHAPE_GRAPH));

EMITTER(emit_repeated_edge, emit_edges(g, SHAPE_REPEATED));

EMITTER(emit_cycle, emit_edges(g, SHAPE_CYCLE));

static const Rule BAD_STRATEGY[] = {
    RULE("order.unused_after", 8, F_NONE, "FIXED(@ -> @)", emit_scanned, emit_unscanned),
    RULE("order.unused_before", 6, F_NONE, "FIXED(@ -> @)", emit_unscanned, emit_scanned),
    RULE("order.unused_later", 3, F_NONE, "FIXED(@, @ -> @)", emit_chain, emit_unscanned, emit_scanned),
    RULE("order.unknown", 5, F_NONE, "FIXED(@ -> {nope|NOPE|\"Nope\"|r1|select|rw_tables})", emit_scanned),
    RULE("order.unused_then_unknown", 1, F_NONE, "FIXED(@ -> nope)", emit_unscanned),
    RULE("order.unknown_qualified", 3, F_SCHEMAS, "FIXED({public.nope|nowhere.t1|nodb.public.t1|a.b.c.d} -> @)",
         emit_scanned),
    RULE("order.unbindable", 3, F_NONE, "FIXED(@ -> @)", emit_unbindable, emit_scanned),
    RULE("order.unused_view", 3, F_VIEWS, "FIXED(@ -> @)", emit_scanned, emit_unused_view),
    RULE("order.own_name", 1, F_NONE, "FIXED(@ -> @)", emit_scanned, emit_job_name),
    RULE("order.cycle", 8, F_NONE, "FIXED(@)", emit_cycle),
    RULE("order.any_pair", 3, F_NONE, "FIXED(@ -> @)", emit_scanned, emit_scanned),
    RULE("order.cycle_then_unused", 1, F_NONE, "FIXED(@, @ -> @)", emit_cycle, emit_scanned, emit_unscanned),
    RULE("order.string", 2, F_NONE, "'{t1 -> t2|auto|FIXED(t1 -> t2)}'"),
    RULE("order.not_a_strategy", 2, F_NONE, "{1|NULL|\"auto\"|\"fixed\"()|FIXED|FIXED(,)|RANDOM|true|}"),
    RULE("order.bad_arrow", 2, F_NONE, "FIXED(@{ - > | ->> | => | <- |, | > }@)", emit_scanned, emit_scanned),
    RULE("order.bad_list", 2, F_NONE, "FIXED(@{,| -> nope| nope -> nope})", emit_chain),
    RULE("order.trailing_token", 1, F_NONE, "{AUTO()|NONE AUTO|FIXED() x}"),
};
SYMBOL(bad_strategy, BAD_STRATEGY);

/* strategy := AUTO | NONE | DEFAULT | FIXED '(' [edge {',' edge}] ')' */
static const Rule STRATEGY[] = {
    RULE("order.auto", 24, F_NONE, "{AUTO|AUTO|auto}"),
    RULE("order.chain", 26, F_NONE, "{FIXED|FIXED|FIXED|fixed|FIXED |Fixed}(@)", emit_chain),
    RULE("order.graph", 14, F_NONE, "FIXED(@)", emit_graph),
    RULE("order.repeated_edge", 2, F_NONE, "FIXED(@)", emit_repeated_edge),
    RULE("order.index", 4, F_INDEXES | F_MAY_FAIL, "FIXED(@ -> @)", emit_scanned_index, emit_scanned),
    RULE("order.view", 40, F_VIEWS | F_MAY_FAIL, "FIXED(@)", emit_outer_view_edge),
    RULE("order.view_and_its_scan", 14, F_VIEWS | F_MAY_FAIL, "FIXED(@)", emit_inner_view_edge),
    RULE("order.two_views", 10, F_VIEWS | F_MAY_FAIL, "FIXED(@ -> @)", emit_used_view, emit_used_view),
    RULE("order.two_view_edges", 8, F_VIEWS | F_MAY_FAIL, "FIXED(@, @)", emit_outer_view_edge, emit_outer_view_edge),
    RULE("order.view_in_chain", 8, F_VIEWS | F_MAY_FAIL, "FIXED(@, @)", emit_chain, emit_inner_view_edge),
    RULE("order.none", 1, F_NONE, "{NONE|none}"),
    RULE("order.default", 1, F_NONE, "{DEFAULT|Default}"),
    RULE("order.empty", 1, F_NONE, "FIXED()"),
    RULE("order.bad", 18, F_BAD_ORDERS, "@", gen_bad_strategy),
};
SYMBOL(strategy, STRATEGY);

static const Rule ORDER[] = {
    RULE("order.key", 90, F_NONE, "backfill_order = @", gen_strategy),
    RULE("order.key_spelling", 4, F_QUOTED_NAMES, "{BACKFILL_ORDER|\"Backfill_Order\"}=@", gen_strategy),
    RULE("order.key_twice", 3, F_NONE, "backfill_order = @, backfill_order = @", gen_strategy, gen_strategy),
    RULE("order.bad_key", 1, F_BAD_ORDERS,
         "{backfill.order =|x.backfill_order =|'backfill_order' =|backfill_order} AUTO"),
};
SYMBOL(order, ORDER);
