/* Adds the stream key to every operator's output, and requests locality from the input of each keyed operator. */
#include "oracle/base/known_bugs.h"
#include "oracle/catalog/lookup.h"
#include "oracle/stream/stream_planner.h"

constexpr size_t MAX_HIDDEN_KEYS = 64;

static RemappedPlan add_node_keys(StreamPlanner *s, Plan *p);

static RemappedPlan add_keys_with_locality(StreamPlanner *s, Plan *p, Ints columns)
{
    Plan *local = columns.len ? try_better_locality(s->ctx, p, columns) : p;
    if (!local && s->adds_providers)
        local = plan_new_unary(s->ctx, p, (Plan){.kind = PLAN_LOCALITY, .keys = columns});
    return add_node_keys(s, local ? local : p);
}

static RemappedPlan add_scan_keys(StreamPlanner *s, Plan *p)
{
    AnalysisContext *ctx = s->ctx;
    Plan *optimized = s->backfill == BACKFILL_SNAPSHOT && p->cond.len ? optimize_filtered_scan(ctx, p) : nullptr;
    if (optimized)
        return add_node_keys(s, optimized);
    const Layout *layout = &p->relation->layout;
    Plan scan = *p;
    Ints storage_key = order_get_columns(ctx->arena, layout->key);
    scan.out = ints_union(ctx->arena, ints_union(ctx->arena, p->out, storage_key), layout->stream_key);
    scan.key_has_order = ctx->behavior_flags->snapshot_keys
                         && (s->backfill == BACKFILL_SNAPSHOT || relation_is_in_other_database(ctx, p->relation));
    s->keys_may_differ |= scan.key_has_order && p->cond.len && !ints_is_subset(storage_key, layout->stream_key);
    return (RemappedPlan){plan_new(ctx, scan), get_all_columns(ctx, p)};
}

static RemappedPlan add_values_keys(AnalysisContext *ctx, Plan *p)
{
    Plan values = *p;
    values.has_row_number = true;
    vec_push(ctx->arena, &values.types, get_scalar_type(TYPE_INT8));
    return (RemappedPlan){plan_new(ctx, values), get_all_columns(ctx, p)};
}

static RemappedPlan add_projection_keys(StreamPlanner *s, Plan *p)
{
    AnalysisContext *ctx = s->ctx;
    RemappedPlan result = remap_unary(ctx, p, add_node_keys(s, get_input(p)));
    Plan copy = *result.plan, *input = get_input(&copy);
    if (p->kind == PLAN_HOP) {
        bool has_end = ints_has(copy.out, get_width(input)) || ints_has(copy.out, get_width(input) + 1);
        Ints start = has_end ? (Ints){} : ints_make_one(ctx->arena, get_width(input));
        copy.out = ints_union(ctx->arena, copy.out, ints_concat(ctx->arena, start, input->key));
    } else {
        Ints missing = ints_subtract(ctx->arena, input->key, get_o2i_map(ctx, result.plan));
        copy.exprs = exprs_concat(ctx, copy.exprs, make_column_refs(ctx, input, missing));
    }
    return (RemappedPlan){plan_new(ctx, copy), result.map};
}

static RemappedPlan add_join_keys(StreamPlanner *s, Plan *p)
{
    AnalysisContext *ctx = s->ctx;
    Arena *a = ctx->arena;
    JoinKeys keys = extract_join_keys(ctx, p->cond, get_width(get_left(p)));
    RemappedPlan left = add_keys_with_locality(s, get_left(p), keys.left);
    RemappedPlan result =
        remap_join(ctx, p, left, add_keys_with_locality(s, get_right(p), is_temporal_join(p) ? (Ints){} : keys.right));
    Plan join = *result.plan;
    keys = extract_join_keys(ctx, join.cond, get_width(left.plan));
    join.out = ints_union(a, join.out, ints_concat(a, left.plan->key, keys.left));
    Ints right_key = ints_concat(a, get_right(&join)->key, p->join == JOIN_FULL ? keys.right : (Ints){});
    if (!is_semi_or_anti(p->join))
        join.out = ints_union(a, join.out, ints_shift(a, right_key, get_width(left.plan)));
    result.plan = plan_new(ctx, join);
    s->keys_may_differ |= is_temporal_join(p);
    /* A full join's rows whose keys are all NULL are filtered out. */
    if (p->join == JOIN_FULL && result.plan->key.len) {
        const Expr *key = make_column_ref(ctx, result.plan, result.plan->key.items[0]);
        result.plan = plan_filter(ctx, result.plan, EXPRS(ctx, make_predicate(ctx, OP_IS_NOT_NULL, key, nullptr)));
    }
    return result;
}

