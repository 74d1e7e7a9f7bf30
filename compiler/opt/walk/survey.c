#include "compiler/opt/walk/survey.h"

#include "compiler/ir/decorations.h"
#include "compiler/ir/entry_points.h"
#include "compiler/opt/access.h"
#include "compiler/opt/walk/debug_info.h"
#include "shaderd/compile.h"

struct surveyor {
    struct survey *survey;
    struct ir_module *module;
    uint32_t function;
    uint64_t size;
    uint32_t depth, last_serial, continue_depth, breakable_depth;
    VECTOR(ir_ref) pointer_phis;             /* Their operands may come later. */
    uint32_t open_lists[IR_MAX_NESTING + 3]; /* A serial number for each depth. */
};

static struct function_facts *current_function(const struct surveyor *surveyor)
{
    return &surveyor->survey->functions.items[surveyor->function];
}

/* Each copy of an instruction is written out with its names and decorations. */
static always_inline uint64_t size_of(const struct ir_module *module, ir_ref ref)
{
    uint64_t size = 0;
    do
        size += INST_WORDS + ir_operand_count(module, ref);
    while (unlikely(ref = ir_inst(module, ref)->decorations));
    return size;
}

/* Ends a node that began when the function had the size `start`. */
static void note_size(struct surveyor *surveyor, ir_node_ref node, uint64_t start)
{
    uint64_t size = surveyor->size - start;
    surveyor->survey->node_count++;
    surveyor->survey->nodes[node].size = size < INT32_MAX ? (uint32_t)size : INT32_MAX;
}

static void add_variable(struct survey *survey, ir_ref ref, uint32_t flags, uint32_t function)
{
    survey->owners[ref] = (uint32_t)survey->variables.count;
    *vector_push(survey->module->job, &survey->variables) =
        (struct variable){.inst = ref, .flags = flags, .function = function};
}

/* Enters a function at its first mention, which queues it. */
static uint32_t find_function(struct survey *survey, ir_ref ref)
{
    const struct ir_module *module = survey->module;
    if (survey->owners[ref])
        return survey->owners[ref] - SURVEY_FUNCTION;
    uint32_t index = (uint32_t)survey->functions.count;
    survey->owners[ref] = SURVEY_FUNCTION + index;
    struct function_facts *function = vector_push(module->job, &survey->functions);
    *function = (struct function_facts){
        .node = ir_inst(module, ref)->node,
        .first_parameter = (uint32_t)survey->variables.count,
    };
    for (ir_ref each = ref; each && ir_op(module, each) != OpVariable;
         each = ir_inst(module, each)->next) {
        if (ir_op(module, each) != OpFunctionParameter)
            continue;
        function->parameter_count++;
        add_variable(survey, each, VARIABLE_TOUCHED, index);
        if (ir_op(module, ir_type_of(module, each)) != OpTypePointer)
            survey->owners[each] = 0;
    }
    return index;
}

static always_inline struct variable *touch(struct surveyor *surveyor, ir_ref pointer)
{
    struct survey *survey = surveyor->survey;
    struct variable *variable = survey_variable_of(survey, pointer);
    if (variable->opening_store &&
        (variable->list_depth > surveyor->depth ||
         surveyor->open_lists[variable->list_depth] != variable->list_serial)) {
        variable->opening_store = 0;
        variable->flags |= VARIABLE_REWRITTEN;
    }
    if (variable->flags & VARIABLE_PRIVATE && variable->function != surveyor->function) {
        variable->function = surveyor->function;
        *vector_push(surveyor->module->job, &survey->private_uses) = survey->owners[pointer];
    }
    variable->flags |= VARIABLE_TOUCHED;
    return variable;
}

static void add_write(struct survey *survey, const struct variable *variable, uint32_t parameter)
{
    if (variable != survey->variables.items)
        *vector_push(survey->module->job, &survey->writes) =
            (struct variable_write){(uint32_t)(variable - survey->variables.items), parameter};
}

