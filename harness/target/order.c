#include "harness/target/order.h"

#include "harness/base/strutil.h"

constexpr unsigned UNKNOWN_FLAG_BIT = 31;

bool order_parse_response(Arena *a, const Response *response, Edges *order)
{
    *order = (Edges){};
    size_t row_count = response_count_rows(response);
    if (response->kind != RESPONSE_OK || !g_str_equal(response_get_text(response, 0, 0), "digraph G {"))
        return false;
    /* Names are not escaped, so a name with a newline continues in the next row. */
    const char *line = "";
    for (size_t row = 1; row + 1 < row_count; row++) {
        line = arena_printf(a, "%s%s%s", line, *line ? "\n" : "", response_get_text(response, row, 0));
        const char *arrow = strstr(line, "\" -> \"");
        if (!arrow || !g_str_has_prefix(line, "  \"") || !g_str_has_suffix(arrow + 6, "\";"))
            continue;
        const char *after = arena_strndup(a, arrow + 6, strlen(arrow + 6) - 2);
        vec_push(a, order, (Edge){arena_strndup(a, line + 3, arrow - line - 3), after});
        line = "";
    }
    return !*line;
}

Strings order_format_dot(Arena *a, const Edges *order)
{
    Strings rows = {};
    vec_push(a, &rows, "digraph G {");
    vec_each (edge, order)
        vec_push(a, &rows, arena_printf(a, "  \"%s\" -> \"%s\";", edge->before, edge->after));
    strlist_sort(&(Strings){rows.items + 1, order->len, 0});
    vec_push(a, &rows, "}");
    return rows;
}

Strings order_format_edges(Arena *a, const Edges *order)
{
    Strings lines = {};
    vec_each (edge, order)
        vec_push(a, &lines, arena_printf(a, "%s -> %s", edge->before, edge->after));
    strlist_sort(&lines);
    return lines;
}

Edges order_parse_edges(Arena *a, const char *text)
{
    Edges edges = {};
    Strings lines = str_split(a, text, '\n');
    vec_each (line, &lines) {
        const char *arrow = strstr(*line, " -> ");
        if (arrow)
            vec_push(a, &edges, (Edge){arena_strndup(a, *line, arrow - *line), arrow + strlen(" -> ")});
    }
    return edges;
}

json_t *order_encode_json(Edges order)
{
    json_t *edges = json_array();
    vec_each (edge, &order)
        json_array_append_new(edges,
                              json_pack("[oo]", json_encode_string(edge->before), json_encode_string(edge->after)));
    return edges;
}

const char *prediction_serialize(Arena *a, const Prediction *p)
{
    Strings order = order_format_edges(a, &p->order);
    return arena_printf(a, "%d %s %s|%s|%x|%s", p->outcome, p->sqlstate ? p->sqlstate : "",
                        p->message ? p->message : "", strlist_join(a, &order, ","), p->flags,
                        strlist_join(a, &p->notices, ","));
}

Strings flags_get_names(Arena *a, uint32_t flags)
{
    Strings names = {};
    for (unsigned bit = 0; get_fragment_flag_name(bit); bit++)
        if (flags >> bit & 1)
            vec_push(a, &names, get_fragment_flag_name(bit));
    if (flags >> UNKNOWN_FLAG_BIT)
        vec_push(a, &names, "(another)");
    return names;
}

uint32_t flags_parse(Arena *a, const char *array)
{
    uint32_t flags = 0;
    Strings names = str_split(a, g_strdelimit(arena_strdup(a, array), "{}", ','), ',');
    vec_each (name, &names) {
        unsigned bit = 0;
        while (get_fragment_flag_name(bit) && !g_str_equal(get_fragment_flag_name(bit), *name))
            bit++;
        flags |= 1U << (get_fragment_flag_name(bit) ? bit : UNKNOWN_FLAG_BIT);
    }
    return flags;
}
