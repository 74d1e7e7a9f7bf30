"""shaderctl as people use it: its arguments, the files it finds and writes, and what it says."""
import json
import os
import pty
import re
import signal
import subprocess

import pytest

from tests.support import BUILD, ROOT, assemble, glslang, program, run, wait_until

BUILD_ON_PATH = {"PATH": f"{BUILD}:{os.environ['PATH']}"}
SHADER = """#version 450
layout(constant_id = 0) const int count = 1;
layout(constant_id = 1) const bool fancy = false;
layout(constant_id = 2) const float scale = 1.0;
layout(binding = 0) buffer Data { float data[]; };
void main() { data[count] = fancy ? scale : 2.0; }
"""


@pytest.fixture(scope="module")
def code(tmp_path_factory):
    return glslang(SHADER, tmp_path_factory.mktemp("shader") / "shader.spv").read_bytes()


@pytest.fixture
def put(code, tmp_path, monkeypatch):
    """Works in an empty folder. put(NAME, ...) writes the shader there, or `content`."""
    monkeypatch.chdir(tmp_path)

    def write(*names, content=code):
        for name in names:
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(content)
    write("a.spv")
    return write


@pytest.fixture
def ctl(shared_daemon, put):
    return shared_daemon.ctl


def shaderctl(*arguments, **options):
    return run(program("shaderctl"), *arguments, **options)


def files_below(folder):
    return {str(path.relative_to(folder)): path.read_bytes()
            for path in folder.rglob("*") if path.is_file()}


def failures(done):
    return int(re.fullmatch(r"\d+ compiled, \d+ cached, (\d+) failed",
                            done.stderr.splitlines()[-1])[1])


def test_a_miss_and_then_a_hit(daemon, put, code, tmp_path):
    assert daemon.ctl("compile", "a.spv", "-o", "a.ir").stderr == "1 compiled, 0 cached, 0 failed\n"
    piped = daemon.ctl("compile", "-", input=code, text=False)
    assert piped.stderr == b"0 compiled, 1 cached, 0 failed\n"
    assert piped.stdout == (tmp_path / "a.ir").read_bytes()
    assert daemon.ctl("compile", "-q", "a.spv").stderr == ""


@pytest.mark.parametrize("emit, extension", [
    ("ir", "ir"), ("text", "txt"), ("dot", "dot"), ("SPIRV", "spv"), ("reflect", "json")])
def test_out_dir_keeps_names_and_sets_the_extension(ctl, put, tmp_path, emit, extension):
    put("in/x.spv", "in/deep/er/sky.vert.SPV", "in/sky.frag", "in/.git/lfs/y", "in/._x.spv")
    put("in/sky.glsl", "in/LICENSE", content=b"not a shader")
    ctl("compile", "--emit", emit, "--out-dir", "out/", "in/", "./a.spv")
    one = ctl("compile", "--emit", emit, "a.spv", text=False).stdout
    assert files_below(tmp_path / "out") == {
        f"{stem}.{extension}": one for stem in ("x", "deep/er/sky.vert", "sky.frag", "a")}


def test_more_files_than_are_in_flight_at_once(daemon, put, code, tmp_path):
    for number in range(600):
        put(f"in/{number}.spv", content=code[:8] + (number % 7).to_bytes(4, "little") + code[12:])
    assert daemon.ctl("compile", "in", "--out-dir", "out").stderr == (
        "7 compiled, 593 cached, 0 failed\n")
    assert len(files_below(tmp_path / "out")) == 600


def test_a_failed_input_does_not_stop_the_others(ctl, put, tmp_path):
    put("z.spv")
    put("bad.spv", content=b"#version 450\nvoid main() {}\n")
    (tmp_path / "empty").mkdir()
    with open("huge.spv", "wb") as huge:
        huge.truncate(2**40)
    done = ctl("compile", "--out-dir", "out", "a.spv", "gone.spv", "bad.spv", "empty", "huge.spv",
               "z.spv", status=1)
    lines = done.stderr.splitlines()
    assert lines[0] == "shaderctl: gone.spv: No such file or directory"
    assert lines[1].startswith("shaderctl: bad.spv: ") and "GLSL" in lines[1]
    assert lines[2] == "shaderctl: empty: the folder holds no SPIR-V files"
    assert lines[3] == "shaderctl: huge.spv: the module is over the limit of 64 MiB"
    assert failures(done) == 4 and sorted(files_below(tmp_path / "out")) == ["a.ir", "z.ir"]


