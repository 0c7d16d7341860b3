/* The backfill order strategies, as the server's `backfill_order_strategy.rs` plans them. */
#pragma once

#include "oracle/backfill_order/graph.h"
#include "oracle/parser/options.h"

/* Raises an error for an unknown or unscanned name, edge by edge, and then for a cycle. `query` expands the
 * names of views, and may be null if there are none. */
[[nodiscard]] OrderGraph plan_fixed_strategy(AnalysisContext *ctx, const Strategy *strategy, const PlanVisitor *walk,
                                             const BoundQuery *query);
/* Never rejects: if the scans cannot be ordered, it adds a notice and returns an empty graph. */
[[nodiscard]] OrderGraph plan_auto_strategy(AnalysisContext *ctx, const PlanVisitor *walk);

constexpr char CYCLE_MESSAGE[] = "Backfill order strategy has a cycle";
