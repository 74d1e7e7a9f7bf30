#include "compiler/spirv/usual.h"

#include "compiler/ir/decorations.h"

/* A record is written in four words and a quad. Left to themselves, compilers spend more on packing
 * its fields together than the stores cost. */
typedef uint32_t quad __attribute__((vector_size(16), aligned(4), may_alias));
typedef volatile uint32_t word __attribute__((may_alias));
_Static_assert(offsetof(struct ir_inst, literal_mask) == 4 &&
                   offsetof(struct ir_inst, decorations) == 16 && sizeof(struct ir_inst) == 32,
               "see write_record()");

_Static_assert((int)GRAMMAR_HAS_RESULT == (int)IR_HAS_RESULT, "one is taken for the other");

/* `first_word` holds the opcode and the count of operands, as SPIR-V's holds those of words.
 * `links` are the decorations, the node and the two neighbours. */
static always_inline void write_record(struct ir_inst *inst, uint32_t first_word,
                                       uint32_t literal_mask, uint32_t flags, ir_ref type,
                                       size_t first_operand, quad links)
{
    ((word *)inst)[0] = first_word;
    ((word *)inst)[1] = literal_mask | flags << 16;
    ((word *)inst)[2] = type;
    ((word *)inst)[3] = (uint32_t)first_operand;
    ((quad *)inst)[1] = links;
}

/* How many of the words from `at` to `end` are sure to find room as operands. */
static always_inline size_t words_with_room(const struct ir_module *module, size_t at, size_t end)
{
    size_t room = module->operand_capacity - module->operand_count;
    return end - at < room ? end - at : room;
}

/* Above 0 if it is a value that is defined by now. */
static always_inline int32_t definition_of(const struct id_entry *ids, size_t id_count, uint32_t id)
{
    return likely(id < id_count) ? ids[id].definition : 0;
}

/* Returns false if one names no value that is defined by now. */
static always_inline bool translate_operands(const struct id_entry *ids, size_t id_count,
                                             const uint32_t *words, size_t count,
                                             uint32_t literal_mask, uint32_t *operands)
{
    int32_t literals = ir_literal_bits((uint16_t)literal_mask);
    for (size_t i = 0; i < count; i++, literals >>= 1) {
        int32_t operand = (int32_t)words[i];
        if (!(literals & 1) && unlikely((operand = definition_of(ids, id_count, words[i])) <= 0))
            return false;
        operands[i] = (uint32_t)operand;
    }
    return true;
}

/* The flags of an extended instruction whose arguments are all ids, or 0 if it may have others. */
static always_inline uint32_t extended_flags(const struct ir_module *module, int32_t import)
{
    const struct ir_inst *inst = ir_inst(module, import > 0 ? (ir_ref)import : 0);
    return inst->op == OpExtInstImport && inst->flags & (IR_GLSL | IR_NON_SEMANTIC)
               ? inst->flags & (IR_SET_FLAGS | IR_HAS_RESULT)
               : 0;
}

static always_inline size_t decode_with(struct reader *reader, size_t at, size_t end,
                                        struct stops stops)
{
    enum { SET_WORD = 3, ONLY_THE_NUMBER = 1 << 1 };
    struct ir_module *module = reader->module;
    struct id_entry *const ids = reader->ids;
    uint32_t *const pool = module->operands;
    const size_t id_count = reader->direct_id_count;
    const uint32_t *words = reader->words + at;
    size_t words_left = words_with_room(module, at, end), next_operand = module->operand_count;
    struct ir_inst *inst = module->insts + module->inst_count;
    const struct ir_inst *const inst_limit = module->insts + module->inst_capacity;
    const ir_ref first = (ir_ref)module->inst_count;
    quad links = {0, reader->builder.cursor.node, first - 1, first + 1};
    const unsigned rare_flags = GRAMMAR_IRREGULAR | GRAMMAR_EXTENDED | stops.shape_flags;

