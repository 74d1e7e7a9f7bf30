"""What `-Os` drops from a module's preamble. The golden tests show the rest."""
import pytest

from tests.support import assemble, disassemble, validate

MODULE = """
    OpCapability Shader
    OpExtension "SPV_KHR_storage_buffer_storage_class"
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main "main"
    OpExecutionMode %main LocalSize 1 1 1
    OpDecorate %size BuiltIn WorkgroupSize
    %void = OpTypeVoid
    %signature = OpTypeFunction %void
    %uint = OpTypeInt 32 0
    %triple = OpTypeVector %uint 3
    %two = OpConstant %uint 2
    %size = OpConstantComposite %triple %two %two %two
    %main = OpFunction %void None %signature
    %entry = OpLabel
    OpReturn
    OpFunctionEnd"""


@pytest.mark.parametrize("target_env, keeps_extension", [("vulkan1.0", True), ("vulkan1.1", False)])
def test_only_what_is_stated_twice_goes(target_env, keeps_extension, shared_daemon, tmp_path):
    module = assemble(MODULE, tmp_path / "module.spv", target_env)
    module.write_bytes(shared_daemon.compile(module, "-Os", "--emit", "spirv"))
    validate(module)
    text = disassemble(module)
    assert ("OpExtension" in text) == keeps_extension
    assert "BuiltIn WorkgroupSize" in text, "it overrides the execution mode"
