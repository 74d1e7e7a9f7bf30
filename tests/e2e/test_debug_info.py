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


NESTED_CALLS = """#version 460
    layout(location = 0) in float x;
    layout(location = 0) out vec2 colour;
    float leaf(float v) { return sin(v); }
    float middle(float v) {
        float inner = leaf(v);
        return cos(inner);
    }
    void main() {
        float a = middle(x);
        float b = middle(a);
        colour = vec2(a, tan(b));
    }"""


def call_stacks(module):
    """For each Sin, Cos and Tan in order: its line, then those of the calls that led to it."""
    text = disassemble(module)
    definitions = {id_: words.split() for id_, words in re.findall(r"(%\w+) = (.*)", text)}
    stacks, site, line = [], [], None
    for name, operands in re.findall(r"= OpExtInst \S+ \S+ (\w+)(.*)", text):
        if name == "DebugScope":
            site = operands.split()[1:]
        elif name == "DebugLine":
            line = operands.split()[1]
        elif name in ("Sin", "Cos", "Tan"):
            lines, outer = [line], site
            while outer:
                _, _, _, _, call_line, _, *outer = definitions[outer[0]]
                lines.append(call_line)
            stacks.append((name, *(int(definitions[each][-1]) for each in lines)))
    return stacks


def test_inlined_code_says_where_it_was_called(shared_daemon, tmp_path):
    module = glslang(NESTED_CALLS, tmp_path / "a.spv", "frag", flags=["-gV"], current=True)
    expected = [("Sin", 4, 6, 10), ("Cos", 7, 10), ("Sin", 4, 6, 11), ("Cos", 7, 11), ("Tan", 12)]
    at_once = tmp_path / "at-once.spv"
    at_once.write_bytes(shared_daemon.compile(module, "-O", "--emit", "spirv"))
    validate(at_once)
    assert call_stacks(at_once) == expected

    # The same must come of a callee that has inlined code already.
    in_steps = tmp_path / "in-steps.spv"
    in_steps.write_bytes(shared_daemon.compile(module, "-Os", "--emit", "spirv"))
    assert disassemble(in_steps).count("OpFunctionCall") == 2
    in_steps.write_bytes(shared_daemon.compile(in_steps, "-O", "--emit", "spirv"))
    validate(in_steps)
    assert call_stacks(in_steps) == expected
