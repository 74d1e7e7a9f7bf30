"""The processes that hold libshaderc: their sandbox, their failures and their identity."""
import ctypes
import errno
import os
import resource
import shutil
import signal
import sys
from pathlib import Path

import pytest

from tests.e2e.test_systemd import permitted_system_calls
from tests.support import BUILD, make, program, run, wait_until
from tests.support.glsl import (CRASHING, EMPTY, ENDLESS, GREEDY, bundle, helpers_of, is_alive,
                                needs_shaderc, processor_ticks, split, storing, write_tree)
from tests.support.wire import Connection, frame

pytestmark = needs_shaderc


def compute(text):
    return bundle(name="a.comp", files=[{"text": text.encode()}], settings={"stage": 0x20})


def start_endless(daemon, client, **fields):
    """Returns the request's id and its helper, once that is at work."""
    assert client.compile(compute(EMPTY)).status == "OK"
    [helper] = helpers_of(daemon.pid)
    before = processor_ticks(helper)
    request = client.submit(compute(ENDLESS), **fields)
    wait_until(lambda: processor_ticks(helper) > before + 1, "the helper to start on it")
    return request, helper


@pytest.mark.threads
def test_a_helper_starts_on_first_need_and_stays(daemon):
    with Connection(daemon) as client:
        client.compile("no GLSL")
        assert helpers_of(daemon.pid) == []
        client.compile(compute(EMPTY))
        [helper] = helpers_of(daemon.pid)
        for n in range(5):
            assert client.compile(compute(storing(f"{n}u"))).status == "OK"
        assert helpers_of(daemon.pid) == [helper]

        for n in range(40):
            client.submit(compute(storing(f"{n}u + 100u")))
        assert {client.receive().status for _ in range(40)} == {"OK"}
    helpers = helpers_of(daemon.pid)
    daemon.stop()
    assert not any(map(is_alive, helpers))


def test_a_result_does_not_depend_on_what_the_helper_compiled_before(daemon):
    """glslang folds these constants from memory that it has not written."""
    stores = "".join(f"halves[{i}] = float16_t(0);\n" for i in range(50))
    shader = ("#version 450\n#extension GL_EXT_shader_16bit_storage : require\n"
              f"layout(binding = 0) buffer B {{ float16_t halves[]; }};\nvoid main() {{{stores}}}")
    modules = set()
    with Connection(daemon) as client:
        for n in range(5):
            names = "".join(f"const uint {letter * 900} = 1u;\n" for letter in "abcdefgh"[:n + 3])
            client.compile(compute(storing(f"{n}u", names)))
            reply = client.compile(compute(shader + " " * n), options={"emit": "EMIT_SPIRV"})
            modules.add(split(reply.payload)[0])
    assert len(modules) == 1 and b"" not in modules


def test_a_helper_holds_nothing_but_its_channel(start_daemon, tmp_path):
    with open(tmp_path / "private", "w") as private:
        daemon = start_daemon(pass_fds=[private.fileno()], env={"SECRET": "1"})
    with Connection(daemon) as client:
        client.compile(compute(EMPTY))
    process = Path(f"/proc/{helpers_of(daemon.pid)[0]}")
    held = {path.name: os.readlink(path).split(":")[0] for path in (process / "fd").iterdir()}
    assert held == {"0": "socket", "1": "/dev/null", "2": "/dev/null"}
    assert b"SECRET" not in (process / "environ").read_bytes()
    assert "NoNewPrivs:\t1\nSeccomp:\t2\n" in (process / "status").read_text()


def test_the_sandbox_denies_files_sockets_and_processes():
    assert run(program("tests/sandbox_probe")).stdout.split() == [
        "open", "create", "stat", "socket", "fork", "exec", "signal", "code", "memory"]


@pytest.mark.plain_build
@pytest.mark.parametrize("scope", ["user", "system"])
def test_it_works_under_the_filter_of_the_systemd_unit(start_daemon, scope):
    allow, deny = 0x7fff0000, 0x00050000 | errno.EPERM
    seccomp = ctypes.CDLL("libseccomp.so.2")
    seccomp.seccomp_init.restype = ctypes.c_void_p
    rules = ctypes.c_void_p(seccomp.seccomp_init(deny))
    for name in permitted_system_calls(scope):
        number = seccomp.seccomp_syscall_resolve_name(name.encode())
        seccomp.seccomp_rule_add(rules, allow, number, 0)
    daemon = start_daemon(preexec_fn=lambda: seccomp.seccomp_load(rules))
    with Connection(daemon) as client:
        assert client.compile(compute(EMPTY)).status == "OK"
    filters = [int(Path(f"/proc/{pid}/status").read_text().split("Seccomp_filters:")[1].split()[0])
               for pid in [os.getpid(), daemon.pid, *helpers_of(daemon.pid)]]
    assert filters == [filters[0], filters[0] + 1, filters[0] + 2]


