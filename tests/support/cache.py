"""Modules to fill a cache with, and clients that check every result against the compiler."""
import collections
import os
import subprocess

from .paths import program
from .tools import run

Origins = collections.namedtuple("Origins", "compiled cached mapped remote")


def numbered_modules(folder, count, size_bytes=2048):
    run(program("tests/tools/cache_modules"), folder, count, size_bytes)
    return [folder / f"{number}.spv" for number in range(count)]


def colliding_modules(folder):
    run(program("tests/tools/cache_modules"), folder)
    return [folder / "0.spv", folder / "1.spv"]


class CheckingClient:
    """tests/tools/cache_client.c in a process of its own. Use it in a `with` statement."""

    def __init__(self, daemon, paths, mode="rounds"):
        self.process = subprocess.Popen(
            [program("tests/tools/cache_client"), mode, *paths], env={**os.environ, **daemon.env},
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        with self.process:
            if failure:
                self.process.kill()
        assert failure or self.process.returncode == 0

    def begin_round(self):
        print(file=self.process.stdin, flush=True)

    def report(self):
        line = self.process.stdout.readline()
        assert line, f"the client ended with {self.process.wait()}"
        return Origins(*map(int, line.split()))

    def round(self):
        self.begin_round()
        return self.report()


def ask(daemon, paths):
    """Has a new client ask for each module once."""
    with CheckingClient(daemon, paths) as client:
        return client.round()
