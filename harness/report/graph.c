/* Draws a backfill order in columns, with each relation to the right of its predecessors. */
#include "harness/report/markup.h"

#include "common/map.h"

#include <glib.h>

enum { CHAR_PIXELS = 8, BOX_HEIGHT = 28, ROW_HEIGHT = 48, GAP = 56, MARGIN = 4 }; /* pixels */

typedef struct Box {
    const char *name;
    size_t column;
    int x, y, width;
} Box;
typedef Vec(Box *) Boxes;

static Box *get_or_add_box(Arena *a, Map *by_name, Boxes *boxes, const char *name)
{
    if (!map_get(by_name, name)) {
        vec_push(a, boxes, arena_new(a, Box, .name = name, .width = CHAR_PIXELS * (int)g_utf8_strlen(name, -1) + 20));
        map_put(a, by_name, name, vec_last(boxes));
    }
    return map_get(by_name, name);
}

static bool has_edge(Edges edges, const Edge *expected)
{
    vec_each (edge, &edges)
        if (g_str_equal(edge->before, expected->before) && g_str_equal(edge->after, expected->after))
            return true;
    return false;
}

static void draw_edge(Text *t, const Box *from, const Box *to, bool differs)
{
    int x1 = from->x + from->width, y1 = from->y + BOX_HEIGHT / 2, x2 = to->x - 8, y2 = to->y + BOX_HEIGHT / 2;
    /* An edge that skips a column or points backward curves below the intervening boxes. */
    int curve = to->column == from->column + 1 ? 0 : BOX_HEIGHT;
    text_printf(t,
                "<g class=\"edge%s\"><path d=\"M%d %dC%d %d %d %d %d %d\"/><polygon points=\"%d,%d %d,%d %d,%d\"/></g>",
                differs ? " differs" : "", x1, y1, x1 + GAP / 2, y1 + curve, x2 - GAP / 2, y2 + curve, x2, y2, x2,
                y2 - 4, x2 + 8, y2, x2, y2 + 4);
}

void markup_add_graph(Text *t, Edges edges, Edges other)
{
    Arena *a = t->arena;
    Map by_name = {};
    Boxes boxes = {};
    /* A server can report a cycle, so the column index is bounded. */
    for (bool moved = true; moved;) {
        moved = false;
        vec_each (edge, &edges) {
            Box *from = get_or_add_box(a, &by_name, &boxes, edge->before),
                *to = get_or_add_box(a, &by_name, &boxes, edge->after);
            if (to->column <= from->column && from->column + 1 < boxes.len) {
                to->column = from->column + 1;
                moved = true;
            }
        }
    }
    int x = MARGIN, height = 0;
    for (size_t column = 0; column < boxes.len; column++) {
        int y = MARGIN, width = 0;
        vec_each (box, &boxes) {
            if ((*box)->column == column) {
                (*box)->x = x;
                (*box)->y = y;
                y += ROW_HEIGHT;
                width = MAX(width, (*box)->width);
            }
        }
        x += width ? width + GAP : 0;
        height = MAX(height, y);
    }

    text_printf(t, "<svg role=\"img\" width=\"%d\" height=\"%d\" viewBox=\"0 0 %d %d\"><title>", x, height, x, height);
    vec_each (edge, &edges)
        markup_printf(t, "%s before %s. ", edge->before, edge->after);
    text_add(t, "</title>");
    vec_each (edge, &edges)
        draw_edge(t, map_get(&by_name, edge->before), map_get(&by_name, edge->after), !has_edge(other, edge));
    vec_each (each, &boxes) {
        const Box *box = *each;
        markup_printf(
            t, "<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" rx=\"5\"/><text x=\"%d\" y=\"%d\">%s</text>", box->x,
            box->y, box->width, BOX_HEIGHT, box->x + box->width / 2, box->y + BOX_HEIGHT / 2, box->name);
    }
    text_add(t, "</svg>\n");
}
