#include "compiler/job/arena.h"

#include <stdalign.h>

#include "base/sanitizer.h"

struct arena_chunk {
    struct arena_chunk *older;
    alignas(ARENA_ALIGNMENT) char bytes[];
};

static size_t chunk_size(const struct arena *arena, size_t size_bytes)
{
#ifdef __SANITIZE_ADDRESS__
    /* A chunk for each allocation lets the sanitizer see every overrun. */
    (void)arena;
    return size_bytes;
#else
    enum { MIN_SPARE_BYTES = 64 << 10 };
    size_t size = size_bytes + MIN_SPARE_BYTES + arena->earlier_bytes / 4;
    return !arena->chunks && arena->wanted_bytes > size ? arena->wanted_bytes : size;
#endif
}

void *arena_allocate_chunk(struct arena *arena, size_t size_bytes)
{
    size_t capacity = chunk_size(arena, size_bytes);
    struct arena_chunk *chunk = allocator_allocate(&arena->allocator, sizeof *chunk + capacity);
    if (!chunk) {
        arena->wanted_bytes = 0;
        return NULL;
    }
    arena->earlier_bytes = arena_used_bytes(arena);
    chunk->older = arena->chunks;
    arena->chunks = chunk;
    arena->next = chunk->bytes + size_bytes;
    arena->end = chunk->bytes + capacity;
    return chunk->bytes;
}

size_t arena_used_bytes(const struct arena *arena)
{
    return arena->chunks ? arena->earlier_bytes + (size_t)(arena->next - arena->chunks->bytes) : 0;
}

void arena_reset(struct arena *arena)
{
    if (!arena->chunks)
        return;
    if (!arena->chunks->older) {
        arena->next = arena->chunks->bytes;
        return;
    }
    size_t used_bytes = arena_used_bytes(arena);
    arena_finish(arena);
    arena->wanted_bytes = used_bytes + used_bytes / 2;
}

void arena_finish(struct arena *arena)
{
    for (struct arena_chunk *chunk = arena->chunks, *older; chunk; chunk = older) {
        older = chunk->older;
        allocator_release(arena->allocator, chunk);
    }
    *arena = (struct arena){.allocator = arena->allocator};
}
