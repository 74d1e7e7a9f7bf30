/* Copies functions, lists and instructions, and hands each to the pass that deals with it. */
#include "compiler/opt/walk/rebuild.h"

#include "compiler/ir/decorations.h"
#include "compiler/opt/access.h"

/* Work is counted in instructions copied, slots saved and operands of phis. */
enum { BASE_WORK = 1 << 18, WORK_PER_INST = 16, BASE_UNROLLING = 8192 };

void rebuild_give_up(struct rebuilder *rebuilder)
{
    longjmp(rebuilder->give_up, 1);
}

ir_ref rebuild_global(struct rebuilder *rebuilder, ir_ref source)
{
    const struct ir_inst *inst = ir_inst(rebuilder->module, source);
    if (rebuilder->values[source] || (inst->node > IR_TRAILER && inst->op != OpFunction))
        rebuild_give_up(rebuilder);
    return rebuilder->values[source] = source;
}

static ir_ref keep_non_uniform(struct rebuilder *rebuilder, ir_ref value, ir_ref type)
{
    struct ir_module *module = rebuilder->module;
    if (ir_inst(module, value)->flags & IR_NON_UNIFORM || ir_has_trait(module, value, OP_CONSTANT))
        return value;
    /* A sampled image may not be copied. */
    ir_ref copy = ir_op(module, value) == OpSampledImage
                      ? ir_inst_clone(module, value)
                      : ir_inst_create(module, OpCopyObject, type, IR_OPERANDS(value));
    ir_insert(&rebuilder->builder, copy);
    ir_decorate(module, copy, SpvDecorationNonUniform);
    return copy;
}

void rebuild_replace(struct rebuilder *rebuilder, ir_ref source, ir_ref value)
{
    const struct ir_inst *inst = ir_inst(rebuilder->module, source);
    if (unlikely(inst->flags & IR_NON_UNIFORM))
        value = keep_non_uniform(rebuilder, value, inst->type);
    rebuilder->values[source] = value;
}

ir_ref rebuild_emit(struct rebuilder *rebuilder, ir_ref ref)
{
    struct ir_module *module = rebuilder->module;
    /* Such a decoration may change what it computes, as FPRoundingMode does. */
    if (unlikely(ir_inst(module, ref)->flags & IR_OTHER_DECORATION))
        return ir_insert(&rebuilder->builder, ref);
    ir_ref value = opt_simplify(&rebuilder->simplifier, ref);
    if (value == ref)
        return numbering_insert(rebuilder, ref);
    ir_inst_discard(module, ref);
    return value;
}

static ir_ref emit_for_simplifier(struct simplifier *simplifier, ir_ref ref)
{
    struct rebuilder *rebuilder = (struct rebuilder *)simplifier;
    rebuild_spend(rebuilder, 1);
    return rebuild_emit(rebuilder, ref);
}

/* Makes an operand again, if it comes from another block. */
static void localize_operand(struct rebuilder *rebuilder, ir_ref ref, uint32_t index)
{
    struct ir_module *module = rebuilder->module;
    if (ir_inst(module, ir_operand(module, ref, index))->node != rebuilder->builder.cursor.node) {
        ir_ref copy = ir_inst_clone(module, ir_operand(module, ref, index));
        ir_operands(module, ref)[index] = ir_insert(&rebuilder->builder, copy);
    }
}

/* Inlining and promotion can part an OpSampledImage from its users, which must share its block. */
static void localize_sampled_images(struct rebuilder *rebuilder, ir_ref ref)
{
    const struct ir_module *module = rebuilder->module;
    ir_for_each_ref(module, ref, index)
        if (ir_op(module, ir_operand(module, ref, index)) == OpSampledImage)
            localize_operand(rebuilder, ref, index);
}

/* Mesa 26.2 can crash on a select of access chains from outside its loop, as numbering makes. */
static void localize_selected_pointers(struct rebuilder *rebuilder, ir_ref select)
{
    struct ir_module *module = rebuilder->module;
    if (ir_operand(module, select, 1) == ir_operand(module, select, 2))
        return;
    for (uint32_t index = 1; index <= 2; index++)
        if (ir_has_trait(module, ir_operand(module, select, index), OP_ACCESS_CHAIN))
            localize_operand(rebuilder, select, index);
}

