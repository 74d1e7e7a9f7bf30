"""The last lines of `make test`, and which skips STRICT_SKIPS lets pass."""
import sys

import pytest

from tests.support import ROOT, run

pytestmark = pytest.mark.plain_build


@pytest.mark.parametrize("reason, flags, status, counts", [
    ("spirv-val is not installed", [], 0, "1 skipped\n1 passed, 0 failed\n"),
    ("spirv-val is not installed", ["--strict"], 1, "0 skipped\n1 passed, 1 failed\n"),
    ("this system allows no PID namespace", ["--strict"], 0, "1 skipped\n1 passed, 0 failed\n"),
])
def test_a_missing_tool_fails_a_strict_run(reason, flags, status, counts, tmp_path):
    (tmp_path / "test_two.py").write_text(
        f"import pytest\ndef test_runs(): pass\ndef test_skips(): pytest.skip({reason!r})\n")
    run(sys.executable, "-m", "pytest", "--junitxml=results.xml", cwd=tmp_path)
    done = run(sys.executable, ROOT / "tests/support/summary.py", *flags, tmp_path / "results.xml",
               status=status)
    assert done.stdout.endswith(counts)
    assert ("test_skips: skipped unexpectedly" in done.stdout) == bool(status)
