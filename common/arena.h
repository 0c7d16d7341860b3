/* Arena allocator: all allocations are freed together. A zero-initialized Arena is empty.
 * Allocation never returns null: the process exits when out of memory. */
#pragma once

#include <stdarg.h>
#include <stddef.h>

typedef struct ArenaChunk ArenaChunk;

typedef struct Arena {
    ArenaChunk *chunk; /* head of the chunk list, newest first */
    char *next, *end;  /* unallocated range of `chunk` */
    size_t size;       /* total bytes in all chunks */
} Arena;

/* Prints a message and exits with status 3. Async-signal-safe. */
[[noreturn]] void exit_out_of_memory(void);

/* Returns zeroed memory for `count` objects of `size` bytes. */
[[nodiscard, gnu::returns_nonnull]] void *arena_alloc(Arena *a, size_t count, size_t size);
[[nodiscard, gnu::returns_nonnull]] void *arena_copy(Arena *a, const void *from, size_t size);
[[nodiscard, gnu::returns_nonnull]] char *arena_strndup(Arena *a, const char *s, size_t len);
[[nodiscard, gnu::returns_nonnull]] char *arena_strdup(Arena *a, const char *s);
[[nodiscard, gnu::returns_nonnull, gnu::format(printf, 2, 3)]] char *arena_printf(Arena *a, const char *format, ...);
[[nodiscard, gnu::returns_nonnull, gnu::format(printf, 2, 0)]] char *arena_vprintf(Arena *a, const char *format,
                                                                                   va_list args);

/* Invalidates all allocations, but keeps the newest chunk for reuse. */
void arena_reset(Arena *a);
void arena_free(Arena *a);

/* In a variadic function: formats the arguments that follow its parameter `format`. */
#define arena_printf_varargs(a, format)                    \
    ({                                                     \
        va_list args_;                                     \
        va_start(args_, format);                           \
        char *text_ = arena_vprintf((a), (format), args_); \
        va_end(args_);                                     \
        text_;                                             \
    })

#define arena_array(a, T, n) ((T *)arena_alloc((a), (n), sizeof(T)))
/* arena_new(a, Point, .x = 1) */
#define arena_new(a, T, ...) ((T *)arena_copy((a), &(T){__VA_ARGS__}, sizeof(T)))
