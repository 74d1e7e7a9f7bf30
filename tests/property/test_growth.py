"""A job's memory stays within 20 times its input and a few megabytes, however the module grows.
`make bench` shows how time grows."""
import resource

import pytest

from tests.proof import growth
from tests.proof.batch import complaints
from tests.support import program, run

MEMORY_CAP_BYTES = 1 << 30
SLACK_BYTES = 8 << 20


def cap_memory():
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP_BYTES, MEMORY_CAP_BYTES))


@pytest.mark.plain_build
@pytest.mark.parametrize("axis", growth.AXES, ids=lambda axis: axis.__name__)
def test_memory_follows_size(axis, tmp_path):
    paths = growth.write_pair(axis, tmp_path)
    for name, flags in growth.SETTINGS.items():
        done = run(program("bench/compile"), "--runs", 1, "--memory", *flags, *paths,
                   preexec_fn=cap_memory)
        for path, line in zip(paths, done.stdout.splitlines(), strict=True):
            assert int(line.split("\t")[-1]) <= 20 * path.stat().st_size + SLACK_BYTES, name


@pytest.mark.plain_build
def test_the_modules_are_valid(tmp_path):
    for axis in growth.AXES:
        (tmp_path / f"{axis.__name__}.spv").write_bytes(axis(10))
    assert complaints(tmp_path) == {}