/* Each self-join can double the key. Queries cannot reference hidden columns, so a subset represents the full key. */
static RemappedPlan truncate_key(AnalysisContext *ctx, RemappedPlan r)
{
    if (r.plan->types.len <= r.map.len + MAX_HIDDEN_KEYS)
        return r;
    Ints kept = ints_union(ctx->arena, r.map, r.plan->key);
    kept.len = min_u64(kept.len, r.map.len + MAX_HIDDEN_KEYS / 2);
    Plan truncated = {.kind = PLAN_PROJECT, .exprs = make_column_refs(ctx, r.plan, kept), .key_truncated = true};
    return (RemappedPlan){plan_new_unary(ctx, r.plan, truncated), ints_make_range(ctx->arena, 0, (int)r.map.len)};
}

/* Assigns each key column of `input` a distinct slot of the same type, appending to `*slots` as needed. */
static Ints assign_key_slots(AnalysisContext *ctx, const Plan *input, Types *slots)
{
    Ints assigned = {};
    vec_each (column, &input->key) {
        const Type *type = input->types.items[*column];
        size_t slot = 0;
        while (slot < slots->len && (!type_equal(slots->items[slot], type) || ints_has(assigned, (int)slot)))
            slot++;
        if (slot == slots->len)
            vec_push(ctx->arena, slots, type);
        vec_push(ctx->arena, &assigned, (int)slot);
    }
    return assigned;
}

/* A union's key is the input index plus that input's key, stored in columns that all inputs share. */
static RemappedPlan add_union_keys(StreamPlanner *s, Plan *p)
{
    AnalysisContext *ctx = s->ctx;
    Vec(RemappedPlan) inputs = {};
    bool keys_visible = true;
    vec_each (input, &p->inputs) {
        vec_push(ctx->arena, &inputs, add_node_keys(s, *input));
        keys_visible &= ints_is_subset(vec_last(&inputs).plan->key, vec_last(&inputs).map);
    }
    Types slots = {};
    for (size_t i = 0; !keys_visible && i < inputs.len; i++)
        (void)assign_key_slots(ctx, inputs.items[i].plan, &slots);
    Plan result = {.kind = PLAN_UNION, .all = true, .keys = ints_make_one(ctx->arena, get_width(p) + (int)slots.len)};
    vec_each (input, &inputs) {
        Exprs columns = make_column_refs(ctx, input->plan, input->map);
        Ints assigned = keys_visible ? (Ints){} : assign_key_slots(ctx, input->plan, &slots);
        for (int slot = 0; slot < (int)slots.len; slot++) {
            int part = ints_find(assigned, slot);
            vec_push(ctx->arena, &columns,
                     part < 0 ? make_literal(ctx, slots.items[slot], nullptr)
                              : make_column_ref(ctx, input->plan, input->plan->key.items[part]));
        }
        vec_push(ctx->arena, &columns, make_integer(ctx, TYPE_INT4, input - inputs.items));
        vec_push(ctx->arena, &result.inputs, plan_project(ctx, input->plan, columns));
    }
    return (RemappedPlan){plan_new(ctx, result), get_all_columns(ctx, p)};
}

