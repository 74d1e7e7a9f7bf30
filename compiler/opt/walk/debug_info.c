/* All three sets of debug information number their instructions alike. */
#include "compiler/opt/walk/debug_info.h"

#include "compiler/ir/decorations.h"

enum { SET, NUMBER, FIRST_ARGUMENT };

/* The operands of a DebugDeclare, and of a DebugValue, which has a value for the variable. */
enum { DESCRIPTION = FIRST_ARGUMENT, SUBJECT, EXPRESSION, FIRST_INDEX };

enum { SCOPE = FIRST_ARGUMENT, SCOPE_INLINED_AT };
enum { INLINED_LINE = FIRST_ARGUMENT, INLINED_SCOPE, INLINED_OUTER };
enum { DEBUG_LINE_START = FIRST_ARGUMENT + 1 };

void debug_info_init(struct debug_info *debug, struct copies *copies)
{
    *debug = (struct debug_info){.copies = copies, .source_inst_count = copies->module->inst_count};
}

void debug_info_start_function(struct debug_info *debug)
{
    debug->call = NULL;
    memset(debug->positions, 0, sizeof debug->positions);
}

static struct emitter *emitter_of(const struct debug_info *debug)
{
    return debug->copies->slots->emitter;
}

/* An operand that may be absent. */
static uint32_t optional(const struct ir_module *module, ir_ref ref, uint32_t index)
{
    return index < ir_operand_count(module, ref) ? ir_operand(module, ref, index) : 0;
}

static ir_ref optional_ref(const struct ir_module *module, ir_ref ref, uint32_t index)
{
    return ir_is_literal(ir_inst(module, ref), index) ? 0 : optional(module, ref, index);
}

static bool is_numbered(const struct ir_module *module, ir_ref ref, uint32_t number)
{
    return ir_inst(module, ref)->flags & IR_DEBUG_INFO && ir_op(module, ref) == OpExtInst &&
           ir_operand(module, ref, NUMBER) == number;
}

static bool is_declare(const struct ir_module *module, ir_ref ref)
{
    return is_numbered(module, ref, NonSemanticShaderDebugInfo100DebugDeclare) &&
           ir_operand_count(module, ref) >= FIRST_INDEX;
}

ir_ref debug_info_declared(const struct ir_module *module, ir_ref ref)
{
    bool is_whole = is_declare(module, ref) && ir_operand_count(module, ref) == FIRST_INDEX &&
                    ir_inst(module, ir_operand(module, ref, DESCRIPTION))->node == IR_GLOBALS &&
                    ir_inst(module, ir_operand(module, ref, EXPRESSION))->node == IR_GLOBALS;
    return is_whole ? ir_operand(module, ref, SUBJECT) : 0;
}

/* An instruction in no list, of the same set as `model`. The caller fills in its arguments. */
static ir_ref allocate_like(struct debug_info *debug, ir_ref model, uint32_t number,
                            uint32_t operand_count)
{
    struct ir_module *module = debug->copies->module;
    const struct ir_inst inst = *ir_inst(module, model);
    budget_spend(emitter_of(debug)->budget, INST_WORDS + operand_count);
    ir_ref ref = ir_inst_allocate(module, OpExtInst, inst.type, operand_count, 1 << NUMBER,
                                  inst.flags & ~IR_DECORATION_FLAGS);
    ir_operands(module, ref)[SET] = ir_operand(module, model, SET);
    ir_operands(module, ref)[NUMBER] = number;
    return ref;
}

/* `outer` may be 0. The line is a constant in the non-semantic set and a literal in the others. */
static ir_ref add_inlined_at(struct debug_info *debug, ir_ref model, uint32_t line, ir_ref scope,
                             ir_ref outer)
{
    struct ir_module *module = debug->copies->module;
    ir_ref ref = allocate_like(debug, model, NonSemanticShaderDebugInfo100DebugInlinedAt,
                               INLINED_OUTER + (outer != 0));
    if (!(ir_inst(module, ref)->flags & IR_NON_SEMANTIC))
        ir_inst(module, ref)->literal_mask |= 1 << INLINED_LINE;
    uint32_t *operands = ir_operands(module, ref);
    operands[INLINED_LINE] = line;
    operands[INLINED_SCOPE] = scope;
    if (outer)
        operands[INLINED_OUTER] = outer;
    struct ir_builder globals = ir_builder_at(module, ir_after_block(module, IR_GLOBALS));
    return ir_insert(&globals, ref);
}

static uint32_t line_of_call(const struct ir_module *module, const struct debug_call *call)
{
    ir_ref start = optional_ref(module, call->positions[POSITION_DEBUG_LINE], DEBUG_LINE_START);
    uint64_t line;
    return ir_constant_bits(module, start, &line)
               ? (uint32_t)line
               : optional(module, call->positions[POSITION_LINE], 1);
}

