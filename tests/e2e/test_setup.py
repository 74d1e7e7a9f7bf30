"""What make installs and when, shown against stand-ins for the package managers."""
import pytest

from tests.support import make

pytestmark = pytest.mark.plain_build


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """A machine that lacks libuv. Returns the file where its package managers log their calls."""
    log = tmp_path / "calls"
    scripts = {
        "apt-get": f'echo "apt-get $*" >> {log}',
        "micromamba": f'echo "micromamba $*" >> {log}; mkdir -p "$5"; exit 1',
        "dpkg-query": 'test "$4" != libuv1-dev && echo installed',
        "sudo": '"$@"',
    }
    for name, script in scripts.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    return log


def test_plain_make_names_what_is_missing_and_installs_nothing(machine, tmp_path):
    done = make(f"BUILD={tmp_path}/build", "CPPFLAGS=-nostdinc -I.", status=2)
    assert "libuv1-dev" in done.stderr and "make packages" in done.stderr
    assert "protobuf-c-compiler" not in done.stderr
    assert not machine.exists() and not (tmp_path / "build").exists()


def test_a_missing_compiler_is_named(machine, tmp_path):
    assert "gcc" in make(f"BUILD={tmp_path}/build", "CC=no-such-compiler", status=2).stderr


def test_only_missing_packages_are_installed_and_make_says_so(machine):
    assert "Installing with apt-get: libuv1-dev\n" in make("packages", "FOR=TEST").stdout
    assert machine.read_text().endswith("install --no-install-recommends libuv1-dev\n")


def test_a_failed_install_of_the_peers_leaves_nothing_behind(machine, tmp_path):
    done = make("peers", "PEERS=", f"DEFAULT_PEERS={tmp_path}/peers")
    assert "will skip" in done.stdout and "spirv-tools=" in machine.read_text()
    assert not (tmp_path / "peers").exists()