static void rebuild_load(struct rebuilder *rebuilder, ir_ref source)
{
    if (rebuilder->values[ir_operand(rebuilder->module, source, 0)] & PLACE_TAG)
        ssa_load(rebuilder, source);
    else
        rebuild_replace(rebuilder, source, memory_load(rebuilder, rebuild_copy(rebuilder, source)));
}

static void rebuild_store(struct rebuilder *rebuilder, ir_ref source)
{
    ir_ref pointer = ir_operand(rebuilder->module, source, 0);
    const struct variable *variable = survey_variable_of(&rebuilder->survey, pointer);
    if (variable->opening_store == source && variable->flags & VARIABLE_PROMOTED)
        ssa_declare(rebuilder, variable);
    if (!(rebuilder->values[pointer] & PLACE_TAG)) {
        memory_store(rebuilder, rebuild_copy(rebuilder, source));
        return;
    }
    ssa_store(rebuilder, source);
    if (unlikely(variable->debug_declare))
        debug_info_describe_store(rebuilder, variable, source);
}

/* An index that has become constant may free a variable for promotion. */
static void note_new_constant_indices(struct rebuilder *rebuilder, ir_ref source)
{
    const struct ir_module *module = rebuilder->module;
    if (!rebuilder->survey.owners[source])
        return;
    for (uint32_t i = 1; i < ir_operand_count(module, source); i++) {
        ir_ref index = ir_operand(module, source, i);
        if (!ir_has_trait(module, index, OP_CONSTANT) &&
            ir_has_trait(module, rebuild_value(rebuilder, index), OP_CONSTANT))
            rebuilder->another_round_pays = true;
    }
}

static always_inline void rebuild_plain(struct rebuilder *rebuilder, ir_ref source)
{
    struct ir_module *module = rebuilder->module;
    const struct ir_inst *inst = ir_inst(module, source);
    unsigned traits = inst_traits(module, source);
    if (traits & OP_ACCESS_CHAIN || inst->op == OpCopyObject) {
        if (rebuilder->values[ir_operand(module, source, 0)] & PLACE_TAG) {
            ssa_access_chain(rebuilder, source);
            return;
        }
        if (traits & OP_ACCESS_CHAIN)
            note_new_constant_indices(rebuilder, source);
    } else if (unlikely(inst->op == OpUndef)) {
        rebuilder->values[source] = ir_undef(module, inst->type);
        return;
    } else if (unlikely(inst->flags & IR_DEBUG_INFO)) {
        debug_info_copy(rebuilder, source);
        return;
    }

    ir_ref ref = rebuild_copy(rebuilder, source);
    if (unlikely(traits & OP_TAKES_IMAGE || !traits))
        localize_sampled_images(rebuilder, ref);
    else if (unlikely(inst->op == OpSelect))
        localize_selected_pointers(rebuilder, ref);
    if (likely(traits & OP_PURE)) {
        rebuild_replace(rebuilder, source, rebuild_emit(rebuilder, ref));
        return;
    }
    if (inst->op == OpSampledImage) {
        rebuilder->values[source] = numbering_insert_in_block(rebuilder, ref);
        return;
    }
    rebuilder->values[source] = ir_insert(&rebuilder->builder, ref);
    if (!(traits & (OP_DELETABLE | OP_LINE)))
        memory_barrier(rebuilder);
}

void rebuild_inst(struct rebuilder *rebuilder, ir_ref source)
{
    if (ir_op(rebuilder->module, source) == OpLoad)
        rebuild_load(rebuilder, source);
    else
        rebuild_plain(rebuilder, source);
}

void rebuild_dead_end(struct rebuilder *rebuilder)
{
    /* Every path through a continue construct must lead to the back edge, even a dead one. */
    if (rebuilder->continue_depth > 0)
        rebuild_give_up(rebuilder);
    ir_build(&rebuilder->builder, OpUnreachable, 0, NULL, 0);
}

