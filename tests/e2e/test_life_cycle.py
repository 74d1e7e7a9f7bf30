"""Daemons that lose their socket, share a cache folder, or are started by a client."""
import contextlib
import json
import os
import re
import resource
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.support import find_tool, peer_pid, program, run, wait_until
from tests.support.cache import numbered_modules


def is_running(pid):
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        return Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()[0] != "Z"
    return False


@pytest.fixture
def stats():
    """stats(socket, *wrapper) asks as a client that starts a daemon if it finds none."""
    pids = set()

    def ask(path, *wrapper, env=None, **options):
        done = run(*wrapper, program("shaderctl"), "stats", "--json",
                   env={"SHADERD_SOCKET": path, **(env or {})}, **options)
        counts = json.loads(done.stdout)
        pids.add(counts["pid"])
        return counts
    yield ask
    for pid in filter(is_running, pids):
        os.kill(pid, signal.SIGTERM)
        wait_until(lambda: not is_running(pid), "a daemon to exit")


@pytest.fixture
def compile_at(tmp_path):
    [module] = numbered_modules(tmp_path, 1)
    return lambda path, **env: run(program("shaderctl"), "compile", "--no-start", "-o", "/dev/null",
                                   module, env={"SHADERD_SOCKET": path, **env})


@contextlib.contextmanager
def socket_unit(path, cache_dir):
    """Like systemd, it binds the path whoever has it."""
    path.unlink(missing_ok=True)
    with subprocess.Popen([find_tool("systemd-socket-activate"), "--listen", path,
                           f"--setenv=SHADERD_CACHE_DIR={cache_dir}", program("shaderd")],
                          stderr=subprocess.DEVNULL) as unit:
        try:
            wait_until(lambda: peer_pid(path) == unit.pid, "the unit to listen")
            yield unit
        finally:
            unit.terminate()


@pytest.mark.parametrize("name", ["socket", "another"])
def test_a_started_daemon_gives_way_to_the_socket_unit(sandbox, stats, compile_at, name):
    first = stats(sandbox / name)["pid"]
    compile_at(sandbox / name)
    with socket_unit(sandbox / "socket", sandbox / "cache") as unit:
        counts = stats(sandbox / "socket")
        assert (counts["pid"], counts["entries"]) == (unit.pid, 1)
        wait_until(lambda: not is_running(first), "the first daemon to exit")
        assert stats(sandbox / "socket")["pid"] == stats(sandbox / name)["pid"] == unit.pid


def test_a_daemon_leaves_alone_a_socket_that_has_replaced_its_own(daemon):
    os.kill(daemon.pid, signal.SIGSTOP)
    daemon.socket.unlink()
    with socket.socket(socket.AF_UNIX) as successor:
        successor.bind(str(daemon.socket))
        successor.listen()
        os.kill(daemon.pid, signal.SIGCONT)
        assert daemon.wait() == 0
        assert peer_pid(daemon.socket) == os.getpid()


@pytest.mark.parametrize("remove", [os.unlink, lambda path: shutil.rmtree(path.parent)],
                         ids=["socket", "folder"])
def test_a_deleted_socket_is_made_again(daemon, remove):
    daemon.stop()
    daemon.socket = daemon.folder / "run/socket"
    daemon.arguments = ["--socket", daemon.socket]
    daemon.start()
    for _ in range(2):
        remove(daemon.socket)
        wait_until(lambda: peer_pid(daemon.socket) == daemon.pid, "the daemon to listen again")


def test_files_beside_the_socket_do_not_wake_the_daemon(daemon):
    def wakings():
        status = Path(f"/proc/{daemon.pid}/status").read_text()
        return int(re.search(r"^voluntary_ctxt_switches:\s+(\d+)", status, re.MULTILINE)[1])

    before = wakings()
    for _ in range(100):
        (daemon.socket.parent / "neighbour").write_text("busy")
        time.sleep(0.001)
    assert wakings() - before < 20


def test_a_started_daemon_whose_socket_is_deleted_exits(sandbox, stats, compile_at):
    path = sandbox / "run/socket"
    first = stats(path)["pid"]
    compile_at(path)
    shutil.rmtree(path.parent)
    wait_until(lambda: not is_running(first), "the daemon to exit")
    assert not path.parent.exists()
    assert stats(path)["entries"] == 1


