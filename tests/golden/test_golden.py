"""Each file here holds options, an input in the shorthand of shorthand.py, and after "; expect" the
text that the compiler makes of it. `make golden` rewrites the expectations; review that diff.
A line "; illegal" marks an input that is valid only once it is legalized."""
import os
import re
from pathlib import Path

import pytest

from tests.golden.shorthand import expand
from tests.proof.batch import compile_batch, complaints
from tests.support import assemble

FILES = sorted(Path(__file__).parent.glob("*.golden"))
SEPARATOR = "\n; expect\n"

# What every expanded module has. The workgroup variables are named where they are used instead.
BOILERPLATE = re.compile(r"SPIR-V |Capability |Extension |MemoryModel |EntryPoint |$"
                         r"|ExecutionMode .* LocalSize 1 1 1|\S+ = (ExtInstImport|TypeFunction)")
PORT = re.compile(r'(%[\w.]+): ptr\(Workgroup, .*= Variable Workgroup.*"(\w+)"')


def without_boilerplate(text):
    ports = dict(PORT.findall(text))
    lines = [line for line in text.splitlines()
             if not (BOILERPLATE.match(line) or PORT.match(line))]
    return re.sub(r"%[\w.]+", lambda id_: f"@{ports[id_[0]]}" if id_[0] in ports else id_[0],
                  "\n".join(lines)) + "\n"


def compile_golden(path, folder, emit):
    """Returns the result's path."""
    source = path.read_text().partition(SEPARATOR)[0]
    options = re.search(r"^; options: (.*)$", source, re.MULTILINE)[1].split()
    module = folder / f"{path.stem}.spv"
    if not module.exists():
        assemble(expand(source), module, "vulkan1.3")
    assert compile_batch([module], folder / emit, *options, emit=emit) == {}
    return folder / emit / f"{path.stem}.{'txt' if emit == 'text' else 'spv'}"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("golden")


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_text_is_as_expected(path, folder):
    source, _, expected = path.read_text().partition(SEPARATOR)
    text = without_boilerplate(compile_golden(path, folder, "text").read_text())
    if os.environ.get("SHADERD_REFRESH_GOLDEN"):
        path.write_text(source.rstrip("\n") + "\n" + SEPARATOR + text)
    else:
        assert text == expected


def test_inputs_and_outputs_are_valid(folder):
    for path in FILES:
        compile_golden(path, folder, "spirv")
    illegal = {f"{path.stem}.spv" for path in FILES if "\n; illegal" in path.read_text()}
    found = complaints(folder)
    assert {name: text for name, text in found.items() if name not in illegal} == {}
    assert set(found) == illegal
