/* Topological sort. */
#pragma once

#include "common/vec.h"

typedef Vec(size_t) Indexes;

/* Returns the indexes below `count`, each after its `dependencies`, else ascending. Back edges are ignored. */
[[nodiscard]] Indexes sort_topologically(Arena *a, const Indexes *dependencies, size_t count);
