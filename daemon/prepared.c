#include "daemon/prepared.h"

#include <stdlib.h>

#define MAX_ENTRIES 128
#define MAX_BYTES ((size_t)256 << 20)

struct prepared_entry {
    TAILQ_ENTRY(prepared_entry) link;
    const struct source *source;
    struct prepared_module *module; /* NULL while a worker is making it. */
    unsigned users;
};

void prepared_set_init(struct prepared_set *set)
{
    *set =
        (struct prepared_set){.lock = PTHREAD_MUTEX_INITIALIZER, .ready = PTHREAD_COND_INITIALIZER};
    TAILQ_INIT(&set->entries);
}

static void remove_entry(struct prepared_set *set, struct prepared_entry *entry)
{
    TAILQ_REMOVE(&set->entries, entry, link);
    if (entry->module) {
        set->count--;
        set->size_bytes -= prepared_module_size_bytes(entry->module);
        prepared_module_free(entry->module);
    }
    free(entry);
}

/* Spares the newest entry, whatever its size, since its next variant is likely on the way. */
static void shrink(struct prepared_set *set)
{
    struct prepared_entry *entry = TAILQ_FIRST(&set->entries), *next;
    for (; (set->count > MAX_ENTRIES || set->size_bytes > MAX_BYTES) &&
           (next = TAILQ_NEXT(entry, link));
         entry = next)
        if (entry->users == 0)
            remove_entry(set, entry);
}

/* Returns an entry that fits, or a new one to fill in. While another worker prepares the source it
 * waits, since that is most likely the form that it needs. */
static struct prepared_entry *acquire(struct prepared_set *set, const struct source *source,
                                      const struct options *options)
{
    pthread_mutex_lock(&set->lock);
    struct prepared_entry *entry;
    do {
        TAILQ_FOREACH(entry, &set->entries, link)
            if (entry->source == source &&
                (!entry->module || prepared_module_fits(entry->module, options)))
                break;
    } while (entry && !entry->module && pthread_cond_wait(&set->ready, &set->lock) == 0);

    if (entry)
        TAILQ_REMOVE(&set->entries, entry, link);
    else
        entry = calloc(1, sizeof *entry);
    if (entry) {
        entry->source = source;
        entry->users++;
        TAILQ_INSERT_TAIL(&set->entries, entry, link);
    }
    pthread_mutex_unlock(&set->lock);
    return entry;
}

/* Removes the entry if it fails. */
static shaderd_status fill(struct prepared_set *set, struct prepared_entry *entry,
                           struct compiler *compiler, const struct options *options,
                           struct compile_output *out)
{
    struct prepared_module *module;
    shaderd_status status = compiler_prepare(compiler, entry->source->bytes,
                                             entry->source->size_bytes, options, &module, out);
    pthread_mutex_lock(&set->lock);
    if (status == SHADERD_OK) {
        entry->module = module;
        set->count++;
        set->size_bytes += prepared_module_size_bytes(module);
        set->prepare_count++;
        shrink(set);
    } else {
        remove_entry(set, entry);
    }
    pthread_cond_broadcast(&set->ready);
    pthread_mutex_unlock(&set->lock);
    return status;
}

shaderd_status prepared_set_run(struct prepared_set *set, struct compiler *compiler,
                                const struct source *source, const struct options *options,
                                struct compile_output *out)
{
    struct prepared_entry *entry = acquire(set, source, options);
    if (!entry)
        return SHADERD_OUT_OF_MEMORY;
    shaderd_status status = entry->module ? SHADERD_OK : fill(set, entry, compiler, options, out);
    if (status != SHADERD_OK)
        return status;

    status = compiler_run_prepared(compiler, entry->module, options, out);
    pthread_mutex_lock(&set->lock);
    entry->users--;
    pthread_mutex_unlock(&set->lock);
    return status;
}

void prepared_set_forget(struct prepared_set *set, const struct source *source)
{
    pthread_mutex_lock(&set->lock);
    for (struct prepared_entry *entry = TAILQ_FIRST(&set->entries), *next; entry; entry = next) {
        next = TAILQ_NEXT(entry, link);
        if (entry->source == source)
            remove_entry(set, entry);
    }
    pthread_mutex_unlock(&set->lock);
}