    for (; words_left && inst < inst_limit; inst++, links += (quad){0, 0, 1, 1}) {
        const uint32_t first_word = words[0], op = first_word & SpvOpCodeMask;
        const size_t length = first_word >> SpvWordCountShift;
        if (unlikely(op >= GRAMMAR_OPCODE_LIMIT || length > words_left))
            break;
        const struct grammar_shape *shape = &grammar_shapes[op];
        const unsigned shape_flags = shape->flags;
        if (unlikely((size_t)shape->min_words - 1 >= length) ||
            (shape_flags & GRAMMAR_IRREGULAR_TAIL && length != shape->min_words) ||
            (op_traits[op] & stops.traits && !(op_traits[op] & stops.unless_traits)))
            break;

        uint32_t literal_mask = shape->literal_mask, flags = shape_flags & GRAMMAR_HAS_RESULT;
        if (unlikely(shape_flags & rare_flags)) {
            if (op != OpExtInst ||
                !(flags = extended_flags(module, definition_of(ids, id_count, words[SET_WORD]))))
                break;
            literal_mask = ONLY_THE_NUMBER;
        }

        size_t skipped = 1 + (flags & IR_HAS_RESULT);
        int32_t type = 0;
        if (shape_flags & GRAMMAR_HAS_TYPE) {
            skipped++;
            if (unlikely((type = definition_of(ids, id_count, words[1])) <= 0))
                break;
        }
        write_record(inst, first_word - ((uint32_t)skipped << SpvWordCountShift), literal_mask,
                     flags, (ir_ref)type, next_operand, links);

        const size_t count = length - skipped;
        if (unlikely(!translate_operands(ids, id_count, words + skipped, count, literal_mask,
                                         pool + next_operand)))
            break;

        if (flags) {
            uint32_t id = words[skipped - 1];
            if (unlikely(id >= id_count || ids[id].definition))
                break;
            ids[id].definition = (int32_t)links[2] + 1;
            if (ids[id].last_decoration) {
                inst->flags |= ir_inst(module, ids[id].last_decoration)->flags;
                inst->decorations = reader_take_decorations(reader, &ids[id]);
            }
        }
        next_operand += count;
        words += length;
        words_left -= length;
    }
    module->operand_count = next_operand;
    module->inst_count = (size_t)(inst - module->insts);
    if (module->inst_count > first)
        ir_insert_linked(&reader->builder, first, (ir_ref)module->inst_count - 1);
    return (size_t)(words - reader->words);
}

size_t decode_usual(struct reader *reader, size_t at, size_t end, struct stops stops)
{
    if (stops.traits)
        return decode_with(reader, at, end, stops);
    return decode_with(reader, at, end, (struct stops){0});
}

size_t decode_usual_decorations(struct reader *reader, size_t at)
{
    enum { TARGET_WORD = 1, SKIPPED_WORDS, QUAD_WORDS = 4 };
    struct ir_module *module = reader->module;
    struct id_entry *const ids = reader->ids;
    struct ir_inst *const insts = module->insts;
    const uint32_t *const words = reader->words;
    const size_t end = at + words_with_room(module, at, reader->word_count);
    size_t ref = module->inst_count, next_operand = module->operand_count;

    for (; at < end && ref < module->inst_capacity; ref++) {
        const uint32_t first_word = words[at], op = first_word & SpvOpCodeMask;
        const size_t length = first_word >> SpvWordCountShift;
        /* Operands are copied a quad at a time, which may run past the last. */
        if (unlikely(length + QUAD_WORDS > end - at || length <= SKIPPED_WORDS))
            break;
        const uint32_t *operands = words + at + SKIPPED_WORDS;
        const size_t count = length - SKIPPED_WORDS;
        uint32_t flags = 0;
        if (op == OpName || (op == OpMemberName && count > 1)) {
            if (unlikely(!grammar_string_words(operands + count - 1, 1)))
                break;
        } else if (op == OpDecorate || (op == OpMemberDecorate && count > 1)) {
            if (!takes_only_literals(operands[op == OpMemberDecorate]))
                break;
            flags = ir_decoration_flag(operands[op == OpMemberDecorate]);
        } else {
            break;
        }

        uint32_t target = words[at + TARGET_WORD];
        if (unlikely(target >= reader->direct_id_count || ids[target].definition))
            break;
        ir_ref last = ids[target].last_decoration, first = (ir_ref)ref;
        ids[target].last_decoration = (ir_ref)ref;
        if (last) {
            flags |= insts[last].flags;
            first = insts[last].decorations;
            insts[last].decorations = (ir_ref)ref;
        }
        write_record(&insts[ref], first_word - (SKIPPED_WORDS << SpvWordCountShift),
                     IR_ALL_LITERALS, flags, 0, next_operand, (quad){0});
        insts[ref].decorations = first;
        insts[ref].previous = (uint32_t)at;

        size_t copied = 0;
        do
            *(quad *)(module->operands + next_operand + copied) =
                *(const quad *)(operands + copied);
        while ((copied += QUAD_WORDS) < count);
        next_operand += count;
        at += length;
    }
    module->inst_count = ref;
    module->operand_count = next_operand;
    return at;
}
