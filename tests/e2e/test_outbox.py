"""The daemon's reading of outboxes (proto/outbox.h) that libshaderd would not have written."""
import fcntl
import os
import random
import socket
import struct
from pathlib import Path

import pytest

from tests.support import wait_until
from tests.support.wire import Connection, descriptor_count, frame

OUTBOX_BYTES, RECORDS_OFFSET = 32 << 20, 64
PLAIN_OPTIONS = bytes([1, 0, 0, 0, 0, 0, 0, 0])


def record(code, options=PLAIN_OPTIONS, handle=0):
    return struct.pack("<QII", handle, len(options), len(code)) + options + code


def offer(connection, records, used=None, layout=1, size=OUTBOX_BYTES, seals=fcntl.F_SEAL_SHRINK):
    """Returns the daemon's answer, once it has finished the records."""
    with open(os.memfd_create("outbox", os.MFD_ALLOW_SEALING), "r+b", buffering=0) as memory:
        header = struct.pack("<II", layout, len(records) if used is None else used)
        memory.write(header.ljust(RECORDS_OFFSET, b"\0") + records)
        memory.truncate(size)
        fcntl.fcntl(memory, fcntl.F_ADD_SEALS, seals)
        socket.send_fds(connection, [frame(id=1000, outbox={})], [memory.fileno()])
    status = connection.receive().status
    assert connection.ask(flush={}).status == "OK"
    return status


def test_records_become_requests_and_handles_are_the_outboxs_own(script):
    with Connection(script.start()) as connection:
        connection.compile("the connection's", handle=7)
        stripping = bytes([1, 0, 2, 0, 0, 0, 0, 0])
        assert offer(connection, record(b"", handle=7) + record(b"mine", handle=7) +
                     record(b"", stripping, handle=7) + record(b"", b"", handle=7) +
                     record(b"", handle=7) + record(b"fail now") + record(b"x", b"junk")) == "OK"
        stats = connection.stats()
        assert [stats[name] for name in ("in_process", "compiles", "errors")] == [4, 3, 2]
        assert connection.compile("mine").response.origin == 1
        assert offer(connection, record(b"second")) == "INVALID_ARGUMENT"


@pytest.mark.parametrize("fault", [{"seals": 0}, {"size": 4096}, {"layout": 99}])
def test_memory_that_is_no_outbox_is_refused(script, fault):
    daemon = script.start()
    with Connection(daemon) as connection:
        before = descriptor_count(daemon)
        assert offer(connection, record(b"module"), **fault) == "INVALID_ARGUMENT"
        assert connection.ask(outbox={}).status == "INVALID_ARGUMENT"
        assert connection.stats()["requests"] == 0 and descriptor_count(daemon) <= before


def test_damaged_records_end_only_their_outbox(script):
    daemon, dice = script.start(), random.Random(1)
    whole = b"".join(record(b"module %d" % number, handle=number % 3) for number in range(8))
    for _ in range(100):
        damaged = bytearray(whole)
        damaged[dice.randrange(len(whole))] = dice.randrange(256)
        with Connection(daemon) as connection:
            assert offer(connection, damaged, used=dice.randrange(2 * len(whole))) == "OK"
    with Connection(daemon) as connection:
        assert connection.compile("afterwards").status == "OK"
        wait_until(lambda: "memfd:outbox" not in Path(f"/proc/{daemon.pid}/maps").read_text())
