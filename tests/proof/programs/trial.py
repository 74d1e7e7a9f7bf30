"""Compiles random programs and compares what they compute with what the model says.

    python3 -m tests.proof.programs.trial --first 0 --count 20000 --keep DIR

Every output is validated and run by the model. Lavapipe runs outputs too; where it alone disagrees
with the model, and does so on the untouched program as well, the driver is at fault.
"""
import argparse
import random
import shutil
import sys
import tempfile
from collections import Counter, namedtuple
from pathlib import Path

from tests.proof import gpu
from tests.proof.batch import LOWERINGS, PASSES, compile_batch, complaints
from tests.proof.programs.model import Model
from tests.proof.programs.operations import Undefined
from tests.proof.programs.program import BUFFER_WORDS, generate, random_specs

BATCH = 50
SETTING_COUNT = 5
DRIVER_ALONE = "wrong words on lavapipe alone"
OPTIMIZATIONS = ["-O", "-Os", "--legalize"]

# `given` are the values that go to the compiler, and `left` those that go to the driver.
Setting = namedtuple("Setting", "name flags given left")
Fault = namedtuple("Fault", "seed setting problem")


def settings(number, specs):
    """The ways in which the batch with this number is compiled."""
    lowering = LOWERINGS[number % len(LOWERINGS)]
    disabled = PASSES[number % len(PASSES)]
    half = len(specs) // 2
    return [
        Setting("plain", [], [], specs),
        Setting("lowered", ["--lower", lowering], [], specs),
        Setting("optimized", [OPTIMIZATIONS[number % len(OPTIMIZATIONS)]], [], specs),
        Setting("specialized", ["-O", "--freeze-specs", "--prepared"], specs, []),
        Setting("partly-specialized", ["-O", "--disable-pass", disabled,
                                       *["--lower", lowering] * (number % 3 == 0)],
                specs[:half], specs[half:]),
    ]


def _flags(setting):
    return [*setting.flags, *gpu.spec_flags(setting.given)]


class Batch:
    """The programs with seeds from BATCH * number on, which share their inputs."""

    def __init__(self, number, folder, counts):
        rng = random.Random(f"batch {number}")
        self.number, self.folder, self.counts = number, folder, counts
        self.specs = random_specs(rng)
        self.words = [rng.getrandbits(32) for _ in range(BUFFER_WORDS)]
        (folder / "source").mkdir(parents=True)
        self.data = gpu.save_words(folder / "buffer.bin", self.words)
        self.expected = {}
        for seed in range(number * BATCH, (number + 1) * BATCH):
            module = generate(seed)
            self.path("source", seed).write_bytes(module)
            self.expected[seed] = Model(module, self.specs).run(self.words)
        counts["programs"] += BATCH

    def path(self, name, seed):
        return self.folder / name / f"{seed}.spv"

    def _model_problem(self, setting, seed):
        try:
            model = Model(self.path(setting.name, seed).read_bytes(), setting.left)
            return "" if model.run(self.words) == self.expected[seed] else "wrong words"
        except Undefined as cause:
            return f"undefined: {cause}"

    def check_without_driver(self, setting):
        """Returns the Faults of one setting."""
        out_dir = self.folder / setting.name
        out_dir.mkdir(exist_ok=True)
        failures = compile_batch([self.folder / "source"], out_dir, *_flags(setting))
        failures.update(complaints(out_dir))
        problems = {int(Path(path).stem): problem for path, problem in failures.items()}
        for seed in self.expected.keys() - problems.keys():
            problems[seed] = self._model_problem(setting, seed)
            self.counts["outputs run by the model"] += 1
        return [Fault(seed, setting, problem) for seed, problem in problems.items() if problem]

    def _disagreements(self, runs):
        outcomes = gpu.run_jobs(gpu.buffer_job(self.path(name, seed), self.data, specs)
                                for seed, name, specs in runs)
        return [outcome.words != self.expected[seed] for (seed, *_), outcome in zip(runs, outcomes)]

    def check_on_driver(self, runs):
        """Runs (seed, setting) pairs on lavapipe, and returns their Faults."""
        wrong = self._disagreements([(seed, each.name, each.left) for seed, each in runs])
        self.counts["outputs run on lavapipe"] += len(runs)
        suspects = [run for run, disagrees in zip(runs, wrong) if disagrees]
        excused = self._disagreements([(seed, "source", self.specs) for seed, _ in suspects])
        self.counts["of those, untouched programs that lavapipe fails too"] += sum(excused)
        return [Fault(seed, setting, DRIVER_ALONE)
                for (seed, setting), excuse in zip(suspects, excused) if not excuse]

    def check(self, driver_runs, setting_count=SETTING_COUNT):
        """Lavapipe, which is slow, takes `driver_runs` of each program's outputs, by turns."""
        first = self.number % SETTING_COUNT
        every = (settings(self.number, self.specs) * 2)[first:first + setting_count]
        faults = [fault for setting in every for fault in self.check_without_driver(setting)]
        faulty = {fault.seed for fault in faults}
        runs = [(seed, every[(seed + turn) % len(every)]) for seed in self.expected
                for turn in range(driver_runs) if seed not in faulty]
        return faults + self.check_on_driver(runs)


def describe(fault):
    return (f"seed {fault.seed}, {fault.setting.name}: {fault.problem}: "
            + " ".join(_flags(fault.setting)))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=20000)
    parser.add_argument("--settings", type=int, default=SETTING_COUNT,
                        help="in how many ways to compile each program, by turns")
    parser.add_argument("--driver-runs", type=int, default=1,
                        help="how many of each program's outputs lavapipe runs")
    parser.add_argument("--keep", type=Path, help="copy failing programs and outputs here")
    arguments = parser.parse_args()
    counts = Counter()
    for number in range(arguments.first // BATCH, -(-(arguments.first + arguments.count) // BATCH)):
        with tempfile.TemporaryDirectory() as folder:
            batch = Batch(number, Path(folder), counts)
            for fault in batch.check(arguments.driver_runs, arguments.settings):
                counts["faults"] += 1
                print(describe(fault), flush=True)
                for name in ("source", fault.setting.name) if arguments.keep else ():
                    if batch.path(name, fault.seed).exists():
                        arguments.keep.mkdir(parents=True, exist_ok=True)
                        shutil.copy(batch.path(name, fault.seed),
                                    arguments.keep / f"{fault.seed}.{name}.spv")
    print(", ".join(f"{name}: {count}" for name, count in {"faults": 0, **counts}.items()))
    return bool(counts["faults"])


if __name__ == "__main__":
    sys.exit(main())
