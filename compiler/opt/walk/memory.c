#include "compiler/opt/walk/memory.h"

#include "compiler/ir/decorations.h"
#include "compiler/opt/access.h"
#include "shaderd/compile.h"

static struct ir_module *module_of(const struct memory *memory)
{
    return memory->emitter->builder.module;
}

void memory_init(struct memory *memory, struct emitter *emitter, bool any_volatile,
                 bool inputs_change)
{
    *memory = (struct memory){.emitter = emitter, .any_volatile = any_volatile};
    regions_init(&memory->regions, module_of(memory), inputs_change);
}

static ir_ref last_aliasing(const ir_ref by_region[], ir_ref any, unsigned region)
{
    if (region == REGION_UNKNOWN)
        return any;
    return by_region[region] > by_region[REGION_UNKNOWN] ? by_region[region]
                                                         : by_region[REGION_UNKNOWN];
}

/* The last access through this very pointer since the last barrier, or 0. */
static ir_ref recent_access(const struct memory *memory, ir_ref pointer)
{
    ir_ref access = memory->recent[pointer % MEMORY_RECENT_COUNT];
    return access >= memory->last_barrier && ir_operand(module_of(memory), access, 0) == pointer
               ? access
               : 0;
}

static ir_ref known_value(const struct memory *memory, ir_ref access, unsigned region)
{
    const struct ir_module *module = module_of(memory);
    if (!access || access < last_aliasing(memory->last_write, memory->any_write, region) ||
        !emitter_can_use(memory->emitter, access))
        return 0;
    ir_ref value = ir_op(module, access) == OpStore ? ir_operand(module, access, 1) : access;
    /* A conversion with FPRoundingMode may be used by stores alone. */
    return ir_inst(module, value)->flags & IR_OTHER_DECORATION ? 0 : value;
}

/* Inserts an access that must stay as it is, and returns whether it was one. */
static bool insert_if_fixed(struct memory *memory, ir_ref access, ir_ref root)
{
    const struct ir_module *module = module_of(memory);
    if (likely(memory->emitter->simplifier.passes & SHADERD_PASS_MEMORY) &&
        !access_is_volatile(module, access, root, memory->any_volatile) &&
        !(ir_inst(module, access)->flags & IR_OTHER_DECORATION))
        return false;
    ir_insert(&memory->emitter->builder, access);
    memory_barrier(memory);
    return true;
}

/* A component of an input comes from a load of the whole, which all share without pointers. */
static ir_ref load_read_only(struct memory *memory, ir_ref load, ir_ref root)
{
    struct ir_module *module = module_of(memory);
    ir_ref chain = ir_operand(module, load, 0);
    ir_ref type = ir_pointee_type(module, ir_type_of(module, root));
    uint64_t index;
    if (!ir_vector_size(module, type) || ir_operand_count(module, chain) != 2 || chain == root ||
        ir_operand(module, chain, 0) != root ||
        ir_pointer_storage(module, ir_type_of(module, root)) != SpvStorageClassInput ||
        !ir_constant_bits(module, ir_operand(module, chain, 1), &index) ||
        index >= ir_vector_size(module, type) ||
        ir_scalar_width(module, ir_type_of(module, load)) != 32)
        return emit_numbered(memory->emitter, load);

    ir_ref whole = ir_inst_create(module, OpLoad, type, IR_OPERANDS(root));
    ir_decorate_like(module, whole, ir_inst(module, root)->flags & IR_RELAXED);
    whole = emit_numbered(memory->emitter, whole);
    ir_ref part = ir_inst_create(module, OpCompositeExtract, ir_type_of(module, load),
                                 IR_OPERANDS(whole, (uint32_t)index));
    ir_decorate_like(module, part, ir_inst(module, load)->flags);
    return emit_pure(memory->emitter, part);
}

ir_ref memory_load(struct memory *memory, ir_ref load)
{
    struct ir_module *module = module_of(memory);
    ir_ref pointer = ir_operand(module, load, 0), root = pointer_root(module, pointer);
    if (insert_if_fixed(memory, load, root))
        return load;
    unsigned region = regions_of(&memory->regions, root);
    if (region == REGION_READ_ONLY)
        return load_read_only(memory, load, root);

    ir_ref earlier = recent_access(memory, pointer);
    ir_ref value = known_value(memory, earlier, region);
    bool less_precise =
        ir_inst(module, earlier)->flags & ~ir_inst(module, load)->flags & IR_RELAXED;
    if (value && !less_precise && ir_type_of(module, value) == ir_type_of(module, load)) {
        ir_inst_discard(module, load);
        return value;
    }
    memory->recent[pointer % MEMORY_RECENT_COUNT] = memory->last_read[region] = memory->any_read =
        load;
    return ir_insert(&memory->emitter->builder, load);
}

void memory_store(struct memory *memory, ir_ref store)
{
    struct ir_module *module = module_of(memory);
    ir_ref pointer = ir_operand(module, store, 0), root = pointer_root(module, pointer);
    if (insert_if_fixed(memory, store, root))
        return;
    unsigned region = regions_of(&memory->regions, root);
    ir_ref earlier = recent_access(memory, pointer);
    if (is_local_variable(module, root) &&
        known_value(memory, earlier, region) == ir_operand(module, store, 1)) {
        ir_inst_discard(module, store);
        return;
    }
    /* Through an untyped pointer, the earlier store may have been the wider. */
    if (ir_op(module, earlier) == OpStore &&
        ir_inst(module, earlier)->node == emitter_block(memory->emitter) &&
        earlier > last_aliasing(memory->last_read, memory->any_read, region) &&
        ir_op(module, ir_type_of(module, pointer)) == OpTypePointer)
        ir_remove(&memory->emitter->builder, earlier);
    memory->recent[pointer % MEMORY_RECENT_COUNT] = memory->last_write[region] = memory->any_write =
        store;
    ir_insert(&memory->emitter->builder, store);
}
