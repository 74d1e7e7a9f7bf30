"""The wire protocol, spoken to the real server by a client that shares no code with it."""
import array
import os
import socket
import struct
import sys

import pytest

from tests.support import ROOT, glslang, wait_until
from tests.support.wire import (PLAIN_OPTIONS, Connection, descriptor_count, frame,
                                generate_schema, hello, schema, stats)

pytestmark = pytest.mark.threads


@pytest.fixture
def client(script):
    with Connection(script.start("--jobs", 2)) as connection:
        yield connection


def test_python_example_gets_what_shaderctl_gets(daemon, tmp_path):
    module = glslang(ROOT / "client/examples/demo/collatz.comp", tmp_path / "in.spv")
    example = [sys.executable, ROOT / "client/examples/compile.py"]
    environment = {"PYTHONPATH": generate_schema(tmp_path).parent}
    daemon.run(*example, module, tmp_path / "out.spv", env=environment)
    assert (tmp_path / "out.spv").read_bytes() == daemon.compile(module, "-O", "--emit", "spirv")
    assert (stats(daemon)["compiles"], stats(daemon)["hits"]) == (1, 1)

    refusal = daemon.run(*example, __file__, tmp_path / "bad.spv", env=environment, status=1)
    assert "SPIR-V" in refusal.stderr


def test_a_miss_then_a_hit_then_a_hit_after_a_restart(script):
    daemon = script.start()
    origins = []
    for _ in range(2):
        with Connection(daemon) as client:
            for _ in range(2):
                reply = client.compile("module")
                assert reply.payload == b"module" + PLAIN_OPTIONS
                origins.append(reply.response.origin)
        daemon.restart()
    assert origins == [schema().ORIGIN_COMPILED] + 3 * [schema().ORIGIN_CACHE]
    assert script.trace() == ["module"]


def test_answers_come_as_they_finish(script, client):
    gate = script.occupy(client)
    assert client.compile("quick").status == "OK"
    script.open(gate)
    assert client.receive()[:2] == (1, "OK")


@pytest.mark.parametrize("options, canonical", [
    ({}, PLAIN_OPTIONS),
    ({"disabled_passes": 5}, PLAIN_OPTIONS),
    ({"emit": "EMIT_SPIRV", "optimize": True, "disabled_passes": 5}, b"\1\3\1\0\5\0\0\0"),
    ({"strip": True, "lower_switch": True, "lower_phis": True}, b"\1\0\x2a\0\0\0\0\0"),
    ({"freeze_specs": True, "lower_continue": True}, b"\1\0\x14\0\0\0\0\0"),
    ({"entry_name": "main", "entry_stage": 0x20}, b"\1\0\0\0\0\0\x20\0\4main\0"),
    ({"specs": [{"id": 9, "bits": 1}, {"id": 2, "bits": 7}, {"id": 9, "bits": 3}]},
     PLAIN_OPTIONS + struct.pack("<BIQBIQ", 0, 2, 7, 0, 9, 3)),
    ({"specs": [{"name": "n", "text": "0.5"}, {"id": 1, "text": "true"}]},
     PLAIN_OPTIONS + b"\3n\0" b"0.5\0\2\1\0\0\0true\0"),
    ({"rebinds": [{"set": 1, "binding": 2, "new_set": 3, "new_binding": 4}]},
     PLAIN_OPTIONS + struct.pack("<B4I", 6, 1, 2, 3, 4)),
])
def test_options_and_their_canonical_form_name_one_result(client, options, canonical):
    assert client.compile("m", options=options).payload == b"m" + canonical
    assert client.compile("m", canonical_options=canonical).response.origin == schema().ORIGIN_CACHE


def test_a_bad_request_fails_alone(client):
    for fields, status in [
        ({"options": {"emit": 77}}, "INVALID_OPTIONS"),
        ({"options": {"entry_stage": 3}}, "INVALID_OPTIONS"),
        ({"options": {"disabled_passes": 1 << 30}}, "INVALID_OPTIONS"),
        ({"options": {"specs": [{"id": i} for i in range(4097)]}}, "LIMIT_EXCEEDED"),
        ({"canonical_options": b""}, "INVALID_OPTIONS"),
        ({"canonical_options": PLAIN_OPTIONS + b"\3unfinished"}, "INVALID_OPTIONS"),
    ]:
        reply = client.compile("m", **fields)
        assert (reply.status, reply.payload) == (status, b"") and reply.response.message
    assert client.compile("fail because").response.message == "because"
    assert client.ask().status == "PROTOCOL_ERROR"
    most = [{"name": f"n{i}", "text": "1"} for i in range(4096)]
    assert client.compile("m", options={"specs": most}).status == "OK"
    assert client.stats()["errors"] == 7


