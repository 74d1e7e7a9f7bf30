/* Copies functions, lists and blocks, and hands each instruction to the part that deals with it. */
#include "compiler/opt/access.h"
#include "compiler/opt/walk/plan.h"
#include "compiler/opt/walk/walker.h"

void walk_declare(struct walker *walker, const struct variable *variable)
{
    const struct ir_module *module = walker->module;
    place_ref place =
        places_add_variable(&walker->places, variable->inst, variable->flags & VARIABLE_INDEXED);
    copies_set_place(&walker->copies, variable->inst, place);
    if (ir_operand_count(module, variable->inst) > 1)
        places_write(&walker->places, place,
                     copies_value(&walker->copies, ir_operand(module, variable->inst, 1)));
}

static void walk_load(struct walker *walker, ir_ref source)
{
    struct copies *copies = &walker->copies;
    ir_ref pointer = ir_operand(walker->module, source, 0);
    copies_replace(copies, source,
                   copies_is_place(copies, pointer)
                       ? places_read(&walker->places, copies_place(copies, pointer), source)
                       : memory_load(&walker->memory, copies_make(copies, source)));
}

static void walk_store(struct walker *walker, ir_ref source)
{
    struct copies *copies = &walker->copies;
    ir_ref pointer = ir_operand(walker->module, source, 0);
    const struct variable *variable = survey_variable_of(&walker->survey, pointer);
    if (variable->opening_store == source && variable->flags & VARIABLE_PROMOTED)
        walk_declare(walker, variable);
    if (!copies_is_place(copies, pointer)) {
        memory_store(&walker->memory, copies_make(copies, source));
        return;
    }
    places_write(&walker->places, copies_place(copies, pointer),
                 copies_value(copies, ir_operand(walker->module, source, 1)));
    if (unlikely(variable->debug_declare))
        debug_info_describe_store(&walker->debug, variable, source);
}

/* An index that has become constant may free a variable for promotion. */
static void note_new_constant_indices(struct walker *walker, ir_ref source, ir_ref copy)
{
    const struct ir_module *module = walker->module;
    for (uint32_t i = 1; i < ir_operand_count(module, source); i++)
        if (!ir_has_trait(module, ir_operand(module, source, i), OP_CONSTANT) &&
            ir_has_trait(module, ir_operand(module, copy, i), OP_CONSTANT))
            walker->findings.another_round_pays = true;
}

/* Returns whether it is an access chain or a copy that leads into a promoted variable. */
static bool walk_into_place(struct walker *walker, ir_ref source)
{
    struct copies *copies = &walker->copies;
    ir_ref base = ir_operand(walker->module, source, 0);
    if (!copies_is_place(copies, base))
        return false;
    place_ref place = copies_place(copies, base);
    if (ir_op(walker->module, source) != OpCopyObject)
        place = places_follow(&walker->places, place, source);
    copies_set_place(copies, source, place);
    return true;
}

static always_inline void walk_operation(struct walker *walker, ir_ref source)
{
    struct ir_module *module = walker->module;
    struct emitter *emitter = &walker->emitter;
    struct copies *copies = &walker->copies;
    unsigned op = ir_op(module, source), traits = inst_traits(module, source);
    if (traits & OP_ACCESS_CHAIN || op == OpCopyObject) {
        if (walk_into_place(walker, source))
            return;
    } else if (unlikely(op == OpUndef)) {
        copies_set(copies, source, ir_undef(module, ir_type_of(module, source)));
        return;
    } else if (unlikely(traits & OP_LINE || ir_inst(module, source)->flags & IR_DEBUG_INFO)) {
        debug_info_copy(&walker->debug, source);
        return;
    }

    ir_ref copy = copies_make(copies, source);
    if (unlikely(traits & OP_TAKES_IMAGE || !traits))
        emit_sampled_images_for(emitter, copy);
    else if (traits & OP_ACCESS_CHAIN && unlikely(walker->survey.owners[source]))
        note_new_constant_indices(walker, source, copy);

    if (likely(traits & OP_PURE)) {
        copies_replace(copies, source, emit_pure(emitter, copy));
    } else if (op == OpSampledImage) {
        copies_set(copies, source, emit_numbered_in_block(emitter, copy));
    } else {
        copies_set(copies, source, ir_insert(&emitter->builder, copy));
        if (!(traits & OP_DELETABLE))
            memory_barrier(&walker->memory);
    }
}

