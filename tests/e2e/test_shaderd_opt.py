"""shaderd-opt, beside the spirv-opt that it stands in for."""
import os
import re
import resource
import signal

import pytest

from tests.proof import gpu
from tests.proof.batch import complaints
from tests.support import ROOT, disassemble, find_tool, glslang, program, run
from tests.support.manual import run_examples

# Word i of `data` starts as i.
SHADER = """#version 450
#extension GL_EXT_debug_printf : require
layout(constant_id = 0) const bool scales = true;
layout(constant_id = 1) const int step = 3;
layout(constant_id = 2) const float unused_spec = 1.5;
layout(binding = 0) buffer Data { int words[]; } data;
layout(binding = 1) uniform Scale { int factor; } scale;
layout(binding = 2) uniform sampler2D unused_binding;
layout(push_constant) uniform Pushed { int bias; } unused_push;
struct Pair { int low, high; };

int find(int wanted)
{
    for (int i = 0; i < 8; i++)
        if (data.words[i] == wanted)
            return i * step;
    return -1;
}

void main()
{
    Pair pair = Pair(find(2), find(100));
    uvec3 unused = gl_GlobalInvocationID;
    if (scales) {
        pair.low *= scale.factor;
        debugPrintfEXT("%d", pair.low);
    }
    data.words[0] = pair.low;
    data.words[1] = pair.high + step;
}
"""
FIXED = ["--set-spec-const-default-value", "0:false 1:5", "--freeze-spec-const"]

# As their sources register them, without repeats.
RECIPES = {
    "filament": "wrap-opkill eliminate-dead-branches merge-return inline-entry-points-exhaustive "
                "eliminate-dead-code-aggressive private-to-local eliminate-local-single-block "
                "eliminate-local-single-store scalar-replacement convert-local-access-chains "
                "eliminate-local-multi-store ccp redundancy-elimination combine-access-chains "
                "simplify-instructions vector-dce eliminate-dead-inserts if-conversion "
                "copy-propagate-arrays reduce-load-size merge-blocks eliminate-dead-functions "
                "loop-unroll cfg-cleanup canonicalize-ids",
    "slang": "wrap-opkill eliminate-dead-branches merge-return inline-entry-points-exhaustive "
             "eliminate-dead-functions eliminate-dead-code-aggressive private-to-local "
             "scalar-replacement=100 ccp simplify-instructions convert-local-access-chains "
             "eliminate-local-single-block vector-dce ssa-rewrite eliminate-dead-members "
             "compact-ids",
    "dxc": "legalize-hlsl descriptor-composite-scalar-replacement reduce-load-size=1.1 compact-ids "
           "spread-volatile-semantics fix-func-call-param trim-capabilities remove-duplicates "
           "flatten-decorations local-redundancy-elimination",
    "shaderc": "legalize-hlsl strip-debug compact-ids skip-block-layout relax-logical-pointer "
               "before-hlsl-legalization",
    "rust-gpu": "eliminate-dead-const strip-debug",
}


def opt(*arguments, **options):
    return run(program("shaderd-opt"), *arguments, **options)


@pytest.fixture(scope="module")
def shader(tmp_path_factory):
    return glslang(SHADER, tmp_path_factory.mktemp("opt") / "shader.spv", target_env="vulkan1.2")


@pytest.fixture
def text_after(shader, tmp_path):
    def text(*flags, tool=None):
        run(tool or program("shaderd-opt"), *flags, shader, "-o", tmp_path / "out.spv")
        assert complaints(tmp_path) == {}
        return disassemble(tmp_path / "out.spv")
    return text


def kept(text):
    """The global variables and specialization constants, by name."""
    return set(re.findall(r"%([a-z]\w+) = Op(?:SpecConstant|Variable \S+ (?!Function))", text))


@pytest.mark.parametrize("flags", [
    [], ["-O"], ["-Os"], ["--legalize-hlsl"], ["-O", "--preserve-bindings"],
    ["-O", "--preserve-interface"], ["-O", "--preserve-spec-constants"], [*FIXED, "-O"],
    [*FIXED, "--preserve-bindings", "-O"], ["--eliminate-dead-code-aggressive"],
    ["--eliminate-dead-const"], ["--eliminate-dead-variables"],
    ["--inline-entry-points-exhaustive", "--ssa-rewrite"]], ids=" ".join)
