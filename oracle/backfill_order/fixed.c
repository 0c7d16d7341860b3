/* FIXED: expands the names of user-specified edges to the plan's scans, and validates the result. */
#include "common/text.h"
#include "oracle/backfill_order/order.h"
#include "oracle/base/errors.h"
#include "oracle/base/known_bugs.h"
#include "oracle/catalog/lookup.h"
#include "oracle/optimizer/rewrite.h"

/* Returns a sentence that lists the relations that an edge may reference. */
static const char *format_scanned_names(const OrderGraph *g)
{
    Arena *a = g->ctx->arena;
    Strings names = {};
    vec_each (vertex, &g->vertices)
        if (vertex->scans.len)
            vec_push(a, &names, format_relation_name(a, vertex->relation));
    return names.len ? arena_printf(a, "The query scans %s.", strlist_abbreviate(a, &names))
                     : "The query scans nothing that can be ordered.";
}

static const char *format_unscanned_hint(const OrderGraph *g)
{
    return ctx_printf(g->ctx, "Remove the edge, or name a relation that is scanned. %s", format_scanned_names(g));
}

static const char *explain_unbound_name(AnalysisContext *ctx, const Name *name)
{
    const Relation *r = find_relation(ctx, name, OBJECTS(VIEW) | OBJECTS(SINK) | OBJECTS(SUBSCRIPTION));
    if (r && r->kind == OBJECT_VIEW)
        return ctx_printf(ctx, "%s is a view. In this release an edge must name its underlying relations.", name->text);
    if (r)
        return ctx_printf(ctx, "%s is a %s, which cannot be backfilled from.", name->text,
                          get_object_kind_name(r->kind));
    return ctx_printf(ctx,
                      "No table, materialized view, index or source is called %s. backfill_order takes "
                      "catalog names, not an alias or a CTE.",
                      name->text);
}

/* Resolves `name` in the catalog only, ignoring aliases and CTEs. In releases where an edge cannot name a view, a view
 * does not shadow later search path entries. */
static Relation *bind_edge_name(OrderGraph *g, Name *name)
{
    AnalysisContext *ctx = g->ctx;
    check_name_part_count(ctx, name);
    if (name->parts.len > 1)
        (void)lookup_qualifier(ctx, name);
    bool takes_views = ctx->behavior_flags->order_views;
    Relation *r = find_relation(ctx, name, STORED_KINDS | OBJECTS(SOURCE) | (takes_views ? OBJECTS(VIEW) : 0));
    if (r) {
        require_creation_finished(ctx, r);
        return r;
    }
    if (takes_views)
        require_no_system_view(ctx, name);
    set_diagnostic(ctx, name->offset, explain_unbound_name(ctx, name),
                   ctx_printf(ctx, "Name a relation that is scanned. %s", format_scanned_names(g)));
    raise_not_found(ctx,
                    name->parts.len == 1 ? "table"
                    : takes_views        ? "table, source or view"
                                         : "table or source",
                    vec_last(&name->parts));
}

static const char *explain_unused_relation(const OrderGraph *g, const Relation *r, const BoundQuery *query)
{
    AnalysisContext *ctx = g->ctx;
    if (r->kind == OBJECT_SOURCE && r->source != SOURCE_SHARED)
        return "It is not a shared source, so it has no backfill to order, even where the query reads it.";
    vec_each (vertex, &g->vertices)
        if (vertex->relation->primary_table == r && vertex->scans.len)
            return ctx_printf(ctx, "The planner scans its index %s instead.", vertex->relation->name);
    if (query)
        vec_each (read, &query->dependencies)
            if (*read == r)
                return explain_missing_scan(ctx, query, r);
    if (r->primary_table)
        return "The planner did not choose this index.";
    return "The query does not read it. Reading a materialized view does not scan its upstream relations.";
}

/* A view stands for every scan of the relations that it reads, even a scan in another part of the query. */
static Ints resolve_view_scans(OrderGraph *g, const Relation *view, const Name *name, const BoundQuery *query)
{
    AnalysisContext *ctx = g->ctx;
    if (!query)
        raise_unsupported(ctx, "the relations behind the view %s are unknown without the bound query", name->text);
    const SharedQuery *body = nullptr;
    vec_each (bound_view, &query->views)
        if ((*bound_view)->view == view && (*bound_view)->plan)
            body = *bound_view;
    if (!body) {
        diagnose_rule(ctx, RULE_FIXED_VIEW_UNUSED, name->offset,
                      ctx_printf(ctx,
                                 "The query does not read the view %s, or reads it only in an unused CTE or in a "
                                 "subquery that a constant makes irrelevant.",
                                 name->text),
                      format_unscanned_hint(g));
        raise_error(ctx, "View '%s' specified in backfill_order is not used in the query", name->text);
    }
    Ints scans = {};
    vec_each (relation, &body->scanned) {
        int vertex = graph_get_or_add_vertex(g, *relation);
        vec_extend(ctx->arena, &scans, &g->vertices.items[vertex].scans);
    }
    if (!scans.len) {
        diagnose_rule(ctx, RULE_FIXED_VIEW_WITHOUT_SCAN, name->offset,
                      ctx_printf(ctx, "The plan backfills from no relation that the view %s reads.", name->text),
                      format_unscanned_hint(g));
        raise_error(ctx, "View '%s' specified in backfill_order reads no table or shared source in the query",
                    name->text);
    }
    record_rule_hit(ctx, RULE_FIXED_THROUGH_VIEW);
    return ints_sort_unique(ctx->arena, scans);
}

