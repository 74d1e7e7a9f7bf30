"""The project of docs/builds.md builds against the installed package, and rebuilds what it must."""
import os
import time

import pytest

from tests.e2e.test_install import make_without_building
from tests.support import find_tool, run
from tests.support.glsl import needs_shaderc
from tests.support.manual import examples

pytestmark = [pytest.mark.plain_build, needs_shaderc]

FILES = {
    "quality.txt": "low: steps=2\nhigh: steps=8\n",
    "common/light.glsl": "const float light = 0.25;\n",
    "shaders/blur.comp": "#version 450\nvoid main() {}\n",
    "shaders/sky/cloud.frag": """#version 450
        #include <light.glsl>
        layout(constant_id = 0) const int steps = 1;
        layout(location = 0) out float color;
        void main() { color = light * SCALE * steps; }
        """,
    "main.c": """#include <shaderd_pack.h>
        #include <stdio.h>
        #include "blur.comp.spv.h"
        int main(void)
        {
            shaderd_pack *pack;
            shaderd_pack_module module;
            if (shaderd_pack_open("shaders.pack", &pack, NULL) ||
                shaderd_pack_read(pack, "sky/cloud.frag.high.spv", &module))
                return 1;
            fwrite(module.code, 1, module.size_bytes, stdout);
            return blur_comp[0] != 0x07230203;
        }
        """,
}
OUTPUTS = ["shaders.pack", "spirv/sky/cloud.frag.spv", "generated/blur.comp.spv.h"]


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install") / "our tools"
    make_without_building("install", f"PREFIX={folder}")
    return folder


@pytest.mark.parametrize("generator, tool", [("Ninja", "ninja"), ("Unix Makefiles", "make")])
def test_a_game_builds_and_follows_its_includes(prefix, shared_daemon, tmp_path, generator, tool):
    find_tool(tool)
    source, binary = tmp_path / "my game", tmp_path / "my build"
    for name, text in {**FILES, "CMakeLists.txt": examples("cmake", "builds.md")[0]}.items():
        (source / name).parent.mkdir(parents=True, exist_ok=True)
        (source / name).write_text(text)
    run(find_tool("cmake"), "-G", generator, "-S", source, "-B", binary,
        f"-DCMAKE_PREFIX_PATH={prefix}")

    def times():
        return {name: (binary / name).stat().st_mtime_ns for name in OUTPUTS}

    def build(**options):
        return shared_daemon.run("cmake", "--build", binary, env={"MAKEFLAGS": None}, **options)

    def remade_after(name, text):
        before = times()
        (source / name).write_text(text)
        os.utime(source / name, ns=(time.time_ns(),) * 2)  # The kernel's own clock is coarser.
        build()
        return [output for output, mtime in times().items() if mtime != before[output]]

    def color_in_the_game():
        code = run(binary / "game", cwd=binary, text=False).stdout
        return shared_daemon.ctl("compile", "--emit", "text", "-", input=code, text=False).stdout

    build()
    assert b"f32(4)" in color_in_the_game()
    assert remade_after("unrelated.txt", "") == []
    assert remade_after("common/light.glsl", "const float light = 0.5;\n") == OUTPUTS[:2]
    assert b"f32(8)" in color_in_the_game()
    assert remade_after("quality.txt", "high: steps=3\n") == OUTPUTS[:1]
    assert b"f32(3)" in color_in_the_game()

    (source / "common/light.glsl").write_text("oops\n")
    failed = build(status=None)
    assert failed.returncode != 0 and "error" in failed.stdout + failed.stderr
