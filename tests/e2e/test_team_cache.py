"""The team cache, against a real redis-server. The clients check every result."""
import contextlib
import json
import signal
import socket
from pathlib import Path

import pytest

from tests.support import glslang, program, run, wait_until
from tests.support.paths import whole_corpus
from tests.support.cache import CheckingClient, ask, colliding_modules, numbered_modules
from tests.support.redis import Redis

COUNT = 40
PASSWORD = "open sesame %s"


@pytest.fixture
def redis(sandbox):
    server = Redis(sandbox).start()
    yield server
    server.kill()


@pytest.fixture
def modules(tmp_path):
    return numbered_modules(tmp_path / "modules", COUNT)


def wait_for_state(daemon, state):
    wait_until(lambda: daemon.stats()["remote_state"] == state, f"the team cache to be {state}")


def wait_for_uploads(daemon):
    wait_until(lambda: daemon.stats()["remote_uploads_waiting"] == 0, "the uploads")


@pytest.fixture
def join(redis, start_daemon):
    """join(url) starts a daemon with an empty cache that asks the team for everything."""
    return lambda url=redis.url, **options: start_daemon("--remote", url, "--remote-always",
                                                         **options)


def publish(daemon, modules):
    ask(daemon, modules)
    wait_for_uploads(daemon)


def complaints(daemon):
    return daemon.log().count("team cache: backing off")


def test_it_is_off_by_default(daemon):
    assert daemon.stats()["remote_state"] == "off"


@pytest.mark.threads
def test_a_second_daemon_compiles_nothing_and_keeps_what_it_fetched(
        redis, start_daemon, join, modules):
    first = start_daemon(env={"SHADERD_REMOTE": f"redis://localhost:{redis.port}"})
    ask(first, modules)
    first.stop()
    second = join()
    assert ask(second, modules).remote == COUNT
    assert ask(second, modules).remote == 0
    stats = second.stats()
    assert (stats["compiles"], stats["remote_hits"], stats["hits"]) == (0, COUNT, 2 * COUNT)
    assert int(redis.command("STRLEN", redis.keys()[0])) < 2048


@pytest.mark.plain_build
def test_a_second_daemon_serves_the_corpus(redis, start_daemon, join, tmp_path):
    modules = whole_corpus()
    first = start_daemon("--remote", redis.url)
    publish(first, modules)
    second = join()
    ask(second, modules)
    assert second.stats()["compiles"] == 0
    assert second.stats()["remote_hits"] == first.stats()["compiles"]


def test_only_what_is_slow_to_compile_is_asked_for(redis, start_daemon, tmp_path):
    daemon = start_daemon("--remote", f"redis://127.0.0.1:{redis.port}")
    wait_until(lambda: daemon.stats()["remote_round_trip_ns"], "a measurement")
    ask(daemon, numbered_modules(tmp_path, 1, 180))
    assert daemon.stats()["remote_skipped"] == 1
    daemon.compile(numbered_modules(tmp_path, 1, 250000)[0], "--emit", "spirv", "-O")
    stats = daemon.stats()
    assert stats["remote_misses"] + stats["remote_timeouts"] >= 1


def test_database_expiry_and_read_only(redis, join, modules):
    publish(join(f"redis://127.0.0.1:{redis.port}/3?expiry=2h"), modules[:5])
    in_database = {"flags": ["-n", "3"]}
    assert redis.keys() == []
    assert 7000 < int(redis.command("TTL", redis.keys(**in_database)[0], **in_database)) <= 7200

    workstation = join(f"{redis.url}?db=3&read-only")
    assert ask(workstation, modules).remote == 5
    assert workstation.stats()["remote_state"] == "read-only"
    workstation.stop()
    assert len(redis.keys(**in_database)) == 5

    publish(join(f"{redis.url}?expiry=0"), modules[:1])
    assert redis.command("TTL", redis.keys()[0]) == b"-1"


