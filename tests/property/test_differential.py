"""Shaders compute the same before and after -O, and the comparison would notice if they did not."""
import struct

import pytest

from tests.proof import spirv
from tests.proof.differential.compare import (COMPARED, DIFFERENT, ROUNDING, SAME, Comparison,
                                              compare)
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


INTEGER_OUTPUTS = {
    "comp": "layout(binding = 0) buffer B { float f; int o; }; void main() { f = 1; o = VALUE; }",
    "vert": "layout(location = 0) out float f; layout(location = 1) out int o;"
            " void main() { f = 1; o = VALUE; gl_Position = vec4(1); }",
    "frag": "layout(location = 0) out int o; void main() { o = VALUE; }",
}


# Read as floats, the first two pairs are NaNs, and the last differs in its last bit.
@pytest.mark.parametrize("right, wrong", [(-1, -2), (-3, -4_000_000), (0x40000000, 0x40000001)])
def test_a_wrong_integer_is_noticed_in_each_stage(right, wrong, tmp_path):
    def tamper(data):
        header, instructions = spirv.decode(data)
        return spirv.encode(header, [
            each._replace(operands=[wrong % 2 ** 32])
            if (each.name, each.operands) == ("Constant", [right % 2 ** 32]) else each
            for each in instructions])

    modules = [glslang(f"#version 450\n{text}".replace("VALUE", str(right)),
                       tmp_path / f"{stage}.spv", stage) for stage, text in INTEGER_OUTPUTS.items()]
    trials = Comparison(tmp_path, tamper=tamper).judge(modules)
    assert [trial.verdict for trial in trials] == [DIFFERENT] * 3


def test_the_last_bit_of_a_float_is_told_from_a_wrong_value(tmp_path):
    def tamper(data):
        return data.replace(struct.pack("I", 0x40490000), struct.pack("I", 0x40490001))

    module = glslang("#version 450\nlayout(binding = 0) buffer B { int i; float o; };"
                     " void main() { o = 3.140625; }", tmp_path / "float.spv")
    trial, = Comparison(tmp_path, tamper=tamper).judge([module])
    assert trial.verdict == ROUNDING


@pytest.mark.parametrize("specialize", [False, True])
def test_real_shaders_compute_the_same(specialize, long):
    trials = list(compare(corpus()[::1 if long else 25], specialize=specialize))
    assert [str(trial.module) for trial in trials if trial.verdict == DIFFERENT] == []
    assert specialize or sum(trial.verdict in COMPARED for trial in trials) > len(trials) / 2
