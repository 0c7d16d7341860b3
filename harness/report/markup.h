/* Escapes user and server text for HTML, XML and Markdown. */
#pragma once

#include "common/text.h"
#include "oracle/base/prediction.h"

/* printf for HTML and XML: the format is markup, and every argument is escaped. */
[[gnu::format(printf, 2, 3)]] void markup_printf(Text *t, const char *format, ...);
/* Appends `text` as one line of escaped Markdown, valid in a table cell too. */
void markdown_add_inline(Text *t, const char *text);
void markdown_add_block(Text *t, const char *language, const char *text);

/* Appends `text` as HTML, wrapping the words absent from `other` in <mark>. */
void markup_add_diff(Text *t, const char *text, const char *other);
/* Appends `edges` as an inline SVG, with predecessors on the left. */
void markup_add_graph(Text *t, Edges edges, Edges other);
