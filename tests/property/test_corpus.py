"""Real modules, through the real daemon with the IR validator on. Most of it needs CORPUS=DIR."""
import re
import shutil

import pytest

from tests.proof import gpu
from tests.proof.batch import LOWERINGS, complaints
from tests.proof.cases import assemble_cases
from tests.proof.constants import seeded_specs
from tests.support import corpus, disassemble

OPTIONS = ["", "--strip", *(f"--lower {lowering}" for lowering in LOWERINGS), "-O",
           "--freeze-specs", "-O --freeze-specs", f"-O --strip --lower {LOWERINGS[-1]}"]


def gather(modules, folder):
    """Copies modules into one folder, under names that stay apart."""
    folder.mkdir(exist_ok=True)
    for module in modules:
        shutil.copyfile(module, folder / f"{module.parent.name}.{module.name}")
    return folder


@pytest.fixture(scope="module")
def valid(tmp_path_factory):
    return gather(corpus(), tmp_path_factory.mktemp("valid"))


@pytest.fixture(scope="module")
def sloppy(tmp_path_factory):
    return gather(corpus(sloppy=True), tmp_path_factory.mktemp("sloppy"))


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cases")
    assemble_cases(folder)
    return folder


def contents(folder):
    return {path.stem: path.read_bytes() for path in folder.iterdir()}


def differing(left, right):
    return sorted(name for name in left.keys() | right.keys() if left.get(name) != right.get(name))


def compile_folder(daemon, folder, out_dir, *flags):
    daemon.ctl("compile", *flags, "--out-dir", out_dir, folder, timeout=600)
    assert len(list(out_dir.iterdir())) == len(list(folder.glob("*.spv")))
    return out_dir


@pytest.mark.parametrize("modules", ["cases", "valid", "sloppy"])
def test_each_module_is_translated_once(modules, request, daemon, tmp_path):
    folder = request.getfixturevalue(modules)
    first = contents(compile_folder(daemon, folder, tmp_path / "first"))
    compiles = daemon.stats()["compiles"]
    assert compiles == len({path.read_bytes() for path in folder.glob("*.spv")})

    assert differing(contents(compile_folder(daemon, folder, tmp_path / "second")), first) == []
    assert daemon.stats()["compiles"] == compiles

    daemon.restart()
    assert differing(contents(compile_folder(daemon, folder, tmp_path / "third")), first) == []
    assert daemon.stats()["compiles"] == 0


@pytest.mark.parametrize("modules", ["cases", "valid", "sloppy"])
def test_reading_the_output_gives_the_same_text(modules, request, shared_daemon, tmp_path):
    folder = request.getfixturevalue(modules)
    written = compile_folder(shared_daemon, folder, tmp_path / "written", "--emit", "spirv")
    before = compile_folder(shared_daemon, folder, tmp_path / "before", "--emit", "text")
    after = compile_folder(shared_daemon, written, tmp_path / "after", "--emit", "text")
    assert differing(contents(before), contents(after)) == []


@pytest.mark.parametrize("options", OPTIONS)
def test_valid_modules_stay_valid(options, valid, shared_daemon, tmp_path):
    compile_folder(shared_daemon, valid, tmp_path, "--emit", "spirv", *options.split())
    assert complaints(tmp_path) == {}


@pytest.mark.parametrize("options", ["", "-O"])
def test_valid_modules_stay_valid_with_other_constants(options, valid, shared_daemon, tmp_path):
    for module in valid.iterdir():
        if specs := seeded_specs(module.read_bytes(), module.name):
            shared_daemon.ctl("compile", "--emit", "spirv", *options.split(), "--freeze-specs",
                              *gpu.spec_flags(specs), "-o", tmp_path / module.name, module)
    assert any(tmp_path.iterdir())
    assert complaints(tmp_path) == {}


def broken_rule(complaint):
    """The rule's identifier, or else the complaint without its ids and names."""
    rule = re.search(r"VUID-[\w-]+", complaint)
    return rule[0] if rule else re.sub(r"'[^']*'|%\w+|\d+", "_", complaint)


def broken_rules(folder):
    return {(name, broken_rule(complaint)) for name, complaint in complaints(folder).items()}


def was_hidden(rule, module):
    """spirv-val stops at a module's first fault, and -O may remove that one."""
    if rule != "VUID-StandaloneSpirv-TessLevelInner-10880":
        return False
    text = disassemble(module)
    return any(f"OpDecorate {level} Patch" not in text
               for level in re.findall(r"OpDecorate (\S+) BuiltIn TessLevel", text))


@pytest.mark.parametrize("options", OPTIONS)
def test_sloppy_modules_get_no_new_complaint(options, sloppy, shared_daemon, tmp_path):
    compile_folder(shared_daemon, sloppy, tmp_path, "--emit", "spirv", *options.split())
    new = broken_rules(tmp_path) - broken_rules(sloppy)
    assert {(name, rule) for name, rule in new if not was_hidden(rule, sloppy / name)} == set()
