"""The options of docs/trimming.md that the goldens cannot show."""
import json
import lzma
import re
import struct

import pytest

from tests.proof import gpu, ubershader
from tests.proof.batch import compile_batch, complaints
from tests.support import corpus, disassemble, glslang

EVERYTHING = ("--drop-unused --drop-unused-outputs --drop-unused-specs --strip-reflection "
              "--strip-non-semantic --merge-duplicates --narrow-loads --trim-capabilities "
              "--stable-ids").split()

SHADER = """#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_KHR_shader_subgroup_clustered : require
#extension GL_KHR_shader_subgroup_vote : require
#extension GL_EXT_shader_realtime_clock : require
layout(constant_id = 0) const bool fancy = true;
layout(binding = 0) buffer Data { uint words[]; } data;
layout(binding = 1) uniform Half { float16_t h; } halves;
layout(binding = 2) writeonly uniform image1D line;
layout(push_constant) uniform Pushed { double d; } pushed;

void main()
{
    if (fancy) {
        data.words[1] = uint(pushed.d) + uint(halves.h) + clockRealtime2x32EXT().x;
        imageStore(line, 0, vec4(subgroupClusteredAdd(1.0, 2)));
    }
    data.words[0] = subgroupAll(data.words[3] == 3) ? 7 : 9;
}
"""


@pytest.fixture(scope="module")
def shader(tmp_path_factory):
    return glslang(SHADER, tmp_path_factory.mktemp("trimming") / "shader.spv", flags=["-gV"],
                   current=True)


def declared(module):
    return set(re.findall(r'Op(?:Capability|Extension) "?(\w+)', disassemble(module)))


@pytest.mark.parametrize("options", [[], ["-O"]])
def test_a_variant_loses_what_only_its_dead_branch_needed(options, shader, daemon, tmp_path):
    def variant(fancy, *more, emit="spirv"):
        output = tmp_path / f"{fancy}.{'spv' if emit == 'spirv' else 'json'}"
        daemon.ctl("compile", "--emit", emit, "--spec", f"fancy={fancy}", "--drop-unused",
                   "--trim-capabilities", *options, *more, shader, "-o", output)
        return output

    assert declared(shader) - declared(variant("true")) == {"GroupNonUniform"}  # Others imply it.
    assert declared(variant("false", "--strip")) == {"Shader", "GroupNonUniformVote"}
    entry, = json.loads(variant("false", emit="reflect").read_text())["entry_points"]
    assert [each["name"] for each in entry["descriptor_sets"][0]["bindings"]] == ["data"]
    assert not entry["push_constants"]

    module = variant("false", *EVERYTHING)
    assert complaints(tmp_path) == {}
    outcome, = gpu.run_jobs([gpu.buffer_job(module, gpu.save_words(tmp_path / "data", range(4)))])
    assert outcome.words == [7, 1, 2, 3]


def test_flags_past_the_sixteenth_tell_requests_apart(shader, daemon):
    outputs = [daemon.compile(shader, "--emit", "spirv", *flags)
               for flags in ([], ["--stable-ids"], ["--strip-non-semantic"], ["--stable-ids"])]
    assert len(set(outputs)) == daemon.stats()["compiles"] == 3


def test_real_modules_stay_valid(tmp_path):
    assert compile_batch(corpus(), tmp_path, *EVERYTHING) == {}
    assert complaints(tmp_path) == {}


def test_ids_are_dense(shader, tmp_path):
    assert compile_batch([shader], tmp_path, "-O") == {}
    bound, = struct.unpack_from("I", (tmp_path / shader.name).read_bytes(), 12)
    ids = re.findall(r"^ *%(\d+) = ", disassemble(tmp_path / shader.name, "--raw-id"), re.M)
    assert sorted(map(int, ids)) == list(range(1, bound))


@pytest.mark.plain_build
def test_variants_compress_better_with_stable_ids(tmp_path):
    module = ubershader.build(tmp_path / "uber.spv")

    def compressed_size(*flags):
        variants = b""
        for switch in range(8):
            assert compile_batch([module], tmp_path / "out", "-O", "--strip", "--freeze-specs",
                                 "--spec", f"{switch}=1", *flags) == {}
            variants += (tmp_path / "out" / module.name).read_bytes()
        return len(lzma.compress(variants))

    assert compressed_size("--stable-ids") < 0.8 * compressed_size()
