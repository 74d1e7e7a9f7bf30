"""A function that the optimizer gives up on stays right, and `stats` says why."""
import pytest

from tests.proof import growth
from tests.proof.spirv import U32
from tests.support import validate

REASONS = ["budget", "nesting", "invalid", "bug"]


def nest(shader, value, depth, body):
    merges = [shader.begin_if(index, value) for index in range(depth)]
    body()
    for merge in reversed(merges):
        shader.branch_to(merge)


def deep_callee_in_deep_caller():
    shader = growth.Shader()
    function, value = shader.begin_function(U32, [U32])
    shader.label()
    nest(shader, value, 520, lambda: None)
    shader.op("ReturnValue", None, value)
    shader.op("FunctionEnd", None)
    shader.begin_main()
    nest(shader, shader.input, 520, lambda: shader.op(
        "Store", None, shader.word, shader.op("FunctionCall", U32, function, shader.input)))
    return shader.end_main()


def recursion():
    shader = growth.Shader()
    function, value = shader.begin_function(U32, [U32])
    shader.label()
    shader.op("ReturnValue", None, shader.op("FunctionCall", U32, function, value))
    shader.op("FunctionEnd", None)
    shader.begin_main()
    return shader.end_main(shader.op("FunctionCall", U32, function, shader.input))


@pytest.mark.parametrize("reason, make", [
    (None, lambda: growth.locals_across_breaks(10)),
    ("budget", lambda: growth.locals_across_breaks(600)),
    ("nesting", deep_callee_in_deep_caller),
    ("invalid", recursion),
])
def test_each_reason_is_counted_by_itself(reason, make, daemon, tmp_path):
    module = tmp_path / "module.spv"
    module.write_bytes(make())
    module.write_bytes(daemon.compile(module, "-O", "--emit", "spirv"))
    stats = daemon.stats()
    assert {each: stats[f"give_ups_{each}"] for each in REASONS} == {
        each: int(each == reason) for each in REASONS}
    if reason == "budget":
        validate(module)
