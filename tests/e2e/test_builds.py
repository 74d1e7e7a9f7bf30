"""What a build system asks of shaderctl: several outputs, names that last, headers and depfiles."""
import json
import os
import time

import pytest

from tests.support import BUILD, find_tool, glslang, make, run
from tests.support.glsl import needs_shaderc
from tests.support.manual import examples

SHADER = """#version 450
layout(constant_id = 0) const int {} = 1;
layout(binding = 0) buffer Data {{ int data[]; }};
void main() {{ data[0] = {}; }}
"""


@pytest.fixture(scope="module")
def modules(tmp_path_factory):
    folder = tmp_path_factory.mktemp("modules")
    return {name: glslang(SHADER.format(name, name), folder / name).read_bytes()
            for name in ("steps", "rays")}


@pytest.fixture
def ctl(shared_daemon, modules, tmp_path, monkeypatch):
    """Works in a folder with in/steps.spv and in/rays.spv, each named for its constant."""
    monkeypatch.chdir(tmp_path)
    os.mkdir("in")
    for name, code in modules.items():
        (tmp_path / f"in/{name}.spv").write_bytes(code)
    return shared_daemon.ctl


def files_below(folder):
    return {str(path.relative_to(folder)): path.read_bytes()
            for path in folder.rglob("*") if path.is_file()}


def test_each_emit_is_written_for_each_variant(ctl, shared_daemon, tmp_path):
    (tmp_path / "levels").write_text("low: 0=2\n0=3\n")
    kinds = {"spirv": "spv", "reflect": "json", "reflect-structs": "reflect"}
    ctl("compile", *(f"--emit={kind}" for kind in [*kinds, "spirv"]), "--variants", "levels",
        "--out-dir", "out", "in")
    assert files_below(tmp_path / "out") == {
        f"{name}.{variant}.{extension}":
            shared_daemon.compile(f"in/{name}.spv", "--emit", kind, "--spec", spec)
        for name in ("steps", "rays") for variant, spec in [("low", "0=2"), ("1", "0=3")]
        for kind, extension in kinds.items()}


@pytest.mark.parametrize("command, message", [
    ("compile --emit text --emit dot in/rays.spv", "--emit is given more than once"),
    ("compile --emit ir --emit dot -o x in/rays.spv", "--emit is given more than once"),
    ("import --emit ir --emit dot x", "--emit is given more than once"),
    ("compile --variants a --variants b in", "--variants is given more than once"),
    ("compile --header 2d in/rays.spv", "name in C"),
    ("compile --header a in", "--out-dir for several"),
    ("compile --depfile d in/rays.spv", "--depfile needs files"),
    ("pack in", "give -o PACK"),
    ("unpack x", "give --out-dir"),
])
def test_what_would_drop_an_output_is_refused(ctl, command, message):
    assert message in ctl(*command.split(), status=2).stderr
    assert os.listdir() == ["in"]


def test_inserting_a_named_variant_renames_no_file(ctl, tmp_path):
    for folder, lines in [("before", "low: 0=2\n0=3\n"),
                          ("after", '"très-haut" : 0=9\nplain:\nlow:steps=2\n0=3\n')]:
        (tmp_path / "levels").write_text(lines)
        ctl("compile", "--variants", "levels", "--out-dir", folder, "in/steps.spv")
    before, after = files_below(tmp_path / "before"), files_below(tmp_path / "after")
    assert sorted(before) == ["steps.1.ir", "steps.low.ir"] and before.items() < after.items()
    assert after["steps.plain.ir"] == ctl("compile", "in/steps.spv", text=False).stdout
    assert len(set(after.values())) == 4 and "steps.très-haut.ir" in after


@pytest.mark.parametrize("saved, message", [
    ("low: 0=1\n\nLOW: 0=2\n", 'levels:3: the variant on line 1 is already called "low"'),
    ("0=1\n1: 0=2\n", 'levels:2: the variant on line 1 is already called "1"'),
    ("../up: 0=1\n", 'levels:1: "../up" cannot name a variant'),
    ("very low: 0=1\n", 'levels:1: "very low" cannot name a variant'),
    (": 0=1\n", 'levels:1: "" cannot name a variant'),
])
def test_a_bad_variant_name_is_refused(ctl, tmp_path, saved, message):
    (tmp_path / "levels").write_text(saved)
    assert message in ctl("compile", "--variants", "levels", "in", status=2).stderr


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-be"])
def test_any_character_may_stand_in_a_comment(ctl, tmp_path, encoding):
    text = "\ufeff# fast \U0001f680\nlow:\u3000\u200e\u201e0=7\u201c\n"
    (tmp_path / "levels").write_bytes(text.encode(encoding))
    assert (ctl("compile", "--variants", "levels", "in/rays.spv", text=False).stdout
            == ctl("compile", "--spec", "0=7", "in/rays.spv", text=False).stdout)


