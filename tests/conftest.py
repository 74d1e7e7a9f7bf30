"""Fixtures for every test, and the choice of tests for each kind of build."""
import contextlib
import os
import signal
import tempfile
from pathlib import Path

import pytest

from tests.support import SANITIZE, Daemon, peer_pid
from tests.support.wire import Script


def pytest_addoption(parser):
    parser.addoption("--long", action="store_true", help="run the long version of each test")
    parser.addoption("--fuzz-seconds", type=int, default=0, help="fuzz each target for this long")


def pytest_configure():
    # A shell's background job ignores SIGINT, and so would every program that a test interrupts.
    signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_collection_modifyitems(items):
    if "thread" in SANITIZE:
        items[:] = [item for item in items if item.get_closest_marker("threads")]
    elif SANITIZE:
        items[:] = [item for item in items if not item.get_closest_marker("plain_build")]


def pytest_sessionfinish(session, exitstatus):
    """`make test TESTS=...` may leave a sanitizer's pass with nothing to run."""
    if SANITIZE and exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED:
        session.exitstatus = pytest.ExitCode.OK


@pytest.fixture(scope="session")
def long(request):
    return request.config.getoption("--long")


@contextlib.contextmanager
def short_folder():
    """pytest's own temporary paths can be too long for a Unix socket."""
    with tempfile.TemporaryDirectory(prefix="shaderd-", ignore_cleanup_errors=True) as folder:
        yield Path(folder)


@pytest.fixture(autouse=True)
def sandbox(monkeypatch):
    """Keeps each test from the user's daemon and cache, and ends a daemon that a client started."""
    with short_folder() as folder:
        monkeypatch.setenv("SHADERD_SOCKET", str(folder / "socket"))
        monkeypatch.setenv("SHADERD_CACHE_DIR", str(folder / "cache"))
        monkeypatch.delenv("SHADERD_REMOTE", raising=False)
        yield folder
        pid = peer_pid(folder / "socket")
        if pid and pid != os.getpid():
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)


@contextlib.contextmanager
def daemon_factory():
    with contextlib.ExitStack() as cleanup:
        def start(*arguments, **options):
            daemon = Daemon(cleanup.enter_context(short_folder()), *arguments, **options)
            cleanup.callback(daemon.stop)
            return daemon.start()
        yield start


@pytest.fixture
def start_daemon():
    """start_daemon(*arguments, env=None, **popen_options) returns a running Daemon."""
    with daemon_factory() as start:
        yield start


@pytest.fixture
def daemon(start_daemon):
    return start_daemon()


@pytest.fixture
def script(start_daemon, sandbox):
    """Starts daemons whose compiler does as the test says."""
    script = Script(start_daemon, sandbox)
    yield script
    script.open(*script.gates)


@pytest.fixture(scope="session")
def shared_daemon():
    """One daemon for all the tests that only compile, and look at no counts."""
    with daemon_factory() as start:
        yield start()
