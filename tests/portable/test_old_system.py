"""Everything builds and runs on glibc 2.28, with gcc 15, -flto and no protoc-c."""
import os
import re
from pathlib import Path

import pytest

from tests.support import ROOT, glslang, make, run

pytestmark = pytest.mark.plain_build


@pytest.fixture
def prefix():
    if not os.environ.get("SHADERD_OLD_SYSTEM"):
        pytest.skip("needs glibc 2.28 and gcc 15 from conda-forge; run `make old-system`")
    return Path(os.environ["SHADERD_OLD_SYSTEM"])


def test_it_builds_and_runs(prefix, shared_daemon, long, tmp_path):
    # conda-forge has libsystemd without its headers.
    (tmp_path / "systemd").symlink_to("/usr/include/systemd")
    (tmp_path / "libsystemd.so").symlink_to(prefix / "lib/libsystemd.so.0")
    (tmp_path / "protoc-c").symlink_to("/bin/false")
    tools, build = f"{prefix}/bin/x86_64-conda-linux-gnu-", tmp_path / "build"
    libc = prefix / "x86_64-conda-linux-gnu/sysroot/lib64"
    make("--silent", "--keep-going", f"--jobs={os.cpu_count()}", f"BUILD={build}",
         f"CC={tools}gcc", f"AR={tools}gcc-ar",
         f"OBJCOPY={tools}objcopy", "STATIC=", "WERROR=1",
         f"CFLAGS=-O{2 if long else 1} -flto=auto",
         f"CPPFLAGS=-isystem {prefix}/include -isystem {tmp_path}",
         f"LDFLAGS=-L{tmp_path} -L{prefix}/lib -Wl,--disable-new-dtags,-rpath,{libc}:{prefix}/lib "
         f"-Wl,--dynamic-linker,{libc}/ld-2.28.so,--no-undefined",
         env={"PATH": f"{tmp_path}:{prefix}/bin:{os.environ['PATH']}"}, timeout=1200)

    for library in build.glob("*.a"):
        names = run("nm", "--extern-only", "--defined-only", "--just-symbols", library).stdout
        assert names and re.findall(r"^(?!shaderd_)\w+$", names, re.MULTILINE) == []

    module = glslang(ROOT / "client/examples/demo/collatz.comp", tmp_path / "collatz.spv")
    for said in ("1 compiled, 0 cached", "0 compiled, 1 cached"):
        done = run(build / "shaderctl", "compile", "-O", module, "-o", tmp_path / "a.ir")
        assert done.stderr.startswith(said)
    assert (tmp_path / "a.ir").read_bytes() == shared_daemon.compile(module, "-O")
    pid = re.search(r"pid (\d+)", run(build / "shaderctl", "stats").stdout)[1]
    assert "libc-2.28.so" in Path(f"/proc/{pid}/maps").read_text()
