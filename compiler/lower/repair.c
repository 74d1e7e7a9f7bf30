/* A value reaches a use in another block by a store after its definition and a load before the use.
 * Pointers and handles, which no variable may hold, are computed again from their operands. That
 * gives the same value: in SSA form an operand cannot change between a definition and its use. */
#include "compiler/lower/repair.h"

#include "compiler/ir/flow.h"
#include "compiler/ir/types.h"

enum { MAX_RECOMPUTED_DEPTH = 512, RECOMPUTED_WORDS_PER_INST = 64 };

struct carried_value {
    ir_ref variable;
    ir_ref copy; /* The latest, which serves the rest of its block. */
};

struct repair {
    struct locals *locals;
    struct ir_module *module;
    enum lower_uses which;
    struct ir_builder builder; /* Before the use. */
    struct carried_value *values;
    const uint32_t *old_operands; /* The pool as it was, before any copy took a value's place. */
    ir_ref *last_phis;            /* By block, once asked for. */
    int64_t spare_words;
};

static bool reaches(const struct ir_module *module, ir_node_ref home, ir_node_ref block)
{
    if (ir_block_is_reachable(module, block))
        return ir_block_dominates(module, home, block);
    return ir_node(module, home)->block.order < ir_node(module, block)->block.order;
}

static bool is_repeatable(const struct ir_module *module, ir_ref value)
{
    enum { TILE_ATTACHMENT_QCOM = 4491 }; /* Older SPIRV-Headers lack this storage class. */
    if (ir_op(module, value) == OpLoad) {
        ir_ref pointer = ir_operand(module, value, 0);
        uint32_t storage = ir_pointer_storage(module, ir_type_of(module, pointer));
        return storage == SpvStorageClassUniformConstant || storage == TILE_ATTACHMENT_QCOM;
    }
    return ir_has_trait(module, value, OP_PURE) || ir_op(module, value) == OpSampledImage;
}

/* A logical pointer that went through a variable could no longer be used for everything. */
static bool should_recompute(struct repair *repair, ir_ref value)
{
    uint32_t storage = ir_pointer_storage(repair->module, ir_type_of(repair->module, value));
    bool is_logical_pointer =
        storage != SpvStorageClassMax && storage != SpvStorageClassPhysicalStorageBuffer;
    return is_repeatable(repair->module, value) &&
           (is_logical_pointer || ir_op(repair->module, value) == OpUndef ||
            !locals_can_hold(repair->locals, value));
}

static ir_ref value_here(struct repair *repair, ir_ref value, unsigned depth);

static void repair_operands(struct repair *repair, ir_ref user, unsigned depth)
{
    ir_for_each_ref(repair->module, user, i) {
        ir_ref value = value_here(repair, ir_operand(repair->module, user, i), depth);
        ir_operands(repair->module, user)[i] = value;
    }
}

static ir_ref recompute(struct repair *repair, ir_ref value, unsigned depth)
{
    job_check_stack(repair->module->job);
    struct ir_module *module = repair->module;
    repair->spare_words -= 1 + ir_operand_count(module, value);
    if (depth > MAX_RECOMPUTED_DEPTH || repair->spare_words < 0)
        job_fail(module->job, SHADERD_LIMIT_EXCEEDED,
                 "lowering would repeat chains of pointers or handles past the limit");
    ir_ref copy = ir_inst_clone(module, value);
    memcpy(ir_operands(module, copy), repair->old_operands + ir_inst(module, value)->first_operand,
           ir_operand_count(module, value) * sizeof(uint32_t));
    repair_operands(repair, copy, depth + 1);
    return ir_insert(&repair->builder, copy);
}

static struct ir_cursor after_definition(struct repair *repair, ir_ref value)
{
    const struct ir_module *module = repair->module;
    ir_node_ref block = ir_inst(module, value)->node;
    if (ir_op(module, value) != OpPhi)
        return ir_after_inst(module, value);
    if (!repair->last_phis[block])
        repair->last_phis[block] = ir_after_phis(module, block).after;
    return ir_after_inst(module, repair->last_phis[block]);
}