def test_it_keeps_what_spirv_opt_keeps(flags, text_after):
    theirs = text_after(*flags, tool=find_tool("spirv-opt", current=True))
    assert kept(text_after(*flags)) == kept(theirs)


@pytest.mark.parametrize("flag, gone, stays", [
    ("--inline-entry-points-exhaustive", "OpFunctionCall", "OpVariable %_ptr_Function_int"),
    ("--scalar-replacement=0", "OpVariable %_ptr_Function_Pair", "OpFunctionCall"),
    ("--merge-return", r"OpReturnValue[\s\S]*OpReturnValue", "OpFunctionCall"),
    ("--strip-debug", "OpName", "DebugPrintf"),
    ("--strip-nonsemantic", "NonSemantic|non_semantic", "OpName"),
    ("--freeze-spec-const", "OpSpecConstant", "OpBranchConditional %scales"),
    ("--set-spec-const-default-value=1:0x10", "OpSpecConstant %int 3", "OpSpecConstant %int 16")])
def test_a_single_pass_does_its_job_and_not_the_others(flag, gone, stays, text_after):
    before, after = text_after(), text_after(flag)
    assert re.search(gone, before) and not re.search(gone, after) and re.search(stays, after)


@pytest.mark.plain_build
def test_the_recipes_of_its_users_keep_the_results(shader, tmp_path):
    recipes = [[f"--{name}" for name in recipe.split()] for recipe in RECIPES.values()]
    outputs = [tmp_path / f"{index}.spv" for index in range(len(recipes) + 2)]
    for flags, output in zip([*recipes, ["-O"], ["-Os"]], outputs):
        opt(*FIXED, "--eliminate-dead-branches", "--eliminate-dead-code-aggressive", *flags, shader,
            "-o", output)
    assert complaints(tmp_path) == {}
    data = gpu.save_words(tmp_path / "data", range(8))
    outcomes = gpu.run_jobs(gpu.buffer_job(output, data) for output in outputs)
    assert [outcome.words[:3] for outcome in outcomes] == [[10, 4, 2]] * len(outputs)


def test_order_matters_where_one_flag_undoes_another(text_after):
    assert "%step = OpConstant %int 3" in text_after(FIXED[2], *FIXED[:2])
    assert text_after("--canonicalize-ids", "--compact-ids") == text_after()
    assert text_after("--compact-ids", "--canonicalize-ids") != text_after()


def test_every_flag_of_spirv_opt_is_in_the_manual_and_does_as_it_says(shader, tmp_path):
    rows = re.findall(r"^\| (`-.*?) \| (.*) \|$", (ROOT / "docs/shaderd-opt.md").read_text(), re.M)
    manual = {flag: effect for flags, effect in rows for flag in re.findall(r"--[\w-]+", flags)}
    theirs = run(find_tool("spirv-opt", current=True), "--help").stdout
    assert set(re.findall(r"^  (--[\w-]+)", theirs, re.M)) <= set(manual)
    refused = [flag for flag, effect in manual.items() if effect.startswith("Refused")]
    assert set(re.findall(r"--[\w-]+", opt("--help").stdout)) == set(manual) - set(refused)
    for flag in refused:
        done = opt("-O", f"{flag}=1", shader, "-o", tmp_path / "out", status=1)
        assert f"{flag} is not supported" in done.stderr
    assert os.listdir(tmp_path) == []


def test_a_file_of_flags_as_people_save_it(text_after, tmp_path):
    config = tmp_path / "passes.txt"
    config.write_bytes(b"\xef\xbb\xbf# Ours.\r\n\r\n  --freeze-spec-const\t-O # --print-all\r\n"
                       b"--set-spec-const-default-value 1:5 \r\n--strip-debug")
    assert text_after(f"-Oconfig={config}") == text_after("--freeze-spec-const", "-O",
                                                          "--strip-debug")
    config.write_text("-O", encoding="utf-16")
    assert "UTF-16" in opt(f"-Oconfig={config}", status=1).stderr
    config.write_text(f"-Oconfig={config}")
    assert "may not be used inside" in opt(f"-Oconfig={config}", status=1).stderr


