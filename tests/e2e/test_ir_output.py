"""The IR as its users meet it: as text, as a graph, and through shaderd_ir.h."""
import json
import re
import struct

import pytest

from tests.proof import growth, spirv
from tests.proof.assembly import compute_shader
from tests.proof.cases import assemble_cases
from tests.support import BUILD, ROOT, assemble, find_tool, glslang, run
from tests.support.manual import examples

HOSTILE = 'a"b\\c\n\x1b[2J&lt;é}'


def shader_with_strings(path, text):
    quoted = text.replace("\\", "\\\\").replace('"', '\\"')
    return compute_shader("OpReturn", path,
                          annotations=f'OpName %main "{quoted}" | OpName %x "{quoted}"')


def test_the_manuals_example_is_what_is_printed(shared_daemon, tmp_path):
    source, = examples("spirv", "ir.md")
    plain, lowered = examples("ir", "ir.md")
    module = assemble(source, tmp_path / "count.spv")
    text = shared_daemon.compile(module, "--emit", "text").decode()
    assert text.split("\n", 1)[1] == plain.split("\n", 1)[1]  # The first line names the assembler.
    assert shared_daemon.compile(module, "--emit", "text", "--lower", "continue").decode().endswith(
        lowered)


def test_strings_stay_text(shared_daemon, tmp_path):
    module = shader_with_strings(tmp_path / "a.spv", HOSTILE)
    module.write_bytes(module.read_bytes().replace(b"}", b"\xff"))
    text = shared_daemon.compile(module, "--emit", "text").decode()
    assert text.count(r'| "a\"b\\c\n\x1b[2J&lt;é\xff"') == 2
    assert all(line.isprintable() for line in text.split("\n"))


def test_numbers_read_back_exactly(shared_daemon, tmp_path):
    numbers = {
        "f32(0.1)": (spirv.F32, 0.1), "f32(-0)": (spirv.F32, -0.0), "f32(1e+30)": (spirv.F32, 1e30),
        "f32(16777215)": (spirv.F32, 16777215), "f32(0x7f800000)": (spirv.F32, float("inf")),
        "f64(0.30000000000000004)": (spirv.Float(64), 0.1 + 0.2),
        "f16(-1.5)": (spirv.Float(16), -1.5),
        "f16(5.9604645e-08)": (spirv.Float(16), 2 ** -24), "i8(-128)": (spirv.Int(8, True), -128),
        "i64(-9223372036854775808)": (spirv.Int(64, True), -2 ** 63),
        "u64(18446744073709551615)": (spirv.Int(64), 2 ** 64 - 1)}
    shader = spirv.Module()
    main, = shader.begin_function()
    shader.label()
    for type_, value in numbers.values():
        shader.op("CopyObject", type_, shader.constant(type_, value))
    shader.op("Return", None)
    shader.op("FunctionEnd", None)
    shader.entry_point(main)
    (tmp_path / "a.spv").write_bytes(shader.to_bytes())
    text = shared_daemon.compile(tmp_path / "a.spv", "--emit", "text").decode()
    assert re.findall(r"CopyObject (.*)", text) == list(numbers)


@pytest.mark.parametrize("form", ["text", "dot"])
def test_size_follows_the_blob_at_any_depth(form, shared_daemon, tmp_path):
    (tmp_path / "deep.spv").write_bytes(growth.nested_selections(1023))
    blob, printed = (shared_daemon.compile(tmp_path / "deep.spv", "--emit", emit)
                     for emit in ("ir", form))
    assert len(printed) < 6 * len(blob)


def edges_in_text(text):
    blocks = re.findall(r"(b\d+): from((?: b\d+)+)", text)
    return sorted((source, target) for target, sources in blocks for source in sources.split())


@pytest.mark.plain_build
def test_graphviz_sees_the_edges_of_the_text(shared_daemon, tmp_path):
    modules = [case.module for case in assemble_cases(tmp_path) if "switch" in case.name]
    modules.append(shader_with_strings(tmp_path / "strings.spv", HOSTILE))
    for module in modules:
        text, dot = (shared_daemon.compile(module, "--emit", emit).decode()
                     for emit in ("text", "dot"))
        drawn = run(find_tool("dot"), "-Tjson", input=dot)
        graph = json.loads(drawn.stdout)
        names = [each["name"] for each in graph["objects"]]
        assert not drawn.stderr
        assert sorted((names[edge["tail"]], names[edge["head"]])
                      for edge in graph.get("edges", [])) == edges_in_text(text)


def test_a_string_in_a_graph_is_drawn_as_the_text_has_it(shared_daemon, tmp_path):
    module = compute_shader("OpReturn", tmp_path / "a.spv").read_bytes()
    header, instructions = spirv.decode(module)
    # No core instruction of a shader has a string inside a block, but this vendor's one does.
    asm_target, header[3] = header[3], header[3] + 1
    instructions.insert(-2, spirv.Instruction(5609, 0, asm_target, spirv.string_words(HOSTILE)))
    (tmp_path / "a.spv").write_bytes(spirv.encode(header, instructions))
    dot = shared_daemon.compile(tmp_path / "a.spv", "--emit", "dot").decode()
    graph = json.loads(run(find_tool("dot"), "-Tjson", input=dot).stdout)
    lines = [step.get("text", "") for step in graph["objects"][-1]["_ldraw_"]]
    assert any(line.endswith(r' "a\"b\\c\n\x1b[2J&lt;é}"') for line in lines), lines


WALKED = """#version 450
layout(binding = 0) buffer Data { uint word; };
void first() { word++; }
void inner() { word *= 3; }
void main() {
    first();
    for (uint i = 0; i < word; i++)
        for (uint j = 0; j < i; j++)
            inner();
}
"""


@pytest.mark.plain_build
@pytest.mark.parametrize("compiler", [["cc", "-xc"], ["c++", "-xc++"]], ids=["c", "c++"])
def test_the_example_walks_a_file(compiler, shared_daemon, tmp_path):
    example, blob = tmp_path / "walk_ir", tmp_path / "a.ir"
    run(*compiler, "-Wall", "-Wextra", "-Wpedantic", "-Werror", ROOT / "client/examples/walk_ir.c",
        f"-I{ROOT}/include", f"-L{BUILD}", f"-Wl,-rpath,{BUILD}", "-lshaderd", "-o", example)
    data = shared_daemon.compile(glslang(WALKED, tmp_path / "a.spv"))
    blob.write_bytes(data)
    assert run(example, blob).stdout == ("main: blocks 13, branches 2\n"
                                         "  always calls first( at loop depth 0\n"
                                         "  sometimes calls inner( at loop depth 2\n"
                                         "first(: blocks 1, branches 0\n"
                                         "inner(: blocks 1, branches 0\n")
    for damaged, message in [(data[:-1] + b"\1", "checksum"), (data[:-4], "cut off"),
                             (data[:4] + struct.pack("<I", 99) + data[8:], "format version")]:
        blob.write_bytes(damaged)
        assert message in run(example, blob, status=1).stderr
