"""What shaderd_ir.h tells a back end or an analyser, and serialized IR as input."""
import json
import re

import pytest

from tests.proof.batch import compile_batch
from tests.proof.cases import SOURCES, assemble_cases
from tests.support import BUILD, ROOT, corpus, find_tool, glslang, program, run

READS, WRITES, CONVERGENT, GUARDED, BRANCHES, ENDS_INVOCATION = (1 << bit for bit in range(6))

SHADER = """#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(constant_id = 3) const int count = 5;
layout(binding = 7) buffer Plain { float first; mat2x3 second; uint sum; } plain;
layout(binding = 8) buffer Shaky { float calm; volatile float level; } shaky;
layout(binding = 9) uniform sampler2D picture;
layout(location = 0) out vec2 color;
void main() {
    float table[count];
    int64_t wide = -5000000000l;
    table[0] = max(plain.first, float(float16_t(plain.first) * 0.25hf));
    for (int i = 0; i < count; i++)
        atomicAdd(plain.sum, plain.sum / uint(wide));
    if (shaky.level > table[0])
        discard;
    color = texture(picture, vec2(1.5, -2.0)).xy;
}
"""


class Described(list):
    def only(self, **wanted):
        found, = [each for each in self if wanted.items() <= each.items()]
        return found


def describe(folder, daemon, *flags):
    (folder / "a.frag").write_text(SHADER)
    run(find_tool("glslangValidator"), "-V", *flags, "a.frag", "-o", "a.spv", cwd=folder)
    (folder / "a.ir").write_bytes(daemon.compile(folder / "a.spv"))
    lines = run(program("tests/tools/describe_ir"), folder / "a.ir").stdout.splitlines()
    return Described(map(json.loads, lines))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("query")


@pytest.fixture(scope="module")
def insts(folder, shared_daemon):
    return describe(folder, shared_daemon, "-g")


def test_types_and_decorations(insts):
    variable = insts.only(name="plain")
    pointer = insts[variable["type"]]["as_type"]
    block = insts[pointer["element"]]
    assert (variable["binding"], block["binding"], pointer["storage"]) == (7, -1, 2)
    assert (block["as_type"]["length"], block["second_offset"]) == (3, 16)
    assert block["as_type"]["second_name"] == "second"
    matrix = insts[block["as_type"]["second"]]["as_type"]
    assert (matrix["length"], matrix["width"], matrix["float"]) == (2, 32, True)
    assert insts[matrix["element"]]["as_type"]["length"] == 3
    assert insts.only(op="TypeArray")["as_type"]["length"] == 5
    assert not any(variable["as_type"].values())


def test_constants(insts):
    assert insts.only(specializable=True)["value"] == 5
    assert insts[insts.only(value=-5000000000)["type"]]["as_type"]["signed"]
    assert insts[insts.only(value=0.25)["type"]]["as_type"]["width"] == 16
    composite = insts.only(op="ConstantComposite")
    assert composite["value"] is None and insts[composite["second_part"]]["value"] == -2.0


@pytest.mark.parametrize("wanted, group, effects", [
    ({"extended": "FMax"}, "arithmetic", 0),
    ({"op": "UDiv"}, "arithmetic", GUARDED),
    ({"op": "AtomicIAdd"}, "atomic", READS | WRITES),
    ({"op": "ImageSampleImplicitLod"}, "image", CONVERGENT),
    ({"op": "Loop"}, "control-flow", BRANCHES),
    ({"op": "Kill"}, "control-flow", BRANCHES | ENDS_INVOCATION | READS | WRITES),
    ({"op": "TypeMatrix"}, "type", 0),
])
def test_classes_and_effects(insts, wanted, group, effects):
    assert (insts.only(**wanted)["class"], insts.only(**wanted)["effects"]) == (group, effects)


def test_only_a_volatile_load_must_stay(insts):
    loads = [each for each in insts if each["op"] == "Load"]
    assert all(each["effects"] & READS for each in loads)
    assert [each["source"][1] for each in loads if each["effects"] & WRITES] == [14]


def test_uses(insts):
    product, maximum = insts.only(op="FMul"), insts.only(extended="FMax")
    widened, = product["uses"]
    assert insts[widened]["uses"] == [maximum["index"]]
    assert [insts[use]["op"] for use in insts.only(op="Function")["uses"]] == [
        "EntryPoint", "ExecutionMode"]
    assert all(each["index"] in insts[each["type"]]["uses"] for each in insts if each["type"])


