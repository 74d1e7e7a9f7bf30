"""No command loses a file, leaves half of one, or waits for a pipe past its timeout."""
import os
import resource
import signal
import subprocess

import pytest

from tests.support import BUILD, assemble, find_tool, program, run
from tests.support.cache import numbered_modules

WRITERS = {
    "compile -o": (["compile", "--emit", "spirv", "a/0.spv", "-o", "out/0.spv"], "out/0.spv"),
    "compile --out-dir": (["compile", "--emit", "spirv", "a", "--out-dir", "out"], "out/0.spv"),
    "pack": (["pack", "-o", "out/pack", "a"], "out/pack"),
    "unpack": (["unpack", "--out-dir", "out", "a/pack"], "out/0.spv"),
    "export": (["export", "--all", "out/pack"], "out/pack"),
}
each_writer = pytest.mark.parametrize("arguments, output", WRITERS.values(), ids=WRITERS)


@pytest.fixture
def ctl(daemon, tmp_path, monkeypatch):
    """Works in a folder that has two modules in a/, both in the cache, a/pack and an out/."""
    monkeypatch.chdir(tmp_path)
    numbered_modules(tmp_path / "a", 2)
    os.mkdir("out")
    daemon.ctl("compile", "a")
    daemon.ctl("pack", "-o", "a/pack", "a/0.spv")
    return daemon.ctl


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes()
            for path in folder.rglob("*") if path.is_file()}


def die_while_writing():
    """SIGXFSZ ends the process in the middle of a file, which Ctrl-C does only by chance."""
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))


@each_writer
@pytest.mark.parametrize("old", ["none", "file", "link"])
def test_a_signal_leaves_the_old_output_and_nothing_else(ctl, tmp_path, arguments, output, old):
    if old != "none":
        (tmp_path / "old").write_bytes(b"old")
        os.symlink("../old", output) if old == "link" else os.rename("old", output)
    before = contents(tmp_path)
    ctl(*arguments, preexec_fn=die_while_writing, status=-signal.SIGXFSZ)
    assert contents(tmp_path) == before
    ctl(*arguments)
    assert len((tmp_path / output).read_bytes()) > 100


@pytest.mark.plain_build
@pytest.mark.parametrize("fault", ["linkat:signal=INT", "linkat:error=ENOENT:signal=INT"],
                         ids=["nameless draft", "named draft"])
def test_ctrl_c_waits_while_a_draft_has_a_name(ctl, daemon, tmp_path, fault):
    (tmp_path / "out/x").write_bytes(b"old")
    daemon.run(find_tool("strace"), "-o", "/dev/null", "-e", f"inject={fault}",
               program("shaderctl"), "compile", "a/0.spv", "-o", "out/x", status=-signal.SIGINT)
    assert contents(tmp_path / "out") in ({"x": b"old"}, {"x": daemon.compile("a/0.spv")})


@pytest.mark.plain_build
def test_a_file_system_without_nameless_files(ctl, daemon, tmp_path):
    daemon.run(find_tool("strace"), "-o", "/dev/null", "-e", "inject=linkat:error=EPERM",
               program("shaderctl"), "compile", "a/0.spv", "-o", "out/x")
    assert contents(tmp_path / "out") == {"x": daemon.compile("a/0.spv")}


@each_writer
@pytest.mark.parametrize("exists", [False, True])
def test_a_link_stays_and_its_file_is_replaced(ctl, tmp_path, arguments, output, exists):
    os.symlink("../middle", output)
    os.symlink(tmp_path / "target", "middle")
    if exists:
        (tmp_path / "target").write_bytes(b"old")
        os.chmod("target", 0o640)
        os.link("target", "reader")
    ctl(*arguments)
    assert os.path.islink(output) and os.path.islink("middle") and os.stat("target").st_size > 100
    if exists:
        assert (tmp_path / "reader").read_bytes() == b"old"
        assert os.stat("target").st_mode & 0o777 == 0o640


def test_dev_stdout_is_written_to_and_not_replaced(ctl, daemon, tmp_path):
    (tmp_path / "log").write_bytes(b"before ")
    with open("log", "ab") as log:
        ctl("compile", "a/0.spv", "-o", "/dev/stdout", stdout=log)
    assert (tmp_path / "log").read_bytes() == b"before " + daemon.compile("a/0.spv")


