"""Compiling and validating whole folders of modules, a process for each folder."""
import re

from tests.support import ROOT, complaints, program, run

__all__ = ["LOWERINGS", "OPTION_SETS", "PASSES", "compile_batch", "complaints"]

_HEADER = (ROOT / "include/shaderd/compile.h").read_text()
_PASS_LIST = _HEADER.partition("#define SHADERD_PASS_LIST")[2].partition("\n\n")[0]
PASSES = re.findall(r'X\(\w+, \d+, "([\w-]+)"', _PASS_LIST)
LOWERINGS = ["switch", "continue", "phis", "returns", "returns,switch,continue,phis"]

# Every option that changes the code, alone and in the combinations that matter.
OPTION_SETS = [
    "",
    "--strip",
    *(f"--lower {lowering}" for lowering in LOWERINGS),
    "-O",
    "-Os",
    "--legalize",
    f"-O --lower {LOWERINGS[-1]}",
    *(f"-O --disable-pass {name}" for name in PASSES),
    f"-O --disable-pass {','.join(PASSES)}",
]


def compile_batch(inputs, out_dir, *flags, emit="spirv"):
    """Compiles files and folders in process with the IR validator on. Returns {path: failure}."""
    done = run(program("tests/tools/compile_batch"), "--emit", emit, *flags, "--out-dir", out_dir,
               *inputs, status=None, timeout=None)
    failures = dict(line.split("\t", 1) for line in done.stdout.splitlines())
    assert bool(failures) == bool(done.returncode), done.stderr
    return failures
