"""A real pack, and bare items for pack_fuzz.c to checksum and compress."""
import struct

from tests.support.cache import numbered_modules

SOURCE, OPTIONS, END = 1, 2, 3


def items(*pairs):
    return b"".join(struct.pack("<IIQ", kind, len(data), 0) + data for kind, data in pairs)


def write_seeds(folder, daemon):
    for module in numbered_modules(folder.parent / "modules", 2, 200):
        daemon.compile(module)
        daemon.compile(module, "--emit", "spirv", "--spec", "1=2")
    daemon.ctl("export", "--all", folder / "pack")
    (folder / "items").write_bytes(
        items((SOURCE, b"code"), (OPTIONS, b"\1"), (OPTIONS, b"\1" + bytes(31)), (END, b"")))
