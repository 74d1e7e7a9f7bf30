"""A real redis-server of a test's own, on a Unix socket and a loopback port."""
import socket
import subprocess

from .daemon import peer_pid, wait_until
from .tools import find_tool, run


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Redis:
    def __init__(self, folder):
        self.folder = folder
        self.socket = folder / "redis"
        self.url = f"unix://{self.socket}"
        self.port = free_port()
        self.process = None

    def start(self):
        self.process = subprocess.Popen(
            [find_tool("redis-server"), "--unixsocket", self.socket, "--bind", "127.0.0.1",
             "--port", str(self.port), "--save", "", "--dir", self.folder],
            stdout=subprocess.DEVNULL)
        wait_until(lambda: peer_pid(self.socket), "redis-server to listen")
        return self

    def kill(self):
        self.process.kill()
        self.process.wait()

    def command(self, *words, flags=(), **options):
        """The reply's bytes. `flags` go to redis-cli."""
        return run(find_tool("redis-cli"), "-s", self.socket, "--raw", "-e", *flags, *words,
                   text=False, **options).stdout.removesuffix(b"\n")

    def keys(self, **options):
        return sorted(self.command("KEYS", "shaderd:*", **options).split())

    def set(self, key, value):
        self.command("SET", key, flags=["-x"], input=value)
