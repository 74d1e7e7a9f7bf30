/* Says what cannot be made legal, in the terms of the source: its names and its lines. */
#include <spirv/unified1/NonSemanticShaderDebugInfo100.h>
#include <stdio.h>

#include "compiler/ir/decorations.h"
#include "compiler/legalize/legalizer.h"
#include "compiler/opt/access.h"

enum { SHOWN_BYTES = 120, MAX_STEPS = 64 };

/* A phrase of a message. */
struct words {
    char text[SHOWN_BYTES + 40];
};

struct position {
    const char *file;
    uint32_t line; /* 0 if unknown. */
};

static const char *string_at(const struct ir_module *module, ir_ref ref, uint32_t index)
{
    ir_ref string =
        index < ir_operand_count(module, ref) && !ir_is_literal(ir_inst(module, ref), index)
            ? ir_operand(module, ref, index)
            : 0;
    return ir_op(module, string) == OpString ? ir_string(module, string, 0) : "";
}

static struct position position_set_by(const struct ir_module *module, ir_ref ref)
{
    enum { NUMBER = 1, SOURCE, LINE, FILE_OF_SOURCE = 2 };
    const struct ir_inst *inst = ir_inst(module, ref);
    uint64_t line;
    if (inst->op == OpLine)
        return (struct position){string_at(module, ref, 0), ir_operand(module, ref, 1)};
    if (inst->flags & IR_DEBUG_INFO && inst->operand_count > LINE && !ir_is_literal(inst, SOURCE) &&
        !ir_is_literal(inst, LINE) &&
        ir_operand(module, ref, NUMBER) == NonSemanticShaderDebugInfo100DebugLine &&
        ir_constant_bits(module, ir_operand(module, ref, LINE), &line))
        return (struct position){string_at(module, ir_operand(module, ref, SOURCE), FILE_OF_SOURCE),
                                 (uint32_t)line};
    return (struct position){"", 0};
}

/* A front end need not repeat a line at the start of a block. */
static struct position position_of(const struct ir_module *module, ir_ref ref)
{
    struct position position = {"", 0};
    ir_node_ref block = ir_inst(module, ref)->node;
    while (ir_node(module, block)->kind == IR_BLOCK && !position.line) {
        position = position_set_by(module, ref);
        ref = ref ? ir_inst(module, ref)->previous : 0;
        if (!ref && (block = ir_block_previous(module, block)) != 0)
            ref = ir_node(module, block)->last;
    }
    return position;
}

/* The variable that a pointer or a value comes from, or else the nearest thing with a name. */
static ir_ref origin_of(const struct ir_module *module, ir_ref ref)
{
    for (unsigned step = 0; step < MAX_STEPS && ir_op(module, ref) != OpVariable; step++) {
        const struct ir_inst *inst = ir_inst(module, ref);
        uint32_t first = inst->op == OpSelect ? 1 : inst->op == OpExtInst ? 2 : 0;
        if (ir_name(module, ref) || first >= inst->operand_count || ir_is_literal(inst, first))
            break;
        ref = ir_operand(module, ref, first);
    }
    return ref;
}

static struct words name_of(const struct ir_module *module, ir_ref ref)
{
    struct words words = {"a variable with no name"};
    const char *name = ir_name(module, ref);
    uint32_t set = 0, binding;
    ir_decoration_value(module, ref, SpvDecorationDescriptorSet, &set);
    if (name && *name) /* glslang ends a function's name with its signature. */
        snprintf(words.text, sizeof words.text, "\"%.*s\"",
                 (int)(strcspn(name, "(") < SHOWN_BYTES ? strcspn(name, "(") : SHOWN_BYTES), name);
    else if (ir_decoration_value(module, ref, SpvDecorationBinding, &binding))
        snprintf(words.text, sizeof words.text, "binding %u of set %u", (unsigned)binding,
                 (unsigned)set);
    return words;
}

static bool has_dynamic_index(const struct ir_module *module, ir_ref chain)
{
    for (uint32_t i = 1; i < ir_operand_count(module, chain); i++)
        if (!ir_has_trait(module, ir_operand(module, chain, i), OP_CONSTANT))
            return true;
    return false;
}

/* The first dynamic index into a variable, or else the first use of it. */
static ir_ref find_use(const struct ir_module *module, ir_ref used, bool *is_dynamic)
{
    ir_ref first = 0;
    *is_dynamic = false;
    ir_for_each_block(module, IR_FUNCTIONS, block) {
        ir_for_each_inst(module, block, ref) {
            if (ir_op(module, ref) == OpPhi || ir_inst(module, ref)->flags & IR_DEBUG_INFO)
                continue;
            ir_for_each_ref(module, ref, index) {
                if (pointer_root(module, ir_operand(module, ref, index)) != used)
                    continue;
                first = first ? first : ref;
                *is_dynamic =
                    ir_has_trait(module, ref, OP_ACCESS_CHAIN) && has_dynamic_index(module, ref);
                if (*is_dynamic)
                    return ref;
            }
        }
    }
    return first;
}

