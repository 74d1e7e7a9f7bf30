"""Shaders compute the same before and after -O, and the comparison would notice if they did not."""
import pytest

from tests.proof import spirv
from tests.proof.differential.compare import COMPARED, DIFFERENT, SAME, Comparison, compare
from tests.support import ROOT, corpus, glslang

pytestmark = pytest.mark.plain_build


@pytest.fixture(scope="module")
def shaders(tmp_path_factory):
    """One each of compute, fragment and vertex."""
    folder = tmp_path_factory.mktemp("differential")
    return [glslang(source, folder / f"{source.name}.spv")
            for source in sorted((ROOT / "tests/shaders/differential").iterdir())]


def subtract_instead_of_adding(data):
    header, instructions = spirv.decode(data)
    return spirv.encode(header, [each._replace(name="FSub") if each.name == "FAdd" else each
                                 for each in instructions])


@pytest.mark.parametrize("specialize, count", [(False, 3), (True, 2)])
def test_each_stage_computes_the_same(specialize, count, shaders, tmp_path):
    trials = Comparison(tmp_path, specialize=specialize).judge(shaders)
    assert [trial.verdict for trial in trials] == [SAME] * count


def test_a_wrong_output_is_noticed_in_each_stage(shaders, tmp_path):
    trials = Comparison(tmp_path, tamper=subtract_instead_of_adding).judge(shaders)
    assert [trial.verdict for trial in trials] == [DIFFERENT] * 3


@pytest.mark.parametrize("specialize", [False, True])
def test_real_shaders_compute_the_same(specialize, long):
    trials = list(compare(corpus()[::1 if long else 25], specialize=specialize))
    assert [str(trial.module) for trial in trials if trial.verdict == DIFFERENT] == []
    assert specialize or sum(trial.verdict in COMPARED for trial in trials) > len(trials) / 2
