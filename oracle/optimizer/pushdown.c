/* Predicate pushdown. It produces join keys and scan predicates, and converts outer joins to inner joins. */
#include "oracle/base/known_bugs.h"
#include "oracle/optimizer/rewrite.h"

typedef struct PushdownState {
    AnalysisContext *ctx;
    size_t traversal_id;
} PushdownState;

static Plan *push_condition(PushdownState *w, Plan *p, Exprs cond);

/* Pushes `below` into the input of `p`, and keeps `above` as a filter over `p`. */
static Plan *push_into_input(PushdownState *w, Plan *p, Exprs above, Exprs below)
{
    Plan *input = push_condition(w, get_input(p), below);
    return plan_filter(
        w->ctx, input == get_input(p) && input->kind != PLAN_SHARE ? p : plan_replace_input(w->ctx, p, input), above);
}

/* Keeps `cond` above `p`. The server once skipped the inputs of `p`, and the shares below missed a parent's predicate.
 */
static Plan *stop_pushdown(PushdownState *w, Plan *p, Exprs cond)
{
    return is_bug_present(w->ctx, KNOWN_BUG_UNCOUNTED_SHARE) ? plan_filter(w->ctx, p, cond)
                                                             : push_into_input(w, p, cond, (Exprs){});
}

/* Removes from `*cond`, and returns, the conjuncts that can be evaluated below `p`: they reference none of `blocked`,
 * and are pure if `p` changes how often they are evaluated. */
static Exprs extract_pushable(AnalysisContext *ctx, const Plan *p, Exprs *cond, Ints blocked)
{
    const BehaviorFlags *flags = ctx->behavior_flags;
    bool needs_pure = p->kind == PLAN_AGGREGATE ? flags->impure_above_aggregates
                                                : p->kind != PLAN_PROJECT && flags->impure_above_windows;
    Exprs kept = {}, pushable = {};
    vec_each (e, cond) {
        Exprs conjunct = {e, 1, 0};
        bool can_push = (!needs_pure || expr_is_pure(*e)) && cond_extract_disjoint(ctx, &conjunct, blocked).len;
        vec_push(ctx->arena, can_push ? &pushable : &kept, *e);
    }
    *cond = kept;
    return pushable;
}

static Plan *push_into_scan(AnalysisContext *ctx, Plan *p, Exprs cond)
{
    Exprs above = exprs_extract(ctx, &cond, 1U << EXPR_NOW | 1U << EXPR_OUTER, nullptr);
    if (cond.len) {
        Plan scan = *p;
        scan.cond = cond_and(ctx, exprs_map(ctx, cond, p->out), p->cond);
        p = plan_new(ctx, scan);
    }
    return plan_filter(ctx, p, above);
}

static Plan *push_through_projection(PushdownState *w, Plan *p, Exprs cond)
{
    AnalysisContext *ctx = w->ctx;
    Exprs outputs =
        p->kind == PLAN_PROJECT ? p->exprs : exprs_concat(ctx, EXPRS(ctx, make_column_ref(ctx, p, 0)), p->exprs);
    Ints blocked = p->kind == PLAN_PROJECT ? (Ints){} : ints_make_one(ctx->arena, 0);
    for (size_t i = 0; cond.len && i < outputs.len; i++)
        if (!expr_is_pure(outputs.items[i]) || expr_has(outputs.items[i], EXPR_SET))
            vec_push(ctx->arena, &blocked, (int)i);
    Exprs below = extract_pushable(ctx, p, &cond, blocked);
    return push_into_input(w, p, cond, cond_simplify(ctx, exprs_substitute(ctx, below, outputs)));
}

/* Pushes down only the conjuncts whose columns `o2i_map` maps to the input. */
static Plan *push_mapped_conjuncts(PushdownState *w, Plan *p, Exprs cond, Ints o2i_map)
{
    Ints blocked = {};
    for (int i = 0; i < get_width(p); i++)
        if (o2i_map.items[i] < 0)
            vec_push(w->ctx->arena, &blocked, i);
    Exprs below = extract_pushable(w->ctx, p, &cond, blocked);
    return push_into_input(w, p, cond, cond_map(w->ctx, below, o2i_map));
}

static Plan *push_through_window(PushdownState *w, Plan *p, Exprs cond)
{
    AnalysisContext *ctx = w->ctx;
    const Expr *first = p->exprs.items[0];
    vec_each (call, &p->exprs)
        if (!is_same_window(*call, first))
            return stop_pushdown(w, p, cond);
    Ints o2i_map = ints_invert(ctx->arena, (Ints){}, p->types.len), partition = get_partition_key(ctx, first);
    vec_each (column, &partition)
        o2i_map.items[*column] = *column;
    return push_mapped_conjuncts(w, p, cond, o2i_map);
}

