#include "compiler/ir/intern.h"

#include "compiler/ir/builder.h"
#include "compiler/ir/types.h"

/* Past this many probes the input was made to collide, and a duplicate is the lesser harm. */
enum { MAX_PROBES = 128, MIN_CAPACITY = 64 };

static bool is_internable(const struct ir_inst *inst)
{
    if (inst->flags & IR_DECORATION_FLAGS)
        return false;
    switch (inst->op) {
    case OpTypeVoid:
    case OpTypeBool:
    case OpTypeInt:
    case OpTypeFloat:
    case OpTypeVector:
    case OpTypePointer:
    case OpTypeFunction:
    case OpUndef:
        return true;
    default:
        return op_traits[inst->op] & OP_CONSTANT;
    }
}

static ir_ref find_or_add(struct ir_module *module, ir_ref ref)
{
    struct ir_intern_table *table = &module->interned;
    size_t at = ir_inst_hash(module, ref);
    for (unsigned probe = 0; probe < MAX_PROBES; probe++, at++) {
        ir_ref *slot = &table->slots[at & (table->capacity - 1)];
        if (!*slot) {
            table->count++;
            return *slot = ref;
        }
        if (ir_inst_equal(module, *slot, ref))
            return *slot;
    }
    return ref;
}

void ir_intern_restart(struct ir_module *module, size_t expected_count)
{
    struct ir_intern_table *table = &module->interned;
    table->capacity = MIN_CAPACITY;
    while (table->capacity < expected_count * 2)
        table->capacity *= 2;
    size_t size_bytes = table->capacity * sizeof *table->slots;
    table->slots = memset(job_allocate(module->job, size_bytes), 0, size_bytes);
    table->count = 0;
}

ir_ref ir_intern_enter(struct ir_module *module, ir_ref ref)
{
    if (!is_internable(ir_inst(module, ref)))
        return ref;
    if (unlikely(module->interned.count * 2 >= module->interned.capacity)) {
        struct ir_intern_table old = module->interned;
        ir_intern_restart(module, old.capacity * 2);
        for (size_t i = 0; i < old.capacity; i++)
            if (old.slots[i])
                find_or_add(module, old.slots[i]);
    }
    return find_or_add(module, ref);
}

/* Most modules are asked only a few times, and a search costs an eighth of building the table. */
static ir_ref look_up(struct ir_module *module, ir_ref wanted)
{
    enum { MAX_SEARCHES = 6 };
    struct ir_intern_table *table = &module->interned;
    if (!table->slots && table->search_count++ < MAX_SEARCHES) {
        const struct ir_inst *insts = module->insts;
        const unsigned op = insts[wanted].op;
        for (ir_ref ref = ir_node(module, IR_GLOBALS)->first; ref; ref = insts[ref].next)
            if (insts[ref].op == op && ir_inst_equal(module, ref, wanted) &&
                is_internable(&insts[ref]))
                return ref;
        return wanted;
    }
    if (!table->slots) {
        ir_intern_restart(module, 0);
        ir_for_each_inst(module, IR_GLOBALS, global)
            ir_intern_enter(module, global);
    }
    return ir_intern_enter(module, wanted);
}

ir_ref ir_intern(struct ir_module *module, unsigned op, ir_ref type, const uint32_t *operands,
                 size_t operand_count)
{
    ir_ref wanted = ir_inst_create(module, op, type, operands, operand_count);
    ir_ref found = look_up(module, wanted);
    if (found != wanted) {
        ir_inst_discard(module, wanted);
        return found;
    }
    ir_ref before = module->interned.insert_before;
    struct ir_builder builder = ir_builder_at(module, before ? ir_before_inst(module, before)
                                                             : ir_after_block(module, IR_GLOBALS));
    return ir_insert(&builder, wanted);
}

ir_ref ir_bool_type(struct ir_module *module)
{
    return ir_intern(module, OpTypeBool, 0, NULL, 0);
}

ir_ref ir_uint_type(struct ir_module *module)
{
    return ir_intern(module, OpTypeInt, 0, IR_OPERANDS(32, 0));
}

ir_ref ir_pointer_type(struct ir_module *module, SpvStorageClass storage, ir_ref pointee)
{
    return ir_intern(module, OpTypePointer, 0, IR_OPERANDS(storage, pointee));
}

ir_ref ir_undef(struct ir_module *module, ir_ref type)
{
    return ir_intern(module, OpUndef, type, NULL, 0);
}

ir_ref ir_bool_constant(struct ir_module *module, bool value)
{
    return ir_scalar_constant(module, ir_bool_type(module), value);
}

ir_ref ir_scalar_constant(struct ir_module *module, ir_ref type, uint64_t bits)
{
    if (ir_op(module, type) == OpTypeBool)
        return ir_intern(module, bits ? OpConstantTrue : OpConstantFalse, type, NULL, 0);
    /* A narrow number fills its word with its sign if its type is signed, else with zeros. */
    unsigned width = ir_scalar_width(module, type);
    bits = ir_type_is_signed(module, type) ? (uint64_t)bits_sign_extend(bits, width)
                                           : bits_truncate(bits, width);
    uint32_t words[2] = {(uint32_t)bits, (uint32_t)(bits >> 32)};
    return ir_intern(module, OpConstant, type, words, width > 32 ? 2 : 1);
}
