/* Memory for the results of a large batch. Fresh 4 KiB pages from malloc() would cost more in page
 * faults than the compiles take, so these results are packed into huge pages. A slab is unmapped
 * when its last result is released. */
#ifndef CLIENT_LIB_SLAB_H
#define CLIENT_LIB_SLAB_H

#include <stddef.h>

struct slab;

/* Allocates from *current, which starts as NULL and is replaced when it is full. Each allocation,
 * and *current itself, holds a reference to that slab. Returns NULL if malloc() should serve. */
void *slab_allocate(struct slab **current, size_t size_bytes);

/* Any thread may call it. Accepts NULL. */
void slab_release(void *slab);

#endif