/* From an operand on, any pointer is used in a way that cannot be followed. */
static always_inline void note_escapes(struct surveyor *surveyor, ir_ref ref, uint32_t first)
{
    const struct ir_module *module = surveyor->module;
    const struct ir_inst *inst = ir_inst(module, ref);
    const uint32_t *operands = ir_operands(module, ref), *owners = surveyor->survey->owners;
    int32_t literals = ir_literal_bits(inst->literal_mask) >> first;
    for (uint32_t i = first; i < inst->operand_count; i++, literals >>= 1)
        if (!(literals & 1) && unlikely(owners[operands[i]]))
            touch(surveyor, operands[i])->flags |= VARIABLE_ESCAPES | VARIABLE_REWRITTEN;
}

static void note_store(struct surveyor *surveyor, ir_ref store)
{
    struct survey *survey = surveyor->survey;
    ir_ref pointer = ir_operand(surveyor->module, store, 0);
    struct variable *variable = survey_variable_of(survey, pointer);
    if (!(variable->flags & VARIABLE_TOUCHED) && variable->inst == pointer) {
        variable->opening_store = store;
        variable->opening_write = (uint32_t)survey->writes.count;
        variable->list_depth = surveyor->depth;
        variable->list_serial = surveyor->open_lists[surveyor->depth];
    } else {
        variable->flags |= VARIABLE_REWRITTEN;
    }
    variable->flags |= variable->inst == pointer ? VARIABLE_STORED_WHOLE : 0;
    add_write(survey, touch(surveyor, pointer), 0);
    note_escapes(surveyor, store, 1);
}

/* Of an access chain or a copy. */
static void note_derived_pointer(struct surveyor *surveyor, ir_ref ref)
{
    const struct ir_module *module = surveyor->module;
    struct variable *variable = touch(surveyor, ir_operand(module, ref, 0));
    if (!variable->inst)
        return;
    surveyor->survey->owners[ref] = (uint32_t)(variable - surveyor->survey->variables.items);
    uint32_t count = ir_op(module, ref) == OpCopyObject ? 1 : ir_operand_count(module, ref);
    for (uint32_t i = 1; i < count; i++) {
        variable->flags |= VARIABLE_INDEXED;
        if (ir_has_trait(module, ir_operand(module, ref, i), OP_CONSTANT))
            continue;
        variable->flags |= VARIABLE_INDEXED_DYNAMICALLY;
        if (i == 1 && ir_operand(module, ref, 0) == variable->inst)
            variable->flags |= VARIABLE_PICKED_DYNAMICALLY;
    }
}

static uint32_t note_callee(struct surveyor *surveyor, ir_ref function)
{
    struct survey *survey = surveyor->survey;
    uint32_t callee = find_function(survey, function);
    survey->functions.items[callee].call_count++;
    *vector_push(surveyor->module->job, &survey->calls) =
        (struct call){callee, surveyor->continue_depth > 0};
    return callee;
}

/* For an instruction that nobody classified, which may call what it names. */
static void note_unknown(struct surveyor *surveyor, ir_ref ref)
{
    const struct ir_module *module = surveyor->module;
    ir_for_each_ref(module, ref, index) {
        if (ir_op(module, ir_operand(module, ref, index)) == OpFunction) {
            uint32_t callee = note_callee(surveyor, ir_operand(module, ref, index));
            surveyor->survey->functions.items[callee].stays_callable = true;
        }
    }
    note_escapes(surveyor, ref, 0);
}

/* On a parameter these decorations hold for every access through it, and inlining would lose them.
 */
static bool has_qualifiers_of(const struct ir_module *module, ir_ref argument, ir_ref parameter)
{
    if (likely(!(ir_inst(module, parameter)->flags & IR_VOLATILE)))
        return true;
    if (ir_op(module, argument) == OpLoad &&
        ir_pointer_storage(module, ir_type_of(module, argument)) == SpvStorageClassMax)
        argument = ir_operand(module, argument, 0); /* An image, passed by value. */
    ir_ref root = pointer_root(module, argument);
    return (!ir_find_decoration(module, parameter, SpvDecorationVolatile) ||
            ir_find_decoration(module, root, SpvDecorationVolatile)) &&
           (!ir_find_decoration(module, parameter, SpvDecorationCoherent) ||
            ir_find_decoration(module, root, SpvDecorationCoherent));
}

