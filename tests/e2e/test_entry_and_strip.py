"""`--entry` and `--strip`: what goes, what stays, and that the result is valid."""
import re

import pytest

from tests.proof.spirv import decode, encode
from tests.support import assemble, disassemble, find_tool, glslang, run, validate

PAINT = """#version 460
    layout(binding = 0) uniform sampler2D canvas;
    layout(location = 0) out vec4 colour;
    vec4 brush() { return texture(canvas, vec2(0.5)); }
    void main() { colour = brush(); }"""
COUNT = """#version 460
    #extension GL_EXT_debug_printf : require
    layout(local_size_x = 4) in;
    layout(constant_id = 3) const uint STEP = 7;
    layout(binding = 1) buffer Tally { uint total; } tally;
    uint advance(uint from) { uint next = from + STEP; return next; }
    void main() {
        if (tally.total < 100)
            tally.total = advance(tally.total);
        PRINT
    }"""
PRINT = 'debugPrintfEXT("total is %u", tally.total);'
DEBUG_LINE = 103
DEBUG_FLAGS = pytest.mark.parametrize("debug", [(), ("-g",), ("-gVS",)], ids=str)


@pytest.fixture
def written_back(shared_daemon, tmp_path):
    """Compiles to SPIR-V, validates that and returns its text."""
    def compile_and_check(module, *flags):
        output = tmp_path / "out.spv"
        output.write_bytes(shared_daemon.compile(module, "--emit", "spirv", *flags))
        validate(output)
        return disassemble(output)
    return compile_and_check


def linked(folder, debug=(), target_env="vulkan1.2"):
    parts = [glslang(source, folder / f"{stage}.spv", stage, target_env, debug, current=True)
             for stage, source in [("frag", PAINT), ("comp", COUNT.replace("PRINT", PRINT))]]
    for part in parts:  # spirv-link does not renumber the operands of DebugLine.
        header, instructions = decode(part.read_bytes())
        part.write_bytes(encode(header, [
            each for each in instructions
            if each.name != "ExtInst" or each.operands[1] != DEBUG_LINE]))
    run(find_tool("spirv-link", current=True), "--target-env", target_env, *parts,
        "-o", folder / "linked.spv")
    validate(folder / "linked.spv")
    return folder / "linked.spv"


@DEBUG_FLAGS
@pytest.mark.parametrize("target_env", ["vulkan1.1", "vulkan1.2"])
def test_an_entry_point_keeps_only_what_it_reaches(written_back, tmp_path, debug, target_env):
    module = linked(tmp_path, debug, target_env)
    for stage, mode, variables, functions in [
            ("fragment", "OriginUpperLeft", ["canvas", "colour"], ["brush", "main"]),
            ("compute", "LocalSize", ["tally"], ["advance", "main"])]:
        text = written_back(module, "--entry", f"main:{stage}")
        assert text.count("OpEntryPoint") == 1
        assert re.findall(r"OpExecutionMode %\w+ (\w+)", text) == [mode]
        assert sorted(re.findall(r"%(\w+) = OpVariable \S+ (?!Function)", text)) == variables
        assert sorted(re.findall(r"%([a-z]+)\w* = OpFunction ", text)) == functions
        if debug == ("-gVS",):
            described = re.findall(r"DebugGlobalVariable(?: \S+){7} %(?!gl_)([a-z]\w*)", text)
            assert sorted(described) == variables


def test_a_wrong_or_ambiguous_name_gets_the_list(shared_daemon, tmp_path):
    module = linked(tmp_path)
    for entry, message in [
            ("mian", 'no entry point "mian"; the module has main:fragment, main:compute'),
            ("main:vertex", 'no entry point "main:vertex"; the module has main:fragment, main:c'),
            ("main", 'named "main"; choose one of main:fragment, main:compute')]:
        assert message in shared_daemon.ctl("compile", "--entry", entry, module, status=1).stderr


def for_both(text):
    return "".join(text.replace("NAME", name) for name in "ab")


def test_the_older_debug_information_keeps_no_function(written_back, tmp_path):
    module = assemble("""
        OpCapability Shader
        %set = OpExtInstImport "OpenCL.DebugInfo.100"
        OpMemoryModel Logical GLSL450""" + for_both("""
        OpEntryPoint GLCompute %NAME "crate::NAME" """) + for_both("""
        OpExecutionMode %NAME LocalSize 1 1 1""") + """
        %text = OpString "text"
        OpName %b "b"
        %void = OpTypeVoid
        %procedure = OpTypeFunction %void
        %source = OpExtInst %void %set DebugSource %text
        %unit = OpExtInst %void %set DebugCompilationUnit 1 4 %source HLSL
        %type = OpExtInst %void %set DebugTypeFunction FlagIsPublic %void""" + for_both("""
        %about_NAME = OpExtInst %void %set DebugFunction %text %type %source 1 1 %unit %text
            FlagIsPublic 1 %NAME""") + for_both("""
        %NAME = OpFunction %void None %procedure
        %start_NAME = OpLabel
        %scope_NAME = OpExtInst %void %set DebugScope %about_NAME
        OpReturn
        OpFunctionEnd"""), tmp_path / "a.spv")
    text = written_back(module, "--entry", "crate::b")
    assert text.count("OpFunction ") == 1 and re.search(r"DebugFunction .* %b$", text, re.MULTILINE)


