#include "compiler/link/demand.h"

#include "compiler/ir/intern.h"
#include "compiler/ir/tree.h"
#include "compiler/opt/access.h"

static bool is_global(const struct ir_module *module, ir_ref ref)
{
    return ir_inst(module, ref)->node <= IR_TRAILER;
}

static bool assembles(unsigned op)
{
    return op == OpCompositeConstruct || op == OpCompositeInsert || op == OpVectorShuffle;
}

static always_inline void add(struct demand *demand, ir_ref value, uint64_t mask)
{
    const struct ir_module *module = demand->module;
    uint64_t before = demand->masks[value];
    if (!(mask & ~before))
        return;
    demand->masks[value] = before | mask;
    if (!ir_has_trait(module, value, OP_DELETABLE) && ir_op(module, value) != OpLoad &&
        ir_op(module, value) != OpExtInst)
        return; /* Its operands were demanded from the start. */
    if (is_global(module, value))
        return;
    *vector_push(module->job, &demand->pending) = value;
    if (!before && assembles(ir_op(module, value)))
        *vector_push(module->job, &demand->assemblers) = value;
}

void demand_add(struct demand *demand, ir_ref value, uint64_t mask)
{
    add(demand, value, mask);
}

static always_inline void add_operands(struct demand *demand, ir_ref ref)
{
    const struct ir_inst *inst = ir_inst(demand->module, ref);
    const uint32_t *operands = ir_operands(demand->module, ref);
    int32_t literals = ir_literal_bits(inst->literal_mask);
    for (size_t i = 0, count = inst->operand_count; i < count; i++, literals >>= 1)
        if (!(literals & 1))
            add(demand, operands[i], DEMAND_ALL);
}

void demand_init(struct demand *demand, struct ir_module *module, const uint32_t *is_exempt)
{
    *demand = (struct demand){
        .module = module,
        .masks = job_scratch_zeroed(module->job, module->inst_count * sizeof *demand->masks),
    };
    ir_for_each_node(module, IR_FUNCTIONS, node)
        ir_for_each_inst(module, node, ref)
            if (!(inst_traits(module, ref) & OP_DELETABLE) && !is_exempt[ref] &&
                !(ir_inst(module, ref)->flags & IR_DEBUG_INFO))
                add_operands(demand, ref);
}

static uint32_t count_of(const struct ir_module *module, ir_ref value)
{
    return shape_count(module, ir_type_of(module, value), DEMAND_MAX_SCALARS);
}

static uint64_t mask_of(struct shape_part part)
{
    return bits_truncate(DEMAND_ALL, part.count) << part.first;
}

/* The part of `composite` that an extract's or an insert's indices name; of no type if unknown. */
static struct shape_part indexed_part(const struct ir_module *module, ir_ref ref,
                                      uint32_t composite_at)
{
    const uint32_t *operands = ir_operands(module, ref) + composite_at;
    uint32_t count = count_of(module, operands[0]);
    struct shape_part whole = {count ? ir_type_of(module, operands[0]) : 0, 0, count};
    return shape_follow(module, whole, operands + 1,
                        ir_operand_count(module, ref) - composite_at - 1);
}

/* Each of these returns false if it cannot tell what it passes on. */

static bool pass_through_extract(struct demand *demand, ir_ref ref, uint64_t mask)
{
    struct shape_part part = indexed_part(demand->module, ref, 0);
    if (part.type)
        add(demand, ir_operand(demand->module, ref, 0), mask << part.first & mask_of(part));
    return part.type;
}

static bool pass_through_insert(struct demand *demand, ir_ref ref, uint64_t mask)
{
    struct shape_part part = indexed_part(demand->module, ref, 1);
    if (!part.type)
        return false;
    add(demand, ir_operand(demand->module, ref, 0), (mask & mask_of(part)) >> part.first);
    add(demand, ir_operand(demand->module, ref, 1),
        bits_truncate(mask, count_of(demand->module, ref)) & ~mask_of(part));
    return true;
}

