"""--legalize on what glslang makes of HLSL. The goldens named legalize-* have DXC's patterns.

A shader of legal/ must become valid, and compute what its plain form does. One of refused/ must
fail with the message that its first line holds.
"""
import re

import pytest

from tests.golden.shorthand import expand
from tests.legalize.hlsl import HERE, legalized_by_spirv_opt, sources, translate
from tests.proof import gpu
from tests.proof.batch import compile_batch, complaints
from tests.proof.differential.compare import COMPARED, DIFFERENT, Comparison
from tests.support import ROOT, assemble, corpus, disassemble, program, run

LEGAL, REFUSED = (sorted((HERE / name).iterdir()) for name in ("legal", "refused"))
GOLDENS = [path for path in sorted((ROOT / "tests/golden").glob("legalize-*.golden"))
           if "\n; buffer: " in path.read_text()]


def hlsl(source, folder, *flags, **options):
    return translate(source, folder / f"{source.stem}.spv", *flags, **options)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Has the shaders of legal/ in input/, in debug/ with all debug information, and in plain/."""
    folder = tmp_path_factory.mktemp("legalize")
    for source in LEGAL:
        hlsl(source, folder / "input")
        hlsl(source, folder / "plain", "-DPLAIN")
        hlsl(source, folder / "debug", "-gV", target_env="vulkan1.3")
    return folder


def test_every_input_is_illegal_and_every_plain_form_legal(folder):
    assert set(complaints(folder / "input")) == {f"{source.stem}.spv" for source in LEGAL}
    assert complaints(folder / "plain") == {}


@pytest.mark.parametrize("options", ["", "-O", "-Os --strip", "--drop-unused --trim-capabilities",
                                     "-O --disable-pass inline,ssa,unroll", "--prepared"])
def test_outputs_are_valid(options, folder, tmp_path):
    for name in "input", "debug":
        assert compile_batch([folder / name], tmp_path / name, "--legalize", *options.split()) == {}
    assert len(list(tmp_path.glob("*/*.spv"))) == 2 * len(LEGAL)
    assert complaints(tmp_path) == {}


class AgainstReference(Comparison):
    """Runs a legal module, and in the place of its output what we make of an illegal one."""

    def __init__(self, folder, illegal_by_legal):
        super().__init__(folder, flags=["--legalize", "--drop-unused"])
        self.illegal_by_legal = illegal_by_legal

    def source_of(self, trial):
        return self.illegal_by_legal[trial.module]


def assert_same_results(illegal_by_legal, folder):
    """Returns how many could be compared."""
    trials = AgainstReference(folder, illegal_by_legal).judge(list(illegal_by_legal))
    assert [trial.module.name for trial in trials if trial.verdict == DIFFERENT] == []
    return sum(trial.verdict in COMPARED for trial in trials)


@pytest.mark.plain_build
def test_outputs_compute_what_the_plain_forms_do(folder, tmp_path):
    pairs = {folder / "plain" / module.name: module for module in (folder / "input").iterdir()}
    assert assert_same_results(pairs, tmp_path) == len(LEGAL)


@pytest.mark.plain_build
def test_whatever_spirv_opt_makes_valid_becomes_valid_and_computes_the_same(tmp_path):
    theirs = legalized_by_spirv_opt(sources(), tmp_path)
    assert compile_batch(theirs, tmp_path / "ours", "--legalize") == {}
    assert complaints(tmp_path / "ours") == {}
    # spirv-opt's floats are inexact, so an input that is valid is the better reference. It also
    # drops stores of undefined values.
    illegal = complaints(tmp_path / "translated")
    pairs = {output if module.name in illegal else module: module
             for module, output in theirs.items()
             if module.name not in illegal
             or "OpUndef" not in disassemble(tmp_path / "ours" / module.name)}
    compared = assert_same_results(pairs, tmp_path)
    print(f"{len(theirs)} are valid, and {compared} were run and compared")
    assert compared > len(theirs) / 3


@pytest.mark.parametrize("flags", ["--legalize-hlsl", "--before-hlsl-legalization -O"])
def test_shaderd_opt_legalizes(flags, folder, tmp_path):
    for module in (folder / "input").iterdir():
        run(program("shaderd-opt"), *flags.split(), module, "-o", tmp_path / module.name)
    assert len(list(tmp_path.iterdir())) == len(LEGAL) and complaints(tmp_path) == {}


def test_unused_bindings_stay_unless_asked(folder, tmp_path):
    def bindings(*options):
        assert compile_batch([folder / "input/static-variable.spv"], tmp_path, *options) == {}
        return sorted(re.findall(r"OpDecorate %(\w+) Binding",
                                 disassemble(tmp_path / "static-variable.spv")))

    assert bindings("--legalize") == ["_", "first", "many", "second", "smooth"]
    assert bindings("--legalize", "--drop-unused") == ["first", "second", "smooth"]


def test_only_the_loops_in_the_way_are_unrolled(folder, tmp_path):
    assert compile_batch([folder / "input"], tmp_path, "--legalize") == {}
    for name in "beside-a-dynamic-array", "array-argument":
        text = disassemble(tmp_path / f"{name}.spv")
        assert re.findall(r"OpLoopMerge \S+ \S+ (\w+)", text) == ["None"], name


@pytest.mark.plain_build
def test_the_budget_for_size_is_raised_but_not_lifted(tmp_path):
    def doubling_calls(levels):
        source = tmp_path / f"calls-{levels}.hlsl"
        source.write_text("\n".join([
            "Texture2D image; SamplerState smooth;",
            "float4 f0(Texture2D t, float2 uv) { return t.Sample(smooth, uv); }",
            *(f"float4 f{i + 1}(Texture2D t, float2 uv) {{ return f{i}(t, f{i}(t, uv).xy); }}"
              for i in range(levels)),
            f"float4 main(float2 uv : TEXCOORD) : SV_Target {{ return f{levels}(image, uv); }}"]))
        return hlsl(source, tmp_path / "input")

    large, endless = doubling_calls(13), doubling_calls(40)
    assert compile_batch([large], tmp_path / "optimized", "-O") == {}
    assert "OpFunctionCall" in disassemble(tmp_path / "optimized" / large.name)
    failures = compile_batch([large, endless], tmp_path / "legal", "--legalize")
    assert list(failures) == [str(endless)] and "must be inlined" in failures[str(endless)]
    assert disassemble(tmp_path / "legal" / large.name).count("OpImageSample") == 2 ** 13


@pytest.mark.parametrize("source", REFUSED, ids=lambda source: source.stem)
def test_a_refusal_names_the_variable_and_its_line(source, tmp_path):
    expected = source.name + source.read_text().splitlines()[0].removeprefix("// ")
    modules = [hlsl(source, tmp_path / flag, flag) for flag in ("-g", "-gV")]
    failures = compile_batch(modules, tmp_path, "--legalize")
    for module in modules:
        assert expected in failures[str(module)]


def test_a_refusal_without_debug_information_names_the_bindings(daemon, tmp_path):
    module = hlsl(HERE / "refused/chosen-by-if.hlsl", tmp_path, "-g0")
    done = daemon.ctl("compile", "--legalize", module, "-o", tmp_path / "out", status=1)
    assert "may be binding 1 of set 0 or binding 0 of set 0" in done.stderr
    assert not (tmp_path / "out").exists()


@pytest.mark.plain_build
def test_the_patterns_of_dxc_run(tmp_path):
    """A golden's `buffer` comment gives the first words of its buffer, which start as 0, 1, 2..."""
    data = gpu.save_words(tmp_path / "data", range(64))
    modules = [assemble(expand(path.read_text().partition("\n; expect\n")[0]),
                        tmp_path / f"{path.stem}.spv", "vulkan1.3") for path in GOLDENS]
    assert modules and compile_batch(modules, tmp_path / "legal", "--legalize") == {}
    outcomes = gpu.run_jobs([gpu.buffer_job(tmp_path / "legal" / module.name, data)
                             for module in modules], current=True)
    for path, outcome in zip(GOLDENS, outcomes):
        expected = [int(word) for word in re.search(r"; buffer: (.*)", path.read_text())[1].split()]
        assert outcome.words[:len(expected)] == expected, f"{path.stem} {outcome.failure}"


