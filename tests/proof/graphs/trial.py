"""Compiles small control-flow graphs under every set of options, and checks what they compute.

    python3 -m tests.proof.graphs.trial --size 5
    python3 -m tests.proof.graphs.trial --size 9 --sample 2000 --keep DIR
"""
import argparse
import random
import shutil
import sys
import tempfile
from collections import Counter, namedtuple
from pathlib import Path

from tests.proof.batch import OPTION_SETS, compile_batch, complaints
from tests.proof.graphs.program import INVOCATIONS, GraphProgram
from tests.proof.graphs.shapes import every_graph, random_graph
from tests.proof.programs.model import Model
from tests.proof.programs.operations import Undefined

BATCH = 250
WORDS = [random.Random(at).getrandbits(32) for at in range(2 * INVOCATIONS)]

Fault = namedtuple("Fault", "source options problem")


def _run(module):
    try:
        return Model(module.read_bytes()).run(WORDS)
    except Undefined as cause:
        return f"undefined: {cause}"


def _write_valid(graphs, folder, counts):
    """Returns {file name: the words that it leaves, or None if it may not end}."""
    programs = {f"{name}.spv": GraphProgram(graph, name) for name, graph in graphs.items()}
    folder.mkdir()
    for name, program in programs.items():
        (folder / name).write_bytes(program.to_bytes())
    for name in complaints(folder):
        (folder / name).unlink()
        del programs[name]
    counts["graphs"] += len(graphs)
    counts["that spirv-val accepts"] += len(programs)
    return {name: _run(folder / name) if program.ends() else None
            for name, program in programs.items()}


def check(graphs, folder, counts, option_sets=OPTION_SETS):
    """Yields the Faults of {name: graph}. An output that other options gave too is judged once."""
    expected, seen = _write_valid(graphs, folder / "source", counts), set()
    for index, options in enumerate(option_sets):
        out_dir = folder / str(index)
        out_dir.mkdir()
        problems = compile_batch([folder / "source"], out_dir, *options.split())
        for output in list(out_dir.iterdir()):
            if (key := (output.name, output.read_bytes())) in seen:
                output.unlink()
            seen.add(key)
        problems.update(complaints(out_dir))
        for output in out_dir.iterdir():
            counts["distinct outputs"] += 1
            if output.name not in problems and expected[output.name]:
                counts["run by the model"] += 1
                if _run(output) != expected[output.name]:
                    problems[output.name] = "wrong words"
        for path, problem in problems.items():
            yield Fault(folder / "source" / Path(path).name, options, problem)


def graphs_of(size, sample=0, first=0):
    """All graphs of a size, or a seeded sample, as {name: graph}."""
    if sample:
        return {f"{size}-seed-{seed}": random_graph(seed, size)
                for seed in range(first, first + sample)}
    return {f"{size}-{index}": graph for index, graph in enumerate(every_graph(size))}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--size", type=int, nargs="+", default=[5], help="in blocks")
    parser.add_argument("--sample", type=int, default=0, help="take this many at random, not all")
    parser.add_argument("--first", type=int, default=0, help="the first seed of the sample")
    parser.add_argument("--options", action="append", help="compile with these, not with every set")
    parser.add_argument("--keep", type=Path, help="copy failing programs here")
    arguments = parser.parse_args()
    graphs = [each for size in arguments.size
              for each in graphs_of(size, arguments.sample, arguments.first).items()]
    counts = Counter(faults=0)
    for start in range(0, len(graphs), BATCH):
        with tempfile.TemporaryDirectory() as folder:
            for fault in check(dict(graphs[start:start + BATCH]), Path(folder), counts,
                               arguments.options or OPTION_SETS):
                counts["faults"] += 1
                print(f"{fault.source.name} with '{fault.options}': {fault.problem}", flush=True)
                if arguments.keep:
                    arguments.keep.mkdir(parents=True, exist_ok=True)
                    shutil.copy(fault.source, arguments.keep)
    print(", ".join(f"{name}: {count}" for name, count in counts.items()))
    return bool(counts["faults"])


if __name__ == "__main__":
    sys.exit(main())