def test_an_endless_input_is_refused(ctl):
    assert "over the limit" in ctl("compile", "/dev/zero", status=1).stderr


def test_no_output_replaces_an_input_or_another_output(ctl, put, code, tmp_path):
    put("other/a.spv")
    clash = ctl("compile", "--out-dir", "out", "a.spv", "other/a.spv", status=1)
    assert "other/a.spv: its output would have the same name as that of a.spv" in clash.stderr
    in_place = ctl("compile", "--emit", "spirv", "-O", "--out-dir", ".", "a.spv", status=1)
    assert "would replace it" in in_place.stderr and (tmp_path / "a.spv").read_bytes() == code


def test_an_out_dir_inside_the_input_is_not_compiled_again(ctl, tmp_path):
    for _ in range(2):
        ctl("compile", "--emit", "spirv", "--out-dir", "out", ".")
    assert list(files_below(tmp_path / "out")) == ["a.spv"]


def test_links_are_followed_but_not_in_circles(ctl, put, tmp_path):
    put("in/x.spv")
    os.symlink(".", "in/loop")
    os.symlink("../a.spv", "in/linked.spv")
    ctl("compile", "in", "--out-dir", "out")
    assert sorted(files_below(tmp_path / "out")) == ["linked.ir", "x.ir"]


def test_an_old_output_is_replaced_only_by_a_good_one(ctl, put, tmp_path):
    output = tmp_path / "out.ir"
    put("out.ir", "bad.spv", content=b"old" * 9999)
    ctl("compile", "bad.spv", "-o", output, status=1)
    assert output.read_bytes() == b"old" * 9999
    for _ in range(2):
        os.utime(output, (0, 0))
        ctl("compile", "a.spv", "-o", output)
        assert output.read_bytes() == ctl("compile", "a.spv", text=False).stdout
        assert output.stat().st_mtime > 0
    assert sorted(os.listdir()) == ["a.spv", "bad.spv", "out.ir"]


def test_a_failed_write_is_a_failure(ctl):
    assert "No space left" in ctl("compile", "a.spv", "-o", "/dev/full", status=1).stderr
    with open("/dev/full", "w") as full:
        assert "No space left" in ctl("stats", stdout=full, status=1).stderr


def test_names_cannot_command_the_terminal(ctl):
    done = ctl("compile", "\x1b[2J\n\u009bé".encode() + b"\xff.spv", status=1)
    assert done.stderr.startswith("shaderctl: ?[2J???é?.spv: ")


def on_terminal(ctl, *arguments):
    screen, terminal = pty.openpty()
    ctl(*arguments, stdout=terminal, stderr=terminal, env={"TERM": "xterm"})
    os.close(terminal)
    with open(screen, "rb", buffering=0) as shown:
        text = ""
        while "failed" not in text:
            text += shown.read(4096).decode()
    return text


def test_a_terminal_gets_a_progress_bar_and_no_binary(ctl, put):
    put("b.spv")
    assert re.fullmatch(r"(\r\[[#-]+\] \d/2)+\r\x1b\[K\d compiled, \d cached, 0 failed\s*",
                        on_terminal(ctl, "compile", "."))
    assert on_terminal(ctl, "compile", "a.spv").startswith("shaderctl: the result is binary")
    assert "\r" not in ctl("compile", ".", text=False).stderr.decode()


