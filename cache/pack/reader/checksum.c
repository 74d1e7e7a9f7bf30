/* Apart from base/hash.c, so that a game can link the reader without the compiler. */
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "cache/pack/format.h"

uint64_t pack_checksum(const void *data, size_t size_bytes, uint64_t seed)
{
    return XXH3_64bits_withSeed(data, size_bytes, seed);
}
