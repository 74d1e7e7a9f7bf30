"""Every small structured control-flow graph.

A graph is grown by a series of choices, so counting through all series gives every graph of a size,
and random choices give a sample of larger ones. The rules here are looser than SPIR-V's on purpose:
spirv-val decides which graphs count.
"""
import random
from collections import namedtuple

# `kind` is "return", "branch", "if" or "switch". `merge` and `continues` are blocks, or None.
Block = namedtuple("Block", "kind targets merge continues", defaults=[(), None, None])

# The blocks that a branch may leave for. Nested constructs may not take `own`, or the back edge.
Exits = namedtuple("Exits", "loop switch own back_to continuing",
                   defaults=[(), (), (), None, False])


class _DeadEnd(Exception):
    """These choices lead to no graph."""


class _Grower:
    def __init__(self, choose, size):
        self.choose, self.size, self.blocks = choose, size, [None]

    def _pick(self, options):
        """`options` gives each a weight, which matters only to a random choice."""
        if not options:
            raise _DeadEnd
        return list(options)[self.choose(list(options.values()))]

    def _new_block(self):
        self.blocks.append(None)
        return len(self.blocks) - 1

    def _room(self):
        return self.size - len(self.blocks)

    def _target(self, pending, exits, taken=(), may_be_new=True):
        """A way out, a block of this construct whose branches are yet to come, or a new one."""
        options = dict.fromkeys([*pending, *exits.own, *exits.switch, *exits.loop], 1)
        if exits.back_to is not None:
            options[exits.back_to] = 8
        options.update(dict.fromkeys(taken, 0.1))
        if may_be_new and self._room() > 0:
            options[None] = 2
        target = self._pick(options)
        if target is None:
            pending.append(target := self._new_block())
        return target

    def _targets(self, count, pending, exits, has_merge):
        """With no merge of its own, a branch may have only one new target."""
        targets, size = (), len(self.blocks)
        for _ in range(count):
            may_be_new = has_merge or len(self.blocks) == size
            targets += (self._target(pending, exits, targets, may_be_new),)
        return targets

    def _selection(self, exits):
        merge, pending = self._new_block(), []
        inner = exits._replace(own=(merge,), back_to=None)
        targets = self._targets(2, pending, inner, has_merge=True)
        self.fill(pending, inner)
        return Block("if", targets, merge)

    def _switch(self, exits):
        merge, cases = self._new_block(), []
        inner = exits._replace(own=(), switch=(merge,), back_to=None)
        count = self._pick({1: 1, 2: 4, **dict.fromkeys(range(3, min(5, self.size - 2)), 1)})
        targets = self._targets(count, cases, inner, has_merge=True)
        for case in cases:
            self.fill([case], inner._replace(own=tuple(each for each in cases if each != case)))
        return Block("switch", targets, merge)

    def _loop(self, header, exits):
        merge, pending = self._new_block(), []
        shape = self._pick({"own target": 1, "endless": 0.2,
                            **({"usual": 12} if self._room() > 0 else {})})
        continues = self._new_block() if shape == "usual" else header
        back = Exits(own=(merge,), back_to=header, continuing=True)
        inner = back if continues == header else Exits(loop=(continues, merge),
                                                       continuing=exits.continuing)
        if shape == "endless":  # The merge block is one of the loop's own.
            pending, inner = [merge], back._replace(own=())
        kind = self._pick({"branch": 1, "if": 1})
        targets = self._targets(1 + (kind == "if"), pending, inner, has_merge=False)
        self.fill(pending, inner)
        if shape == "usual":
            self.fill([continues], back)
        return Block(kind, targets, merge, continues)

    def fill(self, pending, exits):
        """Gives the blocks of one construct their branches."""
        while pending:
            block = self._pick(dict.fromkeys(pending, 1))
            pending.remove(block)
            kinds = {"branch": 1, "if": 2, **({} if exits.continuing else {"return": 1})}
            if self._room() > 0:
                weight = min(self._room(), 6) / (20 if exits.continuing else 3)
                kinds.update(selection=weight, switch=weight)
                if block > 0:
                    kinds["loop"] = weight * (1 if exits.loop else 6)
            match kind := self._pick(kinds):
                case "return":
                    made = Block(kind)
                case "branch" | "if":
                    made = Block(kind, self._targets(1 + (kind == "if"), pending, exits, False))
                case "loop":
                    made = self._loop(block, exits)
                case _:
                    made = self._selection(exits) if kind == "selection" else self._switch(exits)
            self.blocks[block] = made
            if made.merge is not None and not self.blocks[made.merge]:
                pending.append(made.merge)


def _in_order(blocks):
    """Numbers the blocks so that each follows its dominators, and equal graphs become equal."""
    order, seen = [], set()

    def visit(index):
        if index is not None and index not in seen:
            seen.add(index)
            block = blocks[index]
            for each in (block.merge, block.continues, *block.targets[::-1]):
                visit(each)
            order.insert(0, index)

    visit(0)
    number = {index: at for at, index in enumerate(order)}.get
    return tuple(Block(kind, tuple(map(number, targets)), number(merge), number(continues))
                 for kind, targets, merge, continues in map(blocks.__getitem__, order))


def _grow(choose, size):
    """Returns None unless the choices give `size` blocks, with one back edge for each loop."""
    grower = _Grower(choose, size)
    try:
        grower.fill([0], Exits())
    except _DeadEnd:
        return None
    if len(grower.blocks) < size:
        return None
    graph = _in_order(grower.blocks)
    loops = [at for at, block in enumerate(graph) if block.continues is not None]
    return graph if all(sum(at in each.targets for each in graph[at:]) == 1
                        for at in loops) else None


def every_graph(size):
    """Those of `size` blocks, with at most two targets to a switch, or `size` - 3 up to four."""
    graphs, series = {}, []  # The series holds [choice, how many there are].
    while True:
        replayed = iter(list(series))

        def choose(weights):
            if not (step := next(replayed, None)):
                series.append(step := [0, len(weights)])
            return step[0]

        graphs[_grow(choose, size)] = None
        while series and series[-1][0] + 1 == series[-1][1]:
            series.pop()
        if not series:
            return [graph for graph in graphs if graph]
        series[-1][0] += 1


def random_graph(seed, size):
    rng = random.Random(f"{seed} {size}")
    while not (graph := _grow(lambda weights: rng.choices(range(len(weights)), weights)[0], size)):
        pass
    return graph
