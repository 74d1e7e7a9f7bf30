"""A real daemon on a socket and a cache folder of its own."""
import json
import os
import signal
import socket
import struct
import subprocess
import time

from .paths import program
from .tools import run


def wait_until(condition, what="the condition", timeout=30):
    """Polls until `condition` returns something true, and returns that."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(0.005)
    return value


def peer_pid(path):
    """The process that listens on a Unix socket, or None."""
    with socket.socket(socket.AF_UNIX) as probe:
        try:
            probe.connect(str(path))
        except OSError:
            return None
        credentials = probe.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
    return struct.unpack("3i", credentials)[0]


class Daemon:
    """Keeps its socket, cache and log in `folder`, whose path must be short enough for a socket."""

    def __init__(self, folder, *arguments, env=None, **popen_options):
        self.folder = folder
        self.socket = folder / "socket"
        self.cache_dir = folder / "cache"
        self.log_path = folder / "log"
        self.arguments = [str(argument) for argument in arguments]
        self.env = {"SHADERD_SOCKET": str(self.socket), "SHADERD_CACHE_DIR": str(self.cache_dir),
                    "SHADERD_VALIDATE": "1", **(env or {})}
        self.popen_options = popen_options
        self.process = None

    @property
    def pid(self):
        return self.process.pid

    def log(self):
        return self.log_path.read_text(errors="replace")

    def start(self):
        with open(self.log_path, "ab") as log:
            self.process = subprocess.Popen(
                [program("shaderd"), *self.arguments], env={**os.environ, **self.env},
                stdin=subprocess.DEVNULL, stdout=log, stderr=log, **self.popen_options)
        wait_until(self._listening, "the daemon to listen")
        return self

    def _listening(self):
        assert self.process.poll() is None, f"the daemon exited at start:\n{self.log()}"
        return peer_pid(self.socket) == self.pid

    def wait(self):
        """Waits for the daemon to end, and returns its exit status."""
        process, self.process = self.process, None
        try:
            return process.wait(timeout=60)
        finally:
            process.kill()

    def stop(self):
        """Ends the daemon, and fails if it had crashed or a sanitizer objects."""
        if self.process:
            self.process.send_signal(signal.SIGCONT)
            self.process.terminate()
            status = self.wait()
            assert status == 0, f"the daemon exited with {status}:\n{self.log()}"

    def kill(self):
        self.process.kill()
        self.wait()

    def restart(self):
        self.stop()
        return self.start()

    def run(self, *command, env=None, **options):
        """Runs any command as a client of this daemon. See tools.run()."""
        return run(*command, env={**self.env, **(env or {})}, **options)

    def ctl(self, *arguments, **options):
        return self.run(program("shaderctl"), *arguments, **options)

    def compile(self, module, *flags):
        """The bytes that `shaderctl compile FLAGS` makes of one file."""
        return self.ctl("compile", *flags, "-o", "-", module, text=False).stdout

    def stats(self):
        return json.loads(self.ctl("stats", "--json").stdout)
