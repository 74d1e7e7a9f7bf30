"""Clients that misbehave, and a daemon that runs short: each costs a bounded amount."""
import contextlib
import resource
import select
import struct

import pytest

from tests.support import wait_until
from tests.support.wire import (PLAIN_OPTIONS, Connection, anonymous_memory, descriptor_count,
                                frame, schema, stats)

MB = 1 << 20


def send_until_blocked(connection, frames):
    """Returns how many frames went wholly before the daemon stopped reading."""
    connection.setblocking(False)
    try:
        for count, data in enumerate(frames):
            while data:
                if not select.select([], [connection], [], 0.2)[1]:
                    return count
                data = data[connection.send(data):]
        pytest.fail("the daemon read everything")
    finally:
        connection.settimeout(30)


@pytest.mark.plain_build
def test_a_client_that_stops_reading_stops_being_served(script):
    daemon = script.start("--jobs", 2, "--cache-size", "1M")
    with Connection(daemon) as stalled, Connection(daemon) as other:
        frames = (frame(b"grow 500000\n%d" % i, id=i + 1, compile={}) for i in range(50_000))
        # In one write, since a socket holds few small ones, and the daemon may stop reading early.
        stalled.sendall(b"".join(next(frames) for _ in range(200)))
        count = 200 + send_until_blocked(stalled, frames)
        assert other.compile("unaffected").status == "OK"
        assert anonymous_memory(daemon) < 64 * MB < count * 500_000

        for _ in range(200):
            assert stalled.receive().payload == bytes(500_000)
    wait_until(lambda: stats(daemon)["queued"] == 0)


@pytest.mark.plain_build
@pytest.mark.parametrize("size, most", [(10, 1024), (MB, 65)])
def test_a_flood_meets_back_pressure_and_then_gets_every_answer(script, size, most):
    daemon = script.start("--jobs", 1, "--cache-size", "1M")
    with Connection(daemon) as flood:
        gate = script.occupy(flood)
        count = send_until_blocked(flood, (frame((b"%d\n" % i).ljust(size), id=i + 2, compile={})
                                           for i in range(200_000_000 // max(size, 4000))))
        assert stats(daemon)["queued"] <= most
        assert anonymous_memory(daemon) < 80 * MB
        script.open(gate)
        assert {flood.receive()[:2] for _ in range(count + 1)} == {
            (i + 1, "OK") for i in range(count + 1)}


def test_clients_that_claim_memory_and_stall_are_dropped_when_it_is_needed(script):
    daemon = script.start()
    with contextlib.ExitStack() as stack:
        stallers = [stack.enter_context(Connection(daemon)) for _ in range(4)]
        for staller in stallers:
            staller.sendall(struct.pack("<II", 2, 64 * MB - 2) + b"\x08\x01x")
        client = stack.enter_context(Connection(daemon))
        assert client.compile("small").status == "OK"
        assert "stalled" not in daemon.log()

        large = b"large\n".ljust(MB)
        assert client.compile(large).payload == large + PLAIN_OPTIONS
        assert "dropping a stalled client" in daemon.log()


def test_clients_that_die_mid_request_leave_nothing_behind(script):
    daemon = script.start()
    with Connection(daemon) as observer:
        before = descriptor_count(daemon)
        whole = frame(b"x" * 100_000, id=1, compile={"handle": 1})
        for cut in [1, 8, 12, 5000, 99_999]:
            with Connection(daemon) as client:
                client.sendall(frame(id=9, map={}) + whole[:cut])
        wait_until(lambda: observer.stats()["connections"] == 1)
        assert descriptor_count(daemon) == before
        assert observer.stats()["requests"] == 0


def test_past_its_descriptors_the_daemon_turns_clients_away(script):
    daemon = script.start(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64)))
    with contextlib.ExitStack() as stack:
        first = stack.enter_context(Connection(daemon))
        wait_until(lambda: first.stats()["connections"] == 1)
        crowd = [stack.enter_context(Connection(daemon, greet=False)) for _ in range(80)]
        assert crowd[-1].receive()[:2] == (0, "BUSY")
        assert first.compile("still served").status == "OK"
    wait_until(lambda: descriptor_count(daemon) < 32)
    assert stats(daemon)["compiles"] == 1


@pytest.mark.plain_build
def test_with_no_descriptor_left_new_clients_wait_and_old_ones_are_served(script):
    daemon = script.start()
    with Connection(daemon) as first:
        limits = resource.prlimit(daemon.pid, resource.RLIMIT_NOFILE)
        resource.prlimit(daemon.pid, resource.RLIMIT_NOFILE, (3, limits[1]))
        with Connection(daemon, greet=False) as second:
            second.request(hello={"version": 1})
            assert first.compile("served").status == "OK"
            assert first.ask(map={}).status == "BUSY"
            resource.prlimit(daemon.pid, resource.RLIMIT_NOFILE, limits)
            assert second.receive().status == "OK"


@pytest.mark.plain_build
def test_running_out_of_memory_fails_the_request_alone(script):
    daemon = script.start("--jobs", 1)
    with Connection(daemon) as client:
        client.compile("warm up")
        pages = int(open(f"/proc/{daemon.pid}/statm").read().split()[0])
        limit = pages * resource.getpagesize() + 30 * MB
        resource.prlimit(daemon.pid, resource.RLIMIT_AS, (limit, limit))
        for module in [b"x\n".ljust(40 * MB), f"grow {40 * MB}", f"grow {20 * MB}"]:
            assert client.compile(module).status == "OUT_OF_MEMORY"
        assert client.compile("small").payload == b"small" + PLAIN_OPTIONS


@pytest.mark.plain_build
def test_an_idle_daemon_gives_its_memory_back(script):
    daemon = script.start("--jobs", 2)
    with Connection(daemon) as client:
        for i in range(40):
            client.submit(f"grow {i * 50_000}")
        assert all(client.receive().status == "OK" for _ in range(40))
        wait_until(lambda: anonymous_memory(daemon) < 3 * MB, "memory to shrink")


@pytest.mark.parametrize("killer", ["crash", "abort", "overflow"])
def test_a_module_that_crashes_the_daemon_twice_is_refused(script, killer):
    daemon = script.start("--jobs", 2)
    bystander = script.gate()
    for crashes in range(2):
        with Connection(daemon) as client:
            client.submit(bystander)
            wait_until(lambda: script.trace().count(bystander) > crashes)
            client.submit(killer)
            assert client.has_ended()
        assert daemon.wait() != 0
        daemon.start()

    with Connection(daemon) as client:
        reply = client.compile(killer, options={"emit": "EMIT_SPIRV"})
        assert reply.status == "CRASHED" and "crashed the compiler" in reply.response.message
        script.open(bystander)
        assert client.compile(bystander).response.origin == schema().ORIGIN_COMPILED
    assert script.trace().count(killer) == 2


@pytest.mark.parametrize("pardon", ["clear", "upgrade"])
def test_clearing_or_a_new_compiler_forgives_a_crash(script, pardon):
    daemon = script.start()

    def crashes():
        with Connection(daemon) as client:
            client.submit("abort")
            if not client.has_ended():
                return False
        daemon.wait()
        return bool(daemon.start())

    assert [crashes() for _ in range(3)] == [True, True, False]
    if pardon == "clear":
        with Connection(daemon) as client:
            client.ask(clear={})
    else:
        daemon.env["SCRIPT_IDENTITY"] = "newer"
    daemon.restart()
    assert crashes()
