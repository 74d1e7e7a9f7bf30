"""The units, and the daemon's side of systemd's protocols. No systemd needs to be running."""
import os
import re
import shutil
import signal
import socket
import subprocess
from types import SimpleNamespace

import pytest

from tests.support import ROOT, find_tool, glslang, peer_pid, program, run, wait_until
from tests.support.wire import Connection


def installed_units(scope, folder):
    for unit in (ROOT / "systemd" / scope).iterdir():
        text = unit.read_text().replace("/usr/bin/shaderd", str(program("shaderd")))
        (folder / unit.name).write_text(text)
    return folder / "shaderd.socket", folder / "shaderd.service"


@pytest.mark.plain_build
@pytest.mark.parametrize("scope", ["user", "system"])
def test_units_verify(scope, tmp_path):
    done = run(find_tool("systemd-analyze"), f"--{scope}", "--man=no", "verify",
               *installed_units(scope, tmp_path), env={"XDG_RUNTIME_DIR": tmp_path})
    assert "shaderd" not in done.stdout + done.stderr


@pytest.mark.plain_build
def test_the_system_unit_is_hardened(tmp_path):
    _, service = installed_units("system", tmp_path)
    report = run(find_tool("systemd-analyze"), "security", "--offline=true", service).stdout
    assert float(re.search(r"exposure level for shaderd.service: ([\d.]+)", report)[1]) <= 1.5


def system_calls_of(names):
    calls = {name for name in names if not name.startswith("@")}
    for group in set(names) - calls:
        listing = run(find_tool("systemd-analyze"), "syscall-filter", group).stdout
        calls |= system_calls_of(re.findall(r"^\s+([@\w-]+)$", listing, re.MULTILINE))
    return calls


def permitted_system_calls(scope):
    text = (ROOT / "systemd" / scope / "shaderd.service").read_text()
    permitted = set()
    for minus, names in re.findall(r"^SystemCallFilter=(~?)(.*)$", text, re.MULTILINE):
        calls = system_calls_of(names.split())
        permitted = permitted - calls if minus else permitted | calls
    return permitted


@pytest.fixture
def activate(sandbox):
    """activate(*wrapper) has systemd listen for a daemon, and collects its notifications."""
    processes = []

    def start(*wrapper, watchdog_us=60_000_000):
        log = open(sandbox / "log", "w")
        stream = os.fstat(log.fileno())
        variables = {"NOTIFY_SOCKET": sandbox / "notify", "WATCHDOG_USEC": watchdog_us,
                     "JOURNAL_STREAM": f"{stream.st_dev}:{stream.st_ino}",
                     "SHADERD_CACHE_DIR": sandbox / "cache", "SHADERD_CACHE_SIZE": "64K"}
        with log:
            processes.append(subprocess.Popen(
                [*wrapper, find_tool("systemd-socket-activate"), "--listen", sandbox / "socket",
                 *(f"--setenv={name}={value}" for name, value in variables.items()),
                 program("shaderd")], stderr=log, start_new_session=True))
        wait_until((sandbox / "socket").exists)
        return SimpleNamespace(socket=sandbox / "socket", process=processes[-1], notify=notify,
                               pid=wait_until(lambda: peer_pid(sandbox / "socket")))

    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as notify:
        notify.bind(str(sandbox / "notify"))
        notify.settimeout(30)
        yield start
    for process in processes:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()


def await_notification(service, pattern):
    wait_until(lambda: re.search(pattern, service.notify.recv(4096).decode()), pattern)


def test_activation_readiness_status_watchdog_and_journal_priorities(activate, sandbox):
    service = activate(watchdog_us=900_000)
    await_notification(service, "READY=1")
    with Connection(service) as client:
        assert client.compile("not SPIR-V").status == "INVALID_MODULE"
        for _ in range(2):
            await_notification(service, "WATCHDOG=1")
        await_notification(service, "STATUS=1 clients; 1 requests, 0 hits, 0 compiles, 1 errors")
    service.process.terminate()
    await_notification(service, "STOPPING=1")
    assert service.process.wait(30) == 0
    assert service.socket.exists(), "an inherited socket is systemd's to remove"
    assert f"\n<6>listening on {service.socket}" in (sandbox / "log").read_text()


@pytest.mark.plain_build
def test_the_filter_permits_every_system_call_that_the_daemon_makes(activate, sandbox, tmp_path):
    trace = tmp_path / "trace"
    service = activate(find_tool("strace"), "--follow-forks", "--output", trace)
    module = glslang(ROOT / "client/examples/demo/collatz.comp", tmp_path / "in.spv")
    variants = tmp_path / "variants"
    variants.write_text("".join(f"0={i}\n" for i in range(200)))
    for arguments in [
        ["compile", "-O", "--variants", variants, "--out-dir", tmp_path / "out", module],
        ["export", "--all", tmp_path / "pack"], ["clear"], ["import", tmp_path / "pack"],
        ["stats"],
    ]:
        run(program("shaderctl"), *arguments)
    shutil.rmtree(sandbox / "cache")
    run(program("shaderctl"), "compile", "-o", tmp_path / "again", module)
    await_notification(service, "clients")
    run(program("shaderctl"), "stop")
    assert service.process.wait(30) == 0

    daemons_part = trace.read_text().rsplit("execve(", 1)[1]
    made = set(re.findall(r"^\d+ +(\w+)\(", daemons_part, re.MULTILINE))
    assert {"accept4", "sendmsg", "mmap"} <= made
    for scope in ["user", "system"]:
        assert made - permitted_system_calls(scope) == set()
    assert not re.search(r"socket\(AF_(?!UNIX)", daemons_part)
