/* The operands of an OpEntryPoint, and its stage. */
#ifndef COMPILER_IR_ENTRY_POINTS_H
#define COMPILER_IR_ENTRY_POINTS_H

#include "compiler/ir/ir.h"
#include "formats/stages.h"

enum { IR_ENTRY_MODEL, IR_ENTRY_FUNCTION, IR_ENTRY_NAME, IR_ENTRY_FIRST_INTERFACE };

#define ir_for_each_entry_point(module, ref)                                                       \
    ir_for_each_inst(module, IR_ENTRY_POINTS, ref)                                                 \
        if ((module)->insts[ref].op == OpEntryPoint)

static inline const char *ir_entry_name(const struct ir_module *module, ir_ref entry_point)
{
    return ir_string(module, ir_operand(module, entry_point, IR_ENTRY_NAME), 0);
}

/* SHADERD_STAGE_ANY for an execution model that Vulkan has no stage for. */
static inline shaderd_stage ir_entry_stage(const struct ir_module *module, ir_ref entry_point)
{
    switch (ir_operand(module, entry_point, IR_ENTRY_MODEL)) {
        /* clang-format off */
    case SpvExecutionModelVertex:                 return SHADERD_STAGE_VERTEX;
    case SpvExecutionModelTessellationControl:    return SHADERD_STAGE_TESS_CONTROL;
    case SpvExecutionModelTessellationEvaluation: return SHADERD_STAGE_TESS_EVALUATION;
    case SpvExecutionModelGeometry:               return SHADERD_STAGE_GEOMETRY;
    case SpvExecutionModelFragment:               return SHADERD_STAGE_FRAGMENT;
    case SpvExecutionModelGLCompute:              return SHADERD_STAGE_COMPUTE;
    case SpvExecutionModelTaskNV:                 return SHADERD_STAGE_TASK;
    case SpvExecutionModelTaskEXT:                return SHADERD_STAGE_TASK;
    case SpvExecutionModelMeshNV:                 return SHADERD_STAGE_MESH;
    case SpvExecutionModelMeshEXT:                return SHADERD_STAGE_MESH;
    case SpvExecutionModelRayGenerationKHR:       return SHADERD_STAGE_RAY_GENERATION;
    case SpvExecutionModelIntersectionKHR:        return SHADERD_STAGE_INTERSECTION;
    case SpvExecutionModelAnyHitKHR:              return SHADERD_STAGE_ANY_HIT;
    case SpvExecutionModelClosestHitKHR:          return SHADERD_STAGE_CLOSEST_HIT;
    case SpvExecutionModelMissKHR:                return SHADERD_STAGE_MISS;
    case SpvExecutionModelCallableKHR:            return SHADERD_STAGE_CALLABLE;
    default:                                      return SHADERD_STAGE_ANY;
        /* clang-format on */
    }
}

#endif
