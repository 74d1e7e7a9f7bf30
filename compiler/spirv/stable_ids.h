#ifndef COMPILER_SPIRV_STABLE_IDS_H
#define COMPILER_SPIRV_STABLE_IDS_H

#include "compiler/spirv/labels.h"

/* Given the dense ids of instructions and labels, which lie below *bound, returns for each a new
 * one that follows from what it names, in scratch memory, and raises *bound. 0 stays 0. */
const uint32_t *spirv_stable_ids(const struct ir_module *module, const uint32_t *ids,
                                 const struct label_plan *plans, uint32_t *bound);

#endif
