#include "compiler/opt/walk/type_facts.h"

enum { MAX_SLOTS = 128, MAX_LEGALIZED_SLOTS = 4096, MAX_TYPE_DEPTH = 12 };

static const struct type_fact number = {.slot_count = 1, .fits_phi = true, .fits_slot = true};

void type_facts_init(struct type_facts *types, const struct simplifier *simplifier, bool legalizes)
{
    const struct ir_module *module = simplifier->module;
    *types = (struct type_facts){
        simplifier, legalizes,
        job_scratch_zeroed(module->job, module->inst_count * sizeof *types->by_type)};
}

/* Without the capability for arithmetic, a narrow number can only be loaded, converted and stored.
 */
static struct type_fact scalar_facts(const struct type_facts *types, ir_ref type)
{
    const struct simplifier *simplifier = types->simplifier;
    const struct ir_module *module = simplifier->module;
    unsigned width = ir_scalar_width(module, type);
    unsigned usable_widths = simplifier->integer_widths;
    if (ir_op(module, type) == OpTypeFloat) /* Another encoding has a capability of its own. */
        usable_widths = ir_operand_count(module, type) > 1 ? width : simplifier->float_widths;
    return width & (8 | 16) & ~usable_widths ? (struct type_fact){0} : number;
}

static struct type_fact handle_facts(const struct type_facts *types, bool splits)
{
    return (struct type_fact){.slot_count = splits || types->legalizes,
                              .has_handle = true,
                              .fits_slot = types->legalizes};
}

static struct type_fact aggregate_facts(struct type_facts *types, ir_ref type, unsigned depth)
{
    const struct ir_module *module = types->simplifier->module;
    bool is_array = ir_op(module, type) == OpTypeArray, splits = true;
    struct type_fact facts = {.height = 1, .fits_phi = true, .fits_slot = true};
    uint64_t slot_count = 0;
    for (uint32_t i = 0; i < (is_array ? 1 : ir_operand_count(module, type)); i++) {
        struct type_fact member = type_facts_find(types, ir_operand(module, type, i), depth + 1);
        facts.fits_phi &= member.fits_phi;
        facts.fits_slot &= member.fits_slot;
        facts.has_handle |= member.has_handle;
        facts.height = member.height >= facts.height ? member.height + 1 : facts.height;
        splits &= member.slot_count != 0;
        slot_count += member.slot_count;
    }
    slot_count *= is_array ? ir_member_count(module, type) : 1;
    uint64_t max_slots = types->legalizes && facts.has_handle ? MAX_LEGALIZED_SLOTS : MAX_SLOTS;
    if (splits && slot_count <= max_slots && facts.height <= MAX_TYPE_DEPTH)
        facts.slot_count = (uint16_t)slot_count;
    else
        facts.height = 0;
    return facts;
}

static struct type_fact work_out(struct type_facts *types, ir_ref type, unsigned depth)
{
    const struct ir_module *module = types->simplifier->module;
    job_check_stack(module->job);
    if (depth > MAX_TYPE_DEPTH)
        return (struct type_fact){0};
    switch (ir_op(module, type)) {
    case OpTypeBool:
        return number;
    case OpTypeInt:
    case OpTypeFloat:
        return scalar_facts(types, type);
    case OpTypeVector:
    case OpTypeMatrix:
        return type_facts_find(types, ir_operand(module, type, 0), depth + 1).fits_phi
                   ? number
                   : (struct type_fact){0};
    case OpTypePointer:
        return ir_pointer_storage(module, type) == SpvStorageClassPhysicalStorageBuffer
                   ? number
                   : handle_facts(types, true);
    case OpTypeImage:
    case OpTypeSampler:
    case OpTypeSampledImage:
    case OpTypeAccelerationStructureKHR:
        return handle_facts(types, false);
    case OpTypeCooperativeMatrixKHR:
    case OpTypeCooperativeMatrixNV:
        return (struct type_fact){.fits_phi = true, .fits_slot = true};
    case OpTypeStruct:
    case OpTypeArray:
        return aggregate_facts(types, type, depth);
    default:
        return (struct type_fact){0};
    }
}

struct type_fact type_facts_find(struct type_facts *types, ir_ref type, unsigned depth)
{
    if (!types->by_type[type].is_known) {
        types->by_type[type] = work_out(types, type, depth);
        types->by_type[type].is_known = true;
    }
    return types->by_type[type];
}
