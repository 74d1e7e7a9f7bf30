/* Codes the ids of a module's symbols, as code/numbering.h describes. */
#ifndef CACHE_PACK_WRITER_IDS_H
#define CACHE_PACK_WRITER_IDS_H

#include "cache/pack/code/symbols.h"
#include "cache/pack/writer/buffer.h"

/* Fills the empty `out` with the layout that suits best, the ids in its order, and the bound.
 * Returns false when out of memory. */
bool encode_ids(struct symbols *symbols, const uint32_t *words, struct buffer *out);

#endif
