/* XXH3-128, compiled once for each vector width. xxHash's own dispatcher exists only in its shared
 * library, which would rule out linking libshaderd statically. */
#ifndef BASE_HASH_VARIANT_H
#define BASE_HASH_VARIANT_H

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/hash.h"

/* At the width that the including file is compiled for. */
static inline struct hash128 hash_at_this_width(const void *data, size_t size_bytes)
{
    XXH128_hash_t hash = XXH3_128bits(data, size_bytes);
#ifdef __AVX__
    /* GCC 12 leaves this out here, and the caller's next SSE instruction then stalls. */
    _mm256_zeroupper();
#endif
    return (struct hash128){hash.low64, hash.high64};
}

struct hash128 hash_bytes_avx2(const void *data, size_t size_bytes);
struct hash128 hash_bytes_avx512(const void *data, size_t size_bytes);

#endif
