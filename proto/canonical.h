/* Canonical options: the byte string that stands for `struct options` in keys, the store and packs.
 * Requests that differ only in ways that cannot matter, such as the order of their specialization
 * ids, get the same bytes. The bytes are the same on every machine; docs/protocol.md has them. */
#ifndef PROTO_CANONICAL_H
#define PROTO_CANONICAL_H

#include "compiler/options.h"
#include "shaderd/status.h"

#define CANONICAL_MAX_BYTES (256u << 10)

/* options_check(), and the limit above. On failure *message is a static string. */
shaderd_status canonical_check(const struct options *options, const char **message);

/* Room that canonical_encode() needs; it may use less. */
size_t canonical_bound(const struct options *options);

/* Encodes options that passed canonical_check(), and returns the size. */
size_t canonical_encode(const struct options *options, void *out);

/* Decodes bytes from anywhere, trusted or not. The strings of *out point into `bytes`; end it with
 * canonical_finish(), which is harmless after a failure. */
shaderd_status canonical_decode(const void *bytes, size_t size_bytes, struct options *out);
void canonical_finish(struct options *decoded);

#endif
