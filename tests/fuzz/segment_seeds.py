"""Edits as segment_fuzz.c reads them: each kind on each file, with and without forged checksums."""
import itertools
import struct


def write_seeds(folder, daemon):
    for forged, file, kind, offset in itertools.product((0, 1), (0, 1), (0, 1, 128), (16, 72, 192)):
        edit = struct.pack("=BHH", kind, offset, 64)
        (folder / f"{forged}-{file}-{kind}-{offset}").write_bytes(bytes([forged, file]) + edit)
