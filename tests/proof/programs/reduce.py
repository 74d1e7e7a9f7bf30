"""Shrinks a random program that the compiler gets wrong, and names the passes involved.

    python3 -m tests.proof.programs.reduce SEED SETTING OUT.spv
"""
import argparse
import tempfile
from collections import Counter
from pathlib import Path

from tests.proof import spirv
from tests.proof.batch import PASSES
from tests.proof.programs.model import Model
from tests.proof.programs.operations import Undefined
from tests.proof.programs.trial import BATCH, Batch, settings

_STRUCTURAL = {"Label", "Function", "FunctionParameter", "ExtInstImport"}


def _without_unused(instructions):
    """Takes any word that equals an id for a use of it, which only keeps too much."""
    while True:
        used = {word for each in instructions for word in (each.type, *each.operands)}
        kept = [each for each in instructions if not each.result or each.result in used
                or each.name in _STRUCTURAL | {"FunctionCall", "AtomicIAdd"}]
        if len(kept) == len(instructions):
            return kept
        instructions = kept


def _simpler(instruction, zeros):
    """What might stand in for an instruction of a function."""
    name, type_, result, _ = instruction
    if name in ("Store", "CopyMemory"):
        return []
    if type_ in zeros and name not in _STRUCTURAL | {"Phi", "CopyObject"}:
        return [spirv.Instruction("CopyObject", type_, result, [zeros[type_]])]
    return None


class Reducer:
    def __init__(self, seed, folder):
        self.seed, self.batch = seed, Batch(seed // BATCH, folder, Counter())
        self.header, self.instructions = spirv.decode(self.batch.path("source", seed).read_bytes())
        for other in self.batch.expected.keys() - {seed}:
            self.batch.path("source", other).unlink()

    def fails(self, instructions, setting):
        data = spirv.encode(self.header, _without_unused(instructions))
        try:
            self.batch.expected = {self.seed: Model(data, self.batch.specs).run(self.batch.words)}
        except Undefined:
            return False
        self.batch.path("source", self.seed).write_bytes(data)
        return bool(self.batch.check_without_driver(setting))

    def _declare_zeros(self):
        start = next(at for at, each in enumerate(self.instructions) if each.name == "Function")
        kinds = ("bool", "int", "float", "vector", "matrix", "array", "struct")
        types = spirv.declared_types(self.instructions)
        results = {each.type for each in self.instructions}
        zeros = {id_: self.header[3] + id_ for id_ in results - {0} if types[id_].kind in kinds}
        self.header[3] *= 2
        self.instructions[start:start] = [spirv.Instruction("ConstantNull", type_, zero, [])
                                          for type_, zero in zeros.items()]
        return start + len(zeros), zeros

    def shrink(self, setting):
        start, zeros = self._declare_zeros()
        for at in reversed(range(start, len(self.instructions))):
            instruction = self.instructions[at]
            simpler = _simpler(instruction, zeros)
            if simpler is not None and instruction in _without_unused(self.instructions):
                attempt = self.instructions[:at] + simpler + self.instructions[at + 1:]
                if self.fails(attempt, setting):
                    self.instructions = attempt
        return spirv.encode(self.header, _without_unused(self.instructions))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("seed", type=int)
    parser.add_argument("setting", choices=[each.name for each in settings(0, [])])
    parser.add_argument("output", type=Path)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        reducer = Reducer(arguments.seed, Path(folder))
        setting = next(each for each in settings(reducer.batch.number, reducer.batch.specs)
                       if each.name == arguments.setting)
        if not reducer.fails(reducer.instructions, setting):
            parser.error("that program does not fail without the driver")
        arguments.output.write_bytes(reducer.shrink(setting))
        print("Right without any one of:", *(
            name for name in PASSES if not reducer.fails(
                reducer.instructions,
                setting._replace(flags=[*setting.flags, "--disable-pass", name]))))


if __name__ == "__main__":
    main()
