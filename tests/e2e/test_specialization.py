"""Specialization values as users give them to shaderctl."""
import pytest

from tests.proof.assembly import compute_shader
from tests.proof.spirv import BOOL, F32, I32, U32, Float, Int, Module, decode, string_words
from tests.support import disassemble, find_tool, glslang, validate

TYPES = {"flag": BOOL, "i8": Int(8, True), "u16": Int(16), "i32": I32, "u32": U32,
         "i64": Int(64, True), "u64": Int(64), "f16": Float(16), "f32": F32, "f64": Float(64)}


@pytest.fixture(scope="module")
def shader(tmp_path_factory):
    """A constant of each type, named after it, with ids from 10 up and a default of 1."""
    module = Module()
    for spec_id, (name, type_) in enumerate(TYPES.items(), 10):
        constant = module.spec_constant(type_, spec_id, 1)
        module.emit(module.names, "Name", None, constant, *string_words(name))
    main, = module.begin_function()
    module.label()
    module.op("Return", None)
    module.op("FunctionEnd", None)
    module.entry_point(main)
    path = tmp_path_factory.mktemp("specialization") / "constants.spv"
    path.write_bytes(module.to_bytes())
    return path


def specialize(daemon, shader, *flags):
    """The constants that are fixed, as {name: its words or its truth}."""
    _, instructions = decode(daemon.compile(shader, "--emit", "spirv", *flags))
    named = {operands[0]: name for op, _, _, operands in instructions if op == "Name"
             for name in TYPES if operands[1:] == string_words(name)}
    fixed = {named[result]: operands or op == "ConstantTrue"
             for op, _, result, operands in instructions if op.startswith("Constant")}
    assert sum(op == "Decorate" for op, *_ in instructions) == len(TYPES) - len(fixed)
    return fixed


@pytest.mark.parametrize("name, text, words", [
    ("flag", "FALSE", False), ("flag", "0", False), ("flag", "true", True), ("flag", "0x100", True),
    ("i8", "-128", [0xFFFFFF80]), ("i8", "0xff", [0xFFFFFFFF]), ("u16", "65535", [0xFFFF]),
    ("i32", "+010", [10]), ("u32", "0XFFFFFFFF", [0xFFFFFFFF]),
    ("i64", "-9223372036854775808", [0, 0x80000000]),
    ("u64", "18446744073709551615", [0xFFFFFFFF, 0xFFFFFFFF]),
    ("f16", "65504", [0x7BFF]), ("f16", "-6e-8", [0x8001]), ("f32", "-0", [0x80000000]),
    ("f32", ".5", [0x3F000000]), ("f32", "0x7fc00001", [0x7FC00001]), ("f32", "-inf", [0xFF800000]),
    ("f32", "1.00000005960464478", [0x3F800001]),  # By way of a double it would round down.
    ("f64", "0.1", [0x9999999A, 0x3FB99999]),
])
def test_text_is_read_as_the_constants_type(shared_daemon, shader, name, text, words):
    assert specialize(shared_daemon, shader, "--spec", f"{name}={text}") == {name: words}


@pytest.mark.parametrize("name, text, expected", [
    ("flag", "2", "true or false"), ("i8", "128", "from -128 to 127"), ("i8", "0x100", "-128"),
    ("u16", "-1", "from 0 to 65535"), ("i32", "1.5", "whole number"), ("u32", "0x", "whole number"),
    ("u64", "18446744073709551616", "to 18446744073709551615"), ("f16", "65520", "16-bit float"),
    ("f32", "1e39", "32-bit float"), ("f32", "1e-50", "32-bit float"), ("f64", "true", "64-bit"),
    ("f32", "-0x1p3", "32-bit float"),
])
def test_bad_text_is_refused_with_what_would_do(shared_daemon, shader, name, text, expected):
    message = shared_daemon.ctl("compile", "--spec", f"{name}={text}", shader, status=1).stderr
    assert f"constant {name} (id" in message and expected in message and f'"{text}"' in message


def test_an_unknown_name_is_refused_and_an_unknown_id_ignored(shared_daemon, shader):
    message = shared_daemon.ctl("compile", "--spec", "falg=1", shader, status=1).stderr
    assert 'named "falg"; the module has flag (id 10), i8 (id 11),' in message
    assert specialize(shared_daemon, shader, "--spec", "99=whatever") == {}


@pytest.mark.parametrize("first, second", [("u32", "14"), ("14", "u32"), ("u32", "u32")])
def test_the_later_value_wins(shared_daemon, shader, first, second):
    flags = "--spec", f"{first}=5", "--spec", f"{second}=4"
    assert specialize(shared_daemon, shader, *flags) == {"u32": [4]}


def test_freezing_fixes_the_others_at_their_defaults(shared_daemon, shader):
    fixed = specialize(shared_daemon, shader, "--spec", "i32=7", "--freeze-specs")
    assert len(fixed) == len(TYPES)
    assert [fixed[name] for name in ("i32", "u32", "flag", "f32")] == [[7], [1], True, [0x3F800000]]


def test_a_negative_value_may_be_an_index(shared_daemon, tmp_path):
    module = glslang("""#version 450
        layout(constant_id = 0) const int slot = 0;
        layout(binding = 0) buffer Data { float values[]; };
        void main() { if (slot >= 0) values[slot] = 1.0; }""", tmp_path / "slot.spv")
    module.write_bytes(shared_daemon.compile(module, "--emit", "spirv", "--spec", "slot=-1"))
    validate(module)


def test_an_array_of_data_is_frozen_but_takes_no_value(shared_daemon, tmp_path):
    find_tool("spirv-as", current=True)
    module = compute_shader(
        "OpReturn", tmp_path / "data.spv", annotations="OpDecorate %data SpecId 7",
        capabilities='OpCapability ConstantDataKHR | OpExtension "SPV_KHR_constant_data"',
        declarations="%pair = OpTypeArray %uint %u2 | %data = OpSpecConstantDataKHR %pair 1 2")
    assert "array of data" in shared_daemon.ctl("compile", "--spec", "7=1", module, status=1).stderr
    module.write_bytes(shared_daemon.compile(module, "--emit", "spirv", "--freeze-specs"))
    validate(module)
    assert "Spec" not in disassemble(module)