static void walk_jump(struct walker *walker, ir_ref source)
{
    const struct ir_module *module = walker->module;
    unsigned op = ir_op(module, source);
    if (op == OpBreak || op == OpContinue) {
        copies_take_edge(&walker->copies, ir_inst(module, source)->node);
        jumps_take(&walker->jumps, op,
                   jumps_target(&walker->jumps, ir_jump_construct(module, source)));
    } else if (op == OpUnreachable) {
        jumps_dead_end(&walker->jumps);
    } else if (walker->at.call && (op == OpReturn || op == OpReturnValue)) {
        inline_return(walker, source);
    } else {
        if (op == OpReturn)
            debug_info_end_function(&walker->debug);
        ir_insert(&walker->emitter.builder, copies_make(&walker->copies, source));
    }
}

/* Returns the first instruction after them. */
static ir_ref walk_phis(struct walker *walker, ir_node_ref block)
{
    const struct ir_module *module = walker->module;
    ir_ref source = ir_node(module, block)->first;
    for (uint32_t i = 0; ir_op(module, source) == OpPhi;
         source = ir_inst(module, source)->next, i++)
        copies_replace(
            &walker->copies, source,
            slots_read(&walker->slots, copies_first_phi_slot(&walker->copies, block) + i));
    return source;
}

static bool walk_block(struct walker *walker, ir_node_ref block)
{
    const struct ir_module *module = walker->module;
    budget_spend(&walker->budget, walker->survey.nodes[block].size);
    ir_ref source = walk_phis(walker, block);
    for (; source; source = ir_inst(module, source)->next) {
        unsigned op = ir_op(module, source);
        if (op == OpLoad) {
            walk_load(walker, source);
        } else if (op == OpStore) {
            walk_store(walker, source);
        } else if (unlikely(op_traits[op] & OP_JUMP)) {
            break;
        } else {
            const struct function_facts *callee =
                op == OpFunctionCall
                    ? survey_function_of(&walker->survey, ir_operand(module, source, 0))
                    : NULL;
            if (likely(!callee) || !callee->inlined)
                walk_operation(walker, source);
            else if (!inline_call(walker, source, callee))
                return false;
        }
    }
    copies_end_block(&walker->copies, block);
    if (source)
        walk_jump(walker, source);
    return !source;
}

static bool walk_construct(struct walker *walker, ir_node_ref source)
{
    const struct ir_node *node = ir_node(walker->module, source);
    copies_add_phi_slots(&walker->copies, node->next);
    return node->kind == IR_IF     ? walk_if(walker, source)
           : node->kind == IR_LOOP ? walk_loop(walker, source)
                                   : walk_switch(walker, source);
}

static bool walk_from(struct walker *walker, ir_node_ref block)
{
    const struct ir_module *module = walker->module;
    job_check_stack(module->job);
    if (walker->at.depth++ > IR_MAX_NESTING)
        budget_give_up(&walker->budget, GIVE_UP_NESTING);
    bool reached = walk_block(walker, block);
    for (ir_node_ref construct; reached && (construct = ir_node(module, block)->next) != 0;) {
        block = ir_node(module, construct)->next;
        reached = walk_construct(walker, construct) && walk_block(walker, block);
    }
    if (reached)
        copies_take_edge(&walker->copies, block);
    walker->at.depth--;
    return reached;
}

bool walk_list(struct walker *walker, ir_node_ref source, unsigned side)
{
    return walk_from(walker, ir_node(walker->module, source)->lists[side].first);
}

static void declare_variables(struct walker *walker, const struct function_facts *function)
{
    const struct survey *survey = &walker->survey;
    uint32_t private_end = function->under_call ? 0 : survey->private_end;
    budget_spend(&walker->budget, private_end);
    for (uint32_t i = 1; i < private_end; i++)
        if (survey->variables.items[i].flags & VARIABLE_PROMOTED)
            walk_declare(walker, &survey->variables.items[i]);
    ir_for_each_inst(walker->module, function->node, ref) {
        const struct variable *variable = survey_variable_of(survey, ref);
        if (!(variable->flags & VARIABLE_PROMOTED))
            copies_set(&walker->copies, ref, ref);
        else if (!variable->opening_store)
            walk_declare(walker, variable);
    }
}

