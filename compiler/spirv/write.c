/* Writes SPIR-V from the IR: one pass gives ids and bounds the size, a second writes the words.
 * Blocks go out in tree order, which puts each after its dominators as SPIR-V asks. */
#include "compiler/ir/decorations.h"
#include "compiler/ir/entry_points.h"
#include "compiler/ir/types.h"
#include "compiler/spirv/labels.h"
#include "compiler/spirv/spirv.h"
#include "compiler/spirv/stable_ids.h"

/* Bounds on what is written beyond operands: an opcode, a type and an id for an instruction; two
 * labels, a loop merge and two branches for a block. */
enum { INST_EXTRA_WORDS = 3, BLOCK_EXTRA_WORDS = 16, MAX_INSTRUCTION_WORDS = 0xffff };

struct decorated {
    uint32_t id;
    ir_ref decorations;
};

struct writer {
    struct ir_module *module;
    uint32_t *ids; /* By instruction; 0 if it has none. */
    uint32_t next_id;
    struct label_plan *plans;
    VECTOR(struct decorated) decorated;
    size_t name_words, word_bound;
};

static void note_decorations(struct writer *writer, uint32_t id, ir_ref first)
{
    const struct ir_module *module = writer->module;
    *vector_push(module->job, &writer->decorated) = (struct decorated){id, first};
    for (ir_ref ref = first; ref; ref = ir_inst(module, ref)->decorations) {
        size_t words = ir_operand_count(module, ref) + 2;
        writer->word_bound += words;
        writer->name_words += ir_op_is_name(ir_op(module, ref)) ? words : 0;
    }
}

static void number_node(struct writer *writer, ir_node_ref node)
{
    const struct ir_inst *insts = writer->module->insts;
    uint32_t *ids = writer->ids, next_id = writer->next_id;
    size_t word_bound = 0;
    for (ir_ref ref = ir_node(writer->module, node)->first; ref; ref = insts[ref].next) {
        const struct ir_inst *inst = &insts[ref];
        word_bound += INST_EXTRA_WORDS + ((size_t)inst->operand_count << (inst->op == OpPhi));
        if (!(inst->flags & IR_HAS_RESULT))
            continue;
        ids[ref] = next_id++;
        if (inst->decorations)
            note_decorations(writer, ids[ref], inst->decorations);
    }
    writer->next_id = next_id;
    writer->word_bound += word_bound;
}

static void number_module(struct writer *writer)
{
    struct ir_module *module = writer->module;
    writer->ids = job_scratch_zeroed(module->job, module->inst_count * sizeof *writer->ids);
    writer->plans = spirv_plan_labels(module, &writer->next_id);
    for (ir_node_ref section = IR_PREAMBLE; section <= IR_TRAILER; section++) {
        ir_for_each_node(module, section, node) {
            const struct ir_node *each = ir_node(module, node);
            if (each->kind == IR_BLOCK && each->block.decorations && writer->plans[node].label)
                note_decorations(writer, writer->plans[node].label, each->block.decorations);
            writer->word_bound += each->kind == IR_BLOCK ? BLOCK_EXTRA_WORDS : 0;
            /* A case's values take a label each. */
            writer->word_bound += each->kind == IR_CASE ? ir_operand_count(module, each->first) : 0;
            number_node(writer, node);
        }
    }
    if (writer->next_id > SPIRV_MAX_ID_BOUND)
        job_fail(module->job, SHADERD_LIMIT_EXCEEDED, "the output would need more than %d ids",
                 SPIRV_MAX_ID_BOUND);
}

static void make_ids_stable(struct writer *writer)
{
    const struct ir_module *module = writer->module;
    const uint32_t *stable = spirv_stable_ids(module, writer->ids, writer->plans, &writer->next_id);
    for (size_t i = 0; i < module->inst_count; i++)
        writer->ids[i] = stable[writer->ids[i]];
    for (size_t i = 0; i < module->node_count; i++) {
        writer->plans[i].label = stable[writer->plans[i].label];
        writer->plans[i].exit_label = stable[writer->plans[i].exit_label];
    }
    for (size_t i = 0; i < writer->decorated.count; i++)
        writer->decorated.items[i].id = stable[writer->decorated.items[i].id];
}

