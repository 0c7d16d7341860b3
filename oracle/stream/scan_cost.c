/* The server's cost estimate for a filtered scan, based on how the predicate matches the storage key. */
#include "oracle/base/known_bugs.h"
#include "oracle/stream/stream_planner.h"

constexpr uint64_t MAX_COST = 10000000;
constexpr uint64_t ROW_OVERHEAD = 14;
constexpr size_t MAX_COSTED_KEYS = 5;

typedef enum Match { MATCH_EQUAL, MATCH_LIST, MATCH_BETWEEN, MATCH_ONE_BOUND, MATCH_NONE } Match;

static const uint64_t FACTORS[][MAX_COSTED_KEYS] = {
    [MATCH_EQUAL] = {1, 1, 1, 1, 1},         [MATCH_LIST] = {10, 8, 5, 5, 5},
    [MATCH_BETWEEN] = {600, 50, 20, 10, 10}, [MATCH_ONE_BOUND] = {1400, 70, 25, 15, 10},
    [MATCH_NONE] = {4000, 100, 30, 20, 20},
};

static Match match_column(Exprs cond, int key, uint64_t *value_count)
{
    bool lower = false, upper = false;
    *value_count = UINT64_MAX;
    vec_each (e, &cond) {
        const Expr *column, *constant;
        Exprs constants;
        Op op = match_const_comparison(*e, &column, &constant);
        if (op == OP_EQ && column->index == key)
            return MATCH_EQUAL;
        lower |= (op == OP_GT || op == OP_GE) && column->index == key;
        upper |= (op == OP_LT || op == OP_LE) && column->index == key;
        if (*value_count == UINT64_MAX && match_const_list(*e, &column, &constants) && column->index == key)
            *value_count = constants.len;
    }
    return *value_count != UINT64_MAX ? MATCH_LIST
           : lower && upper           ? MATCH_BETWEEN
           : lower || upper           ? MATCH_ONE_BOUND
                                      : MATCH_NONE;
}

uint64_t estimate_row_size(const Layout *layout)
{
    uint64_t size = ROW_OVERHEAD;
    vec_each (column, &layout->columns)
        if (!column->system || strcmp(column->name, "_rw_vnode") != 0)
            size += type_estimate_size(column->type);
    vec_each (key, &layout->key)
        size += type_estimate_size(layout->columns.items[key->column].type);
    return size;
}

static ScanCost estimate_conjunction_cost(const Layout *layout, Exprs cond)
{
    uint64_t rows = 1;
    Match match = MATCH_EQUAL;
    for (size_t i = 0; i < layout->key.len && i < MAX_COSTED_KEYS && match <= MATCH_LIST; i++) {
        uint64_t value_count;
        match = match_column(cond, layout->key.items[i].column, &value_count);
        rows *= match == MATCH_LIST ? min_u64(value_count, FACTORS[match][i]) : FACTORS[match][i];
    }
    return (ScanCost){min_u64(rows * estimate_row_size(layout), MAX_COST), rows == 1};
}

ScanCost estimate_scan_cost(AnalysisContext *ctx, const Layout *layout, Exprs cond)
{
    if (!layout->key.len && is_bug_present(ctx, KNOWN_BUG_INDEX_ON_ONE_ROW)) {
        report_known_bug(ctx, KNOWN_BUG_INDEX_ON_ONE_ROW, 0);
        raise_unsupported(ctx,
                          "an index on a relation with an empty key, which the server's cost model does not support");
    }
    const Expr *conjunct = cond.len == 1 ? cond.items[0] : nullptr;
    if (conjunct && conjunct->kind != EXPR_CALL)
        return (ScanCost){.cost = MAX_COST};
    if (!conjunct || conjunct->op != OP_OR)
        return estimate_conjunction_cost(layout, conjunct && conjunct->op == OP_AND ? conjunct->args : cond);
    ScanCost x = estimate_scan_cost(ctx, layout, EXPRS(ctx, conjunct->args.items[0])),
             y = estimate_scan_cost(ctx, layout, EXPRS(ctx, conjunct->args.items[1]));
    return (ScanCost){min_u64(x.cost + y.cost, MAX_COST), x.point_lookup && y.point_lookup};
}