/* After the last parent is visited, pushes the OR of all parents' predicates into the share's input. */
static Plan *push_into_share(PushdownState *w, Plan *p, Exprs cond)
{
    AnalysisContext *ctx = w->ctx;
    if (p->traversal_id != w->traversal_id)
        return plan_filter(ctx, p, cond);
    if (p->parent_count == 1)
        return push_condition(w, get_input(p), cond);
    struct ParentPredicates {
        int count;
        Exprs cond;
    } *merged = p->memo ? p->memo : (p->memo = arena_new(ctx->arena, struct ParentPredicates));
    Exprs stable = cond;
    exprs_extract(ctx, &stable, 1U << EXPR_IMPURE | 1U << EXPR_NOW | 1U << EXPR_OUTER, nullptr);
    merged->cond = merged->count++
                       ? cond_from_expr(ctx, make_predicate(ctx, OP_OR, combine_operands(ctx, merged->cond, OP_AND),
                                                            combine_operands(ctx, stable, OP_AND)))
                       : stable;
    if (merged->count == p->parent_count)
        p = plan_replace_input(
            ctx, p, push_condition(w, get_input(p), cond_simplify(ctx, simplify_conjuncts(ctx, merged->cond))));
    return plan_filter(ctx, p, cond);
}

/* A comparison on a column of a NULL-padded side rejects the padded rows, so that side needs no padding. */
static JoinKind simplify_outer_join(JoinKind kind, Exprs cond, int left_width)
{
    if (kind != JOIN_LEFT && kind != JOIN_RIGHT && kind != JOIN_FULL)
        return kind;
    bool pads[] = {kind != JOIN_LEFT, kind != JOIN_RIGHT};
    vec_each (e, &cond)
        if ((*e)->kind == EXPR_CALL && (*e)->op >= OP_EQ && (*e)->op <= OP_GE)
            vec_each (operand, &(*e)->args)
                if ((*operand)->kind == EXPR_COLUMN)
                    pads[(*operand)->index >= left_width] = false;
    return pads[0] ? (pads[1] ? JOIN_FULL : JOIN_RIGHT) : pads[1] ? JOIN_LEFT : JOIN_INNER;
}

typedef struct JoinSides {
    int left_width;
    bool keep_now; /* a temporal join does not push down conjuncts with now() */
    Exprs side[2];
} JoinSides;

/* Moves the pushable single-input conjuncts of `cond` to `s->side`, and returns the rest in the server's order. */
static Exprs extract_one_sided(AnalysisContext *ctx, JoinSides *s, Exprs cond, bool to_left, bool to_right)
{
    enum { BOTH, USES_NOW, LEFT, RIGHT };
    Exprs groups[4] = {};
    vec_each (e, &cond) {
        int group = s->keep_now && expr_has(*e, EXPR_NOW) ? USES_NOW
                    : (*e)->max_column < s->left_width    ? LEFT
                    : (*e)->min_column >= s->left_width   ? RIGHT
                                                          : BOTH;
        vec_push(ctx->arena, &groups[group], *e);
    }
    Exprs rest = exprs_concat(ctx, groups[BOTH], groups[USES_NOW]);
    Exprs *left_target = to_left ? &s->side[0] : &rest;
    *left_target = exprs_concat(ctx, *left_target, groups[LEFT]);
    if (to_right)
        s->side[1] = exprs_concat(ctx, s->side[1], exprs_shift(ctx, groups[RIGHT], 0, -s->left_width));
    return to_right ? rest : exprs_concat(ctx, rest, groups[RIGHT]);
}

/* Returns the conjuncts on the other input that `cond` implies through the join equalities `from` = `to`. */
static Exprs derive_conjuncts(AnalysisContext *ctx, const Plan *p, Exprs cond, Ints from, Ints to, bool from_right)
{
    const Plan *source = p->inputs.items[from_right], *target = p->inputs.items[!from_right];
    Ints map = ints_invert(ctx->arena, (Ints){}, source->types.len), typed = {};
    for (size_t i = 0; i < from.len; i++) {
        map.items[from.items[i]] = to.items[i];
        if (type_equal(source->types.items[from.items[i]], target->types.items[to.items[i]]))
            vec_push(ctx->arena, &typed, from.items[i]);
    }
    Exprs result = {};
    vec_each (e, &cond)
        if (expr_is_pure(*e) && ints_is_subset(exprs_get_columns(ctx, (Exprs){e, 1, 0}), typed))
            vec_push(ctx->arena, &result, *e);
    /* A column equal to several columns maps to the last, even if only an earlier one has the same type. */
    Exprs equivalents = {};
    vec_each (equivalent, &map)
        vec_push(ctx->arena, &equivalents, *equivalent < 0 ? nullptr : make_column_ref(ctx, target, *equivalent));
    return exprs_substitute(ctx, result, equivalents);
}

