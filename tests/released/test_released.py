"""What users stored with a release opens, whole, today. A release's folder never changes.

Each holds client/examples/demo/collatz.comp as SPIR-V, as IR and as reflection structs, and a cache
folder and a pack of that module under REQUESTS. The module is a binary because the other files
answer only to its exact bytes, which another glslang would not give."""
import shutil
from pathlib import Path

import pytest

from tests.portable.stored_pack import STORED_PACK, assert_named_by_their_digests
from tests.support import ROOT, find_tool, program, run

REQUESTS = [[], ["-O", "--emit", "spirv", "--spec", "0=64"],
            ["--emit", "reflect", "--entry", "main:compute", "--spec", "max_steps=9"]]


@pytest.fixture(params=sorted(Path(__file__).parent.glob("[0-9]*")), ids=lambda path: path.name)
def release(request):
    return request.param


def assert_pack_holds_the_requests(pack, release, daemon):
    daemon.ctl("import", pack)
    assert daemon.stats()["compiles"] == len(REQUESTS)
    for flags in REQUESTS:
        daemon.compile(release / "collatz.spv", *flags)
    assert daemon.stats()["compiles"] == len(REQUESTS)


def test_the_ir(release, daemon):
    assert (run(program("shaderctl"), "show", release / "collatz.ir").stdout
            == daemon.compile(release / "collatz.spv", "--emit", "text").decode())


READ_REFLECTION = r"""
#include <stdio.h>
#include "shaderd/reflection.h"
static uint64_t data[1024];
int main(void)
{
    const shaderd_reflection *r = shaderd_reflection_view(data, fread(data, 1, sizeof data, stdin));
    const shaderd_reflect_binding *binding = shaderd_reflect_binding_at(r, 0);
    uint32_t pair_count, set_count;
    shaderd_reflect_sampler_pairs(r, &pair_count);
    shaderd_reflect_layout_sets(r, &set_count);
    printf("%s %u %u %u", shaderd_reflect_string(r, shaderd_reflect_types(r)[binding->type].name),
           shaderd_reflect_original(r, binding).binding, pair_count, set_count);
}"""


def test_the_reflection_structs(release, tmp_path):
    run(find_tool("cc"), f"-I{ROOT}/include", "-xc", "-", "-o", tmp_path / "reader",
        input=READ_REFLECTION)
    assert run(tmp_path / "reader", input=(release / "collatz.reflect").read_bytes(),
               text=False).stdout == b"Numbers 0 0 0"


def test_the_pack(release, daemon):
    assert_pack_holds_the_requests(release / "collatz.pack", release, daemon)


def test_every_step_of_the_second_pack_format_means_what_it_did(tmp_path):
    run(program("shaderctl"), "unpack", "--out-dir", tmp_path, STORED_PACK)
    assert_named_by_their_digests({path.name: path.read_bytes() for path in tmp_path.iterdir()})


def test_the_pack_reader_knows_no_grammar():
    """So no regeneration of the grammar's tables can change what a stored pack means."""
    sources = [*ROOT.glob("cache/pack/code/*"), *ROOT.glob("cache/pack/reader/*")]
    headers = run(find_tool("cc"), "-M", f"-I{ROOT}", f"-I{ROOT}/include", *sources).stdout
    assert "cache/pack/code/symbols.h" in headers
    assert "formats/" not in headers and "spirv.h" not in headers


def test_the_cache_folder(release, daemon, start_daemon, tmp_path):
    daemon.stop()
    shutil.copytree(release / "cache", daemon.cache_dir, dirs_exist_ok=True)
    stats = daemon.start().stats()
    assert (stats["entries"], stats["damaged"]) == (len(REQUESTS), 0)
    daemon.ctl("export", "--all", tmp_path / "pack")
    assert_pack_holds_the_requests(tmp_path / "pack", release, start_daemon())
