/* Keeps a module valid once more of it is constant.
 *
 * SPIR-V has rules for constants that specialization constants and computed values escape: an array
 * may not have the length 0, nor a cluster the size 3. Shaders rely on that for features that are
 * switched off. Where a new constant would break a rule, it gets a stand-in: an OpSpecConstant of
 * the same value with no SpecId. The driver then sees what it would have seen without us. */
#ifndef COMPILER_SPECIALIZE_STAND_INS_H
#define COMPILER_SPECIALIZE_STAND_INS_H

#include "compiler/ir/ir.h"

/* Comes after specializing or optimizing, when the code that could never run is gone. */
void opt_keep_constants_valid(struct ir_module *module, bool has_specialized);

#endif
