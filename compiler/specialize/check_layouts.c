/* Offsets, strides and locations were chosen for an array's default length, so a longer one may
 * overlap what follows it. Sizes here may be too large, which only costs a needless stand-in. */
#include "compiler/ir/decorations.h"
#include "compiler/job/sort.h"
#include "compiler/specialize/keeper.h"

/* Both stop growing here, so that a product of two cannot overflow. */
#define SIZE_LIMIT UINT32_MAX

struct type_size {
    uint32_t bytes; /* Up to the end of its last specialized array. */
    uint32_t locations;
};

/* A member of a struct, or a variable of an interface. */
struct extent {
    uint64_t start, size;
    ir_ref type;
};

struct checker {
    struct keeper *keeper;
    struct ir_module *module;
    struct type_size *sizes; /* By type. */
    VECTOR(struct extent) extents;
};

static uint32_t limited(uint64_t size)
{
    return size < SIZE_LIMIT ? (uint32_t)size : SIZE_LIMIT;
}

static void add_extent(struct checker *checker, uint64_t start, uint64_t size, ir_ref type)
{
    *vector_push(checker->module->job, &checker->extents) = (struct extent){start, size, type};
}

static int compare_extents(const void *first, const void *second)
{
    const struct extent *a = first, *b = second;
    return (a->start > b->start) - (a->start < b->start);
}

/* Takes the extents that were added, and returns where the last ends. */
static uint32_t reopen_overlapping(struct checker *checker)
{
    struct extent *extents = checker->extents.items;
    size_t count = checker->extents.count;
    uint64_t end = 0, next_start = UINT64_MAX;
    job_sort(checker->module->job, extents, count, sizeof *extents, compare_extents);
    for (size_t i = count; i-- > 0;) {
        if (i + 1 < count && extents[i + 1].start != extents[i].start)
            next_start = extents[i + 1].start;
        uint64_t own_end = extents[i].start + extents[i].size;
        if (own_end > next_start)
            keeper_reopen_type(checker->keeper, extents[i].type);
        end = own_end > end ? own_end : end;
    }
    checker->extents.count = 0;
    return limited(end);
}

static void add_members(struct checker *checker, ir_ref type, SpvDecoration placed_by)
{
    const struct ir_module *module = checker->module;
    ir_for_each_decoration(module, type, ref) {
        const uint32_t *operands = ir_operands(module, ref);
        if (ir_op(module, ref) != OpMemberDecorate || ir_operand_count(module, ref) != 3 ||
            operands[1] != placed_by)
            continue;
        ir_ref member = ir_member_type(module, type, operands[0]);
        struct type_size size = checker->sizes[member];
        add_extent(checker, operands[2],
                   placed_by == SpvDecorationOffset ? size.bytes : size.locations, member);
    }
}

static uint32_t count_locations(const struct checker *checker, ir_ref type)
{
    const struct ir_module *module = checker->module;
    uint64_t count = 0;
    switch (ir_op(module, type)) {
    case OpTypeStruct:
        for (uint32_t i = 0; i < ir_operand_count(module, type); i++)
            count += checker->sizes[ir_operand(module, type, i)].locations;
        return limited(count);
    case OpTypeArray:
    case OpTypeMatrix:
        return limited((uint64_t)ir_member_count(module, type) *
                       checker->sizes[ir_operand(module, type, 0)].locations);
    default:
        return 1 + (ir_vector_size(module, type) > 2 &&
                    ir_scalar_width(module, ir_component_type(module, type)) == 64);
    }
}

static uint32_t check_bytes(struct checker *checker, ir_ref type)
{
    const struct ir_module *module = checker->module;
    if (ir_op(module, type) == OpTypeStruct) {
        add_members(checker, type, SpvDecorationOffset);
        return reopen_overlapping(checker);
    }
    uint32_t stride;
    if (!ir_decoration_value(module, type, SpvDecorationArrayStride, &stride))
        return 0;
    ir_ref element = ir_member_type(module, type, 0);
    if (checker->sizes[element].bytes > stride)
        keeper_reopen_type(checker->keeper, element);
    return limited((uint64_t)ir_member_count(module, type) * stride);
}

/* Other built-in arrays have a length that Vulkan or an execution mode fixes. */
static bool has_any_length(uint32_t built_in)
{
    return built_in == SpvBuiltInClipDistance || built_in == SpvBuiltInCullDistance;
}

static void check_interface(struct checker *checker, SpvStorageClass storage)
{
    const struct ir_module *module = checker->module;
    ir_for_each_inst(module, IR_GLOBALS, ref) {
        if (ir_op(module, ref) != OpVariable || ir_operand(module, ref, 0) != storage)
            continue;
        ir_ref type = ir_pointee_type(module, ir_type_of(module, ref));
        uint32_t number;
        if (ir_decoration_value(module, ref, SpvDecorationLocation, &number))
            add_extent(checker, number, checker->sizes[type].locations, type);
        else if (ir_decoration_value(module, ref, SpvDecorationBuiltIn, &number) &&
                 !has_any_length(number))
            keeper_reopen_type(checker->keeper, type);
    }
    /* A block's members may have locations of their own. */
    ir_for_each_inst(module, IR_GLOBALS, ref)
        if (ir_op(module, ref) == OpTypeStruct)
            add_members(checker, ref, SpvDecorationLocation);
    reopen_overlapping(checker);
}

void keeper_check_layouts(struct keeper *keeper)
{
    struct ir_module *module = keeper->module;
    struct checker checker = {
        .keeper = keeper,
        .module = module,
        .sizes = job_scratch_zeroed(module->job, module->inst_count * sizeof *checker.sizes),
    };
    ir_for_each_inst(module, IR_GLOBALS, ref) {
        if (ir_type_of(module, ref))
            continue;
        checker.sizes[ref].locations = count_locations(&checker, ref);
        if (type_is_specialized(keeper, ref))
            checker.sizes[ref].bytes = check_bytes(&checker, ref);
    }
    check_interface(&checker, SpvStorageClassInput);
    check_interface(&checker, SpvStorageClassOutput);
}
