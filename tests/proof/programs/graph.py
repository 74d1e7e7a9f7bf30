"""The blocks of one random function: who dominates whom, phis, and the order in the module."""
from tests.proof.spirv import Instruction


class Block:
    def __init__(self, label):
        self.label = label
        self.phis, self.code, self.predecessors = [], [], []
        self.values = []  # The (type, id) that it defines for later use.
        self.dominators = ()  # From the function's first block to this one.
        self.reachable = False

    def known(self):
        return [value for block in self.dominators for value in block.values]

    def settle(self, header):
        """Call it when all forward branches to the block exist. One that cannot be reached counts
        as dominated by the `header` of its construct."""
        chains = [block.dominators for block in self.predecessors if block.reachable]
        self.reachable = bool(chains)
        chains = chains or [block.dominators for block in self.predecessors] or [header.dominators]
        shared = [blocks[0] for blocks in zip(*chains) if len(set(blocks)) == 1]
        self.dominators = (*shared, self)


def lay_out(blocks, rng, shuffled):
    """The function's instructions. A block must follow its dominators, and nothing more."""
    order = blocks
    if shuffled:
        order, ready = [], blocks[:1]
        while ready:
            block = ready.pop(rng.randrange(len(ready)))
            order.append(block)
            ready += [each for each in blocks if each.dominators[-2:-1] == (block,)]
    return [instruction for block in order
            for instruction in (Instruction("Label", 0, block.label, []), *block.phis, *block.code)]