/* Replaces the conjuncts of `*side` from index `first`, which come from ON, with false if one is `column = NULL`. */
static void fold_null_equality(AnalysisContext *ctx, Exprs *side, size_t first)
{
    for (size_t i = first; ctx->behavior_flags->null_equality_in_on && i < side->len; i++) {
        const Expr *column, *constant;
        if (match_const_comparison(side->items[i], &column, &constant) == OP_EQ && expr_is_null(constant))
            *side = EXPRS(ctx, make_bool(ctx, false));
    }
}

static Plan *push_into_join(PushdownState *w, Plan *p, Exprs cond)
{
    AnalysisContext *ctx = w->ctx;
    JoinSides s = {.left_width = get_width(get_left(p)), .keep_now = is_temporal_join(p)};
    cond = cond_map(ctx, cond, p->out);
    JoinKind kind = p->kind == PLAN_JOIN ? simplify_outer_join(p->join, cond, s.left_width) : p->join;
    if (kind != p->join)
        record_rule_hit(ctx, RULE_OUTER_TO_INNER);
    bool inner = kind == JOIN_INNER || kind == JOIN_ASOF, mutual = kind == JOIN_INNER || kind == JOIN_SEMI;
    Exprs rest = extract_one_sided(ctx, &s, cond, !pads_left(kind), inner || kind == JOIN_RIGHT);
    unsigned kept_kinds = !mutual ? ~0U : s.keep_now ? 1U << EXPR_NOW : 0;
    Exprs above = exprs_extract(ctx, &rest, kept_kinds, nullptr);
    size_t filter_counts[] = {s.side[0].len, s.side[1].len};
    Exprs on =
        extract_one_sided(ctx, &s, cond_and(ctx, p->cond, rest), inner || kind == JOIN_RIGHT || kind == JOIN_SEMI,
                          inner || kind == JOIN_LEFT || kind == JOIN_ASOF_LEFT);
    for (size_t i = 0; i < COUNT(filter_counts); i++)
        fold_null_equality(ctx, &s.side[i], filter_counts[i]);
    Exprs left = cond_simplify(ctx, s.side[0]), right = cond_simplify(ctx, s.side[1]);
    if (p->kind == PLAN_JOIN && (left.len || right.len)) {
        JoinKeys keys = extract_join_keys(ctx, on, s.left_width);

        Exprs to_left =
            mutual || kind == JOIN_RIGHT ? derive_conjuncts(ctx, p, right, keys.right, keys.left, true) : (Exprs){};
        right = cond_and(ctx, right,
                         mutual || kind == JOIN_LEFT ? derive_conjuncts(ctx, p, left, keys.left, keys.right, false)
                                                     : (Exprs){});
        left = cond_and(ctx, left, to_left);
    }
    Plan copy = *p;
    Plan *new_left = push_condition(w, get_left(p), left);
    copy.inputs = make_plan_list(ctx, new_left, push_condition(w, get_right(p), right));
    copy.join = kind;
    copy.cond = on;
    return plan_filter(ctx, plan_new(ctx, copy),
                       above.len ? cond_map(ctx, above, ints_invert(ctx->arena, p->out, (size_t)get_internal_width(p)))
                                 : above);
}

static Plan *push_condition(PushdownState *w, Plan *p, Exprs cond)
{
    AnalysisContext *ctx = w->ctx;
    if (!cond.len && !(p->kind_mask & (KIND(FILTER) | KIND(JOIN) | KIND(APPLY) | KIND(SHARE))))
        return p;
    switch (p->kind) {
    case PLAN_SCAN: return push_into_scan(ctx, p, cond);
    case PLAN_FILTER: return push_condition(w, get_input(p), cond_and(ctx, cond, p->cond));
    case PLAN_PROJECT:
    case PLAN_PROJECT_SET: return push_through_projection(w, p, cond);
    case PLAN_JOIN:
    case PLAN_APPLY: return push_into_join(w, p, cond);
    case PLAN_AGGREGATE:
        return p->keys.len ? push_mapped_conjuncts(w, p, cond, get_o2i_map(ctx, p))
                           : push_into_input(w, p, cond, (Exprs){});
    case PLAN_HOP: return push_mapped_conjuncts(w, p, cond, get_o2i_map(ctx, p));
    case PLAN_MATCH:
    case PLAN_GAP_FILL: return stop_pushdown(w, p, cond);
    case PLAN_WINDOW: return push_through_window(w, p, cond);
    case PLAN_SHARE: return push_into_share(w, p, cond);
    case PLAN_UNION: {
        Plans inputs = {};
        vec_each (input, &p->inputs)
            vec_push(ctx->arena, &inputs, push_condition(w, *input, cond));
        return plan_replace_inputs(ctx, p, inputs);
    }
    default: return p->inputs.len ? push_into_input(w, p, cond, (Exprs){}) : plan_filter(ctx, p, cond);
    }
}

Plan *push_predicates(AnalysisContext *ctx, Plan *root)
{
    return push_condition(&(PushdownState){ctx, begin_traversal(ctx, root)}, root, (Exprs){});
}
