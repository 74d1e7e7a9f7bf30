"""Where things are. The Makefile exports the variables that are read here."""
import os
from pathlib import Path

import pytest


def _folder(variable):
    value = os.environ.get(variable)
    return Path(value).resolve() if value else None


ROOT = Path(__file__).resolve().parents[2]
BUILD = _folder("SHADERD_BUILD") or ROOT / "build"
PEERS = _folder("SHADERD_PEERS")
CORPUS = _folder("SHADERD_CORPUS")
SANITIZE = os.environ.get("SHADERD_SANITIZE", "")


def program(name):
    """A file of the build under test, such as "shaderctl" or "tests/tools/NAME"."""
    path = BUILD / name
    assert path.exists(), f"{path} is not built; run `make test-programs`"
    return path


def corpus(sloppy=False):
    """The corpus's valid modules, or those in its `sloppy` folder. Skips if there are none."""
    if not CORPUS:
        pytest.skip("no corpus of real modules; pass CORPUS=DIR to make")
    assert CORPUS.is_dir(), f"the corpus {CORPUS} is not a folder"
    modules = [path for path in sorted(CORPUS.rglob("*.spv"))
               if ("sloppy" in path.relative_to(CORPUS.parent).parts) == sloppy]
    if not modules:
        pytest.skip(f"the corpus has no {'sloppy' if sloppy else 'valid'} modules")
    return modules


def whole_corpus():
    """Its valid modules, and any sloppy ones too. Skips if there is no corpus."""
    valid = corpus()
    return valid + sorted(set(CORPUS.rglob("*.spv")) - set(valid))
