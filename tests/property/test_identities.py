"""Seeded chains of the operations that the algebraic and composite rules match, rich in edge
constants and repeated operands, give the same bits on lavapipe before and after -O."""
import itertools
import random

import pytest

from tests.proof import gpu
from tests.proof.batch import compile_batch, complaints
from tests.proof.edges import Shader, edge_bits, leaves, slot_job, slots_of
from tests.proof.spirv import (BOOL, I32, U32, Array, Int, Struct, Vector, decode, members,
                               shaped_like)

INVOCATIONS = 32
VECTORS = [Vector(U32, count) for count in (2, 3, 4)]
INNER = Struct((U32, VECTORS[1]))
AGGREGATES = [INNER, Array(VECTORS[0], 2), Struct((INNER, U32, Array(VECTORS[0], 2)))]
INTEGERS = [U32, I32, Int(16, True), Int(64), VECTORS[0]]
TYPES = list(dict.fromkeys([BOOL, Vector(BOOL, 2), *INTEGERS, *VECTORS, *AGGREGATES]))
COMPARISONS = ["IEqual", "INotEqual", *(f"{sign}{order}Than{equal}" for sign in "SU"
                                        for order in ("Less", "Greater")
                                        for equal in ("", "Equal"))]


def paths(type_, path=()):
    """Every part of a composite, as (its type, its indices)."""
    for index, part in enumerate(members(type_)):
        yield part, (*path, index)
        yield from paths(part, (*path, index))