static ir_ref reload(struct repair *repair, ir_ref value)
{
    ir_ref *variable = &repair->values[value].variable;
    if (!*variable) {
        *variable = locals_add(repair->locals, value);
        struct ir_builder builder = ir_builder_at(repair->module, after_definition(repair, value));
        locals_store(&builder, *variable, value);
    }
    return locals_load(&repair->builder, *variable, value);
}

static ir_ref value_here(struct repair *repair, ir_ref value, unsigned depth)
{
    const struct ir_module *module = repair->module;
    ir_node_ref home = ir_inst(module, value)->node, block = repair->builder.cursor.node;
    if (home == block || ir_node(module, home)->kind != IR_BLOCK)
        return value;
    uint32_t order = ir_node(module, home)->block.order;
    if (order >= module->block_count || module->blocks[order] != home)
        ir_fail_on_dangling_use(module);
    bool is_visible = reaches(module, home, block);
    if (is_visible && repair->which == LOWER_UNDOMINATED_USES &&
        ir_op(module, value) != OpSampledImage)
        return value;

    ir_ref *copy = &repair->values[value].copy;
    if (ir_inst(module, *copy)->node == block)
        return *copy;
    if (should_recompute(repair, value))
        return *copy = recompute(repair, value, depth);
    if (locals_can_hold(repair->locals, value) || ir_op(module, value) == OpPhi)
        return *copy = reload(repair, value);
    if (!is_visible)
        job_fail(module->job, SHADERD_INVALID_OPTIONS,
                 "cannot lower this module: no variable may hold the result of its %s",
                 grammar_instruction_name(GRAMMAR_CORE, ir_op(module, value)));
    return value;
}

static void repair_block(struct repair *repair, ir_node_ref block)
{
    const struct ir_module *module = repair->module;
    ir_for_each_inst(module, block, ref) {
        repair->builder.cursor = ir_before_inst(module, ref);
        if (ir_op(module, ref) != OpPhi)
            repair_operands(repair, ref, 0);
    }
    /* The condition or the selector of what follows. */
    repair->builder.cursor = ir_after_block(module, block);
    repair_operands(repair, ir_node(module, ir_node(module, block)->next)->first, 0);
}

static void repair_phis(struct repair *repair, ir_node_ref block)
{
    const struct ir_module *module = repair->module;
    ir_for_each_phi(module, block, phi) {
        for (uint32_t i = 0; i < ir_operand_count(module, phi); i++) {
            repair->builder.cursor =
                lower_block_exit(module, ir_block_predecessors(module, block)[i]);
            ir_ref value = value_here(repair, ir_operand(module, phi, i), 0);
            ir_operands(module, phi)[i] = value;
        }
    }
}

void lower_uses(struct locals *locals, enum lower_uses which)
{
    struct ir_module *module = locals->module;
    ir_require_dominance(module);
    size_t pool_bytes = module->operand_count * sizeof(uint32_t);
    struct repair repair = {
        .locals = locals,
        .module = module,
        .which = which,
        .builder.module = module,
        .values = job_scratch_zeroed(module->job, module->inst_count * sizeof *repair.values),
        .old_operands = memcpy(job_scratch(module->job, pool_bytes), module->operands, pool_bytes),
        .last_phis = job_scratch_zeroed(module->job, module->node_count * sizeof(ir_ref)),
        .spare_words = (int64_t)module->inst_count * RECOMPUTED_WORDS_PER_INST,
    };
    ir_for_each_function(module, function) {
        locals->function = function;
        ir_for_each_block(module, function, block)
            repair_block(&repair, block);
        /* Last, since the copies for these stand at the ends of blocks. */
        ir_for_each_block(module, function, block)
            repair_phis(&repair, block);
    }
}

void lower_check_nesting(const struct ir_module *module)
{
    uint16_t *depths = job_scratch_zeroed(module->job, module->node_count * sizeof *depths);
    ir_for_each_node(module, IR_FUNCTIONS, ref) {
        const struct ir_node *node = ir_node(module, ref);
        depths[ref] = depths[node->parent] + (node->kind >= IR_IF && node->kind <= IR_SWITCH);
        if (depths[ref] > IR_MAX_NESTING)
            job_fail(module->job, SHADERD_LIMIT_EXCEEDED,
                     "lowered, control flow would be nested deeper than the limit of %d",
                     IR_MAX_NESTING);
    }
}
