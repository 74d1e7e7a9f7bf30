/* A bump allocator that is emptied in one step and keeps its memory for the next use. */
#ifndef COMPILER_JOB_ARENA_H
#define COMPILER_JOB_ARENA_H

#include <stddef.h>

#include "base/allocator.h"

struct arena_chunk;
struct arena_piece;

/* All zero is an empty arena. */
struct arena {
    char *next, *end;
    struct arena_chunk *chunks; /* Newest first. */
    size_t earlier_bytes;       /* Handed out from all but the newest chunk. */
    size_t wanted_bytes;        /* What an earlier use needed, so that one chunk can serve. */
    struct arena_piece *pieces;
    size_t piece_bytes;
    shaderd_allocator allocator;
};

enum { ARENA_ALIGNMENT = _Alignof(max_align_t) }; /* A jmp_buf needs it on Windows. */

void *arena_allocate_chunk(struct arena *arena, size_t size_bytes);

/* Returns NULL when out of memory. */
static inline void *arena_allocate(struct arena *arena, size_t size_bytes)
{
    size_bytes = (size_bytes + ARENA_ALIGNMENT - 1) & -(size_t)ARENA_ALIGNMENT;
    if (size_bytes >= (size_t)(arena->end - arena->next))
        return arena_allocate_chunk(arena, size_bytes);
    arena->next += size_bytes;
    return arena->next - size_bytes;
}

/* A *piece* is an allocation that can be given back by itself, for a large array that may be
 * outgrown. Returns NULL when out of memory. */
void *arena_allocate_piece(struct arena *arena, size_t size_bytes);

/* Has the next arena_release_retired() give it back, if it is a piece. */
void arena_retire(struct arena *arena, const void *memory);
void arena_release_retired(struct arena *arena);

size_t arena_used_bytes(const struct arena *arena);
void arena_reset(struct arena *arena);
void arena_finish(struct arena *arena);

#endif
