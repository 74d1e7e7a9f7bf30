"""Edge values of each type, and shaders that pass any scalar, vector or matrix through a buffer."""
import math
import struct

from tests.proof import gpu
from tests.proof.spirv import (BOOL, FLOAT_CODES, GLSL_OPCODES, U32, Int, Module, Pointer, Vector,
                               enum, literal_bits, members)

FLOAT_LIMITS = {16: (2.0 ** -14, 65504.0), 32: (2.0 ** -126, 2.0 ** 127 * (2 - 2.0 ** -23)),
                64: (2.0 ** -1022, 1.7976931348623157e308)}


def leaves(type_):
    return [leaf for part in members(type_) for leaf in leaves(part)] or [type_]


def as_float(type_, bits):
    return struct.unpack("<" + FLOAT_CODES[type_.width],
                         bits.to_bytes(type_.width // 8, "little"))[0]


def edge_bits(random, type_, tame=False):
    """The bits of a scalar. A tame one is small and finite."""
    if type_.kind == "bool":
        return random.getrandbits(1)
    width = type_.width
    if type_.kind == "int":
        top = 1 << width - 1
        edges = [0, 0, 1, 1, 2, 3, 7, -1, -2, width - 1, width, top, top - 1, top + 1,
                 random.getrandbits(width), random.getrandbits(width) >> random.randrange(width)]
        return literal_bits(type_, random.randrange(12) if tame else random.choice(edges))
    least, most = FLOAT_LIMITS[width]
    values = [0.0, 0.5, 1.0, 1.5, 2.0, 2.5, 3.0, 0.1, random.random(), random.uniform(0, 3)]
    if not tame:
        values += [least, least / 2, most, math.inf, math.nan, random.uniform(0, 60000),
                   min(most, 2.0 ** random.choice([7, 8, 15, 16, 24, 31, 32, 63, 64]))]
    return literal_bits(type_, random.choice(values) * random.choice([1, 1, -1]))


class Shader:
    """A compute shader on one buffer of 64-bit slots, each of which holds a scalar."""

    def __init__(self, invocations=1):
        self.module, self.invocations = Module(), invocations
        self.op = self.module.op
        self.buffer = self.module.word_buffer()
        index = self.module.built_in("Input", U32, "LocalInvocationIndex")
        self.main, = self.module.begin_function()
        self.module.label()
        self.first_word = self.op("IMul", U32, self.op("Load", U32, index), self.word(2))

    def word(self, value):
        return self.module.constant(U32, value)

    def apply(self, name, type_, *operands):
        """An operation of the core, or of GLSL.std.450 if its name starts with "glsl."."""
        if name.startswith("glsl."):
            return self.op("ExtInst", type_, self.module.glsl, GLSL_OPCODES[name[5:]], *operands)
        return self.op(name, type_, *operands)

    def constant(self, type_, bits):
        """`bits` is an iterator with an item for each leaf."""
        if members(type_):
            parts = [self.constant(part, bits) for part in members(type_)]
            return self.module.intern("ConstantComposite", type_, *parts)
        value = next(bits)
        return self.module.constant(type_,
                                    as_float(type_, value) if type_.kind == "float" else value)

    def pointer(self, slot, half):
        """Each invocation has its own copy of a slot, next to the others'."""
        offset = self.word(slot * self.invocations * 2 + half)
        return self.op("AccessChain", Pointer("StorageBuffer", U32), self.buffer, self.word(0),
                       self.op("IAdd", U32, self.first_word, offset))

    def load(self, type_, slots):
        """`slots` is an iterator with an item for each leaf."""
        if members(type_):
            return self.op("CompositeConstruct", type_,
                           *[self.load(part, slots) for part in members(type_)])
        slot = next(slots)
        low = self.op("Load", U32, self.pointer(slot, 0))
        if type_ == BOOL:
            return self.op("INotEqual", BOOL, low, self.word(0))
        if type_.width == 64:
            high = self.op("Load", U32, self.pointer(slot, 1))
            pair = self.op("CompositeConstruct", Vector(U32, 2), low, high)
            return self.op("Bitcast", type_, pair)
        bits = low if type_.width == 32 else self.op("UConvert", Int(type_.width), low)
        return bits if type_ == Int(type_.width) else self.op("Bitcast", type_, bits)

    def words_of(self, type_, value):
        if type_ == BOOL:
            return [self.op("Select", U32, value, self.word(1), self.word(0))]
        if type_.width == 64:
            pair = self.op("Bitcast", Vector(U32, 2), value)
            return [self.op("CompositeExtract", U32, pair, half) for half in (0, 1)]
        bits = value if type_ == Int(type_.width) else self.op("Bitcast", Int(type_.width), value)
        return [bits if type_.width == 32 else self.op("UConvert", U32, bits)]

    def store(self, type_, value, slots):
        for index, part in enumerate(members(type_)):
            self.store(part, self.op("CompositeExtract", part, value, index), slots)
        if not members(type_):
            slot = next(slots)
            for half, word in enumerate(self.words_of(type_, value)):
                self.op("Store", None, self.pointer(slot, half), word)

    def save(self, path, exact_widths=()):
        """The driver is asked to keep NaNs, infinities and signed zeros of the given widths."""
        self.op("Return", None)
        self.op("FunctionEnd", None)
        module = self.module
        module.entry_point(self.main, invocations=self.invocations)
        for width in exact_widths:
            module.version = (1, 4)
            module.capabilities.add("SignedZeroInfNanPreserve")
            module.emit(module.modes, "ExecutionMode", None, self.main,
                        enum("ExecutionMode.SignedZeroInfNanPreserve"), width)
        if exact_widths:
            module.entry_points[0].operands.append(self.buffer)
        path.write_bytes(module.to_bytes())
        return path


def slot_job(module, slots, data):
    """A job for a Shader, given for each slot the bits that each invocation finds in it."""
    flat = [bits for slot in slots for bits in slot]
    data.write_bytes(struct.pack(f"<{len(flat)}Q", *flat))
    return gpu.buffer_job(module, data)


def slots_of(outcome, invocations):
    assert not outcome.failure
    flat = struct.unpack(f"<{len(outcome.output) // 8}Q", outcome.output)
    return [flat[first:first + invocations] for first in range(0, len(flat), invocations)]
