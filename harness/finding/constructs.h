/* The constructs of a failure's statement: its outline, continued into the views that it reads, with labels for what
 * the earlier statements imply, such as a column's type. docs/wrong-results.md lists the labels. */
#pragma once

#include "harness/executor/failure.h"
#include "sql/outline.h"

typedef struct Construct {
    const OutlineNode *node;
    Strings labels;
    struct Construct *parent; /* the nearest ancestor that has a label, other than parentheses */
} Construct;

typedef Vec(Construct *) Constructs; /* in preorder */

[[nodiscard]] Constructs list_constructs(Arena *a, const Failure *failure);
/* Whether list_constructs() can produce `label`. */
[[nodiscard]] bool is_construct_label(Arena *a, const char *label);
