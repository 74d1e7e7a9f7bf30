"""The daemon as a process: its flags, its socket, and how it starts and ends."""
import os
import signal
import stat

import pytest

from tests.support import peer_pid, program, run, wait_until
from tests.support.wire import PLAIN_OPTIONS, Connection, stats


def shaderd(*arguments, status, **options):
    return run(program("shaderd"), *arguments, status=status, **options)


def test_help_and_version():
    assert "--idle-exit" in shaderd("--help", status=0).stdout
    assert "compiler" in shaderd("--version", status=0).stdout


@pytest.mark.parametrize("flag, values", [
    ("--cache-size", ["", "big", "-1G", "1X", "1e9", "0x100000", "63K", "257G", "1GG", "1.2.3G"]),
    ("--jobs", ["0", "-1", "1.5", "257", "two", "2x"]),
    ("--idle-exit", ["-1", "soon", "5s", "nan"]),
    ("--socket", [""]),
])
def test_bad_values_are_named(flag, values):
    for value in values:
        assert value in shaderd(flag, value, status=2).stderr


@pytest.mark.parametrize("text, size", [
    ("65536", 65536), ("2m", 2 << 20), ("1.5G", 3 << 29), ("3 MiB", 3 << 20), ("100kb", 102400)])
def test_sizes(start_daemon, text, size):
    assert stats(start_daemon("--cache-size", text))["capacity_bytes"] == size


def test_flags_override_the_environment(start_daemon):
    counts = stats(start_daemon("--jobs", 3, env={"SHADERD_JOBS": "5", "SHADERD_CACHE_SIZE": "1M"}))
    assert (counts["workers"], counts["capacity_bytes"]) == (3, 1 << 20)


def test_only_the_owner_can_open_the_socket_whatever_the_umask(start_daemon):
    daemon = start_daemon(umask=0)
    assert stat.S_IMODE(daemon.socket.stat().st_mode) == 0o600
    daemon.stop()
    assert sorted(path.name for path in daemon.folder.iterdir()) == ["cache", "log"]


def test_default_paths_follow_xdg(sandbox):
    environment = {"SHADERD_SOCKET": None, "SHADERD_CACHE_DIR": None, "XDG_RUNTIME_DIR": sandbox,
                   "XDG_CACHE_HOME": "relative/so/ignored", "HOME": sandbox / "home"}
    log = shaderd("--idle-exit", "0.01", env=environment, status=0).stderr
    assert f"on {sandbox}/shaderd/socket, with the cache in {sandbox}/home/.cache/shaderd" in log
    assert stat.S_IMODE((sandbox / "shaderd").stat().st_mode) == 0o700

    (sandbox / "shaderd").chmod(0o777)
    assert "only this user" in shaderd(env=environment, status=1).stderr


def test_a_socket_path_is_neither_cut_nor_taken_from_another_file(sandbox):
    assert "at most 107" in shaderd("--socket", sandbox / ("x" * 120), status=1).stderr
    precious = sandbox / "precious\033[2J"
    precious.write_text("data")
    assert "precious?[2J exists and is not" in shaderd("--socket", precious, status=1).stderr
    assert precious.read_text() == "data"


def test_a_second_daemon_is_refused_and_the_first_goes_on(daemon):
    same_socket = shaderd("--socket", daemon.socket, status=1).stderr
    assert f"already listening on {daemon.socket}" in same_socket
    assert stats(daemon)["pid"] == daemon.pid


def test_a_killed_daemons_socket_is_replaced(daemon):
    daemon.kill()
    assert daemon.socket.exists()
    assert stats(daemon.start())["pid"] == daemon.pid


def test_it_exits_when_idle_but_not_while_a_client_is_connected(script):
    daemon = script.start("--idle-exit", "0.4")
    with Connection(daemon) as client:
        with pytest.raises(TimeoutError):
            client.settimeout(0.6)
            client.has_ended()
    assert daemon.wait() == 0 and "idle" in daemon.log()


@pytest.mark.threads
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_lets_accepted_work_finish(script, number):
    daemon = script.start("--jobs", 1)
    with Connection(daemon) as client, Connection(daemon) as idle:
        gate = script.occupy(client)
        client.submit("queued")
        client.stats()
        os.kill(daemon.pid, number)
        assert idle.has_ended() and peer_pid(daemon.socket) is None
        script.open(gate)
        assert [client.receive().payload for _ in range(2)] == [
            gate.encode() + PLAIN_OPTIONS, b"queued" + PLAIN_OPTIONS]
        assert client.has_ended()
    assert daemon.wait() == 0
    assert stats(daemon.start())["entries"] == 2


@pytest.mark.threads
def test_a_long_compile_cannot_hold_up_the_exit(script):
    daemon = script.start(patient=False)
    with Connection(daemon) as client:
        gate = script.occupy(client)
        daemon.stop()
        assert client.has_ended()
    assert script.trace() == [gate, "stopped"]


def test_a_client_that_does_not_read_cannot_hold_up_the_exit(script):
    daemon = script.start()
    with Connection(daemon) as stalled:
        stalled.submit("grow 3000000")
        wait_until(script.trace)
        daemon.stop()
    assert "dropping a stalled client" in daemon.log()


def test_after_a_stop_request_the_connection_lasts_as_long_as_the_daemon(script):
    daemon = script.start()
    with Connection(daemon) as worker, Connection(daemon) as stopper:
        gate = script.occupy(worker)
        assert stopper.ask(stop={}).status == "OK"
        script.open(gate)
        assert stopper.has_ended()
        assert list(daemon.cache_dir.glob("*.toc"))
    assert daemon.wait() == 0