static void note_call(struct surveyor *surveyor, ir_ref call)
{
    const struct ir_module *module = surveyor->module;
    struct survey *survey = surveyor->survey;
    const uint32_t *operands = ir_operands(module, call);
    if (ir_op(module, operands[0]) != OpFunction) {
        note_unknown(surveyor, call);
        return;
    }
    uint32_t index = note_callee(surveyor, operands[0]);
    struct function_facts *callee = &survey->functions.items[index];
    if (callee->parameter_count != ir_operand_count(module, call) - 1) {
        callee->stays_callable = true;
        note_escapes(surveyor, call, 1);
        return;
    }
    for (uint32_t i = 0; i < callee->parameter_count; i++) {
        uint32_t parameter = callee->first_parameter + i;
        add_write(survey, touch(surveyor, operands[i + 1]), parameter);
        callee->qualifies_arguments |=
            !has_qualifiers_of(module, operands[i + 1], survey->variables.items[parameter].inst);
    }
}

static void note_jump(struct surveyor *surveyor, ir_ref jump)
{
    const struct ir_module *module = surveyor->module;
    unsigned op = ir_op(module, jump);
    if (op == OpBreak || op == OpContinue) {
        struct node_facts *facts = &surveyor->survey->nodes[ir_jump_construct(module, jump)];
        facts->jump_count++;
        if (op == OpContinue && !facts->first_continue)
            facts->first_continue = jump;
        return;
    }
    struct function_facts *function = current_function(surveyor);
    if (op == OpReturn || op == OpReturnValue) {
        function->returns_early |= surveyor->depth > 1;
        function->returns_from_breakable |= surveyor->breakable_depth > 0;
    } else if (op != OpUnreachable) {
        function->ends_invocation = true;
    }
    note_escapes(surveyor, jump, 0);
}

static void note_debug_info(struct surveyor *surveyor, ir_ref ref)
{
    ir_ref subject = debug_info_declared(surveyor->module, ref);
    struct variable *variable = survey_variable_of(surveyor->survey, subject);
    if (subject && variable->inst == subject)
        variable->debug_declare = ref;
}

static void survey_block(struct surveyor *surveyor, ir_node_ref block)
{
    const struct ir_module *module = surveyor->module;
    uint64_t start = surveyor->size, size = NODE_WORDS;
    size_t count = 1; /* For the header of what follows. */
    ir_for_each_inst(module, block, ref) {
        const struct ir_inst *inst = ir_inst(module, ref);
        unsigned traits = op_traits[inst->op];
        size += size_of(module, ref);
        count++;
        if (inst->op == OpLoad || inst->op == OpStore) {
            if (inst->op == OpStore)
                note_store(surveyor, ref);
            else
                touch(surveyor, ir_operand(module, ref, 0));
            if (unlikely(access_is_ordered(module, ref)))
                note_escapes(surveyor, ref, 0);
        } else if (traits & OP_SPECULATABLE && inst->op != OpCopyObject && inst->op != OpSelect &&
                   inst->op != OpBitcast && inst->op != OpCompositeConstruct &&
                   inst->op != OpCompositeInsert) {
            continue; /* It takes only numbers. */
        } else if (traits & OP_ACCESS_CHAIN || inst->op == OpCopyObject) {
            note_derived_pointer(surveyor, ref);
        } else if (inst->op == OpFunctionCall) {
            note_call(surveyor, ref);
        } else if (traits & OP_JUMP) {
            note_jump(surveyor, ref);
        } else if (inst->op == OpPhi) {
            if (ir_op(module, inst->type) == OpTypePointer)
                *vector_push(module->job, &surveyor->pointer_phis) = ref;
        } else if (traits || inst->flags & IR_GLSL) {
            note_escapes(surveyor, ref, 0);
        } else if (inst->flags & IR_DEBUG_INFO) {
            note_debug_info(surveyor, ref);
        } else {
            note_unknown(surveyor, ref);
        }
    }
    surveyor->size += size;
    surveyor->survey->inst_count += count;
    note_size(surveyor, block, start);
}

static void survey_list(struct surveyor *surveyor, ir_node_ref parent, unsigned side);

