"""GLSL through shaderctl and the protocol: outputs, includes, what hits and what misses."""
import contextlib
import json
import os
import re
import shutil
import socket
import struct
import threading

import pytest

from tests.support import disassemble, program, run, validate, wait_until
from tests.support.glsl import EMPTY, bundle, needs_shaderc, split, storing, write_tree
from tests.support.redis import Redis
from tests.support.wire import Connection, schema

pytestmark = needs_shaderc

GAME = {
    "shaders/sum.comp": storing("NEAR + FAR", '#include "near.h"\n#include <lib/far.h>'),
    "shaders/near.h": "#define NEAR 1000u\n",
    "include/lib/far.h": '#include "digit.h"\n#define FAR (200u + DIGIT)\n',
    "include/lib/digit.h": "\n#extension GL_EXT_none : warn\n#define DIGIT 4u\n",
}


def compile_game(daemon, root, *flags, **options):
    """Returns the text of the result, what was printed before the counts, and the counts."""
    done = daemon.ctl("compile", "--emit", "text", "-I", root / "include", *flags,
                      root / "shaders/sum.comp", **options)
    *log, counts = done.stderr.splitlines()
    return done.stdout, log, counts


def warning_in(root):
    return [f"{root}/include/lib/digit.h:2: warning: '#extension' : extension not supported: "
            "GL_EXT_none"]


def test_every_stage_is_known_by_its_extension(shared_daemon, tmp_path):
    mesh = "#extension GL_EXT_mesh_shader : require\n"
    rays = "#extension GL_EXT_ray_tracing : require\n"
    stages = {
        "vert": ("Vertex", ""), "FRAG": ("Fragment", ""), "comp.glsl": ("GLCompute", ""),
        "tesc": ("TessellationControl", "layout(vertices = 3) out;"),
        "tese": ("TessellationEvaluation", "layout(triangles) in;"),
        "geom": ("Geometry", "layout(points) in; layout(points, max_vertices = 1) out;"),
        "task": ("TaskEXT", mesh),
        "mesh": ("MeshEXT", mesh + "layout(points, max_vertices = 1, max_primitives = 1) out;"),
        "rgen": ("RayGenerationKHR", rays), "rahit": ("AnyHitKHR", rays),
        "rchit": ("ClosestHitKHR", rays), "rmiss": ("MissKHR", rays),
        "rint": ("IntersectionKHR", rays), "rcall": ("CallableKHR", rays),
        "glsl": ("Fragment", "#pragma shader_stage(fragment)"),
    }
    write_tree(tmp_path, {f"s.{extension}": f"#version 460\n{head}\nvoid main() {{}}\n"
                          for extension, (_, head) in stages.items()})
    shared_daemon.ctl("compile", "-O", "--emit", "spirv", "--target-env", "vulkan1.3", "--out-dir",
                      "out", *(f"s.{extension}" for extension in stages), cwd=tmp_path)
    for extension, (model, _) in stages.items():
        module = tmp_path / f"out/s.{extension}.spv"
        assert f"OpEntryPoint {model} " in disassemble(module)
        validate(module)


@pytest.mark.parametrize("flags", [
    "--emit ir", "--emit text -O", "--emit dot", "--emit reflect", "--emit reflect-structs",
    "--emit spirv -O --strip --spec SIZE=9", "--emit spirv --lower phis"])
def test_any_output_is_what_its_spirv_would_give(shared_daemon, tmp_path, flags):
    source = tmp_path / "a.comp"
    source.write_text(storing("SIZE * N", "layout(constant_id = 3) const uint SIZE = 2;"))
    module = tmp_path / "a.spv"
    module.write_bytes(shared_daemon.compile(source, "-DN=5u", "--emit", "spirv"))
    expected = shared_daemon.compile(module, *flags.split())
    assert shared_daemon.compile(source, "-D", "N=5u", *flags.split()) == expected
    if "-O" in flags:
        assert shared_daemon.compile(source, "-DN=5u", "--no-daemon", *flags.split()) == expected


