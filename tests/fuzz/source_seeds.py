"""A shader with includes, its bundle, and a result."""
import struct

from tests.support.glsl import bundle, storing
from tests.support.wire import schema


def write_seeds(folder, daemon):
    text = storing("1u", '#include "\n/a.h"\n/**/ # inc\\\r\nlude /**/ <!b.h>\n#include "x/c.h"')
    report = schema("source").SourceReport(
        outcome="ERRORS", files=["<folder0>/a.comp"],
        log=b"<folder0>/a.comp:1: warning: w\n<folder1>/b.h:2: error: e\n").SerializeToString()
    (folder / "shader").write_text(text)
    (folder / "bundle").write_bytes(bundle(name="a", settings={"macros": ["A"]}, files=[
        {"text": b"x", "includes": [{"written": "b", "file": 1}]}, {}]))
    (folder / "result").write_bytes(report + struct.pack("<I", len(report)))
