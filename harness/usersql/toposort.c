#include "harness/usersql/toposort.h"

Indexes sort_topologically(Arena *a, const Indexes *dependencies, size_t count)
{
    Indexes order = {}, stack = {};
    bool *visited = arena_array(a, bool, count);
    size_t *next = arena_array(a, size_t, count);
    for (size_t root = 0; root < count; root++) {
        if (visited[root])
            continue;
        visited[root] = true;
        vec_push(a, &stack, root);
        while (stack.len) {
            size_t top = vec_last(&stack);
            if (next[top] == dependencies[top].len) {
                vec_push(a, &order, top);
                stack.len--;
                continue;
            }
            size_t dependency = dependencies[top].items[next[top]++];
            if (!visited[dependency]) {
                visited[dependency] = true;
                vec_push(a, &stack, dependency);
            }
        }
    }
    return order;
}