/* As `"a" (line 3)`. */
static struct words describe_candidate(const struct ir_module *module, ir_ref value)
{
    if (ir_op(module, value) == OpUndef)
        return (struct words){"unset"};
    if (ir_op(module, value) == OpPhi || ir_op(module, value) == OpSelect)
        return (struct words){"another resource"};
    struct words words = name_of(module, origin_of(module, value));
    uint32_t line = position_of(module, value).line;
    size_t length = strlen(words.text);
    if (line)
        snprintf(words.text + length, sizeof words.text - length, " (line %u)", (unsigned)line);
    return words;
}

#define fail_at(module, ref, format, ...)                                                          \
    job_fail((module)->job, SHADERD_INVALID_MODULE, "%scannot legalize: " format,                  \
             describe_position(module, ref).text, __VA_ARGS__)

static struct words describe_position(const struct ir_module *module, ir_ref ref)
{
    struct words words = {""};
    struct position position = position_of(module, ref);
    size_t length = strlen(position.file); /* The end of a path says the most. */
    if (position.line)
        snprintf(words.text, sizeof words.text,
                 "%s%s%u: ", position.file + (length > SHOWN_BYTES ? length - SHOWN_BYTES : 0),
                 length ? ":" : "line ", (unsigned)position.line);
    return words;
}

static _Noreturn void refuse_choice(const struct ir_module *module, ir_ref choice)
{
    bool is_dynamic;
    ir_ref use = find_use(module, choice, &is_dynamic);
    uint32_t at = ir_op(module, choice) == OpSelect;
    ir_ref first = ir_operand(module, choice, at), second = first;
    while (second == first && ++at < ir_operand_count(module, choice))
        second = ir_operand(module, choice, at);
    fail_at(module, use ? use : choice,
            "%s may be %s or %s, and must be one resource on every path",
            name_of(module, choice).text, describe_candidate(module, first).text,
            describe_candidate(module, second).text);
}

static _Noreturn void refuse_variable(const struct ir_module *module, struct fault fault)
{
    bool is_dynamic;
    ir_ref use = find_use(module, fault.inst, &is_dynamic);
    fail_at(module, use, "%s %s, and %s", name_of(module, fault.inst).text,
            fault.kind == FAULT_BINDING ? "needs a binding for each of its parts"
                                        : "holds resources",
            is_dynamic ? "its index does not become constant"
                       : "is used in a way that cannot be followed");
}

/* What there is to say of the variable that an instruction's operand comes from. */
static _Noreturn void refuse_use(const struct ir_module *module, struct fault fault)
{
    uint32_t index =
        fault.kind == FAULT_ORIGINAL ? (uint32_t)original_operand(module, fault.inst) : 0;
    struct words name = name_of(module, origin_of(module, ir_operand(module, fault.inst, index)));
    if (fault.kind == FAULT_CALL)
        fail_at(module, fault.inst,
                "%s must be inlined for the sake of its arguments or result, and cannot be",
                name.text);
    if (fault.kind == FAULT_OFFSET)
        fail_at(module, fault.inst, "the texel offset into %s does not become constant", name.text);
    if (fault.kind == FAULT_UNSET)
        fail_at(module, fault.inst, "%s", "a buffer variable is used before it is set");
    if (fault.kind == FAULT_TYPE)
        fail_at(module, fault.inst, "the types in an %s of %s do not fit",
                grammar_instruction_name(GRAMMAR_CORE, ir_op(module, fault.inst)), name.text);
    if (ir_op(module, fault.inst) == OpImageTexelPointer)
        fail_at(module, fault.inst, "the image of an atomic, from %s, is not one binding",
                name.text);
    fail_at(module, fault.inst, "what is interpolated, from %s, is no unchanged input", name.text);
}

void refuse(const struct legalizer *legalizer)
{
    struct fault fault = legalizer->faults.items[0];
    for (size_t i = 1; i < legalizer->faults.count; i++)
        if (legalizer->faults.items[i].kind < fault.kind)
            fault = legalizer->faults.items[i];
    if (fault.kind == FAULT_CHOICE)
        refuse_choice(legalizer->module, fault.inst);
    if (fault.kind == FAULT_VARIABLE || fault.kind == FAULT_BINDING)
        refuse_variable(legalizer->module, fault);
    refuse_use(legalizer->module, fault);
}
