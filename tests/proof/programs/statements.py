"""Random statements that stay within one block: memory, calls, and making values seen."""
from tests.proof.programs.expressions import Expressions, paths_to
from tests.proof.spirv import BOOL, I32, U32, VOID, Int, Pointer, Vector, enum, members

# Each invocation has this many words of the buffer to itself. The first is a checksum of all that
# the invocation has observed.
REGION_WORDS = 8

PAIR = Vector(U32, 2)
WORD_POINTER = Pointer("StorageBuffer", U32)


class Statements(Expressions):
    """`self.block` takes the instructions, and `self.prologue` the function's variables."""

    def __init__(self, program):
        super().__init__(program.module, program.rng, program.types)
        self.program = program
        self.block = None
        self.prologue = []
        self.variables = list(program.privates)  # (Pointer, id)
        self.region = None  # The index of the invocation's first word.
        self.first_word = None  # A pointer to its first word of data.

    def op(self, name, type_, *operands):
        return self.module.emit(self.block.code, name, type_, *operands)

    def known(self):
        return self.program.constants + self.block.known()

    def keep(self, type_, id_):
        self.block.values.append((type_, id_))

    def makers(self, type_):
        return super().makers(type_) + [self.load] * 4 + [self.buffer_load] * 2 * (type_ == U32)

    def any_type(self):
        return self.rng.choice(self.types)

    def local(self, type_, *initializer):
        return self.module.emit(self.prologue, "Variable", Pointer("Function", type_),
                                enum("StorageClass.Function"), *initializer)

    def add_local(self, type_):
        """Call it in the function's first block."""
        if self.chance(0.3):
            variable = self.local(type_, self.constant(type_))
        else:
            variable = self.local(type_)
            self.initialize(Pointer("Function", type_), variable)
        self.variables.append((Pointer("Function", type_), variable))

    def initialize(self, pointer, base):
        """Stores to the whole, or to each member."""
        parts = members(pointer.pointee)
        if not parts or self.chance(0.7):
            self.op("Store", None, base, self.value(pointer.pointee, 1))
            return
        for index, part in enumerate(parts):
            inner = Pointer(pointer.storage, part)
            self.initialize(inner, self.op("AccessChain", inner, base, self.splat(U32, index)))

    def constant(self, type_):
        return self.first_word if type_ == WORD_POINTER else super().constant(type_)

    def chain(self, pointer, base, path):
        """Follows `path`, but for some indices, which become dynamic."""
        while path:
            cut = len(path) if self.chance(0.7) else 1
            type_, indices = pointer.pointee, []
            for index in path[:cut]:
                dynamic = type_.kind != "struct" and self.chance(0.25)
                indices.append(self.index(type_.count, 0) if dynamic
                               else self.module.constant(self.rng.choice([U32, I32]), index))
                type_ = members(type_)[index]
            pointer, path = Pointer(pointer.storage, type_), path[cut:]
            base = self.op(self.pick("AccessChain AccessChain InBoundsAccessChain"), pointer, base,
                           *indices)
            if self.chance(0.05):
                base = self.op("CopyObject", pointer, base)
            self.keep(pointer, base)
        return base

    def place(self, type_):
        """A pointer to a variable of the type, or to such a part of one. Or None."""
        earlier = [(each, id_) for each, id_ in self.block.known()
                   if each.kind == "pointer" and each != WORD_POINTER] if self.chance(0.3) else []
        choices = [(pointer, base, paths) for pointer, base in self.variables + earlier
                   if (paths := [[]] if pointer.pointee == type_
                       else paths_to(pointer.pointee, type_))]
        if not choices:
            return None
        pointer, base, paths = self.rng.choice(choices)
        return self.chain(pointer, base, self.rng.choice(paths))

    def load(self, type_, depth):
        place = self.place(type_)
        if not place:
            return self.value(type_, depth)
        return self.op("Load", type_, place, *[enum("MemoryAccess.Volatile")] * self.chance(0.03))

    def store(self):
        type_ = self.rng.choice(self.variables)[0].pointee
        while members(type_) and self.chance(0.6):
            type_ = self.rng.choice(members(type_))
        target = self.place(type_)
        if self.chance(0.9):
            self.op("Store", None, target, self.value(type_, 2))
        else:
            self.op("CopyMemory", None, target, self.place(type_))

    def word(self, offset):
        return self.op("AccessChain", WORD_POINTER, self.rng.choice(self.program.buffers),
                       self.splat(U32, 0), self.op("IAdd", U32, self.region, offset))

    def data_pair(self):
        first = self.op("ShiftRightLogical", U32, self.region, self.splat(U32, 1))
        offset = self.splat(U32, self.rng.randrange(1, REGION_WORDS // 2))
        return self.op("AccessChain", Pointer("StorageBuffer", PAIR), self.program.pairs,
                       self.splat(U32, 0), self.op("IAdd", U32, first, offset))

    def use_pair(self):
        if self.chance(0.5):
            self.op("Store", None, self.data_pair(), self.value(PAIR, 1))
        else:
            self.record(self.digest(PAIR, self.op("Load", PAIR, self.data_pair())))

    def data_word(self):
        if self.chance(0.25):
            return self.existing(WORD_POINTER)
        if self.program.variable_pointers and self.chance(0.2):
            word = self.op("Select", WORD_POINTER, self.existing(BOOL), self.data_word(),
                           self.data_word())
        elif self.program.pairs and self.chance(0.2):
            word = self.op("AccessChain", WORD_POINTER, self.data_pair(), self.index(2, 0))
        else:
            word = self.indexed_word()
        self.keep(WORD_POINTER, word)
        return word

    def indexed_word(self):
        if self.chance(0.7):
            return self.word(self.splat(U32, self.rng.randrange(1, REGION_WORDS)))
        return self.word(self.op("IAdd", U32, self.index(REGION_WORDS - 1, 0), self.splat(U32, 1)))

    def buffer_load(self, type_=U32, depth=0):
        return self.op("Load", type_, self.data_word())

    def buffer_store(self):
        if self.chance(0.85):
            self.op("Store", None, self.data_word(), self.value(U32, 2))
        else:
            self.keep(U32, self.op("AtomicIAdd", U32, self.data_word(),
                                   self.splat(U32, enum("Scope.Device")), self.splat(U32, 0),
                                   self.value(U32, 1)))

    def digest(self, type_, value):
        """A word that depends on the value, or on up to two members of it."""
        if parts := members(type_):
            words = [self.digest(parts[at], self.op("CompositeExtract", parts[at], value, at))
                     for at in self.rng.sample(range(len(parts)), min(2, len(parts)))]
            return self.mix(words[0], words[-1])
        if type_ == BOOL:
            return self.op("Select", U32, value, self.splat(U32, 5), self.splat(U32, 2))
        if type_.kind == "float":
            return self.op("ConvertFToS", U32, self.op("FMul", type_, value, self.splat(type_, 2)))
        if type_.width == 64:
            return self.digest(PAIR, self.op("Bitcast", PAIR, value))
        if type_ == Int(32, type_.signed):
            return value
        return self.op(self.pick("SConvert UConvert"), U32, value)

    def mix(self, a, b):
        return self.op("IAdd", U32, self.op("IMul", U32, a, self.splat(U32, 31)), b)

    def record(self, word):
        checksum = self.program.checksum or self.word(self.splat(U32, 0))
        self.op("Store", None, checksum, self.mix(self.op("Load", U32, checksum), word))

    def observe(self):
        type_ = self.any_type()
        self.record(self.digest(type_, self.value(type_, 2)))

    def observe_variable(self, variable, type_):
        self.record(self.digest(type_, self.op("Load", type_, variable)))

    def observe_any_variable(self):
        pointer, variable = self.rng.choice(self.variables)
        self.observe_variable(variable, pointer.pointee)

    def compute(self):
        self.fresh(self.any_type(), 2)

    def use_specialized_array(self):
        """Writes and reads an array whose length is a specialization constant."""
        array, length = self.program.specialized_array
        places = [self.op("AccessChain", Pointer("Private", U32), array, index) for index in (
            self.op("UMod", U32, self.value(U32, 1), length),
            self.op("ISub", U32, length, self.splat(U32, 1)))]
        for place in places:
            self.op("Store", None, place, self.value(U32, 1))
        self.record(self.op("Load", U32, places[0]))

    def argument(self, type_, taken, may_alias):
        if type_.kind != "pointer":
            return self.value(type_, 1)
        fitting = [variable for pointer, variable in self.variables
                   if pointer == type_ and (may_alias or variable not in taken)]
        if fitting:
            return self.rng.choice(fitting)
        temporary = self.local(type_.pointee)
        self.op("Store", None, temporary, self.value(type_.pointee, 1))
        return temporary

    def call(self, callee=None):
        function, signature, may_alias = callee or self.rng.choice(self.program.functions)
        arguments = []
        for type_ in signature.parameters:
            arguments.append(self.argument(type_, arguments, may_alias))
        result = self.op("FunctionCall", signature.result, function, *arguments)
        if signature.result != VOID:
            self.keep(signature.result, result)
            self.record(self.digest(signature.result, result))
        for type_, argument in zip(signature.parameters, arguments):
            if type_.kind == "pointer" and self.chance(0.5):
                self.observe_variable(argument, type_.pointee)

    def simple_statement(self):
        choices = ([self.store] * 5 + [self.observe] * 3 + [self.compute, self.buffer_store] * 2
                   + [self.observe_any_variable])
        if self.program.pairs:
            choices.append(self.use_pair)
        if self.program.specialized_array:
            choices.append(self.use_specialized_array)
        if self.program.functions and self.program.spend_call():
            choices = [self.call]
        self.rng.choice(choices)()
