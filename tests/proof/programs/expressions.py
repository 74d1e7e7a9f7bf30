"""Random expressions that are free of undefined results.

Every float that is kept is a multiple of 1/2 from -8 to 8, so that a few operations on such floats
are exact even in 16 bits, however a driver fuses or reorders them. The sign of zero is never seen.
"""
from tests.proof.spirv import (BOOL, F32, GLSL_OPCODES, I32, OPCODES, U32, Array, Float, Int,
                               Matrix, Struct, Vector, members, scalar_of, shaped_like)

UNDEFINED_COMPONENT = 0xFFFFFFFF
ORDERS = ["LessThan", "LessThanEqual", "GreaterThan", "GreaterThanEqual"]
EQUALITIES = ["Equal", "NotEqual"]


def random_scalar(rng, type_):
    """Favours the values that identities and folds are about."""
    if type_.kind == "bool":
        return rng.random() < 0.5
    if type_.kind == "float":
        return rng.choice([0.0, 1.0, -1.0, 2.0, 0.5, rng.randint(-16, 16) / 2])
    top = 1 << (type_.width - 1)
    return rng.choice([0, 1, 2, -1, top, top - 1, 1 << rng.randrange(type_.width), rng.randrange(9),
                       rng.randrange(100), rng.getrandbits(type_.width)])


def random_contents(rng, type_):
    parts = members(type_)
    return [random_contents(rng, part) for part in parts] if parts else random_scalar(rng, type_)


def random_types(rng):
    """The few types that one program mostly uses, so that its values meet often."""
    exotic = [Int(width, sign) for width in (8, 16, 64) for sign in (False, True)]
    scalars = [U32, U32, BOOL, I32, *rng.sample(exotic + [F32] * 3 + [Float(16), Float(64)], 2)]
    types = scalars + [Vector(rng.choice(scalars), rng.randint(2, 4)) for _ in range(2)]
    if F32 in scalars and rng.random() < 0.5:
        column = Vector(F32, rng.randint(2, 3))
        types += [column, Matrix(column, rng.randint(2, 3))]
    types.append(Array(rng.choice(types), rng.randint(1, 4)))
    types.append(Struct(tuple(rng.choice(types) for _ in range(rng.randint(1, 3)))))
    if rng.random() < 0.3:
        types.append(Array(types[-1], 2))
    return types


def paths_to(whole, part):
    """Every list of indices that leads from the type `whole` to the type `part`."""
    return [[index, *path] for index, member in enumerate(members(whole))
            for path in ([[]] if member == part else paths_to(member, part))]