@pytest.mark.parametrize("opening, status, words", [
    (lambda: frame(hello={"version": 2}), "PROTOCOL_ERROR", "protocol 2"),
    (lambda: frame(id=1, stats={}), "PROTOCOL_ERROR", "must be Hello"),
    (lambda: hello() + frame(stats={}), "PROTOCOL_ERROR", "id 0"),
    (lambda: struct.pack("<II", 3, 0) + b"\xff\xff\xff", "PROTOCOL_ERROR", "not a Request"),
    (lambda: b"GET / HTTP/1.1\r\n\r\n", "LIMIT_EXCEEDED", "512 KiB"),
    (lambda: hello() + struct.pack("<II", 4, (64 << 20) + 1), "LIMIT_EXCEEDED", "64 MiB"),
    # Unknown fields, each of which protobuf-c would give a record of its own.
    (lambda: struct.pack("<II", 500_000, 0) + b"\x78\0" * 250_000, "PROTOCOL_ERROR", "Request"),
])
def test_a_broken_client_is_told_why_and_dropped(script, opening, status, words):
    daemon = script.start()
    with Connection(daemon, greet=False) as client:
        client.sendall(opening())
        while (reply := client.receive()).status == "OK":
            pass
        assert reply[:2] == (0, status) and words in reply.response.message
        assert client.has_ended()
    assert stats(daemon)["connections"] == 1


def test_frames_may_be_cut_anywhere(client):
    modules = [b"a", b"b\n" + os.urandom(20_000), b"", b"c\n" + os.urandom(300_000), b"d"]
    stream = b"".join(frame(module, id=i + 1, compile={}) for i, module in enumerate(modules))
    cuts = [*range(60), *range(60, len(stream) - 60, 7919), *range(len(stream) - 60, len(stream))]
    for start, end in zip(cuts, cuts[1:] + [len(stream)]):
        client.sendall(stream[start:end])
        os.sched_yield()
    replies = sorted(client.receive()[:3] for _ in modules)
    assert replies == [(i + 1, "OK", module + PLAIN_OPTIONS) for i, module in enumerate(modules)]


def test_descriptors_sent_to_the_daemon_are_not_kept(script):
    daemon = script.start()
    with Connection(daemon) as client:
        before = descriptor_count(daemon)
        rights = [(socket.SOL_SOCKET, socket.SCM_RIGHTS, array.array("i", [0] * 20))]
        client.sendmsg([hello()], rights)
        client.receive()
        assert descriptor_count(daemon) == before


def test_a_handle_is_sent_and_prepared_once(script, client):
    def variant(value, module=b"", **options):
        specs = [{"id": 0, "bits": value}]
        return client.submit(module, handle=7, options={"specs": specs, **options})

    variant(0, b"ubershader")
    for value in range(1, 50):
        variant(value)
    replies = sorted(client.receive()[:3] for _ in range(50))
    assert [payload for _, _, payload in replies] == [
        b"ubershader" + PLAIN_OPTIONS + struct.pack("<BIQ", 0, 0, value) for value in range(50)]
    assert client.stats()["prepares"] == 1

    variant(0, optimize=True)
    assert client.receive().status == "OK"
    assert client.stats()["prepares"] == 2


def test_handles_belong_to_their_connection_until_closed_or_bound_again(script):
    daemon = script.start()
    with Connection(daemon) as client, Connection(daemon) as other:
        client.compile("first", handle=1)
        assert other.compile("", handle=1).status == "UNKNOWN_HANDLE"
        assert client.compile("second", handle=1, options={"emit": 77}).status == "INVALID_OPTIONS"
        assert client.compile("", handle=1).payload == b"second" + PLAIN_OPTIONS
        client.request(close_handle=1)
        assert client.compile("", handle=1).status == "UNKNOWN_HANDLE"


def test_only_the_latest_modules_stay_prepared(client):
    def prepares_after_variant(handle, module, value):
        client.compile(module, handle=handle, options={"specs": [{"id": 0, "bits": value}]})
        return client.stats()["prepares"]

    for handle in range(1, 141):
        prepares_after_variant(handle, f"module {handle}", 0)
    assert prepares_after_variant(140, "", 1) == 140
    assert prepares_after_variant(1, "", 1) == 141


def test_stats_count_each_outcome_and_time_compiles(script, client):
    for module in ["a", "a", "b", "fail x"]:
        client.compile(module)
    gate = script.occupy(client)
    wait_until(lambda start=client.stats()["uptime_ms"]: client.stats()["uptime_ms"] > start + 30)
    script.open(gate)
    client.receive()

    counts = client.stats()
    assert [counts[name] for name in ("requests", "hits", "compiles", "errors", "queued")] == [
        5, 1, 3, 1, 0]
    assert 0 < counts["compile_p50_ns"] <= counts["compile_p99_ns"] == counts["compile_max_ns"]
    assert counts["compile_max_ns"] > 25_000_000

    assert client.ask(clear={}).status == "OK"
    assert client.stats()["entries"] == 0
    assert client.compile("a").response.origin == schema().ORIGIN_COMPILED
