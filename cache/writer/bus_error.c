/* Reading a mapped file raises SIGBUS where the disk fails or the file has just been cut. In the
 * daemon such a page is replaced by zeros, which fail their checksum like any other damage. */
#include "cache/writer/state.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

static struct cache_store *_Atomic guarded;
static struct sigaction previous;
static size_t page_bytes;

static bool is_in_segment(struct cache_store *store, const unsigned char *address)
{
    bool inside = false;
    for (unsigned number = 0; !inside && number < FILE_SEGMENTS; number++) {
        struct cache_mapping *mapping = mapping_acquire(&store->mappings[number]);
        inside = mapping &&
                 (uintptr_t)address - (uintptr_t)mapping->region.base < mapping->region.size_bytes;
        mapping_release(mapping);
    }
    return inside;
}

static void handle(int number, siginfo_t *info, void *context)
{
    (void)context;
    int saved_errno = errno;
    struct cache_store *store = guarded;
    unsigned char *page = (unsigned char *)info->si_addr - (uintptr_t)info->si_addr % page_bytes;
    if (info->si_code != BUS_ADRERR || !store || !is_in_segment(store, page) ||
        mmap(page, page_bytes, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) ==
            MAP_FAILED) {
        sigaction(number, &previous, NULL);
        raise(number);
    }
    errno = saved_errno;
}

void bus_error_catch(struct cache_store *store)
{
    page_bytes = (size_t)sysconf(_SC_PAGESIZE);
    guarded = store;
    sigaction(SIGBUS, &(struct sigaction){.sa_sigaction = handle, .sa_flags = SA_SIGINFO},
              &previous);
}

void bus_error_forget(struct cache_store *store)
{
    if (atomic_compare_exchange_strong(&guarded, &store, NULL))
        sigaction(SIGBUS, &previous, NULL);
}
