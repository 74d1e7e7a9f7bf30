"""libshaderd as it is shipped: its symbols, C++, and how it finds a daemon."""
import os
import re
import shutil
import subprocess
import textwrap
from pathlib import Path

import pytest

from tests.support import BUILD, ROOT, find_tool, glslang, peer_pid, program, run
from tests.support.manual import examples

pytestmark = pytest.mark.plain_build

CONNECT = """
#include <shaderd.h>
#include <cstdio>

int main()
{
    shaderd_client *client;
    shaderd_client_create(nullptr, &client);
    shaderd_status status = shaderd_client_connect(client);
    std::puts(shaderd_last_error());
    shaderd_client_free(client);
    return status;
}
"""


def symbols(library, *flags):
    listing = run(find_tool("nm"), "--format=just-symbols", *flags, program(library)).stdout
    return {name.split("@")[0] for name in listing.split() if not name.endswith(":")}


def test_only_the_headers_functions_are_visible():
    shared = symbols("libshaderd.so", "--dynamic", "--defined-only")
    assert shared == symbols("libshaderd.a", "--extern-only", "--defined-only")
    header = (ROOT / "include/shaderd.h").read_text()
    assert shared >= set(re.findall(r"^SHADERD_API [^(]*\b(\w+)\(", header, re.MULTILINE))
    assert all(name.startswith("shaderd_") and "__" not in name for name in shared)


def test_it_cannot_print_exit_handle_signals_or_start_threads():
    imports = {name.removeprefix("__").removesuffix("_chk")
               for name in symbols("libshaderd.so", "--dynamic", "--undefined-only")}
    assert "sendmsg" in imports and not any(name.startswith("uv_") for name in imports)
    assert not imports & {
        "printf", "fprintf", "vfprintf", "puts", "fputs", "perror", "syslog", "stdout", "stderr",
        "exit", "_exit", "abort", "assert_fail", "signal", "sigaction", "pthread_create", "fork"}


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("programs")
    compiler = [find_tool("g++"), "-std=c++11", "-Wall", "-Wextra", "-Wpedantic", "-Werror"]
    run(*compiler, f"-I{ROOT}/include", "-c", "-xc++", "-", "-o", folder / "o",
        input=CONNECT)
    run(*compiler, folder / "o", f"-L{BUILD}", "-lshaderd", "-o", folder / "shared")
    run(*compiler, folder / "o", program("libshaderd.a"), "-lprotobuf-c", "-lzstd", "-ljansson",
        "-o", folder / "static")
    return folder


def running_daemon(sandbox):
    return Path(os.readlink(f"/proc/{peer_pid(sandbox / 'socket')}/exe"))


@pytest.mark.parametrize("kind", ["static", "shared"])
def test_it_starts_the_daemon_that_was_built_with_it(programs, sandbox, kind):
    run(programs / kind, env={"LD_LIBRARY_PATH": BUILD, "PATH": "/nowhere", "SHADERD_DAEMON": None})
    assert running_daemon(sandbox) == program("shaderd")


@pytest.mark.parametrize("kind, libraries", [("static", "lib"), ("shared", "lib"),
                                             ("shared", "lib/multiarch")])
def test_it_prefers_the_daemon_of_the_tree_that_it_is_in(programs, sandbox, kind, libraries):
    for folder in ["bin", libraries]:
        (sandbox / folder).mkdir(parents=True)
    shutil.copy(program("shaderd"), sandbox / "bin")
    shutil.copy(program("libshaderd.so.0"), sandbox / libraries)
    client = shutil.copy(programs / kind, sandbox / "bin") if kind == "static" else programs / kind
    run(client, env={"LD_LIBRARY_PATH": sandbox / libraries, "SHADERD_DAEMON": None})
    assert running_daemon(sandbox) == sandbox / "bin/shaderd"


def test_it_does_not_run_a_program_that_another_user_left_nearby(programs, sandbox):
    if os.geteuid() != 0:
        pytest.skip("only root can make a file of another user")
    os.chown(shutil.copy(program("shaderd"), sandbox), 12345, -1)
    run(shutil.copy(programs / "static", sandbox), env={"SHADERD_DAEMON": None})
    assert running_daemon(sandbox) == program("shaderd")


def test_relative_paths_mean_the_clients_folder(programs, sandbox):
    run(programs / "static", cwd=sandbox,
        env={"SHADERD_SOCKET": "socket", "SHADERD_CACHE_DIR": "relative"})
    assert (sandbox / "relative").is_dir()
    assert os.readlink(f"/proc/{peer_pid(sandbox / 'socket')}/cwd") == "/"


def test_it_tries_the_users_socket_then_the_systems_then_starts_a_daemon():
    """In a mount namespace, where the default paths are this test's own."""
    unshare = [find_tool("unshare"), "--map-root-user", "--mount"]
    if subprocess.run([*unshare, "mount", "-t", "tmpfs", "none", "/run"]).returncode != 0:
        pytest.skip("needs mount namespaces")
    script = textwrap.dedent("""
        mount -t tmpfs none /run && mkdir /run/bin /run/user && cp shaderd shaderctl /run/bin &&
            mount -t tmpfs none /tmp && cd / && export PATH=/run/bin:$PATH || exit
        serve() { shaderd --detach --idle-exit 20 --cache-dir "/run/$1" "${@:2}" 2>&1 | cat >&2; }
        ask() { shaderctl compile /dev/null -o /dev/null; shaderctl stats --json | grep cache_dir; }
        serve system --socket /run/shaderd/socket; ask
        serve user; test -S /run/user/shaderd/socket; ask; shaderctl stop; shaderctl stop
        unset XDG_RUNTIME_DIR; ask; stat -c %a /tmp/shaderd-0; shaderctl stop
        mkdir /run/user/0; XDG_RUNTIME_DIR=/run/user/0 serve session; ask; shaderctl stop
    """)
    done = run(*unshare, "bash", "-c", script, cwd=BUILD, env={
        "SHADERD_SOCKET": None, "SHADERD_CACHE_DIR": "/run/own", "XDG_RUNTIME_DIR": "/run/user"})
    words = [line.split('"')[-2] for line in done.stdout.splitlines() if "cache_dir" in line]
    assert words == ["/run/system", "/run/user", "/run/own", "/run/session"]
    assert "700" in done.stdout.split()


def test_the_engine_guide_is_a_program_that_works_with_and_without_a_daemon(tmp_path):
    run(find_tool("cc"), "-Wall", "-Wextra", "-Werror", f"-I{ROOT}/include", "-xc", "-",
        f"-L{BUILD}", f"-Wl,-rpath,{BUILD}", "-lshaderd", "-o", tmp_path / "guide",
        input="".join(examples("c", "engine-guide.md")))
    module = glslang(ROOT / "client/examples/demo/collatz.comp", tmp_path / "shader.spv")

    alone = run(tmp_path / "guide", module, env={"SHADERD_DAEMON": "/missing"})
    assert alone.stdout == run(tmp_path / "guide", module).stdout
    assert "/missing cannot be run" in alone.stderr
    made = re.findall(r"(\w+): [1-9]\d* bytes", alone.stdout)
    assert made == ["optimized", "variant", "variant", "variant", "prefetched"]
