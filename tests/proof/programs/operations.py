"""What SPIR-V's operations on values mean.

An integer is held as its unsigned bits, a composite as a tuple, and an undefined value as None.
"""
import math
import operator
import struct

from tests.proof.spirv import FLOAT_CODES, members, scalar_of


class Undefined(Exception):
    """The program did something whose result the specification leaves open."""


def signed(bits, width):
    return bits - (1 << width) if bits >> (width - 1) else bits


def _truncated_quotient(a, b):
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def _highest_bit(a):
    return (~a if a < 0 else a).bit_length() - 1


def _clamp(value, low, high):
    return min(max(value, low), high)


def _field(a, offset, count):
    return a >> offset & ((1 << count) - 1)


def _insert_field(base, field, offset, count):
    return base ^ _field(base, offset, count) << offset | _field(field, 0, count) << offset


_ORDERS = {"LessThan": operator.lt, "LessThanEqual": operator.le, "GreaterThan": operator.gt,
           "GreaterThanEqual": operator.ge}
_EQUALITIES = {"Equal": operator.eq, "NotEqual": operator.ne}

# Operations on each component, whose integer operands are read as signed.
SIGNED = {
    "SDiv": lambda a, b: _truncated_quotient(a, b) if b else None,
    "SRem": lambda a, b: a - b * _truncated_quotient(a, b) if b else None,
    "SMod": lambda a, b: a % b if b else None,
    "ShiftRightArithmetic": operator.rshift,
    "SConvert": int, "ConvertSToF": float,
    "SAbs": abs, "SSign": lambda a: (a > 0) - (a < 0),
    "SMin": min, "SMax": max, "SClamp": _clamp, "FindSMsb": _highest_bit,
    **{f"S{name}": compare for name, compare in _ORDERS.items()},
}

# The other operations on each component. No float here is ever a NaN.
PLAIN = {
    "IAdd": operator.add, "ISub": operator.sub, "IMul": operator.mul, "SNegate": operator.neg,
    "UDiv": lambda a, b: a // b if b else None,
    "UMod": lambda a, b: a % b if b else None,
    "Not": operator.invert, "BitwiseAnd": operator.and_, "BitwiseOr": operator.or_,
    "BitwiseXor": operator.xor,
    "ShiftLeftLogical": operator.lshift, "ShiftRightLogical": operator.rshift,
    "BitCount": int.bit_count, "BitReverse": lambda a: int(f"{a:032b}"[::-1], 2),
    "BitFieldUExtract": _field, "BitFieldInsert": _insert_field,
    "BitFieldSExtract": lambda a, offset, count: count and signed(_field(a, offset, count), count),
    "UMin": min, "UMax": max, "UClamp": _clamp, "FindUMsb": _highest_bit,
    "FindILsb": lambda a: _highest_bit(a & -a),
    "UConvert": int, "ConvertUToF": float, "ConvertFToS": int, "ConvertFToU": int,
    "FConvert": float,
    "LogicalAnd": operator.and_, "LogicalOr": operator.or_, "LogicalNot": operator.not_,
    "FAdd": operator.add, "FSub": operator.sub, "FMul": operator.mul, "FDiv": operator.truediv,
    "FNegate": operator.neg, "VectorTimesScalar": operator.mul,
    "FAbs": abs, "FSign": lambda a: (a > 0) - (a < 0), "FMin": min, "FMax": max, "FClamp": _clamp,
    "Floor": math.floor, "Ceil": math.ceil, "Trunc": math.trunc, "RoundEven": round,
    "Fract": lambda a: a - math.floor(a), "Fma": lambda a, b, c: a * b + c,
    "Step": lambda edge, a: a >= edge,
    **{f"U{name}": compare for name, compare in _ORDERS.items()},
    **{f"{prefix}{name}": compare for name, compare in _EQUALITIES.items()
       for prefix in ("I", "Logical")},
    **{f"{prefix}{name}": compare for name, compare in {**_ORDERS, **_EQUALITIES}.items()
       for prefix in ("FOrd", "FUnord")},
}


def _fit(type_, value):
    if value is None or type_.kind == "bool":
        return value
    if type_.kind == "int":
        return value & ((1 << type_.width) - 1)
    code = FLOAT_CODES[type_.width]
    if struct.unpack(code, struct.pack(code, value))[0] != value:
        raise Undefined(f"{value} must be rounded, which a driver may do its own way")
    return float(value)


def _component(name, type_, width, operands):
    # An undefined value is still some value, so it need not spread.
    if name in ("LogicalOr", "LogicalAnd") and (name == "LogicalOr") in operands:
        return name == "LogicalOr"
    if None in operands or (name.startswith("Shift") and operands[1] >= width):
        return None
    if name in SIGNED:
        count = 1 if name.startswith("Shift") else len(operands)
        operands = [*(signed(bits, width) for bits in operands[:count]), *operands[count:]]
        return _fit(type_, SIGNED[name](*operands))
    return _fit(type_, PLAIN[name](*operands))


def per_component(name, type_, first_type, operands):
    """Applies an operation of SIGNED or PLAIN. A scalar among vectors stands for each component."""
    width = getattr(scalar_of(first_type), "width", 0)
    if type_.kind != "vector":
        return _component(name, type_, width, operands)
    return tuple(_component(name, type_.element, width,
                            [each[index] if isinstance(each, tuple) else each for each in operands])
                 for index in range(type_.count))


def filled(type_, scalar):
    """A value of the type with `scalar` in every place."""
    return tuple(filled(member, scalar) for member in members(type_)) or scalar


def flattened(values):
    return tuple(part for value in values
                 for part in (value if isinstance(value, tuple) else (value,)))


def extract(value, path):
    for index in path:
        value = value[index]
    return value


def insert(whole, part, path):
    if not path:
        return part
    index = path[0]
    return (*whole[:index], insert(whole[index], part, path[1:]), *whole[index + 1:])


def select(type_, condition, a, b):
    if isinstance(condition, tuple):
        return tuple(select(type_.element, *each) for each in zip(condition, a, b))
    return filled(type_, None) if condition is None else a if condition else b


def bitcast(type_, source_type, value):
    """Between integer types of any shape."""
    parts = flattened([value])
    if None in parts:
        return filled(type_, None)
    source_width, width = scalar_of(source_type).width, scalar_of(type_).width
    bits = sum(part << index * source_width for index, part in enumerate(parts))
    if type_.kind != "vector":
        return bits
    return tuple(_field(bits, index * width, width) for index in range(type_.count))


def dot(type_, a, b):
    return None if None in a + b else _fit(type_, sum(map(operator.mul, a, b)))


def wide_result(name, width, a, b):
    """The low and high halves that OpIAddCarry, OpISubBorrow and OpUMulExtended give."""
    if a is None or b is None:
        return None, None
    whole = {"IAddCarry": a + b, "ISubBorrow": a - b, "UMulExtended": a * b}[name]
    return whole & ((1 << width) - 1), abs(whole >> width)
