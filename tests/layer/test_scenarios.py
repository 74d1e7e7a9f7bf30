"""The layer between a fake loader and a fake driver, and what `shaderctl run` says of it."""
import os
import re
import signal
import subprocess
from pathlib import Path

import pytest

from tests.support import assemble, find_tool, program, run, wait_until
from tests.support.cache import numbered_modules

pytestmark = pytest.mark.threads


@pytest.fixture
def module(tmp_path):
    source = Path(__file__).with_name("every_stage.spvasm")
    return assemble(source, tmp_path / "module.spv", "vulkan1.2")


def scenario(module, name):
    return [program("tests/layer/scenarios"), program("libVkLayer_shaderd.so"), module, name]


@pytest.fixture
def play(daemon, module):
    """Runs one scenario of scenarios.c, and returns the closing line of `shaderctl run`."""
    def play(name, *flags, through=daemon, **options):
        done = through.ctl("run", *flags, *scenario(module, name), **options)
        assert "[  PASSED  ] 1 test(s)" in done.stderr and "FAILED" not in done.stderr
        return done.stderr.splitlines()[-1]
    return play


LEFT_ALONE = "left alone (given by identifier or as binaries)"


@pytest.mark.parametrize("name, summary", [
    ("compute", "2 compiled, 2 cached, 0 passed through"),
    ("inline_modules", "2 compiled, 0 cached, 0 passed through"),
    ("graphics_and_libraries", "3 compiled, 0 cached, 0 passed through"),
    ("ray_tracing", "2 compiled, 5 cached, 0 passed through"),
    ("shader_objects", f"1 compiled, 0 cached, 0 passed through, 1 {LEFT_ALONE}"),
    ("identifiers_and_binaries", f"0 compiled, 0 cached, 0 passed through, 2 {LEFT_ALONE}"),
    ("shared_handles", "1 compiled, 0 cached, 0 passed through"),
    ("debug_names", "1 compiled, 3 cached, 0 passed through"),
    ("keys_and_binaries", "0 compiled, 1 cached, 0 passed through"),
    ("threads", "0 compiled, 300 cached, 0 passed through"),
])
def test_the_driver_gets_what_shaderd_made(play, name, summary):
    assert play(name, "--strict") == summary


@pytest.mark.parametrize("flags, status", [((), 0), (("--strict",), 1)])
def test_a_refused_shader_is_passed_through_unless_strict(play, flags, status):
    assert play("one_bad_shader", *flags, status=status) == (
        "1 compiled, 0 cached, 1 passed through (1: refused by the compiler)")


def test_a_driver_that_fails_gets_the_originals(play):
    assert play("driver_objects") == (
        "0 compiled, 0 cached, 2 passed through (2: the driver failed the call)")


@pytest.mark.parametrize("flags, status", [((), 0), (("--strict",), 1)])
def test_a_deferred_call_that_fails_is_repeated_unless_strict(play, flags, status):
    assert play("deferred_failure", *flags, status=status) == (
        "0 compiled, 0 cached, 1 passed through (1: the driver failed the call)")


@pytest.mark.parametrize("flag", ["--no-start", "--no-daemon", "--strict"])
def test_without_a_daemon_the_shaders_are_the_same(play, daemon, flag):
    daemon.stop()
    assert play("no_answer", flag, env={"SHADERD_DAEMON": "/missing"}) == (
        "3 compiled, 0 cached, 0 passed through")


def test_with_a_hung_daemon_the_shaders_are_the_same(play, daemon):
    daemon.process.send_signal(signal.SIGSTOP)
    assert play("no_answer", "--strict", "--timeout", "0.05") == (
        "3 compiled, 0 cached, 0 passed through")


def test_a_pipeline_that_must_not_wait_does_not(play, daemon, script):
    # Unmapped, any other pipeline would wait for the stopped daemon until the test timed out.
    patiently = ["--strict", "--timeout", "1000", "env", "SHADERD_LAYER_CLIENT_FLAGS=2"]
    assert play("hasty", *patiently, env={"STOPPED_PID": daemon.pid}) == (
        "2 compiled, 0 cached, 0 passed through")
    other = script.start()
    assert play("hasty_with_another_build", *patiently, through=other,
                env={"STOPPED_PID": other.pid}) == "0 compiled, 0 cached, 0 passed through"


def test_strict_fails_if_the_layer_never_loads(daemon):
    assert "never loaded the Vulkan layer" in daemon.ctl("run", "--strict", "true", status=1).stderr
    assert "never loaded the Vulkan layer" in daemon.ctl("run", "true").stderr


