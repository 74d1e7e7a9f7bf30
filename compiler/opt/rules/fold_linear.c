/* Evaluates what mixes the components of vectors and matrices, rounding each step as a shader
 * would. */
#include <math.h>
#include <spirv/unified1/GLSL.std.450.h>

#include "compiler/opt/rules/fold.h"

/* Some of an argument's components: a row, a column, or all of a vector. */
struct line {
    unsigned argument, first, step;
};

static double element(struct folding *folding, struct line line, unsigned index)
{
    unsigned at = (line.first + index * line.step) % (MAX_COMPONENTS * MAX_COMPONENTS);
    return fold_real(folding, line.argument, at);
}

static struct line whole(unsigned argument)
{
    return (struct line){argument, 0, 1};
}

static double add_product(struct folding *folding, double sum, double a, double b)
{
    return fold_approximate(folding, sum + fold_approximate(folding, a * b));
}

static double dot(struct folding *folding, struct line a, struct line b, unsigned count)
{
    double sum = -0.0; /* Adding to this keeps a zero's sign. */
    for (unsigned i = 0; i < count; i++)
        sum = add_product(folding, sum, element(folding, a, i), element(folding, b, i));
    return sum;
}

uint64_t fold_product_component(struct folding *folding, unsigned index)
{
    const struct constant *left = &folding->arguments[0], *right = &folding->arguments[1];
    unsigned row = index % folding->result.rows, column = index / folding->result.rows;
    double value;
    switch (folding->op) {
    case OpTranspose:
        return left->bits[row * left->rows + column];
    case OpOuterProduct:
        value = fold_round(folding, fold_real(folding, 0, row) * fold_real(folding, 1, column));
        break;
    case OpDot:
    case OpVectorTimesMatrix:
        value = dot(folding, whole(0), (struct line){1, row * right->rows, 1}, left->rows);
        break;
    default:
        value = dot(folding, (struct line){0, row, left->rows},
                    (struct line){1, column * right->rows, 1}, left->columns);
    }
    return fold_encode(folding, value);
}

/* From the first argument to the second, which is zero where there is only one. */
static double distance(struct folding *folding)
{
    double sum = 0;
    bool apart = false;
    for (unsigned i = 0; i < folding->arguments[0].rows; i++) {
        double step = fold_round(folding, fold_real(folding, 0, i) - fold_real(folding, 1, i));
        sum = add_product(folding, sum, step, step);
        apart |= step != 0;
    }
    fold_require(folding, sum != 0 || !apart);
    return fold_approximate(folding, sqrt(sum));
}

static double normalize(struct folding *folding, unsigned index)
{
    double length = distance(folding);
    fold_require(folding, length != 0);
    return length == 0 ? 0 : fold_approximate(folding, fold_real(folding, 0, index) / length);
}

static double cross(struct folding *folding, unsigned index)
{
    unsigned next = (index + 1) % 3, last = (index + 2) % 3;
    double first = fold_round(folding, fold_real(folding, 0, next) * fold_real(folding, 1, last));
    return add_product(folding, first, -fold_real(folding, 1, next), fold_real(folding, 0, last));
}

static double geometric(struct folding *folding, unsigned index)
{
    unsigned rows = folding->arguments[0].rows;
    double first = fold_real(folding, 0, index);
    switch (folding->op) {
    case GLSLstd450Normalize:
        return normalize(folding, index);
    case GLSLstd450Cross:
        return cross(folding, index);
    case GLSLstd450FaceForward:
        return dot(folding, whole(2), whole(1), rows) < 0 ? first : -first;
    case GLSLstd450Reflect:
        return add_product(folding, first, -2 * dot(folding, whole(1), whole(0), rows),
                           fold_real(folding, 1, index));
    default:
        return distance(folding);
    }
}

uint64_t fold_geometric_component(struct folding *folding, unsigned index)
{
    return fold_encode(folding, geometric(folding, index));
}
