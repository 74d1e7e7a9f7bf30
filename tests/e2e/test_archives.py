"""shaderctl pack, list and unpack, and a game that reads what they made."""
import array
import json
import os
import shutil
import subprocess

import pytest

from tests.support import BUILD, ROOT, corpus, find_tool, glslang, program, run
from tests.support.cache import numbered_modules
from tests.support.glsl import needs_shaderc
from tests.support.manual import examples, run_examples

COLLATZ = ROOT / "tests/released/0.1.0/collatz.spv"


def shaderctl(*arguments, **options):
    return run(program("shaderctl"), *arguments, **options)


def files_below(folder):
    return {str(path.relative_to(folder)): path.read_bytes()
            for path in folder.rglob("*") if path.is_file()}


def unpacked(pack):
    folder = pack.with_suffix(".unpacked")
    shaderctl("unpack", "--out-dir", folder, pack)
    return files_below(folder)


@pytest.fixture
def shaders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    numbered_modules(tmp_path / "shaders/sky", 3)
    shutil.copy(COLLATZ, "shaders")
    return tmp_path / "shaders"


def test_with_no_options_any_module_is_stored_exactly_and_no_daemon_starts(shaders, sandbox):
    code = COLLATZ.read_bytes()
    swapped = array.array("I", code)
    swapped.byteswap()
    for name, data in {"twin": code, "big-endian": swapped.tobytes(), "cut": code[:-3],
                       "future": code + b"\xff\xff\x02\x00news"}.items():
        (shaders / f"{name}.spv").write_bytes(data)
    assert shaderctl("pack", "-o", "game.pack", "shaders").stderr.startswith("8 packed, ")
    files = files_below(shaders)
    assert unpacked(shaders.parent / "game.pack") == files
    assert shaderctl("list", "game.pack").stdout.split() == [
        word for name in sorted(files) for word in (str(len(files[name])), name)]
    assert json.loads(shaderctl("list", "--json", "game.pack").stdout) == [
        {"name": name, "bytes": len(files[name]), "requests": 0} for name in sorted(files)]
    assert not (sandbox / "socket").exists()


@pytest.mark.parametrize("options", [
    "--emit spirv -O --strip", "--emit spirv --variants levels", "--emit spirv --spec max_steps=3",
    "--emit reflect-structs --emit spirv --freeze-specs"])
def test_a_pack_holds_what_out_dir_gets(shaders, shared_daemon, tmp_path, options):
    (tmp_path / "levels").write_text("low: 0=4\n0=8\n")
    shared_daemon.ctl("pack", *options.split(), "-o", "game.pack", "shaders")
    shared_daemon.ctl("compile", *options.split(), "--out-dir", "out", "shaders")
    assert unpacked(tmp_path / "game.pack") == files_below(tmp_path / "out")
    shaderctl("pack", "--no-daemon", *options.split(), "--relative-to", "shaders", "-o", "again",
              *sorted(shaders.rglob("*.spv"), reverse=True))
    assert (tmp_path / "again").read_bytes() == (tmp_path / "game.pack").read_bytes()


def test_modules_stay_exact_beside_their_reflection(shaders, shared_daemon, tmp_path):
    shared_daemon.ctl("pack", "--emit", "reflect", "--emit", "spirv", "-o", "game.pack", COLLATZ)
    assert unpacked(tmp_path / "game.pack") == {
        "collatz.spv": COLLATZ.read_bytes(),
        "collatz.json": shared_daemon.compile(COLLATZ, "--emit", "reflect")}


def test_what_an_option_removed_is_nowhere_in_the_pack(shared_daemon, tmp_path):
    module = glslang("#version 450\n// the secret\nvoid main() {}", tmp_path / "a.spv",
                     flags=["-g"])
    for flags, is_there in ([], True), (["--strip"], False):
        pack = shared_daemon.ctl("pack", *flags, "-o", "-", module, text=False).stdout
        frames = run(find_tool("zstd"), "-dc", input=pack[32:], text=False).stdout
        assert (b"the secret" in frames) == is_there


@pytest.mark.parametrize("other", ["shaders/junk.spv", "absent.spv", COLLATZ.with_suffix(".pack")])
def test_a_failed_input_leaves_the_old_pack(shaders, shared_daemon, tmp_path, other):
    (tmp_path / "game.pack").write_text("old")
    (shaders / "junk.spv").write_text("junk")
    done = shared_daemon.ctl("pack", "-o", "game.pack", "shaders/sky", other, status=1)
    assert "game.pack was not written" in done.stderr
    assert (tmp_path / "game.pack").read_text() == "old"


def test_two_inputs_cannot_share_a_name_or_be_replaced(shaders):
    shutil.copy(COLLATZ, "0.spv")
    assert "same name" in shaderctl("pack", "-o", "p", "shaders/sky", "0.spv", status=1).stderr
    assert "would replace" in shaderctl("pack", "-o", "0.spv", "0.spv", status=1).stderr
    shaderctl("pack", "-o", "shaders/0.spv", "0.spv")
    assert "would replace" in shaderctl("unpack", "--out-dir", "shaders", "shaders/0.spv",
                                        status=1).stderr


