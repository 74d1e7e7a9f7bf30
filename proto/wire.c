#include "proto/wire.h"

#include <stdlib.h>

#include "shaderd/compile.h"
#include "shaderd/status.h"

/* protobuf-c can allocate 44 times its input for unknown fields. The largest real message, with
 * the most specialization values, needs about half of this. */
#define MAX_HEAP_BYTES (4u << 20)

#define SAME_STATUS(name, number, message)                                                         \
    _Static_assert(SHADERD__STATUS__STATUS_##name == (number), "shaderd.proto differs");
SHADERD_STATUS_LIST(SAME_STATUS)
_Static_assert((int)SHADERD__EMIT__EMIT_REFLECT_JSON == (int)SHADERD_EMIT_REFLECT_JSON,
               "shaderd.proto differs");

struct wire_block {
    struct wire_block *next;
    alignas(max_align_t) unsigned char bytes[];
};

static void *allocate(void *context, size_t size_bytes)
{
    struct wire_arena *arena = context;
    size_bytes = (size_bytes + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    if (size_bytes <= sizeof arena->first - arena->used_bytes) {
        arena->used_bytes += size_bytes;
        return arena->first + arena->used_bytes - size_bytes;
    }

    arena->heap_bytes += sizeof(struct wire_block) + size_bytes;
    struct wire_block *block =
        arena->heap_bytes <= MAX_HEAP_BYTES ? malloc(sizeof *block + size_bytes) : NULL;
    if (!block)
        return NULL;
    block->next = arena->blocks;
    arena->blocks = block;
    return block->bytes;
}

static void keep_until_finish(void *context, void *memory)
{
    (void)context, (void)memory;
}

void *wire_unpack(struct wire_arena *arena, const ProtobufCMessageDescriptor *type,
                  const struct frame *frame)
{
    arena->used_bytes = arena->heap_bytes = 0;
    arena->blocks = NULL;
    ProtobufCAllocator allocator = {allocate, keep_until_finish, arena};
    return protobuf_c_message_unpack(type, &allocator, frame->message_bytes, frame->message);
}

void wire_arena_finish(struct wire_arena *arena)
{
    while (arena->blocks) {
        struct wire_block *block = arena->blocks;
        arena->blocks = block->next;
        free(block);
    }
}
