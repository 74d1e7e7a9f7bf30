"""No input can overflow a small stack: by gcc's call graph, every cycle has a check or a bound."""
import graphlib
import re

import pytest

from tests.support import ROOT, find_tool, run

pytestmark = pytest.mark.plain_build

CHECK = "job_fail_for_stack"
MAX_FRAME_BYTES = 4096

# Functions whose depth is small whatever the input, and why.
BOUNDED = {
    "compiler/job/sort.c:sort": "it halves its range",
    "formats/ir/labels.c:print_type": "only types of a few levels are written in place",
}

# Large frames, which recursion never multiplies.
OUTERMOST = {"ir_print_text", "ir_print_dot"}


@pytest.fixture(scope="module")
def graph(tmp_path_factory):
    """Returns {function: callees} and {function: bytes of its frame}."""
    folder = tmp_path_factory.mktemp("calls")
    sources = (ROOT / "compiler/sources.txt").read_text().split()
    calls, frames = {}, {}
    for source in sources:
        run(find_tool("gcc"), "-I.", "-Iinclude", "-fcallgraph-info=su", "-S", source,
            "-o", folder / "unit.s", cwd=ROOT, env={"CCACHE_DISABLE": 1})
        text = (folder / "unit.ci").read_text()
        for caller, callee in re.findall(r'sourcename: "(.*?)" targetname: "(.*?)"', text):
            calls.setdefault(caller, set()).add(callee)
        frames |= {name: int(size) for name, size in
                   re.findall(r'title: "(.*?)" label: ".*?\\n(\d+) bytes', text)}
    return calls, frames


def test_every_recursion_checks_the_stack(graph):
    calls, _ = graph
    assert set(BOUNDED) <= set(calls) and any(CHECK in callees for callees in calls.values())
    unchecked = {caller: callees for caller, callees in calls.items()
                 if CHECK not in callees and caller not in BOUNDED}
    cycles = []
    while True:
        try:
            graphlib.TopologicalSorter(unchecked).prepare()
            break
        except graphlib.CycleError as error:
            cycles.append(error.args[1])
            del unchecked[cycles[-1][0]]
    assert not cycles, "\n".join(["call job_check_stack() in each of:", *map(" < ".join, cycles)])


def test_frames_are_small(graph):
    _, frames = graph
    assert {name for name, size in frames.items() if size > MAX_FRAME_BYTES} == OUTERMOST
