"""The layer between a fake loader and a fake driver, and what `shaderctl run` says of it."""
import signal
from pathlib import Path

import pytest

from tests.support import assemble, program

pytestmark = pytest.mark.threads


@pytest.fixture
def play(daemon, tmp_path):
    """Runs one scenario of scenarios.c, and returns the closing line of `shaderctl run`."""
    source = Path(__file__).with_name("every_stage.spvasm")
    module = assemble(source, tmp_path / "module.spv", "vulkan1.2")

    def run(name, *flags, status=0):
        done = daemon.ctl("run", *flags, program("tests/layer/scenarios"),
                          program("libVkLayer_shaderd.so"), module, name, status=status)
        assert "[  PASSED  ] 1 test(s)" in done.stderr and "FAILED" not in done.stderr
        return done.stderr.splitlines()[-1]
    return run


LEFT_ALONE = "left alone (given by identifier or as binaries)"


@pytest.mark.parametrize("name, summary", [
    ("compute", "2 compiled, 2 cached, 0 passed through"),
    ("inline_modules", "2 compiled, 0 cached, 0 passed through"),
    ("graphics_and_libraries", "3 compiled, 0 cached, 0 passed through"),
    ("ray_tracing", "2 compiled, 5 cached, 0 passed through"),
    ("shader_objects", f"1 compiled, 0 cached, 0 passed through, 1 {LEFT_ALONE}"),
    ("identifiers_and_binaries", f"0 compiled, 0 cached, 0 passed through, 2 {LEFT_ALONE}"),
    ("shared_handles", "1 compiled, 0 cached, 0 passed through"),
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


def test_without_a_daemon_the_shaders_are_the_same(play, daemon):
    daemon.stop()
    assert play("no_answer", "--no-start") == "3 compiled, 0 cached, 0 passed through"


def test_with_a_hung_daemon_the_shaders_are_the_same(play, daemon):
    daemon.process.send_signal(signal.SIGSTOP)
    assert play("no_answer", "--timeout", "0.1") == "3 compiled, 0 cached, 0 passed through"
