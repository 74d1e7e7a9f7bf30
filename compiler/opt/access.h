/* What the optimizer may assume of an access to memory. */
#ifndef COMPILER_OPT_ACCESS_H
#define COMPILER_OPT_ACCESS_H

#include "compiler/ir/types.h"

/* The variable that a pointer leads into, or else the pointer that it was derived from. */
static inline ir_ref pointer_root(const struct ir_module *module, ir_ref pointer)
{
    enum { MAX_STEPS = 16 };
    for (unsigned i = 0; i < MAX_STEPS && ir_has_trait(module, pointer, OP_ACCESS_CHAIN); i++)
        pointer = ir_operand(module, pointer, 0);
    return pointer;
}

/* A variable that only its own invocation sees, and that nothing else aliases. */
static inline bool is_local_variable(const struct ir_module *module, ir_ref ref)
{
    if (ir_op(module, ref) != OpVariable || ir_inst(module, ref)->flags & IR_VOLATILE)
        return false;
    uint32_t storage = ir_operand(module, ref, 0);
    return storage == SpvStorageClassFunction || storage == SpvStorageClassPrivate;
}

/* Whether an OpLoad or OpStore has a memory operand that is more than a hint. */
static inline bool access_is_ordered(const struct ir_module *module, ir_ref access)
{
    uint32_t index = ir_op(module, access) == OpStore ? 2 : 1;
    return ir_operand_count(module, access) > index &&
           ir_operand(module, access, index) &
               ~(uint32_t)(SpvMemoryAccessAlignedMask | SpvMemoryAccessNontemporalMask);
}

/* Whether memory behind `root` may be Volatile or Coherent, given that some global is. */
bool root_may_be_volatile(const struct ir_module *module, ir_ref root);

/* Whether it must happen just as it is written. */
static inline bool access_is_volatile(const struct ir_module *module, ir_ref access, ir_ref root,
                                      bool any_volatile_global)
{
    return access_is_ordered(module, access) ||
           ((any_volatile_global || ir_inst(module, root)->flags & IR_VOLATILE) &&
            root_may_be_volatile(module, root));
}

/* Whether its image is Volatile or Coherent, or it has an image operand that does more than say
 * which texels to read, and as what. */
bool image_access_is_ordered(const struct ir_module *module, ir_ref access);

/* Whether an OpImageRead or an OpImageSparseRead has to stay although nothing uses it. */
bool image_read_may_be_volatile(const struct ir_module *module, ir_ref read);

/* The traits of an instruction, given its extended set and its operands. */
static always_inline unsigned inst_traits(const struct ir_module *module, ir_ref ref)
{
    const struct ir_inst *inst = ir_inst(module, ref);
    if (inst->flags & IR_GLSL)
        return op_glsl_traits(ir_operand(module, ref, 1));
    unsigned traits = op_traits[inst->op];
    return unlikely(traits & OP_TAKES_IMAGE) && image_access_is_ordered(module, ref)
               ? OP_TAKES_IMAGE
               : traits;
}

#endif