def test_the_password_comes_from_a_file_or_a_credential_and_never_shows(
        redis, join, modules, tmp_path):
    file = tmp_path / "remote-password"
    file.write_text(PASSWORD + "\r\n")
    redis.command("ACL", "SETUSER", "desk", "on", ">" + PASSWORD, "~shaderd:*", "+getrange")
    redis.command("CONFIG", "SET", "requirepass", PASSWORD)
    builder = join(f"{redis.url}?password-file={file}")
    publish(builder, modules)
    desk = join(f"redis://desk@127.0.0.1:{redis.port}?read-only",
                env={"CREDENTIALS_DIRECTORY": str(tmp_path)})
    assert ask(desk, modules).remote == COUNT
    for daemon in builder, desk:
        process = Path(f"/proc/{daemon.pid}")
        assert "sesame" not in (daemon.log() + json.dumps(daemon.stats()) +
                                (process / "cmdline").read_text())


@pytest.mark.parametrize("offers_password", [False, True])
def test_a_refused_password_costs_one_line(redis, join, modules, tmp_path, offers_password):
    (tmp_path / "password").write_text(PASSWORD)
    redis.command("CONFIG", "SET", "requirepass", "another")
    daemon = join(redis.url + f"?password-file={tmp_path}/password" * offers_password)
    assert ask(daemon, modules).compiled == COUNT
    wait_for_state(daemon, "password refused")
    redis.command("CONFIG", "SET", "requirepass", PASSWORD * offers_password,
                  env={"REDISCLI_AUTH": "another"})
    wait_for_state(daemon, "connected")
    assert complaints(daemon) == 1 and "sesame" not in daemon.log()


def test_a_password_in_the_url_is_bad_usage():
    done = run(program("shaderd"), "--remote", "redis://:sesame@localhost", status=2)
    assert "password-file" in done.stderr and "sesame" not in done.stderr


@pytest.mark.threads
@pytest.mark.parametrize("fate", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "stopped"])
def test_a_server_lost_in_mid_run_fails_nothing_and_is_found_again(redis, join, tmp_path, fate):
    modules = numbered_modules(tmp_path, 600)
    publish(join(), modules[:500:2])
    daemon = join(f"redis://127.0.0.1:{redis.port}")
    assert ask(daemon, modules[:10]).remote == 5
    with CheckingClient(daemon, modules[:500]) as client:
        client.begin_round()
        redis.process.send_signal(fate)
        assert sum(client.report()) == 500
    assert ask(daemon, modules[500:550]).compiled == 50
    wait_for_state(daemon, "down")

    redis.kill()
    redis.start()
    wait_for_state(daemon, "connected")
    publish(daemon, modules[550:])
    assert len(redis.keys()) == 50
    assert complaints(daemon) == 1 and "the server is back" in daemon.log()


def test_a_request_stops_waiting_for_a_stopped_server(redis, start_daemon, tmp_path):
    daemon = start_daemon("--remote", redis.url)
    wait_until(lambda: daemon.stats()["remote_round_trip_ns"], "a measurement")
    redis.process.send_signal(signal.SIGSTOP)
    assert ask(daemon, numbered_modules(tmp_path, 1, 250000)).compiled == 1
    stats = daemon.stats()
    assert stats["remote_timeouts"] + stats["remote_skipped"] == 1
    redis.process.send_signal(signal.SIGCONT)


def test_garbage_under_our_keys_is_rejected_and_replaced(redis, join, modules):
    publish(join(), modules[:8])
    keys = redis.keys()
    values = [redis.command("GET", key) for key in keys]
    redis.set(keys[0], b"garbage")
    redis.set(keys[1], values[1][:-1])
    redis.set(keys[2], values[2][:-20] + bytes(20))
    redis.set(keys[3], values[4])
    redis.set(keys[4], values[4][:12] + b"\xff" * 4 + values[4][16:])
    redis.command("DEL", keys[5])
    redis.command("LPUSH", keys[5], "item")

    daemon = join()
    assert ask(daemon, modules[:8]) == (6, 0, 0, 2)
    wait_for_uploads(daemon)
    assert daemon.stats()["remote_rejected"] == 6
    assert ask(join(), modules[:8]).remote == 8