static bool pass_through_construct(struct demand *demand, ir_ref ref, uint64_t mask)
{
    const struct ir_module *module = demand->module;
    if (mask == DEMAND_ALL || !count_of(module, ref))
        return false;
    for (uint32_t i = 0; i < ir_operand_count(module, ref); i++) {
        uint32_t count = count_of(module, ir_operand(module, ref, i));
        add(demand, ir_operand(module, ref, i), bits_truncate(mask, count));
        mask = count < DEMAND_MAX_SCALARS ? mask >> count : 0;
    }
    return true;
}

static bool pass_through_shuffle(struct demand *demand, ir_ref ref, uint64_t mask)
{
    const struct ir_module *module = demand->module;
    const uint32_t *operands = ir_operands(module, ref);
    uint32_t first_count = count_of(module, operands[0]),
             second_count = count_of(module, operands[1]);
    uint32_t count = count_of(module, ref);
    if (!first_count || !second_count || count != ir_operand_count(module, ref) - 2)
        return false;
    uint64_t masks[2] = {0};
    for (uint32_t i = 0; i < count; i++) {
        uint32_t chosen = operands[2 + i];
        bool is_second = chosen >= first_count;
        if (mask >> i & 1 && chosen < first_count + second_count)
            masks[is_second] |= (uint64_t)1 << (chosen - (is_second ? first_count : 0));
    }
    add(demand, operands[0], masks[0]);
    add(demand, operands[1], masks[1]);
    return true;
}

/* An undefined component must do no harm, as it would in the divisor of an integer. */
static bool pass_through_components(struct demand *demand, ir_ref ref, uint64_t mask)
{
    const struct ir_module *module = demand->module;
    ir_ref type = ir_type_of(module, ref);
    unsigned traits = inst_traits(module, ref), size = ir_vector_size(module, type);
    if (mask == DEMAND_ALL || !size || !(traits & OP_COMPONENTWISE) ||
        !(traits & OP_SPECULATABLE ||
          ir_op(module, ir_component_type(module, type)) == OpTypeFloat))
        return false;
    ir_for_each_ref(module, ref, i) {
        ir_ref operand = ir_operand(module, ref, i);
        add(demand, operand,
            ir_vector_size(module, ir_type_of(module, operand)) == size ? mask : DEMAND_ALL);
    }
    return true;
}

static always_inline bool pass_through(struct demand *demand, ir_ref ref, uint64_t mask)
{
    switch (ir_op(demand->module, ref)) {
    case OpCompositeExtract:
        return pass_through_extract(demand, ref, mask);
    case OpCompositeInsert:
        return pass_through_insert(demand, ref, mask);
    case OpCompositeConstruct:
        return pass_through_construct(demand, ref, mask);
    case OpVectorShuffle:
        return pass_through_shuffle(demand, ref, mask);
    case OpPhi:
    case OpCopyObject:
        ir_for_each_ref(demand->module, ref, i)
            add(demand, ir_operand(demand->module, ref, i), mask);
        return true;
    default:
        return mask != DEMAND_ALL && pass_through_components(demand, ref, mask);
    }
}

void demand_propagate(struct demand *demand)
{
    job_check_stop(demand->module->job);
    while (demand->pending.count) {
        ir_ref ref = demand->pending.items[--demand->pending.count];
        if (!pass_through(demand, ref, demand->masks[ref]))
            add_operands(demand, ref);
    }
}

bool demand_prune(struct demand *demand)
{
    struct ir_module *module = demand->module;
    bool pruned = false;
    for (size_t i = 0; i < demand->assemblers.count; i++) {
        ir_ref ref = demand->assemblers.items[i];
        ir_for_each_ref(module, ref, index) {
            ir_ref operand = ir_operand(module, ref, index);
            if (!is_global(module, operand) && !demand->masks[operand]) {
                ir_ref undefined = ir_undef(module, ir_type_of(module, operand));
                ir_operands(module, ref)[index] = undefined;
                pruned = true;
            }
        }
    }
    return pruned;
}
