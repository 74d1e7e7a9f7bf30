#include "daemon/handles.h"

#include <stdlib.h>

#define MAX_BYTES ((size_t)256 << 20)
#define OVERHEAD_BYTES 4096u /* Charged to each handle, so that their number is bounded too. */

struct handle {
    LIST_ENTRY(handle) in_bucket, in_owner;
    TAILQ_ENTRY(handle) by_use;
    const struct handle_list *owner;
    uint64_t number;
    struct source *source;
};

void handles_init(struct handles *handles)
{
    *handles = (struct handles){0};
    TAILQ_INIT(&handles->by_use);
}

static struct handle_list *bucket_of(struct handles *handles, const struct handle_list *owner,
                                     uint64_t number)
{
    uint64_t mixed = (number + (uintptr_t)owner) * UINT64_C(0x9e3779b97f4a7c15);
    return &handles->buckets[mixed >> (64 - HANDLE_BUCKET_BITS)];
}

static struct handle *find(struct handles *handles, const struct handle_list *owner,
                           uint64_t number)
{
    struct handle *handle;
    LIST_FOREACH(handle, bucket_of(handles, owner, number), in_bucket)
        if (handle->owner == owner && handle->number == number)
            break;
    return handle;
}

static void drop(struct handles *handles, struct handle *handle)
{
    LIST_REMOVE(handle, in_bucket);
    LIST_REMOVE(handle, in_owner);
    TAILQ_REMOVE(&handles->by_use, handle, by_use);
    handles->size_bytes -= OVERHEAD_BYTES + handle->source->size_bytes;
    source_release(handle->source);
    free(handle);
}

void handles_bind(struct handles *handles, struct handle_list *owner, uint64_t number,
                  struct source *source)
{
    handles_close(handles, owner, number);
    struct handle *handle = malloc(sizeof *handle);
    if (!handle)
        return;
    handles->size_bytes += OVERHEAD_BYTES + source->size_bytes;
    while (handles->size_bytes > MAX_BYTES)
        drop(handles, TAILQ_FIRST(&handles->by_use));

    *handle = (struct handle){.owner = owner, .number = number, .source = source_retain(source)};
    struct handle_list *bucket = bucket_of(handles, owner, number);
    LIST_INSERT_HEAD(bucket, handle, in_bucket);
    LIST_INSERT_HEAD(owner, handle, in_owner);
    TAILQ_INSERT_TAIL(&handles->by_use, handle, by_use);
}

struct source *handles_use(struct handles *handles, struct handle_list *owner, uint64_t number)
{
    struct handle *handle = find(handles, owner, number);
    if (!handle)
        return NULL;
    TAILQ_REMOVE(&handles->by_use, handle, by_use);
    TAILQ_INSERT_TAIL(&handles->by_use, handle, by_use);
    return handle->source;
}

void handles_close(struct handles *handles, struct handle_list *owner, uint64_t number)
{
    struct handle *handle = find(handles, owner, number);
    if (handle)
        drop(handles, handle);
}

void handles_close_all(struct handles *handles, struct handle_list *owner)
{
    while (!LIST_EMPTY(owner))
        drop(handles, LIST_FIRST(owner));
}