@pytest.mark.parametrize("text, status, complaint", [
    (CRASHING, "CRASHED", "the GLSL front end crashed on this shader (Segmentation fault)"),
    (GREEDY, "LIMIT_EXCEEDED", "the GLSL front end ran out of memory on this shader"),
], ids=["crash", "memory"])
def test_a_failure_costs_one_request(daemon, text, status, complaint):
    with Connection(daemon) as client:
        client.compile(compute(EMPTY))
        # The real limit would take the test seconds to fill.
        resource.prlimit(helpers_of(daemon.pid)[0], resource.RLIMIT_AS, (200 << 20, 200 << 20))
        reply = client.compile(compute(text))
        assert reply.status == status and complaint in reply.response.message
        assert client.compile(compute(storing("1u"))).status == "OK"
    assert daemon.stats()["entries"] == 2


def test_a_helper_that_died_while_idle_costs_none(daemon):
    with Connection(daemon) as client:
        client.compile(compute(EMPTY))
        [helper] = helpers_of(daemon.pid)
        os.kill(helper, signal.SIGKILL)
        wait_until(lambda: not is_alive(helper))
        assert client.compile(compute(storing("1u"))).status == "OK"


@pytest.mark.threads
@pytest.mark.parametrize("ending", ["cancel", "hang up", "death of the daemon"])
def test_an_endless_compile_ends_with_its_request(daemon, ending):
    with Connection(daemon) as client:
        request, helper = start_endless(daemon, client)
        if ending == "cancel":
            client.sendall(frame(id=request, cancel={}))
            assert client.receive().status == "CANCELLED"
            wait_until(lambda: not is_alive(helper), "the helper to end")
            assert client.compile(compute(storing("1u"))).status == "OK"
        elif ending == "death of the daemon":
            daemon.kill()
    wait_until(lambda: not is_alive(helper), "the helper to end")


@pytest.mark.parametrize("flags", [[], ["--no-daemon"]])
def test_a_deadline_ends_an_endless_compile(daemon, tmp_path, flags):
    source = write_tree(tmp_path, {"a.comp": ENDLESS}) / "a.comp"
    done = daemon.ctl("compile", *flags, "--timeout", "0.3", source, status=1)
    assert "deadline" in done.stderr
    wait_until(lambda: helpers_of(daemon.pid) == [], "the helper to end")


def stand_in(path, identity, output):
    """A front end that has this identity, and gives this text for any source."""
    path.write_text(f"""#!{sys.executable} -S
import os, struct
def send(data):
    os.write(0, struct.pack("=IHH", len(data), 0, 0) + data)
send(struct.pack("=Q", {identity}))
report = b"\\x08\\x01\\x31" + struct.pack("<Q", {identity})
while os.read(0, 1 << 16):
    send({output!r} + report + struct.pack("<I", len(report)))
""")
    path.chmod(0o755)


def test_another_front_end_misses_and_leaves_modules_cached(start_daemon, tmp_path):
    helper, plain = tmp_path / "helper", {"options": {"emit": "EMIT_SPIRV"}}
    shutil.copy(program("shaderd-shaderc"), helper)
    daemon = start_daemon(env={"SHADERD_SHADERC": str(helper)})
    with Connection(daemon) as client:
        module = split(client.compile(compute(EMPTY), **plain).payload)[0]
        assert client.compile(module).status == "OK"

    helper.unlink()
    stand_in(helper, 1, b"one")
    with Connection(daemon.restart()) as client:
        assert client.compile(compute(EMPTY), **plain).payload.startswith(b"one")
        client.compile(module)
        assert (client.stats()["compiles"], client.stats()["hits"]) == (1, 1)

        # An upgrade under a running daemon: its first result must not be kept under the old key.
        stand_in(helper, 3, b"three")
        [old] = helpers_of(daemon.pid, "helper")
        os.kill(old, signal.SIGKILL)
        wait_until(lambda: not is_alive(old))
        for text in [EMPTY + " ", EMPTY]:
            assert client.compile(compute(text), **plain).payload.startswith(b"three")

    stand_in(helper, 1, b"one")
    with Connection(daemon.restart()) as client:
        assert client.compile(compute(EMPTY + " "), **plain).payload.startswith(b"one")


@pytest.mark.plain_build
def test_a_build_without_shaderc_refuses_sources_by_name(start_daemon, tmp_path):
    plan = make("--dry-run", "--always-make", "SHADERC=no", f"BUILD={tmp_path}/build").stdout
    assert f"-o {tmp_path}/build/shaderd-glslc " in plan and "daemon/glsl/helper" not in plan

    (tmp_path / "deep/bin").mkdir(parents=True)
    daemon = start_daemon(executable=shutil.copy(BUILD / "shaderd", tmp_path / "deep/bin"))
    done = daemon.ctl("compile", write_tree(tmp_path, {"a.comp": EMPTY}) / "a.comp", status=1)
    assert "GLSL needs shaderc" in done.stderr
