/* Redundant loads and stores of what stays in memory.
 *
 * The copy's instructions are numbered in the order they are made, so an index serves as a time.
 * An earlier access still tells a pointer's value if it dominates and nothing that may alias was
 * written since. Whatever is not understood counts as a barrier, and so does a loop's header. */
#include "compiler/ir/decorations.h"
#include "compiler/opt/access.h"
#include "compiler/opt/walk/rebuild.h"

/* Accesses in different regions never alias. Variables that have a region may share it. */
enum region {
    OWN_REGION_COUNT = 29,
    REGION_SHARED = OWN_REGION_COUNT, /* Buffers, workgroup memory and the like. */
    REGION_UNKNOWN,                   /* May alias any region. */
    REGION_READ_ONLY,
    REGION_COUNT,
};

enum { RECENT_COUNT = 128 };

struct memory_state {
    ir_ref last_barrier;
    ir_ref last_write[REGION_COUNT], last_read[REGION_COUNT];
    ir_ref any_write, any_read;
    ir_ref recent[RECENT_COUNT]; /* By pointer, modulo the size: its last load or store. */
    uint8_t *regions;            /* By source variable: its region plus one, once known. */
};

void memory_init(struct rebuilder *rebuilder)
{
    struct job *job = rebuilder->module->job;
    rebuilder->memory = job_scratch_zeroed(job, sizeof *rebuilder->memory);
    rebuilder->memory->regions = job_scratch_zeroed(job, rebuilder->source_inst_count);
}

void memory_barrier(struct rebuilder *rebuilder)
{
    rebuilder->memory->last_barrier = (ir_ref)rebuilder->module->inst_count;
}

static bool is_uniform_block(const struct ir_module *module, ir_ref variable)
{
    ir_ref type = ir_pointee_type(module, ir_type_of(module, variable));
    if (ir_op(module, type) == OpTypeArray || ir_op(module, type) == OpTypeRuntimeArray)
        type = ir_operand(module, type, 0);
    return ir_find_decoration(module, type, SpvDecorationBlock);
}

static unsigned find_region(const struct rebuilder *rebuilder, ir_ref root)
{
    const struct ir_module *module = rebuilder->module;
    bool is_variable = ir_op(module, root) == OpVariable;
    switch (ir_pointer_storage(module, ir_type_of(module, root))) {
    case SpvStorageClassUniformConstant:
    case SpvStorageClassPushConstant:
        return REGION_READ_ONLY;
    case SpvStorageClassInput:
        return rebuilder->survey.inputs_change ? REGION_SHARED : REGION_READ_ONLY;
    case SpvStorageClassUniform:
        return is_variable && is_uniform_block(module, root) ? REGION_READ_ONLY : REGION_SHARED;
    case SpvStorageClassFunction:
    case SpvStorageClassPrivate:
    case SpvStorageClassOutput:
        return is_variable ? root % OWN_REGION_COUNT : REGION_UNKNOWN;
    default:
        return REGION_SHARED;
    }
}

static unsigned region_of(const struct rebuilder *rebuilder, ir_ref root)
{
    if (root >= rebuilder->source_inst_count)
        return find_region(rebuilder, root);
    uint8_t *known = &rebuilder->memory->regions[root];
    if (!*known)
        *known = (uint8_t)(find_region(rebuilder, root) + 1);
    return *known - 1u;
}

static ir_ref last_aliasing(const ir_ref by_region[], ir_ref any, unsigned region)
{
    if (region == REGION_UNKNOWN)
        return any;
    return by_region[region] > by_region[REGION_UNKNOWN] ? by_region[region]
                                                         : by_region[REGION_UNKNOWN];
}

/* The last access through this very pointer since the last barrier, or 0. */
static ir_ref recent_access(const struct rebuilder *rebuilder, ir_ref pointer)
{
    const struct memory_state *memory = rebuilder->memory;
    ir_ref access = memory->recent[pointer % RECENT_COUNT];
    return access >= memory->last_barrier && ir_operand(rebuilder->module, access, 0) == pointer
               ? access
               : 0;
}

static ir_ref known_value(const struct rebuilder *rebuilder, ir_ref access, unsigned region)
{
    const struct memory_state *memory = rebuilder->memory;
    const struct ir_module *module = rebuilder->module;
    if (!access || access < last_aliasing(memory->last_write, memory->any_write, region) ||
        !rebuild_is_available(rebuilder, access))
        return 0;
    ir_ref value = ir_op(module, access) == OpStore ? ir_operand(module, access, 1) : access;
    /* A conversion with FPRoundingMode may be used by stores alone. */
    return ir_inst(module, value)->flags & IR_OTHER_DECORATION ? 0 : value;
}

/* Inserts an access that must stay as it is, and returns whether it was one. */
static bool insert_if_fixed(struct rebuilder *rebuilder, ir_ref access, ir_ref root)
{
    const struct ir_module *module = rebuilder->module;
    if (likely(rebuilder->passes & SHADERD_PASS_MEMORY) &&
        !access_is_volatile(module, access, root, rebuilder->survey.any_volatile) &&
        !(ir_inst(module, access)->flags & IR_OTHER_DECORATION))
        return false;
    ir_insert(&rebuilder->builder, access);
    memory_barrier(rebuilder);
    return true;
}

ir_ref memory_load(struct rebuilder *rebuilder, ir_ref load)
{
    struct ir_module *module = rebuilder->module;
    struct memory_state *memory = rebuilder->memory;
    ir_ref pointer = ir_operand(module, load, 0), root = pointer_root(module, pointer);
    if (insert_if_fixed(rebuilder, load, root))
        return load;
    unsigned region = region_of(rebuilder, root);
    if (region == REGION_READ_ONLY)
        return numbering_insert(rebuilder, load);

    ir_ref earlier = recent_access(rebuilder, pointer);
    ir_ref value = known_value(rebuilder, earlier, region);
    bool less_precise =
        ir_inst(module, earlier)->flags & ~ir_inst(module, load)->flags & IR_RELAXED;
    if (value && !less_precise && ir_type_of(module, value) == ir_type_of(module, load)) {
        ir_inst_discard(module, load);
        return value;
    }
    memory->recent[pointer % RECENT_COUNT] = memory->last_read[region] = memory->any_read = load;
    return ir_insert(&rebuilder->builder, load);
}

void memory_store(struct rebuilder *rebuilder, ir_ref store)
{
    struct ir_module *module = rebuilder->module;
    struct memory_state *memory = rebuilder->memory;
    ir_ref pointer = ir_operand(module, store, 0), root = pointer_root(module, pointer);
    if (insert_if_fixed(rebuilder, store, root))
        return;
    unsigned region = region_of(rebuilder, root);
    ir_ref earlier = recent_access(rebuilder, pointer);
    if (is_local_variable(module, root) &&
        known_value(rebuilder, earlier, region) == ir_operand(module, store, 1)) {
        ir_inst_discard(module, store);
        return;
    }
    /* Through an untyped pointer, the earlier store may have been the wider. */
    if (ir_op(module, earlier) == OpStore &&
        ir_inst(module, earlier)->node == rebuilder->builder.cursor.node &&
        earlier > last_aliasing(memory->last_read, memory->any_read, region) &&
        ir_op(module, ir_type_of(module, pointer)) == OpTypePointer)
        ir_remove(&rebuilder->builder, earlier);
    memory->recent[pointer % RECENT_COUNT] = memory->last_write[region] = memory->any_write = store;
    ir_insert(&rebuilder->builder, store);
}
