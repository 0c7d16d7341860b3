#include "common/arena.h"

#include <sanitizer/asan_interface.h>
#include <stdckdint.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct ArenaChunk {
    ArenaChunk *previous;
    size_t size;
    alignas(max_align_t) char bytes[];
};

constexpr size_t MIN_CHUNK_SIZE = 16 << 10;
constexpr size_t MAX_CHUNK_SIZE = 4 << 20;
constexpr size_t ALIGNMENT = alignof(max_align_t);

void exit_out_of_memory(void)
{
    static const char MESSAGE[] =
        "rwconform: out of memory; raise the memory limit, or use a smaller input or fewer --jobs\n";
    [[maybe_unused]] ssize_t written = write(STDERR_FILENO, MESSAGE, sizeof MESSAGE - 1);
    _exit(3);
}

static void activate_chunk(Arena *a, ArenaChunk *chunk)
{
    a->chunk = chunk;
    a->next = chunk->bytes;
    a->end = chunk->bytes + chunk->size;
    ASAN_POISON_MEMORY_REGION(chunk->bytes, chunk->size);
}

static void add_chunk(Arena *a, size_t min_size)
{
    size_t size = a->size < MIN_CHUNK_SIZE ? MIN_CHUNK_SIZE : a->size < MAX_CHUNK_SIZE ? a->size : MAX_CHUNK_SIZE;
    if (size < min_size)
        size = min_size;
    ArenaChunk *chunk = malloc(sizeof *chunk + size);
    if (!chunk)
        exit_out_of_memory();
    *chunk = (ArenaChunk){.previous = a->chunk, .size = size};
    a->size += size;
    activate_chunk(a, chunk);
}

/* Rounding always adds at least one padding byte, which stays poisoned so that ASan detects an overrun. */
static void *allocate_bytes(Arena *a, size_t size)
{
    if (size > PTRDIFF_MAX / 2)
        exit_out_of_memory();
    size_t rounded = (size + ALIGNMENT) & ~(ALIGNMENT - 1);
    if (!a->next || (size_t)(a->end - a->next) < rounded)
        add_chunk(a, rounded);
    void *memory = a->next;
    a->next += rounded;
    ASAN_UNPOISON_MEMORY_REGION(memory, size);
    return memory;
}

void *arena_alloc(Arena *a, size_t count, size_t size)
{
    size_t total;
    if (ckd_mul(&total, count, size))
        exit_out_of_memory();
    return memset(allocate_bytes(a, total), 0, total);
}

void *arena_copy(Arena *a, const void *from, size_t size)
{
    void *to = allocate_bytes(a, size);
    return size ? memcpy(to, from, size) : to;
}

char *arena_strndup(Arena *a, const char *s, size_t len)
{
    char *copy = allocate_bytes(a, len + 1);
    if (len)
        memcpy(copy, s, len);
    copy[len] = '\0';
    return copy;
}

char *arena_strdup(Arena *a, const char *s)
{
    return arena_strndup(a, s, strlen(s));
}

char *arena_vprintf(Arena *a, const char *format, va_list args)
{
    char buffer[256];
    va_list args_copy;
    va_copy(args_copy, args);
    int len = vsnprintf(buffer, sizeof buffer, format, args);
    if (len < 0)
        exit_out_of_memory();
    char *text = allocate_bytes(a, (size_t)len + 1);
    if ((size_t)len < sizeof buffer)
        memcpy(text, buffer, (size_t)len + 1);
    else
        (void)vsnprintf(text, (size_t)len + 1, format, args_copy);
    va_end(args_copy);
    return text;
}

char *arena_printf(Arena *a, const char *format, ...)
{
    return arena_printf_varargs(a, format);
}

static void free_chunks(ArenaChunk *chunk)
{
    while (chunk) {
        ArenaChunk *previous = chunk->previous;
        free(chunk);
        chunk = previous;
    }
}

void arena_reset(Arena *a)
{
    if (!a->chunk)
        return;
    free_chunks(a->chunk->previous);
    a->chunk->previous = nullptr;
    a->size = a->chunk->size;
    activate_chunk(a, a->chunk);
}

void arena_free(Arena *a)
{
    free_chunks(a->chunk);
    *a = (Arena){};
}
