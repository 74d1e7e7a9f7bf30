"""What the SPIR-V reader refuses, in which words, and the odd input that it takes."""
import struct

import pytest

from tests.proof import gpu, growth, spirv
from tests.proof.assembly import INVOCATIONS, compute_shader
from tests.proof.batch import LOWERINGS, compile_batch, complaints
from tests.support import disassemble

BOUND_WORD, MAX_ID_BOUND, MAX_NESTING = 3, 4_194_303, 1023


@pytest.fixture
def module(tmp_path):
    return compute_shader("OpStore %out %x | OpReturn", tmp_path / "plain.spv").read_bytes()


@pytest.fixture
def read(shared_daemon, tmp_path):
    """Gives the IR text, or with status=1 the message."""
    def run(data, status=0):
        (tmp_path / "input.spv").write_bytes(data)
        done = shared_daemon.ctl("compile", "--emit", "text", tmp_path / "input.spv", status=status)
        return done.stderr if status else done.stdout
    return run


def with_word(data, index, value):
    return data[:index * 4] + struct.pack("<I", value) + data[index * 4 + 4:]


def offset_of(data, name):
    words, at = struct.unpack(f"<{len(data) // 4}I", data), 5
    while words[at] & 0xFFFF != spirv.OPCODES[name]:
        at += words[at] >> 16
    return at


GLSL = "#version 450\r\nvoid main() {}\r\n"


