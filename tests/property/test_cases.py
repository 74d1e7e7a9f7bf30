"""The shaders of tests/cases give their expected words, whatever the compiler is asked to do."""
import pytest

from tests.proof import gpu
from tests.proof.batch import OPTION_SETS, compile_batch, complaints
from tests.proof.cases import assemble_cases


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    return assemble_cases(tmp_path_factory.mktemp("cases"))


@pytest.fixture(scope="module")
def compiled(cases, tmp_path_factory):
    """For each set of options, with and without specialization: (case, label, module, specs)."""
    root = tmp_path_factory.mktemp("compiled")
    results = []
    for options in OPTION_SETS:
        folder = root / (options.replace(" ", "_") or "plain")
        assert not compile_batch([case.module for case in cases], folder, *options.split()), options
        results += [(case, options, folder / case.module.name, case.specs) for case in cases]
        for case in (case for case in cases if case.specs):
            flags = [*options.split(), *gpu.spec_flags(case.specs), "--freeze-specs"]
            assert not compile_batch([case.module], folder / "frozen", *flags), flags
            results.append((case, " ".join(flags), folder / "frozen" / case.module.name, []))
    return root, results


def test_outputs_are_valid(compiled):
    root, _ = compiled
    assert complaints(root) == {}


def test_outputs_give_the_expected_words(cases, compiled):
    untouched = gpu.run_jobs(case.job() for case in cases)
    beyond_driver = {case.name for case, outcome in zip(cases, untouched)
                     if outcome.words != case.expected}
    assert len(beyond_driver) < len(cases) // 4, "the driver fails too many untouched cases"

    # Many sets of options give the same module, which need run only once.
    _, results = compiled
    distinct = {(module.read_bytes(), tuple(specs)): (case, label, module, specs)
                for case, label, module, specs in results if case.name not in beyond_driver}
    runs = list(distinct.values())
    outcomes = gpu.run_jobs(case.job(module, specs) for case, _, module, specs in runs)
    wrong = [f"{case.name} with '{label}' {outcome.failure}"
             for (case, label, _, _), outcome in zip(runs, outcomes)
             if outcome.words != case.expected]
    assert wrong == []
    if beyond_driver:
        pytest.skip(f"the rest pass, but the driver itself fails {sorted(beyond_driver)}")


@pytest.mark.parametrize("via", ["inline", "object"])
def test_other_ways_of_handing_over_a_shader(cases, via, tmp_path):
    assert not compile_batch([case.module for case in cases], tmp_path, "-O")
    jobs = (case.job(tmp_path / case.module.name, via=via) for case in cases)
    assert [outcome.words for outcome in gpu.run_jobs(jobs, current=True)] == [
        case.expected for case in cases]
