"""shaderd-glslc beside the glslc of the same shaderc: the same files, messages and exit status."""
import os
import re
import shlex
import subprocess

import pytest

from tests.support import disassemble, find_tool, program, run, validate
from tests.support.glsl import EMPTY, matching_glslc, needs_shaderc, storing, write_tree

pytestmark = needs_shaderc

RESOURCES = """#version 450
uniform sampler2D albedo;
uniform U { vec4 tint; };
in vec2 uv;
out vec4 colour;
void main() { colour = clamp(texture(albedo, uv), tint, vec4(gl_MaxDrawBuffers)); }
"""
TREE = {
    "a.vert": "#version 450\nvoid main() { gl_Position = vec4(1); }\n",
    "b.frag": EMPTY,
    "ray.rgen": "#version 460\n#extension GL_EXT_ray_tracing : require\nvoid main() {}\n",
    "macro.comp": storing("N"),
    "resources.frag": RESOURCES,
    "warns.vert": "#version 450\n#extension GL_EXT_none : warn\n#pragma once\nvoid main() {}\n",
    "fails.vert": "#version 450\n#extension GL_EXT_none : warn\nvoid main() { x; y; }\n",
    "stops.frag": "#version 450\n#error first\nvoid main() { second; }\n",
    "pragma.vert": "#version 450\n#pragma shader_stage(fragment)\nvoid main() { discard; }\n",
    "continued.vert": "#version 450\n#pragma shader_\\\nstage(fragment)\nvoid main() {}\n",
    "by_stage.frag": "#version 450\n#ifdef GL_VERTEX_SHADER\n#error\n#endif\nvoid main() {}\n",
    "bare.glsl": EMPTY,
    "dir/uses.comp": storing("DEEP", '#include "../lib/outer.h"\n#if 0\n#include "unused.h"\n'
                                     '#include "missing.h"\n#endif'),
    "dir/unused.h": "",
    "lib/outer.h": "#ifndef OUTER\n#define OUTER\n#include <inner.h>\n#endif",
    "inc/inner.h": '#pragma once\n#include "../lib/outer.h"\n#define DEEP 7u\n',
    "one.comp": storing("1u", '#include "dir/unused.h"'),
    "spelled.comp": storing("1u", '/* a */ # /* b */ inc\\\nlude /* c */ "dir/unused.h" // d\n'
                                  '// #include "missing.h"'),
    "pixel.hlsl": "Texture2D t : register(t3); SamplerState s;\n"
                  "float4 paint(float2 uv : UV) : SV_Target { return t.Sample(s, uv); }\n",
    "text.spvasm": "OpCapability Shader\nOpMemoryModel Logical GLSL450\n",
    "limits.conf": "MaxDrawBuffers 3\r\nwhileLoops 1\n",
}

