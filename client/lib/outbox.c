#include "client/lib/outbox.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/descriptor.h"

/* A full bucket forgets its oldest key, which at worst has a request compiled twice. */
enum { BUCKET_COUNT = 512, BUCKET_TAGS = 16 };

enum { PREFETCH_BYTES = 2048 };

struct outbox_bucket {
    uint32_t tags[BUCKET_TAGS];
};

static struct outbox_memory *map_new_memory(int descriptor)
{
    if (ftruncate(descriptor, OUTBOX_BYTES) != 0 ||
        fcntl(descriptor, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0)
        return NULL;
    void *memory = mmap(NULL, OUTBOX_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

/* Growing even a memfd past the limit on files would raise SIGXFSZ. */
static bool may_have_file(void)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur >= OUTBOX_BYTES;
}

bool outbox_open(struct outbox *outbox)
{
    if (!may_have_file())
        return false;
    int descriptor =
        above_standard_streams(memfd_create("shaderd-outbox", MFD_CLOEXEC | MFD_ALLOW_SEALING));
    if (descriptor < 0)
        return false;
    struct outbox_bucket *keys = calloc(BUCKET_COUNT, sizeof *keys);
    struct outbox_memory *memory = keys ? map_new_memory(descriptor) : NULL;
    if (!memory) {
        free(keys);
        close(descriptor);
        return false;
    }
    memory->layout = OUTBOX_LAYOUT;
    *outbox = (struct outbox){.memory = memory,
                              .descriptor = descriptor,
                              .serial = outbox->serial + 1,
                              .runway_mark = OUTBOX_MIN_RUNWAY_BYTES / 4,
                              .keys = keys};
    return true;
}

void outbox_close_descriptor(struct outbox *outbox)
{
    if (outbox->descriptor >= 0)
        close(outbox->descriptor);
    outbox->descriptor = -1;
}

void outbox_finish(struct outbox *outbox)
{
    if (!outbox->memory)
        return;
    outbox_close_descriptor(outbox);
    munmap(outbox->memory, OUTBOX_BYTES);
    free(outbox->keys);
    *outbox = (struct outbox){.serial = outbox->serial};
}

static void note_state(struct outbox *outbox, uint32_t state)
{
    outbox->round += (state & OUTBOX_USED_MASK) < outbox->used_bytes;
    outbox->used_bytes = state & OUTBOX_USED_MASK;
}

/* ---- This round's keys ---- */

static uint32_t *tags_near(const struct outbox *outbox, struct hash128 key)
{
    return outbox->keys[key.low % BUCKET_COUNT].tags;
}

/* The round is part of a tag, so that no bucket is ever emptied. */
static uint32_t tag_of(const struct outbox *outbox, struct hash128 key)
{
    return (uint32_t)key.high + outbox->round;
}

bool outbox_holds(struct outbox *outbox, struct hash128 key)
{
    note_state(outbox, outbox->memory->state);
    const uint32_t *tags = tags_near(outbox, key);
    uint32_t tag = tag_of(outbox, key), matches = 0;
    for (size_t i = 0; i < BUCKET_TAGS; i++)
        matches |= tags[i] == tag;
    return matches;
}

static void remember(struct outbox *outbox, struct hash128 key)
{
    uint32_t *tags = tags_near(outbox, key);
    memmove(tags + 1, tags, (BUCKET_TAGS - 1) * sizeof *tags);
    tags[0] = tag_of(outbox, key);
}

/* ---- Appending ---- */

static bool begin_writing(struct outbox *outbox, uint64_t size_bytes)
{
    uint32_t state = outbox->memory->state;
    do {
        if (state & (OUTBOX_TRIMMING | OUTBOX_CLOSED) ||
            (state & OUTBOX_USED_MASK) + size_bytes > OUTBOX_CAPACITY_BYTES)
            return false;
    } while (!atomic_compare_exchange_weak(&outbox->memory->state, &state,
                                           (state & OUTBOX_USED_MASK) | OUTBOX_WRITING));
    note_state(outbox, state);
    if (state & OUTBOX_ASLEEP)
        outbox->runway_mark = 0;
    return true;
}

static void end_writing(struct outbox *outbox, uint32_t size_bytes)
{
    atomic_fetch_add(&outbox->memory->state, size_bytes - OUTBOX_WRITING);
    outbox->used_bytes += size_bytes;
    if (outbox->used_bytes > outbox->runway_mark) {
        outbox->runway_mark = outbox->used_bytes + outbox_runway_bytes(outbox->used_bytes) / 4;
        outbox->wants_announcing = true;
    }
}

static bool append(struct outbox *outbox, struct outbox_record record, const void *options,
                   const void *code)
{
    uint64_t size_bytes = outbox_record_bytes(&record);
    if (!begin_writing(outbox, size_bytes))
        return false;
    outbox_touch(outbox->memory, outbox->used_bytes, outbox->used_bytes + size_bytes);
    void *end = mempcpy(outbox->memory->records + outbox->used_bytes, &record, sizeof record);
    end = mempcpy(end, options, record.options_bytes);
    memcpy(end, code, record.code_bytes);
    end_writing(outbox, (uint32_t)size_bytes);

    /* The next record's room is far from the processor, and can come closer during this compile. */
    size_t room_bytes = OUTBOX_CAPACITY_BYTES - outbox->used_bytes;
    for (size_t line = 0; line < PREFETCH_BYTES && line < room_bytes; line += 64)
        __builtin_prefetch(outbox->memory->records + outbox->used_bytes + line, 1);
    return true;
}

bool outbox_add(struct outbox *outbox, const struct cache_query *query,
                struct outbox_binding *binding)
{
    struct outbox_record record = {.options_bytes = (uint32_t)query->options_bytes,
                                   .code_bytes = (uint32_t)query->source_bytes};
    uint32_t lost_handles = outbox->memory->lost_handles;
    if (binding && binding->serial != outbox->serial) {
        record.handle = ++outbox->last_handle;
    } else if (binding) {
        record.handle = binding->handle;
        if (binding->lost_handles == lost_handles)
            record.code_bytes = 0;
    }
    if (!append(outbox, record, query->options, query->source))
        return false;
    if (binding)
        *binding = (struct outbox_binding){record.handle, outbox->serial, lost_handles};
    remember(outbox, query->key);
    return true;
}

void outbox_unbind(struct outbox *outbox, const struct outbox_binding *binding)
{
    if (outbox->memory && binding->serial == outbox->serial)
        append(outbox, (struct outbox_record){.handle = binding->handle}, "", "");
}