@pytest.mark.parametrize("arguments, message", [
    ("", "Commands:"),
    ("build", 'no command "build"'),
    ("compile", "name a file"),
    ("compile --frobnicate a.spv", "--frobnicate"),
    ("compile --emit glsl a.spv", "choose from ir, text, dot, spirv, reflect"),
    ("compile --lower switch,goto a.spv", 'no lowering "goto"'),
    ("compile --disable-pass= a.spv", "choose from inline, "),
    ("compile --entry main:pixel a.spv", 'no stage "pixel"'),
    ("compile --spec 1 a.spv", "expected ID_OR_NAME=VALUE"),
    ("compile --spec 1= a.spv", 'one value after "1="'),
    ("compile --spec 4294967296=1 a.spv", "not a constant's id"),
    ("compile --spec=-1=1 a.spv", "not a constant's id"),
    ("compile --variants absent a.spv", "absent: No such file"),
    ("compile --timeout soon a.spv", "takes seconds"),
    ("compile -o x a.spv a.spv", "--out-dir for several"),
    ("compile -o x --out-dir y a.spv", "either -o or --out-dir"),
    ("show", "name one FILE.ir"),
    ("export a b", "name one PACK"),
    ("export game.pack", "give --all for that. For one program's shaders, use `shaderctl run"),
    ("stop now", "Too many arguments"),
    ("run", "name the command"),
])
def test_bad_usage(put, sandbox, arguments, message):
    assert message in shaderctl(*arguments.split(), status=2).stderr
    assert not (sandbox / "socket").exists()


@pytest.mark.parametrize("command", [
    "compile a.spv", "compile a.spv a.spv", "stats", "clear", "stop", "export --all p",
    "run --strict id"
])
def test_no_daemon(put, command):
    done = shaderctl("--no-start", *command.split(), status=3)
    assert len(done.stderr.splitlines()) == 1 and done.stdout == ""


def test_the_first_command_starts_a_daemon_and_stop_ends_it(put, sandbox):
    shaderctl("compile", "a.spv")
    stats = json.loads(shaderctl("stats", "--json", "--socket", sandbox / "socket",
                                 env={"SHADERD_SOCKET": sandbox / "unused"}).stdout)
    assert [stats[name] for name in ("requests", "hits", "compiles", "errors", "remote_hits",
                                     "entries")] == [1, 0, 1, 0, 0, 1] and stats["bytes"] > 0
    shaderctl("compile", "a.spv")
    assert "hit rate      50.0% (1 of 2 requests" in shaderctl("stats").stdout
    shaderctl("stop")
    shaderctl("stop", status=3)


def test_clear_export_and_import(daemon, put):
    daemon.ctl("compile", "a.spv")
    daemon.ctl("compile", "-O", "a.spv")
    assert daemon.ctl("export", "--all", "game.pack").stderr == "2 exported\n"
    daemon.ctl("clear")
    assert daemon.ctl("compile", "a.spv").stderr == "1 compiled, 0 cached, 0 failed\n"
    assert daemon.ctl("import", "game.pack").stderr == "1 compiled, 1 cached, 0 failed\n"
    daemon.ctl("import", "a.spv", status=1)


def test_show_needs_no_daemon_and_checks_its_file(ctl, put, tmp_path):
    ctl("compile", "a.spv", "-o", "a.ir")
    assert shaderctl("--no-start", "show", "a.ir").stdout == (
        ctl("compile", "--emit", "text", "a.spv").stdout)
    put("cut.ir", content=(tmp_path / "a.ir").read_bytes()[:-40])
    assert shaderctl("show", "cut.ir", status=1).stdout == ""
    assert "--emit text" in shaderctl("show", "a.spv", status=1).stderr


def test_entry_takes_a_stage_and_names_with_colons(ctl, tmp_path):
    text = (ROOT / "tests/layer/every_stage.spvasm").read_text().replace('"main"', '"sky::main"')
    assemble(text, tmp_path / "all.spv", "vulkan1.2")
    for stage in ("fragment", "FRAG"):
        shown = ctl("compile", "--emit", "text", "--entry", f"sky::main:{stage}", "all.spv").stdout
        assert "Fragment" in shown and "Vertex" not in shown
    assert "sky::main" in ctl("compile", "--entry", "sea::main", "all.spv", status=1).stderr