class Expressions:
    """A subclass says where instructions go and which values are at hand:

    op(name, type, *operands) appends an instruction and returns its id
    known()                   lists the (type, id) of the values that may be used
    keep(type, id)            adds to them
    """

    def __init__(self, module, rng, types):
        self.module, self.rng, self.types = module, rng, types

    def chance(self, probability):
        return self.rng.random() < probability

    def pick(self, names):
        return self.rng.choice(names.split())

    def splat(self, type_, scalar):
        return self.module.constant(type_, [scalar] * type_.count if members(type_) else scalar)

    def constant(self, type_):
        if self.chance(0.06):
            return self.module.intern("ConstantNull", type_)
        if type_.kind == "vector" and self.chance(0.5):
            return self.splat(type_, random_scalar(self.rng, type_.element))
        return self.module.constant(type_, random_contents(self.rng, type_))

    def existing(self, type_, known=None):
        """Takes no instruction. Recent values are the likeliest."""
        fitting = [id_ for each, id_ in (self.known() if known is None else known) if each == type_]
        if not fitting or self.chance(0.15):
            return self.constant(type_)
        return self.rng.choice(fitting[-3:] if self.chance(0.5) else fitting)

    def value(self, type_, depth):
        return self.existing(type_) if depth <= 0 or self.chance(0.3) else self.fresh(type_, depth)

    def fresh(self, type_, depth):
        result = self.rng.choice(self.makers(type_))(type_, depth - 1)
        self.keep(type_, result)
        return result

    def makers(self, type_):
        by_kind = {
            "int": [self.arithmetic] * 4 + [self.shift, self.division, self.conversion,
                                            self.integer_function, self.bit_function, self.bitcast],
            "bool": [self.comparison] * 5 + [self.logic] * 2 + [self.reduction],
            "float": [self.exact_float, self.rounded_float] * 2 + [self.converted_float],
            "matrix": [self.transposition],
        }
        makers = [self.selection, self.extraction, *by_kind.get(scalar_of(type_).kind, [])]
        if members(type_):
            makers += [self.construction, self.insertion] * 2 + [self.assembly]
        if type_.kind == "vector":
            makers += [self.shuffle] * 3 + [self.dynamic_insertion] + [self.scalar_by_scalar] * 3
        return makers

    def glsl(self, name, type_, *operands):
        return self.op("ExtInst", type_, self.module.glsl, GLSL_OPCODES[name], *operands)

    def scalar_type(self, kind):
        fitting = [each for each in self.types if each.kind == kind]
        return self.rng.choice(fitting) if fitting else F32

    def pair(self, type_, depth):
        """Two operands; often one is a constant, or they are the same."""
        a = self.value(type_, depth)
        b = a if self.chance(0.08) else (
            self.constant(type_) if self.chance(0.3) else self.value(type_, depth))
        return (a, b) if self.chance(0.7) else (b, a)

    def masked(self, type_, mask, depth):
        return self.op("BitwiseAnd", type_, self.value(type_, depth), self.splat(type_, mask))

    def index(self, count, depth=1):
        if self.chance(0.15):
            return self.module.constant(U32, self.rng.randrange(count))
        return self.op("UMod", U32, self.value(U32, depth), self.module.constant(U32, count))

    def either_sign(self, type_):
        """Most integer instructions do not care about their operands' signedness."""
        scalar = scalar_of(type_)
        flipped = shaped_like(type_, Int(scalar.width, not scalar.signed))
        return flipped if self.chance(0.12) else type_

    def arithmetic(self, type_, depth):
        if self.chance(0.15):
            return self.op(self.pick("Not SNegate"), type_, self.value(type_, depth))
        name = self.pick("IAdd IAdd ISub IMul BitwiseAnd BitwiseOr BitwiseXor")
        return self.op(name, type_, *self.pair(self.either_sign(type_), depth))

    def shift(self, type_, depth):
        width = scalar_of(type_).width
        amount_type = type_ if self.chance(0.6) else shaped_like(type_, self.scalar_type("int"))
        if self.chance(0.4):
            amount = self.masked(amount_type, width - 1, depth)
        else:
            places = self.rng.choice([0, width - 1, self.rng.randrange(width)])
            amount = self.splat(amount_type, places)
        name = self.pick("ShiftLeftLogical ShiftRightLogical ShiftRightArithmetic")
        return self.op(name, type_, self.value(self.either_sign(type_), depth), amount)

    def division(self, type_, depth):
        scalar = scalar_of(type_)
        name = self.pick("SDiv SRem SMod" + " UDiv UMod" * 2 * (not scalar.signed))
        if self.chance(0.5):
            divisor = self.op("BitwiseOr", type_, self.masked(type_, 63, depth),
                              self.splat(type_, 1))
        else:
            negative = [-2, -7] * (name not in ("SRem", "SMod"))
            divisor = self.splat(type_, self.rng.choice([1, 2, 3, 4, 7, 16, *negative]))
        # Vulkan defines the remainders of negative numbers only with an extension.
        dividend = (self.masked(type_, (1 << (scalar.width - 1)) - 1, depth)
                    if name in ("SRem", "SMod") else self.value(type_, depth))
        return self.op(name, type_, dividend, divisor)

    def conversion(self, type_, depth):
        scalar = scalar_of(type_)
        source = Int(self.rng.choice([8, 16, 32, 64]), self.chance(0.5))
        source = source if self.chance(0.3) else self.scalar_type("int")
        if source.width == scalar.width:
            return self.arithmetic(type_, depth)
        name = "SConvert" if scalar.signed else self.pick("SConvert UConvert")
        return self.op(name, type_, self.value(shaped_like(type_, source), depth))

    def integer_function(self, type_, depth):
        name = self.pick("UMin UMax SMin SMax SAbs SSign UClamp SClamp ConvertFToS ConvertFToU")
        if name.startswith("Convert"):
            source = shaped_like(type_, self.scalar_type("float"))
            value = self.value(source, depth)
            if name == "ConvertFToU" and not scalar_of(type_).signed:
                return self.op(name, type_, self.glsl("FAbs", source, value))
            return self.op("ConvertFToS", type_, value)
        if name.endswith("Clamp"):
            low = self.rng.randint(-50 if name == "SClamp" else 0, 20)
            return self.glsl(name, type_, self.value(type_, depth), self.splat(type_, low),
                             self.splat(type_, low + self.rng.randrange(100)))
        operands = self.pair(type_, depth) if name[1] == "M" else [self.value(type_, depth)]
        return self.glsl(name, type_, *operands)

    def bit_function(self, type_, depth):
        if scalar_of(type_).width != 32:
            return self.shift(type_, depth)
        name = self.pick("BitCount BitReverse FindILsb FindUMsb FindSMsb BitFieldUExtract "
                         "BitFieldSExtract BitFieldInsert" + " wide" * 2 * (type_ == U32))
        if name == "wide":
            halves = self.op(self.pick("IAddCarry ISubBorrow UMulExtended"), Struct((U32, U32)),
                             *self.pair(U32, depth))
            return self.op("CompositeExtract", U32, halves, self.rng.randrange(2))
        operands = self.pair(type_, depth) if "Insert" in name else [self.value(type_, depth)]
        if name.startswith("BitField"):
            offset = self.rng.choice([0, self.rng.randrange(32)])
            count = self.rng.choice([0, 32 - offset, self.rng.randint(0, 32 - offset)])
            operands = [*operands, self.splat(U32, offset), self.splat(U32, count)]
        return (self.glsl if name.startswith("Find") else self.op)(name, type_, *operands)

    def bitcast(self, type_, depth):
        bits = scalar_of(type_).width * (len(members(type_)) or 1)
        width = self.rng.choice([width for width in (8, 16, 32, 64)
                                 if bits % width == 0 and bits // width <= 4])
        source, count = Int(width, self.chance(0.5)), bits // width
        if count % (len(members(type_)) or 1) and len(members(type_)) % count:
            return self.arithmetic(type_, depth)
        source = Vector(source, count) if count > 1 else source
        return self.op("CopyObject" if source == type_ else "Bitcast", type_,
                       self.value(source, depth))

    def comparison(self, type_, depth):
        if any(each.kind == "float" for each in self.types) and self.chance(0.3):
            name = self.pick("FOrd FUnord") + self.rng.choice(ORDERS + EQUALITIES)
            operand_type = shaped_like(type_, self.scalar_type("float"))
            return self.op(name, type_, *self.pair(operand_type, depth))
        return self.integer_comparison(type_, depth)

    def integer_comparison(self, type_, depth):
        operand_type = shaped_like(type_, self.scalar_type("int"))
        if self.chance(0.35):
            return self.op("I" + self.rng.choice(EQUALITIES), type_,
                           self.masked(operand_type, self.rng.choice([1, 3]), depth),
                           self.splat(operand_type, self.rng.randrange(2)))
        name = self.rng.choice([sign + order for sign in "US" for order in ORDERS]
                               + ["I" + equality for equality in EQUALITIES])
        return self.op(name, type_, *self.pair(operand_type, depth))

    def logic(self, type_, depth):
        if self.chance(0.3):
            return self.op("LogicalNot", type_, self.value(type_, depth))
        return self.op("Logical" + self.pick("And Or Equal NotEqual"), type_,
                       *self.pair(type_, depth))

    def reduction(self, type_, depth):
        if type_ != BOOL:
            return self.logic(type_, depth)
        vector = Vector(BOOL, self.rng.randint(2, 4))
        return self.op(self.pick("Any All"), BOOL, self.fresh(vector, max(depth, 1)))

    def exact_float(self, type_, depth):
        name = self.pick("FNegate FAbs FSign Fract FMin FMax Step")
        operands = (self.pair(type_, depth) if name in ("FMin", "FMax", "Step")
                    else [self.value(type_, depth)])
        return (self.op if name == "FNegate" else self.glsl)(name, type_, *operands)

    def rounded_float(self, type_, depth):
        name = self.pick("FAdd FSub FMul FDiv Fma product")
        a, b = self.pair(type_, depth)
        if name == "Fma":
            result = self.glsl(name, type_, a, b, self.value(type_, depth))
        elif name == "FDiv":
            result = self.op(name, type_, a, self.splat(type_, self.rng.choice([1, -1, 2, 0.5, 4])))
        elif name != "product":
            result = self.op(name, type_, a, b)
        elif type_.kind == "vector" and self.chance(0.5):
            result = self.matrix_product(type_, depth)
        elif type_.kind == "vector":
            result = self.op("VectorTimesScalar", type_, a, self.value(type_.element, depth))
        else:
            result = self.op("Dot", type_, *self.pair(Vector(type_, self.rng.randint(2, 4)), depth))
        rounded = self.glsl(self.pick("Floor Ceil Trunc RoundEven"), type_, result)
        return self.glsl("FClamp", type_, rounded, self.splat(type_, -8), self.splat(type_, 8))

    def matrix_product(self, type_, depth):
        other = Vector(type_.element, self.rng.randint(2, 3))
        vector = self.value(other, depth)
        if self.chance(0.5):
            matrix = self.value(Matrix(type_, other.count), depth)
            return self.op("MatrixTimesVector", type_, matrix, vector)
        matrix = self.value(Matrix(other, type_.count), depth)
        return self.op("VectorTimesMatrix", type_, vector, matrix)

    def transposition(self, type_, depth):
        source = Matrix(Vector(type_.element.element, type_.count), type_.element.count)
        return self.op("Transpose", type_, self.value(source, depth))

    def converted_float(self, type_, depth):
        source = self.scalar_type("float")
        if source != scalar_of(type_):
            return self.op("FConvert", type_, self.value(shaped_like(type_, source), depth))
        integer = shaped_like(type_, self.scalar_type("int"))
        small = self.masked(integer, 7, depth)
        if self.chance(0.5):
            return self.op("ConvertUToF", type_, small)
        centred = self.op("ISub", integer, small, self.splat(integer, 4))
        return self.op("ConvertSToF", type_, centred)

    def selects_any_type(self):
        return self.module.version >= (1, 4)

    def selection(self, type_, depth):
        any_type = self.selects_any_type()
        if type_.kind in ("matrix", "array", "struct") and not any_type:
            return self.construction(type_, depth)
        whole = any_type and self.chance(0.5)
        condition = self.value(BOOL if whole else shaped_like(type_, BOOL), depth)
        return self.op("Select", type_, condition, *self.pair(type_, depth))

    def extraction(self, type_, depth):
        wholes = [whole for whole in self.types if paths_to(whole, type_)]
        if not wholes:
            return self.selection(type_, depth)
        whole = self.rng.choice(wholes)
        return self.extract(whole, self.value(whole, depth), type_)

    def extract(self, whole, value, type_):
        if whole.kind == "vector" and self.chance(0.3):
            return self.op("VectorExtractDynamic", type_, value, self.index(whole.count))
        return self.op("CompositeExtract", type_, value, *self.rng.choice(paths_to(whole, type_)))

    def construction(self, type_, depth):
        parts = list(members(type_))
        if type_.kind == "vector" and type_.count > 2 and self.chance(0.4):
            at = self.rng.randrange(type_.count - 1)
            parts[at:at + 2] = [Vector(type_.element, 2)]
        return self.op("CompositeConstruct", type_, *(self.value(part, depth) for part in parts))

    def _components(self, type_, depth):
        """The components of a vector, mostly in order, or else any scalars, or one throughout."""
        if self.chance(0.15):
            return [self.value(type_.element, 0)] * type_.count
        if self.chance(0.25):
            return [self.existing(type_.element) for _ in range(type_.count)]
        whole = Vector(type_.element, self.rng.choice([type_.count, 4]))
        vector = self.value(whole, depth)
        indices = self.rng.sample(range(whole.count), type_.count)
        return [self.op("CompositeExtract", type_.element, vector, index)
                for index in (sorted(indices) if self.chance(0.7) else indices)]

    def scalar_by_scalar(self, type_, depth):
        """What a front end without vectors makes of arithmetic on them. At times one differs."""
        names = {"int": "IAdd ISub IMul BitwiseAnd BitwiseXor", "float": "FAdd FSub",
                 "bool": "LogicalAnd LogicalOr LogicalEqual"}[type_.element.kind]
        parts = self._components(type_, depth)
        for _ in range(self.rng.randint(1, 3)):
            name, others = self.pick(names), self._components(type_, depth - 1)
            parts = [self.op(name if self.chance(0.95) else self.pick(names), type_.element,
                             *(pair if self.chance(0.9) else pair[::-1]))
                     for pair in zip(parts, others)]
        result = self.op("CompositeConstruct", type_, *parts)
        if type_.element.kind != "float":
            return result
        return self.glsl("FClamp", type_, result, self.splat(type_, -8), self.splat(type_, 8))

    def insertion(self, type_, depth):
        part, path = type_, []
        while members(part) and (not path or self.chance(0.6)):
            path.append(self.rng.randrange(len(members(part))))
            part = members(part)[path[-1]]
        return self.op("CompositeInsert", type_, self.value(part, depth), self.value(type_, depth),
                       *path)

    def assembly(self, type_, depth):
        """Fills an undefined composite member by member, sometimes from another of its type."""
        result, parts = self.module.intern("Undef", type_), members(type_)
        source = self.value(type_, depth) if self.chance(0.4) else None
        for index in self.rng.sample(range(len(parts)), len(parts)):
            part = (self.op("CompositeExtract", parts[index], source, index)
                    if source and self.chance(0.8) else self.value(parts[index], depth))
            result = self.op("CompositeInsert", type_, part, result, index)
        return result

    def dynamic_insertion(self, type_, depth):
        return self.op("VectorInsertDynamic", type_, self.value(type_, depth),
                       self.value(type_.element, depth), self.index(type_.count))

    def shuffle(self, type_, depth, gaps=True):
        other = type_ if self.chance(0.6) else Vector(type_.element, self.rng.randint(2, 4))
        sources = self.value(type_, depth), self.value(other, depth)
        lanes = [self.rng.randrange(type_.count + other.count) for _ in range(type_.count)]
        lanes = list(range(type_.count)) if self.chance(0.1) else lanes
        if not gaps or self.chance(0.85):
            return self.op("VectorShuffle", type_, *sources, *lanes)
        gap = self.rng.randrange(type_.count)
        lanes[gap] = UNDEFINED_COMPONENT
        partial = self.op("VectorShuffle", type_, *sources, *lanes)
        return self.op("CompositeInsert", type_, self.value(type_.element, depth), partial, gap)


class SpecExpressions(Expressions):
    """Expressions on specialization constants, from what OpSpecConstantOp allows a shader."""

    def __init__(self, module, rng, types, constants):
        super().__init__(module, rng, types)
        self.constants = constants

    def known(self):
        return self.constants

    def keep(self, type_, id_):
        self.constants.append((type_, id_))

    def op(self, name, type_, *operands):
        if name == "UConvert" and self.module.version < (1, 4):
            name = "SConvert"
        return self.module.declare("SpecConstantOp", type_, OPCODES[name], *operands)

    def makers(self, type_):
        by_kind = {"int": [self.arithmetic] * 3 + [self.shift, self.division, self.conversion],
                   "bool": [self.integer_comparison] * 2 + [self.logic]}
        makers = [self.extraction, *by_kind.get(scalar_of(type_).kind, [])]
        if members(type_):
            makers += [self.construction] * 2 + [self.insertion]
        if type_.kind == "vector":
            makers.append(lambda type_, depth: self.shuffle(type_, depth, gaps=False))
        return makers + [self.selection]

    def selects_any_type(self):
        """Lavapipe crashes on a specialization constant that selects between aggregates."""
        return False

    def extract(self, whole, value, type_):
        return self.op("CompositeExtract", type_, value, *self.rng.choice(paths_to(whole, type_)))

    def construction(self, type_, depth):
        return self.module.declare("SpecConstantComposite", type_,
                                   *(self.value(part, depth) for part in members(type_)))
