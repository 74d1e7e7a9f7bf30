/* A sketch is a MinHash. Each run of a few opcodes is hashed to one of the sketch's bytes, which
 * keeps a part of the least hash that it got. */
#include "cache/pack/writer/likeness.h"

#include "cache/pack/code/symbols.h"

enum { RUN_LENGTH = 4, SEARCH_LIMIT = 4096 };

void sketch_module(const void *code, size_t size_bytes, struct sketch *sketch)
{
    uint32_t least[SKETCH_BYTES], run = 0;
    memset(least, 0xff, sizeof least);
    for (size_t at = HEADER_WORDS; at < size_bytes / 4;) {
        uint32_t word;
        memcpy(&word, (const char *)code + 4 * at, sizeof word);
        at += word >> 16 ? word >> 16 : 1;
        run = (run << 32 / RUN_LENGTH) + (hash_mix(0, word) >> 8); /* Older opcodes shift out. */
        uint32_t hash = hash_mix(hash_mix(0, run), 0),
                 *kept = &least[(uint64_t)hash * SKETCH_BYTES >> 32];
        hash = hash_mix(hash, 1);
        *kept = hash < *kept ? hash : *kept;
    }
    for (size_t i = 0; i < SKETCH_BYTES; i++)
        sketch->bytes[i] = (uint8_t)(least[i] >> 4);
}

static unsigned likeness(const struct sketch *one, const struct sketch *other)
{
    uint8_t equal = 0;
    for (size_t i = 0; i < SKETCH_BYTES; i++)
        equal += one->bytes[i] == other->bytes[i];
    return equal;
}

void order_by_likeness(struct sketch **sketches, size_t count)
{
    for (size_t next = 1; next < count; next++) {
        size_t best = next, end = count - next < SEARCH_LIMIT ? count : next + SEARCH_LIMIT;
        unsigned best_likeness = 0;
        for (size_t i = next; i < end; i++) {
            unsigned candidate = likeness(sketches[next - 1], sketches[i]);
            if (candidate > best_likeness) {
                best = i;
                best_likeness = candidate;
            }
        }
        struct sketch *chosen = sketches[best];
        memmove(sketches + next + 1, sketches + next, (best - next) * sizeof *sketches);
        sketches[next] = chosen;
    }
}
