"""A pack of format 2 that never changes. Its modules, made of this project's test shaders, use
every kind of step, and each is named by its SHA-256."""
import hashlib
import shutil
import struct

from tests.support import ROOT, find_tool, run

STORED_PACK = ROOT / "tests/released/format-2.pack"
MODULE_COUNT = 40
HEADER_BYTES = 32


def assert_named_by_their_digests(modules):
    assert len(modules) == MODULE_COUNT
    assert list(modules) == [f"{hashlib.sha256(code).hexdigest()[:16]}.spv"
                             for code in modules.values()]


def assert_reads_the_stored_pack(folder, *command, env=None):
    """Runs read_pack.c, with the answers that recorded_zstd.c will need."""
    pack = STORED_PACK.read_bytes()
    index_end = HEADER_BYTES + struct.unpack_from("<I", pack, 16)[0]
    for frames in pack[HEADER_BYTES:index_end], pack[index_end:]:
        (folder / f"{len(frames)}.unzstd").write_bytes(
            run(find_tool("zstd"), "-dc", input=frames, text=False).stdout)
    shutil.copy(STORED_PACK, folder / "caf\u00e9.pack")
    lines = run(*command, cwd=folder, env=env).stdout.splitlines()
    assert_named_by_their_digests({name: bytes.fromhex(code)
                                   for name, code in map(str.split, lines)})
