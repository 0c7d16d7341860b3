/* Applies a list of rules to each node of a plan. */
#include "oracle/base/known_bugs.h"
#include "oracle/optimizer/rewrite.h"

/* Before 3.2 the server rewrites a shared subplan once per path to it, and the second or third visit can still change
 * it. This limit keeps the cost linear for nested shares. */
constexpr int MAX_SHARE_VISITS = 3;

typedef struct PassState {
    AnalysisContext *ctx;
    const Pass *pass;
    size_t traversal_id;
    size_t applied_count;
} PassState;

static Plan *visit_node(PassState *w, Plan *p);

static Plan *apply_rules(PassState *w, Plan *p)
{
    for (RewriteRule *const *rule = w->pass->rules; *rule; rule++) {
        Plan *replacement = (*rule)(w->ctx, p);
        w->applied_count += replacement != nullptr;
        p = replacement ? replacement : p;
    }
    return p;
}

static Plan *visit_inputs(PassState *w, Plan *p)
{
    if (p->kind == PLAN_SHARE) {
        if (p->traversal_id != w->traversal_id)
            p->parent_count = 0;
        p->traversal_id = w->traversal_id;
        if (p->parent_count++ >= (is_bug_present(w->ctx, KNOWN_BUG_UNCOUNTED_SHARE) ? MAX_SHARE_VISITS : 1))
            return p;
    }
    size_t before = w->applied_count;
    Plans inputs = p->inputs;
    bool stale = false;
    for (size_t i = 0; i < inputs.len; i++) {
        Plan *input = visit_node(w, inputs.items[i]);
        stale |= input != inputs.items[i] || (input->kind == PLAN_SHARE && w->applied_count);
        if (input != inputs.items[i] && inputs.items == p->inputs.items)
            inputs.items = arena_copy(w->ctx->arena, (const void *)inputs.items, inputs.len * sizeof *inputs.items);
        inputs.items[i] = input;
    }
    if (p->kind == PLAN_SHARE && before == w->applied_count)
        p->parent_count = MAX_SHARE_VISITS;
    return stale ? plan_replace_inputs(w->ctx, p, inputs) : p;
}

static Plan *visit_node(PassState *w, Plan *p)
{
    if (!(p->kind_mask & w->pass->needs))
        return p;
    return w->pass->bottom_up ? apply_rules(w, visit_inputs(w, p)) : visit_inputs(w, apply_rules(w, p));
}

Plan *run_pass(AnalysisContext *ctx, Plan *root, const Pass *pass, bool *changed)
{
    consume_budget(ctx, 1, 0);
    PassState w = {.ctx = ctx, .pass = pass, .traversal_id = ctx->allocated_nodes};
    root = visit_node(&w, root);
    if (changed)
        *changed = w.applied_count;
    return root;
}
