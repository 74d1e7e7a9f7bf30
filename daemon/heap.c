#include "daemon/heap.h"

#include <malloc.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

static char *start, *advised_end;

void heap_init(void)
{
    start = sbrk(0);
    start += -(uintptr_t)start % (uintptr_t)getpagesize();
    mallopt(M_ARENA_MAX, 1); /* malloc_trim() shrinks only the first. */
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_TRIM_THRESHOLD, 96 << 20);
    mallopt(M_TOP_PAD, 32 << 20); /* Untouched, so that advice can come ahead of its use. */
}

static void advise(char *end, int advice)
{
    if (end > start)
        madvise(start, (size_t)(end - start), advice);
}

void heap_expect_work(void)
{
    char *end = sbrk(0);
    if (end != advised_end)
        advise(advised_end = end, MADV_HUGEPAGE);
}

void heap_trim(void)
{
    /* Otherwise the kernel would fill the holes again, to make huge pages of them. */
    advise(sbrk(0), MADV_NOHUGEPAGE);
    advised_end = NULL;
    malloc_trim(0);
}
