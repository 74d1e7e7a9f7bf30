"""The cache through the real daemon and library: sharing, bounds, kills and damage."""
import contextlib
import os
import random
import resource
import shutil
import signal
import time

import pytest

from tests.support import find_tool, program, run, wait_until
from tests.support.cache import CheckingClient, Origins, ask, colliding_modules, numbered_modules


def disk_bytes(folder):
    total = 0
    for path in folder.iterdir():
        with contextlib.suppress(FileNotFoundError):
            total += path.stat().st_blocks * 512
    return total


def warm_up(client, count):
    wait_until(lambda: client.round().mapped == count, "every hit to be a mapped one")


@pytest.mark.plain_build
def test_a_warm_hit_makes_no_system_call(daemon, tmp_path):
    numbered_modules(tmp_path, 50)
    done = daemon.run(program("tests/tools/cache_client"), "sealed", tmp_path, status=None)
    if done.returncode == 77:
        pytest.skip("this kernel or container has no strict seccomp mode")
    assert (done.returncode, done.stdout) == (0, "0 0 50 0\n")


def test_mapped_hits_are_counted_and_need_nothing_of_the_daemon(daemon, tmp_path):
    with CheckingClient(daemon, numbered_modules(tmp_path, 20)) as client:
        warm_up(client, 20)
        before = daemon.stats()
        os.kill(daemon.pid, signal.SIGSTOP)
        assert client.round().mapped == 20
        os.kill(daemon.pid, signal.SIGCONT)
        after = daemon.stats()
    assert [after[name] - before[name] for name in ("requests", "hits", "compiles")] == [20, 20, 0]


def test_a_client_leaves_the_cache_of_a_killed_daemon(daemon, tmp_path):
    with CheckingClient(daemon, numbered_modules(tmp_path, 20)) as client:
        warm_up(client, 20)
        daemon.kill()
        for segment in daemon.cache_dir.glob("*.seg"):
            segment.chmod(0o600)
            os.truncate(segment, 0)
        daemon.start()
        assert client.round().compiled == 20
        warm_up(client, 20)
        daemon.ctl("clear")
        assert client.round().compiled == 20


@pytest.mark.threads
def test_32_processes_cause_one_compile_for_each_module(daemon, tmp_path, long):
    count = 1000 if long else 200
    numbered_modules(tmp_path, count, 512)
    with contextlib.ExitStack() as stack:
        clients = [stack.enter_context(CheckingClient(daemon, [tmp_path])) for _ in range(32)]
        for client in clients:
            client.begin_round()
        assert sum(client.report().compiled for client in clients) == count
    stats = daemon.stats()
    assert (stats["compiles"], stats["entries"], stats["requests"]) == (count, count, 32 * count)


def test_modules_with_one_hash_get_their_own_results(daemon, tmp_path):
    twins = colliding_modules(tmp_path)
    with CheckingClient(daemon, twins) as client:
        assert client.round().compiled == 2
        warm_up(client, 2)
    assert daemon.restart().compile(twins[0]) != daemon.compile(twins[1])
    assert daemon.stats()["compiles"] == 0


def test_the_size_holds_and_mapped_hits_protect_from_a_scan(start_daemon, tmp_path):
    daemon = start_daemon("--cache-size", "2M")
    modules = numbered_modules(tmp_path, 1100, 4096)
    hot, scan = modules[:50], modules[50:]
    ask(daemon, hot)
    with CheckingClient(daemon, hot) as client:
        warm_up(client, len(hot))
        for first in range(0, len(scan), 150):
            ask(daemon, scan[first:first + 150])
            assert disk_bytes(daemon.cache_dir) <= 2 << 20
        assert daemon.stats()["evictions"] > len(scan) // 2
        assert client.round().compiled == 0
    assert ask(daemon, scan[:10]).compiled == 10


@pytest.mark.threads
def test_readers_are_right_while_the_writer_evicts_and_is_killed(start_daemon, tmp_path, long):
    daemon = start_daemon("--cache-size", "1M")
    numbered_modules(tmp_path, 300, 4096)
    with contextlib.ExitStack() as stack:
        clients = [stack.enter_context(CheckingClient(daemon, [tmp_path], "churn"))
                   for _ in range(3)]
        for client in clients:
            client.report()
        for _ in range(1000 if long else 12):
            wait_until(lambda: daemon.stats()["evictions"], "an eviction")
            time.sleep(random.uniform(0, 0.01))
            daemon.kill()
            assert disk_bytes(daemon.cache_dir) <= 1 << 20
            daemon.start()
        for client in clients:
            client.process.stdin.close()
        assert sum(client.report().mapped for client in clients) > 0


