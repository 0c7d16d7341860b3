#include "harness/target/plan.h"

#include "common/text.h"
#include "harness/base/json.h"

/* Jansson limits the nesting depth, and with it this recursion. */
static bool read_node(Arena *a, const json_t *json, PrintedNode *node)
{
    const json_t *fields = json_object_get(json, "fields"), *children = json_object_get(json, "children");
    const char *name = json_string_value(json_object_get(json, "name"));
    if (!name || !json_is_array(children))
        return false;
    /* A name may have attributes, as in `StreamHashJoin [append_only]`. */
    *node = (PrintedNode){.name = arena_strndup(a, name, strcspn(name, " ")),
                          .scan_type = json_get_string(a, fields, "stream_scan_type")};
    node->table = node->scan_type ? json_get_string(a, fields, "table") : nullptr;
    for (size_t i = 0; i < json_array_size(children); i++) {
        vec_push(a, &node->inputs, (PrintedNode){});
        if (!read_node(a, json_array_get(children, i), &vec_last(&node->inputs)))
            return false;
    }
    return true;
}

const PrintedNode *plan_parse_response(Arena *a, const Response *response)
{
    Text text = {.arena = a};
    for (size_t row = 0; row < response_count_rows(response); row++)
        text_add(&text, response_get_text(response, row, 0));
    json_auto_t *json = json_loads(text_str(&text), JSON_ALLOW_NUL, nullptr);
    PrintedNode *root = arena_new(a, PrintedNode);
    return read_node(a, json, root) ? root : nullptr;
}
