"""What the compiler folds an operation to is what lavapipe computes from the same operands, when it
loads them from a buffer. The operands are seeded edge values."""
import itertools
import math
import random
from collections import namedtuple

import pytest

from tests.proof import gpu
from tests.proof.batch import compile_batch
from tests.proof.edges import Shader, as_float, edge_bits, leaves, slot_job, slots_of
from tests.proof.spirv import (BOOL, F32, I32, U32, Float, Int, Matrix, Struct, Vector, decode)

# With a tolerance, in units of the type's epsilon, the operands are small and finite.
Operation = namedtuple("Operation", "name result operands tolerance", defaults=[0])
EPSILON = {16: 2.0 ** -10, 32: 2.0 ** -23, 64: 2.0 ** -52}
F16, F64, V2, V3, V4 = Float(16), Float(64), Vector(F32, 2), Vector(F32, 3), Vector(F32, 4)
ORDERS = ["LessThan", "GreaterThan", "LessThanEqual", "GreaterThanEqual"]


def each(names, result, *operands, tolerance=0):
    return [Operation(name, result, operands, tolerance) for name in names.split()]


def integer_operations(width):
    signed, plain = Int(width, True), Int(width)
    others = [other for other in (8, 16, 32, 64) if other != width]
    comparisons = " ".join(sign + order for sign in "SU" for order in ORDERS)
    return [
        *each("IAdd ISub IMul SDiv SRem SMod BitwiseAnd BitwiseOr BitwiseXor glsl.SMin glsl.SMax",
              signed, signed, signed),
        *each("UDiv UMod SDiv glsl.UMin glsl.UMax", plain, plain, plain),
        *each("ShiftLeftLogical ShiftRightLogical ShiftRightArithmetic", plain, signed, U32),
        *each("SNegate Not glsl.SAbs glsl.SSign", signed, signed),
        *each("glsl.SClamp glsl.UClamp", plain, plain, plain, plain),
        *each(f"IEqual INotEqual {comparisons}", BOOL, signed, plain),
        *(operation for other in others
          for operation in each("UConvert SConvert", Int(other), signed)),
        *each("ConvertSToF ConvertUToF", F32, plain),
        *each("ConvertSToF ConvertUToF", F64, plain),
    ]


def float_operations(width):
    real = Float(width)
    comparisons = " ".join(f"F{kind}{order}" for kind in ("Ord", "Unord")
                           for order in ["Equal", "NotEqual", *ORDERS])
    return [
        *each("FAdd FSub FMul glsl.FMin glsl.FMax glsl.NMin glsl.NMax glsl.Step", real, real, real),
        *each("FNegate glsl.FAbs glsl.FSign glsl.Floor glsl.Ceil glsl.Trunc glsl.Round glsl.Fract",
              real, real),
        # lavapipe 26.2 rounds the double 1.5 to 1. The golden tests cover that width.
        *each("glsl.RoundEven" if width < 64 else "", real, real),
        *each("glsl.Fma glsl.FClamp glsl.NClamp", real, real, real, real),
        *each(comparisons, BOOL, real, real),
        *each("IsNan IsInf", BOOL, real),
        *each("ConvertFToS ConvertFToU", U32, real),
        *each("ConvertFToS ConvertFToU", Int(64), real),
        *(Operation("FConvert", Float(other), [real]) for other in (32, 64) if other != width),
        *each("FDiv FRem FMod", real, real, real, tolerance=4),
        *each("glsl.Sqrt glsl.InverseSqrt", real, real, tolerance=4),
        *each("glsl.FMix glsl.SmoothStep", real, real, real, real, tolerance=32),
    ]


def bit_operations():
    pair, bools = Struct((U32, U32)), Vector(BOOL, 3)
    return [
        *each("BitReverse BitCount glsl.FindILsb glsl.FindSMsb glsl.FindUMsb", U32, U32),
        *each("BitFieldSExtract BitFieldUExtract", U32, U32, U32, U32),
        *each("BitFieldInsert", U32, U32, U32, U32, U32),
        *each("IAddCarry ISubBorrow UMulExtended SMulExtended", pair, U32, U32),
        *each("LogicalAnd LogicalOr LogicalEqual LogicalNotEqual", bools, bools, bools),
        *each("LogicalNot", bools, bools),
        *each("Any All", BOOL, bools),
        *each("Select", Vector(U32, 3), bools, Vector(U32, 3), Vector(U32, 3)),
        *each("Bitcast", Vector(Int(8), 4), Vector(Int(16), 2)),
        *each("Bitcast", Vector(Int(64), 2), Vector(U32, 4)),
        *each("QuantizeToF16", F32, F32),
        *each("FConvert", F16, F32),
        *each("ConvertSToF", F16, Int(16)),
        *each("glsl.Ldexp", F32, F32, I32),
        *each("glsl.ModfStruct", Struct((F32, F32)), F32),
        *each("glsl.FrexpStruct", Struct((F32, I32)), F32),
        *each("glsl.PackSnorm4x8 glsl.PackUnorm4x8", U32, V4),
        *each("glsl.PackSnorm2x16 glsl.PackUnorm2x16 glsl.PackHalf2x16", U32, V2),
        *each("glsl.UnpackHalf2x16", V2, U32),
        *each("glsl.PackDouble2x32", F64, Vector(U32, 2)),
        *each("glsl.UnpackDouble2x32", Vector(U32, 2), F64),
    ]


