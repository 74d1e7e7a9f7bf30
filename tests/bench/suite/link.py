"""Linking pipelines, beside optimizing their stages apart."""
import random

from tests.bench.suite.bench import paired, per_file
from tests.bench.suite.rows import Row
from tests.proof import gpu, spirv
from tests.proof.batch import compile_batch
from tests.proof.linking import corpus, drawing
from tests.proof.linking.bundles import Stage, bundle, link_all, varying_count
from tests.support import glslang, program

FEATURES = 12
FLAGS = ["-O", "--freeze-specs"]
APART = "-O on each stage"

_VERTEX = """#version 450
layout(binding = 0) uniform Scene { mat4 model, view, projection, spaces[12]; vec4 knobs[12]; };
layout(location = 0) in vec4 position;
layout(location = 1) in vec3 normal;
%s
void main() {
    vec4 world = model * position;
    gl_Position = projection * (view * world);
%s
}"""
_FRAGMENT = """#version 450
layout(binding = 1) uniform sampler2D map;
layout(location = 0) out vec4 color;
%s
void main() {
    color = vec4(0.5);
%s
}"""
_FEATURES = [  # What the vertex stage writes, and what the fragment stage adds for it.
    ("spaces[#] * (view * world)", "textureProj(map, v#.xyw)"),
    ("vec4(normalize(mat3(spaces[#]) * normal), 1)", "vec4(max(v#.z, 0) * v#.w)"),
    ("vec4(sin(world.xy * knobs[#].xy), cos(world.z), exp(-world.w))", "texture(map, v#.xy)"),
    ("vec4(reflect(world.xyz, normal) * knobs[#].xyz, 0)", "vec4(normalize(v#.xyz), v#.w)"),
]


def _ubershader(folder):
    """Each of its fragment stage's switches reads a varying that the vertex stage always writes."""
    def each(template):
        return "\n".join(template.format(*_FEATURES[index % 4]).replace("#", str(index))
                         for index in range(FEATURES))

    vertex = _VERTEX % (each("layout(location = #) out vec4 v#;"), each("v# = {0};"))
    fragment = _FRAGMENT % (each("layout(location = #) in vec4 v#;\n"
                                 "layout(constant_id = #) const bool F# = true;"),
                            each("if (F#) color += {1};"))
    return [glslang(text, folder / f"uber.{stage}.spv", stage).read_bytes()
            for stage, text in (("vert", vertex), ("frag", fragment))]


def _variants(folder):
    """A third of the features is on in each. The values become defaults, which -O then freezes."""
    vertex, fragment = _ubershader(folder)
    header, instructions = spirv.decode(fragment)
    rng = random.Random(0)
    return [[Stage(vertex), Stage(spirv.encode(header, [
        each._replace(name="SpecConstantFalse")
        if each.name == "SpecConstantTrue" and rng.random() < 2 / 3 else each
        for each in instructions]))] for _ in range(12)]


def _instruction_count(path):
    instructions = spirv.decode(path.read_bytes())[1]
    return len(instructions) - [each.name for each in instructions].index("Function")


def _count(number):
    return f"{number:,}"


def _save(pipelines, folder):
    """Returns the paths of each pipeline's stages, as they are and optimized apart."""
    originals = [[folder / f"{index}.{at}.spv" for at in range(len(stages))]
                 for index, stages in enumerate(pipelines)]
    for paths, stages in zip(originals, pipelines):
        for path, stage in zip(paths, stages):
            path.write_bytes(stage.code)
    assert not compile_batch(sum(originals, []), folder / "apart", "--unchecked", *FLAGS)
    return originals, [[folder / "apart" / path.name for path in paths] for paths in originals]


def _driver_times(pipelines, folder):
    """{index: nanoseconds} for the linked stages, then for those optimized apart."""
    linked = [each.paths for each in link_all(pipelines, folder, "--unchecked", *FLAGS)]
    jobs = {index: job for index, job in enumerate(drawing.jobs_for(pipelines, folder))
            if not isinstance(job, str)}
    sides = linked, _save(pipelines, folder)[1]
    rounds = [[gpu.run_jobs([drawing.with_stages(job, side[index]) for index, job in jobs.items()],
                            robust=True, limit_s=3, current=True, env={}) for side in sides]
              for _ in range(2)]
    return [{index: min(each.nanoseconds for each in outcomes)
             for index, *outcomes in zip(jobs, *side) if not any(each.failure for each in outcomes)}
            for side in zip(*rounds)]


def _measure(name, pipelines, folder, driver_count):
    results = link_all(pipelines, folder, "--unchecked", *FLAGS)
    pipelines, results = zip(*(each for each in zip(pipelines, results) if not each[1].failure))
    bundles = [folder / f"{index}.pipeline" for index in range(len(pipelines))]
    for path, pipeline in zip(bundles, pipelines):
        path.write_bytes(bundle(pipeline))
    stages, optimized = _save(pipelines, folder)
    every_stage = sum(stages, [])
    timed = per_file(program("bench/compile"), *FLAGS, "--emit", "spirv", "--runs", 15, *bundles,
                     *every_stage)
    linking = {path: timed[path][1] for path in bundles}
    apart = {path: sum(timed[each][1] for each in own) for path, own in zip(bundles, stages)}
    yield paired(f"{name}: link, with its layout", bundles, linking, APART, apart, goal=1.5,
                 cost=True)
    reflecting = per_file(program("bench/compile"), *FLAGS, "--emit", "reflect-structs", "--runs",
                          15, *every_stage)
    both = {path: apart[path] + sum(reflecting[each][1] for each in own)
            for path, own in zip(bundles, stages)}
    yield paired(f"{name}: link, with its layout", bundles, linking, "those, and reflecting each",
                 both, cost=True)

    linked = [each.paths for each in results]
    counts = [sum(_instruction_count(path) for paths in side for path in paths)
              for side in (linked, optimized)]
    yield Row(f"{name}: instructions in functions", counts[0], APART, counts[1], cost=True,
              unit=_count)
    before = drawing.reflect_all([path.read_bytes() for path in every_stage], folder / "before")
    scalars = sum(varying_count(each.reflection) for each in results)
    yield Row(f"{name}: scalars of varyings", scalars, APART, sum(map(varying_count, before)),
              cost=True, unit=_count)

    sample = pipelines[::max(1, len(pipelines) // driver_count)]
    ours, theirs = _driver_times([corpus.in_view(each) for each in sample], folder / "driver")
    yield paired(f"{name}: lavapipe, creation through first use", list(ours), ours, APART, theirs,
                 cost=True)


def link(bench):
    """Linked pipelines"""
    folder = bench.folder / "link"
    folder.mkdir()
    if real := list(corpus.pipelines(bench.modules).values()):
        yield from _measure("Corpus", real, folder / "corpus", 24)
    yield from _measure("Ubershader variants", _variants(folder), folder / "variants", 6)
