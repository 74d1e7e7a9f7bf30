/* The generated message types, and unpacking them within a bound on memory. */
#ifndef PROTO_WIRE_H
#define PROTO_WIRE_H

#include <stdalign.h>

#include "proto/frame.h"
#include "shaderd.pb-c.h"

/* Holds one unpacked message. The usual ones fit in `first`, and so cost no allocation. */
struct wire_arena {
    size_t used_bytes, heap_bytes;
    struct wire_block *blocks;
    alignas(max_align_t) unsigned char first[1024];
};

/* Returns the frame's message, or NULL if it is malformed or would take too much memory. Either
 * way, end the arena with wire_arena_finish(). */
void *wire_unpack(struct wire_arena *arena, const ProtobufCMessageDescriptor *type,
                  const struct frame *frame);
void wire_arena_finish(struct wire_arena *arena);

#endif
