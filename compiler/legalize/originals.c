/* Interpolation needs a pointer to an input, and an image atomic one to the image's binding, but
 * front ends give them a copy. So for a while they take the copy's value, which the optimizer can
 * follow, and then the pointer that this turns out to be loaded from. */
#include <spirv/unified1/GLSL.std.450.h>

#include "compiler/legalize/legalizer.h"
#include "compiler/opt/paths.h"
#include "compiler/opt/reshape.h"

enum { INTERPOLANT = 2, MAX_PIECES = 64 };

int original_operand(const struct ir_module *module, ir_ref ref)
{
    if (ir_op(module, ref) == OpImageTexelPointer)
        return 0;
    if (!(ir_inst(module, ref)->flags & IR_GLSL) || ir_operand_count(module, ref) <= INTERPOLANT)
        return -1;
    uint32_t number = ir_operand(module, ref, 1);
    return number >= GLSLstd450InterpolateAtCentroid && number <= GLSLstd450InterpolateAtOffset
               ? INTERPOLANT
               : -1;
}

void load_copied_originals(const struct legalizer *legalizer)
{
    struct ir_module *module = legalizer->module;
    ir_for_each_block(module, IR_FUNCTIONS, block) {
        ir_for_each_inst(module, block, ref) {
            int index = original_operand(module, ref);
            ir_ref pointer = index < 0 ? 0 : ir_operand(module, ref, (uint32_t)index);
            uint32_t storage = ir_pointer_storage(module, ir_type_of(module, pointer));
            if ((storage != SpvStorageClassFunction && storage != SpvStorageClassPrivate) ||
                !variable_type(module, pointer))
                continue;
            struct ir_builder builder = ir_builder_at(module, ir_before_inst(module, ref));
            ir_ref value =
                ir_build(&builder, OpLoad, variable_type(module, pointer), IR_OPERANDS(pointer));
            ir_operands(module, ref)[index] = value;
        }
    }
}

static bool is_loaded_from(const struct ir_module *module, ir_ref value, uint32_t storage,
                           struct path *out)
{
    return path_of_value(module, value, out) && ir_operand(module, out->variable, 0) == storage &&
           path_type(module, out);
}

static bool only_moves_components(unsigned op)
{
    return op == OpCompositeExtract || op == OpCompositeInsert || op == OpCompositeConstruct ||
           op == OpVectorShuffle || op == OpCopyObject;
}

struct interpolation {
    struct ir_builder builder;
    ir_ref inst;
    int spare_pieces;
};

/* A swizzle of inputs is interpolated as that swizzle of the interpolated inputs. With
 * `builds` false this only finds out whether it can be. Returns 0 if not. */
static ir_ref interpolate(struct interpolation *interpolation, ir_ref value, bool builds)
{
    struct ir_module *module = interpolation->builder.module;
    ir_ref type = ir_type_of(module, value);
    struct path path;
    job_check_stack(module->job);
    if (--interpolation->spare_pieces < 0 ||
        ir_op(module, ir_component_type(module, type)) != OpTypeFloat)
        return 0;
    if (ir_has_trait(module, value, OP_CONSTANT) || ir_op(module, value) == OpUndef)
        return value;
    bool is_input = is_loaded_from(module, value, SpvStorageClassInput, &path) &&
                    path_type(module, &path) == type;
    if (!is_input && !only_moves_components(ir_op(module, value)))
        return 0;

    ir_ref result = builds ? ir_inst_clone(module, is_input ? interpolation->inst : value) : value;
    if (is_input && builds) {
        ir_ref pointer = path_build_pointer(&interpolation->builder, &path);
        ir_inst(module, result)->type = type;
        ir_operands(module, result)[INTERPOLANT] = pointer;
    } else if (!is_input) {
        ir_for_each_ref(module, value, index) {
            ir_ref piece = interpolate(interpolation, ir_operand(module, value, index), builds);
            if (!piece)
                return 0;
            if (builds)
                ir_operands(module, result)[index] = piece;
        }
    }
    return builds ? ir_insert(&interpolation->builder, result) : result;
}

static bool restore_interpolant(struct ir_builder builder, ir_ref ref)
{
    ir_ref value = ir_operand(builder.module, ref, INTERPOLANT);
    struct interpolation trial = {builder, ref, MAX_PIECES}, real = trial;
    if (!interpolate(&trial, value, false))
        return false;
    replace_with_copy(builder.module, ref, interpolate(&real, value, true));
    return true;
}

static bool restore_image(struct ir_builder builder, ir_ref ref)
{
    struct ir_module *module = builder.module;
    struct path path;
    if (!is_loaded_from(module, ir_operand(module, ref, 0), SpvStorageClassUniformConstant, &path))
        return false;
    ir_ref pointer = path_build_pointer(&builder, &path);
    ir_operands(module, ref)[0] = pointer;
    return true;
}

bool restore_originals(const struct legalizer *legalizer)
{
    struct ir_module *module = legalizer->module;
    bool changed = false;
    for_each_fault(legalizer, FAULT_ORIGINAL, ref) {
        struct ir_builder builder = ir_builder_at(module, ir_before_inst(module, ref));
        changed |= ir_op(module, ref) == OpImageTexelPointer ? restore_image(builder, ref)
                                                             : restore_interpolant(builder, ref);
    }
    return changed;
}