/* A call from outside any scope counts as made where its caller was called. */
static ir_ref call_site(struct debug_info *debug, struct debug_call *call)
{
    struct ir_module *module = debug->copies->module;
    while (call && !optional_ref(module, call->positions[POSITION_SCOPE], SCOPE))
        call = call->outer;
    if (!call || call->inlined_at)
        return call ? call->inlined_at : 0;
    ir_ref position = call->positions[POSITION_SCOPE];
    uint32_t line = line_of_call(module, call);
    if (ir_inst(module, position)->flags & IR_NON_SEMANTIC)
        line = ir_scalar_constant(module, ir_uint_type(module), line);
    return call->inlined_at =
               add_inlined_at(debug, position, line, ir_operand(module, position, SCOPE),
                              optional_ref(module, position, SCOPE_INLINED_AT));
}

/* The callee has inlined code of its own. Its chain of sites is repeated, to end at `site`. */
static ir_ref extend_chain(struct debug_info *debug, ir_ref chain, ir_ref site)
{
    struct ir_module *module = debug->copies->module;
    if (!is_numbered(module, chain, NonSemanticShaderDebugInfo100DebugInlinedAt) ||
        !optional_ref(module, chain, INLINED_SCOPE))
        return site;
    job_check_stack(module->job);
    if (!debug->extended)
        debug->extended =
            job_scratch_zeroed(module->job, debug->source_inst_count * sizeof(ir_ref));
    if (debug->extended[chain] < site) {
        debug->extended[chain] = site; /* Ends a chain that goes in a circle. */
        ir_ref outer = extend_chain(debug, optional_ref(module, chain, INLINED_OUTER), site);
        debug->extended[chain] =
            add_inlined_at(debug, chain, ir_operand(module, chain, INLINED_LINE),
                           ir_operand(module, chain, INLINED_SCOPE), outer);
    }
    return debug->extended[chain];
}

/* 0 if there is no call site to name. */
static ir_ref make_inlined_scope(struct debug_info *debug, ir_ref source)
{
    struct ir_module *module = debug->copies->module;
    ir_ref scope = optional_ref(module, source, SCOPE);
    ir_ref site = ir_inst(module, scope)->node == IR_GLOBALS ? call_site(debug, debug->call) : 0;
    if (!site)
        return 0;
    site = extend_chain(debug, optional_ref(module, source, SCOPE_INLINED_AT), site);
    ir_ref ref =
        allocate_like(debug, source, NonSemanticShaderDebugInfo100DebugScope, SCOPE_INLINED_AT + 1);
    ir_operands(module, ref)[SCOPE] = scope;
    ir_operands(module, ref)[SCOPE_INLINED_AT] = site;
    return ref;
}

/* Only a variable or a parameter may be declared, but an inlined parameter has become its
 * argument. Returns false if that cannot be described. */
static bool adapt_declare(struct ir_module *module, ir_ref declare)
{
    ir_ref subject = ir_operand(module, declare, SUBJECT);
    if (ir_op(module, subject) == OpVariable || ir_op(module, subject) == OpFunctionParameter)
        return true;
    ir_operands(module, declare)[NUMBER] = NonSemanticShaderDebugInfo100DebugValue;
    unsigned type = ir_op(module, ir_type_of(module, subject));
    return type != OpTypePointer && ir_op(module, subject) != OpSampledImage;
}

/* 0 if it is to go. */
static ir_ref make_copy(struct debug_info *debug, ir_ref source)
{
    struct copies *copies = debug->copies;
    struct ir_module *module = copies->module;
    ir_for_each_ref(module, source, index)
        if (!copies_value_at_hand(copies, ir_operand(module, source, index)))
            return 0;
    ir_ref copy = copies_make(copies, source);
    if (!is_declare(module, copy) || adapt_declare(module, copy))
        return copy;
    ir_inst_discard(module, copy);
    return 0;
}

/* Whether it was stated in the cursor's block, so that it holds at the cursor. */
static bool is_in_force(const struct debug_info *debug, ir_ref position)
{
    return ir_inst(debug->copies->module, position)->node == emitter_block(emitter_of(debug));
}

/* `position` is in no list. Most are dropped at once: front ends repeat them, and put them before
 * loads and stores that are gone. */
static void set_position(struct debug_info *debug, enum position_kind kind, ir_ref position)
{
    struct ir_module *module = debug->copies->module;
    struct ir_builder *builder = &emitter_of(debug)->builder;
    ir_ref current = debug->positions[kind];
    uint32_t count = ir_operand_count(module, position);
    bool is_unused = current && builder->cursor.after == current &&
                     !(debug->call && debug->call->positions[kind] == current);
    if (is_unused && ir_operand_count(module, current) == count)
        memcpy(ir_operands(module, current), ir_operands(module, position),
               count * sizeof(uint32_t));
    else if (!is_in_force(debug, current) || !ir_inst_equal(module, current, position))
        debug->positions[kind] = current = ir_insert(builder, position);
    if (current != position)
        ir_inst_discard(module, position);
}

