/* On x86-64 this file is compiled with -mavx2. */
#include "base/hash_variant.h"

struct hash128 hash_bytes_avx2(const void *data, size_t size_bytes)
{
    return hash_at_this_width(data, size_bytes);
}
