/* Finds the cases of a switch and their order. */
#include "compiler/spirv/cases.h"

#include "compiler/ir/types.h"
#include "compiler/spirv/sequence.h"

enum { DEFAULT_WORD = 2, FIRST_PAIR_WORD = 3 };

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

static bool is_case_at(const struct source_block *block, unsigned depth)
{
    return block && block->role.kind == ROLE_CASE && block->role.depth == depth;
}

/* Only a case's outermost blocks may fall through, so its nested constructs are skipped. */
static uint32_t find_fall_through(struct reader *reader, const struct source_block *head,
                                  unsigned depth, uint32_t stamp)
{
    for (const struct source_block *block = head;;) {
        struct source_block *side_exit, *next = reader_next_in_sequence(reader, block, &side_exit);
        if (is_case_at(side_exit, depth))
            return side_exit->note;
        if (is_case_at(next, depth))
            return next->note;
        if (!next || next->role.kind || next->stamp == stamp)
            return 0;
        next->stamp = stamp;
        block = next;
    }
}

uint32_t reader_find_cases(struct reader *reader, size_t at, ir_ref selector, unsigned depth)
{
    uint32_t first = (uint32_t)reader->cases.count + 1;
    bool is_wide = ir_scalar_width(reader->module, ir_type_of(reader->module, selector)) > 32;
    group_values(reader, at, is_wide ? 2 : 1);
    uint32_t end = (uint32_t)reader->cases.count + 1;
    for (uint32_t i = first; i < end; i++)
        if (!case_at(reader, i)->target->role.kind)
            case_at(reader, i)->target->role = (struct role){ROLE_CASE, (uint16_t)depth};

    uint32_t stamp = ++reader->last_stamp;
    for (uint32_t i = first; i < end; i++) {
        struct source_case *each = case_at(reader, i);
        if (is_case_at(each->target, depth))
            each->falls_to = find_fall_through(reader, each->target, depth, stamp);
        if (each->falls_to && case_at(reader, each->falls_to)->is_fallen_to)
            reader_fail(reader, at, "two cases fall through to the same one");
        if (each->falls_to)
            case_at(reader, each->falls_to)->is_fallen_to = true;
    }

    uint32_t head = 0, *link = &head, ordered_count = 0;
    for (uint32_t i = first; i < end; i++) {
        if (case_at(reader, i)->is_fallen_to)
            continue;
        for (uint32_t each = i; each; each = case_at(reader, each)->falls_to, ordered_count++) {
            *link = each;
            link = &case_at(reader, each)->next;
        }
    }
    if (ordered_count != end - first)
        reader_fail(reader, at, "its cases fall through in a circle");
    return head;
}
