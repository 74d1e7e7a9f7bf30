"""The compute shaders of tests/cases.

Each has one storage buffer of 256 words, where word i starts as i, and runs as one workgroup. Its
comments give `target-env`, `spec` (32-bit values as unsigned bits) and `expect` (the buffer
afterwards, in hex).
"""
import re
from dataclasses import dataclass
from pathlib import Path

from tests.proof import gpu
from tests.support import ROOT, assemble

SOURCES = sorted((ROOT / "tests/cases").glob("*.spvasm"))


@dataclass
class Case:
    name: str
    module: Path
    target_env: str
    specs: list
    expected: list
    data: Path

    def job(self, module=None, specs=None, via="module"):
        return gpu.buffer_job(module or self.module, self.data,
                              self.specs if specs is None else specs, via)


def _field(text, name):
    return " ".join(re.findall(rf"^; {name}:(.*)$", text, re.MULTILINE)).split()


def assemble_cases(folder):
    """Writes each case as NAME.spv in `folder`, and returns the Cases."""
    data = gpu.save_words(folder / "counting.bin", range(256))
    cases = []
    for source in SOURCES:
        text = source.read_text()
        target_env, = _field(text, "target-env")
        module = assemble(source, folder / f"{source.stem}.spv", target_env)
        specs = [gpu.Spec(*map(int, pair.split("="))) for pair in _field(text, "spec")]
        expected = [int(word, 16) for word in _field(text, "expect")]
        cases.append(Case(source.stem, module, target_env, specs, expected, data))
    return cases