# Each of these costs glslc its tables, so they take several files and options at once.
COMPILING = [
    "a.vert",
    "-c a.vert b.frag missing.vert fails.vert warns.vert stops.frag pragma.vert continued.vert"
    " by_stage.frag bare.glsl limits.conf text.spvasm spelled.comp",
    "-c --target-env=vulkan1.2 -MD ray.rgen one.comp fails.vert",
    "-c -g --target-spv=spv1.3 -I nowhere -Iinc/ dir//uses.comp a.vert",
    "-c -I inc dir/uses.comp -Werror warns.vert",
    "-c dir/uses.comp -w warns.vert",
    "-S a.vert text.spvasm fails.vert -DN=1u -DN=2u -DA__B -D macro.comp",
    "-E -I inc dir/uses.comp a.vert stops.frag bare.glsl",
    "-M one.comp a.vert",
    "-MD -MF deps -MT goal -o out.inc -mfmt=c one.comp",
    "-o - -mfmt=num -fshader-stage=vertex -",
    "-c - -fshader-stage=frag bare.glsl pragma.vert",
    "resources.frag -fauto-bind-uniforms -fauto-map-locations -fnan-clamp -ftexture-binding-base 4"
    " -fubo-binding-base frag 0x10 -flimit-file limits.conf --target-env=opengl",
    "-c a.vert -finvert-y -std=310es '-flimit=MaxLights 1 MaxSamples 2'",
    "-fshader-stage=frag -fentry-point=paint -fhlsl-functionality1 -fresource-set-binding t3 1 2"
    " -fauto-bind-uniforms pixel.hlsl",
    "a.vert -o nowhere/out.spv",
    "a.vert -o dir",
]
REFUSED = [
    "", "--nonsense", "-q", "a.vert b.frag", "-c a.vert b.frag -o x", "-E a.vert b.frag -o x",
    "-o", "a.vert -I", "a.vert -x", "-x cobol", "-O3", "-fshader-stage=", "-DGL_X a.vert", "- -",
    "-std=451 a.vert", "-std=", "--target-env=metal", "--target-env=opengl_compat",
    "--target-spv=spv1.7", "-mfmt=hex", "-mfmt=c -S a.vert", "-mfmt=bin -M a.vert",
    "-mfmt=wgsl a.vert", "-M -MD", "-MF", "-MT", "-MF x a.vert", "-c -MD -MT x a.vert b.frag",
    "-flimit=Foo", "-flimit=MaxLights", "'-flimit=MaxLights 1x'", "-flimit-file",
    "-flimit-file missing", "-fimage-binding-base", "-fuav-binding-base vert",
    "-fssbo-binding-base -1", "-fresource-set-binding t0 1", "-fresource-set-binding t0 x 1",
    "--show-limits",
]


def glslc(daemon, *arguments, **options):
    return daemon.run(program("shaderd-glslc"), *arguments, **options)


def outcome(folder, command, arguments, env):
    write_tree(folder, TREE)
    done = run(command, *arguments, cwd=folder, input=EMPTY.encode(), text=False, status=None,
               env=env)
    files = {str(path.relative_to(folder)): path.read_bytes()
             for path in folder.rglob("*") if path.is_file()}
    return done.returncode, done.stderr.decode(), done.stdout, files


@pytest.mark.parametrize("line", COMPILING + REFUSED)
def test_it_does_what_glslc_does(shared_daemon, tmp_path, line):
    arguments = shlex.split(line)
    expected = outcome(tmp_path / "theirs", matching_glslc(), arguments, {})
    for attempt in ["first", "cached"] if line in COMPILING else ["first"]:
        assert outcome(tmp_path / attempt, program("shaderd-glslc"), arguments,
                       shared_daemon.env) == expected


def test_the_help_has_every_option_of_glslc():
    def options(command):
        return set(re.findall(r"(?:^ +|, )(--?[A-Za-z][\w-]*)", run(command, "--help").stdout,
                              re.MULTILINE))
    assert options(find_tool("glslc")) - options(program("shaderd-glslc")) == {"-Dmacro"}


def test_a_depfile_has_the_includes_that_were_reached(shared_daemon, tmp_path):
    glslc(shared_daemon, "-MD", "-w", "-Iinc", "dir/uses.comp", "-o", "out.spv",
          cwd=write_tree(tmp_path, TREE))
    assert (tmp_path / "out.spv.d").read_text() == (
        "out.spv: dir/uses.comp dir/../lib/outer.h inc/inner.h inc/../lib/outer.h\n")


def test_bad_assembly_gets_a_message_where_glslc_crashes(shared_daemon, tmp_path):
    write_tree(tmp_path, {"a.spvasm": "OpNonsense\n"})
    assert "OpNonsense" in glslc(shared_daemon, "a.spvasm", cwd=tmp_path, status=1).stderr


UNUSED = storing("twice(21u)", "layout(binding = 1) uniform Spare { uint spare; };\n"
                               "uint twice(uint x) { return x + x; }")


@pytest.mark.parametrize("flags, has_call, has_names, has_spare", [
    ("-O", False, False, False), ("-Os", False, False, False), ("-O -g", False, True, False),
    ("-O -fpreserve-bindings", False, False, True), ("-O -O0", True, True, True)])
