"""Lowering reaches its form, and keeps modules valid whose values no plain variable may hold.
That lowered shaders compute the same is shown by the cases and the random programs."""
import re

import pytest

from tests.proof import growth
from tests.proof.assembly import compute_shader
from tests.proof.batch import LOWERINGS, compile_batch, complaints
from tests.proof.cases import assemble_cases


def values_across_blocks(text):
    homes, block = {}, None
    for line in text.splitlines():
        if label := re.match(r" *(b\d+):|function", line):
            block = label[1]
        defined = re.match(r" *%(\d+)\S*: .* = ", line)
        if defined and block:
            homes[defined[1]] = block
        yield from (used for used in re.findall(r"%(\d+)", line) if homes.get(used, block) != block)


FORMS = {
    "returns": lambda text: not re.search(r"^ {5,}Return", text, re.MULTILINE),
    "switch": lambda text: not re.search(r"\b(switch|case)\.", text),
    "continue": lambda text: (len(re.findall(r"} continue {\n *b\d+:.*\n *}\n", text))
                              == text.count("} continue {")),
    "phis": lambda text: "= Phi" not in text and not any(values_across_blocks(text)),
}


@pytest.mark.parametrize("options", [[], ["-O"]], ids=["plain", "optimized"])
def test_each_lowering_reaches_its_form_and_no_other(options, tmp_path):
    modules = [case.module for case in assemble_cases(tmp_path)]
    for lowering in LOWERINGS:
        assert not compile_batch(modules, tmp_path / lowering, *options, "--lower", lowering,
                                 emit="text")
        texts = [path.read_text() for path in (tmp_path / lowering).iterdir()]
        reached = {name for name, holds in FORMS.items() if all(map(holds, texts))}
        assert reached == set(lowering.split(","))


def across_a_switch(definitions, uses):
    """The uses lose sight of the definitions when the switch becomes a ladder."""
    return ("OpSelectionMerge %m None | OpSwitch %x %a 2 %b | %a = OpLabel | OpReturn"
            f" | %b = OpLabel | {definitions} | OpBranch %m | %m = OpLabel | {uses} | OpReturn")


def resource(name, binding):
    return f"OpDecorate %{name} DescriptorSet 0 | OpDecorate %{name} Binding {binding}"


def second_buffer(member, annotations="", declarations=""):
    return {
        "annotations": f"{resource('other', 1)} | OpDecorate %holder Block"
                       f" | OpMemberDecorate %holder 0 Offset 0 | {annotations}",
        "declarations": f"{declarations} | %holder = OpTypeStruct {member}"
                        " | %holder_pointer = OpTypePointer StorageBuffer %holder"
                        f" | %member_pointer = OpTypePointer StorageBuffer {member}"
                        " | %other = OpVariable %holder_pointer StorageBuffer"}


def narrow(capability, scalar):
    return {**second_buffer("%pair", "", f"%scalar = {scalar} | %pair = OpTypeVector %scalar 2"),
            "capabilities": f'OpCapability {capability} | OpExtension "SPV_KHR_8bit_storage"'}


COPY_MEMBER = across_a_switch("%p = OpAccessChain %member_pointer %other %u0"
                              " | %v = OpLoad %pair %p", "OpStore %p %v")
NON_UNIFORM = 'OpCapability ShaderNonUniform | OpExtension "SPV_EXT_descriptor_indexing"'
IMAGES = {
    "capabilities": "OpCapability Sampled1D | OpCapability SampledImageArrayNonUniformIndexing"
                    f" | {NON_UNIFORM}",
    "annotations": f"{resource('images', 1)} | {resource('the_sampler', 2)}"
                   " | OpDecorate %i NonUniform",
    "declarations": "%image = OpTypeImage %float 1D 0 0 0 1 Unknown | %sampler = OpTypeSampler"
                    " | %combined = OpTypeSampledImage %image | %several = OpTypeArray %image %u8"
                    " | %several_pointer = OpTypePointer UniformConstant %several"
                    " | %image_pointer = OpTypePointer UniformConstant %image"
                    " | %sampler_pointer = OpTypePointer UniformConstant %sampler"
                    " | %images = OpVariable %several_pointer UniformConstant"
                    " | %the_sampler = OpVariable %sampler_pointer UniformConstant"
                    " | %color = OpTypeVector %float 4 | %zero = OpConstant %float 0"
                    " | %getter = OpTypeFunction %image"}