void rebuild_jump(struct rebuilder *rebuilder, unsigned op, struct target *target)
{
    if (!target->construct) {
        if (target->scope != rebuilder->scope.id)
            rebuild_give_up(rebuilder);
        target->left = true;
        return;
    }
    join_add_edge(rebuilder, op == OpContinue ? target->next_iteration : target->exit, false);
    if (op == OpBreak)
        target->break_dominator = dominators_meet(rebuilder, target->break_dominator);

    /* The end of an arm, a case or a loop's body leads there anyway. */
    const struct ir_node *block = ir_node(rebuilder->module, rebuilder->builder.cursor.node);
    bool breaks_loop = op == OpBreak && target->next_iteration;
    if (block->parent != target->construct || breaks_loop)
        ir_build_jump(&rebuilder->builder, op, target->construct);
}

static void rebuild_terminator(struct rebuilder *rebuilder, ir_ref source)
{
    const struct ir_module *module = rebuilder->module;
    unsigned op = ir_op(module, source);
    if (op == OpBreak || op == OpContinue) {
        phis_leave_block(rebuilder, ir_inst(module, source)->node);
        rebuild_jump(rebuilder, op, rebuilder->targets[ir_jump_construct(module, source)]);
    } else if (op == OpUnreachable) {
        rebuild_dead_end(rebuilder);
    } else if (rebuilder->call && (op == OpReturn || op == OpReturnValue)) {
        inline_return(rebuilder, source);
    } else {
        ir_insert(&rebuilder->builder, rebuild_copy(rebuilder, source));
    }
}

static bool rebuild_block(struct rebuilder *rebuilder, ir_node_ref block)
{
    const struct ir_module *module = rebuilder->module;
    ir_ref source = ir_node(module, block)->first;
    for (uint32_t i = 0; ir_op(module, source) == OpPhi;
         source = ir_inst(module, source)->next, i++)
        rebuild_replace(rebuilder, source, slot_read(rebuilder, rebuilder->phi_slots[block] + i));

    size_t count = 1;
    for (; source; source = ir_inst(module, source)->next, count++) {
        unsigned op = ir_op(module, source);
        if (op == OpLoad) {
            rebuild_load(rebuilder, source);
        } else if (op == OpStore) {
            rebuild_store(rebuilder, source);
        } else if (unlikely(op_traits[op] & OP_JUMP)) {
            break;
        } else {
            const struct function_facts *callee =
                op == OpFunctionCall
                    ? survey_function_of(&rebuilder->survey, ir_operand(module, source, 0))
                    : NULL;
            if (likely(!callee) || !callee->inlined)
                rebuild_plain(rebuilder, source);
            else if (!inline_call(rebuilder, source, callee))
                return false;
        }
    }
    rebuild_spend(rebuilder, count);
    if (source)
        rebuild_terminator(rebuilder, source);
    return !source;
}

static bool rebuild_construct(struct rebuilder *rebuilder, ir_node_ref source)
{
    const struct ir_node *node = ir_node(rebuilder->module, source);
    phis_add_slots(rebuilder, node->next);
    return node->kind == IR_IF     ? rebuild_if(rebuilder, source)
           : node->kind == IR_LOOP ? rebuild_loop(rebuilder, source)
                                   : rebuild_switch(rebuilder, source);
}

static bool rebuild_from(struct rebuilder *rebuilder, ir_node_ref block)
{
    const struct ir_module *module = rebuilder->module;
    if (rebuilder->depth++ > IR_MAX_NESTING)
        rebuild_give_up(rebuilder);
    bool reached = rebuild_block(rebuilder, block);
    for (ir_node_ref construct; reached && (construct = ir_node(module, block)->next) != 0;) {
        block = ir_node(module, construct)->next;
        reached = rebuild_construct(rebuilder, construct) && rebuild_block(rebuilder, block);
    }
    if (reached)
        phis_leave_block(rebuilder, block);
    rebuilder->depth--;
    return reached;
}

