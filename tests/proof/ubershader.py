"""A compute shader in the manner of an engine's material system: many features, few in use.

Half of its specialization constants switch a feature on or off, and half choose one of eight
implementations. Each feature is a function of its own that calls small shared helpers.
"""
import random

from tests.proof.gpu import Spec
from tests.support import glslang

SWITCHES = 48  # About 1 MB of SPIR-V.
MODES = 8

_PROLOGUE = """#version 450
layout(local_size_x = 8) in;
layout(binding = 0) buffer Data { uvec4 data[64]; };

struct Surface {
    uvec4 colour;
    uvec3 normal;
    uint gloss;
};

uint scramble(uint x) { return (x ^ x >> 15) * 2246822519u; }
uvec4 blend(uvec4 a, uvec4 b, uint weight) { return (a * (16 - weight) + b * weight) >> 2; }
uvec3 bend(uvec3 normal, uint by) { return by % 2 == 0 ? normal.zxy + by : normal.yzx ^ by; }
"""

_STEPS = [
    "s.colour = blend(s.colour, data[{slot}] * {n}u, s.gloss & 15);",
    "s.normal = bend(s.normal + t.xyz, {n}u);",
    "t = uvec4(s.normal * {n}u, scramble(s.gloss)) + data[{slot}].wzyx;",
    "if ((t.x & 255) > {n}u) s.gloss += t.y; else s.colour.yz ^= t.zw;",
    "for (uint i = 0; i < (s.gloss & 3); i++) t += data[({slot} + i) % 56] * {n}u;",
    "s.gloss = max(s.gloss ^ {n}u, t.w) + min(s.colour.x, s.normal.z);",
]


def _feature(name, rng):
    steps = [rng.choice(_STEPS).format(slot=rng.randrange(56), n=rng.randrange(2, 250))
             for _ in range(11)]
    return "\n    ".join([f"void {name}(inout Surface s)\n{{", "uvec4 t = s.colour;", *steps,
                          "s.colour += t;\n}"])


def source(switches=SWITCHES):
    rng, declarations, calls = random.Random(0), [], []
    for index in range(switches):
        if index % 2:
            declarations += [f"layout(constant_id = {index}) const uint MODE_{index} = 0;",
                             *(_feature(f"mode_{index}_{mode}", rng) for mode in range(MODES))]
            cases = " ".join(f"case {at}: mode_{index}_{at}(s); break;" for at in range(MODES))
            calls.append(f"switch (MODE_{index}) {{ {cases} }}")
        else:
            declarations += [f"layout(constant_id = {index}) const bool USE_{index} = true;",
                             _feature(f"feature_{index}", rng)]
            calls.append(f"if (USE_{index}) feature_{index}(s);")
    return "\n".join([
        _PROLOGUE, *declarations, "void main()\n{", "uint index = gl_LocalInvocationIndex;",
        "Surface s = Surface(data[index], data[index + 8].xyz, index);", *calls,
        "data[56 + index] = s.colour + uvec4(s.normal, s.gloss);\n}"])


def build(path, switches=SWITCHES):
    return glslang(source(switches), path)


def variant(seed, switches=SWITCHES):
    """A value for every constant."""
    rng = random.Random(seed)
    return [Spec(index, rng.randrange(MODES if index % 2 else 2)) for index in range(switches)]


def variant_line(specs):
    """As `shaderctl compile --variants` takes it."""
    return " ".join(f"{spec.id}={spec.bits:#x}" for spec in specs)
