/* XXH3-128, which names modules and serves as a checksum. Collisions are easy to make. */
#ifndef BASE_HASH_H
#define BASE_HASH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct hash128 {
    uint64_t low, high;
};

static inline bool hash128_equal(struct hash128 a, struct hash128 b)
{
    return a.low == b.low && a.high == b.high;
}

/* Uses the widest vectors that the processor has. */
struct hash128 hash_bytes(const void *data, size_t size_bytes);

#endif
