"""Shaders whose comments say what they must do: those of tests/cases and tests/faults.

`target-env` is for the assembler or glslang, and `spec` gives 32-bit values as unsigned bits. One
that has `expect` runs as one workgroup on a storage buffer of 256 words, where word i starts as i,
and must leave those words, in hex.
"""
import re
from dataclasses import dataclass
from pathlib import Path

from tests.proof import gpu
from tests.support import ROOT, assemble, glslang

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


def comments(source, name):
    """The values of a file's comment lines of the form `NAME: VALUE`."""
    return re.findall(rf"^(?:;|//) {name}: *(.*)$", source.read_text(), re.MULTILINE)


def _words(source, name):
    return " ".join(comments(source, name)).split()


def build_case(source, folder):
    """Writes the module as NAME.spv in `folder`."""
    target_env, = comments(source, "target-env")
    build = assemble if source.suffix == ".spvasm" else glslang
    module = build(source, folder / f"{source.stem}.spv", target_env=target_env,
                   current=comments(source, "tools") == ["current"])
    specs = [gpu.Spec(*map(int, pair.split("="))) for pair in _words(source, "spec")]
    expected = [int(word, 16) for word in _words(source, "expect")]
    return Case(source.stem, module, target_env, specs, expected,
                gpu.save_words(folder / "counting.bin", range(256)))


def assemble_cases(folder):
    return [build_case(source, folder) for source in SOURCES]
