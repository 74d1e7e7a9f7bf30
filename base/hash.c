#include "base/hash.h"

#ifdef __x86_64__
#include <sys/platform/x86.h>
#endif

#include "base/hash_variant.h"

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
