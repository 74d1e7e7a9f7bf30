"""Each file of tests/faults is a valid shader of a kind that is easy to compile wrongly.

Under every set of options, its output must be valid. Beyond those of tests/proof/cases.py, its
comments may be:

    tools: current                  Debian 12's assembler, glslang or validator does not know it
    runs-with: OPTIONS              lavapipe can run only the output of these options
    with: OPTIONS => COUNT REGEX    the text form matches COUNT times
"""
import re

import pytest

from tests.proof import gpu
from tests.proof.batch import LOWERINGS, OPTION_SETS, compile_batch, complaints
from tests.proof.cases import build_case, comments
from tests.support import ROOT, SANITIZE

SOURCES = sorted((ROOT / "tests/faults").iterdir())


def each_source(with_comment="target-env"):
    sources = [source for source in SOURCES if comments(source, with_comment)]
    return pytest.mark.parametrize("source", sources, ids=lambda source: source.stem)


def compile_case(case, folder, options, emit="spirv"):
    assert compile_batch([case.module], folder, *options, emit=emit) == {}, options
    output, = folder.iterdir()
    return output


def option_sets(case, long):
    """The case's values go to the compiler."""
    specs = gpu.spec_flags(case.specs)
    if SANITIZE and not long:  # Each process is slow to start.
        return [[*options, *specs] for options in (["--lower", LOWERINGS[-1]], ["-O"])]
    sets = [[*options.split(), *specs] for options in OPTION_SETS
            if long or "--disable-pass" not in options]
    return sets + [[*options, *specs, "--freeze-specs"] for options in ([], ["-O"])]


@each_source()
def test_outputs_are_valid_and_give_the_expected_words(source, long, tmp_path):
    case = build_case(source, tmp_path)
    outputs = {" ".join(options): compile_case(case, tmp_path / str(index), options)
               for index, options in enumerate(option_sets(case, long))}
    assert complaints(tmp_path) == {}, list(enumerate(outputs))
    if SANITIZE or not case.expected:
        return
    chosen = comments(source, "runs-with") or outputs
    distinct = {outputs[options].read_bytes(): options for options in chosen}.values()
    outcomes = gpu.run_jobs((case.job(outputs[options], []) for options in distinct),
                            current=bool(comments(source, "tools")))
    assert [f"'{options}' {outcome.failure}" for options, outcome in zip(distinct, outcomes)
            if outcome.words[:len(case.expected)] != case.expected] == []


@each_source("with")
def test_outputs_hold_what_they_should(source, tmp_path):
    case = build_case(source, tmp_path)
    for index, line in enumerate(comments(source, "with")):
        options, count, pattern = re.fullmatch(r"(.*?) ?=> (\d+) (.*)", line).groups()
        text = compile_case(case, tmp_path / str(index), options.split(), "text").read_text()
        assert len(re.findall(pattern, text)) == int(count), f"{line}\n{text}"