def test_variants_of_a_source_print_its_warnings_once(shared_daemon, tmp_path):
    write_tree(tmp_path, {"variants": "3=10\n3=11\n", "a.comp": storing(
        "SIZE * 7u", "#pragma once\nlayout(constant_id = 3) const uint SIZE = 2;")})
    done = shared_daemon.ctl("compile", "-O", "--emit", "spirv", "--variants", "variants",
                             "--out-dir", "out", "a.comp", cwd=tmp_path)
    assert done.stderr.count("a.comp:2: warning") == 1
    assert "OpConstant %uint 77" in disassemble(tmp_path / "out/a.comp.2.spv")


def test_a_folder_gives_its_sources_only_when_asked(shared_daemon, tmp_path):
    folder = write_tree(tmp_path / "in", {"a.vert": EMPTY, "common.glsl": "float x;"})
    module = shared_daemon.compile(folder / "a.vert", "--emit", "spirv")
    write_tree(folder, {"a.vert.spv": module, "binary.frag": module})
    write_tree(folder, {"sub/b.frag": EMPTY})
    for flags, names in [([], ["a.vert", "binary.frag"]),
                         (["--sources"], ["a.vert", "b.frag", "binary.frag"])]:
        out = tmp_path / f"out{len(flags)}"
        shared_daemon.ctl("compile", *flags, "--out-dir", out, folder)
        assert sorted(path.stem for path in out.rglob("*.ir")) == names
    assert shared_daemon.compile(folder / "binary.frag") == (out / "a.vert.ir").read_bytes()


def test_standard_input_and_unnamed_stages_need_a_stage(shared_daemon, tmp_path):
    done = shared_daemon.ctl("compile", "--stage", "fragment", "--emit", "reflect", "-",
                             input=EMPTY)
    assert json.loads(done.stdout)["entry_points"][0]["stage"] == "fragment"
    write_tree(tmp_path, {"a.glsl": EMPTY})
    done = shared_daemon.ctl("compile", tmp_path / "a.glsl", status=1)
    assert f"{tmp_path}/a.glsl: error: neither the extension nor" in done.stderr


def test_another_checkout_hits_and_hears_of_its_own_files(daemon, tmp_path):
    first, second = (write_tree(tmp_path / name, GAME) for name in ["first", "some/where else"])
    text, log, counts = compile_game(daemon, first)
    assert "1204" in text and log == warning_in(first) and "1 compiled" in counts
    again, log, counts = compile_game(daemon, second, "-I", tmp_path / "unused")
    assert again == text and log == warning_in(second) and "1 cached" in counts

    for root in [first, second]:
        text, _, counts = compile_game(daemon, root, "-g")
        assert f"{root}/include/lib/far.h" in text and "1 compiled" in counts

    for root in [first, second]:
        (root / "shaders/near.h").write_text("\n\nnonsense\x1b[2J;\n")
        _, log, _ = compile_game(daemon, root, status=1)
        assert log[0].startswith(f"{root}/shaders/near.h:3: error: ") and "\x1b" not in str(log)
    assert daemon.stats()["compiles"] == 4