static always_inline uint32_t id_of(const struct writer *writer, ir_ref ref)
{
    uint32_t id = writer->ids[ref];
    if (unlikely(!id))
        ir_fail_on_dangling_use(writer->module);
    return id;
}

/* Each function that takes `out` writes there and returns the end of what it wrote. */
static always_inline uint32_t *finish(const struct writer *writer, uint32_t *start, unsigned op,
                                      uint32_t *out)
{
    if (unlikely(out - start > MAX_INSTRUCTION_WORDS))
        job_fail(writer->module->job, SHADERD_LIMIT_EXCEEDED, "an %s would need more than %d words",
                 grammar_instruction_name(GRAMMAR_CORE, op), MAX_INSTRUCTION_WORDS);
    *start = (uint32_t)(out - start) << SpvWordCountShift | op;
    return out;
}

static always_inline uint32_t *write_operands(const struct writer *writer,
                                              const struct ir_inst *inst, uint32_t *out)
{
    const uint32_t *operands = &writer->module->operands[inst->first_operand];
    int32_t literals = ir_literal_bits(inst->literal_mask);
    for (size_t i = 0, count = inst->operand_count; i < count; i++, literals >>= 1)
        *out++ = literals & 1 ? operands[i] : id_of(writer, operands[i]);
    return out;
}

/* From `ref` up to but not including `end`. */
static uint32_t *write_insts(const struct writer *writer, ir_ref ref, ir_ref end, uint32_t *out)
{
    const struct ir_inst *insts = writer->module->insts;
    for (; ref != end; ref = insts[ref].next) {
        const struct ir_inst *inst = &insts[ref];
        uint32_t *start = out++;
        if (inst->type)
            *out++ = id_of(writer, inst->type);
        if (inst->flags & IR_HAS_RESULT)
            *out++ = writer->ids[ref];
        out = finish(writer, start, inst->op, write_operands(writer, inst, out));
    }
    return out;
}

static uint32_t *write_section(const struct writer *writer, ir_node_ref section, uint32_t *out)
{
    return write_insts(writer, ir_node(writer->module, section)->first, 0, out);
}

static uint32_t *copy_words(const uint32_t *words, size_t count, uint32_t *out)
{
    for (size_t i = 0; i < count; i++)
        *out++ = words[i];
    return out;
}

static uint32_t *write_entry_points(const struct writer *writer, uint32_t *out)
{
    const struct ir_module *module = writer->module;
    ir_for_each_entry_point(module, ref) {
        const uint32_t *operands = ir_operands(module, ref);
        ir_ref name = operands[IR_ENTRY_NAME];
        uint32_t *start = out++;
        *out++ = operands[IR_ENTRY_MODEL];
        *out++ = id_of(writer, operands[IR_ENTRY_FUNCTION]);
        out = copy_words(ir_operands(module, name), ir_operand_count(module, name), out);
        for (uint32_t i = IR_ENTRY_FIRST_INTERFACE; i < ir_operand_count(module, ref); i++)
            *out++ = id_of(writer, operands[i]);
        finish(writer, start, OpEntryPoint, out);
    }
    ir_for_each_inst(module, IR_ENTRY_POINTS, ref)
        if (ir_op(module, ref) != OpEntryPoint && ir_op(module, ref) != OpEntryName)
            out = write_insts(writer, ref, ir_inst(module, ref)->next, out);
    return out;
}

