"""shaderctl with no daemon to be had, and the order of libshaderd's files."""
import graphlib
import signal

import pytest

from tests.support import BUILD, ROOT, find_tool, program, run, wait_until
from tests.support.cache import numbered_modules


@pytest.fixture
def shaders(tmp_path):
    numbered_modules(tmp_path / "shaders", 40)
    return tmp_path / "shaders"


def outputs(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("emit", ["ir", "spirv", "reflect"])
def test_no_daemon_needs_no_socket_cache_or_home(daemon, shaders, tmp_path, sandbox, emit):
    command = ["compile", "-O", "--emit", emit, shaders, "--out-dir"]
    daemon.ctl(*command, tmp_path / "wanted")
    done = run(program("shaderctl"), *command, tmp_path / "got", "--no-daemon", env={"HOME": None})
    assert done.stderr == "40 compiled, 0 cached, 0 failed\n"
    assert outputs(tmp_path / "got") == outputs(tmp_path / "wanted")
    assert list(sandbox.iterdir()) == []

    daemon.ctl(*command, tmp_path / "again", "--no-daemon", "--no-start")
    assert daemon.stats()["requests"] == 40


@pytest.mark.parametrize("count", [1, 40])
@pytest.mark.parametrize("trouble, words", [
    ({"SHADERD_DAEMON": "/missing"}, "/missing cannot be run"),
    ({"SHADERD_JOBS": "many"}, "the daemon did not start"),
])
def test_a_daemon_that_cannot_start_costs_one_line(shaders, tmp_path, count, trouble, words):
    inputs = sorted(shaders.iterdir())[:count]
    done = run(program("shaderctl"), "compile", *inputs, "--out-dir", tmp_path / "out", env=trouble)
    notice, summary = done.stderr.splitlines()
    assert words in notice and summary == f"{count} compiled, 0 cached, 0 failed"
    assert len(outputs(tmp_path / "out")) == count


@pytest.mark.parametrize("count", [1, 40])
def test_a_hung_daemon_costs_one_line(daemon, shaders, count):
    daemon.process.send_signal(signal.SIGSTOP)
    inputs = sorted(shaders.iterdir())[:count]
    notice, summary = daemon.ctl("compile", "--timeout", "0.2", *inputs).stderr.splitlines()
    assert "does not answer" in notice and summary == f"{count} compiled, 0 cached, 0 failed"
    daemon.process.send_signal(signal.SIGCONT)
    wait_until(lambda: daemon.stats()["entries"] == count)


@pytest.mark.plain_build
@pytest.mark.parametrize("folder", ["client/lib", "client/layer"])
def test_no_files_call_each_other_in_a_circle(folder):
    def symbols(source, kind):
        listing = run(find_tool("nm"), "-gP", kind, BUILD / "obj" / folder / f"{source.stem}.o")
        return {line.split()[0] for line in listing.stdout.splitlines()}

    sources = list((ROOT / folder).glob("*.c"))
    home = {name: source.name for source in sources for name in symbols(source, "--defined-only")}
    calls = {source.name: {home[name] for name in symbols(source, "--undefined-only") & set(home)}
             for source in sources}
    assert any(calls.values())
    graphlib.TopologicalSorter(calls).prepare()
