"""client/examples/graphics_pipeline.c draws from two GLSL files, and follows their include."""
import os
import shutil
import subprocess

import pytest

from tests.support import BUILD, ROOT, run, vulkan_environment
from tests.support.glsl import needs_shaderc

SIDE = 64


def expected_pixel(x, y, palette):
    """The corners are at the top's middle, the bottom left and the bottom right."""
    across, down = (x + 0.5) / SIDE, (y + 0.5) / SIDE
    weights = 1 - down, down / 2 - (across - 0.5), down / 2 + (across - 0.5)
    if min(weights) < 0:
        return [0, 0, 0]
    return [255 * sum(weight * colour[channel] for weight, colour in zip(weights, palette))
            for channel in range(3)]


def assert_picture(path, palette):
    header, _, pixels = path.read_bytes().partition(b"\n")
    assert header == b"P6 64 64 255"
    expected = [value for y in range(SIDE) for x in range(SIDE)
                for value in expected_pixel(x, y, palette)]
    assert list(pixels) == pytest.approx(expected, abs=1)


@needs_shaderc
@pytest.mark.plain_build
def test_it_draws_and_reloads(shared_daemon, tmp_path):
    example = tmp_path / "graphics_pipeline"
    run("cc", "-Wall", "-Wextra", "-Werror", ROOT / "client/examples/graphics_pipeline.c",
        f"-I{ROOT}/include", f"-L{BUILD}", f"-Wl,-rpath,{BUILD}", "-lshaderd", "-lvulkan",
        "-o", example)
    folder = shutil.copytree(ROOT / "client/examples/triangle", tmp_path / "triangle")

    def edit(text):
        (folder / "new").write_text(text)
        (folder / "new").replace(folder / "palette.glsl")

    env = {**os.environ, **shared_daemon.env, **vulkan_environment(),
           "VK_INSTANCE_LAYERS": "VK_LAYER_KHRONOS_validation"}
    command = ["timeout", "120", example, "triangle/triangle.vert", "triangle/triangle.frag",
               "out.ppm", "3"]
    with subprocess.Popen(command, cwd=tmp_path, env={key: str(env[key]) for key in env}, text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        try:
            assert process.stdout.readline() == "drew out.ppm; varyings: 1\n"
            assert_picture(tmp_path / "out.ppm", [(1, 0, 0), (0, 1, 0), (0, 0, 1)])

            edit("const bool SHINY = false;\nconst mat3 PALETTE = oops;\n")
            assert process.stdout.readline().startswith("triangle/palette.glsl:2: error: 'oops'")

            edit("const bool SHINY = false;\nconst mat3 PALETTE = mat3(1,1,0, 0,0,1, 0,0.5,0);\n")
            assert next(line for line in process.stdout if " error" not in line).startswith("drew")
            assert_picture(tmp_path / "out.ppm", [(1, 1, 0), (0, 0, 1), (0, 0.5, 0)])

            edit("const bool SHINY = true;\nconst mat3 PALETTE = mat3(1);\n")
            assert process.stdout.read() == "drew out.ppm; varyings: 2\n"
            assert process.wait() == 0
        finally:
            process.terminate()
