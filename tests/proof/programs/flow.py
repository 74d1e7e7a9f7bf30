"""Random structured control flow, in every shape that the specification allows."""
from dataclasses import dataclass, replace

from tests.proof.programs.graph import Block, lay_out
from tests.proof.programs.statements import REGION_WORDS, WORD_POINTER, Statements
from tests.proof.spirv import BOOL, I32, U32, VOID, Int, Pointer, literal_words

MAX_DEPTH = 5
MAX_LOOP_DEPTH = 3


@dataclass(frozen=True)
class Scope:
    """The blocks that code may leave for."""
    loop_exits: tuple = ()  # The innermost loop's merge block and continue target.
    switch_exits: tuple = ()  # The merge block of a switch with no loop in between.
    own_exits: tuple = ()  # The construct's merge block or next case; closed to nested constructs.
    continuing: bool = False  # In a continue construct, all paths must come to the back edge.
    depth: int = 0
    loop_depth: int = 0

    def exits(self):
        return self.loop_exits + self.switch_exits + self.own_exits

    def nested(self, **changes):
        return replace(self, depth=self.depth + 1, **changes)


class Function(Statements):
    """After a statement that never completes, `self.block` is None."""

    def __init__(self, program, signature, budget):
        super().__init__(program)
        self.signature, self.budget = signature, budget
        self.blocks = []

    def build(self, may_alias=False, must_call=(), unset=()):
        """Appends the function to the module, and returns its id. It starts by giving values to
        the Private variables in `unset`."""
        function, *parameters = self.module.begin_function(*self.signature[:2])
        self.begin(parameters, may_alias, unset)
        pending = list(must_call)
        while self.block and (self.budget > 0 or pending):
            self.statement(Scope())
            if self.block and pending and self.chance(0.4):
                self.call(pending.pop())
        if self.block:
            self.observe_any_variable()
            self.observe()
            self.leave_function()
        self.blocks[0].code[:0] = self.prologue
        self.module.code += lay_out(self.blocks, self.rng, shuffled=self.chance(0.4))
        self.module.op("FunctionEnd", None)
        return function

    def begin(self, parameters, may_alias, unset):
        self.block = self.new_block()
        self.block.dominators, self.block.reachable = (self.block,), True
        self.blocks.append(self.block)
        for type_, parameter in zip(self.signature.parameters, parameters):
            if type_.kind != "pointer":
                self.keep(type_, parameter)
                continue
            self.variables.append((type_, parameter))
            if may_alias:
                self.module.decorate(parameter, "Aliased")
        invocation = self.op("Load", U32, self.program.invocation)
        self.region = self.op("IMul", U32, invocation, self.splat(U32, REGION_WORDS))
        self.first_word = self.word(self.splat(U32, 1))
        self.keep(U32, self.op("Load", U32, self.indexed_word()))
        self.variables = [each for each in self.variables if each not in unset]
        for private in unset:
            self.initialize(*private)
            self.variables.append(private)
        for _ in range(self.rng.randint(1, 3)):
            self.add_local(self.any_type())

    def argument(self, type_, taken, may_alias):
        """Two parameters that may alias must not be passed on as two that may not."""
        if type_.kind == "pointer" and not may_alias and taken:
            taken = [variable for _, variable in self.variables]
        return super().argument(type_, taken, may_alias)

    def new_block(self):
        return Block(self.module.new_id())

    def end_block(self, name, *operands):
        for target in dict.fromkeys(each for each in operands if isinstance(each, Block)):
            target.predecessors.append(self.block)
        self.op(name, None, *(getattr(each, "label", each) for each in operands))
        self.block = None

    def enter(self, block, header, phis=True):
        block.settle(header)
        self.block = block
        self.blocks.append(block)
        joins = len(block.predecessors)
        if phis and joins and self.chance(0.7 if joins > 1 else 0.08):
            for _ in range(self.rng.randint(1, 2)):
                self.fill_phi(*self.add_phi(self.phi_type()))
        if self.program.already_ssa and block.reachable:
            self.use_values_from_inside(header)

    def use_values_from_inside(self, header):
        """Observes values of the blocks that dominate this one from inside `header`'s construct,
        and makes one for later blocks to observe."""
        above = self.block.dominators[:-1]
        inside = [value for block in above[above.index(header) + 1:] for value in block.values]
        for type_, value in self.rng.sample(inside, min(3, len(inside))):
            if type_.kind == "pointer":
                self.observe_variable(value, type_.pointee)
            else:
                self.record(self.digest(type_, value))
        self.keep(U32, self.buffer_load())

    def phi_type(self):
        pointer = self.program.variable_pointers and self.chance(0.3)
        return WORD_POINTER if pointer else self.any_type()

    def add_phi(self, type_):
        self.keep(type_, self.module.emit(self.block.phis, "Phi", type_))
        return self.block, type_, self.block.phis[-1]

    def fill_phi(self, block, type_, phi):
        for source in self.rng.sample(block.predecessors, len(block.predecessors)):
            value = self.existing(type_, self.program.constants + source.known())
            phi.operands.extend([value, source.label])

    def condition(self):
        if self.chance(0.2):
            return self.existing(BOOL, self.program.constants if self.chance(0.6) else None)
        return self.fresh(BOOL, 2) if self.chance(0.6) else self.op(
            "ULessThan", BOOL, self.buffer_load(), self.splat(U32, self.rng.getrandbits(32)))

    def branch_either_way(self, condition, if_true, if_false):
        if self.chance(0.3):
            condition, if_true, if_false = self.op("LogicalNot", BOOL, condition), if_false, if_true
        return "BranchConditional", condition, if_true, if_false

    def leave_function(self):
        if self.signature.result == VOID:
            if self.program.checksum:
                self.op("Store", None, self.word(self.splat(U32, 0)),
                        self.op("Load", U32, self.program.checksum))
            self.end_block("Return")
        else:
            self.end_block("ReturnValue", self.value(self.signature.result, 1))

    def statement(self, scope):
        self.budget -= 1
        choices = [self.simple_statement] * (2 if self.program.already_ssa else 8)
        if self.budget > 0 and scope.depth < MAX_DEPTH:
            choices += [lambda: self.selection_construct(scope)] * 4
            choices += [lambda: self.switch(scope)] * 2 + [self.guarded_variable]
            choices += [lambda: self.switch(scope)] * 4 * self.program.already_ssa
            choices += [lambda: self.loop(scope)] * 3 * (scope.loop_depth < MAX_LOOP_DEPTH)
        choices += [lambda: self.conditional_exit(scope)] * 2 * bool(scope.exits())
        if self.program.already_ssa:
            choices += [lambda: self.conditional_exit(scope)] * 3 * bool(scope.exits())
        self.rng.choice(choices)()

    def statements(self, scope, most=3):
        for _ in range(self.rng.randint(0, most if self.budget > 0 else 1)):
            if self.block:
                self.statement(scope)

    def body(self, scope, following, leave_early=0.25):
        """Statements that end by going on to `following`, or elsewhere."""
        if self.chance(0.5):
            self.record(self.splat(U32, self.rng.randrange(1000)))
        self.statements(scope)
        if not self.block:
            return
        if not self.chance(leave_early * (1 + self.program.already_ssa)):
            self.end_block("Branch", following)
        elif not scope.continuing and self.chance(0.7 if self.program.already_ssa else 0.3):
            self.leave_function()
        elif len(set(scope.exits())) > 1 and self.chance(0.3):
            self.end_block("BranchConditional", self.condition(),
                           *self.rng.sample(list(dict.fromkeys(scope.exits())), 2))
        else:
            self.end_block("Branch", self.rng.choice(scope.exits() or [following]))

    def only_way_on(self, arms, scope):
        """At times, one arm of a construct, which then dominates all that follows, since the
        others are to return. Else None."""
        chosen = self.program.already_ssa and not scope.continuing and self.chance(0.5)
        return self.rng.choice(arms) if chosen and len(arms) > 1 else None

    def arm(self, block, header, scope, following, only_way_on):
        self.enter(block, header)
        if only_way_on in (None, block):
            self.body(scope, following)
        else:
            self.leave_function()

    def conditional_exit(self, scope):
        """A conditional branch with no merge instruction."""
        source, rest = self.block, self.new_block()
        self.end_block(*self.branch_either_way(self.condition(), self.rng.choice(scope.exits()),
                                               rest))
        self.enter(rest, source)

    def enter_merge(self, merge, header, scope):
        self.enter(merge, header)
        if not merge.predecessors and not scope.continuing and self.chance(0.7):
            self.end_block("Unreachable")

    def selection_construct(self, scope):
        header, merge = self.block, self.new_block()
        arms = [self.new_block() for _ in range(self.rng.choice([1, 1, 2, 2, 2]))]
        other = merge
        if len(arms) == 1 and scope.loop_exits and self.chance(0.15):
            other = self.rng.choice(scope.loop_exits)
        branch = self.branch_either_way(self.condition(), *(arms + [other])[:2])
        self.op("SelectionMerge", None, merge.label, self.rng.choice([0, 0, 1, 2]))
        self.end_block(*branch)
        only_way_on = self.only_way_on(arms, scope)
        for arm in arms:
            self.arm(arm, header, scope.nested(own_exits=(merge,)), merge, only_way_on)
        self.enter_merge(merge, header, scope)

    def when(self, condition, action):
        header, then, merge = self.block, self.new_block(), self.new_block()
        self.op("SelectionMerge", None, merge.label, 0)
        self.end_block("BranchConditional", condition, then, merge)
        self.enter(then, header)
        action()
        self.end_block("Branch", merge)
        self.enter(merge, header)

    def guarded_variable(self):
        """A variable that is undefined on the paths that do not read it."""
        type_, condition = self.any_type(), self.condition()
        variable = self.local(type_)
        self.when(condition, lambda: self.initialize(Pointer("Function", type_), variable))
        self.simple_statement()
        self.when(condition, lambda: self.observe_variable(variable, type_))

    def selector(self):
        """Returns a type, a value of it, and the eight numbers that the value can be."""
        type_ = self.rng.choice([U32, I32, Int(64), Int(64, True), self.scalar_type("int")])
        low = self.rng.choice([0, 0, -4, (1 << (type_.width // 2)) - 4])
        small = self.masked(type_, 7, 2)
        if type_.width == 64 and self.chance(0.5):
            high = self.op("ShiftLeftLogical", type_, small, self.splat(U32, 32))
            return type_, high, [number << 32 for number in range(8)]
        value = self.op("IAdd", type_, small, self.splat(type_, low)) if low else small
        return type_, value, list(range(low, low + 8))

    def switch(self, scope):
        header, merge = self.block, self.new_block()
        type_, selector, numbers = self.selector()
        self.rng.shuffle(numbers)
        cases = [self.new_block() for _ in range(self.rng.randint(1, 4))]
        only_way_on = self.only_way_on(cases, scope)
        ends = cases if only_way_on else cases + [merge]
        default = self.rng.choice(ends)
        targets = []
        for case in ends:
            counts = [0, 0, 0, 1] if case in (default, merge) else [1, 1, 2]
            for _ in range(min(self.rng.choice(counts), len(numbers))):
                targets += [*literal_words(type_, numbers.pop()), case]
        self.op("SelectionMerge", None, merge.label, 0)
        self.end_block("Switch", selector, default, *targets)
        for case, following in zip(cases, cases[1:] + [merge]):
            following = following if self.chance(0.4) and not only_way_on else merge
            inner = scope.nested(switch_exits=(merge,), own_exits=(following,))
            self.arm(case, header, inner, following, only_way_on)
        self.enter_merge(merge, header, scope)

    def loop(self, scope):
        """Counts its rounds, and tests the count in its header, first block or back-edge block."""
        shape = self.pick("header header body body do-while do-while single")
        counter = Counter(self)
        before, header, merge = self.block, self.new_block(), self.new_block()
        continuing = header if shape == "single" else self.new_block()
        self.end_block("Branch", header)
        self.enter(header, before, phis=False)
        phis = [self.add_phi(self.phi_type()) for _ in range(self.rng.randint(0, 3))]
        counter.begin_round(before)
        control = self.rng.choice([0, 0, 1, 1, 1, 2])
        loop_merge = "LoopMerge", None, merge.label, continuing.label, control
        if shape == "single":
            for _ in range(self.rng.randint(1, 3)):
                self.simple_statement()
        else:
            inner = scope.nested(loop_exits=(merge, continuing), switch_exits=(), own_exits=(),
                                 loop_depth=scope.loop_depth + 1)
            self.loop_body(shape, counter, loop_merge, inner)
            self.enter(continuing, header)
            if continuing.reachable and self.chance(0.4):
                self.statements(replace(inner, loop_exits=(), continuing=True), most=2)

        advanced = counter.advance()
        branch = ("Branch", header)
        if shape in ("do-while", "single") or self.chance(0.15):
            branch = self.branch_either_way(counter.goes_on(advanced), header, merge)
        if shape == "single":
            self.op(*loop_merge)
        self.end_block(*branch)
        for phi in phis:
            self.fill_phi(*phi)
        self.enter_merge(merge, header, scope)

    def loop_body(self, shape, counter, loop_merge, scope):
        header, body, (merge, continuing) = self.block, self.new_block(), scope.loop_exits
        branch = ("Branch", body)
        if shape == "header":
            branch = self.branch_either_way(counter.goes_on(counter.value), body, merge)
        self.op(*loop_merge)
        self.end_block(*branch)
        self.enter(body, header)
        if shape == "body":
            rest = self.new_block()
            self.end_block(*self.branch_either_way(counter.goes_on(counter.value), rest, merge))
            self.enter(rest, body)
        self.body(scope, continuing, leave_early=0.12)


class Counter:
    """Bounds a loop to a few rounds, in a phi or in a variable."""

    def __init__(self, function):
        self.function, rng = function, function.rng
        self.type = rng.choice([U32, I32, I32, function.scalar_type("int")])
        self.step = rng.choice([1, 1, 1, 2, -1])
        start = rng.choice([0, 0, 3]) if self.step > 0 else 9
        self.start = function.splat(self.type, start)
        if function.chance(0.6):
            self.end = function.splat(self.type, start + self.step * rng.randint(0, 4))
        else:
            self.end = function.op("IAdd" if self.step > 0 else "ISub", self.type, self.start,
                                   function.masked(self.type, 3, 1))
        self.test = rng.choice("US") + ("LessThan" if self.step > 0 else "GreaterThan")
        self.test += "Equal" * function.chance(0.2)
        in_memory = not function.program.already_ssa
        self.variable = function.local(self.type) if function.chance(0.5) and in_memory else None
        if self.variable:
            function.op("Store", None, self.variable, self.start)

    def begin_round(self, before):
        function = self.function
        if self.variable:
            self.value = function.op("Load", self.type, self.variable)
            function.keep(self.type, self.value)
        else:
            _, _, self.phi = function.add_phi(self.type)
            self.phi.operands.extend([self.start, before.label])
            self.value = self.phi.result

    def goes_on(self, value):
        return self.function.op(self.test, BOOL, value, self.end)

    def advance(self):
        """Call it in the back-edge block."""
        function = self.function
        advanced = function.op("IAdd", self.type, self.value, function.splat(self.type, self.step))
        if self.variable:
            function.op("Store", None, self.variable, advanced)
        else:
            self.phi.operands.extend([advanced, function.block.label])
        return advanced
