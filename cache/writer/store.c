/* Opens, clears and closes the store. */
#include "cache/writer/state.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"

#define LOCK_WAIT_MS 200

/* Small enough that eviction takes little at a time, and large enough that a client maps few. */
static uint64_t choose_segment_bytes(uint64_t limit_bytes)
{
    uint64_t count = limit_bytes >= (UINT64_C(4) << 20) ? 32 : 16;
    uint64_t size_bytes = limit_bytes / count / DISK_BLOCK_BYTES * DISK_BLOCK_BYTES;
    return size_bytes > 2 * DISK_BLOCK_BYTES ? size_bytes : 2 * DISK_BLOCK_BYTES;
}

static struct cache_store *store_create(const struct cache_store_config *config)
{
    struct cache_store *store = calloc(1, sizeof *store);
    if (!store)
        return NULL;
    store->limit_bytes = config->limit_bytes;
    store->segment_bytes = choose_segment_bytes(config->limit_bytes);
    store->log = config->log;
    store->instance = (uint32_t)random_word();
    store->staging.lock = (pthread_mutex_t)PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
    store->staging.drained = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    store->staging.last_serial = random_word();
    store->files.lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    store->files.rescan_ns = NEVER;
    store->remains.lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    for (unsigned queue = 0; queue < QUEUE_COUNT; queue++)
        store->files.tails[queue].descriptor = -1;

    uint64_t largest =
        store->segment_bytes > STAGING_BUFFER_BYTES ? store->segment_bytes : STAGING_BUFFER_BYTES;
    store->pool = mapping_pool_create();
    if (folder_init(&store->files.folder, config->directory) && store->pool && evict_init(store) &&
        table_init(&store->table, store->limit_bytes, largest))
        return store;
    if (store->pool)
        mapping_pool_release(store->pool);
    folder_finish(&store->files.folder);
    free((void *)store->eviction.ghosts);
    free(store);
    return NULL;
}

static void store_free(struct cache_store *store)
{
    staging_free(store);
    for (unsigned number = 0; number < FILE_SEGMENTS; number++) {
        if (store->files.segments[number].id.salt)
            segment_release(store, &store->files.segments[number]);
    }
    remains_free(store);
    bus_error_forget(store);
    table_finish(&store->table);
    mapping_pool_release(store->pool);
    folder_finish(&store->files.folder);
    free((void *)store->eviction.ghosts);
    free(store);
}

const char *cache_strerror(int error)
{
    return error == EBUSY ? "another daemon has it" : strerror(error);
}

static int store_start(struct cache_store *store)
{
    /* A daemon that was just killed keeps its lock until the kernel has cleared up after it. */
    int error = folder_acquire(&store->files.folder);
    for (unsigned waited_ms = 0; error == EBUSY && waited_ms < LOCK_WAIT_MS; waited_ms += 5) {
        poll(NULL, 0, 5);
        error = folder_acquire(&store->files.folder);
    }
    if (error) {
        store->files.failing = true;
        store->log(LOG_WARNING, "cache: cannot use the cache folder (%s); going on without",
                   cache_strerror(error));
    } else {
        if (store->files.folder.on_network)
            store->log(LOG_INFO, "cache: on a network file system, so in %s and unmapped",
                       store->files.folder.own_path);
        recover_folder(store);
    }
    return thread_start(store);
}

int cache_store_open(const struct cache_store_config *config, struct cache_store **out)
{
    *out = NULL;
    if (config->limit_bytes < CACHE_MIN_BYTES || config->limit_bytes > CACHE_MAX_BYTES)
        return EINVAL;
    struct cache_store *store = store_create(config);
    if (!store)
        return ENOMEM;
    if (config->catch_bus_errors)
        bus_error_catch(store);
    int error = store_start(store);
    if (error)
        store_free(store);
    else
        *out = store;
    return error;
}

void cache_store_close(struct cache_store *store)
{
    if (!store)
        return;
    thread_stop(store);
    store_free(store);
}

struct clearing {
    const struct folder *folder;
    int error;
};

static void delete_file(void *context, const struct file_id *id, enum file_kind kind)
{
    struct clearing *clearing = context;
    int error = folder_delete(clearing->folder, id, kind);
    clearing->error = error ? error : clearing->error;
}

int cache_store_clear(struct cache_store *store)
{
    struct folder *folder = &store->files.folder;
    pthread_mutex_lock(&store->files.lock);
    staging_discard(store);
    evict_forget_ghosts(store);
    struct clearing clearing = {folder, folder_acquire(folder)};
    for (unsigned number = 0; number < FILE_SEGMENTS; number++) {
        if (store->files.segments[number].id.salt)
            evict_segment_now(store, &store->files.segments[number]);
    }
    /* This finds the files that would not go, and those that the store never took up. */
    if (!clearing.error)
        folder_list(folder, delete_file, &clearing);
    else if (access(folder->path, F_OK) != 0 && (errno == ENOENT || errno == ENOTDIR))
        clearing.error = 0;
    pthread_mutex_unlock(&store->files.lock);
    thread_wake(store);
    return clearing.error;
}

void cache_store_give_way(struct cache_store *store, uint64_t until_ns)
{
    atomic_store_explicit(&store->gives_way_until_ns, until_ns, memory_order_relaxed);
}

void cache_store_stats(struct cache_store *store, struct cache_stats *out)
{
    uint64_t bytes = store->files.charged_bytes + store->staging.waiting_bytes;
    *out = (struct cache_stats){
        .entries = store->table.result_count,
        .bytes = bytes < store->limit_bytes ? bytes : store->limit_bytes,
        .limit_bytes = store->limit_bytes,
        .evictions = store->evictions,
        .damaged = store->damaged,
    };
    for (unsigned i = 0; i < USAGE_COUNTERS; i++)
        out->mapped_hits += store->table.usage->counters[i].hits;
}