def test_a_named_value_goes_to_the_modules_that_have_the_name(ctl, shared_daemon, tmp_path):
    (tmp_path / "levels").write_text("both: rays=5\n")
    ctl("compile", "--spec", "steps=4", "--out-dir", "spec", "in")
    ctl("compile", "--spec", "steps=4", "--variants", "levels", "--out-dir", "variants", "in")
    steps = shared_daemon.compile("in/steps.spv", "--spec", "steps=4")
    assert files_below(tmp_path / "spec") == {
        "steps.ir": steps, "rays.ir": shared_daemon.compile("in/rays.spv")}
    assert files_below(tmp_path / "variants") == {
        "steps.both.ir": steps,
        "rays.both.ir": shared_daemon.compile("in/rays.spv", "--spec", "rays=5")}


def test_a_name_that_no_module_has_writes_nothing(ctl):
    done = ctl("compile", "--spec", "steps=4,stesp=4", "--out-dir", "out", "in", status=1)
    assert done.stderr == 'shaderctl: no module has a specialization constant named "stesp"\n'
    assert not os.path.exists("out")


@needs_shaderc
def test_a_named_value_finds_its_constant_in_glsl(ctl, tmp_path):
    (tmp_path / "in/light.comp").write_text(SHADER.format("lights", "lights"))
    ctl("compile", "--sources", "--spec", "lights=4", "--emit", "reflect", "--out-dir", "out", "in")
    constants = {name: len(json.loads(text)["specialization_constants"])
                 for name, text in files_below(tmp_path / "out").items()}
    assert constants == {"light.comp.json": 0, "rays.json": 1, "steps.json": 1}


@pytest.mark.parametrize("language", ["c", "c++"])
def test_headers_hold_the_results(ctl, shared_daemon, tmp_path, language):
    ctl("compile", "--emit", "spirv", "--header", "rays", "-o", "rays.h", "in/rays.spv")
    ctl("compile", "--emit", "ir", "--emit", "text", "--header", "all", "--out-dir", ".", "in")
    program = """#include <stdio.h>
        #include "rays.h"
        #include "rays.h"
        #include "steps.ir.h"
        #include "rays.txt.h"
        int main(void)
        {
            const uint32_t *words = rays;
            fwrite(words, 1, sizeof rays, stdout);
            fwrite(all_steps_ir, 1, sizeof all_steps_ir, stdout);
            fwrite(all_rays_txt, 1, sizeof all_rays_txt, stdout);
            return __alignof__(all_steps_ir) < 8;
        }"""
    run(find_tool("cc"), "-Wall", "-Wextra", "-Wpedantic", "-Werror", "-x", language, "-", "-o",
        "print", input=program)
    assert run("./print", text=False).stdout == b"".join(
        shared_daemon.compile(f"in/{name}.spv", "--emit", kind)
        for name, kind in [("rays", "spirv"), ("steps", "ir"), ("rays", "text")])


def test_names_can_be_relative_to_a_folder(ctl, tmp_path):
    ctl("compile", "--relative-to", ".", "--out-dir", "out", "./in//rays.spv",
        tmp_path / "in/steps.spv")
    assert sorted(files_below(tmp_path / "out")) == ["in/rays.ir", "in/steps.ir"]
    assert "not below" in ctl("compile", "--relative-to", "out", "out/../in", status=1).stderr


@needs_shaderc
def test_make_follows_a_depfile_through_awkward_names(ctl, shared_daemon, tmp_path):
    include = tmp_path / "a b#$c.glsl"
    include.write_text("const int n = 1;\n")
    source = tmp_path / "sky.comp"
    source.write_text(f'#version 450\n#include "{include.name}"\nvoid main() {{}}\n')
    (tmp_path / "Makefile").write_text(examples("make", "builds.md")[0])

    def rebuilds():
        env = {**shared_daemon.env, "PATH": f"{BUILD}:{os.environ['PATH']}"}
        return "shaderctl" in make("sky.comp.spv", cwd=tmp_path, env=env).stdout

    assert [rebuilds(), rebuilds()] == [True, False]
    os.utime(include, (time.time() + 100,) * 2)
    assert rebuilds()
    include.unlink()
    source.write_text("#version 450\nvoid main() {}\n")
    assert rebuilds()


@needs_shaderc
def test_an_output_does_not_replace_an_include(ctl, tmp_path):
    (tmp_path / "sky.h").write_text("// mine\n")
    (tmp_path / "sky.comp").write_text('#version 450\n#include "sky.h"\nvoid main() {}\n')
    done = ctl("compile", "--header", "sky", "-o", "sky.h", "sky.comp", status=1)
    assert "would replace the input" in done.stderr
    assert (tmp_path / "sky.h").read_text() == "// mine\n"
