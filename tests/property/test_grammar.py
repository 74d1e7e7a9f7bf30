"""Every opcode's operands survive the way through the IR, with the JSON grammar as the judge.

The compiler numbers ids afresh. Each literal here is also the number of an id, so a literal that
is taken for an id changes, and an id that is taken for a literal fails to.
"""
import itertools
import json
import struct
import sys
from pathlib import Path

import pytest

from tests.proof.batch import compile_batch
from tests.proof.spirv import MAGIC, string_words
from tests.support import run
from tests.support.paths import PEERS, ROOT

FOLDER = (PEERS or Path("/usr")) / "include/spirv/unified1"
CORE = json.loads((FOLDER / "spirv.core.grammar.json").read_text())
OPCODES = {entry["opname"]: entry["opcode"] for entry in CORE["instructions"]}
SETS = {
    "GLSL.std.450": "glsl.std.450",
    "DebugInfo": "debuginfo",
    "OpenCL.DebugInfo.100": "opencl.debuginfo.100",
    "NonSemantic.Shader.DebugInfo.100": "nonsemantic.shader.debuginfo.100",
    "NonSemantic.DebugPrintf": "nonsemantic.debugprintf",
    "NonSemantic.ClspvReflection.5": "nonsemantic.clspvreflection",
    **{f"SPV_AMD_{name}": f"spv-amd-{name.replace('_', '-')}" for name in (
        "gcn_shader", "shader_ballot", "shader_explicit_vertex_parameter",
        "shader_trinary_minmax")},
}

# These become the tree or dissolve, which the executable cases cover.
RESHAPED = {f"Op{name}" for name in (
    "Nop Function FunctionParameter FunctionEnd Label Branch BranchConditional Switch Phi "
    "SelectionMerge LoopMerge DecorationGroup GroupDecorate GroupMemberDecorate").split()}
TERMINATORS = {f"Op{name}" for name in (
    "Return ReturnValue Unreachable Kill TerminateInvocation IgnoreIntersectionKHR TerminateRayKHR "
    "EmitMeshTasksEXT AbortKHR").split()}
BEFORE_TYPES = {f"Op{name}" for name in (
    "Capability Extension ExtInstImport MemoryModel SamplerImageAddressingModeNV EntryPoint "
    "ExecutionMode ExecutionModeId String Source SourceContinued SourceExtension ModuleProcessed "
    "Name MemberName Decorate MemberDecorate DecorateId DecorateString DecorateStringGOOGLE "
    "MemberDecorateString MemberDecorateStringGOOGLE MemberDecorateIdEXT").split()}
# The compiler's grammar gives these other operands than Debian 12's does.
CHANGED_SINCE_DEBIAN_12 = {f"Op{name}INTEL" for name in (
    "AsmTarget ArbitraryFloatCastToInt ArbitraryFloatPowN FPGAReg FixedSqrt FixedRecip FixedRsqrt "
    "FixedSin FixedCos FixedSinCos FixedSinPi FixedCosPi FixedSinCosPi FixedLog FixedExp").split()}
# And these, which only OpenCL kernels use, others than conda-forge's.
CHANGED_SINCE_PEERS = {"OpReadPipeBlockingALTERA", "OpWritePipeBlockingALTERA",
                       "OpReadPipeBlockingINTEL", "OpWritePipeBlockingINTEL",
                       "OpCompositeConstructContinuedINTEL"}
SPEC_OPERATIONS = ["OpIAdd", "OpSelect", "OpVectorShuffle", "OpCompositeInsert", "OpAccessChain"]


class Id(int):
    """A word that is an id."""


IMPORT, VOID, SIGNATURE, UINT, MAIN, LABEL = map(Id, range(900, 906))
CONSTANTS = [Id(number) for number in range(1000, 1040)]
FIRST_RESULT = 2000


def enumerations(*grammars):
    return {kind["kind"]: kind for grammar in grammars for kind in grammar.get("operand_kinds", [])}


def value_of(enumerant):
    return int(str(enumerant["value"]), 0)


class Operands:
    """Makes up words for operands."""

    def __init__(self, kinds):
        self.kinds = kinds
        self.pool = itertools.cycle(CONSTANTS[1:])
        self.results = itertools.count(FIRST_RESULT)

    def choices(self, name):
        """Each way to write one operand that has a layout of its own."""
        kind = self.kinds[name]
        if name == "LiteralSpecConstantOpInteger":
            return [[entry["opcode"], *self.words(entry["operands"][2:], repeats=3)]
                    for entry in CORE["instructions"] if entry["opname"] in SPEC_OPERATIONS]
        if "enumerants" in kind:
            return self.enumerant_choices(kind)
        if "bases" in kind:
            return [[word for base in kind["bases"] for word in self.choices(base)[0]]]
        if name == "LiteralString":
            return [string_words(text) for text in ("abc", "four", "")]
        if name == "IdResult":
            return [[Id(next(self.results))]]
        if name == "IdResultType":
            return [[UINT]]
        return [[next(self.pool) if kind["category"] == "Id" else int(next(self.pool))]]

    def enumerant_choices(self, kind):
        entries = {value_of(entry): entry.get("parameters", []) for entry in kind["enumerants"]}
        choices = [[value, *self.words(parameters)] for value, parameters in sorted(entries.items())
                   if parameters or value == min(entries)]
        if kind["category"] == "BitEnum":
            choices += [[low[0] | high[0], *low[1:], *high[1:]]
                        for low, high in zip(choices[1:], choices[2:])]
        return choices

    def words(self, operands, repeats=1, varied=None, choice=0):
        """`repeats` is how often a repeating operand occurs; 0 also leaves out optional ones."""
        words = []
        for index, operand in enumerate(operands):
            count = {"?": min(repeats, 1), "*": repeats}.get(operand.get("quantifier"), 1)
            for _ in range(count):
                words += self.choices(operand["kind"])[choice if index == varied else 0]
        return words

    def variants(self, operands):
        yield from (self.words(operands, repeats) for repeats in (0, 1, 3))
        for index, operand in enumerate(operands):
            for choice in range(1, len(self.choices(operand["kind"]))):
                yield self.words(operands, 1, index, choice)