@pytest.mark.plain_build
def test_counts_come_back_from_a_pid_namespace(play):
    apart = [find_tool("unshare"), "--map-root-user", "--pid", "--fork", "--mount-proc"]
    if run(*apart, "true", status=None).returncode:
        pytest.skip("this system allows no PID namespace")
    assert play("one_bad_shader", "--strict", *apart, status=1) == (
        "1 compiled, 0 cached, 1 passed through (1: refused by the compiler)")


def test_a_dump_has_commands_that_repeat_each_compile(play, daemon, module, tmp_path):
    folder = tmp_path / "it's a/dump"
    play("compute", "--dump", folder)
    play("graphics_and_libraries", "--dump", folder)
    (before,) = folder.glob("*.before.spv")
    assert before.read_bytes() == module.read_bytes()
    commands = list(folder.glob("*.sh"))
    assert len(commands) == 5
    for command in commands:
        daemon.run("sh", command, env={"PATH": f"{program('shaderctl').parent}:/bin"})
        assert (command.with_suffix(".again.spv").read_bytes() ==
                command.with_suffix(".after.spv").read_bytes())


def test_a_dump_has_commands_that_repeat_each_link(play, daemon, tmp_path):
    folder = tmp_path / "it's a/dump"
    play("graphics_and_libraries", "--link", "--dump", folder)
    commands = [path for path in folder.glob("*.sh") if "shaderctl link" in path.read_text()]
    assert commands
    for command in commands:
        daemon.run("sh", command, env={"PATH": f"{program('shaderctl').parent}:/bin"})
        assert (command.with_suffix(".after.spv").read_bytes() in
                [path.read_bytes() for path in command.with_suffix(".again").iterdir()])


def test_a_dump_that_cannot_be_written_fails_the_run(daemon, module, tmp_path):
    done = daemon.ctl("run", "--dump", tmp_path / "gone", "sh", "-c", 'rmdir "$0" && "$@"',
                      tmp_path / "gone", *scenario(module, "compute"), status=1)
    assert "gone: No such file or directory" in done.stderr


def test_a_skipped_shader_is_left_alone(play, daemon, tmp_path):
    assert play("compute", "--dump", tmp_path / "dump", "--skip", "0123abcd").endswith("0 skipped")
    (before,) = (tmp_path / "dump").glob("*.before.spv")
    for name in before.name[:16], before.name[:8].upper(), before:
        assert play("skipped", "--strict", "--skip", "0123abcd", "--skip", name) == (
            "0 compiled, 0 cached, 0 passed through, 2 skipped")
    for name in "", "abc", "sky.frag":
        daemon.ctl("run", "--skip", name, "true", status=2)


@pytest.mark.parametrize("flags", [(), ("--no-daemon",)])
def test_a_recording_holds_what_the_command_used_and_no_more(daemon, start_daemon, module,
                                                             tmp_path, flags):
    numbered_modules(tmp_path / "all", 3)
    warm, cold, another_projects = sorted((tmp_path / "all").glob("*.spv"))
    daemon.ctl("compile", warm, another_projects)
    (bad := tmp_path / "bad.spv").write_text("no shader")

    def command(*flags):
        script = f'"$@" & "$0" compile {" ".join(flags)} {warm} {cold} {bad}; wait; exit 5'
        return ["sh", "-c", script, program("shaderctl"), *scenario(module, "compute")]

    done = daemon.ctl("run", *flags, "--record", tmp_path / "game.pack", *command(*flags), status=5)
    assert "\n4 recorded\n" in done.stderr

    players = start_daemon()
    assert players.ctl("import", tmp_path / "game.pack").stderr == (
        "4 compiled, 0 cached, 0 failed\n")
    replay = players.ctl("run", *command(), status=5)
    assert re.findall(r"(\d+) compiled", replay.stderr) == ["0", "0"]


def test_a_recording_survives_an_interrupt_and_leaves_nothing_behind(daemon, module, tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    command = ["sh", "-c", f'"$@" && touch {tmp_path}/played && exec sleep 100', "-",
               *scenario(module, "compute")]
    with subprocess.Popen([program("shaderctl"), "run", "--record", tmp_path / "game.pack",
                           *command], stderr=subprocess.PIPE, text=True,
                          env={**os.environ, **daemon.env, "TMPDIR": str(scratch)}) as running:
        wait_until((tmp_path / "played").exists)
        running.terminate()
        assert "\n2 recorded\n" in running.stderr.read()
    assert list(scratch.iterdir()) == []
    assert daemon.ctl("import", tmp_path / "game.pack").stderr == "0 compiled, 2 cached, 0 failed\n"


def test_a_pack_that_cannot_be_written_is_refused_before_the_command_runs(daemon, tmp_path):
    for pack in tmp_path / "missing/game.pack", tmp_path:
        daemon.ctl("run", "--record", pack, "touch", tmp_path / "ran", status=1)
    assert not (tmp_path / "ran").exists()