def flip(path, generator):
    path.chmod(0o600)
    with open(path, "r+b") as file:
        offset = generator.randrange(path.stat().st_size)
        byte = os.pread(file.fileno(), 1, offset)[0]
        os.pwrite(file.fileno(), bytes([byte ^ 1 << generator.randrange(8)]), offset)


def cut(path, generator):
    path.chmod(0o600)
    os.truncate(path, generator.randrange(path.stat().st_size))


@pytest.mark.parametrize("damage", [flip, cut])
@pytest.mark.parametrize("kind", ["seg", "toc"])
def test_damage_between_runs_is_dropped_logged_and_compiled_again(
        start_daemon, tmp_path, long, damage, kind):
    daemon = start_daemon("--cache-size", "4M")
    generator = random.Random(1)
    with CheckingClient(daemon, numbered_modules(tmp_path, 100)) as client:
        warm_up(client, 100)
        for _ in range(200 if long else 4):
            daemon.stop()
            daemon.log_path.write_text("")
            damage(generator.choice(sorted(daemon.cache_dir.glob(f"*.{kind}"))), generator)
            daemon.start()
            lost = client.round().compiled
            assert lost <= (0 if kind == "toc" else 1 if damage is flip else 32)
            if lost or kind == "toc":
                assert "cache: " in daemon.log() and daemon.stats()["damaged"] > 0
            warm_up(client, 100)


def test_damage_under_a_running_daemon_reaches_no_warm_client(daemon, tmp_path):
    with CheckingClient(daemon, numbered_modules(tmp_path, 20, 8192)) as client:
        warm_up(client, 20)
        [segment] = daemon.cache_dir.glob("*.seg")
        size = segment.stat().st_size
        segment.chmod(0o600)
        with open(segment, "r+b") as file:
            file.seek(12000)  # In the first result, whose checksum the client has just seen pass.
            file.write(b"damage")
        os.truncate(segment, size // 2)
        wait_until(lambda: "cut off" in daemon.log(), "the daemon to notice")
        assert 11 <= client.round().compiled <= 12


def test_a_deleted_folder_is_made_again(daemon, tmp_path):
    modules = numbered_modules(tmp_path, 20)
    with CheckingClient(daemon, modules) as client:
        warm_up(client, 20)
        shutil.rmtree(daemon.cache_dir)
        wait_until(lambda: "deleted" in daemon.log(), "the daemon to notice")
        assert client.round().compiled == 20
    assert ask(daemon.restart(), modules).compiled == 0


def limit_file_size(size_bytes):
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size_bytes, size_bytes))


def test_a_disk_that_fills_up_fails_no_request(daemon, tmp_path):
    modules = numbered_modules(tmp_path, 100)
    with CheckingClient(daemon, modules[:20]) as client:
        warm_up(client, 20)
        [segment] = daemon.cache_dir.glob("*.seg")
        resource.prlimit(daemon.pid, resource.RLIMIT_FSIZE, (segment.stat().st_size + 3000,) * 2)
        assert ask(daemon, modules).compiled == 80
        assert client.round().mapped == 20
    assert ask(daemon, modules).compiled == 0
    daemon.restart()
    assert daemon.log().count("cannot write") == 1
    assert ask(daemon, modules[:20]).compiled == 0


def test_the_socket_serves_where_the_index_cannot_be_shared(start_daemon, tmp_path):
    daemon = start_daemon(preexec_fn=limit_file_size(1 << 20))
    with CheckingClient(daemon, numbered_modules(tmp_path, 20)) as client:
        assert client.round().compiled == 20
        assert client.round().cached == 20


def as_a_plain_user(*command):
    """Root may write to any file, unless it gives that right up."""
    if os.geteuid() != 0:
        return command
    return find_tool("setpriv"), "--bounding-set=-dac_override", *command


@pytest.mark.parametrize("flags", ["-a", "-af"])
def test_copying_a_backup_over_a_live_cache_harms_no_client(daemon, tmp_path, flags):
    modules = numbered_modules(tmp_path, 40, 8192)
    ask(daemon, modules[:5])
    daemon.restart()
    run("cp", "-a", daemon.cache_dir, tmp_path / "backup")
    with CheckingClient(daemon, modules) as client:
        warm_up(client, 40)
        [segment] = daemon.cache_dir.glob("*.seg")
        with open(segment, "rb") as mapped:
            before = mapped.read()
            copied = run(*as_a_plain_user("cp", flags, f"{tmp_path}/backup/.", daemon.cache_dir),
                         status=None)
            assert (copied.returncode == 0) == (flags == "-af")
            assert os.fstat(mapped.fileno()).st_size == len(before)
        warm_up(client, 40)


