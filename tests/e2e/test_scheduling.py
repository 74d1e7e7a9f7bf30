"""Which compile runs when. Gates hold the workers, so that no test depends on timing."""
import ctypes
import struct

import pytest

from tests.support import wait_until
from tests.support.wire import PLAIN_OPTIONS, SPIRV_MAGIC, Connection, frame, schema, stats

pytestmark = pytest.mark.threads
PREFETCH = {"priority": "PRIORITY_PREFETCH"}


@pytest.fixture
def daemon(script):
    return script.start("--jobs", 1)


@pytest.fixture
def client(daemon):
    with Connection(daemon) as connection:
        yield connection


@pytest.fixture
def other(daemon):
    with Connection(daemon) as connection:
        yield connection


def queue(connection, modules, **fields):
    ids = [connection.submit(module, **fields) for module in modules]
    connection.stats()
    return ids


def drain(connection, count):
    assert [connection.receive().status for _ in range(count)] == ["OK"] * count


def test_identical_requests_in_flight_compile_once(script, client, other):
    gate = script.occupy(client)
    queue(client, [gate, "queued", "queued"])
    queue(other, [gate, "queued"])
    script.open(gate)

    replies = [client.receive() for _ in range(4)] + [other.receive() for _ in range(2)]
    modules = [gate, gate, "queued", "queued", gate, "queued"]
    assert [reply.payload for reply in replies] == [m.encode() + PLAIN_OPTIONS for m in modules]
    assert [reply.response.origin for reply in replies].count(schema().ORIGIN_COMPILED) == 2
    assert script.trace() == [gate, "queued"]
    assert (client.stats()["joined"], client.stats()["hits"]) == (4, 4)


def test_an_urgent_request_waits_for_no_prefetch_even_a_running_one(script, client, other):
    gate = script.occupy(client, **PREFETCH)
    queue(client, ["p1", "p2"], **PREFETCH)
    assert other.compile("theirs").status == "OK"
    assert client.compile("own").status == "OK"
    assert script.trace() == [gate, "theirs", "own"]


def test_an_urgent_request_promotes_the_prefetch_that_it_joins(script, client, other):
    gate = script.occupy(client)
    queue(client, ["p1", "p2", "p3"], **PREFETCH)
    queue(other, ["p3"])
    script.open(gate)
    drain(client, 4)
    assert script.trace() == [gate, "p3", "p1", "p2"]


def test_a_flood_takes_turns_with_other_clients(script, client, other):
    gate = script.occupy(client)
    queue(client, [f"flood{i}" for i in range(300)])
    queue(other, ["a", "flood299", "b"])
    script.open(gate)
    drain(client, 301)
    assert script.trace()[1:7] == ["flood0", "a", "flood1", "flood299", "flood2", "b"]


def test_a_finished_result_is_not_kept_back_behind_a_slow_compile(script, client):
    first = script.occupy(client)
    queue(client, [script.gate()])
    script.open(first)
    drain(client, 1)


def test_jobs_bounds_the_compiles_that_run_at_once(script):
    with Connection(script.start("--jobs", 3)) as client:
        gates = [script.occupy(client) for _ in range(3)]
        queue(client, ["fourth"])
        assert script.trace() == gates
        script.open(gates[1])
        drain(client, 2)


def test_a_cancelled_request_is_answered_and_not_compiled(script, client, other):
    gate = script.occupy(client)
    unwanted, shared = queue(client, ["unwanted", "shared"])
    queue(other, ["shared"])
    for cancelled in [unwanted, shared, 1]:
        client.last_id = cancelled - 1
        assert client.ask(cancel={}).status == "CANCELLED"
    client.request(cancel={})

    drain(other, 1)
    assert script.trace() == [gate, "stopped", "shared"]
    assert client.stats()["cancelled"] == 3