@pytest.mark.parametrize("arguments, message", [
    ("-O IN", "-o is required"),
    ("IN -o", "-o needs a value"),
    ("IN IN -o OUT", "more than one input"),
    ("absent -o OUT", "absent: No such file"),
    (". -o OUT", "Is a directory"),
    ("IN -o absent/OUT", "absent/OUT: No such file"),
    ("IN -o /dev/full", "No space left"),
    ("-o OUT", "standard input: "),
    ("-O3 IN -o OUT", "-O3 is no flag"),
    ("--strip-deb IN -o OUT", "--strip-deb is no flag"),
    ("--ccp=1 IN -o OUT", "--ccp=1 is no flag"),
    ("--scalar-replacement=many IN -o OUT", "takes a number"),
    ("--max-id-bound=100 IN -o OUT", "at least 4194303"),
    ("--target-env=vulkan9 IN -o OUT", '"vulkan9" is no version'),
    ("--target-env=vulkan1.1 IN -o OUT", "it is SPIR-V 1.5, and vulkan1.1 takes at most 1.3"),
    ("--set-spec-const-default-value step:1 IN -o OUT", "not of the form ID:VALUE"),
    ("--set-spec-const-default-value 1:1.5 IN -o OUT", "1.5")])
def test_a_failure_is_one_line_and_leaves_the_output_alone(arguments, message, shader, tmp_path):
    (tmp_path / "OUT").write_text("old")
    words = [shader if word == "IN" else word for word in arguments.split()]
    done = opt(*words, cwd=tmp_path, status=1)
    assert message in done.stderr and done.stderr.count("\n") == 1
    assert os.listdir(tmp_path) == ["OUT"] and (tmp_path / "OUT").read_text() == "old"


def fill_the_disk():
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))


def check_files(tool, shader, folder):
    """Pipes, a file in place, a link, and a write that fails halfway."""
    expected = opt("-O", shader, "-o", "-", text=False).stdout
    assert run(tool, "-O", "-o", "-", input=shader.read_bytes(), text=False).stdout == expected
    folder.mkdir()
    module, link = folder / "module.spv", folder / "link.spv"
    module.write_bytes(shader.read_bytes())
    link.symlink_to(module.name)
    run(tool, "-O", module, "-o", module, status=1, preexec_fn=fill_the_disk)
    assert module.read_bytes() == shader.read_bytes() and len(os.listdir(folder)) == 2
    run(tool, link, "-o", link, "-O")
    assert module.read_bytes() == expected and link.is_symlink()
    run(tool, module, "-o", "/dev/null")


def test_files_are_written_whole(shader, tmp_path):
    check_files(program("shaderd-opt"), shader, tmp_path / "files")


@pytest.mark.plain_build
def test_the_portable_way_to_write_files(shader, tmp_path):
    run(find_tool("cc"), f"-I{ROOT}", f"-I{ROOT}/include", '-DSHADERD_RELEASE=""',
        *(ROOT / "client/opt").glob("*.c"), ROOT / "base/message.c",
        program("libshaderd-compiler.a"), "-lm", "-o", tmp_path / "portable")
    check_files(tmp_path / "portable", shader, tmp_path / "files")


def test_bash_completion():
    script = 'source "$0"; _shaderd_complete_opt "$1" --strip-; echo "${COMPREPLY[*]}"'
    done = run("bash", "-c", script, ROOT / "packaging/completion.bash", program("shaderd-opt"))
    assert done.stdout.split() == ["--strip-debug", "--strip-nonsemantic", "--strip-reflect"]


@pytest.mark.parametrize("page", ["shaderd-opt.md", "trimming.md"])
def test_the_manual(page, tmp_path):
    run_examples(tmp_path, page)
    assert len(os.listdir(tmp_path / "build")) > 1 and complaints(tmp_path / "build") == {}