# A body, the other parts of its module, and patterns that each lowered text must have.
AWKWARD = {
    "precision and uniformity": (
        across_a_switch("%v = OpIAdd %uint %x %u1", "OpStore %out %v"),
        {"capabilities": NON_UNIFORM,
         "annotations": "OpDecorate %v RelaxedPrecision | OpDecorate %v NonUniform"},
        [r"Variable Function \| RelaxedPrecision",
         r"= Load %\d+ \| NonUniform \| RelaxedPrecision"]),
    "an image and a sampler": (
        across_a_switch("%p = OpAccessChain %image_pointer %images %x | %i = OpLoad %image %p"
                        " | %s = OpLoad %sampler %the_sampler"
                        " | %both = OpSampledImage %combined %i %s"
                        " | %again = OpImage %image %both",
                        "%c = OpSampledImage %combined %again %s"
                        " | %texel = OpImageSampleExplicitLod %color %c %zero Lod %zero"),
        IMAGES, [r"(?s)Load %\d+ \| NonUniform.*Load %\d+ \| NonUniform"]),
    "half floats for storage": (COPY_MEMBER, narrow("StorageBuffer16BitAccess", "OpTypeFloat 16"),
                                [r"ptr\(Function, f32x2\)"]),
    "signed bytes for storage": (COPY_MEMBER, narrow("StorageBuffer8BitAccess", "OpTypeInt 8 1"),
                                 [r"ptr\(Function, i32x2\)"]),
    "shorts for storage": (COPY_MEMBER, narrow("StorageBuffer16BitAccess", "OpTypeInt 16 0"),
                           [r"ptr\(Function, u32x2\)"]),
    "a struct with a layout": (
        COPY_MEMBER,
        {**second_buffer("%pair", "OpDecorate %three ArrayStride 4"
                                  " | OpMemberDecorate %pair 0 Offset 0"
                                  " | OpMemberDecorate %pair 1 Offset 16",
                         "%three = OpTypeArray %uint %u3 | %pair = OpTypeStruct %three %float"),
         "interface": "%buffer %other", "target_env": "vulkan1.2"}, ["CopyLogical"]),
    "a buffer reference": (
        across_a_switch("%p = OpAccessChain %member_pointer %other %u0 | %v = OpLoad %reference %p",
                        "OpStore %v %x Aligned 4"),
        {**second_buffer("%reference", "",
                         "%reference = OpTypePointer PhysicalStorageBuffer %uint"),
         "capabilities": "OpCapability PhysicalStorageBufferAddresses",
         "addressing": "PhysicalStorageBuffer64", "interface": "%buffer %other",
         "target_env": "vulkan1.2"}, ["AliasedPointer"]),
    "a phi of pointers": (
        "OpSelectionMerge %m None | OpSwitch %x %m 2 %b | %b = OpLabel"
        " | %first = OpAccessChain %word_pointer %buffer %u0 %u0 | OpBranch %m | %m = OpLabel"
        " | %p = OpPhi %word_pointer %out %entry %first %b | OpStore %p %x | OpReturn",
        {"capabilities": "OpCapability VariablePointersStorageBuffer"},
        [r"ptr\(Function, ptr|= TypePointer Function ptr"]),
}


@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_values_are_carried(name, tmp_path):
    body, parts, patterns = AWKWARD[name]
    module = compute_shader(body, tmp_path / "in.spv", **parts)
    for lowering in ("switch", "phis", "switch,continue,phis"):
        for emit in ("spirv", "text"):
            assert not compile_batch([module], tmp_path / lowering, "--lower", lowering, emit=emit)
        text = (tmp_path / lowering / "in.txt").read_text()
        assert all(FORMS[form](text) for form in lowering.split(","))
        assert all(re.search(pattern, text) for pattern in patterns), text
    assert complaints(tmp_path) == {}


def test_a_handle_from_a_call_stays_or_is_refused(tmp_path):
    module = compute_shader(
        across_a_switch("%got = OpFunctionCall %image %get", "%t = OpImageFetch %color %got %x"),
        tmp_path / "in.spv", **IMAGES,
        functions="%get = OpFunction %image None %getter | %start = OpLabel"
                  " | %p = OpAccessChain %image_pointer %images %u0 | %i = OpLoad %image %p"
                  " | OpReturnValue %i | OpFunctionEnd")
    failure, = compile_batch([module], tmp_path / "switch", "--lower", "switch").values()
    assert "no variable may hold the result of its OpFunctionCall" in failure
    assert not compile_batch([module], tmp_path / "inlined", "-O", "--lower", "switch")
    assert not compile_batch([module], tmp_path / "phis", "--lower", "phis")
    assert complaints(tmp_path) == {}


def test_lowering_past_the_nesting_limit_is_refused(tmp_path):
    depth = 600  # Each switch has an early break, and so becomes a loop and an if.
    opening = (f"OpSelectionMerge %m{n} None | OpSwitch %x %a{n} | %a{n} = OpLabel"
               f" | OpBranchConditional %low %m{n} %b{n} | %b{n} = OpLabel" for n in range(depth))
    closing = (f"OpBranch %m{n} | %m{n} = OpLabel" for n in reversed(range(depth)))
    module = compute_shader(" | ".join([*opening, *closing, "OpReturn"]), tmp_path / "deep.spv")
    failure, = compile_batch([module], tmp_path / "out", "--lower", "switch").values()
    assert "nested deeper than the limit" in failure

    module.write_bytes(growth.nested_loops(1022))
    assert not compile_batch([module], tmp_path / "out", "--lower", LOWERINGS[-1])
