/* The modules that are kept prepared for their variants: the most recently used, up to a count and
 * a size. Any thread may use the set. */
#ifndef DAEMON_PREPARED_H
#define DAEMON_PREPARED_H

#include <pthread.h>
#include <sys/queue.h>

#include "compiler/compiler.h"
#include "daemon/source.h"

struct prepared_set {
    pthread_mutex_t lock;
    pthread_cond_t ready;
    TAILQ_HEAD(, prepared_entry) entries; /* Least recently used first. */
    size_t count, size_bytes;
    _Atomic uint64_t prepare_count;
};

void prepared_set_init(struct prepared_set *set);

/* As compiler_run(), from a prepared form of the source, which it makes if there is none. */
shaderd_status prepared_set_run(struct prepared_set *set, struct compiler *compiler,
                                const struct source *source, const struct options *options,
                                struct compile_output *out);

/* No compile of the source may be running. */
void prepared_set_forget(struct prepared_set *set, const struct source *source);

#endif