static void walk_function(struct walker *walker, const struct function_facts *function)
{
    struct ir_module *module = walker->module;
    const struct ir_list old_body = ir_node(module, function->node)->lists[IR_BODY];
    if (setjmp(walker->budget.give_up)) {
        ir_node(module, function->node)->lists[IR_BODY] = old_body;
        return;
    }
    walker->at = (struct walk_position){.function = function, .source = function};
    slots_start_function(&walker->slots);
    places_release(&walker->places, 0);
    jumps_start_function(&walker->jumps);
    debug_info_start_function(&walker->debug);
    memory_barrier(&walker->memory);

    ir_push_body(&walker->emitter.builder, function->node);
    emitter_enter_block(&walker->emitter, 0);
    declare_variables(walker, function);
    copies_add_crossing_slots(&walker->copies, function);
    bool reached_end = walk_from(walker, old_body.first);
    walk_assert(&walker->budget, !reached_end);
    walk_assert(&walker->budget, !walker->jumps.breakable && !walker->at.open_phis.count);
    walk_assert(&walker->budget, !walker->slots.log.count && !walker->debug.call);
}

static struct walker *create_walker(struct ir_module *module, const struct walk_policy *policy)
{
    struct walker *walker = job_scratch(module->job, sizeof *walker);
    walker->module = module;
    walker->policy = policy;
    walker->findings = (struct walk_findings){0};
    walker->late_constant_users = (struct span){0};
    survey_module(&walker->survey, module, policy->passes);
    emitter_init(&walker->emitter, module, policy->passes, &walker->budget);
    memory_init(&walker->memory, &walker->emitter, walker->survey.any_volatile,
                walker->survey.inputs_change);
    type_facts_init(&walker->types, &walker->emitter.simplifier, policy->legalizes);
    walker->slots = (struct slots){.emitter = &walker->emitter, .types = &walker->types};
    jumps_init(&walker->jumps, &walker->slots);
    walker->places = (struct places){.slots = &walker->slots};
    copies_init(&walker->copies, &walker->slots);
    debug_info_init(&walker->debug, &walker->copies);
    return walker;
}

/* Arrays that grow while the walk runs leave their old selves behind until it ends. So a large copy
 * gets its room at once, in the proportions of its source. */
static void reserve_copy(const struct survey *survey, uint64_t size)
{
    enum { MIN_RESERVED_WORDS = 1 << 15, UNIT = 1024 };
    if (size < MIN_RESERVED_WORDS)
        return;
    struct ir_module *module = survey->module;
    uint64_t share = (size + size / 16) * UNIT / survey->size;
    ir_module_reserve(module, (size_t)(survey->inst_count * share / UNIT), 0, 0);
    job_release_outgrown(module->job);
    ir_module_reserve(module, 0, (size_t)(size / 8), (size_t)(survey->node_count * share / UNIT));
    job_release_outgrown(module->job);
}

struct walk_findings opt_walk(struct ir_module *module, const struct walk_policy *policy)
{
    ir_require_successors(module);
    struct walker *walker = create_walker(module, policy);
    struct survey *survey = &walker->survey;
    crossings_find(&walker->copies.crossings, survey, &walker->types);
    struct inlining inlining;
    if (!plan_inlining(survey, &walker->types, policy, &inlining)) {
        module->job->give_ups.counts[GIVE_UP_INVALID_INPUT]++;
        return walker->findings;
    }
    walker->findings = plan_promotion(survey, &walker->types, policy);
    /* The functions that stay will be smaller then, and more of them will fit. */
    walker->findings.another_round_pays |= policy->legalizes && inlining.is_held_back;
    budget_init(&walker->budget, module, inlining.size);
    emitter_expect(&walker->emitter, inlining.size);

    reserve_copy(survey, inlining.size);
    for (size_t i = 1; i < survey->functions.count; i++) {
        const struct function_facts *function = &survey->functions.items[i];
        if (!function->inlined && ir_node(module, function->node)->lists[IR_BODY].first)
            walk_function(walker, function);
    }
    walker->findings.another_round_pays |= loops_left_work(walker);
    walker->findings.has_composite_phis = walker->slots.made_composite_phi;
    module->valid_analyses = 0;
    module->scattered = true;
    module->optimized = true;
    return walker->findings;
}
