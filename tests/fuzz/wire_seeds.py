"""Whole conversations, one side of each."""
import struct

from tests.support import ROOT, glslang
from tests.support.wire import PLAIN_OPTIONS, frame, hello, schema


def response(payload=b"", **fields):
    message = schema().Response(**fields).SerializeToString()
    return struct.pack("<II", len(message), len(payload)) + message + payload


def write_seeds(folder, daemon):
    module = glslang(ROOT / "client/examples/demo/collatz.comp", daemon.folder / "m").read_bytes()
    options = {"emit": "EMIT_SPIRV", "optimize": True, "entry_name": "main", "entry_stage": 32,
               "specs": [{"id": 0, "bits": 5}, {"name": "limit", "text": "7"}]}
    first, grant, second = (serial << 32 | serial - 1 for serial in (1, 2, 3))
    welcome = response(welcome={"version": 1, "compiler": "seed"})
    conversations = [
        [hello(), frame(module, id=1, compile={}), frame(module, id=2, compile={"timeout_ms": 1})],
        [hello(), frame(module, id=1, compile={"handle": 4, "options": options}),
         frame(id=2, compile={"handle": 4, "priority": 1, "canonical_options": PLAIN_OPTIONS}),
         frame(id=2, cancel={}), frame(id=3, close_handle=4)],
        [hello(), frame(b"text" * 4200, id=1, compile={}), frame(id=2, stats={})],
        [hello(), frame(id=1, map={}), frame(id=2, stats={}), frame(id=3, clear={})],
        [hello(), frame(b"text", id=1, compile={}), frame(id=2, stop={})],
        [welcome, response(b"result", id=first), response(id=grant, grant={"manifest": b"x" * 64}),
         response(id=second, status="STATUS_UNKNOWN_HANDLE"), response(b"r" * 17000, id=second)],
        [welcome, response(id=first, status="STATUS_INVALID_MODULE", message="why"),
         response(status="STATUS_BUSY", message="goodbye")],
    ]
    for number, frames in enumerate(conversations):
        (folder / str(number)).write_bytes(b"".join(frames))
