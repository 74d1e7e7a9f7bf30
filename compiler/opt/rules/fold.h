/* Constant folding.
 *
 * A fold gives a result that any conforming driver might have given, and the same one on every
 * host. Where that is in doubt it gives up and leaves the operation to the driver: on whatever is
 * undefined, on denormals, which a driver may flush, and on arithmetic that takes or gives a NaN.
 */
#ifndef COMPILER_OPT_RULES_FOLD_H
#define COMPILER_OPT_RULES_FOLD_H

#include "compiler/opt/rules/constant.h"
#include "compiler/opt/rules/floats.h"

/* Returns 0 unless every operand is a constant and the result is certain. */
ir_ref fold_to_constant(struct simplifier *simplifier, ir_ref ref);

/* The same without making an instruction, and not for a result that is a struct. */
bool fold_to_numbers(struct simplifier *simplifier, ir_ref ref, struct constant *result);

/* Whether the operation may give a result that is close to the driver's rather than equal. */
bool fold_may_approximate(struct simplifier *simplifier, ir_ref ref);

/* For the opcodes from OpIEqual to OpSLessThanEqual. */
bool fold_integer_comparison(unsigned op, uint64_t a, uint64_t b, unsigned width);

/* The rest is for the files that evaluate operations. */

enum { MAX_FOLD_ARGUMENTS = 4 };

/* Evaluation runs to its end whatever the operands are, and `gave_up` tells if it counts. */
struct folding {
    struct simplifier *simplifier;
    ir_ref ref;
    unsigned op;     /* The opcode, or the number in GLSL.std.450. */
    unsigned member; /* Which half of a result that is a struct of two. */
    bool gave_up;
    bool rounds_to_nearest;
    struct constant result;
    struct constant arguments[MAX_FOLD_ARGUMENTS]; /* Those that it lacks are zero. */
};

static inline void fold_require(struct folding *folding, bool condition)
{
    folding->gave_up |= !condition;
}

/* A scalar argument stands for all components. */
static inline uint64_t fold_bits(const struct folding *folding, unsigned argument, unsigned index)
{
    const struct constant *constant = &folding->arguments[argument];
    return constant->bits[constant->rows == 1 ? 0 : index];
}

static inline int64_t fold_signed(const struct folding *folding, unsigned argument, unsigned index)
{
    return bits_sign_extend(fold_bits(folding, argument, index),
                            folding->arguments[argument].width);
}

/* A float argument, which gives up on a denormal; the plain form also on a NaN. */
double fold_real_or_nan(struct folding *folding, unsigned argument, unsigned index);
double fold_real(struct folding *folding, unsigned argument, unsigned index);

/* Rounds the result of one step. */
double fold_round(struct folding *folding, double value);

/* Rounds the result of a step that drivers only approximate, or may take in another order. */
double fold_approximate(struct folding *folding, double value);

/* The bits of a result that is already rounded. */
static inline uint64_t fold_encode(const struct folding *folding, double value)
{
    return float_encode(value, folding->result.width);
}

/* Each gives one component of the result. */
uint64_t fold_core_component(struct folding *folding, unsigned index);
uint64_t fold_glsl_component(struct folding *folding, unsigned index);
uint64_t fold_product_component(struct folding *folding, unsigned index);
uint64_t fold_geometric_component(struct folding *folding, unsigned index);

#endif