static void survey_construct(struct surveyor *surveyor, ir_node_ref node);

/* What a constant rules out is skipped, just where walk_if() and walk_switch() will skip it,
 * so that a variant costs only as much as survives in it. */
static bool known_choice(const struct surveyor *surveyor, ir_node_ref node, uint64_t *choice)
{
    const struct ir_module *module = surveyor->module;
    return surveyor->survey->passes & SHADERD_PASS_BRANCHES &&
           ir_constant_bits(module, ir_operand(module, ir_node(module, node)->first, 0), choice);
}

static void survey_if(struct surveyor *surveyor, ir_node_ref node)
{
    uint64_t condition;
    bool is_known = known_choice(surveyor, node, &condition);
    unsigned first_side = is_known && !condition;
    survey_list(surveyor, node, first_side);
    if (!is_known || surveyor->survey->nodes[node].jump_count ||
        ir_node(surveyor->module, node)->side == IR_CONTINUING)
        survey_list(surveyor, node, !first_side);
}

static void survey_switch(struct surveyor *surveyor, ir_node_ref node)
{
    const struct ir_module *module = surveyor->module;
    uint64_t selector;
    ir_node_ref first = 0, last = 0;
    if (known_choice(surveyor, node, &selector)) {
        bool is_decided = true;
        first = ir_switch_find_case(module, node, selector);
        for (ir_node_ref each = first; each; each = ir_case_fallen_to(module, each)) {
            survey_construct(surveyor, last = each);
            is_decided &= !surveyor->survey->nodes[each].jump_count;
        }
        if (is_decided)
            return;
    }
    ir_for_each_child(module, node, 0, each) {
        if (each == first)
            each = last;
        else
            survey_construct(surveyor, each);
    }
}

static void survey_loop(struct surveyor *surveyor, ir_node_ref node)
{
    survey_list(surveyor, node, IR_BODY);
    surveyor->continue_depth++;
    survey_list(surveyor, node, IR_CONTINUING);
    surveyor->continue_depth--;
    if (surveyor->survey->nodes[node].jump_count > 1 && loop_asks_to_unroll(surveyor->module, node))
        current_function(surveyor)->unrolls_with_jumps = true;
}

static void survey_construct(struct surveyor *surveyor, ir_node_ref node)
{
    const struct ir_module *module = surveyor->module;
    struct survey *survey = surveyor->survey;
    struct node_facts *facts = &survey->nodes[node];
    unsigned kind = ir_node(module, node)->kind;
    job_check_stack(module->job);
    job_check_stop(module->job);
    *facts = (struct node_facts){.writes.first = (uint32_t)survey->writes.count,
                                 .calls.first = (uint32_t)survey->calls.count};
    uint64_t start = surveyor->size;
    surveyor->size += NODE_WORDS + size_of(module, ir_node(module, node)->first);

    surveyor->breakable_depth += kind != IR_IF;
    if (kind == IR_IF)
        survey_if(surveyor, node);
    else if (kind == IR_LOOP)
        survey_loop(surveyor, node);
    else if (kind == IR_SWITCH)
        survey_switch(surveyor, node);
    else
        survey_list(surveyor, node, 0);
    surveyor->breakable_depth -= kind != IR_IF;

    facts->writes.end = (uint32_t)survey->writes.count;
    facts->calls.end = (uint32_t)survey->calls.count;
    note_size(surveyor, node, start);
}

static void survey_list(struct surveyor *surveyor, ir_node_ref parent, unsigned side)
{
    surveyor->open_lists[++surveyor->depth] = ++surveyor->last_serial;
    ir_for_each_child(surveyor->module, parent, side, node) {
        if (ir_node(surveyor->module, node)->kind == IR_BLOCK)
            survey_block(surveyor, node);
        else
            survey_construct(surveyor, node);
    }
    surveyor->depth--;
}

static void add_declared_variable(struct surveyor *surveyor, ir_ref ref, uint32_t flags)
{
    /* An initializer comes before any store. */
    if (ir_operand_count(surveyor->module, ref) > 1)
        flags |= VARIABLE_TOUCHED;
    if (is_local_variable(surveyor->module, ref))
        add_variable(surveyor->survey, ref, flags, 0);
    if (ir_operand_count(surveyor->module, ref) > 1)
        note_escapes(surveyor, ref, 1);
}

