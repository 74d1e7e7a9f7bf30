"""The reflection structs of a stored release, and of a shader that fills most tables."""
import shutil

from tests.support import ROOT, glslang

SHADER = """#version 450
layout(constant_id = 0) const int count = 2;
layout(binding = 0) uniform texture2D images[count];
layout(binding = 1) uniform sampler filtering;
layout(push_constant) uniform Push { mat2 turn; } push;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;
void main() { color = texture(sampler2D(images[0], filtering), push.turn * uv) * gl_FragCoord; }
"""


def write_seeds(folder, daemon):
    shutil.copy(ROOT / "tests/released/0.1.0/collatz.reflect", folder)
    module = glslang(SHADER, folder.parent / "shader.spv", "frag")
    daemon.ctl("compile", "--emit", "reflect-structs", "--out-dir", folder, module)
