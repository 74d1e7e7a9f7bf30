/* How a result is named. A key only finds a candidate: XXH3 collisions are easy to make, so a hit
 * must also compare the module and the canonical options. */
#ifndef PROTO_KEY_H
#define PROTO_KEY_H

#include "base/hash.h"

/* The number that stands for compiler_identity() in keys. Clients get it in the handshake. */
uint64_t key_seed(const char *compiler_identity);

/* The key of the module with hash `module`, under canonical options. */
struct hash128 key_derive(uint64_t seed, struct hash128 module, const void *options,
                          size_t options_size_bytes);

#endif
