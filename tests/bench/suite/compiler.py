"""The sections that time the compiler in process."""
import itertools

import pytest

from tests.bench.suite import glsl
from tests.bench.suite.bench import (MESA, SPIRV_OPT, by_size, column, mesa, ours, paired,
                                     spirv_opt)
from tests.bench.suite.rows import Row, size
from tests.proof import growth as axes
from tests.proof import ubershader
from tests.support import find_tool, run

OPTIMIZED = ("--emit", "spirv", "-O")
PEER_LIMIT_S = 45


def _count(number):
    return f"{number:,.1f}"


def translate(bench):
    """Translating, in process"""
    theirs, ir = column(bench.mesa), ours(bench.modules)
    spirv = column(ours(bench.modules, "--emit", "spirv"))
    for name, modules in by_size(bench.modules):
        yield paired(f"SPIR-V to IR, {name}", modules, column(ir), MESA, theirs, goal=15)
        yield paired(f"SPIR-V to SPIR-V, {name}", modules, spirv, MESA, theirs, goal=4)
    yield Row("Serialized IR, all modules", sum(each.output_bytes for each in ir.values()),
              "the SPIR-V", sum(each.input_bytes for each in ir.values()), 2, cost=True, unit=size)
    yield _job_memory("IR", ir)


def _job_memory(output, timings):
    def allowance(timing):
        return 20 * timing.input_bytes + 8_000_000

    worst = max(timings.values(), key=lambda each: each.memory_bytes / allowance(each))
    return Row(f"A job's memory for {output}, the worst module", worst.memory_bytes,
               "20x its input + 8 MB", allowance(worst), 1, cost=True, unit=size)


def _optimized_rows(name, modules, mine, theirs):
    yield paired(f"-O, {name}", modules, column(mine), SPIRV_OPT, column(theirs), goal=200)
    yield paired(f"Instructions left, {name}", modules, column(mine, "instructions"), SPIRV_OPT,
                 column(theirs, "instructions"), goal=0.85 if name == "small" else 0.8, cost=True,
                 unit=_count)
    yield paired(f"Bytes left, {name}", modules, column(mine, "output_bytes"), SPIRV_OPT,
                 column(theirs, "output_bytes"), cost=True, unit=size)


def optimize(bench):
    """Optimizing, in process"""
    theirs, mine = bench.spirv_opt, ours(bench.modules, *OPTIMIZED)
    for name, modules in by_size(bench.modules):
        yield from _optimized_rows(name, modules, mine, theirs)
    worst = min(theirs, key=lambda path: theirs[path].ns / mine[path].ns)
    yield Row("-O, the module with the least lead", mine[worst].ns, SPIRV_OPT, theirs[worst].ns, 1)
    yield _job_memory("-O", mine)


def shrink(bench):
    """Optimizing for size, with stripping"""
    sample = bench.modules[::4]
    theirs = spirv_opt(sample, ["-Os", "--strip-debug", "--strip-nonsemantic"], alone=True)
    for extra in [], ["--drop-unused"]:
        mine = ours(sample, "--emit", "spirv", "-Os", "--strip", *extra)
        for name, modules in by_size(sample):
            yield paired(f"Bytes left by {' '.join(['-Os', *extra])}, {name}", modules,
                         column(mine, "output_bytes"), "spirv-opt -Os",
                         column(theirs, "output_bytes"), goal=0.88, cost=True, unit=size)


def reflect(bench):
    """Reflecting, in process"""
    structs, json = (column(ours(bench.modules, "--emit", kind))
                     for kind in ("reflect-structs", "reflect"))
    for name, modules in by_size(bench.modules):
        yield paired(f"Reflection as JSON, {name}", modules, json, "the structs", structs, goal=4,
                     cost=True)


def _with_debug_info(sources, count, folder):
    command = [find_tool("glslangValidator", current=True), "-V", "-gVS",
               "--target-env", "spirv1.5"]
    outputs = ((source, folder / f"{number}.{count}.spv") for number, source in enumerate(sources))
    return list(itertools.islice((output for source, output in outputs if
                                  run(*command, source, "-o", output, status=None).returncode == 0),
                                 count))


def debug(bench):
    """Modules with full NonSemantic debug information, in process"""
    folder = bench.folder / "debug"
    folder.mkdir()
    groups = dict(by_size(bench.modules))
    usual = _with_debug_info(glsl.candidates(bench, folder), 60, folder)
    yield paired("SPIR-V to IR", usual, column(ours(usual)), MESA, column(mesa(usual)), goal=10)
    if large := _with_debug_info(glsl.decompiled(groups.get("large", [])[::5], folder), 4, folder):
        yield paired("-O, large", large, column(ours(large, *OPTIMIZED)), SPIRV_OPT,
                     column(spirv_opt(large, limit_s=PEER_LIMIT_S)), goal=200)


def zink(bench):
    """Untuned inputs: Zink's SPIR-V of piglit"""
    everything = sorted(bench.zink.rglob("*.spv"))
    if not everything:
        pytest.skip("run `make piglit` first, or pass ZINK=DIR to make")
    sample = everything[::len(everything) // 2000 + 1]
    ir, by_mesa = column(ours(sample)), column(mesa(sample))
    optimized, by_spirv_opt = ours(sample, *OPTIMIZED), spirv_opt(sample, limit_s=PEER_LIMIT_S)
    for name, modules in by_size(sample):
        yield paired(f"SPIR-V to IR, {name}", modules, ir, MESA, by_mesa, goal=15)
        yield from _optimized_rows(name, modules, optimized, by_spirv_opt)


def huge(bench):
    """Untuned inputs: ten times the corpus's largest module"""
    wanted_bytes = 10 * max(path.stat().st_size for path in bench.modules)
    unit_bytes = ubershader.build(bench.folder / "uber.spv").stat().st_size / ubershader.SWITCHES
    module = ubershader.build(bench.folder / "huge.spv", int(wanted_bytes / unit_bytes) + 2)
    name = size(module.stat().st_size)
    yield Row(f"SPIR-V to IR, {name}", ours([module])[module].ns, MESA,
              column(mesa([module])).get(module), 10)
    theirs = column(spirv_opt([module], limit_s=PEER_LIMIT_S))
    yield Row(f"-O, {name}", ours([module], *OPTIMIZED, "--runs", 3)[module].ns,
              SPIRV_OPT + ", stopped at" * (not theirs),
              theirs.get(module, PEER_LIMIT_S * 1e9), 100)


def growth(bench):
    """Ten times the module along one axis, at its worst output"""
    for axis in axes.AXES:
        small, large = axes.write_pair(axis, bench.folder)
        timings = {name: column(ours([small, large], "--runs", 3, "--processor-time", *flags))
                   for name, flags in axes.SETTINGS.items()}
        name, worst = max(timings.items(), key=lambda item: item[1][large] / item[1][small])
        yield Row(f"{axis.__name__.replace('_', ' ').capitalize()}: {name}",
                  worst[large], "a tenth of it", worst[small], 20, cost=True)
