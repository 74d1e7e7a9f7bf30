"""HLSL by way of glslang, with its own legalization off."""
import os
import re
from pathlib import Path

from tests.proof.batch import complaints
from tests.support import find_tool, run

HERE = Path(__file__).parent
STAGES = {"vert", "tesc", "tese", "geom", "frag", "comp"}


def translate(source, output, *flags, target_env="vulkan1.1", status=0):
    """The stage is a part of the file's name, as in sky.vert.hlsl, or else fragment."""
    stage = next((part for part in reversed(source.name.split(".")) if part in STAGES), "frag")
    entry = re.search(r"\b(PixelShader|VertexShader|ComputeShader|Shader)Function\b",
                      source.read_text(errors="replace"))
    output.parent.mkdir(exist_ok=True)
    run(find_tool("glslang", current=True), "-D", "-Od", "-V", "--target-env", target_env, "-S",
        stage, "-e", entry[0] if entry else "main", "--auto-map-locations", "--auto-map-bindings",
        *flags, source, "-o", output, status=status)
    return output


def sources():
    """The files with "hlsl" in their path below the folder $HLSL, or else the tests' own."""
    if not os.environ.get("HLSL"):
        return sorted((HERE / "legal").iterdir())
    root = Path(os.environ["HLSL"])
    return [path for path in sorted(root.rglob("*"))
            if path.is_file() and "hlsl" in str(path.relative_to(root))
            and path.suffix[1:] in {"hlsl", *STAGES}]


def legalized_by_spirv_opt(paths, folder):
    """Returns {module: spirv-opt's output} for the sources of which that is valid."""
    (folder / "theirs").mkdir()
    pairs = {}
    for index, source in enumerate(paths):
        name = f"{index}-{source.name}.spv"
        module = translate(source, folder / "translated" / name, status=None)
        done = run(find_tool("spirv-opt", current=True), "--legalize-hlsl", module, "-o",
                   folder / "theirs" / name, status=None)
        if done.returncode == 0:
            pairs[module] = folder / "theirs" / name
    invalid = complaints(folder / "theirs")
    return {module: output for module, output in pairs.items() if output.name not in invalid}
