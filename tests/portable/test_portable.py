"""libshaderd-compiler and libshaderd-pack give the same bytes on every platform, and the compiler
does so on an unkind thread."""
import os
import random
import re
import shutil
from pathlib import Path

import pytest

from tests.portable.stored_pack import assert_reads_the_stored_pack
from tests.proof import growth
from tests.proof.cases import assemble_cases
from tests.property import test_folding
from tests.support import ROOT, find_tool, glslang, make, program, run
from tests.support.paths import CORPUS

pytestmark = pytest.mark.plain_build

# The C compiler, CMake's name for the system, and what runs its programs.
PLATFORMS = {
    "windows": ("x86_64-w64-mingw32-gcc", "Windows", "wine"),
    "aarch64": ("aarch64-linux-gnu-gcc", "Linux", "qemu-aarch64"),
    "x86": ("i686-linux-gnu-gcc", "Linux", "qemu-i386"),
}

FLOATS = """#version 450
layout(constant_id = 77) const float scale = 1e-40;
layout(binding = 0) buffer B { float f; double d; };
void main() { f = scale / 3.0 + sin(scale); d = 0.1lf + scale; }
"""


def write_folds(folder):
    """Modules that apply every operation that folds to awkward constants."""
    for family, operations in test_folding.FAMILIES.items():
        generator = random.Random(family)
        operands = [test_folding.draw_operands(generator, each, 24) for each in operations]
        (folder / family).mkdir()
        test_folding.fold(operations, operands, 24, folder / family)
        yield folder / family / "constant.spv"


def write_deep(folder):
    """Modules that need far more than 64 KiB of stack."""
    for axis, count in [(growth.nested_selections, 1000), (growth.nested_loops, 1000),
                        (growth.call_chain, 2000), (growth.types, 2000)]:
        (folder / f"{axis.__name__}.spv").write_bytes(axis(count))
        yield folder / f"{axis.__name__}.spv"


@pytest.fixture(scope="module")
def modules(tmp_path_factory):
    """A file that lists them."""
    folder = tmp_path_factory.mktemp("portable")
    paths = [*write_deep(folder), *write_folds(folder), glslang(FLOATS, folder / "floats.spv"),
             *(case.module for case in assemble_cases(folder)),
             *(sorted(CORPUS.rglob("*.spv")) if CORPUS else [])]
    (folder / "list").write_text("".join(f"{path}\n" for path in paths))
    return folder / "list"


@pytest.fixture(scope="module")
def expected(modules):
    lines = run(program("tests/portable/digests"), modules, timeout=600).stdout.splitlines()
    assert all(re.findall(r" (\d+):", line)[:3] == ["0"] * 3 for line in lines[:4]), lines[:4]
    return lines


def assert_same_as_a_guest(expected, modules, *command, env=None):
    done = run(*command, modules, "guest", env=env, timeout=1800)
    assert done.stdout.splitlines() == expected
    return done.stderr


def test_an_unkind_thread_changes_nothing(expected, modules, tmp_path):
    if not Path("/usr/share/i18n/locales/tr_TR").exists():
        pytest.skip("the sources of locales are not installed")
    run(find_tool("localedef"), "-i", "tr_TR", "-f", "UTF-8", tmp_path / "tr_TR.UTF-8")
    said = assert_same_as_a_guest(expected, modules, program("tests/portable/digests"),
                                  env={"LOCPATH": tmp_path, "LC_ALL": "tr_TR.UTF-8"})
    assert "decimal point ," in said


def assert_optimizes_alike(folder, *command, env=None):
    """shaderd-opt, on pipes and over a file. The module has the bytes that text mode would harm."""
    module = glslang(FLOATS.replace("= 77", "= 0x1a0a"), folder / "module.spv")
    flags = ["-Os", "--set-spec-const-default-value", "6666:0.5", "--canonicalize-ids"]
    wanted = run(program("shaderd-opt"), *flags, module, "-o", "-", text=False).stdout
    piped = run(*command, *flags, "-o", "-", input=module.read_bytes(), text=False, env=env)
    run(*command, module.name, *flags, "-o", module.name, cwd=folder, env=env)
    assert piped.stdout == module.read_bytes() == wanted
    assert "--loop-fission is not" in run(*command, "--loop-fission=2", env=env, status=1).stderr


@pytest.mark.parametrize("platform", PLATFORMS)
def test_another_platform_built_by_cmake(platform, expected, modules, tmp_path):
    compiler, system, runner = PLATFORMS[platform]
    runner = find_tool(runner)
    run(find_tool("cmake"), "-S", ROOT / "tests/portable", "-B", tmp_path,
        f"-DCMAKE_C_COMPILER={find_tool(compiler)}", f"-DCMAKE_SYSTEM_NAME={system}")
    run("cmake", "--build", tmp_path, "--parallel", os.cpu_count(), timeout=900,
        env={"MAKEFLAGS": None})
    wine = {"WINEPREFIX": tmp_path / "wine", "WINEDEBUG": "-all", "DISPLAY": None,
            "WINEDLLOVERRIDES": "mscoree,mshtml="}
    try:
        assert_same_as_a_guest(expected, modules, runner, *tmp_path.glob("digests*"), env=wine)
        assert_reads_the_stored_pack(tmp_path, runner, *tmp_path.glob("read_pack*"), env=wine)
        assert_optimizes_alike(tmp_path, runner, *tmp_path.glob("shaderd/shaderd-opt*"), env=wine)
    finally:
        if system == "Windows":  # The server that this prefix started.
            run(find_tool("wineserver"), "--kill", env=wine, status=None)
            shutil.rmtree(tmp_path / "wine", ignore_errors=True)
    if system == "Linux":
        names = run("nm", "--extern-only", "--defined-only", "--just-symbols",
                    tmp_path / "shaderd/libshaderd-compiler.a").stdout.split()
        assert [name for name in names if not name.startswith(("shaderd_", "__"))] == []


def test_musl_built_from_the_list_of_files(expected, modules, tmp_path):
    for header in ("xxhash.h", "spirv", "zstd.h", "zstd_errors.h"):
        (tmp_path / header).symlink_to(f"/usr/include/{header}")
    run(find_tool("musl-gcc"), "-O1", "-static", "-I.", "-Iinclude", f"-I{tmp_path}",
        "@compiler/sources.txt", "tests/portable/digests.c", "-Wl,--wrap=malloc",
        "-o", tmp_path / "digests", cwd=ROOT, timeout=900)
    assert_same_as_a_guest(expected, modules, tmp_path / "digests")

    run("musl-gcc", "-O1", "-static", "-I.", "-Iinclude", f"-I{tmp_path}",
        *ROOT.glob("cache/pack/code/*.c"), *ROOT.glob("cache/pack/reader/*.c"),
        "tests/portable/read_pack.c", "tests/portable/recorded_zstd.c",
        "-o", tmp_path / "read_pack", cwd=ROOT)
    assert_reads_the_stored_pack(tmp_path, tmp_path / "read_pack")

    run("musl-gcc", "-static", "-I.", "-Iinclude", f"-I{tmp_path}", '-DSHADERD_RELEASE=""',
        "@compiler/sources.txt", *ROOT.glob("client/opt/*.c"), "-o", tmp_path / "opt", cwd=ROOT,
        timeout=900)
    assert_optimizes_alike(tmp_path, tmp_path / "opt")


def test_the_list_of_files_is_current(tmp_path):
    make("sources", f"SOURCE_LIST={tmp_path / 'list'}")
    listed = (ROOT / "compiler/sources.txt").read_text()
    assert listed == (tmp_path / "list").read_text(), "run `make sources`"
