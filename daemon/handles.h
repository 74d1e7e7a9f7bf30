/* The modules that clients have named with a number. The daemon keeps the most recently used, up to
 * a total size; a client whose handle was dropped sends the module again. */
#ifndef DAEMON_HANDLES_H
#define DAEMON_HANDLES_H

#include <sys/queue.h>

#include "daemon/source.h"

#define HANDLE_BUCKET_BITS 12

LIST_HEAD(handle_list, handle);

/* A connection's handles are also on a list of its own, which stands for it here as `owner`. */
struct handles {
    struct handle_list buckets[1 << HANDLE_BUCKET_BITS];
    TAILQ_HEAD(, handle) by_use; /* Least recently used first. */
    size_t size_bytes;
};

void handles_init(struct handles *handles);

/* Retains the source. Out of memory, it leaves the number unbound. */
void handles_bind(struct handles *handles, struct handle_list *owner, uint64_t number,
                  struct source *source);

/* Returns a borrowed source, or NULL. */
struct source *handles_use(struct handles *handles, struct handle_list *owner, uint64_t number);

void handles_close(struct handles *handles, struct handle_list *owner, uint64_t number);
void handles_close_all(struct handles *handles, struct handle_list *owner);

#endif