static Ints resolve_scan_vertices(OrderGraph *g, Relation *r, const Name *name, const BoundQuery *query)
{
    AnalysisContext *ctx = g->ctx;
    if (r->kind == OBJECT_VIEW)
        return resolve_view_scans(g, r, name, query);
    int vertex = graph_get_or_add_vertex(g, r);
    Ints scans = g->vertices.items[vertex].scans;
    if (scans.len > 1 || (scans.len && scans.items[0] != vertex))
        record_rule_hit(ctx, RULE_FIXED_THROUGH_INDEX);
    if (scans.len)
        return scans;
    if (!ctx->behavior_flags->order_checks_use) {
        report_known_bug(ctx, KNOWN_BUG_UNUSED_IN_ORDER, name->offset);
        vec_push(ctx->arena, &scans, vertex);
        return scans;
    }
    diagnose_rule(
        ctx, RULE_FIXED_UNUSED, name->offset,
        ctx_printf(ctx, "%s is not scanned by the plan. %s", name->text, explain_unused_relation(g, r, query)),
        format_unscanned_hint(g));
    raise_error(ctx, "Table or source '%s' specified in backfill_order is not used in the query", name->text);
}

/* Adds an edge between each pair of scans, except between two scans that are both in `before` and in `after`. */
static void add_view_edges(OrderGraph *g, const NamedEdge *edge, Ints before, Ints after)
{
    AnalysisContext *ctx = g->ctx;
    Ints shared = {}, only_before = {}, only_after = {};
    vec_each (scan, &before) {
        Ints *side = ints_has(after, *scan) ? &shared : &only_before;
        vec_push(ctx->arena, side, *scan);
    }
    vec_each (scan, &after)
        if (!ints_has(shared, *scan))
            vec_push(ctx->arena, &only_after, *scan);
    const char *text = ctx_printf(ctx, "backfill_order edge %s -> %s", edge->before.text, edge->after.text);
    if (!only_before.len && !only_after.len) {
        diagnose_rule(ctx, RULE_FIXED_SAME_SCANS, edge->before.offset,
                      "Both sides of the edge stand for the same scans, and a scan cannot wait for itself.",
                      "Remove the edge, or name the underlying relations.");
        raise_error(ctx, "%s specifies no order, because both sides read the same tables or sources", text);
    }
    graph_add_edges(g, &only_before, &after);
    graph_add_edges(g, &shared, &only_after);
    if (shared.len) {
        record_rule_hit(ctx, RULE_FIXED_SHARED_SCANS);
        add_notice(ctx, ctx_printf(ctx, "Ignoring the order between relations read by both sides of %s", text));
    }
}

static void check_acyclic(const OrderGraph *g, const Strategy *strategy)
{
    AnalysisContext *ctx = g->ctx;
    Ints cycle = graph_find_cycle(g);
    if (!cycle.len)
        return;
    Text path = {.arena = ctx->arena};
    for (size_t i = 0; i <= cycle.len; i++)
        text_printf(&path, "%s%s", i ? " -> " : "",
                    format_relation_name(ctx->arena, g->vertices.items[cycle.items[i % cycle.len]].relation));
    bool through_index =
        g->vertices.items[cycle.items[0]].relation->primary_table && ctx->behavior_flags->table_covers_index;
    diagnose_rule(ctx, RULE_FIXED_CYCLE, strategy->location,
                  ctx_printf(ctx, "Each of these would wait for the one before it: %s.%s", text_str(&path),
                             through_index ? " A table's name also matches its scanned indexes." : ""),
                  "Remove one edge of the cycle.");
    raise_error(ctx, "%s", CYCLE_MESSAGE);
}

OrderGraph plan_fixed_strategy(AnalysisContext *ctx, const Strategy *strategy, const PlanVisitor *walk,
                               const BoundQuery *query)
{
    OrderGraph g = build_scan_graph(ctx, walk);
    vec_each (edge, &strategy->edges) {
        Relation *before = bind_edge_name(&g, &edge->before);
        Relation *after = bind_edge_name(&g, &edge->after);
        Ints first = resolve_scan_vertices(&g, before, &edge->before, query);
        Ints second = resolve_scan_vertices(&g, after, &edge->after, query);
        if (before != after && (before->kind == OBJECT_VIEW || after->kind == OBJECT_VIEW))
            add_view_edges(&g, edge, first, second);
        else
            graph_add_edges(&g, &first, &second);
    }
    check_acyclic(&g, strategy);
    if (ctx->behavior_flags->order_merges_repeats) {
        graph_deduplicate_edges(&g);
    } else if (!ctx->behavior_flags->order_survives_repeats) {
        Edges edges = graph_get_sorted_edges(&g);
        for (size_t i = 1; i < edges.len; i++)
            if (strcmp(edges.items[i - 1].before, edges.items[i].before) == 0
                && strcmp(edges.items[i - 1].after, edges.items[i].after) == 0)
                report_known_bug(ctx, KNOWN_BUG_REPEATED_EDGE, strategy->location);
    }
    record_rule_hit(ctx, RULE_FIXED_ACCEPTED);
    return g;
}