LIBRARY = """
OpCapability RayTracingKHR
OpCapability GroupNonUniform
{vulkan_model}
OpExtension "SPV_KHR_ray_tracing"
OpMemoryModel Logical {model}
OpEntryPoint MissKHR %miss "miss" %first %second %lanes
OpEntryPoint ClosestHitKHR %hit "hit" %first %second %lanes
OpName %first "first"
OpName %second "second"
OpName %lanes "lanes"
OpDecorate %lanes BuiltIn SubgroupSize
%void = OpTypeVoid
%signature = OpTypeFunction %void
%uint = OpTypeInt 32 0
%one = OpConstant %uint 1
%payload = OpTypePointer IncomingRayPayloadKHR %uint
%input = OpTypePointer Input %uint
%first = OpVariable %payload IncomingRayPayloadKHR
%second = OpVariable %payload IncomingRayPayloadKHR
%lanes = OpVariable %input Input
%miss = OpFunction %void None %signature
%a = OpLabel
OpStore %first %one
OpReturn
OpFunctionEnd
%hit = OpFunction %void None %signature
%b = OpLabel
%count = OpLoad %uint %lanes
OpStore %second %count
OpReturn
OpFunctionEnd
"""


@pytest.mark.parametrize("model, volatile", [("GLSL450", "OpDecorate %lanes Volatile"),
                                             ("Vulkan", "OpLoad %uint %lanes Volatile")])
def test_each_entry_point_of_a_library_lists_its_own(model, volatile, tmp_path):
    source = LIBRARY.format(model=model,
                            vulkan_model="OpCapability VulkanMemoryModel" * (model == "Vulkan"))
    module = assemble(source, tmp_path / "library.spv", "vulkan1.2")
    assert compile_batch([module], tmp_path / "legal", "--legalize") == {}
    assert list(complaints(tmp_path)) == [module.name]
    text = disassemble(tmp_path / "legal" / module.name)
    assert '"miss" %first\n' in text and '"hit" %second %lanes\n' in text
    assert volatile in text and text.count("Volatile") == 1


def test_no_valid_module_is_refused_or_spoiled(tmp_path):
    assert compile_batch(corpus(), tmp_path, "--legalize") == {}
    assert complaints(tmp_path) == {}
