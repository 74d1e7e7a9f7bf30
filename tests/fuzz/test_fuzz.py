"""Runs each libFuzzer target of this folder, starting from what NAME_seeds.py writes."""
import importlib
from pathlib import Path

import pytest

from tests.support import BUILD, SANITIZE, program, run

SHORT_PASS = ["-seed=1", "-runs=20000", "-max_total_time=5"]
NAMES = [path.stem.removesuffix("_fuzz") for path in sorted(Path(__file__).parent.glob("*_fuzz.c"))]

if "fuzzer" in SANITIZE:
    @pytest.mark.parametrize("name", NAMES)
    def test_fuzz(name, daemon, tmp_path, request):
        seeds = tmp_path / "seeds"
        seeds.mkdir()
        importlib.import_module(f"tests.fuzz.{name}_seeds").write_seeds(seeds, daemon)
        assert any(seeds.iterdir())

        seconds = request.config.getoption("--fuzz-seconds")
        length = [f"-max_total_time={seconds}"] if seconds else SHORT_PASS
        run(program(f"tests/fuzz/{name}_fuzz"), *length, "-timeout=25", "-verbosity=0",
            f"-artifact_prefix={BUILD}/{name}-", seeds, cwd=tmp_path, timeout=seconds + 120)