static RemappedPlan add_top_n_keys(StreamPlanner *s, Plan *p)
{
    AnalysisContext *ctx = s->ctx;
    Plan top = *p;
    top.kind = PLAN_TOP_N;
    RemappedPlan result = remap_unary(ctx, &top, add_keys_with_locality(s, get_input(p), p->keys));
    return p->limit == 1 && !p->with_ties
               ? (RemappedPlan){project_columns(ctx, result.plan, result.map), get_all_columns(ctx, p)}
               : result;
}

static RemappedPlan add_share_keys(StreamPlanner *s, Plan *p)
{
    if (p->traversal_id != s->traversal_id || !p->memo) {
        RemappedPlan input = add_node_keys(s, get_input(p));
        p->traversal_id = s->traversal_id;
        p->memo = arena_new(s->ctx->arena, RemappedPlan, plan_share(s->ctx, input.plan), input.map);
    }
    return *(RemappedPlan *)p->memo;
}

static RemappedPlan add_node_keys(StreamPlanner *s, Plan *p)
{
    AnalysisContext *ctx = s->ctx;
    switch (p->kind) {
    case PLAN_SCAN: return add_scan_keys(s, p);
    case PLAN_VALUES: return add_values_keys(ctx, p);
    case PLAN_SYSTEM:
        diagnose_rule(ctx, RULE_SYSTEM_TABLE, 0, "A system table has no stream of changes.", "Use a plain view.");
        raise_not_implemented(ctx, 0, "streaming on system table");
    case PLAN_SOURCE:
    case PLAN_NOW: return (RemappedPlan){p, get_all_columns(ctx, p)};
    case PLAN_PROJECT:
    case PLAN_PROJECT_SET:
    case PLAN_HOP: return add_projection_keys(s, p);
    case PLAN_JOIN: return truncate_key(ctx, add_join_keys(s, p));
    case PLAN_UNION: return add_union_keys(s, p);
    case PLAN_TOP_N:
    case PLAN_LIMIT: return add_top_n_keys(s, p);
    case PLAN_SHARE: return add_share_keys(s, p);
    case PLAN_WINDOW:
        return remap_unary(ctx, p, add_keys_with_locality(s, get_input(p), get_partition_key(ctx, p->exprs.items[0])));
    case PLAN_LOCALITY:
    case PLAN_CHANGELOG:
    case PLAN_MATCH:
    case PLAN_GAP_FILL: return remap_unary(ctx, p, add_node_keys(s, get_input(p)));
    default: {
        RemappedPlan result = remap_unary(ctx, p, add_keys_with_locality(s, get_input(p), p->keys));
        s->keys_may_differ |= is_redundant_distinct(s, result.plan);
        return result;
    }
    }
}

RemappedPlan add_stream_keys(StreamPlanner *s, Plan *root)
{
    s->traversal_id = begin_traversal(s->ctx, root);
    return add_node_keys(s, root);
}

/* Conversion removes a redundant DISTINCT, keeps only the lookup columns as the keys of a temporal join, and rebuilds a
 * filtered scan, whose key may then omit the storage key. */
static Plan *rebuild_as_converted(StreamPlanner *s, Plan *p)
{
    if (p->kind == PLAN_SHARE || is_redundant_distinct(s, p))
        return rebuild_as_converted(s, get_input(p));
    if (p->traversal_id != s->traversal_id) {
        Plan copy = *p;
        copy.key_has_order &= !p->cond.len || !is_bug_present(s->ctx, KNOWN_BUG_LOST_KEY);
        if (is_temporal_join(p) && (p->join == JOIN_INNER || p->join == JOIN_LEFT)
            && extract_join_keys(s->ctx, p->cond, get_width(get_left(p))).left.len)
            copy.cond = get_lookup_equalities(s->ctx, p);
        copy.inputs = (Plans){};
        vec_each (input, &p->inputs)
            vec_push(s->ctx->arena, &copy.inputs, rebuild_as_converted(s, *input));
        p->memo = plan_new(s->ctx, copy);
        p->traversal_id = s->traversal_id;
    }
    return p->memo;
}

Ints get_converted_key(StreamPlanner *s, Plan *p)
{
    return (s->keys_may_differ ? rebuild_as_converted(s, p) : p)->key;
}
