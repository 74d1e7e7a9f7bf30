/* Canonical options, for code that may use the heap. */
#ifndef PROTO_CANONICAL_H
#define PROTO_CANONICAL_H

#include "compiler/canonical.h"

/* Decodes bytes from anywhere, trusted or not. The strings of *out point into `bytes`; end it with
 * canonical_finish(), which is harmless after a failure. */
shaderd_status canonical_decode(const void *bytes, size_t size_bytes, struct options *out);
void canonical_finish(struct options *decoded);

#endif
