"""The section on packs, through shaderctl and libshaderd-pack."""
import json
import shutil
import time

from tests.bench.suite.bench import figures
from tests.bench.suite.rows import Row, size
from tests.support import find_tool, program, run


def _best(*arguments, runs=3):
    return min((figures(program("bench/pack"), *arguments) for _ in range(runs)),
               key=lambda found: found["ns"])


def packs(bench):
    """A pack of the corpus, read in a new process"""
    folder, pack = bench.folder / "to-pack", bench.folder / "corpus.pack"
    for module in bench.modules:
        (folder / module.parent.name).mkdir(parents=True, exist_ok=True)
        shutil.copy(module, folder / module.parent.name)
    start = time.perf_counter_ns()
    run(program("shaderctl"), "pack", "-o", pack, folder, timeout=None)
    yield Row("Making it", time.perf_counter_ns() - start)

    listed = json.loads(run(program("shaderctl"), "list", "--json", pack).stdout)
    joined = b"".join((folder / entry["name"]).read_bytes() for entry in listed)
    stream = run(find_tool("zstd"), "-19", "--long", "-c", input=joined, text=False, timeout=None)
    yield Row(f"Its size, with names, for {size(len(joined))} of modules ({len(listed):,})",
              pack.stat().st_size, "zstd -19 --long", len(stream.stdout), cost=True, unit=size)

    times = sorted(_best(pack, entry["name"])["ns"] for entry in listed)
    yield Row("Opening it and reading one module, median", times[len(times) // 2])
    yield Row("Opening it and reading one module, slowest", times[-1], "the limit", 5e6, 1,
              cost=True)
    whole = _best(pack, runs=7)
    yield Row(f"Reading every module, at {whole['bytes'] / whole['ns'] * 1000:.0f} MB/s",
              whole["ns"], "200 MB/s", whole["bytes"] / 200e6 * 1e9, 1)