bool rebuild_list(struct rebuilder *rebuilder, ir_node_ref source, unsigned side)
{
    return rebuild_from(rebuilder, ir_node(rebuilder->module, source)->lists[side].first);
}

static void start_function(struct rebuilder *rebuilder, const struct function_facts *function)
{
    const struct survey *survey = &rebuilder->survey;
    rebuilder->function = function;
    rebuilder->call = NULL;
    rebuilder->breakable = NULL;
    rebuilder->depth = rebuilder->continue_depth = 0;
    rebuilder->slots.count = rebuilder->places.count = rebuilder->log.count = 0;
    rebuilder->changes.count = rebuilder->edges.count = rebuilder->stack.count = 0;
    rebuilder->scope = (struct scope){.id = ++rebuilder->last_scope};
    memory_barrier(rebuilder);

    rebuild_spend(rebuilder, function->under_call ? 0 : survey->private_end);
    for (uint32_t i = 1; !function->under_call && i < survey->private_end; i++)
        if (survey->variables.items[i].flags & VARIABLE_PROMOTED)
            ssa_declare(rebuilder, &survey->variables.items[i]);
    ir_for_each_inst(rebuilder->module, function->node, ref) {
        const struct variable *variable = survey_variable_of(survey, ref);
        if (!(variable->flags & VARIABLE_PROMOTED))
            rebuilder->values[ref] = ref;
        else if (!variable->opening_store)
            ssa_declare(rebuilder, variable);
    }
}

static void rebuild_function(struct rebuilder *rebuilder, const struct function_facts *function)
{
    struct ir_module *module = rebuilder->module;
    const struct ir_list old_body = ir_node(module, function->node)->lists[IR_BODY];
    if (setjmp(rebuilder->give_up)) {
        ir_node(module, function->node)->lists[IR_BODY] = old_body;
        return;
    }
    ir_push_body(&rebuilder->builder, function->node);
    dominators_enter_block(rebuilder, 0);
    start_function(rebuilder, function);
    if (rebuild_from(rebuilder, old_body.first))
        rebuild_give_up(rebuilder);
}

bool opt_rebuild(struct ir_module *module, unsigned passes, bool is_first_round)
{
    struct job *job = module->job;
    ir_require_successors(module);
    struct rebuilder *rebuilder = job_scratch(job, sizeof *rebuilder);
    memset(rebuilder, 0, offsetof(struct rebuilder, give_up));
    rebuilder->module = rebuilder->builder.module = module;
    rebuilder->passes = passes;
    rebuilder->is_first_round = is_first_round;
    rebuilder->source_inst_count = module->inst_count;
    rebuilder->values = job_scratch_zeroed(job, module->inst_count * sizeof *rebuilder->values);
    rebuilder->type_facts = job_scratch_zeroed(job, module->inst_count * sizeof(uint16_t));
    rebuilder->targets = job_scratch(job, module->node_count * sizeof(struct target *));
    rebuilder->phi_slots = job_scratch(job, module->node_count * sizeof *rebuilder->phi_slots);

    struct survey *survey = &rebuilder->survey;
    survey_module(survey, module, passes);
    if (!plan_inlining(rebuilder))
        return false;
    ssa_choose_variables(rebuilder);
    simplifier_init(&rebuilder->simplifier, module, passes, emit_for_simplifier);
    numbering_init(rebuilder);
    memory_init(rebuilder);
    rebuilder->spare_work = BASE_WORK + WORK_PER_INST * (int64_t)survey->planned_size;
    rebuilder->spare_unrolling = BASE_UNROLLING + (int64_t)survey->planned_size / 2;

    size_t size = survey->planned_size;
    ir_module_reserve(module, size * 2 / 3, size * 3 / 2, size / 8);
    for (size_t i = 1; i < survey->functions.count; i++) {
        const struct function_facts *function = &survey->functions.items[i];
        if (!function->inlined && ir_node(module, function->node)->lists[IR_BODY].first)
            rebuild_function(rebuilder, function);
    }
    module->valid_analyses = 0;
    module->scattered = true;
    return rebuilder->another_round_pays;
}
