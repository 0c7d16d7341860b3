/* Arena-allocated dynamic array. A zero-initialized Vec is empty. The macros evaluate `v` more than once. */
#pragma once

#include "common/arena.h"

#include <string.h>

#define Vec(T)            \
    struct {              \
        typeof(T) *items; \
        size_t len, cap;  \
    }

typedef Vec(const char *) Strings;

[[nodiscard, gnu::returns_nonnull]] void *vec_grow(Arena *a, const void *items, size_t len, size_t *cap,
                                                   size_t item_size);

/* The new item is evaluated first, so it may itself push to the vector. */
#define vec_push(a, v, ...)                                                                  \
    do {                                                                                     \
        typeof(*(v)->items) vec_item_ = __VA_ARGS__;                                         \
        if ((v)->len >= (v)->cap)                                                            \
            (v)->items = vec_grow((a), (v)->items, (v)->len, &(v)->cap, sizeof *(v)->items); \
        (v)->items[(v)->len++] = vec_item_;                                                  \
    } while (0)

#define vec_extend(a, v, other)                                                   \
    do {                                                                          \
        for (size_t vec_i_ = 0, vec_n_ = (other)->len; vec_i_ < vec_n_; vec_i_++) \
            vec_push((a), (v), (other)->items[vec_i_]);                           \
    } while (0)

/* Removes the item at index `i`, preserving order. */
#define vec_remove(v, i)                                                                  \
    do {                                                                                  \
        size_t vec_at_ = (i);                                                             \
        (v)->len--;                                                                       \
        memmove((void *)((v)->items + vec_at_), (const void *)((v)->items + vec_at_ + 1), \
                ((v)->len - vec_at_) * sizeof *(v)->items);                               \
    } while (0)

#define vec_last(v) ((v)->items[(v)->len - 1])

/* Iterates with `it` pointing to each item. `v` must not grow during iteration. */
// NOLINTNEXTLINE(bugprone-macro-parentheses): `it` is a declarator
#define vec_each(it, v) for (typeof_unqual((v)->items) it = (v)->items; it && it < (v)->items + (v)->len; it++)

#define COUNT(array) (sizeof(array) / sizeof *(array))
