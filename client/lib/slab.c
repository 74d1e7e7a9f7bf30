#include "client/lib/slab.h"

#include <stdalign.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/mman.h>

#define SLAB_BYTES ((size_t)2 << 20)

struct slab {
    alignas(max_align_t) atomic_size_t references;
    size_t used_bytes;
};

static struct slab *slab_create(void)
{
    /* A huge page must be aligned to its size, which older kernels do not see to. */
    char *area =
        mmap(NULL, 2 * SLAB_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (area == MAP_FAILED)
        return NULL;
    size_t lead_bytes = -(uintptr_t)area % SLAB_BYTES;
    if (lead_bytes > 0)
        munmap(area, lead_bytes);
    munmap(area + lead_bytes + SLAB_BYTES, SLAB_BYTES - lead_bytes);

    struct slab *slab = (struct slab *)(area + lead_bytes);
    madvise(slab, SLAB_BYTES, MADV_HUGEPAGE);
    *slab = (struct slab){.references = 1, .used_bytes = sizeof *slab};
    return slab;
}

void *slab_allocate(struct slab **current, size_t size_bytes)
{
    if (size_bytes > SLAB_BYTES / 2)
        return NULL;
    size_bytes = (size_bytes + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    if (!*current || size_bytes > SLAB_BYTES - (*current)->used_bytes) {
        slab_release(*current);
        if (!(*current = slab_create()))
            return NULL;
    }
    struct slab *slab = *current;
    slab->references++;
    slab->used_bytes += size_bytes;
    return (char *)slab + slab->used_bytes - size_bytes;
}

void slab_release(void *slab)
{
    if (slab && --((struct slab *)slab)->references == 0)
        munmap(slab, SLAB_BYTES);
}
