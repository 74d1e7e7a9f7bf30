/* The two loops in which a translation spends its time. Each takes a run of usual instructions and
 * stops at the first that needs anything more: a walk of the grammar, an id that is not defined
 * yet, more memory or a refusal. So neither calls a function, and both keep their state in
 * registers. They check what they take, and return the offset of what they did not. */
#ifndef COMPILER_SPIRV_USUAL_H
#define COMPILER_SPIRV_USUAL_H

#include "compiler/spirv/reader.h"

/* The opcodes that end a run. All zero names none. */
struct stops {
    uint16_t traits;
    uint16_t unless_traits;
    uint8_t shape_flags;
};

static always_inline bool stops_at(struct stops stops, unsigned op)
{
    return (op_traits[op] & stops.traits && !(op_traits[op] & stops.unless_traits)) ||
           grammar_shapes[op].flags & stops.shape_flags;
}

/* True of the common decorations; for the others the grammar must be asked. */
static always_inline bool takes_only_literals(uint32_t decoration)
{
    return decoration <= SpvDecorationOffset && decoration != SpvDecorationUniformId;
}

/* Does as decode_instruction(), no further than `end`. */
size_t decode_usual(struct reader *reader, size_t at, size_t end, struct stops stops);

/* Does as reader_read_decorations(). */
size_t decode_usual_decorations(struct reader *reader, size_t at);

#endif
