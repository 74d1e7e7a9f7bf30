"""The manual's examples run. Those of the IR, reflection and library are with their subjects."""
import os
import re

import pytest

from tests.support import ROOT, find_tool, glslang, program, run, validate
from tests.support.glsl import needs_shaderc
from tests.support.manual import examples, run_examples


@needs_shaderc
def test_the_readme(tmp_path):
    (tmp_path / "build").mkdir()
    for name in ["shaderctl", "shaderd-glslc", "shaderd-opt"]:
        (tmp_path / "build" / name).symlink_to(program(name))
    assert "= Phi " in run_examples(tmp_path, "../README.md").stdout
    for name in ["collatz.spv", "small.spv", "64.spv"]:
        validate(tmp_path / "build" / name)


def test_the_command_line(tmp_path):
    run_examples(tmp_path, "cli.md")
    assert sorted(os.listdir(tmp_path / "build/levels")) == ["collatz.1.spv", "collatz.2.spv"]


def test_specialization(tmp_path):
    assert re.search(r"u32\(256\)|Constant 256", run_examples(tmp_path, "specialization.md").stdout)


def test_the_optimizer(tmp_path):
    assert "= Phi " in run_examples(tmp_path, "optimizer.md").stdout
    assert (tmp_path / "build/out.spv").exists()


@pytest.mark.plain_build
def test_the_compiler_library(shared_daemon, tmp_path):
    source, = examples("c", "compiler-library.md")
    run(find_tool("cc"), "-Wall", "-Wextra", "-Werror", f"-I{ROOT}/include", "-xc", "-", "-xnone",
        program("libshaderd-compiler.a"), "-lm", "-o", tmp_path / "optimize", input=source)
    module = glslang(ROOT / "client/examples/demo/collatz.comp", tmp_path / "shader.spv")
    done = run(tmp_path / "optimize", input=module.read_bytes(), text=False)
    assert done.stdout == shared_daemon.compile(module, "-O", "--emit", "spirv")


def test_the_ir_counter_compiles():
    source, = examples("c", "ir.md")
    run(find_tool("cc"), "-Werror", "-fsyntax-only", f"-I{ROOT}/include", "-include",
        "shaderd_ir.h", "-xc", "-", input=source)


def test_the_new_pass_compiles():
    (new_pass,) = [block for block in examples("c", "architecture.md") if "#include" in block]
    run(find_tool("cc"), "-Wall", "-Werror", "-fsyntax-only", f"-I{ROOT}", f"-I{ROOT}/include",
        "-xc", "-", input=new_pass)


def test_every_link_leads_to_a_page_and_a_heading():
    broken = []
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for path, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
            target = page.parent / path if path else page
            if not target.exists() or anchor and anchor not in anchors(target):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []


def anchors(page):
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-")
            for heading in re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)}