@pytest.mark.parametrize("data, named", [
    (b"", "is empty"),
    (GLSL.encode(), "GLSL source text"),
    (GLSL.encode("utf-8-sig"), "GLSL source text"),
    (GLSL.encode("utf-16"), "GLSL source text"),
    (b"float4 main() : SV_Target { return 1; }", "HLSL source text"),
    (b"@compute @workgroup_size(1) fn main() {}", "WGSL source text"),
    (b"; SPIR-V\n; Version: 1.0\nOpCapability Shader\n", "assembly text"),
    (b"DXBC" + bytes(range(60)), "a DXBC container"),
    (b"DXBC" + bytes(range(28)) + b"DXIL" + bytes(28), "a DXIL container"),
    (b"BC\xc0\xde" + bytes(range(60)), "LLVM bitcode"),
    (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n", "Git LFS pointer"),
    (b"__kernel void add(__global int *a) {}", "OpenCL kernel"),
    (b"SDIR" + bytes(range(60)), "the IR has another format version"),
    (b"some notes\n", "text, not a SPIR-V binary"),
    (bytes(range(64)), "magic number"),
])
def test_foreign_input_is_named(read, data, named):
    assert named in read(data, status=1)


def test_faults_are_placed(read, module):
    capability, entry, store = (offset_of(module, name)
                                for name in ("Capability", "EntryPoint", "Store"))
    for index, value, message in [
        (1, 0x10700, "word 1: SPIR-V 1.7"),
        (capability + 1, spirv.enum("Capability.Kernel"), "OpenCL kernel"),
        (entry + 1, spirv.enum("ExecutionModel.Kernel"), "OpenCL kernel"),
        (store, 3 << 16 | 9, f"word {store}, opcode 9: this opcode is unknown"),
        (store, 3 << 16 | 0xFFFF, f"word {store}, opcode 65535"),
        (store, spirv.OPCODES["Store"], f"word {store}, OpStore: the word count is 0"),
        (store, 2 << 16 | spirv.OPCODES["Store"], "has 2 words and needs at least 3"),
        (store + 1, 0, f"word {store}, OpStore: id 0"),
        (store + 1, 5000, f"word {store}, OpStore: id 5000 is not below"),
        (BOUND_WORD, MAX_ID_BOUND + 1, "id bound 4194304 is over the limit"),
    ]:
        assert message in read(with_word(module, index, value), status=1)


def test_byte_order_padding_and_a_large_bound_change_nothing(read, module):
    count = len(module) // 4
    swapped = struct.pack(f">{count}I", *struct.unpack(f"<{count}I", module))
    expected = read(module)
    for data in (swapped, module + bytes(3), module + bytes(4096), swapped + bytes(6),
                 with_word(module, BOUND_WORD, MAX_ID_BOUND)):
        assert read(data) == expected


def test_a_line_before_the_first_label_stays_there(read, shared_daemon, tmp_path):
    module = compute_shader(
        "OpReturn", tmp_path / "lines.spv", annotations='%file = OpString "a.comp"',
        functions="%f = OpFunction %void None %signature | OpLine %file 1 1 | %start = OpLabel"
                  " | OpLine %file 2 1 | OpReturn | OpFunctionEnd")
    assert read(shared_daemon.compile(module, "--emit", "spirv")) == read(module.read_bytes())


def test_a_decoration_that_two_groups_give_is_written_once(shared_daemon, tmp_path):
    module = compute_shader(
        "%y = OpIAdd %uint %x %x | OpStore %out %y | OpReturn", tmp_path / "groups.spv",
        annotations=" | ".join(f"OpDecorate %{group} RelaxedPrecision"
                               f" | %{group} = OpDecorationGroup | OpGroupDecorate %{group} %y"
                               for group in "ab"))
    module.write_bytes(shared_daemon.compile(module, "--emit", "spirv"))
    assert disassemble(module).count("RelaxedPrecision") == 1


def test_a_debug_instruction_among_parameters_is_skipped(read, tmp_path):
    def with_remark(remark):
        return compute_shader(
            "OpReturn", tmp_path / "remark.spv",
            capabilities='%set = OpExtInstImport "OpenCL.DebugInfo.100"',
            declarations="%binary = OpTypeFunction %void %uint %uint",
            functions=f"%f = OpFunction %void None %binary | %a = OpFunctionParameter %uint{remark}"
                      " | %b = OpFunctionParameter %uint | %start = OpLabel | OpReturn"
                      " | OpFunctionEnd").read_bytes()
    assert read(with_remark(" | %no = OpExtInst %void %set DebugNoScope")) == read(with_remark(""))


def test_sparse_ids_change_nothing(read):
    def numbered(step):
        shader = spirv.Module()
        shader.new_id = iter(range(2 + step, MAX_ID_BOUND, step)).__next__
        shader.bound = MAX_ID_BOUND
        main, = shader.begin_function()
        shader.label()
        value = shader.constant(spirv.U32, 1)
        for _ in range(30):
            value = shader.op("IAdd", spirv.U32, value, value)
        shader.op("Return", None)
        shader.op("FunctionEnd", None)
        shader.entry_point(main)
        return shader.to_bytes()
    assert read(numbered(100_000)) == read(numbered(1))


def test_a_module_cut_off_anywhere_is_called_so(module, tmp_path):
    (tmp_path / "cut").mkdir()
    # The last two bytes are OpFunctionEnd's word count.
    for length in range(1, len(module) - 1):
        (tmp_path / "cut" / f"{length}.spv").write_bytes(module[:length])
    failures = compile_batch([tmp_path / "cut"], tmp_path / "out")
    assert len(failures) == len(module) - 2
    assert {path: text for path, text in failures.items() if "cut off" not in text} == {}


@pytest.mark.parametrize("nested", [growth.nested_selections, growth.nested_loops])
def test_nesting_is_taken_up_to_the_limit(read, nested):
    # The exit of the innermost loop is an if in the IR.
    deepest = MAX_NESTING - (nested is growth.nested_loops)
    assert "Return" in read(nested(deepest))
    assert "deeper than the limit of 1023" in read(nested(MAX_NESTING + 1), status=1)


@pytest.mark.parametrize("body, message", [
    ("OpBranch %a | %a = OpLabel | OpBranch %a", "not structured"),
    ("OpSwitch %x %a | %a = OpLabel | OpReturn", "no OpSelectionMerge"),
    ("OpBranch %u1", "no label of this function"),
    ("%a = OpLabel | OpReturn", "terminator missing"),
    ("%y = OpIAdd %uint %z %x | %z = OpIAdd %uint %x %x | OpReturn", "not defined before"),
    ("OpBranch %a | %a = OpLabel | OpLoopMerge %e %a None | OpBranch %b | %b = OpLabel"
     " | OpLoopMerge %d %c None | OpBranchConditional %low %e %c | %c = OpLabel | OpBranch %b"
     " | %d = OpLabel | OpBranch %a | %e = OpLabel | OpReturn", "leaves an inner loop"),
    ("OpSelectionMerge %m None | OpSwitch %x %m 1 %a 2 %b | %a = OpLabel | OpBranch %b"
     " | %b = OpLabel | OpBranch %a | %m = OpLabel | OpReturn", "in a circle"),
    ("OpSelectionMerge %m None | OpBranchConditional %low %a %m | %a = OpLabel | OpBranch %m"
     " | %m = OpLabel | %p = OpPhi %uint %u1 %a | OpReturn", "no value for the branch"),
])
def test_broken_control_flow_is_refused(read, body, message, tmp_path):
    assert message in read(compute_shader(body, tmp_path / "bad.spv").read_bytes(), status=1)


# A body, and the word that it leaves for invocation x. The buffer starts as all nines.
ODD_FLOW = {
    "both arms to one block": (
        "OpSelectionMerge %m None | OpBranchConditional %low %a %a | %a = OpLabel"
        " | OpStore %out %u1 | OpBranch %m | %m = OpLabel | OpReturn", lambda x: 1),
    "arms that meet ahead of the merge": (
        "OpSelectionMerge %m None | OpBranchConditional %low %a %b | %a = OpLabel | OpBranch %c"
        " | %b = OpLabel | OpBranch %c | %c = OpLabel | %p = OpPhi %uint %u1 %a %u2 %b"
        " | OpBranch %m | %m = OpLabel | OpStore %out %p | OpReturn", lambda x: 1 if x < 4 else 2),
    "arms that meet after an early exit": (
        "%one = OpIEqual %bool %x %u1 | OpSelectionMerge %m None | OpBranchConditional %low %a %c"
        " | %a = OpLabel | OpBranchConditional %one %m %c | %c = OpLabel"
        " | %q = OpPhi %uint %u2 %a %u3 %entry | OpBranch %m | %m = OpLabel"
        " | %p = OpPhi %uint %u7 %a %q %c | OpStore %out %p | OpReturn",
        lambda x: 7 if x == 1 else 2 if x < 4 else 3),
    "both arms to the merge": (
        "OpSelectionMerge %m None | OpBranchConditional %low %m %m | %m = OpLabel"
        " | %p = OpPhi %uint %x %entry | OpStore %out %p | OpReturn", lambda x: x),
    "a switch with only a default": (
        "OpSelectionMerge %m None | OpSwitch %x %a | %a = OpLabel | OpBranchConditional %low %m %b"
        " | %b = OpLabel | OpBranch %m | %m = OpLabel | %p = OpPhi %uint %u1 %a %u2 %b"
        " | OpStore %out %p | OpReturn", lambda x: 1 if x < 4 else 2),
    "a switch with every case at the merge": (
        "OpSelectionMerge %m None | OpSwitch %x %m 1 %m 2 %m | %m = OpLabel"
        " | %p = OpPhi %uint %u3 %entry | OpStore %out %p | OpReturn", lambda x: 3),
    "a conditional fall-through": (
        "OpSelectionMerge %m None | OpSwitch %x %m 3 %a 4 %a 5 %c | %a = OpLabel"
        " | OpBranchConditional %low %c %b | %b = OpLabel | OpBranch %m | %c = OpLabel"
        " | %q = OpPhi %uint %u1 %a %u2 %entry | OpBranch %m | %m = OpLabel"
        " | %p = OpPhi %uint %u0 %entry %u7 %b %q %c | OpStore %out %p | OpReturn",
        lambda x: {3: 1, 4: 7, 5: 2}.get(x, 0)),
    "a value of the only case that goes on": (
        "OpSelectionMerge %m None | OpSwitch %x %a 2 %b | %a = OpLabel | OpReturn | %b = OpLabel"
        " | %y = OpIAdd %uint %x %u3 | %to = OpAccessChain %word_pointer %buffer %u0 %x"
        " | OpBranch %m | %m = OpLabel | OpStore %to %y | OpReturn", lambda x: 5 if x == 2 else 9),
    "a loop that never repeats": (
        "OpBranch %h | %h = OpLabel | %p = OpPhi %uint %x %entry %u0 %c | OpLoopMerge %m %c None"
        " | OpBranch %m | %c = OpLabel | OpBranch %h | %m = OpLabel | OpStore %out %p | OpReturn",
        lambda x: x),
    "a loop that is left by returning": (
        "OpBranch %h | %h = OpLabel | %i = OpPhi %uint %x %entry %next %c | OpLoopMerge %m %c None"
        " | OpBranch %a | %a = OpLabel | %done = OpUGreaterThan %bool %i %u5"
        " | OpSelectionMerge %c2 None | OpBranchConditional %done %r %c2 | %r = OpLabel"
        " | OpStore %out %i | OpReturn | %c2 = OpLabel | OpBranch %c | %c = OpLabel"
        " | %next = OpIAdd %uint %i %u2 | OpBranch %h | %m = OpLabel | OpUnreachable",
        lambda x: 6 + x % 2),
    "a switch with an early break in a continue construct": (
        "OpBranch %h | %h = OpLabel | %i = OpPhi %uint %x %entry %next %j | OpLoopMerge %m %c None"
        " | OpBranch %c | %c = OpLabel | OpSelectionMerge %j None | OpSwitch %i %j 1 %a 5 %a"
        " | %a = OpLabel | OpBranchConditional %low %j %b | %b = OpLabel | OpBranch %j"
        " | %j = OpLabel | %step = OpPhi %uint %u1 %c %u7 %a %u9 %b | %next = OpIAdd %uint %i %step"
        " | %more = OpULessThan %bool %next %u5 | OpBranchConditional %more %h %m | %m = OpLabel"
        " | OpStore %out %next | OpReturn", lambda x: [8, 8, 5, 5, 5, 14, 7, 8][x]),
}


def test_odd_control_flow_runs_right(tmp_path):
    (tmp_path / "in").mkdir()
    for name, (body, _) in ODD_FLOW.items():
        compute_shader(body, tmp_path / "in" / f"{name}.spv")
    folders = {}
    for flags in ([], ["-O"], *(["--lower", lowering] for lowering in LOWERINGS)):
        folders[" ".join(flags)] = folder = tmp_path / "out" / "".join(["with", *flags])
        assert compile_batch([tmp_path / "in"], folder, *flags) == {}
    data = gpu.save_words(tmp_path / "nines", [9] * INVOCATIONS)
    runs = [(name, flags) for name in ODD_FLOW for flags in folders]
    outcomes = gpu.run_jobs(gpu.buffer_job(folders[flags] / f"{name}.spv", data)
                            for name, flags in runs)
    assert [run for run, outcome in zip(runs, outcomes)
            if outcome.words != list(map(ODD_FLOW[run[0]][1], range(INVOCATIONS)))] == []
    assert complaints(tmp_path) == {}