def scaffold(before=(), declarations=(), body=(), terminator=None, import_name="GLSL.std.450"):
    def op(name, *words):
        return [OPCODES[f"Op{name}"], *words]
    return [
        op("Capability", 1), op("ExtInstImport", IMPORT, *string_words(import_name)),
        op("MemoryModel", 0, 1), op("EntryPoint", 5, MAIN, *string_words("main")), *before,
        op("TypeVoid", VOID), op("TypeFunction", SIGNATURE, VOID), op("TypeInt", UINT, 32, 0),
        *(op("Constant", UINT, constant, int(constant)) for constant in CONSTANTS), *declarations,
        op("Function", VOID, MAIN, 0, SIGNATURE), op("Label", LABEL), *body,
        terminator or op("Return"), op("FunctionEnd")]


def core_module(entry):
    name = entry["opname"]
    made = [[entry["opcode"], *words]
            for words in Operands(enumerations(CORE)).variants(entry.get("operands", []))]
    if name in TERMINATORS:
        return scaffold(terminator=made[1])
    if name in BEFORE_TYPES:
        # Decorations are written target by target, so they all get the same.
        on_target = "Name" in name or "Decorate" in name
        return scaffold(before=[[op, CONSTANTS[0], *rest[1:]] if on_target else [op, *rest]
                                for op, *rest in made])
    if name.startswith(("OpType", "OpConstant", "OpSpecConstant")):
        return scaffold(declarations=made)
    return scaffold(body=made)


def extended_module(import_name, grammar, opcode):
    operands = Operands(enumerations(CORE, grammar))
    body = [[opcode, UINT, Id(next(operands.results)), IMPORT, entry["opcode"], *words]
            for entry in grammar["instructions"]
            for words in operands.variants(entry.get("operands", []))]
    return scaffold(body=body, import_name=import_name)


def encode(instructions):
    words = [MAGIC, 0x10600, 0, 100_000, 0]
    for opcode, *rest in instructions:
        words += [(len(rest) + 1) << 16 | opcode, *rest]
    return struct.pack(f"<{len(words)}I", *words)


def decode(data):
    words, at = struct.unpack(f"<{len(data) // 4}I", data), 5
    while at < len(words):
        yield [words[at] & 0xFFFF, *words[at + 1:at + (words[at] >> 16)]]
        at += words[at] >> 16


def is_same_but_for_ids(before, after):
    before, after = (sorted(each, key=lambda words: words[0]) for each in (before, after))
    if list(map(len, before)) != list(map(len, after)):
        return False
    pairs = list(zip(itertools.chain(*before), itertools.chain(*after)))
    renamed = {(old, new) for old, new in pairs if isinstance(old, Id)}
    return (all(old == new for old, new in pairs if not isinstance(old, Id))
            and len(renamed) == len(dict(renamed)) == len({new for _, new in renamed}))


def round_trip(modules, folder):
    """Returns the text of each module."""
    (folder / "in").mkdir()
    for name, instructions in modules.items():
        (folder / "in" / f"{name}.spv").write_bytes(encode(instructions))
    for emit in ("spirv", "text"):
        assert compile_batch([folder / "in"], folder / "out", "--unchecked", emit=emit) == {}
    assert [name for name, instructions in modules.items() if not is_same_but_for_ids(
        instructions, decode((folder / "out" / f"{name}.spv").read_bytes()))] == []
    return {name: (folder / "out" / f"{name}.txt").read_text() for name in modules}


def test_core_opcodes(tmp_path):
    skipped = RESHAPED | CHANGED_SINCE_PEERS | {"OpExtInst", "OpExtInstWithForwardRefsKHR"}
    if not PEERS:
        skipped |= CHANGED_SINCE_DEBIAN_12
    modules = {entry["opname"]: core_module(entry) for entry in CORE["instructions"]
               if entry["opname"] not in skipped}
    assert len(modules) > 600
    assert not [name for name, text in round_trip(modules, tmp_path).items() if "%?" in text]


@pytest.mark.parametrize("opname", ["OpExtInst", "OpExtInstWithForwardRefsKHR"])
def test_extended_sets(opname, tmp_path):
    if opname not in OPCODES:
        pytest.skip(f"the installed grammar is older than {opname}")
    grammars = {name: json.loads((FOLDER / f"extinst.{file}.grammar.json").read_text())
                for name, file in SETS.items()}
    texts = round_trip({name: extended_module(name, grammar, OPCODES[opname])
                        for name, grammar in grammars.items()}, tmp_path)
    for name in SETS.keys() - {"NonSemantic.ClspvReflection.5"}:  # Stands for an unknown set.
        printed = set(texts[name].split())
        assert {entry["opname"] for entry in grammars[name]["instructions"]} <= printed, name


def test_the_generator_refuses_a_grammar_that_would_lose_opcodes(tmp_path):
    (tmp_path / "opcodes.h").write_text("OpNop = 0, OpNewer = 65000,")
    done = run(sys.executable, ROOT / "formats/grammar/generate.py", FOLDER, tmp_path, status=1)
    assert "lacks opcodes [65000]" in done.stderr
    assert not (tmp_path / "tables.c").exists()
