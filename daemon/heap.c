#include "daemon/heap.h"

#include <malloc.h>

void heap_init(void)
{
    mallopt(M_ARENA_MAX, 1); /* malloc_trim() shrinks only the first. */
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_TRIM_THRESHOLD, 96 << 20);
    mallopt(M_TOP_PAD, 4 << 20);
}

void heap_trim(void)
{
    malloc_trim(0);
}
