"""The sections that time what users call: the library, the socket, shaderctl and the layer."""
import json
import time
from statistics import fmean

from tests.bench.suite.bench import (FREEZE, MESA, SPIRV_OPT, by_size, column, figures, ours,
                                     paired, per_file, spirv_opt)
from tests.bench.suite.rows import Row, size
from tests.proof import gpu, ubershader
from tests.proof.batch import compile_batch
from tests.proof.cases import assemble_cases
from tests.proof.constants import seeded_specs
from tests.proof.differential.inputs import STAGES, Inputs, Unsupported, with_shader
from tests.support import find_tool, program, run, vulkan_environment

SPIRV_CROSS = "a spirv-cross process"
WAYS = [f"{way}, {state}" for way in ("library", "socket", "shaderctl")
        for state in ("cold", "warm")]


def _sample(modules, small_count, large_count):
    counts = {"small": small_count, "large": large_count}
    return [path for name, group in by_size(modules)
            for path in group[::-(-len(group) // counts[name])]]


def _process_ns(*command):
    start = time.perf_counter_ns()
    failed = run(*command, status=None).returncode
    return None if failed else time.perf_counter_ns() - start


def _spirv_cross(modules):
    tool = find_tool("spirv-cross")
    runs = {path: [_process_ns(tool, path, "--reflect") for _ in range(3)] for path in modules}
    return {path: min(times) for path, times in runs.items() if all(times)}


def interfaces(bench):
    """Each output through each interface"""
    sample = _sample(bench.modules, 200, 40)
    constant = [path for path in bench.modules if seeded_specs(path.read_bytes(), 0)]
    constant = _sample(constant, 60, 8)
    reflected = _spirv_cross(sample)
    outputs = [
        ("IR", "--emit ir", sample, MESA, column(bench.mesa)),
        ("SPIR-V", "--emit spirv", sample, MESA, column(bench.mesa)),
        ("Optimized", "--emit spirv -O", sample, SPIRV_OPT, column(bench.spirv_opt)),
        ("Specialized", "--emit spirv -O --freeze-specs", constant, SPIRV_OPT,
         column(spirv_opt(constant, FREEZE))),
        ("Reflection", "--emit reflect-structs", sample, SPIRV_CROSS, reflected),
        ("Reflection as JSON", "--emit reflect", sample, SPIRV_CROSS, reflected),
    ]
    for output, options, modules, peer, theirs in (each for each in outputs if each[2]):
        flags = options.split()
        command = [] if "reflect-structs" in flags else [program("shaderctl"), "compile", *flags]
        with bench.daemon() as daemon:
            timed = per_file(program("bench/interfaces"), *flags, *modules, "--", *command,
                             env=daemon.env)
        ways = {"in process": column(ours(modules, *flags))}
        ways.update({way: {path: times[index] for path, times in timed.items()}
                     for index, way in enumerate(WAYS) if command or "shaderctl" not in way})
        for name, group in by_size(list(timed)):
            for way, mine in ways.items():
                yield paired(f"{output}, {name}: {way}", group, mine, peer, theirs)
            if (output, name) == ("IR", "small"):
                yield paired("shaderctl on one cached shader, whole process", group, ways[WAYS[-1]],
                             "/bin/true", {path: times[-1] for path, times in timed.items()},
                             goal=2, cost=True)


def _spirv_opt_variant(module, specs):
    values = " ".join(f"{spec.id}:{spec.bits if spec.id % 2 else str(bool(spec.bits)).lower()}"
                      for spec in specs)
    return spirv_opt([module], (f"--set-spec-const-default-value={values}", *FREEZE))[module].ns


def variants(bench):
    """Optimized variants of an ubershader, by handle"""
    module = ubershader.build(bench.folder / "uber.spv")
    every = [ubershader.variant(seed) for seed in range(20)]
    listing = bench.folder / "variants"
    listing.write_text("\n".join(map(ubershader.variant_line, every)))
    rounds = []
    for _ in range(5):
        with bench.daemon() as daemon:
            printed = daemon.run(program("bench/variants"), module, listing).stdout
        rounds.append([list(map(int, line.split())) for line in printed.splitlines()])
    (first, _), *further = map(min, zip(*rounds))
    each = fmean(ns for ns, _ in further)
    theirs = [_spirv_opt_variant(module, specs) for specs in every[:3]]
    yield Row(f"The first variant of {size(module.stat().st_size)} with "
              f"{ubershader.SWITCHES} switches", first, SPIRV_OPT, theirs[0])
    yield Row("Each further variant", each, SPIRV_OPT, fmean(theirs[1:]),
              chart="A further ubershader variant, against spirv-opt")
    yield Row("Each further variant", each, "our first", first, 10)
    yield Row("What survives in a variant", fmean(size_bytes for _, size_bytes in further),
              "the ubershader", module.stat().st_size, cost=True, unit=size)


def _driver_jobs(modules, folder):
    """Returns {path: (job with the original, job with our output)} for the modules that can run."""
    for emit, flags in ("reflect", []), ("spirv", ["-O"]):
        compile_batch(modules, folder, "--unchecked", *flags, emit=emit)
    jobs = {}
    for path in modules:
        reflection = json.loads((folder / f"{path.stem}.json").read_text())
        for entry in (each for each in reflection["entry_points"][:1] if each["stage"] in STAGES):
            try:
                job = Inputs(reflection, entry, folder, 0).job()
            except Unsupported:
                continue
            jobs[path] = [with_shader(job, entry, each.read_bytes(), folder / f"{path.stem}.{side}")
                          for side, each in enumerate([path, folder / path.name])]
    return jobs


def driver(bench):
    """Lavapipe, from pipeline creation through first use"""
    folder = bench.folder / "driver"
    jobs = _driver_jobs(_sample(bench.modules, 80, 14), folder)

    def timed(side, **options):
        outcomes = gpu.run_jobs([jobs[path][side] for path in jobs], robust=True, limit_s=3,
                                current=True, **{"env": {}, **options})
        return {path: each.nanoseconds for path, each in zip(jobs, outcomes) if not each.failure}

    original = timed(0)
    jobs = {path: jobs[path] for path in original}
    ways = {"our -O output": timed(1)}
    with bench.daemon() as daemon:
        for state in "cold", "warm":
            ways[f"through the layer, {state}"] = timed(
                0, env=daemon.env, launcher=[program("shaderctl"), "run", "-O", "--"])
    for name, modules in by_size(list(jobs)):
        for way, mine in ways.items():
            yield paired(f"{name.title()}: {way}", modules, mine, "the original", original,
                         cost=True)


def layer(bench):
    """A warm layer, on creating a module and its pipeline"""
    folder = bench.folder / "cases"
    folder.mkdir()
    assemble_cases(folder)
    with bench.daemon() as daemon:
        found = figures(program("shaderctl"), "run", "--strict", "--", program("bench/layer"),
                        folder, env={**daemon.env, **vulkan_environment()})
    yield Row("Through the layer", found["layer"], "no layer", found["original"], 1.05, cost=True)
    yield Row("Through the layer", found["layer"], "no layer, our output", found["optimized"], 1.05,
              cost=True)