def test_optimizing_strips_and_drops_as_glslc_does(shared_daemon, tmp_path, flags, has_call,
                                                   has_names, has_spare):
    write_tree(tmp_path, {"a.comp": UNUSED})
    glslc(shared_daemon, *flags.split(), "a.comp", cwd=tmp_path)
    text = glslc(shared_daemon, *flags.split(), "-S", "-o-", "a.comp", cwd=tmp_path).stdout
    assert ("OpFunctionCall" in text, "OpName" in text, "Binding 1" in text) == (
        has_call, has_names, has_spare)
    assert text.count("Op") == disassemble(tmp_path / "a.spv").count("Op")
    validate(tmp_path / "a.spv")


def test_spirv_that_shaderd_does_not_know_goes_to_spirv_tools(shared_daemon, tmp_path):
    write_tree(tmp_path, {"a.comp": storing("future(1u)", """
        #extension GL_EXT_spirv_intrinsics : require
        spirv_instruction(id = 9999) uint future(uint);""")})
    arguments = ["-O", "a.comp"]
    theirs = run(matching_glslc(), *arguments, cwd=tmp_path, status=1).stderr
    assert "failed to optimize" in theirs
    assert glslc(shared_daemon, *arguments, cwd=tmp_path, status=1).stderr == theirs


def test_a_bound_on_ids_is_kept_or_refused(shared_daemon, tmp_path):
    write_tree(tmp_path, {"a.comp": UNUSED})
    done = glslc(shared_daemon, "-O", "-fmax-id-bound=5", "a.comp", cwd=tmp_path, status=1)
    assert "ID overflow" in done.stderr and not (tmp_path / "a.spv").exists()
    glslc(shared_daemon, "-O", "-fmax-id-bound=500", "a.comp", cwd=tmp_path)


def test_with_no_daemon_it_compiles_by_itself_and_says_nothing(shared_daemon, tmp_path):
    arguments = ["-O", "-o-", write_tree(tmp_path, {"a.comp": UNUSED}) / "a.comp"]
    alone = run(program("shaderd-glslc"), *arguments, text=False,
                env={"SHADERD_SOCKET": tmp_path / "a.comp/socket", "HOME": None})
    assert alone.stderr == b""
    assert alone.stdout == glslc(shared_daemon, *arguments, text=False).stdout


def test_the_daemon_that_a_parallel_build_starts_holds_none_of_its_pipes(tmp_path):
    write_tree(tmp_path, {"a.comp": storing("N")})
    reader, writer = os.pipe()
    builds = [subprocess.Popen([program("shaderd-glslc"), f"-DN={n}u", "a.comp", f"-o{n}.spv"],
                               cwd=tmp_path, stdout=writer, stderr=writer, pass_fds=[writer])
              for n in range(4)]
    os.close(writer)
    with open(reader) as pipe:
        assert run("cat", stdin=pipe, timeout=60).stdout == ""
    assert [build.wait() for build in builds] == [0] * 4
    assert sorted(path.name for path in tmp_path.iterdir()) == [
        "0.spv", "1.spv", "2.spv", "3.spv", "a.comp"]


def test_a_write_that_fails_leaves_the_old_file(shared_daemon, tmp_path):
    write_tree(tmp_path, {"a.comp": UNUSED, "a.spv": "old"})
    done = shared_daemon.run("sh", "-c", 'trap "" XFSZ; ulimit -f 1; "$0" a.comp',
                             program("shaderd-glslc"), cwd=tmp_path, status=1)
    assert "error writing to output file: 'a.spv'" in done.stderr
    assert (tmp_path / "a.spv").read_text() == "old"
    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize("name", ["shaderd", "shaderctl", "shaderd-glslc", "libshaderd.so"])
@pytest.mark.plain_build
def test_only_the_helper_links_shaderc_or_cplusplus(name):
    assert not re.search(r"libstdc\+\+|libshaderc|shaderc_compile|_ZSt",
                         run("readelf", "--dynamic", "--syms", "--wide", program(name)).stdout)
