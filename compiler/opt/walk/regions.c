#include "compiler/opt/walk/regions.h"

#include "compiler/ir/decorations.h"
#include "compiler/ir/types.h"

enum qualifier {
    RESTRICT = 1 << 0,
    NON_WRITABLE = 1 << 1,
    ALIASED = 1 << 2,
    BLOCK = 1 << 3,
    MEMBERS_SEEN = 1 << 6,
    TYPE_SEEN = 1 << 7, /* Also tells the entry from a region. */
};

void regions_init(struct regions *regions, const struct ir_module *module, bool inputs_change)
{
    *regions =
        (struct regions){module, inputs_change, job_scratch_zeroed(module->job, module->inst_count),
                         module->inst_count};
}

static unsigned qualifier_of(uint32_t decoration)
{
    switch (decoration) {
    case SpvDecorationRestrict:
        return RESTRICT;
    case SpvDecorationNonWritable:
        return NON_WRITABLE;
    case SpvDecorationAliased:
        return ALIASED;
    case SpvDecorationBlock:
        return BLOCK;
    default:
        return 0;
    }
}

static unsigned own_qualifiers(const struct ir_module *module, ir_ref target)
{
    unsigned found = 0;
    ir_for_each_decoration(module, target, ref)
        if (ir_op(module, ref) == OpDecorate)
            found |= qualifier_of(ir_operand(module, ref, 0));
    return found;
}

/* Those that all its members have. */
static unsigned member_qualifiers(const struct ir_module *module, ir_ref type)
{
    uint32_t count = ir_operand_count(module, type);
    uint8_t *members = job_scratch_zeroed(module->job, count);
    ir_for_each_decoration(module, type, ref)
        if (ir_op(module, ref) == OpMemberDecorate && ir_operand(module, ref, 0) < count)
            members[ir_operand(module, ref, 0)] |= qualifier_of(ir_operand(module, ref, 1));
    unsigned shared = RESTRICT | NON_WRITABLE;
    for (uint32_t i = 0; i < count; i++)
        shared &= members[i];
    return shared;
}

static unsigned qualifiers(struct regions *regions, ir_ref variable)
{
    const struct ir_module *module = regions->module;
    ir_ref type = ir_pointee_type(module, ir_type_of(module, variable));
    if (ir_op(module, type) == OpTypeArray || ir_op(module, type) == OpTypeRuntimeArray)
        type = ir_operand(module, type, 0);
    if (ir_op(module, type) != OpTypeStruct)
        return own_qualifiers(module, variable);
    uint8_t *known = &regions->known[type];
    if (!*known)
        *known = (uint8_t)(own_qualifiers(module, type) | TYPE_SEEN);
    /* Only a storage buffer's members matter, and a uniform block's may be many. */
    bool is_uniform_block =
        *known & BLOCK && ir_operand(module, variable, 0) == SpvStorageClassUniform;
    if (!is_uniform_block && !(*known & MEMBERS_SEEN))
        *known |= member_qualifiers(module, type) | MEMBERS_SEEN;
    return own_qualifiers(module, variable) | *known;
}

static unsigned own_region(ir_ref variable)
{
    return variable % OWN_REGION_COUNT;
}

/* GLSL lets buffers overlap unless they are `restrict`, and glslang does not mark them Aliased. So
 * NonWritable alone does not make a buffer constant. */
static unsigned buffer_region(ir_ref variable, unsigned found)
{
    if (!(found & RESTRICT) || found & ALIASED)
        return REGION_SHARED;
    return found & NON_WRITABLE ? REGION_READ_ONLY : own_region(variable);
}

static unsigned variable_region(struct regions *regions, ir_ref variable, uint32_t storage)
{
    unsigned found;
    switch (storage) {
    case SpvStorageClassFunction:
    case SpvStorageClassPrivate:
    case SpvStorageClassOutput:
        return own_region(variable);
    case SpvStorageClassWorkgroup: /* Its blocks all begin at one address. */
        return qualifiers(regions, variable) & (BLOCK | ALIASED) ? REGION_SHARED
                                                                 : own_region(variable);
    case SpvStorageClassUniform:
        found = qualifiers(regions, variable);
        return found & BLOCK ? REGION_READ_ONLY : buffer_region(variable, found);
    case SpvStorageClassStorageBuffer:
        return buffer_region(variable, qualifiers(regions, variable));
    default:
        return REGION_SHARED;
    }
}

static unsigned work_out(struct regions *regions, ir_ref root)
{
    const struct ir_module *module = regions->module;
    uint32_t storage = ir_pointer_storage(module, ir_type_of(module, root));
    switch (storage) {
    case SpvStorageClassUniformConstant:
    case SpvStorageClassPushConstant:
        return REGION_READ_ONLY;
    case SpvStorageClassInput:
        return regions->inputs_change ? REGION_SHARED : REGION_READ_ONLY;
    case SpvStorageClassPhysicalStorageBuffer:
        return REGION_SHARED;
    default:
        return ir_op(module, root) == OpVariable ? variable_region(regions, root, storage)
                                                 : REGION_UNKNOWN;
    }
}

unsigned regions_find(struct regions *regions, ir_ref root)
{
    unsigned region = work_out(regions, root);
    if (root < regions->known_count && ir_op(regions->module, root) == OpVariable)
        regions->known[root] = (uint8_t)(region + 1);
    return region;
}
