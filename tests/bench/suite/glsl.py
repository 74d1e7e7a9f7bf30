"""The section that times GLSL, beside glslc and libshaderc."""
import os
import random
import time
from pathlib import Path

import pytest

from tests.bench.suite.bench import paired, per_file
from tests.bench.suite.rows import Row
from tests.support import BUILD, find_tool, program, run
from tests.support.glsl import matching_glslc

SAMPLE_SIZE = 80
STAGES = {0: "vert", 4: "frag", 5: "comp"}  # By SPIR-V's execution model.
OP_ENTRY_POINT = 15


def _stage_of(module):
    words = memoryview(module.read_bytes()).cast("I")
    at = 5
    while at < len(words) and words[at] & 0xffff != OP_ENTRY_POINT:
        at += max(words[at] >> 16, 1)
    return STAGES.get(words[at + 1]) if at + 1 < len(words) else None


def decompiled(modules, folder):
    """Yields SPIRV-Cross's GLSL for the modules that it takes."""
    for module in modules:
        source = folder / f"{module.stem}.{_stage_of(module)}"
        if _stage_of(module) and run(find_tool("spirv-cross"), "-V", module, "--output", source,
                                     status=None).returncode == 0:
            yield source


def candidates(bench, folder):
    """The GLSL below $SOURCES, or else SPIRV-Cross's for the corpus, in a fixed random order."""
    def shuffled(paths):
        return random.Random(1).sample(paths, len(paths))

    if not os.environ.get("SOURCES"):
        return decompiled(shuffled(bench.modules), folder)
    return shuffled([path for path in sorted(Path(os.environ["SOURCES"]).rglob("*"))
                     if path.suffix[1:] in STAGES.values()])


def _sample(bench, folder):
    """{path: libshaderc's time} for distinct shaders that it compiles."""
    by_name = {}
    for path in candidates(bench, folder):
        by_name.setdefault(path.name, path)
        if len(by_name) == 2 * SAMPLE_SIZE:
            break
    timed = per_file(program("bench/shaderc-time"), *by_name.values())
    return {path: ns for path, [ns] in list(timed.items())[:SAMPLE_SIZE]}


def _all_at_once_ns(command, sources, folder, before):
    def once():
        before()
        for old in folder.glob("*.spv"):
            old.unlink()
        start = time.perf_counter_ns()
        command("-O", "-c", "--target-env=vulkan1.2", *sources, cwd=folder)
        return time.perf_counter_ns() - start
    return min(once() for _ in range(3))


def glsl(bench):
    """GLSL with -O, with the daemon running"""
    if not (BUILD / "shaderd-shaderc").exists():
        pytest.skip("this build has no shaderc")
    ours, glslc, folder = program("shaderd-glslc"), matching_glslc(), bench.folder / "glsl"
    folder.mkdir()
    library = _sample(bench, folder)
    sources = list(library)
    with bench.daemon() as daemon:
        lines = per_file(program("bench/glsl"), ours, glslc, folder, *sources, env=daemon.env)
        first, hit, true, theirs, call, mapped = (
            {path: numbers[way] for path, numbers in lines.items()} for way in range(6))
        yield paired("shaderd-glslc, a process a file, empty cache", sources, first, "glslc -O",
                     theirs, goal=40, chart="GLSL, a process a file, against glslc -O")
        yield paired("shaderd-glslc, a hit", sources, hit, "/bin/true", true, goal=2, cost=True)
        yield paired("A first compile through the library", sources, call,
                     "warm libshaderc -O", library, goal=2)
        yield paired("A hit through the library, with reading the file", sources, mapped,
                     "warm libshaderc -O", library)

        together = _all_at_once_ns(lambda *words, **options: run(glslc, *words, **options), sources,
                                   folder, lambda: None)
        yield Row(f"shaderd-glslc, all {len(sources)} files at once, empty cache",
                  _all_at_once_ns(lambda *words, **options: daemon.run(ours, *words, **options),
                                  sources, folder, lambda: daemon.ctl("clear")),
                  "glslc -O, all at once", together)
        yield Row("shaderd-glslc, a process a file, in all", sum(first.values()),
                  "glslc -O, all at once", together)