/* Names, then OpModuleProcessed, then decorations. */
static uint32_t *write_annotations(const struct writer *writer, uint32_t *out)
{
    const struct ir_module *module = writer->module;
    uint32_t *ends[2] = {write_section(writer, IR_PROCESSES, out + writer->name_words), out};
    for (size_t i = 0; i < writer->decorated.count; i++) {
        struct decorated target = writer->decorated.items[i];
        for (ir_ref ref = target.decorations; ref; ref = ir_inst(module, ref)->decorations) {
            const struct ir_inst *inst = ir_inst(module, ref);
            uint32_t **end = &ends[ir_op_is_name(inst->op)], *start = *end;
            start[1] = target.id;
            *end = finish(writer, start, inst->op, write_operands(writer, inst, start + 2));
        }
    }
    return ends[0];
}

static uint32_t *write_unary(unsigned op, uint32_t operand, uint32_t *out)
{
    out[0] = 2u << SpvWordCountShift | op;
    out[1] = operand;
    return out + 2;
}

static uint32_t target_label(const struct writer *writer, ir_node_ref block)
{
    while (!writer->plans[block].label)
        block = ir_node(writer->module, block)->block.successor;
    return writer->plans[block].label;
}

static uint32_t list_label(const struct writer *writer, ir_node_ref parent, unsigned side)
{
    return target_label(writer, ir_node(writer->module, parent)->lists[side].first);
}

static uint32_t *write_phi(const struct writer *writer, ir_ref phi, uint32_t *out)
{
    const struct ir_module *module = writer->module;
    const ir_node_ref *predecessors = ir_block_predecessors(module, ir_inst(module, phi)->node);
    uint32_t *start = out++;
    *out++ = id_of(writer, ir_type_of(module, phi));
    *out++ = writer->ids[phi];
    for (uint32_t i = 0; i < ir_operand_count(module, phi); i++) {
        *out++ = id_of(writer, ir_operand(module, phi, i));
        *out++ = writer->plans[predecessors[i]].exit_label;
    }
    return finish(writer, start, OpPhi, out);
}

static uint32_t *write_loop_merge(const struct writer *writer, ir_node_ref loop, uint32_t *out)
{
    const struct ir_node *node = ir_node(writer->module, loop);
    uint32_t *start = out++;
    *out++ = target_label(writer, node->next);
    *out++ = list_label(writer, loop, IR_CONTINUING);
    out = write_operands(writer, ir_inst(writer->module, node->first), out);
    return finish(writer, start, OpLoopMerge, out);
}

static uint32_t *write_switch_targets(const struct writer *writer, ir_node_ref node,
                                      ir_ref selector, uint32_t *out)
{
    const struct ir_module *module = writer->module;
    size_t value_words = ir_scalar_width(module, ir_type_of(module, selector)) > 32 ? 2 : 1;
    uint32_t *default_label = out++;
    ir_for_each_child(module, node, 0, each) {
        ir_ref op_case = ir_node(module, each)->first;
        uint32_t label = list_label(writer, each, 0);
        if (ir_case_is_default(module, op_case))
            *default_label = label;
        for (size_t i = 0; i < ir_case_value_count(module, op_case); i++) {
            out = copy_words(ir_operands(module, op_case) + 1 + i * 2, value_words, out);
            *out++ = label;
        }
    }
    return out;
}

static uint32_t *write_selection(const struct writer *writer, ir_node_ref ref, uint32_t *out)
{
    const struct ir_module *module = writer->module;
    const struct ir_node *node = ir_node(module, ref);
    const uint32_t *operands = ir_operands(module, node->first);
    if (!writer->plans[ref].is_bare) {
        uint32_t *start = out++;
        *out++ = target_label(writer, node->next);
        *out++ = operands[1];
        finish(writer, start, OpSelectionMerge, out);
    }
    uint32_t *start = out++;
    *out++ = id_of(writer, operands[0]);
    if (node->kind == IR_SWITCH)
        return finish(writer, start, OpSwitch, write_switch_targets(writer, ref, operands[0], out));
    *out++ = list_label(writer, ref, IR_THEN);
    *out++ = list_label(writer, ref, IR_ELSE);
    out = copy_words(operands + 2, ir_operand_count(module, node->first) - 2, out);
    return finish(writer, start, OpBranchConditional, out);
}