def test_only_bytes_count_and_not_times(daemon, tmp_path):
    header = write_tree(tmp_path, GAME) / "shaders/near.h"
    compile_game(daemon, tmp_path)
    before = header.stat()
    os.utime(header, (0, 0))
    assert "1 cached" in compile_game(daemon, tmp_path)[2]
    header.write_text("#define NEAR 3000u\n")
    os.utime(header, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert "3204" in compile_game(daemon, tmp_path)[0]


def test_files_as_people_save_them(shared_daemon, tmp_path):
    expected = compile_game(shared_daemon, write_tree(tmp_path, GAME))[:2]
    write_tree(tmp_path, {name: "\ufeff" + text.replace("\n", "\r\n").rstrip(" ")
                          for name, text in GAME.items()})
    assert compile_game(shared_daemon, tmp_path)[:2] == expected
    for name in ["include/lib/far.h", "shaders/sum.comp"]:
        write_tree(tmp_path, {name: GAME[name].encode("utf-16")})
        assert "save it as UTF-8" in compile_game(shared_daemon, tmp_path, status=1)[1][0]


def test_a_linked_file_includes_from_where_the_link_is(shared_daemon, tmp_path):
    write_tree(tmp_path, {"a.comp": storing('#include "one/link.h"\n+\n#include "two/link.h"'),
                          "one/link.h": '#include "value.h"\n', "one/value.h": "40u",
                          "two/value.h": "5000u"})
    (tmp_path / "two/link.h").symlink_to("../one/link.h")
    assert b"5040" in shared_daemon.compile(tmp_path / "a.comp", "--emit", "text")


@pytest.mark.parametrize("files, complaint", [
    ({"0.h": '#include "../in/1.h"\n' * 2, "1.h": '#include "./0.h"\n'}, "form a cycle"),
    ({f"{i}.h": f'#include "{i + 1}.h"\n' for i in range(300)}, "nest deeper"),
    ({f"{i}.h": f'#include "{i + 1}.h"\n' * 10 * (i < 12) for i in range(13)}, "add up to more"),
    ({"0.h": '#include "x"\n' * 70000}, "65536 #include directives"),
], ids=["cycle", "depth", "fan", "directives"])
def test_runaway_includes_get_one_message(shared_daemon, tmp_path, files, complaint):
    folder = write_tree(tmp_path / "in", {"a.comp": storing("1u", '#include "0.h"'), **files})
    lines = shared_daemon.ctl("compile", folder / "a.comp", status=1).stderr.splitlines()
    assert complaint in lines[0] and len(lines) == 2


def test_what_is_too_large_or_no_file_fails_only_if_it_is_reached(shared_daemon, tmp_path):
    with open(tmp_path / "huge.h", "wb") as huge:
        huge.truncate(1 << 40)
    os.mkfifo(tmp_path / "pipe.h")
    write_tree(tmp_path, {"huge.comp": EMPTY + " " * (32 << 20), "a.comp": storing(
        "1u", '#if N == 1\n#include "huge.h"\n#elif N == 2\n#include "pipe.h"\n#endif')})
    shared_daemon.ctl("compile", "-DN=0", "a.comp", cwd=tmp_path)
    for arguments, complaint in [("-DN=1 a.comp", "a.comp:3: error: .*limit of 32 MiB"),
                                 ("-DN=2 a.comp", "a.comp:5: error: .*Cannot find"),
                                 ("huge.comp", "shaderctl: huge.comp: the shader .* 32 MiB")]:
        done = shared_daemon.ctl("compile", *arguments.split(), cwd=tmp_path, status=1)
        assert re.match(complaint, done.stderr)


def test_a_pack_and_the_team_cache_serve_another_checkout(start_daemon, sandbox, tmp_path):
    first, second = (write_tree(tmp_path / name, GAME) for name in ["first", "second"])
    redis = Redis(sandbox).start()
    try:
        maker, taker = (start_daemon("--remote", redis.url, "--remote-always") for _ in range(2))
        text = compile_game(maker, first, "-O")[0]
        wait_until(redis.keys, "the upload")
        assert compile_game(taker, second, "-O")[:2] == (text, warning_in(second))
        assert (taker.stats()["remote_hits"], taker.stats()["compiles"]) == (1, 0)
    finally:
        redis.kill()

    maker.ctl("export", "--all", tmp_path / "pack")
    shutil.rmtree(first)
    importer = start_daemon()
    importer.ctl("import", tmp_path / "pack")
    assert compile_game(importer, second, "-O")[:2] == (text, warning_in(second))
    assert importer.stats()["compiles"] == 1


def serve_as_the_first_release(listener):
    """Greets one client without knowing bundles, and refuses all that it asks."""
    connection, _ = listener.accept()
    with connection, connection.makefile("rb") as stream, contextlib.suppress(ConnectionError):
        while header := stream.read(8):
            message_size, payload_size = struct.unpack("<II", header)
            request = schema().Request.FromString(stream.read(message_size))
            stream.read(payload_size)
            fields = ({"welcome": {"version": 1, "compiler": "old", "workers": 1}}
                      if request.HasField("hello") else {"status": "STATUS_INVALID_MODULE"})
            if request.WhichOneof("body") != "close_handle":
                reply = schema().Response(id=request.id, **fields).SerializeToString()
                connection.sendall(struct.pack("<II", len(reply), 0) + reply)


@pytest.mark.parametrize("names", [["a.comp"], ["a.comp", "b.comp"]], ids=["blocking", "submitted"])
def test_a_daemon_from_before_an_upgrade_is_done_without(sandbox, tmp_path, names):
    write_tree(tmp_path, dict.fromkeys(names, storing("4242u")))
    with socket.create_server(str(sandbox / "socket"), family=socket.AF_UNIX) as listener:
        threading.Thread(target=serve_as_the_first_release, args=[listener], daemon=True).start()
        done = run(program("shaderctl"), "compile", "--emit", "text", *names, cwd=tmp_path)
    assert done.stdout.count("4242") == len(names)


def test_any_client_can_send_a_bundle(shared_daemon):
    text = storing("N", '#include "n.h"').encode()
    with Connection(shared_daemon) as client:
        reply = client.compile(bundle(name="dir/a", settings={"stage": 0x20}, files=[
            {"text": text, "includes": [{"written": "n.h", "quoted": True, "file": 1}]},
            {"text": b"#define N 4242u"}]), options={"emit": "EMIT_TEXT"})
    output, report = split(reply.payload)
    assert b"4242" in output and list(report.files) == ["dir/a", "dir/n.h"]


def test_the_daemon_opens_no_path_that_a_bundle_names(shared_daemon, tmp_path):
    write_tree(tmp_path, {"secret.h": "#define N 1u\n"})
    text = storing("N", f'#include "secret.h"\n#include "{tmp_path}/secret.h"').encode()
    with Connection(shared_daemon) as client:
        output, report = split(client.compile(bundle(
            name=f"{tmp_path}/a", settings={"stage": 0x20}, files=[{"text": text}])).payload)
    assert output == b"" and report.log.count(b"Cannot find") == 2


def test_bad_bundles_are_refused(shared_daemon):
    main = {"text": EMPTY.encode()}
    with Connection(shared_daemon) as client:
        for payload in [b"GLSL\xff", bundle(settings={"stage": 1}), bundle(files=[main]),
                        bundle(settings={"stage": 1}, files=[{"includes": [{"file": 1}]}])]:
            assert client.compile(payload).status == "INVALID_MODULE"
        for settings in [{"stage": 3}, {"job": 99}, {"target": 7}, {"limits": [{"name": "x"}]},
                         {"binding_bases": [{"kind": 9}]}, {"registers": [{"stage": 0x100}]}]:
            assert client.compile(bundle(files=[main], settings=settings)).status == (
                "INVALID_OPTIONS")


def test_a_bundle_may_have_as_many_files_as_the_limit_allows_but_not_millions(shared_daemon):
    includes = [{"written": f"{i}.h", "name": f"dir/{i}.h", "file": i + 1} for i in range(65536)]
    full = bundle(settings={"stage": 1},
                  files=[{"text": EMPTY.encode(), "includes": includes}, *[{"text": b" "}] * 65536])
    with Connection(shared_daemon) as client:
        assert client.compile(full).status == "OK"
        assert client.compile(full + b"\x12\0" * 2_000_000).status == "INVALID_MODULE"


@pytest.mark.parametrize("arguments, complaint", [
    ("-D =1", "a macro is NAME"), ("--target-env metal", "is none of: vulkan1.0"),
    ("--stage pixel", "pixel")])
def test_bad_options_are_usage_errors(arguments, complaint):
    done = run(program("shaderctl"), "compile", *arguments.split(), "a.comp", status=2)
    assert complaint in done.stderr
