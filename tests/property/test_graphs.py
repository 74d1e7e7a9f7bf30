"""Every small control-flow graph that spirv-val accepts is compiled, and computes the same."""
from collections import Counter

import pytest

from tests.proof.batch import OPTION_SETS
from tests.proof.graphs.shapes import Block, every_graph
from tests.proof.graphs.trial import check, graphs_of

WITH_EVERY_PASS = [options for options in OPTION_SETS if "--disable-pass" not in options]


def assert_right(graphs, folder, option_sets):
    counts = Counter()
    assert list(check(graphs, folder, counts, option_sets)) == []
    assert counts["run by the model"] > len(graphs) / 2  # Some graphs never end.


@pytest.mark.plain_build
def test_every_tiny_graph_under_every_option(tmp_path):
    assert_right({**graphs_of(2), **graphs_of(3)}, tmp_path, OPTION_SETS)


@pytest.mark.plain_build
def test_every_graph_of_four_blocks(long, tmp_path):
    assert_right(graphs_of(4), tmp_path, OPTION_SETS if long else ["", "-O"])


@pytest.mark.parametrize("size", [pytest.param(7, marks=pytest.mark.plain_build), 12])
def test_a_sample_of_larger_graphs(size, long, tmp_path):
    assert_right(graphs_of(size, 2000 if long else 100), tmp_path, WITH_EVERY_PASS)


@pytest.mark.plain_build
def test_arms_that_branch_into_each_other_are_among_the_graphs():
    """0 chooses 1 or 2, and 1 goes on to 2 or straight to the merge block."""
    assert (Block("if", (1, 2), 3), Block("if", (2, 3)), Block("branch", (3,)),
            Block("return")) in every_graph(4)
