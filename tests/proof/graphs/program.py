"""A compute shader for a control-flow graph."""
import random

from tests.proof.spirv import BOOL, U32, Instruction, Module, Pointer, enum

INVOCATIONS = 6


def _reached(start, successors):
    found, pending = set(), [start]
    while pending:
        if (block := pending.pop()) not in found:
            found.add(block)
            pending += successors[block]
    return found


def _dominators(predecessors, live):
    """For each block that can be reached, the others that lie on every path to it."""
    above = {0: set()}
    for at in sorted(live - {0}):
        above[at] = set.intersection(*(above[each] | {each} for each in predecessors[at]
                                       if each < at and each in live))
    return above


class GraphProgram:
    """A function with the graph's control flow, which main() calls.

    Each block computes a word from a phi and from the words of all blocks that dominate it, so that
    values cross every edge that they may. Bits of that word choose the next block. By the seed,
    some choices are constants, and the words also pass through a variable or the buffer.
    """

    def __init__(self, graph, seed):
        self.graph, self.rng = graph, random.Random(f"{seed}")
        rng = self.rng
        constant_share = rng.choice([0, 0, 0.3])
        self.fixed = {at: rng.randrange(len(block.targets)) for at, block in enumerate(graph)
                      if block.kind in ("if", "switch") and rng.random() < constant_share}
        self.memory = rng.choice([None, "Function", "StorageBuffer"])
        self.predecessors = [[at for at, block in enumerate(graph) if index in block.targets]
                             for index in range(len(graph))]
        self.live = _reached(0, [block.targets for block in graph])
        self.dominators = _dominators(self.predecessors, self.live)

    def ends(self):
        """Whether a return can be reached from wherever the program gets to."""
        taken = [[block.targets[self.fixed[at]]] if at in self.fixed else block.targets
                 for at, block in enumerate(self.graph)]
        return all(any(not taken[each] for each in _reached(block, taken))
                   for block in _reached(0, taken))

    def _word(self, at, parameter, place):
        module, number = self.module, self._number
        word = parameter
        if at > 0 and self.predecessors[at]:
            word = module.op("Phi", U32, *(
                operand for each in self.predecessors[at]
                for operand in (self.words[each] if each in self.live else number(0),
                                self.labels[each])))
        for each in sorted(self.dominators.get(at, ())):
            word = module.op("IAdd", U32, word, self.words[each])
        if place and self.rng.random() < 0.6:
            earlier = module.op("Load", U32, place)
            module.op("Store", None, place, word)
            word = module.op("ISub", U32, word, earlier)
        if self.graph[at].continues is not None:
            word = module.op("BitwiseXor", U32, word, self._tick())
        word = module.op("IMul", U32, word, number(self.rng.getrandbits(32) | 1))
        module.code.append(Instruction("IAdd", module.type(U32), self.words[at],
                                       [word, number(self.rng.getrandbits(32))]))
        return self.words[at]

    def _tick(self):
        """A count that only rises, so that no loop comes back to the same word for ever."""
        module = self.module
        count = module.op("IAdd", U32, module.op("Load", U32, self.clock), self._number(0x9E3779B9))
        module.op("Store", None, self.clock, count)
        return count

    def _number(self, value):
        return self.module.constant(U32, value)

    def _branch(self, at, word):
        module, block, number = self.module, self.graph[at], self._number
        targets = [self.labels[each] for each in block.targets]
        if block.kind == "if":
            targets.insert(0, module.constant(BOOL, self.fixed[at] == 0) if at in self.fixed
                           else module.op("ULessThan", BOOL, word, number(1 << 31)))
        elif block.kind == "switch":
            selector = (number(self.fixed[at]) if at in self.fixed else module.op(
                "UDiv", U32, word, number((1 << 32) // max(2, len(targets)) + 1)))
            cases = [operand for case in enumerate(targets) for operand in case]
            targets = [selector, targets[0], *cases[2:]]
        if block.continues is not None:
            module.op("LoopMerge", None, self.labels[block.merge], self.labels[block.continues], 0)
        elif block.merge is not None:
            module.op("SelectionMerge", None, self.labels[block.merge], 0)
        if block.kind != "return":
            name = {"branch": "Branch", "if": "BranchConditional", "switch": "Switch"}[block.kind]
            module.op(name, None, *targets)
        elif at in self.live or self.rng.random() < 0.5:
            module.op("ReturnValue", None, word)
        else:
            module.op("Unreachable", None)

    def _buffer_word(self, offset):
        module = self.module
        invocation = module.op("Load", U32, self.invocation)
        index = module.op("IAdd", U32, invocation, self._number(offset))
        return module.op("AccessChain", Pointer("StorageBuffer", U32), self.buffer, self._number(0),
                         index)

    def to_bytes(self):
        """It takes a buffer of 2 * INVOCATIONS words."""
        self.module = module = Module()
        self.invocation = module.built_in("Input", U32, "LocalInvocationIndex")
        self.buffer = module.word_buffer()
        self.clock = module.variable("Private", U32, self._number(0))
        self.labels = [module.new_id() for _ in self.graph]
        self.words = [module.new_id() for _ in self.graph]
        function, parameter = module.begin_function(U32, [U32])
        place = None
        for at, label in enumerate(self.labels):
            module.label(label)
            if at == 0 and self.memory == "Function":
                place = module.op("Variable", Pointer("Function", U32),
                                  enum("StorageClass.Function"), self._number(1))
            elif at == 0 and self.memory:
                place = self._buffer_word(INVOCATIONS)
            self._branch(at, self._word(at, parameter, place))
        module.op("FunctionEnd", None)

        main, = module.begin_function()
        module.label()
        word = self._buffer_word(0)
        module.op("Store", None, word,
                  module.op("FunctionCall", U32, function, module.op("Load", U32, word)))
        module.op("Return", None)
        module.op("FunctionEnd", None)
        module.entry_point(main, invocations=INVOCATIONS)
        return module.to_bytes()
