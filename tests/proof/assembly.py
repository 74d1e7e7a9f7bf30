"""Small compute shaders, given as the assembly text of their one function's body."""
from tests.support import assemble

TEMPLATE = """
OpCapability Shader
{capabilities}
OpMemoryModel {addressing} GLSL450
OpEntryPoint GLCompute %main "main" %index {interface}
OpExecutionMode %main LocalSize 8 1 1
{annotations}
OpDecorate %index BuiltIn LocalInvocationIndex
OpDecorate %words ArrayStride 4
OpMemberDecorate %block 0 Offset 0
OpDecorate %block Block
OpDecorate %buffer DescriptorSet 0
OpDecorate %buffer Binding 0
%void = OpTypeVoid
%bool = OpTypeBool
%uint = OpTypeInt 32 0
%float = OpTypeFloat 32
%true = OpConstantTrue %bool
{numbers}
%signature = OpTypeFunction %void
%words = OpTypeRuntimeArray %uint
%block = OpTypeStruct %words
%block_pointer = OpTypePointer StorageBuffer %block
%word_pointer = OpTypePointer StorageBuffer %uint
%input_pointer = OpTypePointer Input %uint
%buffer = OpVariable %block_pointer StorageBuffer
%index = OpVariable %input_pointer Input
{declarations}
%main = OpFunction %void None %signature
%entry = OpLabel
%x = OpLoad %uint %index
%out = OpAccessChain %word_pointer %buffer %u0 %x
%low = OpULessThan %bool %x %u4
{body}
OpFunctionEnd
{functions}
"""
INVOCATIONS = 8


def compute_shader(body, output, target_env="vulkan1.1", **parts):
    """In the body, %x is the invocation's index, %low says x < 4, %out points to word x of the
    buffer and %u0 to %u9 are constants. Statements may be separated by "|"."""
    fields = dict.fromkeys("capabilities interface annotations declarations functions".split(), "")
    fields.update(addressing="Logical", body=body,
                  numbers="\n".join(f"%u{n} = OpConstant %uint {n}" for n in range(10)))
    text = TEMPLATE.format(**{**fields, **parts})
    return assemble(text.replace(" | ", "\n"), output, target_env)