def test_unpack_stays_below_its_folder(tmp_path):
    names = ["../up", "a/../../up", f"{tmp_path}/absolute", "fine\x1b[2J"]
    run(program("tests/tools/pack_forge"), tmp_path / "pack", "names", *names)
    done = shaderctl("unpack", "--out-dir", tmp_path / "out", tmp_path / "pack", status=1)
    assert done.stderr.count("not the name of a file below the folder") == 3
    assert sorted(files_below(tmp_path)) == ["out/fine\x1b[2J", "pack"]
    assert "\x1b" not in shaderctl("list", tmp_path / "pack").stdout


@pytest.mark.parametrize("command", ["list", "unpack --out-dir out", "import"])
def test_a_damaged_pack_yields_nothing(shaders, shared_daemon, tmp_path, command):
    pack = bytearray(shaderctl("pack", "-o", "-", "shaders", text=False).stdout)
    pack[-40] ^= 1
    (tmp_path / "game.pack").write_bytes(pack)
    done = shared_daemon.ctl(*command.split(), "game.pack", status=1)
    assert "the pack is damaged" in done.stderr and not done.stdout and not os.path.exists("out")


def test_import_compiles_each_module_as_it_is_told(shaders, daemon):
    daemon.ctl("pack", "--emit", "spirv", "--emit", "reflect", "-o", "game.pack", "shaders")
    daemon.ctl("clear")
    for options in [], ["-O", "--emit", "spirv"]:
        assert daemon.ctl("import", *options, "game.pack").stderr.startswith("4 compiled, 0 cached")
        assert daemon.ctl("compile", *options, "shaders").stderr.startswith("0 compiled, 4 cached")


def test_a_recorded_pack_lists_its_requests(shaders, daemon, tmp_path):
    daemon.compile(COLLATZ), daemon.compile(COLLATZ, "-O"), daemon.compile(COLLATZ, "--strip")
    daemon.ctl("export", "--all", "new.pack")
    shutil.copy(COLLATZ.with_suffix(".pack"), "old.pack")
    listed = shaderctl("list", "new.pack").stdout
    assert listed.endswith(".spv  (3 requests)\n")
    assert shaderctl("list", "old.pack").stdout == listed
    assert list(unpacked(tmp_path / "old.pack").values()) == [COLLATZ.read_bytes()]


@pytest.mark.plain_build
def test_an_import_does_not_hold_its_results(daemon, tmp_path):
    """A pack of a few kB asks for 400 MB."""
    module = tmp_path / "large.spv"
    words = array.array("I", COLLATZ.read_bytes())
    at = 5
    while words[at] & 0xffff != 5:  # OpName, which follows the OpStrings.
        at += words[at] >> 16
    for _ in range(16):
        words[at:at] = array.array("I", [65535 << 16 | 7, words[3], *[0x61616161] * 65532, 0])
        words[3] += 1
    module.write_bytes(words.tobytes())
    run(program("tests/tools/pack_forge"), tmp_path / "pack", "requests", module, 100)
    assert (tmp_path / "pack").stat().st_size < 4096

    with subprocess.Popen([program("shaderctl"), "import", tmp_path / "pack"],
                          env={**os.environ, **daemon.env}, stderr=subprocess.PIPE) as process:
        said = process.stderr.read()
        _, _, usage = os.wait4(process.pid, 0)
    assert said == b"100 compiled, 0 cached, 0 failed\n"
    assert usage.ru_maxrss < 200_000


@pytest.mark.plain_build
def test_the_corpus_is_exact_and_smaller_than_zstd_makes_it(tmp_path):
    modules = corpus()
    shaderctl("pack", "--relative-to", "/", "-o", tmp_path / "corpus.pack", *modules)
    assert unpacked(tmp_path / "corpus.pack") == {str(path.relative_to("/")): path.read_bytes()
                                                  for path in modules}
    joined = b"".join(path.read_bytes() for path in modules)
    stream = run(find_tool("zstd"), "-19", "--long", "-c", input=joined, text=False).stdout
    assert (tmp_path / "corpus.pack").stat().st_size < 0.75 * len(stream)


@needs_shaderc
@pytest.mark.plain_build
def test_the_manual_and_its_game(tmp_path):
    run_examples(tmp_path, "packs.md")
    game = tmp_path / "build/game"
    run(find_tool("cc"), "-Wall", "-Werror", f"-I{ROOT}/include", "-xc", "-", "-xnone",
        BUILD / "libshaderd-pack.a", "-lzstd", "-o", game / "game",
        input=examples("c", "packs.md")[0])
    assert (run(game / "game", cwd=game, text=False).stdout
            == (game / "unpacked/collatz.comp.low.spv").read_bytes())
