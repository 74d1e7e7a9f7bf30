/* HLSL treats resources as values, so its front ends emit SPIR-V that keeps them in variables and
 * structs, which Vulkan forbids. Inlining and promotion remove most of that. What is left is a list
 * of faults, and each remedy for one gives the optimizer more to go on from. */
#ifndef COMPILER_LEGALIZE_LEGALIZE_H
#define COMPILER_LEGALIZE_LEGALIZE_H

#include "compiler/opt/walk/walk.h"
#include "shaderd/compile.h"

enum { LEGALIZE_FLAGS = SHADERD_LEGALIZE | SHADERD_SPLIT_BINDINGS };

/* Optimizes with the policy's passes and those that legality depends on. Fails the job if the
 * module cannot become legal. */
void legalize(struct ir_module *module, struct walk_policy policy, uint32_t flags);

#endif
