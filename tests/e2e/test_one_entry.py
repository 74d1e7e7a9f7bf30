"""Specialization values share a cache entry, however they are spelled."""
import random
import struct

import pytest

from tests.support import glslang, program, wait_until
from tests.support.wire import Connection, schema

SHADER = """#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(constant_id = 0) const int SIZE = 1;
layout(constant_id = 2) const bool FAST = false;
layout(constant_id = 5) const float SCALE = 1;
layout(constant_id = 3) const int8_t TINY = int8_t(1);
layout(binding = 0) buffer Data { float values[]; };
void main() { if (FAST) values[SIZE] *= SCALE + float(TINY); }
"""
HALF = struct.unpack("<I", struct.pack("<f", 0.5))[0]
SPELLINGS = {
    0: ["16", "0x10", "+16", "016"], 2: ["true", "1", "TRUE", "0x7"],
    5: ["0.5", "5e-1", ".50", hex(HALF)], 3: ["-1", "0xff"],
}
NAMES = {0: "SIZE", 2: "FAST", 5: "SCALE", 3: "TINY"}
AS_AN_ENGINE_GIVES_THEM = {5: HALF, 0: 16, 3: 0xffffffff, 2: 1}


@pytest.fixture(scope="module")
def module(tmp_path_factory):
    return glslang(SHADER, tmp_path_factory.mktemp("one-entry") / "shader.spv")


def spelled(generator):
    specs = [f"{generator.choice([id, NAMES[id]])}={generator.choice(texts)}"
             for id, texts in SPELLINGS.items()]
    specs += [f"{id}=anything" for id in generator.sample([1, 4, 99], generator.randrange(3))]
    generator.shuffle(specs)
    return [f"--spec={spec}" for spec in ["SIZE=4"] * generator.randrange(2) + specs]


def test_every_spelling_is_one_entry_with_one_result(daemon, module):
    generator = random.Random(1)
    results = {daemon.compile(module, "-O", *spelled(generator), *where)
               for where in [[]] * 12 + [["--no-daemon"]] * 4}
    specs = [{"id": id, "bits": bits} for id, bits in {**AS_AN_ENGINE_GIVES_THEM, 7: 1}.items()]
    with Connection(daemon) as engine:
        for handle in 0, 1:
            reply = engine.compile(module.read_bytes(), handle=handle,
                                   options={"optimize": True, "specs": specs})
            assert reply.response.origin == schema().ORIGIN_CACHE
            results.add(reply.payload)
    assert len(results) == 1
    assert [daemon.stats()[name] for name in ("entries", "compiles")] == [1, 1]


def test_values_that_differ_do_not_share(daemon, module):
    values = [[], ["0=1"], ["0=16"], ["SIZE=16", "0=17"], ["5=16"], ["SCALE=0"], ["SCALE=-0"]]
    results = {daemon.compile(module, *(f"--spec={spec}" for spec in specs)) for specs in values}
    assert len(results) == daemon.stats()["entries"] == len(values)


@pytest.mark.parametrize("flags", [[], ["-O"]])
def test_values_only_for_absent_ids_are_no_values(daemon, tmp_path, flags):
    """Large enough that a variant of it is optimized twice."""
    body = "".join(f"values[{i}] += values[{i + 1}] * SCALE;" for i in range(300))
    module = glslang(SHADER.replace("if (FAST)", body), tmp_path / "large.spv")
    plain = daemon.compile(module, *flags)
    for where in [], ["--no-daemon"]:
        assert daemon.compile(module, *flags, "--spec=99=1", *where) == plain
    assert daemon.stats()["entries"] == 1


@pytest.mark.parametrize("spec, complaint", [("SIZE=big", "whole number"), ("NONE=1", "is named")])
def test_a_wrong_value_is_still_refused(daemon, module, spec, complaint):
    daemon.compile(module)
    done = daemon.ctl("compile", "--spec", spec, "-o", "/dev/null", module, status=1)
    assert complaint in done.stderr


@pytest.mark.threads
def test_an_engine_gets_mapped_hits_on_what_the_command_line_warmed(daemon, module):
    daemon.compile(module)
    daemon.compile(module, *spelled(random.Random(2)))
    pairs = [f"{id}={bits}" for id, bits in AS_AN_ENGINE_GIVES_THEM.items()]

    def origins(*values, **env):
        done = daemon.run(program("tests/tools/variant_client"), module, *values, env=env)
        return set(done.stdout.split())
    wait_until(lambda: origins(*pairs) == {"mapped"}, "the entry to be written")
    assert origins("1=9", *pairs, "1000=3") == {"mapped"}
    assert origins(*pairs, MISLED="1") == {"mapped"}
    assert daemon.stats()["compiles"] == 2
