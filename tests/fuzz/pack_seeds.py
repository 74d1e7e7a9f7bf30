"""Real packs, and each kind of input that pack_fuzz.c makes one of."""
import ctypes
import struct

from tests.support import ROOT

VERSION1_ITEMS, INDEX_AND_STREAMS, MODULE = b"\0", b"\1", b"\2"
HEADER_BYTES = 32


def decompress(frames):
    out = ctypes.create_string_buffer(1 << 20)
    size = ctypes.CDLL("libzstd.so.1").ZSTD_decompress(
        out, ctypes.c_size_t(len(out)), frames, ctypes.c_size_t(len(frames)))
    assert size > 0
    return out.raw[:size]


def write_seeds(folder, daemon):
    module = ROOT / "tests/released/0.1.0/collatz.spv"
    old = module.with_suffix(".pack").read_bytes()
    daemon.compile(module)
    daemon.compile(module, "--emit", "spirv", "--spec", "1=2")
    daemon.ctl("export", "--all", folder / "pack")
    new = (folder / "pack").read_bytes()
    (index_bytes,) = struct.unpack_from("<I", new, 20)

    (folder / "old").write_bytes(old)
    (folder / "items").write_bytes(VERSION1_ITEMS + decompress(old[16:]))
    (folder / "streams").write_bytes(
        INDEX_AND_STREAMS + struct.pack("<H", index_bytes) + decompress(new[HEADER_BYTES:]))
    (folder / "module").write_bytes(MODULE + module.read_bytes())