@pytest.mark.parametrize("handle", [0, 1])
def test_a_running_compile_stops_with_its_last_waiter_and_can_be_asked_for_again(
        script, daemon, client, handle):
    fields = {"handle": handle, "options": {"freeze_specs": True}}
    with Connection(daemon) as first, Connection(daemon) as second:
        gate = script.occupy(first, **fields)
        queue(second, [gate], **fields)
        first.close()
        wait_until(lambda: client.stats()["cancelled"] == 1)
        assert script.trace() == [gate]
    wait_until(lambda: client.stats()["cancelled"] == 2)
    client.submit(gate, **fields)
    wait_until(lambda: script.trace() == [gate, "stopped", gate])
    script.open(gate)
    drain(client, 1)


@pytest.mark.parametrize("fields", [{}, PREFETCH])
def test_long_compiles_hold_up_only_their_own_client(script, fields):
    daemon = script.start("--jobs", 2, patient=False)
    with Connection(daemon) as heavy, Connection(daemon) as also_heavy, Connection(daemon) as light:
        gates = [script.occupy(heavy), script.occupy(heavy)]
        queue(heavy, ["behind its own"])
        gates.append(script.occupy(also_heavy))
        assert [light.compile(module, **fields).status for module in "ab"] == ["OK", "OK"]
        assert script.trace() == [*gates, "a", "b"]


def test_a_lone_small_module_needs_no_worker(script, client, other):
    gate = script.occupy(client)
    module = SPIRV_MAGIC + b"small"
    assert other.compile(module).payload == module + PLAIN_OPTIONS
    assert other.compile(module).response.origin == schema().ORIGIN_CACHE
    assert other.compile(SPIRV_MAGIC + b"fail why").response.message == "why"
    assert script.trace() == [gate, "small", "fail why"]


def test_a_small_module_that_is_slow_moves_to_a_worker(script, client, other):
    gate = script.gate()
    client.submit(SPIRV_MAGIC + gate.encode())
    wait_until(lambda: script.trace() == [gate, "stopped", gate])
    assert other.stats()["queued"] == 1
    script.open(gate)
    drain(client, 1)


def test_deadlines_end_requests_in_their_order_queued_or_running(script, client):
    gate = script.gate()
    requests = [(gate, 120), ("patient", 60_000), ("hasty", 1), (gate, 60)]
    client.sendall(b"".join(frame(module.encode(), id=id, compile={"timeout_ms": timeout_ms})
                            for id, (module, timeout_ms) in enumerate(requests, 1)))
    assert [client.receive()[:2] for _ in range(3)] == [(id, "TIMED_OUT") for id in (3, 4, 1)]
    assert client.receive()[:2] == (2, "OK")
    assert "hasty" not in script.trace()


def test_the_queue_of_a_client_that_left_is_dropped(script, daemon, client):
    gate = script.occupy(client)
    with Connection(daemon) as leaver:
        queue(leaver, ["a", "b"])
    wait_until(lambda: stats(daemon)["queued"] == 1)
    script.open(gate)
    drain(client, 1)
    assert script.trace() == [gate]


def colliding_module(step):
    """XXH3 multiplies the halves of each word after mixing in its secret. With the low halves equal
    to the secret's, the high halves of two stripes are only added, and can trade off."""
    return b"".join(struct.pack("<II56x", low, high)
                    for low, high in [(0x396CFEB8, 10 + step), (0x2C81017C, 10 - step)]).ljust(512)


def xxh3_128(data):
    class Hash(ctypes.Structure):
        _fields_ = [("low", ctypes.c_uint64), ("high", ctypes.c_uint64)]

    function = ctypes.CDLL("libxxhash.so.0").XXH3_128bits
    function.restype = Hash
    return bytes(function(data, ctypes.c_size_t(len(data))))


def test_modules_with_one_hash_share_neither_a_compile_nor_a_result(script, client):
    modules = [colliding_module(0), colliding_module(1)]
    assert modules[0] != modules[1] and xxh3_128(modules[0]) == xxh3_128(modules[1])
    gate = script.occupy(client)
    queue(client, modules)
    script.open(gate)
    expected = [module + PLAIN_OPTIONS for module in modules]
    assert [client.receive().payload for _ in range(3)][1:] == expected
    assert [client.compile(module, handle=1).payload for module in modules] == expected
    assert client.stats()["compiles"] == 3
