"""Seeing into the daemon: `shaderctl watch`, `shaderctl list`, and failures in the log."""
import contextlib
import json
import os
import re
import shlex
import subprocess

import pytest

from tests.support import glslang, program, wait_until
from tests.support.cache import ask, numbered_modules
from tests.support.glsl import needs_shaderc
from tests.support.wire import Connection, frame

SHADER = """#version 450
layout(constant_id = 4) const uint N = 1;
layout(binding = 0) buffer Data { uint values[]; };
void main() { values[N]++; }
"""


@pytest.fixture
def module(tmp_path):
    return glslang(SHADER, tmp_path / "shader.spv")


@contextlib.contextmanager
def watching(daemon, *flags):
    """Yields a function that returns the next line, parsed if it is JSON."""
    with subprocess.Popen([program("shaderctl"), "watch", *flags], env={**os.environ, **daemon.env},
                          stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as watcher:
        try:
            assert "watching" in watcher.stderr.readline()
            yield lambda: (json.loads if flags else str)(watcher.stdout.readline())
        except BaseException:
            watcher.kill()
            raise
        daemon.stop()
        watcher.stdout.read()
    assert watcher.returncode == 0


def outcome(event):
    return event["result"], event["miss_reason"]


def listing(daemon):
    return json.loads(daemon.ctl("list", "--json").stdout)


def test_each_request_is_shown_with_why_it_missed(daemon, module):
    with watching(daemon, "--json") as next_event:
        for flags in [], [], ["-O", "--spec", "N=16"]:
            daemon.compile(module, *flags)
        events = [next_event() for _ in range(3)]
    assert [outcome(event) for event in events] == [
        ("compiled", "new module"), ("hit", None), ("compiled", "other options")]
    last = events[-1]
    assert (last["program"], last["kind"], last["name"], last["bytes"], last["options"]) == (
        "shaderctl", "spirv", "main:GLCompute", module.stat().st_size,
        "--emit ir --optimize --spec 4=0x10")
    assert last["duration_ns"] > 0 and last["pid"] not in (0, events[0]["pid"])


def test_the_text_form_is_a_clean_line_whatever_the_client_says(daemon, module):
    with watching(daemon) as next_line, Connection(daemon, greet=False) as client:
        client.sendall(frame(hello={"version": 1, "program": b"evil\033[2J\xff\n"}))
        client.receive()
        client.compile(module.read_bytes(), options={"entry_name": "a b\n\u202e"})
        line = next_line()
    assert re.fullmatch(rf"[\d:.]+  evil\?\[2J\?\?\[{os.getpid()}]  \w{{16}}  main:GLCompute  "
                        r"--emit ir --entry 'a b\?+'  failed in .* \(new module\): [ -~]+\n", line)


def test_what_a_program_compiled_itself_is_shown_too(daemon, tmp_path):
    with watching(daemon, "--json") as next_event:
        daemon.run(program("tests/tools/variant_client"), numbered_modules(tmp_path, 1)[0])
        event = next_event()
    assert (event["program"], event["in_process"]) == ("variant_client", True)
    assert outcome(event) == ("compiled", "new module")


def test_an_evicted_entry_is_told_from_a_new_one(start_daemon, tmp_path):
    daemon = start_daemon("--cache-size", "1M")
    modules = numbered_modules(tmp_path, 161, 4096)
    ask(daemon, modules[:160])
    wait_until(lambda: daemon.stats()["evictions"] >= 20, "evictions")
    with watching(daemon, "--json") as next_event, Connection(daemon) as client:
        for module in modules[:10] + modules[160:]:
            client.compile(module.read_bytes())
        reasons = [next_event()["miss_reason"] for _ in range(11)]
    # Two entries now and then compete for one place in the daemon's memory of them.
    assert reasons[:10].count("evicted") >= 7 and reasons[10] == "new module"


def test_a_new_compiler_is_named_as_the_reason(script):
    daemon = script.start()
    with Connection(daemon) as client:
        client.compile("module")
    daemon.env["SCRIPT_IDENTITY"] = "upgraded"
    with watching(daemon.restart(), "--json") as next_event, Connection(daemon) as client:
        client.compile("module", options={"strip": True})
        client.compile("module")
        assert [next_event()["miss_reason"] for _ in range(2)] == ["other options", "new compiler"]
        assert sorted(entry["current"] for entry in listing(daemon)) == [False, True, True]


@needs_shaderc
def test_a_changed_include_is_named_as_the_reason_even_after_a_restart(daemon, tmp_path):
    source, header = tmp_path / "blur.comp", tmp_path / "common.h"
    source.write_text('#version 450\n#include "common.h"\nvoid main() {}\n')
    header.write_text("const int A = 1;\n")
    daemon.compile(source)
    with watching(daemon.restart(), "--json") as next_event:
        header.write_text("const int A = 2;\n")
        daemon.compile(source)
        header.write_text("const int A = oops;\n")
        daemon.ctl("compile", "-o", "/dev/null", source, status=1)
        source.write_text("#version 450\nvoid main() {}\n")
        daemon.compile(source)
        changed, broken, edited = (next_event() for _ in range(3))
        assert {(entry["name"], entry["kind"], entry["current"]) for entry in listing(daemon)} == {
            ("blur.comp", "glsl", True)}
    assert [outcome(event) for event in (changed, broken, edited)] == [
        ("compiled", "changed include"), ("failed", "changed include"), ("compiled", "new module")]
    assert "common.h:1: error: 'oops'" in broken["message"]
    assert broken["message"] in daemon.log()


def test_a_watcher_that_does_not_read_loses_events_and_holds_nobody_up(script):
    daemon = script.start()
    options = {"entry_name": "x" * 4000}
    with Connection(daemon) as watcher, Connection(daemon) as client:
        assert watcher.ask(watch={}).status == "OK"
        for _ in range(1000):
            assert client.compile("module", options=options).status == "OK"
        watcher.request(stats={})
        shown = 0
        while watcher.receive().response.HasField("event"):
            shown += 1
        client.compile("module")
        assert 0 < watcher.receive().response.event.lost == 1000 - shown


def test_list_shows_each_entry_with_flags_that_hit_it(daemon, module):
    assert listing(daemon) == [] and daemon.ctl("list").stdout == ""
    results = {daemon.compile(module, *flags) for flags in [
        [], ["--emit", "spirv", "-O", "--disable-pass", "fold", "--entry", "main:comp"],
        ["--spec", "N=3", "--lower", "switch", "--strip", "--rebind", "0:0=1:2"]]}
    entries = listing(daemon)
    assert {daemon.compile(module, *shlex.split(entry["options"])) for entry in entries} == results
    assert daemon.stats()["compiles"] == len(entries) == 3
    assert sorted(entry["result_bytes"] for entry in entries) == sorted(map(len, results))
    assert [line.split(None, 3) for line in daemon.ctl("list").stdout.splitlines()] == [
        [str(entry["result_bytes"]), entry["shader"], entry["name"], entry["options"]]
        for entry in entries]


def test_failures_reach_the_log_ten_a_minute(script):
    daemon = script.start()
    with Connection(daemon) as client:
        assert client.compile("module", canonical_options=b"bad").status == "INVALID_OPTIONS"
        for number in range(99):
            client.compile(f"fail for reason {number}")
        client.compile("fine")
    daemon.stop()
    lines = [line for line in daemon.log().splitlines() if "failed" in line]
    assert len(lines) == 11 and "90 more requests failed" in lines[-1]
    assert re.search(rf"\[{os.getpid()}]: shader \w+ failed: for reason 0 \(--emit ir\)$", lines[1])
