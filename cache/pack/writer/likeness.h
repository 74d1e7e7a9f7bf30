/* Puts similar modules next to each other, since only those of one block can share bytes. */
#ifndef CACHE_PACK_WRITER_LIKENESS_H
#define CACHE_PACK_WRITER_LIKENESS_H

#include <stddef.h>
#include <stdint.h>

enum { SKETCH_BYTES = 128 };

/* The more runs of instructions two modules share, the more bytes of their sketches are equal. */
struct sketch {
    uint8_t bytes[SKETCH_BYTES];
};

void sketch_module(const void *code, size_t size_bytes, struct sketch *sketch);

/* Reorders the pointers so that each sketch is followed by the most similar of those left. Like
 * ones should already be near each other, since the search is limited to keep the time linear. */
void order_by_likeness(struct sketch **sketches, size_t count);

#endif
