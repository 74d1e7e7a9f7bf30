#include "proto/key.h"

#include <string.h>
#ifdef __x86_64__
#include <sys/platform/x86.h>
#endif

#include "proto/hash_variant.h"

struct hash128 hash_bytes(const void *data, size_t size_bytes)
{
#ifdef __x86_64__
    /* The C library has asked the processor already; asking again is slow in a virtual machine. */
    if (CPU_FEATURE_ACTIVE(AVX512F))
        return hash_bytes_avx512(data, size_bytes);
    if (CPU_FEATURE_ACTIVE(AVX2))
        return hash_bytes_avx2(data, size_bytes);
#endif
    return hash_at_this_width(data, size_bytes);
}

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
