#include "compiler/opt/walk/copies.h"

void copies_init(struct copies *copies, struct slots *slots)
{
    struct ir_module *module = slots->emitter->builder.module;
    *copies = (struct copies){
        .module = module,
        .slots = slots,
        .entries = job_scratch_zeroed(module->job, module->inst_count * sizeof *copies->entries),
        .phi_slots = job_scratch(module->job, module->node_count * sizeof *copies->phi_slots),
    };
}

static bool is_global(const struct ir_module *module, ir_ref ref)
{
    return ir_inst(module, ref)->node <= IR_TRAILER || ir_op(module, ref) == OpFunction;
}

/* NULL if `source` is none, or its block is still being copied. */
static const struct crossing *crossing_of(const struct copies *copies, ir_ref source)
{
    uint32_t entry = copies->entries[source];
    return entry >= COPY_IS_CROSSING ? &copies->crossings.all.items[entry - COPY_IS_CROSSING]
                                     : NULL;
}

/* This gives the same value, since an operand cannot change between a definition and its use. */
static ir_ref remake(struct copies *copies, ir_ref source)
{
    struct emitter *emitter = copies->slots->emitter;
    job_check_stack(copies->module->job);
    budget_spend(emitter->budget, INST_WORDS + ir_operand_count(copies->module, source));
    ir_ref copy = copies_make(copies, source);
    emit_sampled_images_for(emitter, copy);
    return ir_op(copies->module, copy) == OpSampledImage ? emit_numbered_in_block(emitter, copy)
                                                         : emit_numbered(emitter, copy);
}

ir_ref copies_resolve(struct copies *copies, ir_ref source)
{
    if (likely(!copies->entries[source] && is_global(copies->module, source)))
        return copies->entries[source] = source;
    const struct crossing *crossing = crossing_of(copies, source);
    if (!crossing)
        budget_give_up(copies->slots->emitter->budget, GIVE_UP_INVALID_INPUT);
    return crossing->is_remade ? remake(copies, source) : slots_read(copies->slots, crossing->slot);
}

ir_ref copies_value_at_hand(struct copies *copies, ir_ref source)
{
    uint32_t entry = copies->entries[source];
    if (!entry)
        return is_global(copies->module, source) ? source : 0;
    const struct crossing *crossing = crossing_of(copies, source);
    if (crossing)
        return crossing->is_remade ? 0 : slots_get(copies->slots, crossing->slot)->value;
    return !copies_is_place(copies, source) && emitter_can_use(copies->slots->emitter, entry)
               ? entry
               : 0;
}

void copies_add_crossing_slots(struct copies *copies, const struct function_facts *function)
{
    for (uint32_t i = function->crossings.first; i < function->crossings.end; i++) {
        struct crossing *crossing = &copies->crossings.all.items[i];
        if (!crossing->is_remade)
            crossing->slot = slots_add(copies->slots, ir_type_of(copies->module, crossing->source),
                                       crossing->source);
    }
}

void copies_keep_crossings(struct copies *copies, ir_node_ref block)
{
    const struct crossings *crossings = &copies->crossings;
    for (uint32_t i = crossings->first_in_block[block] - 1; i < crossings->all.count; i++) {
        const struct crossing *crossing = &crossings->all.items[i];
        if (ir_inst(copies->module, crossing->source)->node != block)
            break;
        uint32_t *entry = &copies->entries[crossing->source];
        if ((int32_t)*entry <= 0) /* A place is the same on every path. */
            continue;
        if (!crossing->is_remade)
            slots_write(copies->slots, crossing->slot, *entry);
        *entry = COPY_IS_CROSSING + i;
    }
}

void copies_write_phi_slots(struct copies *copies, ir_node_ref block, uint32_t edge_index)
{
    const struct ir_module *module = copies->module;
    slot_ref slot = copies_first_phi_slot(copies, block);
    ir_for_each_phi(module, block, phi)
        slots_write(copies->slots, slot++,
                    copies_value(copies, ir_operand(module, phi, edge_index)));
}
