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


BOTH = """#include <shaderd.h>
#include <shaderd_compiler.h>
#include <stdio.h>
#include <string.h>
int main(void)
{
    static char code[1 << 16];
    shaderd_request request = {.code = code, .size_bytes = fread(code, 1, sizeof code, stdin)};
    shaderd_compiler *compiler;
    shaderd_result result;
#ifdef WITH_CLIENT
    shaderd_client *client;
    if (!shaderd_client_create(&(shaderd_config){.version = 99}, &client) ||
        !strstr(shaderd_last_error(), "version"))
        return 1;
#endif
    if (shaderd_compiler_create(NULL, &compiler) ||
        shaderd_compiler_compile(compiler, &request, &result))
        return 1;
    return fwrite(result.data, 1, result.size_bytes, stdout) != result.size_bytes;
}
"""


@pytest.mark.parametrize("packages", ["shaderd-compiler", "shaderd-compiler shaderd",
                                      "shaderd shaderd-compiler"])
@pytest.mark.parametrize("static", [False, True], ids=["shared", "static"])
def test_the_compiler_links_alone_or_beside_the_client(prefix, shader, shared_daemon, tmp_path,
                                                       static, packages):
    flags = run(find_tool("pkg-config"), "--cflags", "--libs", *["--static"] * static, packages,
                env={"PKG_CONFIG_PATH": prefix / "lib/pkgconfig"}).stdout
    run("cc", "-x", "c", "-", *["-DWITH_CLIENT"] * (" " in packages), *["-static"] * static,
        *shlex.split(flags), "-o", tmp_path / "engine", input=BOTH)
    done = run(tmp_path / "engine", input=shader.read_bytes(), text=False,
               env={"LD_LIBRARY_PATH": prefix / "lib"})
    assert done.stdout == shared_daemon.compile(shader)


def test_the_compiler_needs_only_the_c_library(prefix):
    dynamic = run("readelf", "-d", prefix / "lib/libshaderd-compiler.so").stdout
    needed = set(re.findall(r"NEEDED.*\[(lib\w+)", dynamic))
    assert needed == {"libc", "libm"}
    imports = run("nm", "-D", "-u", "--just-symbols", prefix / "lib/libshaderd-compiler.so").stdout
    assert not re.findall(r"^(?:f?open|f?write|socket|getenv|abort|qsort|pthread_\w+|.*locale)@",
                          imports, re.MULTILINE)


def test_cmake_finds_each_library_in_a_moved_tree(prefix, shader, shared_daemon, tmp_path):
    shutil.copytree(prefix, tmp_path / "moved", symlinks=True)
    targets = ["shaderd", "shaderd_static", "compiler", "compiler_static"]
    (tmp_path / "engine.c").write_text(BOTH)
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.16)\nproject(engine C)\n"
        "find_package(shaderd 0.1 REQUIRED)\n" + "".join(
            f"add_executable({name} engine.c)\ntarget_link_libraries({name} shaderd::{name})\n"
            for name in targets))
    run(find_tool("cmake"), "-S", tmp_path, "-B", tmp_path / "out",
        f"-DCMAKE_PREFIX_PATH={tmp_path}/moved")
    built = run("cmake", "--build", tmp_path / "out", "--verbose", env={"MAKEFLAGS": None})
    assert str(prefix) not in built.stdout
    for name in targets:
        done = run(tmp_path / "out" / name, input=shader.read_bytes(), text=False)
        assert done.stdout == shared_daemon.compile(shader)


def test_every_link_of_the_installed_manual_leads_to_a_file(prefix):
    manual = prefix / "share/doc/shaderd"
    links = {link for page in manual.glob("*.md")
             for link in re.findall(r"\]\(([\w./-]+)[#)]", page.read_text())}
    assert (manual / "README.md").exists() and any(link.startswith("examples/") for link in links)
    assert [link for link in links if not (manual / link).exists()] == []


def exports(library):
    return set(run("nm", "-D", "--defined-only", "--just-symbols", library).stdout.split())


def test_the_libraries_export_only_their_interface(prefix):
    library = prefix / "lib/libshaderd.so"
    assert "[libshaderd.so.0]" in run("readelf", "-d", library).stdout
    assert re.fullmatch(r"libshaderd\.so\.0\.\d+\.\d+", library.resolve().name)
    headers = "".join(path.read_text() for path in (prefix / "include").rglob("*.h"))
    declared = set(re.findall(r"^SHADERD_API[^(;]*\b(shaderd_\w+)\(", headers, re.MULTILINE))
    assert {name.split("@")[0] for name in exports(library)} == declared
    assert {"shaderd_compiler_compile", "shaderd_ir_check"} < exports(
        prefix / "lib/libshaderd-compiler.so") < declared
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
