"""What `make install` and `make deb` put in place, used from there alone."""
import fcntl
import re
import shlex
import shutil

import pytest

from tests.support import BUILD, ROOT, find_tool, glslang, make, program, run, vulkan_environment

pytestmark = pytest.mark.plain_build

CLIENT = """#include <shaderd.h>
#include <shaderd_ir.h>
#include <stdio.h>
int main(void)
{
    static char code[1 << 16];
    shaderd_request request = {.code = code, .size_bytes = fread(code, 1, sizeof code, stdin)};
    shaderd_client *client;
    shaderd_result result;
    if (shaderd_client_create(NULL, &client) || shaderd_compile(client, &request, &result))
        return 1;
    return fwrite(result.data, 1, result.size_bytes, stdout) != result.size_bytes;
}
"""


def make_without_building(*arguments):
    with open(BUILD / "install.lock", "w") as lock:  # The library is linked anew for each PREFIX.
        fcntl.flock(lock, fcntl.LOCK_EX)
        return make("--old-file=all", f"BUILD={BUILD}", *arguments)


def files_below(folder):
    return [path for path in folder.rglob("*") if not path.is_dir()]


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install") / "R&D tools"
    make_without_building("install", f"PREFIX={folder}")
    return folder


@pytest.fixture
def shader(tmp_path):
    return glslang(ROOT / "client/examples/demo/collatz.comp", tmp_path / "collatz.spv")


def assert_main_job_runs(prefix, shader):
    """With no other shaderd to be found, the one beside shaderctl must start."""
    def ctl(*arguments):
        return run(prefix / "bin/shaderctl", *arguments, cwd=shader.parent, env={"PATH": "/absent"})
    assert ctl("compile", "-O", shader, "-o", "a.ir").stderr == "1 compiled, 0 cached, 0 failed\n"
    assert ctl("compile", "-O", shader, "-o", "a.ir").stderr == "0 compiled, 1 cached, 0 failed\n"
    assert "loop" in ctl("show", "a.ir").stdout
    pid = re.search(r"pid (\d+)", ctl("stats").stdout)[1]
    assert (prefix / "bin/shaderd").samefile(f"/proc/{pid}/exe")


def assert_layer_runs(prefix):
    done = run(prefix / "bin/shaderctl", "run", "--strict", find_tool("vulkaninfo"), "--summary",
               env={**vulkan_environment(), "VK_LOADER_DEBUG": "layer", "DISPLAY": None})
    assert f"Loading layer library {prefix}/" in done.stderr
    assert "no Vulkan device through the layer" not in done.stderr


def test_the_installed_programs_and_layer_run(prefix, shader):
    assert_main_job_runs(prefix, shader)
    assert_layer_runs(prefix)


@pytest.mark.parametrize("static", [False, True], ids=["shared", "static"])
def test_a_client_builds_with_pkg_config(prefix, shader, shared_daemon, tmp_path, static):
    flags = run(find_tool("pkg-config"), "--cflags", "--libs", *["--static"] * static, "shaderd",
                env={"PKG_CONFIG_PATH": prefix / "lib/pkgconfig"}).stdout
    run("cc", "-x", "c", "-", "-Wall", "-Werror", *["-static"] * static, *shlex.split(flags),
        "-o", tmp_path / "client", input=CLIENT)
    done = run(tmp_path / "client", input=shader.read_bytes(), text=False,
               env={"LD_LIBRARY_PATH": prefix / "lib", "PATH": prefix / "bin"})
    assert done.stdout == shared_daemon.compile(shader)


def exports(library):
    return set(run("nm", "-D", "--defined-only", "--just-symbols", library).stdout.split())


def test_the_libraries_export_only_their_interface(prefix):
    library = prefix / "lib/libshaderd.so"
    assert "[libshaderd.so.0]" in run("readelf", "-d", library).stdout
    assert re.fullmatch(r"libshaderd\.so\.0\.\d+\.\d+", library.resolve().name)
    headers = "".join(path.read_text() for path in (prefix / "include").rglob("*.h"))
    declared = set(re.findall(r"^SHADERD_API[^(;]*\b(shaderd_\w+)\(", headers, re.MULTILINE))
    assert {name.split("@")[0] for name in exports(library)} == declared
    assert exports(prefix / "lib/libVkLayer_shaderd.so") == {
        "vkNegotiateLoaderLayerInterfaceVersion"}


def test_the_units_start_the_installed_daemon(prefix):
    for unit in ("share/systemd/user", "lib/systemd/system"):
        service = (prefix / unit / "shaderd.service").read_text()
        assert f'ExecStart="{prefix}/bin/shaderd"' in service
        assert (prefix / unit / "shaderd.socket").exists()


def options_in(text):
    return set(re.findall(r"(?<![\w-])--[a-z][a-z-]+", text)) - {"--usage"}


@pytest.mark.parametrize("name", ["shaderd", "shaderctl"])
def test_the_manual_has_every_option(prefix, name):
    page = run(find_tool("man"), "--warnings", "--no-hyphenation", "-M", prefix / "share/man", name,
               env={"MANWIDTH": "200", "LC_ALL": "C"})
    assert page.stderr == ""
    helped = run(program(name), "--help").stdout
    for command in re.findall(r"^  ([a-z]+) ", helped, re.MULTILINE):
        helped += run(program(name), command, "--help").stdout
    assert options_in(page.stdout) == options_in(helped)
    if name == "shaderctl":
        pages = (ROOT / "docs/cli.md").read_text() + (ROOT / "docs/layer.md").read_text()
        assert options_in(pages) >= options_in(helped)


def test_uninstall_removes_what_install_made_and_no_more(tmp_path):
    stranger = tmp_path / "opt/x/include/shaderd/theirs.h"
    stranger.parent.mkdir(parents=True)
    stranger.touch()
    places = [f"DESTDIR={tmp_path}", "PREFIX=/opt/x", "LIBDIR=/opt/x/lib64"]
    make_without_building("install", *places)
    assert (tmp_path / "opt/x/share/shaderd/shaderd.proto").exists()
    assert "libdir=/opt/x/lib64\n" in (tmp_path / "opt/x/lib64/pkgconfig/shaderd.pc").read_text()
    make("uninstall", f"BUILD={tmp_path}/never-built", *places)
    assert files_below(tmp_path) == [stranger]


def test_the_debian_package(shader, tmp_path):
    find_tool("dpkg-shlibdeps")
    make_without_building("deb", f"DEB_FOLDER={tmp_path}")
    package, = tmp_path.glob("shaderd_*.deb")
    assert "libuv1" in run("dpkg-deb", "--field", package, "Depends").stdout
    run("dpkg-deb", "--extract", package, tmp_path / "root")
    assert_main_job_runs(tmp_path / "root/usr", shader)
    assert_layer_runs(tmp_path / "root/usr")


def test_a_clone_installs_and_runs_once_it_is_gone(long, shader, tmp_path):
    if not long:
        pytest.skip("builds the whole tree again; run with --long")
    run("git", "clone", f"file://{ROOT}", tmp_path / "clone")
    make("install", f"PREFIX={tmp_path}/prefix", cwd=tmp_path / "clone", timeout=1200)
    shutil.rmtree(tmp_path / "clone")
    assert_main_job_runs(tmp_path / "prefix", shader)


def test_the_demo_shows_the_ir_a_miss_and_a_hit():
    find_tool("glslangValidator")
    shown = run("sh", ROOT / "client/examples/demo/demo.sh", BUILD).stdout
    assert re.search(r"1 compiled, 0 cached.*\bloop\b.*0 compiled, 1 cached", shown, re.DOTALL)