def test_a_socket_that_vanishes_unnoticed_locks_nobody_out(sandbox, stats):
    path = sandbox / "user/run/socket"
    path.parent.mkdir(parents=True)
    first = stats(path)["pid"]
    (sandbox / "user").rename(sandbox / "unmounted")
    path.parent.mkdir(parents=True)
    assert stats(path)["pid"] == first == peer_pid(path)


def test_every_socket_on_one_cache_folder_reaches_the_daemon_that_has_it(
        daemon, sandbox, stats, compile_at):
    (sandbox / "link").symlink_to(daemon.cache_dir)
    paths = [sandbox / "second", sandbox / "third"]
    for path, folder in zip(paths, [daemon.cache_dir, sandbox / "link"]):
        assert stats(path, env={"SHADERD_CACHE_DIR": folder})["pid"] == daemon.pid
        compile_at(path)
    assert [daemon.stats()[name] for name in ("compiles", "hits")] == [1, 1]
    daemon.stop()
    assert not any(path.exists() for path in paths)
    assert stats(paths[0], env={"SHADERD_CACHE_DIR": daemon.cache_dir})["entries"] == 1


def test_a_second_daemon_in_the_foreground_serves_and_later_takes_the_folder(
        daemon, start_daemon, compile_at):
    second = start_daemon("--cache-dir", daemon.cache_dir)
    compile_at(second.socket)
    assert "another daemon has it" in second.log()
    assert "another daemon has it" in second.ctl("clear", status=1).stderr
    compile_at(second.socket)
    daemon.stop()
    wait_until(lambda: list(daemon.cache_dir.glob("*.seg")), "the second daemon to write")


LAUNCHER = """
import contextlib, ctypes, os, subprocess, sys
PR_SET_CHILD_SUBREAPER = 36
ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1)
subprocess.run(["sh", "-c", sys.argv[1]])
with contextlib.suppress(ChildProcessError):
    while os.wait():
        pass
"""


@pytest.mark.plain_build
def test_a_started_daemon_lasts_as_long_as_the_game_and_keeps_no_launcher_waiting(sandbox):
    ask = f"{program('shaderctl')} stats --json"
    game = f"{ask} >a; SHADERD_SOCKET=$PWD/other SHADERD_CACHE_DIR=$PWD/c {ask}; sleep 3; {ask} >b"
    run(sys.executable, "-c", LAUNCHER, game, cwd=sandbox, timeout=60)
    before, after = (json.loads((sandbox / name).read_text())["pid"] for name in "ab")
    assert before == after


def restrict(hard):
    def in_the_client():
        os.nice(10)
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
        os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096 if hard else resource.RLIM_INFINITY))
        os.umask(0o777)
    return in_the_client


def assert_unrestricted(pid):
    assert os.sched_getaffinity(pid) >= os.sched_getaffinity(0)
    assert os.sched_getscheduler(pid) == os.SCHED_OTHER
    assert resource.prlimit(pid, resource.RLIMIT_FSIZE)[0] == resource.RLIM_INFINITY


def test_a_started_daemon_sheds_what_its_starter_had(sandbox, stats):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as notify:
        notify.bind(str(sandbox / "notify"))
        counts = stats(sandbox / "socket", env={"NOTIFY_SOCKET": sandbox / "notify"},
                       preexec_fn=restrict(hard=False))
        with pytest.raises(BlockingIOError):
            notify.recv(100, socket.MSG_DONTWAIT)
    assert_unrestricted(counts["pid"])
    assert counts["workers"] >= len(os.sched_getaffinity(0))
    assert (sandbox / "cache").stat().st_mode & 0o777 == 0o700


def test_one_that_may_not_shed_it_gives_way_to_a_freer_client(sandbox, stats):
    path = sandbox / "socket"
    plain = [find_tool("setpriv"), "--bounding-set=-sys_nice,-sys_resource"] * (os.geteuid() == 0)
    first, same = (stats(path, *plain, preexec_fn=restrict(hard=True))["pid"] for _ in range(2))
    run(program("shaderctl"), "stats", "--no-start")
    assert first == same == peer_pid(path)

    second = stats(path, *plain)["pid"]
    assert second != first
    assert os.getpriority(os.PRIO_PROCESS, second) <= os.nice(0)
    assert_unrestricted(second)
    assert stats(path, *plain, preexec_fn=restrict(hard=True))["pid"] == second
