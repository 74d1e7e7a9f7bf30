"""Compares what real shaders compute before and after the compiler.

    python3 -m tests.proof.differential.compare [--flags="-O"] [--specialize] FOLDER

Results must be the same to the bit, but for which NaN a float is. A difference counts as explained
only if it goes away once its suspected cause is removed from both sides.
"""
import argparse
import json
import math
import struct
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from tests.proof import gpu, spirv
from tests.proof.batch import compile_batch
from tests.proof.constants import seeded_specs
from tests.proof.differential import rewrite
from tests.proof.differential.inputs import STAGES, Inputs, Unsupported, with_shader

SAME = "same"
DIFFERENT = "DIFFERENT"
CONTRACTION = "same once the driver may not fuse or reorder floats"
UNDEFINED = "same once undefined values are zero"
ROUNDING = "same but for the last bits of floats"
COMPARED = (SAME, CONTRACTION, UNDEFINED, ROUNDING, DIFFERENT)

CHUNK_MODULES = 100
LIMIT_S = 6
RELATIVE_TOLERANCES = {16: 2 ** -10, 32: 1e-5, 64: 1e-5}  # Of a half, that is its last bit.


@dataclass
class Trial:
    """One entry point of one module."""
    module: Path
    entry: dict
    specs: list
    job: dict = None
    verdict: str = ""


def _differences(left, right, floats):
    """Yields (a, b, width) for each float that differs, and None for each other byte that does."""
    for start in range(0, len(left), 8) if left != right else ():
        at = start if left[start:start + 8] != right[start:start + 8] else start + 8
        while at < min(start + 8, len(left)):
            size = floats[at % len(floats)]
            a, b = left[at:at + (size or 1)], right[at:at + (size or 1)]
            if a != b:
                yield (*struct.unpack("<2" + spirv.FLOAT_CODES[8 * size], a + b),
                       8 * size) if size else None
            at += size or 1


def _agree(before, after, accepts):
    """Only what reflection calls a float may differ, and only if `accepts` says so."""
    if before.failure or after.failure:
        return False
    start = 0
    for label, size in before.parts:
        left, right = before.output[start:start + size], after.output[start:start + size]
        start += size
        floats = Path(label).read_bytes() if label and left != right else b"\0"
        if not all(each and accepts(*each) for each in _differences(left, right, floats)):
            return False
    return True


def _same(before, after):
    return _agree(before, after, lambda a, b, _: math.isnan(a) and math.isnan(b))


def _close(before, after):
    return _agree(before, after, lambda a, b, width: (math.isnan(a) and math.isnan(b))
                  or math.isclose(a, b, rel_tol=RELATIVE_TOLERANCES[width]))


def _unchanged(data):
    return data


class Comparison:
    """`tamper` changes the compiler's output, to show that the comparison would notice."""

    def __init__(self, folder, flags=("-O",), specialize=False, seed=0, tamper=_unchanged):
        self.folder, self.flags, self.specialize = folder, list(flags), specialize
        self.seed, self.tamper = seed, tamper

    def _compile(self, data, specs, *flags, emit="spirv"):
        source = self.folder / "module.spv"
        source.write_bytes(data)
        with tempfile.TemporaryDirectory(dir=self.folder) as out_dir:
            failures = compile_batch([source], out_dir, *flags, *gpu.spec_flags(specs), emit=emit)
            assert not failures, failures
            return next(Path(out_dir).iterdir()).read_bytes()

    def trials(self, module):
        data, seed = module.read_bytes(), f"{self.seed} {module.name}"
        specs = seeded_specs(data, seed) if self.specialize else []
        if self.specialize and not specs:
            return
        reflection = json.loads(self._compile(data, specs, emit="reflect"))
        for entry in (each for each in reflection["entry_points"] if each["stage"] in STAGES):
            trial = Trial(module, entry, specs)
            try:
                trial.job = Inputs(reflection, entry, self.folder, seed).job()
            except Unsupported as reason:
                trial.verdict = f"not run: {reason}"
            yield trial

    def source_of(self, trial):
        """What the compiler is given, to compute what the trial's module does."""
        return trial.module

    def _run(self, trials, prepare=_unchanged, finish=_unchanged):
        """Returns each trial's outcomes before and after. `prepare` changes the module that both
        sides start from, and `finish` what each hands to the driver."""
        jobs = []
        for index, trial in enumerate(trials):
            source = prepare(trial.module.read_bytes())
            given = prepare(self.source_of(trial).read_bytes())
            output = self.tamper(self._compile(given, trial.specs, *self.flags))
            jobs += [with_shader(trial.job, trial.entry, finish(data),
                                 self.folder / f"{index}.{side}.spv", specs)
                     for side, data, specs in (("before", source, trial.specs),
                                               ("after", output, []))]
        befores = gpu.run_jobs(jobs[::2], robust=True, limit_s=LIMIT_S, current=True)
        worthwhile = [job for job, before in zip(jobs[1::2], befores) if not before.failure]
        afters = iter(gpu.run_jobs(worthwhile, robust=True, limit_s=5 * LIMIT_S, current=True))
        return [(before, before if before.failure else next(afters)) for before in befores]

    def _explain(self, trial, first):
        (before, after), = self._run([trial])
        if not _same(first, before):
            return "not compared: the original's results vary from run to run"
        if _same(*self._run([trial], finish=rewrite.forbid_contraction)[0]):
            return CONTRACTION
        (before, after), = self._run([trial], rewrite.define_everything, rewrite.forbid_contraction)
        if _same(before, after):
            return UNDEFINED
        return ROUNDING if _close(before, after) else DIFFERENT

    def judge(self, modules):
        """Returns a Trial with its verdict for each compute, vertex and fragment entry point."""
        trials = [trial for module in modules for trial in self.trials(module)]
        runnable = [trial for trial in trials if trial.job]
        for trial, (before, after) in zip(runnable, self._run(runnable)):
            if before.failure:
                trial.verdict = f"not compared: the driver fails on the original ({before.failure})"
            elif not _same(before, after):
                trial.verdict = self._explain(trial, before)
            else:
                trial.verdict = SAME if before.wrote else "not compared: it writes nothing"
        return trials


def compare(modules, **options):
    """Yields the judged Trials of all the modules."""
    for start in range(0, len(modules), CHUNK_MODULES):
        with tempfile.TemporaryDirectory(prefix="shaderd-") as folder:
            yield from Comparison(Path(folder), **options).judge(modules[start:][:CHUNK_MODULES])


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("inputs", nargs="+", type=Path, help="modules, or folders of them")
    parser.add_argument("--flags", default="-O", help="the compile options")
    parser.add_argument("--specialize", action="store_true",
                        help="give seeded values to the modules that have constants")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--every", type=int, default=1, help="take only every Nth module")
    arguments = parser.parse_args()
    modules = [module for path in arguments.inputs
               for module in (sorted(path.rglob("*.spv")) if path.is_dir() else [path])]
    verdicts, compared = Counter(), {}
    for trial in compare(modules[::arguments.every], flags=arguments.flags.split(),
                         specialize=arguments.specialize, seed=arguments.seed):
        verdicts[trial.verdict] += 1
        if trial.verdict in COMPARED:
            compared[trial.module] = trial.entry["stage"]
        if trial.verdict != SAME:
            print(f"{trial.module} {trial.entry['name']}: {trial.verdict}", flush=True)
    print(f"\n{len(compared)} modules compared {dict(Counter(compared.values()))}. Entry points:")
    for verdict, count in verdicts.most_common():
        print(f"{count:6}  {verdict}")
    return DIFFERENT in verdicts


if __name__ == "__main__":
    sys.exit(main())
