"""GLSL for tests: trees of files, shaders that trouble the front end, and its helper processes."""
import contextlib
import functools
import re
import shutil
import struct
from pathlib import Path

import pytest

from .paths import BUILD, program
from .tools import run
from .wire import schema

needs_shaderc = pytest.mark.skipif(not (BUILD / "shaderd-shaderc").exists(),
                                   reason="this build has no shaderc")

EMPTY = "#version 450\nvoid main() {}\n"


def storing(expression, before=""):
    """A compute shader that stores an unsigned expression."""
    return (f"#version 450\n{before}\nlayout(binding = 0) buffer B {{ uint word; }};\n"
            f"void main() {{ word =\n{expression}\n; }}\n")


def doubling_macros(levels, leaf):
    """Defines BIG as 2**levels copies of the leaf."""
    lines = [f"#define M0 {leaf}"]
    lines += [f"#define M{i + 1} M{i} M{i}" for i in range(levels)]
    return "\n".join(["#version 450", *lines, f"#define BIG M{levels}", ""])


ENDLESS = doubling_macros(60, "") + "BIG\nvoid main() {}\n"
GREEDY = doubling_macros(60, "x += 1.0;") + "void main() { float x; BIG }\n"
CRASHING = "#version 450\n#if " + "(" * 2_000_000 + "\n#endif\n"


@functools.cache
def matching_glslc():
    """The glslc on PATH, if it has the shaderc of this build. Or skips."""
    ours = run(program("shaderd-glslc"), "--version").stdout
    path = shutil.which("glslc")
    if not path or re.search(r"\d+\.\d+", ours)[0] not in run(path, "--version").stdout:
        pytest.skip("needs the glslc of the same shaderc on PATH")
    return path


def write_tree(root, files):
    """Writes {relative path: text or bytes}, and returns the root."""
    for name, content in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return root


def bundle(**fields):
    return b"GLSL" + schema("source").Source(**fields).SerializeToString()


def split(result):
    end = len(result) - 4
    start = end - struct.unpack("<I", result[end:])[0]
    return result[:start], schema("source").SourceReport.FromString(result[start:end])


def helpers_of(parent, program_name="shaderd-shaderc"):
    """The process ids of the living helpers that a process has started."""
    found = []
    for path in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            name, _, rest = path.read_text().partition("(")[2].rpartition(") ")
            state, parent_pid = rest.split()[:2]
            if name == program_name and int(parent_pid) == parent and state != "Z":
                found.append(int(path.parent.name))
    return found


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


def processor_ticks(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].split()
    return int(fields[11]) + int(fields[12])
