/* Canonical options: the byte string that stands for `struct options` in keys, the store and packs.
 * Requests that differ only in ways that cannot matter, such as the order of their specialization
 * ids, get the same bytes. The bytes are the same on every machine; docs/protocol.md has them. */
#ifndef COMPILER_CANONICAL_H
#define COMPILER_CANONICAL_H

#include "compiler/options.h"
#include "shaderd/status.h"

#define CANONICAL_MAX_BYTES (256u << 10)

/* options_check(), and the limit above. On failure *message is a static string. */
shaderd_status canonical_check(const struct options *options, const char **message);

/* Room that canonical_encode() needs; it may use less. */
size_t canonical_bound(const struct options *options);

/* Encodes options that passed canonical_check(), and returns the size. */
size_t canonical_encode(const struct options *options, void *out);

/* Reads bytes from anywhere, trusted or not. The strings of *out point into them, and its lists
 * into `storage`. With that NULL the lists are only counted, for canonical_storage_bytes(). */
shaderd_status canonical_read(const void *bytes, size_t size_bytes, void *storage,
                              struct options *out);
size_t canonical_storage_bytes(const struct options *measured);

#endif
