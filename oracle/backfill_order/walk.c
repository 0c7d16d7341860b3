#include "oracle/backfill_order/walk.h"

PlanVisitor walk_stream_plan(Arena *a, const StreamPlan *plan)
{
    PlanVisitor walk = {.id_limit = plan->node_count};
    bool *visited = arena_array(a, bool, walk.id_limit);
    size_t *next_input = arena_array(a, size_t, walk.id_limit);
    StreamNodes path = {};
    vec_push(a, &path, plan->root);
    while (path.len) {
        const StreamNode *node = vec_last(&path);
        if (!visited[node->id])
            vec_push(a, &walk.preorder, node);
        visited[node->id] = true;
        if (next_input[node->id] == node->inputs.len) {
            vec_push(a, &walk.postorder, node);
            path.len--;
            continue;
        }
        const StreamNode *input = node->inputs.items[next_input[node->id]++];
        if (!visited[input->id])
            vec_push(a, &path, input);
    }
    return walk;
}

bool is_orderable_scan(const StreamNode *node)
{
    return node->kind == STREAM_TABLE_SCAN || node->kind == STREAM_SOURCE_SCAN;
}

const StreamNode *find_node_of_kind(const PlanVisitor *walk, StreamKind kind)
{
    vec_each (node, &walk->preorder)
        if ((*node)->kind == kind)
            return *node;
    return nullptr;
}
