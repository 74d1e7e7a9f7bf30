#!/usr/bin/env python3
"""Optimizes a SPIR-V module through a running daemon, with nothing but stock protobuf.

    protoc --proto_path=proto --python_out=. shaderd.proto
    PYTHONPATH=. python3 compile.py IN.spv OUT.spv
"""
import os
import socket
import struct
import sys
from pathlib import Path
from typing import BinaryIO

import shaderd_pb2 as shaderd


def connect() -> socket.socket:
    runtime = os.environ.get("XDG_RUNTIME_DIR") or f"/run/user/{os.geteuid()}"
    folder = f"{runtime}/shaderd" if os.path.isdir(runtime) else f"/tmp/shaderd-{os.geteuid()}"
    connection = socket.socket(socket.AF_UNIX)
    connection.settimeout(60)
    connection.connect(os.environ.get("SHADERD_SOCKET") or f"{folder}/socket")
    _, owner, _ = struct.unpack(
        "iII", connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))
    if owner not in (0, os.geteuid()):
        sys.exit("the socket belongs to another user")
    return connection


def frame(request: shaderd.Request, payload: bytes = b"") -> bytes:
    message = request.SerializeToString()
    return struct.pack("<II", len(message), len(payload)) + message + payload


def read_exactly(stream: BinaryIO, size: int) -> bytes:
    data = stream.read(size)
    if len(data) < size:
        sys.exit("the daemon hung up")
    return data


def receive(stream: BinaryIO) -> bytes:
    """The payload of the next response, which must be a success."""
    message_size, payload_size = struct.unpack("<II", read_exactly(stream, 8))
    response = shaderd.Response.FromString(read_exactly(stream, message_size))
    if response.status != shaderd.STATUS_OK:
        sys.exit(response.message)
    return read_exactly(stream, payload_size)


def main(source: str, destination: str) -> None:
    options = shaderd.Options(emit=shaderd.EMIT_SPIRV, optimize=True)
    with connect() as connection, connection.makefile("rb") as stream:
        connection.sendall(
            frame(shaderd.Request(hello=shaderd.Hello(version=1)))
            + frame(shaderd.Request(id=1, compile=shaderd.Compile(options=options)),
                    Path(source).read_bytes()))
        receive(stream)  # The Welcome.
        Path(destination).write_bytes(receive(stream))


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(sys.argv[1], sys.argv[2])
