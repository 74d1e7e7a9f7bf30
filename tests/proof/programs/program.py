"""One random compute shader for each seed."""
import random

from tests.proof.gpu import Spec
from tests.proof.programs.expressions import (SpecExpressions, random_contents, random_scalar,
                                              random_types)
from tests.proof.programs.flow import Function
from tests.proof.programs.statements import PAIR, REGION_WORDS
from tests.proof.spirv import (BOOL, F32, I32, U32, VOID, Float, Int, Module, Pointer, Signature,
                               literal_bits)

INVOCATIONS = 6
BUFFER_WORDS = INVOCATIONS * REGION_WORDS

# From this size on, the compiler optimizes a module before it specializes it, as well as after.
OPTIMIZED_AHEAD_INSTRUCTIONS = 1024

# A constant's id gives its type in every program, so that one set of values serves many programs.
SPEC_TYPES = [BOOL, BOOL, U32, U32, I32, F32, Float(16), Float(64),
              *(Int(width, sign) for width in (8, 16, 64) for sign in (False, True))]


def random_specs(rng):
    """Values for most of the constants."""
    specs = []
    for spec_id, type_ in enumerate(SPEC_TYPES):
        value = random_scalar(rng, type_)
        specs.append(Spec(spec_id, int(value)) if type_ == BOOL
                     else Spec(spec_id, literal_bits(type_, value), type_.width // 8))
    return [spec for spec in specs if rng.random() < 0.8]


class Program:
    """What a program's functions share."""

    def __init__(self, seed):
        self.rng = rng = random.Random(seed)
        self.module = module = Module(rng.choice([(1, 3), (1, 3), (1, 5), (1, 6)]))
        # As if an optimizer had been there: values live long, and control flow leaves early.
        self.already_ssa = rng.random() < 0.4
        self.types = random_types(rng)
        self.invocation = module.built_in("Input", U32, "LocalInvocationIndex")
        self.buffers = [module.word_buffer() for _ in range(rng.choice([1, 1, 2]))]
        self.pairs = module.word_buffer(PAIR) if rng.random() < 0.25 else None
        if len(self.buffers) > 1 or self.pairs:
            for buffer in filter(None, [*self.buffers, self.pairs]):
                module.decorate(buffer, "Aliased")
        self.variable_pointers = rng.random() < 0.12
        if self.variable_pointers:
            module.capabilities.add("VariablePointers")
        self.unset_privates = [(Pointer("Private", type_), module.variable("Private", type_))
                               for type_ in rng.sample(self.types, rng.randint(0, 1))]
        self.privates = self.unset_privates + [self._private(type_) for type_
                                               in rng.sample(self.types, rng.randint(0, 1))]
        self.checksum = self._private(U32)[1] if rng.random() < 0.6 else None
        self.constants = []  # (type, id)
        self.specialized_array = None  # (variable, length)
        if rng.random() < 0.7:
            self._add_spec_constants()
        self.functions = []  # (id, Signature, whether its pointer parameters may alias)
        self.calls_left = 3

    def _private(self, type_):
        initializer = self.module.constant(type_, random_contents(self.rng, type_))
        return Pointer("Private", type_), self.module.variable("Private", type_, initializer)

    def _add_spec_constants(self):
        rng, module = self.rng, self.module
        for spec_id, type_ in enumerate(SPEC_TYPES):
            if type_ in self.types and rng.random() < 0.6:
                default = random_scalar(rng, type_)
                self.constants.append((type_, module.spec_constant(type_, spec_id, default)))
        expressions = SpecExpressions(module, rng, self.types, self.constants)
        for _ in range(rng.randint(0, 4)):
            expressions.fresh(rng.choice(self.types), 2)
        if rng.random() < 0.2:
            length = expressions.op("IAdd", U32, expressions.masked(U32, 3, 1),
                                    module.constant(U32, 1))
            array = module.declare("TypeArray", None, module.type(U32), length)
            self.specialized_array = module.variable("Private", array), length

    def spend_call(self):
        """Whether to make a call now. Inlining multiplies code, so a program has few."""
        spent = self.calls_left > 0 and self.rng.random() < 0.2
        self.calls_left -= spent
        return spent

    def _add_helper(self):
        rng = self.rng
        parameters = [rng.choice(self.types) for _ in range(rng.randint(0, 3))]
        parameters = [Pointer("Function", type_) if rng.random() < 0.5 else type_
                      for type_ in parameters]
        may_alias = bool(parameters) and rng.random() < 0.2
        if may_alias:
            parameters.append(parameters[0])
        signature = Signature(rng.choice(self.types + [VOID] * 3), tuple(parameters))
        budget = rng.randint(6, 16) if self.already_ssa else rng.randint(1, 7)
        function = Function(self, signature, budget).build(may_alias)
        self.functions.append((function, signature, may_alias))

    def build(self):
        for _ in range(self.rng.choice([self.already_ssa, 1, 1, 2])):
            self._add_helper()
        main = Function(self, Signature(VOID, ()), self.rng.randint(4, 16))
        function = main.build(must_call=self.functions[-1:], unset=self.unset_privates)
        self.module.entry_point(function, invocations=INVOCATIONS)
        if self.rng.random() < 0.3:
            for value in range(OPTIMIZED_AHEAD_INSTRUCTIONS):
                self.module.constant(U32, value)
        return self.module.to_bytes()


def generate(seed):
    return Program(seed).build()