@pytest.mark.parametrize("number, emit", [(0, "ir"), (3, "spirv")])
def test_a_sound_value_with_a_malformed_result_is_rejected(
        redis, join, modules, tmp_path, number, emit):
    first = join()
    right = first.compile(modules[0], "--emit", emit)
    wait_for_uploads(first)
    first.stop()
    for result, hits in (right, 1), (right[:len(right) // 4], 0):
        (tmp_path / "result").write_bytes(result)
        redis.set(redis.keys()[0], run(program("tests/tools/cache_forge"), modules[0], number,
                                       tmp_path / "result", text=False).stdout)
        daemon = join()
        assert daemon.compile(modules[0], "--emit", emit) == right
        stats = daemon.stats()
        assert (stats["remote_hits"], stats["remote_rejected"]) == (hits, 1 - hits)


def test_modules_with_one_hash_get_their_own_results(join, tmp_path):
    twins = colliding_modules(tmp_path)
    publish(join(), twins[:1])
    assert ask(join(), twins[1:]).compiled == 1


def test_a_full_server_costs_one_line_and_still_serves(redis, join, modules):
    publish(join(), modules[:10])
    redis.command("CONFIG", "SET", "maxmemory", "1")
    daemon = join()
    assert ask(daemon, modules[::-1]) == (COUNT - 10, 0, 0, 10)
    wait_for_uploads(daemon)
    stats = daemon.stats()
    assert stats["remote_state"] == "uploads refused"
    assert stats["remote_uploads_dropped"] == COUNT - 10
    assert complaints(daemon) == 1 and "OOM" in daemon.log()


@pytest.mark.parametrize("answer", [b"HTTP/1.1 400 Bad Request\r\n\r\n", b"+OK\r\n" * 9])
def test_a_server_of_another_kind_fails_nothing(join, modules, answer):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        daemon = join(f"redis://127.0.0.1:{listener.getsockname()[1]}?read-only")
        with listener.accept()[0] as connection:
            connection.sendall(answer)
            wait_for_state(daemon, "down")
    assert ask(daemon, modules).compiled == COUNT
    assert complaints(daemon) == 1


@pytest.mark.parametrize("start, filler, complaint", [
    (b"$2000000000\r\n", b"", "more than was asked for"),
    (b"+", b"x", "more than was asked for"),
    (b"*2000000000\r\n", b"", "does not speak"),
    (b"%2000000000\r\n", b"", "does not speak"),
], ids=["string", "line", "array", "map"])
def test_a_huge_reply_is_not_buffered(join, modules, start, filler, complaint):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        daemon = join(f"redis://127.0.0.1:{listener.getsockname()[1]}?read-only")
        with listener.accept()[0] as connection, contextlib.suppress(ConnectionError):
            connection.sendall(start + filler * (1 << 20))
            wait_for_state(daemon, "down")
    wait_until(lambda: complaint in daemon.log(), "the complaint")
    assert ask(daemon, modules).compiled == COUNT


def test_the_structure_check_passes_every_output_and_no_broken_reflection(tmp_path):
    module = glslang("""#version 450
        struct Light { vec4 colour[2]; };
        layout(binding = 0) uniform Scene { Light lights[3]; };
        layout(location = 0) in vec4 tint;
        layout(location = 0) out vec4 colour;
        void main() { colour = tint * lights[1].colour[0]; }""", tmp_path / "a.spv", "frag")
    assert int(run(program("tests/tools/cache_result_check"), module).stdout) > 50


@pytest.mark.plain_build
def test_the_structure_check_passes_the_corpus():
    run(program("tests/tools/cache_result_check"), *whole_corpus())
