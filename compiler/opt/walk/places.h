/* Promoted variables. A pointer into one is never copied: it becomes a *place*, which names the
 * slots behind it. A struct or an array that is indexed is split, so that each scalar, vector or
 * matrix in it has a slot of its own. */
#ifndef COMPILER_OPT_WALK_PLACES_H
#define COMPILER_OPT_WALK_PLACES_H

#include "compiler/opt/walk/slots.h"

typedef uint32_t place_ref;

struct place {
    slot_ref slot; /* The first. */
    ir_ref type;   /* 0 if out of bounds. */
    bool is_split;
    uint8_t index_count;
    uint16_t indices[2]; /* Into a matrix or vector that one slot holds. */
};

struct places {
    struct slots *slots;
    VECTOR(struct place) all;
    VECTOR(ir_ref) parts; /* Of the aggregates that a load is putting together. */
};

/* The place that will be added next. */
static inline place_ref places_end(const struct places *places)
{
    return (place_ref)places->all.count;
}

/* Ends `first` and all later places. */
static inline void places_release(struct places *places, place_ref first)
{
    places->all.count = first;
}

/* Adds slots for the whole of an OpVariable, and leaves them undefined. */
place_ref places_add_variable(struct places *places, ir_ref variable, bool is_indexed);

/* Follows the constant indices of an access chain. */
place_ref places_follow(struct places *places, place_ref base, ir_ref chain);

/* `load` is the OpLoad of the source. */
ir_ref places_read(struct places *places, place_ref ref, ir_ref load);
void places_write(struct places *places, place_ref ref, ir_ref value);

/* The slots that a write may change: from *first, as many as are returned. */
uint32_t places_slots(const struct places *places, place_ref ref, slot_ref *first);

#endif
