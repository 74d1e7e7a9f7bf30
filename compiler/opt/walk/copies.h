/* What stands in the copy for each instruction of the source: a value, a place, or a crossing. */
#ifndef COMPILER_OPT_WALK_COPIES_H
#define COMPILER_OPT_WALK_COPIES_H

#include "compiler/opt/walk/crossings.h"
#include "compiler/opt/walk/places.h"

/* An entry is 0, an instruction, or one of these plus an index. */
#define COPY_IS_PLACE 0x80000000u
#define COPY_IS_CROSSING 0xc0000000u

struct copies {
    struct ir_module *module;
    struct slots *slots;
    struct crossings crossings;
    uint32_t *entries;   /* By source instruction. */
    slot_ref *phi_slots; /* By source block: the slot of its first phi. The others follow. */
};

void copies_init(struct copies *copies, struct slots *slots);

/* For an entry that is no instruction. May emit instructions. */
ir_ref copies_resolve(struct copies *copies, ir_ref source);

static always_inline ir_ref copies_value(struct copies *copies, ir_ref source)
{
    uint32_t entry = copies->entries[source];
    return likely((int32_t)entry > 0) ? entry : copies_resolve(copies, source);
}

/* For debug information, which must not change the code: 0 unless the value is at hand. */
ir_ref copies_value_at_hand(struct copies *copies, ir_ref source);

/* A copy of an instruction, in no list, that takes its operands' copies. */
static always_inline ir_ref copies_make(struct copies *copies, ir_ref source)
{
    struct ir_module *module = copies->module;
    const struct ir_inst *inst = ir_inst(module, source);
    size_t count = inst->operand_count;
    ir_ref ref =
        ir_inst_allocate(module, inst->op, inst->type, count, inst->literal_mask, inst->flags);
    ir_inst(module, ref)->decorations = inst->decorations;
    const uint32_t *from = &module->operands[inst->first_operand], *entries = copies->entries;
    uint32_t *to = module->operands + module->operand_count - count;
    int32_t literals = ir_literal_bits(inst->literal_mask);
    for (size_t i = 0; i < count; i++, literals >>= 1) {
        uint32_t word = from[i];
        if (!(literals & 1) && unlikely((int32_t)(word = entries[word]) <= 0)) {
            word = copies_resolve(copies, from[i]);
            to = ir_operands(module, ref);
        }
        to[i] = word;
    }
    return ref;
}

static inline void copies_set(struct copies *copies, ir_ref source, ir_ref copy)
{
    copies->entries[source] = copy;
}

/* Lets some other value stand for `source`, with the NonUniform that `source` has. */
static inline void copies_replace(struct copies *copies, ir_ref source, ir_ref value)
{
    if (unlikely(ir_inst(copies->module, source)->flags & IR_NON_UNIFORM))
        value = emit_non_uniform(copies->slots->emitter, value);
    copies_set(copies, source, value);
}

static inline bool copies_is_place(const struct copies *copies, ir_ref source)
{
    return (copies->entries[source] & COPY_IS_CROSSING) == COPY_IS_PLACE;
}

static inline place_ref copies_place(const struct copies *copies, ir_ref source)
{
    return copies->entries[source] - COPY_IS_PLACE;
}

static inline void copies_set_place(struct copies *copies, ir_ref source, place_ref place)
{
    copies->entries[source] = COPY_IS_PLACE + place;
}

/* Before a function's body is copied: gives its crossings slots. */
void copies_add_crossing_slots(struct copies *copies, const struct function_facts *function);

void copies_keep_crossings(struct copies *copies, ir_node_ref block);

/* After a source block's instructions, and before its jump. */
static inline void copies_end_block(struct copies *copies, ir_node_ref block)
{
    if (unlikely(copies->crossings.first_in_block) && copies->crossings.first_in_block[block])
        copies_keep_crossings(copies, block);
}

/* A phi of the source is a slot, which each edge writes as it is taken. The slots are added before
 * the construct that the block begins or follows. */
static inline void copies_add_phi_slots(struct copies *copies, ir_node_ref block)
{
    const struct ir_module *module = copies->module;
    copies->phi_slots[block] = slots_end(copies->slots);
    ir_for_each_phi(module, block, phi)
        slots_add(copies->slots, ir_type_of(module, phi), phi);
}

static inline slot_ref copies_first_phi_slot(const struct copies *copies, ir_node_ref block)
{
    return copies->phi_slots[block];
}

void copies_write_phi_slots(struct copies *copies, ir_node_ref block, uint32_t edge_index);

/* Takes the edge from a source block to its only successor. */
static inline void copies_take_edge(struct copies *copies, ir_node_ref from)
{
    const struct ir_module *module = copies->module;
    const struct ir_block *block = &ir_node(module, from)->block;
    if (ir_op(module, ir_node(module, block->successor)->first) == OpPhi)
        copies_write_phi_slots(copies, block->successor, block->edge_index);
}

#endif
