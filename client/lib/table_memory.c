#include "client/lib/table_memory.h"

#include <stdlib.h>

#define SLOT_COUNT 16384
#define MAX_PROBES 8

typedef _Atomic(struct remembered_table *) slot;

struct table_slots {
    slot items[SLOT_COUNT];
};

static void forget(struct remembered_table *remembered)
{
    if (remembered)
        spec_table_free(remembered->table);
    free(remembered);
}

void table_memory_finish(struct table_memory *memory)
{
    struct table_slots *slots = memory->slots;
    for (size_t i = 0; slots && i < SLOT_COUNT; i++)
        forget(slots->items[i]);
    free(slots);
}

/* The module's slot, or else an empty one for it, or else NULL. */
static slot *slot_for(struct table_slots *slots, struct hash128 hash, size_t size_bytes)
{
    for (size_t probe = 0; slots && probe < MAX_PROBES; probe++) {
        slot *place = &slots->items[(hash.low + probe) % SLOT_COUNT];
        const struct remembered_table *found = *place;
        if (!found || (hash128_equal(found->hash, hash) && found->size_bytes == size_bytes))
            return place;
    }
    return NULL;
}

const struct remembered_table *table_memory_find(struct table_memory *memory, struct hash128 hash,
                                                 size_t size_bytes)
{
    slot *place = slot_for(memory->slots, hash, size_bytes);
    const struct remembered_table *found = place ? *place : NULL;
    /* Another thread may just have filled the empty one. */
    return found && found->size_bytes == size_bytes ? found : NULL;
}

static struct table_slots *slots_of(struct table_memory *memory)
{
    struct table_slots *slots = memory->slots, *made;
    if (slots || !(made = calloc(1, sizeof *made)))
        return slots;
    if (atomic_compare_exchange_strong(&memory->slots, &slots, made))
        return made;
    free(made);
    return slots;
}

void table_memory_add(struct table_memory *memory, struct hash128 hash, size_t size_bytes,
                      uint64_t serial, struct spec_table *table)
{
    slot *place = slot_for(slots_of(memory), hash, size_bytes);
    struct remembered_table *added = place ? malloc(sizeof *added) : NULL, *present = NULL;
    if (!added) {
        spec_table_free(table);
        return;
    }
    *added = (struct remembered_table){hash, size_bytes, serial, table};
    if (atomic_compare_exchange_strong(place, &present, added))
        return;
    if (spec_table_equals(present->table, table)) /* The module has been stored anew. */
        present->serial = serial;
    forget(added);
}
