"""The section that times legalization. $HLSL names a folder of shaders, such as glslang's tests."""
from tests.bench.suite.bench import column, ours, paired, spirv_opt
from tests.legalize import hlsl
from tests.proof.batch import complaints

SAMPLE_SIZE = 300
PEER = "spirv-opt --legalize-hlsl"


def legalize(bench):
    """Legalizing HLSL, in process"""
    sources = hlsl.sources()
    folder = bench.folder / "legalize"
    folder.mkdir()
    modules = list(hlsl.legalized_by_spirv_opt(sources[::len(sources) // SAMPLE_SIZE + 1], folder))
    mine = column(ours(modules, "--emit", "spirv", "--legalize"))
    theirs = column(spirv_opt(modules, ["--legalize-hlsl"], alone=True))
    assert set(mine) == set(modules)
    illegal = complaints(folder / "translated")
    yield paired("--legalize, all shaders", modules, mine, PEER, theirs, goal=100)
    yield paired("--legalize, those that need it",
                 [module for module in modules if module.name in illegal], mine, PEER, theirs,
                 goal=100)
