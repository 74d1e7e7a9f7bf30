#include "compiler/job/arena.h"

#include <stdalign.h>
#include <stdbool.h>

#include "base/sanitizer.h"

struct arena_chunk {
    struct arena_chunk *older;
    alignas(ARENA_ALIGNMENT) char bytes[];
};

struct arena_piece {
    struct arena_piece *older;
    size_t size_bytes;
    bool is_retired;
    alignas(ARENA_ALIGNMENT) char bytes[];
};

static size_t used_chunk_bytes(const struct arena *arena)
{
    return arena->chunks ? arena->earlier_bytes + (size_t)(arena->next - arena->chunks->bytes) : 0;
}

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
    arena->earlier_bytes = used_chunk_bytes(arena);
    chunk->older = arena->chunks;
    arena->chunks = chunk;
    arena->next = chunk->bytes + size_bytes;
    arena->end = chunk->bytes + capacity;
    return chunk->bytes;
}

void *arena_allocate_piece(struct arena *arena, size_t size_bytes)
{
    struct arena_piece *piece = allocator_allocate(&arena->allocator, sizeof *piece + size_bytes);
    if (!piece)
        return NULL;
    *piece = (struct arena_piece){.older = arena->pieces, .size_bytes = size_bytes};
    arena->pieces = piece;
    arena->piece_bytes += size_bytes;
    return piece->bytes;
}

void arena_retire(struct arena *arena, const void *memory)
{
    for (struct arena_piece *piece = arena->pieces; piece; piece = piece->older)
        piece->is_retired |= piece->bytes == memory;
}

static void release_pieces(struct arena *arena, bool only_retired)
{
    for (struct arena_piece **link = &arena->pieces, *piece; (piece = *link) != NULL;) {
        if (only_retired && !piece->is_retired) {
            link = &piece->older;
            continue;
        }
        *link = piece->older;
        arena->piece_bytes -= piece->size_bytes;
        allocator_release(arena->allocator, piece);
    }
}

void arena_release_retired(struct arena *arena)
{
    release_pieces(arena, true);
}

size_t arena_used_bytes(const struct arena *arena)
{
    return used_chunk_bytes(arena) + arena->piece_bytes;
}

void arena_reset(struct arena *arena)
{
    release_pieces(arena, false);
    if (!arena->chunks)
        return;
    if (!arena->chunks->older) {
        arena->next = arena->chunks->bytes;
        return;
    }
    size_t used_bytes = used_chunk_bytes(arena);
    arena_finish(arena);
    arena->wanted_bytes = used_bytes + used_bytes / 2;
}

void arena_finish(struct arena *arena)
{
    release_pieces(arena, false);
    for (struct arena_chunk *chunk = arena->chunks, *older; chunk; chunk = older) {
        older = chunk->older;
        allocator_release(arena->allocator, chunk);
    }
    *arena = (struct arena){.allocator = arena->allocator};
}
