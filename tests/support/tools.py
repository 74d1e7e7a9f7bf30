"""Running programs, and the outside tools that make and judge SPIR-V."""
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from .paths import PEERS, ROOT

NO_PEERS = "from conda-forge (install micromamba, or pass PEERS=DIR to make)"


def run(*command, status=0, env=None, text=True, timeout=120, **options):
    """Runs a command, captures its output and asserts its exit status, unless that is None.

    `env` adds to the environment; a value of None removes the variable.
    """
    merged = {**os.environ, **(env or {})}
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    options.setdefault("stdout", subprocess.PIPE)
    options.setdefault("stderr", subprocess.PIPE)
    done = subprocess.run(
        [word if isinstance(word, bytes) else str(word) for word in command],
        env={name: str(value) for name, value in merged.items() if value is not None},
        text=text, errors="replace" if text else None, timeout=timeout, **options)
    assert status in (None, done.returncode), (
        f"{' '.join(map(str, command))[:500]} exited with {done.returncode}:\n{done.stderr}")
    return done


def find_tool(name, current=False):
    """The peers' copy of a program, or else the system's, which `current` rules out. Or skips."""
    if PEERS and (PEERS / "bin" / name).exists():
        return PEERS / "bin" / name
    if current:
        pytest.skip(f"needs a current {name} {NO_PEERS}")
    found = shutil.which(name)
    if not found:
        pytest.skip(f"{name} is not installed")
    return Path(found)


def _translate(command, source, output):
    text = source.read_text() if isinstance(source, Path) else source
    run(*command, "-o", output, input=text)
    return output


def assemble(source, output, target_env="vulkan1.1", current=False):
    """Assembles SPIR-V text (a str, or a Path to it) into the file `output`, and returns that."""
    command = [find_tool("spirv-as", current), "--target-env", target_env, "-"]
    return _translate(command, source, output)


def glslang(source, output, stage=None, target_env="vulkan1.1", flags=(), current=False):
    """Compiles GLSL (a str, or a Path whose suffix gives the stage) into `output`."""
    stage = stage or (source.suffix[1:] if isinstance(source, Path) else "comp")
    command = [find_tool("glslangValidator", current), "-V", "--target-env", target_env, *flags,
               "--stdin", "-S", stage]
    return _translate(command, source, output)


def disassemble(module, *flags):
    return run(find_tool("spirv-dis"), *flags, module).stdout


def vulkan_environment(current=False):
    """Variables that select the peers' lavapipe, or else the system's. Or skips."""
    prefixes = ([PEERS] if PEERS else []) + ([] if current else [Path("/usr")])
    for prefix in prefixes:
        for manifest in prefix.glob(f"share/vulkan/icd.d/lvp_icd.{os.uname().machine}.json"):
            return {"VK_ICD_FILENAMES": str(manifest), "MESA_SHADER_CACHE_DISABLE": "true"}
    pytest.skip(f"needs a current lavapipe {NO_PEERS}" if current else "lavapipe is not installed")


def make(*arguments, cwd=ROOT, env=None, **options):
    """Runs make as a user would: with nothing from the make that runs the tests."""
    fresh = dict.fromkeys(["MAKEFLAGS", "MFLAGS", "MAKELEVEL"])
    return run("make", *arguments, cwd=cwd, env={**fresh, **(env or {})}, **options)
