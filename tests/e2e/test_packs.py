"""shaderctl export and import, between real daemons."""
import pytest

from tests.support import corpus
from tests.support.cache import ask, colliding_modules, numbered_modules

FLAG_SETS = [[], ["--emit", "spirv"], ["--emit", "spirv", "--entry", "m", "--strip"]]


@pytest.fixture
def pack(daemon, tmp_path):
    """A pack of 30 modules, the first of them under every flag set."""
    modules = numbered_modules(tmp_path / "modules", 30)
    ask(daemon, modules)
    for flags in FLAG_SETS:
        daemon.compile(modules[0], *flags)
    daemon.ctl("export", "--all", tmp_path / "game.pack")
    return tmp_path / "game.pack"


def test_importing_compiles_what_was_exported(daemon, start_daemon, pack, tmp_path):
    other = start_daemon()
    other.ctl("import", pack)
    other.ctl("import", pack)
    assert ask(other, [tmp_path / "modules"]).compiled == 0
    first = tmp_path / "modules" / "0.spv"
    for flags in FLAG_SETS:
        assert other.compile(first, *flags) == daemon.compile(first, *flags)
    assert other.stats()["compiles"] == other.stats()["entries"] == 32
    assert pack.stat().st_size < 30 * 2048 * 2 // 3


def test_an_empty_cache_and_colliding_modules_make_packs(daemon, start_daemon, tmp_path):
    other = start_daemon()
    for modules in [], colliding_modules(tmp_path):
        for module in modules:
            daemon.compile(module)
        daemon.ctl("export", "--all", tmp_path / "pack")
        other.ctl("import", tmp_path / "pack")
        assert other.stats()["entries"] == len(modules)


def test_a_bad_pack_is_refused_with_its_cause(daemon, pack):
    whole = pack.read_bytes()
    middle = len(whole) // 2
    for data, cause in [(whole[:middle], "cut off"), (b"", "empty"),
                        (whole[:middle] + bytes(8) + whole[middle + 8:], "damaged"),
                        (whole[:12] + b"\x63" + whole[13:], "version")]:
        pack.write_bytes(data)
        assert cause in daemon.ctl("import", pack, status=1).stderr
    assert daemon.stats()["compiles"] == 32
    assert "No such file" in daemon.ctl("import", pack.parent / "absent", status=1).stderr


def test_a_failed_export_leaves_the_old_pack_and_nothing_else(daemon, pack, tmp_path):
    before = pack.read_bytes(), sorted(tmp_path.iterdir())
    daemon.ctl("export", "--all", tmp_path / "absent" / "pack", status=1)
    daemon.ctl("export", "--all", tmp_path / "modules", status=None)
    daemon.stop()
    daemon.ctl("export", "--all", pack, env={"SHADERD_DAEMON": "/bin/false"}, status=3)
    assert (pack.read_bytes(), sorted(tmp_path.iterdir())) == before


@pytest.mark.plain_build
def test_the_corpus_travels_in_a_pack(daemon, start_daemon, tmp_path):
    modules = corpus()
    ask(daemon, modules)
    daemon.ctl("export", "--all", tmp_path / "pack")
    other = start_daemon()
    other.ctl("import", tmp_path / "pack")
    assert ask(other, modules).compiled == 0


def test_a_new_compiler_serves_no_old_result_and_loses_no_entry(script, tmp_path):
    daemon = script.start()
    (tmp_path / "module").write_text("a module")

    def compiled_by(identity):
        daemon.env["SCRIPT_IDENTITY"] = identity
        daemon.restart().compile(tmp_path / "module")
        return daemon.stats()["compiles"]

    assert [compiled_by(identity) for identity in ("old", "new", "old", "new")] == [1, 1, 0, 0]
    assert daemon.stats()["entries"] == 2
    assert "1 exported" in daemon.ctl("export", "--all", tmp_path / "pack").stderr
