#include "proto/key.h"

#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t key_seed(const char *compiler_identity)
{
    return hash_bytes(compiler_identity, strlen(compiler_identity)).low;
}

struct hash128 key_derive(uint64_t seed, struct hash128 module, const void *options,
                          size_t options_size_bytes)
{
    /* The module's hash is uniform already, so the two need no further mixing, and the processor
     * can work on both at once. */
    XXH128_hash_t rest = XXH3_128bits_withSeed(options, options_size_bytes, seed);
    return (struct hash128){module.low ^ rest.low64, module.high ^ rest.high64};
}
