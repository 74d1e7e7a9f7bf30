"""What users stored with a release opens, whole, today. A release's folder never changes.

Each holds client/examples/demo/collatz.comp as SPIR-V and as IR, and a cache folder and a pack of
that module under REQUESTS. The module is a binary because the other files answer only to its exact
bytes, which another glslang would not give."""
import shutil
from pathlib import Path

import pytest

from tests.support import program, run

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


def test_the_pack(release, daemon):
    assert_pack_holds_the_requests(release / "collatz.pack", release, daemon)


def test_the_cache_folder(release, daemon, start_daemon, tmp_path):
    daemon.stop()
    shutil.copytree(release / "cache", daemon.cache_dir, dirs_exist_ok=True)
    stats = daemon.start().stats()
    assert (stats["entries"], stats["damaged"]) == (len(REQUESTS), 0)
    daemon.ctl("export", "--all", tmp_path / "pack")
    assert_pack_holds_the_requests(tmp_path / "pack", release, start_daemon())
