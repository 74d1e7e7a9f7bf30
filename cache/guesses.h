/* What a reader last found for each of its callers' buffers, by address and size. Asking again with
 * a buffer then needs no hash, and the stored copy can be on its way while the index is read. Any
 * thread may write any field at any time: a wrong guess only costs time, since a hit compares. */
#ifndef CACHE_GUESSES_H
#define CACHE_GUESSES_H

#include <stdalign.h>
#include <stdbool.h>

#include "cache/layout.h"

#define GUESS_SET_BITS 12
#define GUESS_WAYS 2

struct guess {
    _Atomic uint64_t buffer; /* Its guess_name(). */
    _Atomic uint64_t source_tag;
    _Atomic cache_location source, result;
};

/* Starts zeroed. */
struct guesses {
    atomic_bool are_any; /* So that a process which only misses touches none of the pages. */
    alignas(64) struct guess sets[1 << GUESS_SET_BITS][GUESS_WAYS];
};

static inline uint64_t guess_name(const void *buffer, size_t size_bytes)
{
    const uint64_t odd = UINT64_C(0x9e3779b97f4a7c15);
    uint64_t name = (uintptr_t)buffer * odd + size_bytes;
    return (name ^ name >> 32) * odd;
}

static inline const struct guess *guesses_find(const struct guesses *guesses, uint64_t name)
{
    if (!guesses->are_any)
        return NULL;
    const struct guess *set = guesses->sets[name >> (64 - GUESS_SET_BITS)];
    const struct guess *guess = &set[set[1].buffer == name];
    return guess->buffer == name ? guess : NULL;
}

static inline void guesses_add(struct guesses *guesses, uint64_t name, uint64_t source_tag,
                               cache_location source, cache_location result)
{
    struct guess *set = guesses->sets[name >> (64 - GUESS_SET_BITS)];
    bool takes_second = set[0].buffer && set[0].buffer != name &&
                        (!set[1].buffer || set[1].buffer == name || name >> 32 & 1);
    struct guess *guess = &set[takes_second];
    atomic_store_explicit(&guess->buffer, name, memory_order_relaxed);
    atomic_store_explicit(&guess->source_tag, source_tag, memory_order_relaxed);
    atomic_store_explicit(&guess->source, source, memory_order_relaxed);
    atomic_store_explicit(&guess->result, result, memory_order_relaxed);
    if (!guesses->are_any)
        guesses->are_any = true;
}

#endif
