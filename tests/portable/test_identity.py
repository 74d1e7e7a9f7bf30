"""The compiler's identity follows the code that can change an output, and nothing else."""
import shutil

import pytest

from tests.support import ROOT, make

pytestmark = pytest.mark.plain_build

EDITS = [
    ("proto/frame_reader.c", "#include", "int added;\n#include", False),
    ("compiler/compiler.c", "\nstatic ", "\n/* Said\n * at length. */\nstatic  // So.\n ", False),
    ("compiler/compiler.c", "return ", "return\n    ", False),
    ("compiler/compiler.c", "return ", "return +", True),
    ("compiler/job/job.h", '"out of memory"', '"out of /* all */ memory"', True),
    ("compiler/job/job.h", '"out of memory"', '"out of  memory"', True),
    ("formats/grammar/tables.c", "OpNop", "OpNap", True),
    ("include/shaderd/ir_format.h", "uint32_t", "uint64_t", True),
]


def test_which_edits_change_it(tmp_path):
    shutil.copytree(ROOT, tmp_path, dirs_exist_ok=True,
                    ignore=shutil.ignore_patterns("build", ".git", "tests", "docs"))

    def identity():
        make("--always-make", "build/gen/compiler_identity.h", cwd=tmp_path)
        return (tmp_path / "build/gen/compiler_identity.h").read_text()

    before = identity()
    for name, old, new, changes in EDITS:
        text = (ROOT / name).read_text()
        assert old in text
        (tmp_path / name).write_text(text.replace(old, new, 1))
        assert (identity() != before) == changes, (name, new)
        (tmp_path / name).write_text(text)