@pytest.mark.parametrize("flag", ["-g", "-gVS"])
def test_source_lines(flag, tmp_path, shared_daemon):
    insts = describe(tmp_path, shared_daemon, flag)
    assert insts.only(extended="FMax")["source"][:2] == ["a.frag", 11]
    assert insts.only(op="AtomicIAdd")["source"][:2] == ["a.frag", 13]
    assert insts.only(op="TypeMatrix")["source"] == ["", 0, 0]


def test_numbers_and_blocks_are_those_of_the_text(insts, folder):
    block, shown = 0, set()
    for line in run(program("shaderctl"), "show", folder / "a.ir").stdout.splitlines():
        if found := re.match(r" *b(\d+):", line):
            block = int(found[1])
        elif found := re.match(r" *%(\d+)\S* ?.*? = (\w+)", line):
            shown.add((int(found[1]), block))
    assert len(shown) > 40 and shown == {
        (each["number"], each["block"]) for each in insts
        if each["number"] and not each["effects"] & BRANCHES}
    assert insts.only(op="Loop")["number"] == 1


@pytest.mark.plain_build
@pytest.mark.parametrize("flags", [[], ["--lower", "switch,continue,phis"]], ids=["plain", "low"])
def test_the_example_interprets_every_integer_case(flags, shared_daemon, tmp_path):
    example = tmp_path / "interpret_ir"
    run("cc", "-O1", "-std=c11", "-Wall", "-Wextra", "-Wpedantic", "-Werror", f"-I{ROOT}/include",
        ROOT / "client/examples/interpret_ir.c", BUILD / "libshaderd-compiler.a", "-lm",
        "-o", example)
    for source, case in zip(SOURCES, assemble_cases(tmp_path)):
        specs = [f"--spec={spec.id}={spec.bits:#x}" for spec in case.specs]
        (tmp_path / "a.ir").write_bytes(shared_daemon.compile(case.module, *flags, *specs))
        known = not re.search("OpTypeFloat|OpTypeInt 64", source.read_text())
        done = run(example, tmp_path / "a.ir", status=0 if known else 1)
        if known:
            assert [int(word, 16) for word in done.stdout.split()] == case.expected, case.name
        else:
            assert re.search("only 32-bit integers|operation is unknown", done.stderr)


def contents(folder):
    return {path.relative_to(folder).with_suffix(""): path.read_bytes()
            for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("emit, flags", [("spirv", []), ("text", []), ("spirv", ["-O"])])
@pytest.mark.parametrize("source", ["cases", "corpus"])
def test_ir_as_input_gives_what_its_spirv_gave(source, emit, flags, tmp_path):
    (tmp_path / "in").mkdir()
    if source == "cases":
        assemble_cases(tmp_path / "in")
    for number, path in enumerate(corpus() if source == "corpus" else []):
        (tmp_path / f"in/{number}.spv").symlink_to(path)
    modules = sorted((tmp_path / "in").glob("*.spv"))
    assert compile_batch(modules, tmp_path / "ir", emit="ir") == {}
    assert compile_batch(modules, tmp_path / "direct", *flags, emit=emit) == {}
    assert compile_batch((tmp_path / "ir").iterdir(), tmp_path / "again", *flags, emit=emit) == {}
    direct, again = contents(tmp_path / "direct"), contents(tmp_path / "again")
    assert len(direct) == len(modules)
    assert [name for name in direct if direct[name] != again[name]] == []


def test_shaderctl_checks_ir_before_it_compiles_it(shared_daemon, tmp_path):
    module = glslang(ROOT / "client/examples/demo/collatz.comp", tmp_path / "a.spv")
    blob = shared_daemon.compile(module)
    (tmp_path / "a.ir").write_bytes(blob)
    assert shared_daemon.compile(tmp_path / "a.ir") == blob
    assert shared_daemon.compile(tmp_path / "a.ir", "-O") == shared_daemon.compile(module, "-O")
    (tmp_path / "a.ir").write_bytes(blob[:-1] + b"\1")
    assert "checksum" in shared_daemon.ctl("compile", tmp_path / "a.ir", status=1).stderr
