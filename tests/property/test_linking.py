"""Pipelines link to valid SPIR-V that matches exactly and draws the same image."""
from collections import Counter

import pytest

from tests.proof import spirv
from tests.proof.batch import complaints
from tests.proof.differential.rewrite import define_everything
from tests.proof.linking import corpus as real, drawing, generator
from tests.proof.linking.bundles import Stage, interface_faults, link_all, varying_count
from tests.support import corpus
from tests.support.glsl import needs_shaderc, write_tree


def random_pipelines(seeds, daemon, folder, target="vulkan1.2"):
    sources = [{f"{seed}.{stage}": text for stage, text in generator.generate(seed).items()}
               for seed in seeds]
    write_tree(folder / "glsl", {name: text for each in sources for name, text in each.items()})
    daemon.ctl("compile", "--sources", "--target-env", target, "--emit", "spirv", "--out-dir",
               folder / "glsl", folder / "glsl", timeout=None)
    return [[Stage((folder / "glsl" / f"{name}.spv").read_bytes()) for name in each]
            for each in sources]


def assert_sound(names, linked, folder):
    assert {name: each.failure or list(interface_faults(each.reflection))
            for name, each in zip(names, linked)
            if each.failure or any(interface_faults(each.reflection))} == {}
    assert complaints(folder / "spirv") == {}


@needs_shaderc
@pytest.mark.parametrize("flags", ["", "-Os --strip --compact-bindings", "-O --lower phis,switch",
                                   "-O --disable-pass dead-code,inline,ssa,composites"])
def test_random_pipelines_are_valid(flags, long, shared_daemon, tmp_path):
    seeds = range(1000, 1000 + (3000 if long else 60))
    pipelines = random_pipelines(seeds, shared_daemon, tmp_path)
    assert_sound(seeds, link_all(pipelines, tmp_path, *flags.split()), tmp_path)


@needs_shaderc
@pytest.mark.plain_build
def test_random_pipelines_draw_the_same(long, shared_daemon, tmp_path):
    seeds = range(1200 if long else 30)
    pipelines = random_pipelines(seeds, shared_daemon, tmp_path)
    linked = link_all(pipelines, tmp_path)
    assert_sound(seeds, linked, tmp_path)
    verdicts = drawing.compare(pipelines, linked, tmp_path)
    assert {seed: verdict for seed, verdict in zip(seeds, verdicts)
            if verdict not in (drawing.SAME, drawing.CLOSE)} == {}

    before = drawing.reflect_all([stage.code for each in pipelines for stage in each],
                                 tmp_path / "before")
    assert sum(varying_count(each.reflection) for each in linked) < sum(
        map(varying_count, before)) / 2


def nudge_floats(path):
    header, instructions = spirv.decode(path.read_bytes())
    floats = {each.result for each in instructions
              if each.name == "TypeFloat" and each.operands == [32]}
    path.write_bytes(spirv.encode(header, [
        each._replace(operands=[each.operands[0] + (1 << 16)])
        if each.name == "Constant" and each.type in floats else each for each in instructions]))


@needs_shaderc
@pytest.mark.plain_build
def test_a_small_change_to_the_image_is_noticed(shared_daemon, tmp_path):
    pipelines = random_pipelines([0, 1], shared_daemon, tmp_path)
    linked = link_all(pipelines, tmp_path)
    for each in linked:
        nudge_floats(each.paths[-1])
    assert drawing.compare(pipelines, linked, tmp_path) == [drawing.DIFFERENT] * 2


def differs_once_defined(stages, folder):
    """Some shaders write a component that they never set, which may then be anything."""
    defined = [[Stage(define_everything(stage.code)) for stage in stages]]
    return drawing.compare(defined, link_all(defined, folder), folder)[0] not in (drawing.SAME,
                                                                                  drawing.CLOSE)


@pytest.mark.plain_build
def test_real_pipelines_draw_the_same(long, tmp_path):
    found = real.pipelines(corpus())
    names = list(found)[::1 if long else 20]
    if not names:
        pytest.skip("the corpus has no stages that belong together")
    pipelines = [real.in_view(found[name]) for name in names]
    linked = link_all(pipelines, tmp_path)

    # Some are of a pipeline whose stages in between have other names.
    fitting = [at for at, each in enumerate(linked) if "writes nothing there" not in each.failure]
    assert len(fitting) >= 0.9 * len(names)
    names, pipelines, linked = ([each[at] for at in fitting] for each in (names, pipelines, linked))
    assert_sound(names, linked, tmp_path)
    verdicts = drawing.compare(pipelines, linked, tmp_path)
    print(Counter(verdicts))
    suspects = [at for at, each in enumerate(verdicts) if each == drawing.DIFFERENT]
    assert [str(names[at]) for at in suspects
            if differs_once_defined(pipelines[at], tmp_path / f"defined-{at}")] == []
    drawable = [each for each in verdicts if "the driver fails on the original" not in each]
    if not drawable:
        pytest.skip("the corpus has no pipeline that lavapipe draws")
    assert sum(each in drawing.COMPARED for each in drawable) >= len(drawable) / 2