class Chains:
    def __init__(self, seed):
        self.random, self.shader = random.Random(seed), Shader(INVOCATIONS)
        self.op, self.slots = self.shader.op, itertools.count()
        self.inputs = {type_: [self.shader.load(type_, self.slots) for _ in range(2)]
                       for type_ in TYPES}
        self.data = [[edge_bits(self.random, leaf) for _ in range(INVOCATIONS)]
                     for type_ in TYPES for leaf in leaves(type_) * 2]

    def splat(self, type_, bits):
        return self.shader.constant(type_, itertools.repeat(bits))

    def constant(self, type_):
        if self.random.random() < 0.1:
            return self.shader.module.intern("ConstantNull", type_)
        bits = [edge_bits(self.random, leaf) for leaf in leaves(type_)]
        return (self.splat(type_, bits[0]) if self.random.random() < 0.7 else
                self.shader.constant(type_, iter(bits)))

    def value(self, type_, depth):
        if depth <= 0 or self.random.random() < 0.1:
            return self.random.choice(self.inputs[type_])
        makers = [self.select]
        if leaves(type_)[0] == BOOL:
            makers += [self.logic, self.logic, self.comparison, self.comparison]
        if type_ in INTEGERS:
            makers += [self.arithmetic] * 6 + [self.shift] * 2 + [self.cast]
        if type_ in (*VECTORS, *AGGREGATES):
            makers += [self.construct, self.construct, self.insert, self.insert]
        if type_ in VECTORS:
            makers += [self.shuffle] * 2
        if any(part == type_ for part, _ in paths(AGGREGATES[-1])):
            makers += [self.extract] * 2
        return self.random.choice(makers)(type_, depth - 1)

    def operand(self, type_, depth):
        return self.constant(type_) if self.random.random() < 0.3 else self.value(type_, depth)

    def binary(self, name, result, type_, depth):
        operands = [self.value(type_, depth),
                    self.constant(type_) if self.random.random() < 0.6 else self.value(type_, 0)]
        self.random.shuffle(operands)
        return self.op(name, result, *operands)

    def arithmetic(self, type_, depth):
        name = self.random.choice(["IAdd", "IAdd", "ISub", "ISub", "IMul", "BitwiseAnd",
                                   "BitwiseAnd", "BitwiseOr", "BitwiseXor", "SNegate", "Not"])
        operand_type = self.random.choice([U32, I32]) if type_ in (U32, I32) else type_
        if name in ("SNegate", "Not"):
            return self.op(name, type_, self.value(operand_type, depth))
        return self.binary(name, type_, operand_type, depth)

    def shift(self, type_, depth):
        width = leaves(type_)[0].width
        count = self.random.choice([0, 1, 3, width // 2, width - 1])
        name = self.random.choice(["LeftLogical", "RightLogical", "RightArithmetic"])
        return self.op(f"Shift{name}", type_, self.value(type_, depth), self.splat(type_, count))

    def cast(self, type_, depth):
        def size(each):
            return sum(leaf.width for leaf in leaves(each))

        source = self.random.choice([each for each in INTEGERS if each != type_ and (
            size(each) == size(type_) or not members(each) + members(type_))])
        name = ("Bitcast" if size(source) == size(type_) else
                self.random.choice(["SConvert"] if type_.signed else ["SConvert", "UConvert"]))
        return self.op(name, type_, self.value(source, depth))

    def logic(self, type_, depth):
        name = self.random.choice(["And", "Or", "Equal", "NotEqual", "Not", "Not"])
        if name == "Not":
            return self.op("LogicalNot", type_, self.value(type_, depth))
        return self.binary(f"Logical{name}", type_, type_, depth)

    def comparison(self, type_, depth):
        compared = VECTORS[0] if members(type_) else self.random.choice(INTEGERS[:-1])
        return self.binary(self.random.choice(COMPARISONS), type_, compared, depth)

    def select(self, type_, depth):
        if type_ not in (*INTEGERS, BOOL, Vector(BOOL, 2)):
            return self.op("CopyObject", type_, self.value(type_, depth))
        return self.op("Select", type_, self.operand(shaped_like(type_, BOOL), depth),
                       self.operand(type_, depth - 1), self.operand(type_, depth - 1))

    def extract(self, type_, depth):
        whole, path = self.random.choice([(whole, path) for whole in (*VECTORS, *AGGREGATES)
                                          for part, path in paths(whole) if part == type_])
        return self.op("CompositeExtract", type_, self.value(whole, depth), *path)

    def insert(self, type_, depth):
        part, path = self.random.choice(list(paths(type_)))
        return self.op("CompositeInsert", type_, self.operand(part, depth - 1),
                       self.operand(type_, depth), *path)

    def construct(self, type_, depth):
        parts = list(members(type_))
        if type_ in VECTORS[1:] and self.random.random() < 0.3:
            first = self.random.randrange(len(parts) - 1)
            parts[first:first + 2] = [VECTORS[0]]
            return self.op("CompositeConstruct", type_, *[self.operand(p, depth) for p in parts])
        source = self.value(type_, depth)
        return self.op("CompositeConstruct", type_, *[
            self.operand(part, depth - 1) if self.random.random() < 0.25 else
            self.op("CompositeExtract", part, source, self.random.choice(
                [index] * 4 + [other for other, each in enumerate(parts) if each == part]))
            for index, part in enumerate(parts)])

    def shuffle(self, type_, depth):
        first, second = self.random.choice(VECTORS), self.random.choice(VECTORS)
        picks = [self.random.randrange(first.count + second.count) for _ in range(type_.count)]
        return self.op("VectorShuffle", type_, self.value(first, depth),
                       self.operand(second, depth - 1), *picks)

    def save(self, path, count):
        """Returns the contents of the slots."""
        for type_ in self.random.choices(TYPES, k=count):
            self.shader.store(type_, self.value(type_, self.random.choice([2, 3, 4])), self.slots)
        self.shader.save(path)
        return self.data + [[0] * INVOCATIONS] * (next(self.slots) - len(self.data))


def instruction_count(path):
    return len(decode(path.read_bytes())[1])


@pytest.mark.plain_build
def test_chains_compute_the_same_after_optimizing(long, tmp_path):
    plain, optimized = tmp_path / "plain", tmp_path / "optimized"
    plain.mkdir()
    slots = {f"{seed}.spv": Chains(seed).save(plain / f"{seed}.spv", 60)
             for seed in range(200 if long else 3)}
    assert not compile_batch([plain], optimized, "-O")
    assert complaints(tmp_path) == {}
    outcomes = iter(gpu.run_jobs([slot_job(folder / name, data, tmp_path / f"{name}.data")
                                  for name, data in slots.items() for folder in (plain, optimized)],
                                 current=True))
    for name in slots:
        assert instruction_count(optimized / name) < instruction_count(plain / name) * 0.9
        assert slots_of(next(outcomes), INVOCATIONS) == slots_of(next(outcomes), INVOCATIONS), name
