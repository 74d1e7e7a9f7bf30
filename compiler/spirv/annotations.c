/* Names and decorations. They come before their targets, so each waits in its id's entry.
 * A decoration group is dissolved: each of its targets gets a copy. */
#include "compiler/ir/decorations.h"
#include "compiler/ir/intern.h"
#include "compiler/spirv/decode.h"

static void attach(struct reader *reader, ir_ref ref, uint32_t target, size_t at)
{
    struct ir_module *module = reader->module;
    struct id_entry *entry = reader_id(reader, target, at);
    struct ir_inst *inst = ir_inst(module, ref), *last = ir_inst(module, entry->last_decoration);
    inst->flags |= last->flags; /* The last of a chain sums up all of it. */
    if (likely(entry->definition == 0)) {
        inst->decorations = entry->last_decoration ? last->decorations : ref;
        if (entry->last_decoration)
            last->decorations = ref;
    } else if (entry->definition > 0) {
        struct ir_inst *decorated = ir_inst(module, (ir_ref)entry->definition);
        (entry->last_decoration ? last : decorated)->decorations = ref;
        decorated->flags |= inst->flags;
    } else {
        return;
    }
    entry->last_decoration = ref;
}

static ir_ref decode_decoration(struct reader *reader, size_t at)
{
    unsigned op = reader_op(reader, at);
    const uint32_t *words = reader->words + at + 2;
    uint32_t count = (uint32_t)reader_length(reader, at) - 2;
    unsigned first = ir_op_is_of_member(op), flags = 0;
    bool plain;
    if (ir_op_is_name(op)) {
        plain = grammar_string_words(words + count - 1, 1);
    } else {
        flags = ir_decoration_flag(words[first]);
        plain = (op == OpDecorate || op == OpMemberDecorate) && takes_only_literals(words[first]);
    }
    unsigned literal_mask =
        likely(plain) ? IR_ALL_LITERALS : decode_walked_mask(reader, at, words - 1, count + 1, 1);
    return decode_unlisted(reader, at, words, count, literal_mask, flags);
}

size_t reader_read_decorations(struct reader *reader, size_t at)
{
    while ((at = decode_usual_decorations(reader, at)) < reader->word_count && reader->words[at] &&
           op_traits[reader_check(reader, at)] & OP_DECORATION) {
        ir_ref ref = decode_decoration(reader, at);
        ir_inst(reader->module, ref)->previous = (uint32_t)at; /* For a group to read it again. */
        attach(reader, ref, reader->words[at + 1], at);
        at += reader_length(reader, at);
    }
    return at;
}

static ir_ref as_member_decoration(struct reader *reader, ir_ref ref, uint32_t member, size_t at)
{
    struct ir_module *module = reader->module;
    struct ir_inst inst = *ir_inst(module, ref);
    if (inst.op != OpDecorate && inst.op != OpDecorateString)
        reader_fail(reader, at, "the group has a decoration that no member can take");
    unsigned op = inst.op == OpDecorate ? OpMemberDecorate : OpMemberDecorateString;
    ir_ref copy = ir_inst_allocate(module, op, 0, inst.operand_count + 1u, IR_ALL_LITERALS,
                                   ir_decoration_flag(ir_operand(module, ref, 0)));
    ir_operands(module, copy)[0] = member;
    memcpy(ir_operands(module, copy) + 1, ir_operands(module, ref),
           inst.operand_count * sizeof(uint32_t));
    return copy;
}

static void apply_to_target(struct reader *reader, size_t at, ir_ref last, const uint32_t *target)
{
    struct ir_module *module = reader->module;
    ir_ref ref = last;
    do {
        ref = ir_inst(module, ref)->decorations;
        size_t source_at = ir_inst(module, ref)->previous;
        for (uint32_t i = 0; i < ir_operand_count(module, ref); i++)
            reader_spend_step(reader, at);
        if (ir_op_is_name(ir_op(module, ref)))
            continue;
        if (!source_at)
            reader_fail(reader, at, "a decoration group is the target of another");
        ir_ref copy = reader_op(reader, at) == OpGroupMemberDecorate
                          ? as_member_decoration(reader, ref, target[1], at)
                          : decode_decoration(reader, source_at);
        attach(reader, copy, target[0], at);
    } while (ref != last);
}

void reader_apply_group(struct reader *reader, size_t at)
{
    /* A group's id is never defined, so its decorations stay a ring. */
    const uint32_t *words = reader->words + at;
    struct id_entry group = *reader_id(reader, words[1], at);
    if (group.definition)
        reader_fail(reader, at, "id %u is no decoration group", words[1]);
    size_t stride = reader_op(reader, at) == OpGroupMemberDecorate ? 2 : 1;
    for (size_t i = 2; group.last_decoration && i + stride <= reader_length(reader, at);
         i += stride) {
        apply_to_target(reader, at, group.last_decoration, words + i);
        *vector_push(reader->job, &reader->group_targets) = words[i];
    }
}

static void drop_repeats(struct reader *reader, ir_ref target)
{
    struct ir_module *module = reader->module;
    size_t count = 0, capacity = 2;
    ir_for_each_decoration(module, target, ref)
        count++;
    while (capacity < count * 2)
        capacity *= 2;
    ir_ref *seen = job_scratch_zeroed(reader->job, capacity * sizeof *seen);
    for (ir_ref *link = &ir_inst(module, target)->decorations; *link;) {
        size_t slot = ir_inst_hash(module, *link) & (capacity - 1);
        for (; seen[slot] && !ir_inst_equal(module, seen[slot], *link);
             slot = (slot + 1) & (capacity - 1))
            reader_spend_step(reader, 0);
        if (seen[slot]) {
            *link = ir_inst(module, *link)->decorations;
            module->scattered = true;
        } else {
            seen[slot] = *link;
            link = &ir_inst(module, *link)->decorations;
        }
    }
}

/* Groups may give a target the same decoration twice, which is invalid once they are dissolved. */
void reader_drop_repeated_decorations(struct reader *reader)
{
    for (size_t i = 0; i < reader->group_targets.count; i++) {
        struct id_entry *entry = reader_id(reader, reader->group_targets.items[i], 0);
        if (entry->definition > 0 && entry->last_decoration)
            drop_repeats(reader, (ir_ref)entry->definition);
        entry->last_decoration = 0; /* So that each target is seen once. */
    }
}
