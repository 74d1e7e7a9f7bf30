"""Scalar code that works on several components at once computes the same when it is vectorized."""
import random

from tests.proof import spirv
from tests.proof.batch import compile_batch, complaints
from tests.proof.growth import Shader
from tests.proof.programs.model import Model
from tests.proof.spirv import BOOL, F32, GLSL_OPCODES, U32, Pointer, Vector

WORD_COUNT = 64


class Lanes(Shader):
    """Rows of like operations, whose lanes are shuffled among each other's and depend on them."""

    def __init__(self, seed):
        super().__init__()
        self.rng = random.Random(seed)
        self.begin_main()
        self.width = self.rng.randint(2, 4)
        self.scalars, self.rows, self.stored = [self.input], [], 0
        for _ in range(self.rng.randint(3, 10)):
            self.rng.choice([self.compute] * 5 + [self.output] * 2 + [self.branch, self.dot])()
        self.output()

    def pointer(self, index):
        return self.op("AccessChain", Pointer("StorageBuffer", U32), self.buffer, self.number(0),
                       self.number(index % WORD_COUNT))

    def store(self, value):
        self.stored += 1
        self.op("Store", None, self.pointer(self.stored), value)

    def load(self):
        return self.op("Load", U32, self.pointer(self.rng.randrange(WORD_COUNT)))

    def unpack(self, vector, type_=U32):
        order = range(self.width)
        if self.rng.random() < 0.2:
            order = self.rng.choices(order, k=self.width)
        return [self.op("CompositeExtract", type_, vector, index) for index in order]

    def row(self):
        kind, rng = self.rng.randrange(10), self.rng
        if kind < 5 and self.rows:
            return rng.choice(self.rows[-3:])
        if kind == 5:
            return [self.number(rng.randrange(2, 99)) for _ in range(self.width)]
        if kind == 6:
            return [rng.choice(self.scalars)] * self.width
        if kind == 7:
            return rng.choices(self.scalars, k=self.width)
        type_ = Vector(U32, self.width)
        loaded = self.op("CompositeConstruct", type_, *[self.load() for _ in range(self.width)])
        return self.unpack(self.op("BitReverse", type_, loaded))

    def apply(self, name, a, b):
        if name == "Select":
            return self.op(name, U32, self.op("ULessThan", BOOL, a, b), a, self.op("Not", U32, b))
        if name == "UMin":
            return self.op("ExtInst", U32, self.glsl, GLSL_OPCODES[name], a, b)
        return self.op(name, U32, a, b)

    def compute(self):
        name = self.rng.choice(["IAdd", "ISub", "IMul", "BitwiseXor", "UMin", "Select"])
        left, right, result = self.row(), self.row(), [0] * self.width
        for lane in self.rng.sample(range(self.width), self.width):
            trouble = self.rng.randrange(24)
            other = self.scalars[-1] if trouble == 0 else self.load() if trouble == 1 else None
            result[lane] = self.apply(name, left[lane], other or right[lane])
            self.scalars.append(result[lane])
            if trouble == 2:
                self.store(result[lane])
        self.rows.append(result)

    def small_floats(self):
        return [self.op("ConvertUToF", F32, self.op("BitwiseAnd", U32, each, self.number(15)))
                for each in self.row()]

    def dot(self):
        scale = self.rng.choice(self.small_floats())
        scaled = [self.op("FMul", F32, *self.rng.sample([each, scale], 2))
                  if self.rng.random() < 0.1 else self.op("FMul", F32, scale, each)
                  for each in self.small_floats()]
        total = None
        for a, b in zip(scaled, self.small_floats()):
            product = self.op("FMul", F32, a, b)
            total = self.op("FAdd", F32, total, product) if total else product
        self.store(self.op("ConvertFToU", U32, total))

    def branch(self):
        merge = self.begin_if(1 << 31)
        self.store(self.rng.choice(self.scalars))
        self.branch_to(merge)

    def output(self):
        parts = self.rng.choice(self.rows[-2:] or [self.row()])
        if self.width < 4 and self.rng.random() < 0.4:
            extra = [self.rng.choice(self.scalars)]
            parts = self.rng.choice([extra + parts, parts + extra])
        type_ = Vector(U32, len(parts))
        vector = self.op("BitReverse", type_, self.op("CompositeConstruct", type_, *parts))
        for index in range(len(parts)):
            self.store(self.op("CompositeExtract", U32, vector, index))


def instruction_count(path):
    _, instructions = spirv.decode(path.read_bytes())
    return len(instructions) - [each.name for each in instructions].index("Function")


def test_random_lanes_compute_the_same_in_fewer_instructions(long, tmp_path):
    source, vector, scalar = (tmp_path / name for name in ("source", "vector", "scalar"))
    source.mkdir()
    for seed in range(3000 if long else 150):
        (source / f"{seed}.spv").write_bytes(Lanes(seed).end_main())
    assert compile_batch([source], vector, "-O") == {}
    assert compile_batch([source], scalar, "-O", "--disable-pass", "vectorize") == {}
    assert complaints(vector) == {}

    words = random.Random(0).choices(range(1 << 32), k=WORD_COUNT)
    savings = []
    for path in source.iterdir():
        output = vector / path.name
        assert Model(output.read_bytes()).run(words) == Model(path.read_bytes()).run(words), path
        savings.append(instruction_count(scalar / path.name) - instruction_count(output))
    assert min(savings) == 0
    assert sum(saving > 0 for saving in savings) > len(savings) // 4
