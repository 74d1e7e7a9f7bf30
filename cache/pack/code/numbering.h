/* Which id each symbol has. Producers count ids up as they need them, so in the right order most
 * are the one before plus 1. An optimizer weaves several such runs together; each gets a lane. */
#ifndef CACHE_PACK_CODE_NUMBERING_H
#define CACHE_PACK_CODE_NUMBERING_H

#include "cache/pack/code/symbols.h"

/* An id is one byte: a lane, and its distance from the id that the lane expects, with the sign
 * folded. LANE_JUMP instead replaces the oldest lane, at a distance from the first that follows as
 * a number.
 */
enum { LANES = 8, LANE_DISTANCES = 32, LANE_JUMP = LANES * LANE_DISTANCES - 1 };

/* What each lane expects, with the one last used in front. */
struct lanes {
    uint32_t next[LANES];
};

static inline void lanes_advance(struct lanes *lanes, unsigned lane, uint32_t id)
{
    for (; lane; lane--)
        lanes->next[lane] = lanes->next[lane - 1];
    lanes->next[0] = id + 1;
}

/* Lists every symbol once, in a layout's order. `words` has symbols where the module has ids. The
 * caller frees the list, which is NULL when out of memory. */
uint32_t *pack_numbering_order(struct symbols *symbols, const uint32_t *words, enum layout layout);

#endif
