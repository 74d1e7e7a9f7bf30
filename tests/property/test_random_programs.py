"""Random structured programs compute what the model says, however they are compiled."""
from collections import Counter

import pytest

from tests.proof import gpu, spirv
from tests.proof.batch import complaints
from tests.proof.programs.model import Model
from tests.proof.programs.program import generate
from tests.proof.programs.trial import BATCH, DRIVER_ALONE, Batch, describe
from tests.support.paths import PEERS

# Debian 12's lavapipe (22.3) miscompiles a few programs that a current one runs rightly.
DRIVER_FAULTS_ALLOWED = 0 if PEERS else BATCH // 12


@pytest.mark.parametrize("number", range(4))
def test_compiled_programs_compute_the_same(number, tmp_path):
    counts = Counter()
    faults = Batch(number, tmp_path, counts).check(1)
    assert [describe(fault) for fault in faults if fault.problem != DRIVER_ALONE] == []
    assert len(faults) <= DRIVER_FAULTS_ALLOWED, list(map(describe, faults))
    assert counts["outputs run on lavapipe"] == BATCH


@pytest.mark.plain_build
def test_untouched_programs_are_valid_and_lavapipe_agrees_with_the_model(tmp_path):
    batch = Batch(4, tmp_path, Counter())
    assert complaints(tmp_path) == {}
    outcomes = gpu.run_jobs(gpu.buffer_job(batch.path("source", seed), batch.data, batch.specs)
                            for seed in batch.expected)
    wrong = [seed for seed, outcome in zip(batch.expected, outcomes)
             if outcome.words != batch.expected[seed]]
    assert len(wrong) <= DRIVER_FAULTS_ALLOWED, wrong


@pytest.mark.plain_build
def test_a_swapped_branch_is_noticed(tmp_path):
    """Guards against programs that hide their control flow from the buffer."""
    batch = Batch(5, tmp_path, Counter())
    noticed = 0
    for seed, expected in batch.expected.items():
        header, instructions = spirv.decode(generate(seed))
        for merge, branch in zip(instructions, instructions[1:]):
            if (merge.name, branch.name) == ("SelectionMerge", "BranchConditional"):
                branch.operands[1:3] = reversed(branch.operands[1:3])
        swapped = Model(spirv.encode(header, instructions), batch.specs)
        noticed += swapped.run(batch.words) != expected
    assert noticed > BATCH // 3


def test_a_seed_gives_one_program():
    assert generate(7) == generate(7) != generate(8)
