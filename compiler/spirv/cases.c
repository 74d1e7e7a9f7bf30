/* Finds the cases of a switch and their order. */
#include "compiler/spirv/cases.h"

#include "compiler/ir/types.h"

enum { DEFAULT_WORD = 2, FIRST_PAIR_WORD = 3 };

/* A target's note holds the index of its case, plus one. */
static struct source_case *case_at(const struct reader *reader, uint32_t index)
{
    return &reader->cases.items[index - 1];
}

static struct source_case *case_for_label(struct reader *reader, uint32_t label, uint32_t stamp,
                                          size_t at)
{
    struct source_block *target = reader_block(reader, label, at);
    if (target->stamp != stamp) {
        *vector_push(reader->job, &reader->cases) = (struct source_case){.target = target};
        target->stamp = stamp;
        target->note = (uint32_t)reader->cases.count;
    }
    return case_at(reader, target->note);
}

static void group_values(struct reader *reader, size_t at, size_t value_words)
{
    struct ir_module *module = reader->module;
    const uint32_t *words = reader->words + at;
    size_t length = reader_length(reader, at), first = reader->cases.count;
    if ((length - FIRST_PAIR_WORD) % (value_words + 1) != 0)
        reader_fail(reader, at, "its values do not have the width of its selector");

    uint32_t stamp = ++reader->last_stamp;
    for (size_t i = FIRST_PAIR_WORD; i < length; i += value_words + 1)
        case_for_label(reader, words[i + value_words], stamp, at)->value_count++;
    const struct source_case *default_case = case_for_label(reader, words[DEFAULT_WORD], stamp, at);

    for (struct source_case *each = &reader->cases.items[first];
         each <= vector_last(&reader->cases); each++) {
        each->header = ir_inst_allocate(module, OpCase, 0, 1 + (size_t)each->value_count * 2,
                                        IR_ALL_LITERALS, 0);
        ir_operands(module, each->header)[0] = each == default_case;
        each->value_count = 0;
    }
    for (size_t i = FIRST_PAIR_WORD; i < length; i += value_words + 1) {
        struct source_case *each = case_for_label(reader, words[i + value_words], stamp, at);
        uint32_t *value = ir_operands(module, each->header) + 1 + (size_t)each->value_count++ * 2;
        value[0] = words[i];
        value[1] = value_words == 2 ? words[i + 1] : 0;
    }
}

void reader_find_cases(struct reader *reader, size_t at, ir_ref selector, unsigned depth)
{
    size_t first = reader->cases.count;
    bool is_wide = ir_scalar_width(reader->module, ir_type_of(reader->module, selector)) > 32;
    group_values(reader, at, is_wide ? 2 : 1);
    for (size_t i = first; i < reader->cases.count; i++) {
        struct source_block *target = reader->cases.items[i].target;
        if (!target->role.kind)
            target->role = (struct role){ROLE_CASE, (uint16_t)depth};
    }
}

static struct source_case *fallen_to(const struct reader *reader, const struct source_case *from)
{
    return from->falls_to ? case_at(reader, from->falls_to->note) : NULL;
}

void reader_order_cases(struct reader *reader, size_t at, size_t first)
{
    struct ir_module *module = reader->module;
    struct source_case *cases = reader->cases.items;
    size_t end = reader->cases.count, ordered_count = 0;
    for (size_t i = first; i < end; i++)
        cases[i].target->note = (uint32_t)i + 1;
    for (size_t i = first; i < end; i++) {
        struct source_case *next = fallen_to(reader, &cases[i]);
        if (next && next->is_fallen_to)
            reader_fail(reader, at, "two cases fall through to the same one");
        if (next)
            next->is_fallen_to = true;
    }

    ir_node_ref previous = 0;
    for (size_t i = first; i < end; i++) {
        for (const struct source_case *each = &cases[i]; each && !cases[i].is_fallen_to;
             each = fallen_to(reader, each), ordered_count++) {
            ir_node_ref node = ir_inst(module, each->header)->node;
            if (ir_node(module, node)->previous != previous)
                ir_case_move(module, node, previous);
            previous = node;
        }
    }
    if (ordered_count != end - first)
        reader_fail(reader, at, "its cases fall through in a circle");
}