static void copy_position(struct debug_info *debug, ir_ref source, enum position_kind kind)
{
    const struct ir_module *module = debug->copies->module;
    ir_ref copy = debug->call && kind == POSITION_SCOPE ? make_inlined_scope(debug, source) : 0;
    if (!copy) {
        ir_for_each_ref(module, source, index)
            if (ir_inst(module, ir_operand(module, source, index))->node > IR_GLOBALS)
                return;
        copy = copies_make(debug->copies, source);
    }
    set_position(debug, kind, copy);
}

void debug_info_copy(struct debug_info *debug, ir_ref source)
{
    const struct ir_module *module = debug->copies->module;
    enum position_kind kind = position_kind(module, source);
    if (kind != POSITION_KINDS) {
        copy_position(debug, source, kind);
        return;
    }
    if (debug->call &&
        is_numbered(module, source, NonSemanticShaderDebugInfo100DebugFunctionDefinition))
        return;
    ir_ref copy = make_copy(debug, source);
    if (copy)
        copies_set(debug->copies, source, ir_insert(&emitter_of(debug)->builder, copy));
}

void debug_info_end_function(struct debug_info *debug)
{
    struct ir_builder *builder = &emitter_of(debug)->builder;
    const struct ir_module *module = builder->module;
    for (ir_ref ref = builder->cursor.after, previous;
         ir_inst(module, ref)->flags & IR_DEBUG_INFO || ir_has_trait(module, ref, OP_LINE);
         ref = previous) {
        previous = ir_inst(module, ref)->previous;
        if (is_numbered(module, ref, NonSemanticShaderDebugInfo100DebugValue))
            ir_remove(builder, ref);
    }
}

void debug_info_describe_store(struct debug_info *debug, const struct variable *variable,
                               ir_ref store)
{
    struct ir_module *module = debug->copies->module;
    ir_ref pointer = ir_operand(module, store, 0), declare = variable->debug_declare;
    bool is_part = pointer != variable->inst;
    if (is_part && (!ir_has_trait(module, pointer, OP_ACCESS_CHAIN) ||
                    ir_operand(module, pointer, 0) != variable->inst))
        return;
    ir_ref value = copies_value_at_hand(debug->copies, ir_operand(module, store, 1));
    if (!value || (ir_op(module, value) == OpSampledImage &&
                   ir_inst(module, value)->node != emitter_block(emitter_of(debug))))
        return;

    uint32_t index_count = is_part ? ir_operand_count(module, pointer) - 1 : 0;
    ir_ref ref = allocate_like(debug, declare, NonSemanticShaderDebugInfo100DebugValue,
                               FIRST_INDEX + index_count);
    uint32_t *operands = ir_operands(module, ref);
    operands[DESCRIPTION] = ir_operand(module, declare, DESCRIPTION);
    operands[SUBJECT] = value;
    operands[EXPRESSION] = ir_operand(module, declare, EXPRESSION);
    for (uint32_t i = 0; i < index_count; i++)
        operands[FIRST_INDEX + i] = ir_operand(module, pointer, 1 + i);
    ir_insert(&emitter_of(debug)->builder, ref);
}

void debug_info_enter_call(struct debug_info *debug, struct debug_call *call)
{
    *call = (struct debug_call){.outer = debug->call};
    memcpy(call->positions, debug->positions, sizeof call->positions);
    debug->call = call;
}

/* The instruction that says that `position` holds no longer. */
static ir_ref make_end_of(struct debug_info *debug, ir_ref position, enum position_kind kind)
{
    if (kind == POSITION_LINE)
        return ir_inst_create(debug->copies->module, OpNoLine, 0, NULL, 0);
    return allocate_like(debug, position,
                         kind == POSITION_SCOPE ? NonSemanticShaderDebugInfo100DebugNoScope
                                                : NonSemanticShaderDebugInfo100DebugNoLine,
                         FIRST_ARGUMENT);
}

void debug_info_leave_call(struct debug_info *debug, bool returns)
{
    struct ir_module *module = debug->copies->module;
    const struct debug_call *call = debug->call;
    debug->call = call->outer;
    for (enum position_kind kind = 0; kind < POSITION_KINDS; kind++) {
        ir_ref callers = call->positions[kind], callees = debug->positions[kind];
        if (!returns) {
            debug->positions[kind] = callers;
        } else if (callers || callees) {
            budget_spend(emitter_of(debug)->budget, INST_WORDS + ir_operand_count(module, callers));
            set_position(debug, kind,
                         callers ? ir_inst_clone_unnamed(module, callers)
                                 : make_end_of(debug, callees, kind));
        }
    }
}
