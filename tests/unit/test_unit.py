"""Runs each cmocka program of this folder, in an empty working directory."""
from pathlib import Path

import pytest

from tests.support import program, run


def unit_test(source):
    starts_threads = "pthread_create" in source.read_text()
    return pytest.param(source.stem, marks=[pytest.mark.threads] if starts_threads else [])


@pytest.mark.parametrize("name", map(unit_test, sorted(Path(__file__).parent.glob("*_test.c"))))
def test_unit(name, tmp_path):
    done = run(program(f"tests/unit/{name}"), cwd=tmp_path, timeout=300)
    assert "[  PASSED  ]" in done.stderr