def sharing_a_function(names):
    return ("OpCapability Shader\nOpMemoryModel Logical GLSL450\n"
            + "".join(f'OpEntryPoint GLCompute %main "{name}"\n' for name in names) + """
            OpExecutionMode %main LocalSize 2 1 1
            %void = OpTypeVoid
            %procedure = OpTypeFunction %void
            %main = OpFunction %void None %procedure
            %start = OpLabel
            OpReturn
            OpFunctionEnd""")


def test_entry_points_that_share_a_function(shared_daemon, written_back, tmp_path):
    names = [f"kernel_{number}" for number in range(1000)]
    module = assemble(sharing_a_function(names), tmp_path / "a.spv")
    text = written_back(module, "--entry", "kernel_500")
    assert re.findall(r'OpEntryPoint .* "(.*)"', text) == ["kernel_500"] and "LocalSize 2" in text

    message = shared_daemon.ctl("compile", "--entry", "kernel", module, status=1).stderr
    shown = re.findall(r"(kernel_\d+):compute", message)
    assert len(shown) > 10 and shown == names[:len(shown)]
    assert f" and {len(names) - len(shown)} more" in message


def test_remarks_on_other_entry_points_go_with_them(written_back, tmp_path):
    module = assemble("""
        OpCapability Shader
        OpExtension "SPV_KHR_non_semantic_info"
        %set = OpExtInstImport "NonSemantic.ClspvReflection.1"
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %a "a"
        OpEntryPoint GLCompute %b "b"
        OpExecutionMode %a LocalSize 1 1 1
        OpExecutionMode %b LocalSize 1 1 1
        %name_a = OpString "a"
        %name_b = OpString "b"
        %void = OpTypeVoid
        %procedure = OpTypeFunction %void
        %uint = OpTypeInt 32 0
        %zero = OpConstant %uint 0""" + for_both("""
        %NAME = OpFunction %void None %procedure
        %start_NAME = OpLabel
        OpReturn
        OpFunctionEnd""") + for_both("""
        %kernel_NAME = OpExtInst %void %set Kernel %NAME %name_NAME
        %in_NAME = OpExtInst %void %set ArgumentStorageBuffer %kernel_NAME %zero %zero %zero"""),
                      tmp_path / "a.spv")
    text = written_back(module, "--entry", "b")
    assert [text.count(word) for word in ("OpFunction ", " Kernel ", "ArgumentStorage")] == [1] * 3


def opcodes(text):
    return set(re.findall(r"^\s*(?:%\w+ = )?(Op\w+)", text, re.MULTILINE))


@DEBUG_FLAGS
def test_strip_leaves_nothing_for_debuggers(written_back, tmp_path, debug):
    module = glslang(COUNT.replace("PRINT", ""), tmp_path / "a.spv", flags=debug, current=True)
    for_debuggers = {"OpName", "OpMemberName", "OpSource", "OpSourceExtension", "OpString",
                     "OpLine", "OpModuleProcessed", "OpExtInst", "OpExtInstImport", "OpExtension"}
    before, after = written_back(module), written_back(module, "--strip")
    assert opcodes(before) - opcodes(after) == opcodes(before) & for_debuggers != set()
    assert after.count("Decorate") == before.count("Decorate")
    # Line numbers are constants in source-level debug information.
    assert set(re.findall(r"OpConstant %uint (\d+)", after)) <= {"1", "4", "100"}


@DEBUG_FLAGS
def test_strip_keeps_printing(written_back, tmp_path, debug):
    module = glslang(COUNT.replace("PRINT", PRINT), tmp_path / "a.spv", flags=debug, current=True)
    text = written_back(module, "--strip")
    assert re.findall(r'(OpExtension|OpExtInstImport|OpString) "(.*)"', text) == [
        ("OpExtension", "SPV_KHR_non_semantic_info"),
        ("OpExtInstImport", "NonSemantic.DebugPrintf"), ("OpString", "total is %u")]
    assert text.count("OpExtInst ") == 1


def test_names_serve_specialization_before_they_are_stripped(written_back, tmp_path):
    module = glslang(COUNT.replace("PRINT", ""), tmp_path / "a.spv")
    text = written_back(module, "--strip", "--spec", "STEP=12345")
    assert "OpConstant %uint 12345" in text and "OpName" not in text