def test_files_of_an_earlier_release_are_protected_and_still_appended_to(daemon, tmp_path):
    modules = numbered_modules(tmp_path, 2)
    ask(daemon, modules[:1])
    daemon.stop()
    for path in daemon.cache_dir.iterdir():
        path.chmod(0o600)
    assert ask(daemon.start(), modules).compiled == 1
    daemon.stop()
    assert [path.stat().st_mode & 0o777 for path in daemon.cache_dir.iterdir()] == [0o400] * 2


def test_restored_files_are_used_counted_and_cleared(start_daemon, tmp_path):
    modules = numbered_modules(tmp_path, 600, 4096)
    donor, daemon = start_daemon("--cache-size", "16M"), start_daemon("--cache-size", "2M")
    ask(donor, modules[:20])
    donor.stop()
    run("cp", "-a", f"{donor.cache_dir}/.", daemon.cache_dir)
    wait_until(lambda: daemon.stats()["entries"] == 20, "the files to be read")
    assert ask(daemon, modules[:20]).compiled == 0

    ask(donor.start(), modules)
    donor.stop()
    assert disk_bytes(donor.cache_dir) > 4 << 20
    run("cp", "-af", f"{donor.cache_dir}/.", daemon.cache_dir)
    wait_until(lambda: disk_bytes(daemon.cache_dir) <= 2 << 20, "the limit to hold again")

    run("cp", "-af", f"{donor.cache_dir}/.", daemon.cache_dir)
    daemon.ctl("clear")
    assert list(daemon.cache_dir.iterdir()) == []


def test_a_folder_that_is_swapped_for_its_backup_is_the_one_used(daemon, tmp_path):
    modules = numbered_modules(tmp_path, 6)
    ask(daemon, modules[:5])
    daemon.restart()
    daemon.cache_dir.rename(daemon.folder / "old")
    shutil.copytree(daemon.folder / "old", daemon.cache_dir)
    ask(daemon, modules[5:])
    wait_until(lambda: len(list(daemon.cache_dir.glob("*.seg"))) == 2, "a write to the new folder")
    wait_until(lambda: "replaced" in daemon.log() and daemon.stats()["entries"] == 6, "the backup")


SMALL_DISK = """
    mount -t tmpfs -o size=200k tmpfs "$SHADERD_CACHE_DIR" || exit 77
    for mode in rw ro; do
        mount -o remount,bind,$mode "$SHADERD_CACHE_DIR" || exit 77
        "$1" & daemon=$!
        until [ -S "$SHADERD_SOCKET" ] && "$2" stats >/dev/null; do
            kill -0 $daemon || exit 1
            sleep 0.01
        done
        # Filled slowly, so that some of it fits.
        for module in "$4"/?.spv; do "$2" compile -o /dev/null "$module" || exit 1; done
        printf '\\n\\n' | "$3" rounds "$4"; status=$?
        if [ $mode = ro ] && "$2" clear; then status=1; fi
        kill $daemon && wait $daemon && [ $status = 0 ] || exit 1
    done
"""


def test_a_disk_that_is_really_full_and_then_read_only(sandbox, tmp_path):
    namespace = [find_tool("unshare"), "--map-root-user", "--mount"]
    if run(*namespace, "true", status=None).returncode:
        pytest.skip("this system allows no mount namespace")
    numbered_modules(tmp_path, 100)
    (sandbox / "cache").mkdir()
    done = run(*namespace, "sh", "-c", SMALL_DISK, "sh", program("shaderd"), program("shaderctl"),
               program("tests/tools/cache_client"), tmp_path, status=None,
               env={"SHADERD_DAEMON": "/bin/false"})
    if done.returncode == 77:
        pytest.skip("this system allows no mounts in a namespace")
    assert done.returncode == 0, done.stderr
    full, full_again, read_only, read_only_again = (
        Origins(*map(int, line.split())) for line in done.stdout.splitlines())
    assert (full.compiled, full_again.compiled, read_only_again.compiled) == (90, 0, 0)
    assert read_only.mapped >= 9 and read_only.compiled > 0
    assert done.stderr.count("No space left") == done.stderr.count("(Read-only file system)") == 1
    assert f"cannot delete the cache's files in {sandbox}/cache: Read-only" in done.stderr