/* A function's header is written around the label of its first block. Lines go after
 * the label only if a variable follows, since the reader gives the block any others. */
static uint32_t *write_function_start(const struct writer *writer, ir_node_ref function,
                                      uint32_t *out)
{
    const struct ir_module *module = writer->module;
    const struct ir_node *node = ir_node(module, function);
    ir_ref after_signature = 0, ref = node->first;
    for (; ref && !ir_has_trait(module, ref, OP_VARIABLE); ref = ir_inst(module, ref)->next)
        if (ir_has_trait(module, ref, OP_STRUCTURAL))
            after_signature = ir_inst(module, ref)->next;
    if (!ref)
        after_signature = 0;
    out = write_insts(writer, node->first, after_signature, out);
    if (node->lists[IR_BODY].first)
        out = write_unary(OpLabel, list_label(writer, function, IR_BODY), out);
    return write_insts(writer, after_signature, 0, out);
}

/* All but its label. */
static uint32_t *write_block(const struct writer *writer, ir_node_ref ref, uint32_t *out)
{
    const struct ir_module *module = writer->module;
    const struct ir_node *block = ir_node(module, ref);
    const struct label_plan *plan = &writer->plans[ref];
    ir_ref first = block->first, jump = ir_block_jump(module, ref);
    for (; ir_op(module, first) == OpPhi; first = ir_inst(module, first)->next)
        out = write_phi(writer, first, out);
    out = write_insts(writer, first, jump, out);

    if (ir_block_is_loop_header(module, ref))
        out = write_loop_merge(writer, block->parent, out);
    if (plan->exit_label != plan->label)
        out = write_unary(OpLabel, plan->exit_label, write_unary(OpBranch, plan->exit_label, out));
    if (block->block.successor)
        return write_unary(OpBranch, target_label(writer, block->block.successor), out);
    return jump ? write_insts(writer, jump, 0, out) : write_selection(writer, block->next, out);
}

static uint32_t *write_function(const struct writer *writer, ir_node_ref function, uint32_t *out)
{
    const struct ir_module *module = writer->module;
    const struct ir_list *body = &ir_node(module, function)->lists[IR_BODY];
    out = write_function_start(writer, function, out);
    if (body->first) {
        out = write_block(writer, body->first, out);
        uint32_t last = ir_node(module, body->last)->block.order;
        for (uint32_t i = ir_node(module, body->first)->block.order + 1; i <= last; i++) {
            ir_node_ref block = module->blocks[i];
            if (writer->plans[block].label)
                out = write_block(writer, block,
                                  write_unary(OpLabel, writer->plans[block].label, out));
        }
    }
    return finish(writer, out, OpFunctionEnd, out + 1);
}

static struct bytes write_module(struct ir_module *module, bool with_stable_ids)
{
    struct writer writer = {.module = module, .next_id = 1, .word_bound = SPIRV_HEADER_WORDS};
    number_module(&writer);
    if (with_stable_ids)
        make_ids_stable(&writer);

    uint32_t *words = job_allocate(module->job, writer.word_bound * sizeof *words);
    const uint32_t header[SPIRV_HEADER_WORDS] = {SpvMagicNumber, module->spirv_version,
                                                 module->spirv_generator, writer.next_id, 0};
    uint32_t *out = copy_words(header, SPIRV_HEADER_WORDS, words);
    out = write_section(&writer, IR_PREAMBLE, out);
    out = write_entry_points(&writer, out);
    out = write_section(&writer, IR_SOURCES, out);
    out = write_annotations(&writer, out);
    out = write_section(&writer, IR_GLOBALS, out);
    ir_for_each_function(module, function)
        out = write_function(&writer, function, out);
    out = write_section(&writer, IR_TRAILER, out);
    return (struct bytes){words, (size_t)(out - words) * sizeof *words};
}

struct bytes spirv_write(struct ir_module *module)
{
    return write_module(module, false);
}

struct bytes spirv_write_with_stable_ids(struct ir_module *module)
{
    return write_module(module, true);
}
