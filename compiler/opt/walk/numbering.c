/* Value numbering: a pure instruction is left out where an equal one dominates it. */
#include "compiler/opt/walk/rebuild.h"

/* The table never grows. Past this many probes an entry is replaced, which only loses a chance. */
enum { MAX_PROBES = 16, MIN_CAPACITY = 64 };

void numbering_init(struct rebuilder *rebuilder)
{
    size_t capacity = MIN_CAPACITY;
    while (capacity < rebuilder->survey.planned_size * 2)
        capacity *= 2;
    rebuilder->numbered = job_scratch_zeroed(rebuilder->module->job, capacity * sizeof(ir_ref));
    rebuilder->numbered_mask = capacity - 1;
}

/* Operands are compared both ways round but never swapped: a driver may fuse the two orders
 * differently, and invariant outputs need the same code in every shader. */
static always_inline uint32_t hash_of(const struct ir_module *module, ir_ref ref)
{
    const struct ir_inst *inst = ir_inst(module, ref);
    if (!(op_traits[inst->op] & OP_COMMUTES))
        return ir_inst_hash(module, ref);
    const uint32_t *operands = ir_operands(module, ref);
    uint64_t sum = ((uint64_t)operands[0] + operands[1]) << 32 | (operands[0] ^ operands[1]) << 8;
    return (uint32_t)((sum + inst->op) * 0x9e3779b97f4a7c15u >> 32);
}

static always_inline bool same_value(const struct ir_module *module, ir_ref a, ir_ref b)
{
    const struct ir_inst *first = ir_inst(module, a), *second = ir_inst(module, b);
    if (first->op != second->op || first->flags != second->flags)
        return false;
    return ir_inst_equal(module, a, b) ||
           (op_traits[first->op] & OP_COMMUTES && first->type == second->type &&
            ir_operand(module, a, 0) == ir_operand(module, b, 1) &&
            ir_operand(module, a, 1) == ir_operand(module, b, 0));
}

/* The entry that holds an equal instruction, or else the one to take. */
static always_inline ir_ref *find_entry(const struct rebuilder *rebuilder, ir_ref ref, bool *found)
{
    size_t at = hash_of(rebuilder->module, ref);
    for (unsigned probe = 1;; probe++, at++) {
        ir_ref *entry = &rebuilder->numbered[at & rebuilder->numbered_mask];
        *found = *entry && same_value(rebuilder->module, *entry, ref);
        if (!*entry || *found || probe == MAX_PROBES)
            return entry;
    }
}

static always_inline ir_ref insert(struct rebuilder *rebuilder, ir_ref ref, bool within_block)
{
    if (rebuilder->passes & SHADERD_PASS_NUMBERING) {
        bool found;
        ir_ref *entry = find_entry(rebuilder, ref, &found);
        if (found && (within_block ? ir_inst(rebuilder->module, *entry)->node ==
                                         rebuilder->builder.cursor.node
                                   : rebuild_is_available(rebuilder, *entry))) {
            ir_inst_discard(rebuilder->module, ref);
            return *entry;
        }
        *entry = ref;
    }
    return ir_insert(&rebuilder->builder, ref);
}

ir_ref numbering_insert(struct rebuilder *rebuilder, ir_ref ref)
{
    return insert(rebuilder, ref, false);
}

ir_ref numbering_insert_in_block(struct rebuilder *rebuilder, ir_ref ref)
{
    return insert(rebuilder, ref, true);
}