@pytest.mark.parametrize("command", [
    "compile --emit spirv --out-dir b a b",
    "compile --emit spirv --out-dir b a/0.spv b/0.spv",
    "compile --emit spirv --out-dir new/../b b/0.spv",
    "compile --out-dir links b",
    "compile b/0.spv -o b/0.spv",
    "compile b/0.spv -o links/0.ir",
    "compile - -o b/0.spv",
    "compile --variants b/levels a/0.spv -o b/levels",
])
def test_no_output_replaces_an_input(ctl, tmp_path, command):
    os.mkdir("b"), os.mkdir("links")
    (tmp_path / "b/0.spv").write_bytes((tmp_path / "a/1.spv").read_bytes())
    (tmp_path / "b/levels").write_text("1=2\n")
    os.symlink("../b/0.spv", "links/0.ir")
    before = contents(tmp_path / "b")
    with open("b/0.spv") as standard_input:
        assert "would replace" in ctl(*command.split(), stdin=standard_input, status=1).stderr
    assert before.items() <= contents(tmp_path / "b").items()


def test_no_output_replaces_another_through_a_link(ctl, daemon, tmp_path):
    os.symlink("0.ir", "out/1.ir")
    assert "would replace that of a/0.spv" in ctl("compile", "a", "--out-dir", "out",
                                                  status=1).stderr
    assert (tmp_path / "out/0.ir").read_bytes() == daemon.compile("a/0.spv")


@pytest.mark.parametrize("command, status", [
    ("compile pipe", 1), ("compile --variants pipe a", 2), ("compile a/0.spv -o pipe", 1),
    ("show pipe", 1), ("import pipe", 1), ("list pipe", 1), ("pack -o x pipe", 1),
])
def test_a_pipe_with_no_other_end_times_out(ctl, command, status):
    os.mkfifo("pipe")
    assert "timed out" in ctl("--timeout", "0.05", *command.split(), status=status).stderr


def test_a_stalled_writer_times_out_and_a_late_one_is_read(ctl, daemon):
    os.mkfifo("pipe")
    with open("pipe", "r+b", buffering=0) as pipe:
        pipe.write(b"\x03\x02")
        assert "timed out" in ctl("compile", "--timeout", "0.05", "-", stdin=pipe, status=1).stderr
    with subprocess.Popen(["sh", "-c", "sleep 0.1; cat a/0.spv > pipe"]):
        assert daemon.compile("pipe") == daemon.compile("a/0.spv")


def test_help_that_cannot_be_printed_is_a_failure():
    programs = [path for path in BUILD.glob("shader*") if path.is_file() and not path.suffix
                and path.name != "shaderd-shaderc"]
    assert len(programs) >= 2
    commands = [[path, option] for path in programs for option in ("--help", "--version")]
    with open("/dev/full", "w") as full:
        for command in [*commands, [program("shaderctl"), "compile", "--help"]]:
            assert "No space left" in run(*command, stdout=full, status=1).stderr


HIDDEN = "\u061c\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069\u2028\U000e0041"


def test_no_name_reorders_or_hides_the_text_around_it(start_daemon, tmp_path):
    name = f"cloud{HIDDEN}z"
    module = assemble(f"""OpCapability Shader
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "{name}"
        OpExecutionMode %main LocalSize 1 1 1
        OpName %flag "{name}"
        %bool = OpTypeBool
        %true = OpConstantTrue %bool
        %void = OpTypeVoid
        %type = OpTypeFunction %void
        %main = OpFunction %void None %type
        %start = OpLabel
        %flag = OpLogicalNot %bool %true
        OpReturn
        OpFunctionEnd""", tmp_path / f"{name}.spv")
    daemon = start_daemon("--cache-dir", tmp_path / name)
    shown = [daemon.compile(module, "--emit", kind).decode() for kind in ("text", "dot", "reflect")]
    shown += [daemon.ctl("compile", "--entry", f"{name}2", module, status=1).stderr,
              daemon.ctl("stats").stdout, daemon.ctl("stats", "--json").stdout,
              run(program("shaderd"), "--socket", f"/dev/null/{name}", status=1).stderr]
    for text in shown:
        assert "cloud" in text and not set(text) & set(HIDDEN), text
