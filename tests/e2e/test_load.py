"""The scenarios of build/bench/load, which fails on any wrong answer, for their counts."""
import resource

import pytest

from tests.support import ROOT, SANITIZE, glslang, program, run


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    module = glslang(ROOT / "client/examples/demo/collatz.comp",
                     tmp_path_factory.mktemp("load") / "collatz.spv")

    def scenario(name, count):
        lines = run(program("bench/load"), name, count, module, timeout=1200).stdout.splitlines()
        return {key.removeprefix(f"{name}_"): float(value) for key, value in map(str.split, lines)}
    return scenario


def test_32_processes_after_1000_cold_modules_cause_1000_compiles(load):
    counts = load("crowd", 1000)
    assert (counts["requests"], counts["compiles"]) == (32_000, 1000)


def test_1000_connections_at_once(load):
    if resource.getrlimit(resource.RLIMIT_NOFILE)[1] < 2100:
        pytest.skip("needs 2,100 descriptors")
    counts = load("connections", 1000)
    assert (counts["open"], counts["compiles"]) == (1000, 1000)
    assert counts["descriptors_gained"] < 10


@pytest.mark.threads
def test_mixed_requests_among_stalled_and_killed_clients(load, long):
    count = 1_000_000 if long else 16_000
    counts = load("soak", count)
    assert counts["checked_requests"] >= count and counts["killed_clients"] > 0
    if long:
        assert counts["quarter4_descriptors"] < counts["quarter2_descriptors"] + 20
    if long and not SANITIZE:
        # Results wait for the disk in buffers of 2 MiB, so the peak moves in such steps whenever
        # the disk falls further behind: up to 24 full, one at either end, and 4 spare. A leak shows
        # in what is left once the daemon is idle.
        buffers, rest = 30 * (2 << 20), 4 << 20
        assert max(counts[f"quarter{n}_memory_bytes"] for n in (1, 2, 3, 4)) < buffers + rest
        assert counts["idle_memory_bytes"] < rest
