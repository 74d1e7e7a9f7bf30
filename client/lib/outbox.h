/* The client's end of proto/outbox.h. It serves one thread at a time, and never waits. */
#ifndef CLIENT_LIB_OUTBOX_H
#define CLIENT_LIB_OUTBOX_H

#include <stdbool.h>

#include "cache/entry.h"
#include "proto/outbox.h"

/* Starts zeroed. */
struct outbox {
    struct outbox_memory *memory; /* NULL while there is none. */
    int descriptor;               /* -1 once the daemon has it. */
    uint32_t serial;              /* Counts the memories that it has had. */
    uint32_t round;               /* Counts the times that the daemon started afresh. */
    size_t used_bytes;            /* After the last append. */
    size_t runway_mark;           /* Passing it is announced. */
    bool wants_announcing;        /* For the owner to do, and to clear. */
    uint64_t last_handle;
    struct outbox_bucket *keys; /* Of this round's requests. */
};

/* What the daemon was last told of a module handle. Starts zeroed. */
struct outbox_binding {
    uint64_t handle;
    uint32_t serial, lost_handles;
};

bool outbox_open(struct outbox *outbox);
void outbox_close_descriptor(struct outbox *outbox);

/* Harmless on one that is not open. */
void outbox_finish(struct outbox *outbox);

static inline bool outbox_was_closed(const struct outbox *outbox)
{
    return outbox->memory->state & OUTBOX_CLOSED;
}

/* Whether the daemon most likely has yet to finish a request with this key. */
bool outbox_holds(struct outbox *outbox, struct hash128 key);

/* Appends a request, unless there is no room. `binding` is its module handle's, or NULL. */
bool outbox_add(struct outbox *outbox, const struct cache_query *query,
                struct outbox_binding *binding);

/* Lets the daemon drop the module, if it has it from this outbox. */
void outbox_unbind(struct outbox *outbox, const struct outbox_binding *binding);

#endif
