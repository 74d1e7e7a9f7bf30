"""Source-level debug information stays valid and true under `-O`."""
import re

from tests.support import disassemble, glslang, validate

PARAMETERS = """#version 460
    layout(binding = 0) uniform texture2D layers[4];
    layout(binding = 1) uniform sampler linear;
    layout(location = 0) in vec2 position;
    layout(location = 0) out vec4 colour;
    vec4 fetch(texture2D layer, const vec2 where) {
        vec4 texel = texture(sampler2D(layer, linear), where);
        return texel;
    }
    void main() { colour = fetch(layers[2], position * 2.0); }"""


def test_inlined_parameters_and_promoted_variables_are_described(shared_daemon, tmp_path):
    module = glslang(PARAMETERS, tmp_path / "a.spv", "frag", flags=["-gV"], current=True)
    module.write_bytes(shared_daemon.compile(module, "-O", "--emit", "spirv"))
    validate(module)
    text = disassemble(module)
    assert "OpFunctionCall" not in text and "DebugDeclare" not in text
    producers = [re.search(rf"{value} = (\w+)", text)[1]
                 for value in re.findall(r"DebugValue \S+ (\S+)", text)]
    assert producers == ["OpVectorTimesScalar", "OpImageSampleImplicitLod"]