static void survey_function(struct surveyor *surveyor)
{
    struct survey *survey = surveyor->survey;
    struct function_facts *function = current_function(surveyor);
    ir_node_ref node = function->node;
    function->writes.first = (uint32_t)survey->writes.count;
    function->calls.first = (uint32_t)survey->calls.count;
    function->private_uses.first = (uint32_t)survey->private_uses.count;
    surveyor->size = 0;
    surveyor->pointer_phis.count = 0;

    ir_for_each_inst(surveyor->module, node, ref) {
        if (ir_has_trait(surveyor->module, ref, OP_VARIABLE))
            add_declared_variable(surveyor, ref, 0);
        surveyor->size += size_of(surveyor->module, ref);
    }
    note_size(surveyor, node, 0);
    survey_list(surveyor, node, IR_BODY);
    for (size_t i = 0; i < surveyor->pointer_phis.count; i++)
        note_escapes(surveyor, surveyor->pointer_phis.items[i], 0);

    function = current_function(surveyor);
    function->writes.end = (uint32_t)survey->writes.count;
    function->calls.end = (uint32_t)survey->calls.count;
    function->private_uses.end = (uint32_t)survey->private_uses.count;
    function->own_size = surveyor->size;
    survey->size += surveyor->size;
}

/* Returns whether other modules may call this one's functions. */
static bool survey_capabilities(struct survey *survey)
{
    const struct ir_module *module = survey->module;
    bool links = false;
    ir_for_each_inst(module, IR_PREAMBLE, ref) {
        if (ir_op(module, ref) != OpCapability)
            continue;
        uint32_t capability = ir_operand(module, ref, 0);
        links |= capability == SpvCapabilityLinkage;
        survey->inputs_change |= capability == SpvCapabilityDemoteToHelperInvocation ||
                                 capability == SpvCapabilityRayTracingKHR ||
                                 capability == SpvCapabilityRayTracingNV;
    }
    return links;
}

static void find_roots(struct survey *survey)
{
    const struct ir_module *module = survey->module;
    ir_for_each_entry_point(module, ref) {
        ir_ref function = ir_operand(module, ref, IR_ENTRY_FUNCTION);
        if (ir_op(module, function) == OpFunction) {
            uint32_t index = find_function(survey, function);
            survey->functions.items[index].is_entry = true;
        }
    }
    if (!survey_capabilities(survey))
        return;
    ir_for_each_function(module, node) {
        ir_ref ref = ir_function_inst(module, node);
        if (ir_inst(module, ref)->flags & IR_OTHER_DECORATION) {
            uint32_t index = find_function(survey, ref);
            survey->functions.items[index].stays_callable = true;
        }
    }
}

void survey_module(struct survey *survey, struct ir_module *module, unsigned passes)
{
    struct job *job = module->job;
    *survey = (struct survey){
        .module = module,
        .passes = passes,
        .owners = job_scratch_zeroed(job, module->inst_count * sizeof *survey->owners),
        .nodes = job_scratch(job, module->node_count * sizeof *survey->nodes),
    };
    *vector_push(job, &survey->variables) = (struct variable){.flags = VARIABLE_TOUCHED};
    *vector_push(job, &survey->functions) = (struct function_facts){0};

    struct surveyor *surveyor = job_scratch(job, sizeof *surveyor);
    memset(surveyor, 0, offsetof(struct surveyor, open_lists));
    surveyor->survey = survey;
    surveyor->module = module;
    ir_for_each_inst(module, IR_GLOBALS, ref) {
        survey->any_volatile |= ir_inst(module, ref)->flags & IR_VOLATILE;
        if (ir_op(module, ref) == OpVariable)
            add_declared_variable(surveyor, ref, VARIABLE_PRIVATE | VARIABLE_TOUCHED);
    }
    survey->private_end = (uint32_t)survey->variables.count;

    find_roots(survey);
    for (surveyor->function = 1; surveyor->function < survey->functions.count; surveyor->function++)
        survey_function(surveyor);
}