def test_each_option_makes_a_request_of_its_own(daemon, put):
    for flags in ("", "-O", "--strip", "--freeze-specs", "--lower phis", "--lower switch,continue",
                  "-O --disable-pass fold", "-O --disable-pass fold,ssa", "--entry main"):
        assert daemon.ctl("compile", *flags.split(), "a.spv").stderr.startswith("1 compiled"), flags


PLAIN_VARIANTS = "0=3 1=true\n0=-4 scale=0.5\n"


@pytest.mark.parametrize("saved", [
    PLAIN_VARIANTS.encode(),
    PLAIN_VARIANTS.replace("\n", "\r").encode(),
    PLAIN_VARIANTS.replace("\n", "\r\n").encode("utf-8-sig"),
    PLAIN_VARIANTS.replace("\n", "\r\n").encode("utf-16"),
    ("\ufeff" + PLAIN_VARIANTS).encode("utf-16-be"),
    b"# low\n\n  0 = 3 ,\t1 = TRUE  // on\n;;\n0=-4; scale=0.5;",
    b'"0=3","1=True",\r\n"0=-4",,"scale=0.5"\r\n\x1a',
    "0=3\u00a01=\u201ctrue\u201d\ncount=-4 2=0.5\n".encode(),
], ids=["plain", "cr", "notepad", "powershell", "big-endian", "typed", "csv", "pasted"])
def test_variants_as_people_save_them(ctl, put, tmp_path, saved):
    put("variants", content=saved)
    common = ["compile", "--emit", "spirv", "--spec", "2=8", "a.spv"]
    ctl(*common, "--variants", "variants", "--out-dir", "out")
    first, second = (ctl(*common, "--spec", line, text=False).stdout
                     for line in PLAIN_VARIANTS.splitlines())
    assert first != second and files_below(tmp_path / "out") == {"a.1.spv": first,
                                                                 "a.2.spv": second}


@pytest.mark.parametrize("saved, status, message", [
    (b"0=1\r\n\r\n2=0,5\r\n", 2, 'variants:3: expected ID_OR_NAME=VALUE at "5"; write numbers'),
    (b"0= 1=true", 2, 'variants:1: expected one value after "0="'),
    (b"# nothing\n", 2, "no variants"),
    (b"0\0=\0001\0", 2, "not a text file"),
    (b"0=1\n\n0=many\n", 1, "a.spv with variants:3: "),
])
def test_a_mistake_in_variants_names_its_line(ctl, put, saved, status, message):
    put("variants", content=saved)
    assert message in ctl("compile", "--variants", "variants", "a.spv", status=status).stderr


def test_run_passes_on_arguments_and_the_exit_status(ctl):
    done = ctl("run", "sh", "-c", 'echo "$@"; exit 7', "sh", "--strict", "a b", status=7)
    assert done.stdout == "--strict a b\n"
    assert done.stderr.endswith("0 compiled, 0 cached, 0 passed through\n")
    assert "No such file" in ctl("run", "--", "no-such-program", status=127).stderr


def test_run_passes_on_a_signal(shared_daemon, put, tmp_path):
    command = [program("shaderctl"), "run", "sh", "-c", "touch ready; exec sleep 60"]
    with subprocess.Popen(command, env={**os.environ, **shared_daemon.env},
                          stderr=subprocess.PIPE) as process:
        wait_until((tmp_path / "ready").exists)
        process.terminate()
        assert process.wait(30) == 128 + signal.SIGTERM


@pytest.mark.parametrize("line, offers", [
    ("shaderctl st", "stats stop"),
    ("shaderctl compile --f", "--freeze-specs"),
    ("shaderctl --socket x stats --j", "--json"),
    ("shaderctl compile --emit = s", "spirv"),
    ("shaderctl compile --lower switch,p", "switch,phis"),
    ("shaderctl compile --disable-pass ssa,de", "ssa,dead-code"),
    ("shaderctl compile a", ""),
    ("shaderd --cache-s", "--cache-size"),
])
def test_bash_completion(line, offers):
    script = ('. "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); '
              '_shaderd_complete "$1" "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[@]}"')
    done = run("bash", "-c", script, ROOT / "packaging/completion.bash", *line.split(),
               env=BUILD_ON_PATH)
    assert done.stdout.strip() == offers
