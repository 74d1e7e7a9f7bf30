"""The sections that time the daemon and its cache."""
from tests.bench.suite.bench import MESA, by_size, figures
from tests.bench.suite.rows import Row, size
from tests.support import program


def _load(scenario, count, modules, **options):
    return figures(program("bench/load"), scenario, count, *modules, **options)


def daemon(bench):
    """The daemon"""
    accepted = list(bench.mesa)
    cold = _load("cold", 15, accepted)
    yield Row(f"Whole corpus, cold, client to cache and back ({len(accepted):,})",
              cold["cold_best_ns"], f"{MESA}, in process",
              sum(timing.ns for timing in bench.mesa.values()), 5)
    yield Row("Memory when idle after that, beyond the mapped cache", cold["idle_memory_bytes"],
              "the limit", 8e6, 1, cost=True, unit=size)
    groups = dict(by_size(bench.modules))
    for name, modules in groups.items():
        for scenario, output in ("cold", "to IR"), ("cold-O", "with -O"):
            yield Row(f"The daemon's processor time for a compile, {name}, {output}",
                      _load(scenario, 5, modules)["cold_processor_ns"])
    if "small" in groups:
        lone = _load("lone", 15, groups["small"])
        yield Row("A cold small request that goes to the daemon, median", lone["lone_cold_ns"],
                  "a hit over the socket", lone["lone_hit_ns"], 1.5, cost=True)
    if len(groups) == 2:
        flood = _load("flood", 2000, bench.modules)
        for rank in "p50", "p99":
            yield Row(f"Urgent small request during a prefetch flood, {rank}",
                      flood[f"urgent_flood_{rank}_ns"], "an idle daemon",
                      flood[f"urgent_idle_{rank}_ns"], 3 * (rank == "p99"), cost=True)


def _hit(bench, *options):
    return figures(program("bench/hit"), *options, *bench.modules)


def cache(bench):
    """Warm hits, with hashing and reading the result; the mean for a module"""
    for name, _ in by_size(bench.modules):
        found, small = _hit(bench, f"--{name}"), name == "small"
        mapped, memcached, lmdb = (found[f"{way}_read"] for way in ("mapped", "memcached", "lmdb"))
        yield Row(f"Mapped hit, {name}", mapped, "memcached", memcached,
                  chart="Cache hit, small shaders, against memcached" * small)
        yield Row(f"Mapped hit, {name}", mapped, "LMDB, unchecked", lmdb, 1 * small,
                  chart="Cache hit, small shaders, against LMDB" * small)
        yield Row(f"Mapped hit by handle, {name}", found["handle_read"], "LMDB, unchecked", lmdb)
        yield Row(f"Hit over the socket, {name}", found["socket_read"], "memcached", memcached,
                  1.25 * small, cost=True)
        yield Row(f"Mapped hit, {name}, with neither result read", found["mapped"],
                  "LMDB, unchecked", found["lmdb"], 1 * small)


def scale(bench):
    """A large or full cache"""
    for entries in 100_000, 1_000_000:
        found = _hit(bench, "--small", "--entries", entries)
        yield Row(f"{entries:,} entries: mapped hit", found["mapped"], "memcached",
                  found["memcached"])
        yield Row(f"{entries:,} entries: mapped hits scattered over all", found["mapped_scattered"])
        limit = ("the limit", 50e6, 1) if entries == 100_000 else ()
        for key, start in ("start", "start"), ("start_after_crash", "start after a crash"):
            yield Row(f"{entries:,} entries: {start} to first hit", found[key], *limit, cost=True)
    empty, full = (_hit(bench, "--small", "--misses", *more) for more in ([], ["--full"]))
    for key, rank in ("miss", "mean"), ("miss_p99", "p99"):
        yield Row(f"A miss on a full cache, {rank}", full[key], "an empty cache", empty[key],
                  cost=True)


def team(bench):
    """The team cache: a cold second daemon, with -O"""
    found = figures(program("bench/team"), *bench.modules)
    yield Row("A round trip to Redis", found["round_trip"])
    yield Row("All large modules", found["large_team"], "no team cache", found["large_alone"])
    yield Row("All large modules, --remote-always", found["large_team_always"], "no team cache",
              found["large_alone"])
    yield Row("The module size from which it pays", found["break_even_bytes"],
              unit=lambda size_bytes: size(size_bytes) if size_bytes else "never")
