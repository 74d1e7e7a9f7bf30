"""client/examples/compute_pipeline.c runs a shader that it knows only from libshaderd."""
import pytest

from tests.support import BUILD, ROOT, glslang, run, vulkan_environment

SHADER = """#version 450
layout(local_size_x = 4, local_size_x_id = 0) in;
layout(constant_id = 1) const uint SCALE = 2;
layout(set = 0, binding = 3) uniform Parameters { uvec4 bias; };
layout(set = 0, binding = 5) buffer Source { uint source[]; };
layout(set = 2, binding = 1) buffer Result { uint header; uint result[]; };
layout(push_constant) uniform Push { layout(offset = 20) uint pushed; };

void main()
{
    uint index = gl_GlobalInvocationID.x;
    result[index] = source[index] * SCALE + bias.w * 100 + pushed * 1000;
}
"""


@pytest.mark.plain_build
def test_the_pipeline_computes_what_the_shader_says(shared_daemon, tmp_path):
    example = tmp_path / "compute_pipeline"
    run("cc", "-Wall", "-Wextra", "-Werror", ROOT / "client/examples/compute_pipeline.c",
        f"-I{ROOT}/include", f"-L{BUILD}", f"-Wl,-rpath,{BUILD}", "-lshaderd", "-lvulkan",
        "-o", example)
    module = glslang(SHADER, tmp_path / "scale.spv")
    for settings, scale in ([], 2), (["SCALE=7"], 7):
        printed = shared_daemon.run(example, module, *settings, env=vulkan_environment()).stdout
        words = [0] + [index * scale + 5300 for index in range(16)]
        assert printed == f"set 2, binding 1: {' '.join(map(str, words))}\n"
