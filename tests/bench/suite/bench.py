"""What the sections share: the modules, the timers and a daemon."""
import contextlib
import functools
import tempfile
from collections import namedtuple
from pathlib import Path
from statistics import geometric_mean

import pytest

from tests.bench.suite.rows import Row
from tests.support import Daemon, corpus, program, run
from tests.support.paths import PEERS
from tests.support.tools import NO_PEERS

LARGE_BYTES = 50_000
MESA, SPIRV_OPT = "Mesa 26.2", "spirv-opt -O"
FREEZE = ("--freeze-spec-const", "--fold-spec-const-op-composite")

Timing = namedtuple("Timing", "input_bytes ns output_bytes instructions memory_bytes",
                    defaults=[0, 0])


def by_size(modules):
    """Yields ("small", modules) and ("large", modules), unless there are none."""
    for name, large in ("small", False), ("large", True):
        if chosen := [path for path in modules if (path.stat().st_size >= LARGE_BYTES) == large]:
            yield name, chosen


def _lines(*command, **options):
    return [line.split("\t") for line in run(*command, timeout=None, **options).stdout.splitlines()]


def per_file(*command, **options):
    """Runs a timer that prints a line a file. Returns {path: numbers} of those it accepted."""
    return {Path(path): [int(number) for number in numbers]
            for path, *numbers in _lines(*command, **options) if numbers[0] != "failed"}


def figures(*command, **options):
    """Runs a benchmark that prints a name and a number to a line."""
    return {name: float(number) for name, number in _lines(*command, **options)}


def ours(modules, *flags):
    counted = "spirv" in flags
    lines = per_file(program("bench/compile"), *flags, *["-i"] * counted, "--memory", *modules)
    return {path: Timing(*rest, memory_bytes=peak) for path, (*rest, peak) in lines.items()}


def _peer(name, *arguments):
    if not PEERS:
        pytest.skip(f"needs Mesa and SPIRV-Tools {NO_PEERS}")
    return {path: Timing(*numbers) for path, numbers in per_file(program(name), *arguments).items()}


def mesa(modules):
    return _peer("bench/mesa-translate", f"{PEERS}/lib/libvulkan_lvp.so", *modules)


def spirv_opt(modules, flags=(), limit_s=120, alone=False):
    """Times the flags and then -O, unless they are to run `alone`."""
    return _peer("bench/spirv-opt-time", "-t", limit_s, *["-a"] * alone,
                 *(f"-f{flag}" for flag in flags), *modules)


def paired(measure, modules, mine, peer, theirs, **options):
    """A Row of geometric means over the modules that both sides took. Their ratio is the geometric
    mean of the per-module ratios. `mine` and `theirs` map paths to numbers."""
    both = [path for path in modules if path in mine and path in theirs]
    if not both:
        return Row(measure, geometric_mean(mine[path] for path in modules if path in mine),
                   **options)
    return Row(f"{measure} ({len(both):,})", geometric_mean(mine[path] for path in both), peer,
               geometric_mean(theirs[path] for path in both), **options)


def column(timings, field="ns"):
    return {path: getattr(timing, field) for path, timing in timings.items()}


class Bench:
    """Each peer is timed on the corpus once a run."""

    def __init__(self, folder, zink):
        self.folder, self.zink = folder, zink

    @functools.cached_property
    def modules(self):
        return corpus()

    @functools.cached_property
    def mesa(self):
        return mesa(self.modules)

    @functools.cached_property
    def spirv_opt(self):
        return spirv_opt(self.modules)

    @contextlib.contextmanager
    def daemon(self, *arguments):
        with tempfile.TemporaryDirectory(prefix="shaderd-") as folder:
            daemon = Daemon(Path(folder), *arguments)
            del daemon.env["SHADERD_VALIDATE"]
            try:
                yield daemon.start()
            finally:
                daemon.stop()
