/* An outbox: shared memory in which a client leaves the requests that it compiled itself, so that
 * the daemon can repeat them for the cache. Sending one on the socket would wake the daemon, which
 * takes longer than a small compile; and the outbox outlives a client that exits at once.
 *
 * The client makes it, a memfd that is sealed against shrinking, and appends records. The daemon
 * reads them a moment later, and when it has finished them all it starts the outbox afresh. An
 * outbox that stays empty is put to sleep, and its next record is announced on the socket.
 *
 * A fresh page costs as much as a small compile too, so the daemon touches a runway of pages ahead
 * of the client, who announces when it has used a part of that. */
#ifndef PROTO_OUTBOX_H
#define PROTO_OUTBOX_H

#include <stdalign.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

#define OUTBOX_LAYOUT 1u
#define OUTBOX_BYTES (32u << 20)
#define OUTBOX_PAGE_BYTES 4096u
#define OUTBOX_MIN_RUNWAY_BYTES (256u << 10)
#define OUTBOX_MAX_RUNWAY_BYTES (2u << 20)

/* The state is the number of bytes that hold whole records, and these flags. */
#define OUTBOX_USED_MASK ((1u << 28) - 1)
#define OUTBOX_WRITING (1u << 28)  /* The client appends, so the daemon may not start afresh. */
#define OUTBOX_TRIMMING (1u << 29) /* The daemon frees pages, so the client may not append. */
#define OUTBOX_ASLEEP (1u << 30)
#define OUTBOX_CLOSED (1u << 31) /* The daemon has let go of it. */

struct outbox_memory {
    uint32_t layout;
    _Atomic uint32_t state;
    _Atomic uint32_t lost_handles; /* Counts records that named a module which had been dropped. */
    alignas(64) unsigned char records[];
};

#define OUTBOX_CAPACITY_BYTES (OUTBOX_BYTES - offsetof(struct outbox_memory, records))

/* A Compile, followed by its canonical options and its code. With no options it is a CloseHandle.
 */
struct outbox_record {
    uint64_t handle;
    uint32_t options_bytes;
    uint32_t code_bytes;
};
_Static_assert(sizeof(struct outbox_record) == 16, "same in every ABI");

static inline uint64_t outbox_record_bytes(const struct outbox_record *record)
{
    return sizeof *record + (uint64_t)record->options_bytes + record->code_bytes;
}

static inline size_t outbox_runway_bytes(size_t used_bytes)
{
    size_t runway_bytes = OUTBOX_MIN_RUNWAY_BYTES + used_bytes;
    return runway_bytes < OUTBOX_MAX_RUNWAY_BYTES ? runway_bytes : OUTBOX_MAX_RUNWAY_BYTES;
}

/* Maps the pages of a range of the records. Reading does so for sixteen at a time, if they exist.
 */
static inline void outbox_touch(const struct outbox_memory *memory, size_t start, size_t end)
{
    for (size_t offset = start; offset < end; offset += OUTBOX_PAGE_BYTES)
        (void)*(const volatile unsigned char *)&memory->records[offset];
    if (start < end)
        (void)*(const volatile unsigned char *)&memory->records[end - 1];
}

#endif