def approximate_operations():
    m23, m32 = Matrix(V3, 2), Matrix(V2, 3)
    functions = "Sin Cos Tan Asin Acos Atan Sinh Cosh Tanh Asinh Acosh Atanh Exp Log Exp2 Log2"
    return [
        # Vulkan allows these an error of 2^-11.
        *each(" ".join(f"glsl.{name}" for name in functions.split()), F32, F32, tolerance=4096),
        *each("glsl.Pow glsl.Atan2", F32, F32, F32, tolerance=4096),
        *each("glsl.Radians glsl.Degrees", F32, F32, tolerance=4),
        *each("glsl.UnpackSnorm4x8 glsl.UnpackUnorm4x8", V4, U32, tolerance=2),
        *each("glsl.UnpackSnorm2x16 glsl.UnpackUnorm2x16", V2, U32, tolerance=2),
        *each("VectorTimesScalar", V2, V2, F32),
        *each("MatrixTimesScalar", m23, m23, F32, tolerance=1),
        *each("OuterProduct", m23, V3, V2, tolerance=1),
        *each("Transpose", m32, m23),
        *each("Dot glsl.Distance", F32, V3, V3, tolerance=32),
        *each("MatrixTimesVector", V3, m23, V2, tolerance=32),
        *each("VectorTimesMatrix", V2, V3, m23, tolerance=32),
        *each("MatrixTimesMatrix", Matrix(V3, 3), m23, m32, tolerance=32),
        *each("glsl.Length", F32, V4, tolerance=8),
        *each("glsl.Normalize", V3, V3, tolerance=8),
        *each("glsl.Cross glsl.Reflect", V3, V3, V3, tolerance=256),
        *each("glsl.FaceForward", V2, V2, V2, V2, tolerance=1),
    ]


FAMILIES = {
    **{f"int{width}": integer_operations(width) for width in (8, 16, 32, 64)},
    **{f"float{width}": float_operations(width) for width in (16, 32, 64)},
    "bits": bit_operations(),
    "approximate": approximate_operations(),
}


def draw_operands(generator, operation, samples):
    """For each leaf of the operands, its bits in each sample. Every other sample is tame."""
    def is_tame(leaf, sample):
        return sample % 2 or (operation.tolerance and leaf.kind == "float")

    return [[edge_bits(generator, leaf, is_tame(leaf, sample)) for sample in range(samples)]
            for operand in operation.operands for leaf in leaves(operand)]


def run_unfolded(operations, operands, samples, folder):
    """For each leaf of each result in turn, its bits in each sample."""
    shader, slots = Shader(samples), [slot for drawn in operands for slot in drawn]
    reads, writes = itertools.count(), itertools.count(len(slots))
    for name, result, types, _ in operations:
        value = shader.apply(name, result, *[shader.load(type_, reads) for type_ in types])
        shader.store(result, value, writes)
    results = [[0] * samples] * (next(writes) - len(slots))
    module = shader.save(folder / "loaded.spv", exact_widths=(16, 32, 64))
    outcome, = gpu.run_jobs([slot_job(module, slots + results, folder / "data")], current=True)
    return slots_of(outcome, samples)[len(slots):]


def fold(operations, operands, samples, folder):
    """The same, by way of constants; None where the compiler left the operation alone."""
    shader = Shader()
    for (name, result, types, _), drawn in zip(operations, operands):
        for bits in map(iter, zip(*drawn)):
            value = shader.apply(name, result, *[shader.constant(type_, bits) for type_ in types])
            shader.store(result, value, itertools.count())
    module = shader.save(folder / "constant.spv")
    # Without algebra, since x * 1 may give a denormal x that this driver would have flushed.
    assert not compile_batch([module], folder / "out", "-O", "--disable-pass", "algebra,memory")

    _, instructions = decode((folder / "out" / module.name).read_bytes())
    constants = {result: words[0] for name, _, result, words in instructions if name == "Constant"}
    stored = (constants.get(words[1]) for name, _, _, words in instructions if name == "Store")

    def take(leaf):
        words = [next(stored) for _ in range(2 if leaf != BOOL and leaf.width == 64 else 1)]
        return None if None in words else sum(word << 32 * i for i, word in enumerate(words))

    return [leaf for operation in operations for leaf in
            zip(*([take(leaf) for leaf in leaves(operation.result)] for _ in range(samples)))]


def agree(type_, folded, computed, tolerance):
    if folded == computed or type_.kind != "float":
        return folded == computed
    a, b = as_float(type_, folded), as_float(type_, computed)
    if not tolerance:
        return math.isnan(a) and math.isnan(b)
    return abs(a - b) <= tolerance * EPSILON[type_.width] * max(1, abs(a))


@pytest.mark.plain_build
@pytest.mark.parametrize("family", FAMILIES)
def test_folds_agree_with_the_driver(family, long, tmp_path):
    operations, samples = FAMILIES[family], 1024 if long else 48
    generator = random.Random(family)
    operands = [draw_operands(generator, operation, samples) for operation in operations]
    results = zip(fold(operations, operands, samples, tmp_path),
                  run_unfolded(operations, operands, samples, tmp_path))
    wrong, never_folded = [], []
    for operation, drawn in zip(operations, operands):
        for leaf in leaves(operation.result):
            folded, computed = next(results)
            never_folded += [operation] * all(bits is None for bits in folded)
            wrong += [f"{operation.name} {[hex(slot[i]) for slot in drawn]}: "
                      f"{folded[i]:#x}, not {computed[i]:#x}"
                      for i in range(samples) if folded[i] is not None
                      and not agree(leaf, folded[i], computed[i], operation.tolerance)][:3]
    assert not wrong, "\n".join(wrong)
    assert never_folded == []
