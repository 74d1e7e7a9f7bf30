"""A client that speaks the protocol itself, and a daemon whose compiler follows a script."""
import functools
import importlib.util
import socket
import struct
import tempfile
from pathlib import Path
from typing import NamedTuple

from .daemon import wait_until
from .paths import ROOT, program
from .tools import find_tool, run

SPIRV_MAGIC = b"\3\2#\7"
PLAIN_OPTIONS = bytes([1, 0, 0, 0, 0, 0, 0, 0])


def generate_schema(folder, name="shaderd"):
    run(find_tool("protoc"), f"--proto_path={ROOT}/proto", f"--python_out={folder}",
        f"{name}.proto")
    return Path(folder) / f"{name}_pb2.py"


@functools.cache
def schema(name="shaderd"):
    with tempfile.TemporaryDirectory() as folder:
        spec = importlib.util.spec_from_file_location(f"{name}_pb2", generate_schema(folder, name))
        module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
    return module


def frame(payload=b"", **fields):
    message = schema().Request(**fields).SerializeToString()
    return struct.pack("<II", len(message), len(payload)) + message + payload


def hello():
    return frame(hello={"version": 1})


class Reply(NamedTuple):
    id: int
    status: str
    payload: bytes
    response: object


class Connection(socket.socket):
    def __init__(self, daemon, greet=True):
        super().__init__(socket.AF_UNIX)
        self.connect(str(daemon.socket))
        self.settimeout(30)
        self.last_id = 0
        if greet:
            self.sendall(hello())
            assert self.receive().response.welcome.version == 1

    def request(self, payload=b"", **fields):
        """Sends a request under a new id, and returns that."""
        self.last_id += 1
        self.sendall(frame(payload, id=self.last_id, **fields))
        return self.last_id

    def submit(self, module, **fields):
        return self.request(module.encode() if isinstance(module, str) else module, compile=fields)

    def _read(self, size):
        data = bytearray()
        while len(data) < size:
            part = self.recv(min(size - len(data), 1 << 20))
            assert part, "the daemon hung up"
            data += part
        return bytes(data)

    def receive(self):
        message_size, payload_size = struct.unpack("<II", self._read(8))
        response = schema().Response.FromString(self._read(message_size))
        status = schema().Status.Name(response.status).removeprefix("STATUS_")
        return Reply(response.id, status, self._read(payload_size), response)

    def ask(self, payload=b"", **fields):
        sent = self.request(payload, **fields)
        reply = self.receive()
        assert reply.id == sent, reply
        return reply

    def compile(self, module, **fields):
        return self.ask(module.encode() if isinstance(module, str) else module, compile=fields)

    def stats(self):
        """Being answered also shows that the daemon has read all that came before."""
        return dict(self.ask(stats={}).response.stats.counters)

    def has_ended(self):
        try:
            return self.recv(1) == b""
        except ConnectionResetError:
            return True


def stats(daemon):
    with Connection(daemon) as connection:
        return connection.stats()


class Script:
    """Starts and steers daemons of tests/tools/scripted_daemon.c."""

    def __init__(self, start_daemon, folder):
        self.start_daemon = start_daemon
        self.folder = folder
        self.trace_path = folder / "trace"
        self.trace_path.touch()
        self.gates = []

    def start(self, *arguments, env=None, patient=True, **options):
        """A patient daemon takes no compile for a long one, however long its gate stays shut."""
        env = {"SHADERD_PATIENT": str(int(patient)), **(env or {})}
        return self.start_daemon(*arguments, executable=program("tests/tools/scripted_daemon"),
                                 env={"SCRIPT_TRACE": str(self.trace_path), **env},
                                 **options)

    def trace(self):
        """The first lines of the modules whose compiles have started, in order."""
        return self.trace_path.read_text().splitlines()

    def gate(self):
        """A module whose compile lasts until open() is called with it."""
        self.gates.append(f"gate {self.folder}/gate-{len(self.gates)}")
        return self.gates[-1]

    def occupy(self, connection, **fields):
        """Submits a gate, and returns it once a worker is in it."""
        gate = self.gate()
        connection.submit(gate, **fields)
        wait_until(lambda: gate in self.trace(), "a worker to take the gate")
        return gate

    def open(self, *gates):
        for gate in gates:
            Path(gate.removeprefix("gate ")).touch()


def anonymous_memory(daemon):
    """The bytes that the daemon holds beyond its mapped files."""
    status = Path(f"/proc/{daemon.pid}/status").read_text()
    return int(status.split("RssAnon:")[1].split()[0]) << 10


def descriptor_count(daemon):
    return len(list(Path(f"/proc/{daemon.pid}/fd").iterdir()))
