"""spirv-val: the peers' if there are any, and else Debian 12's, whose known gaps are named here."""
import re

from .paths import PEERS
from .tools import find_tool, run

# What Debian 12's validator (2023.1) says against modules that are valid today.
OLD_MISTAKES = {
    "a capability, opcode or enumerant is newer than it":
        r"Invalid (capability operand|opcode|[\w ]+ operand|extended instruction number): \d+",
    "it holds a specialization constant's default to the rules of an array's length":
        r"OpTypeArray Length .* default value must be at least 1",
}


def _is_current():
    return bool(PEERS) and (PEERS / "bin/spirv-val").exists()


def _validate(path, target_env):
    if target_env == "vulkan1.4" and not _is_current():
        target_env = "vulkan1.3"
    done = run(find_tool("spirv-val"), "--target-env", target_env, "--scalar-block-layout", path,
               status=None, timeout=None)
    return "" if done.returncode == 0 else done.stderr or f"exit status {done.returncode}"


def validator_complaint(module, target_env="vulkan1.4"):
    """What spirv-val says against a file, or ""."""
    complaint = _validate(module, target_env)
    is_mistaken = not _is_current() and any(re.search(pattern, complaint)
                                            for pattern in OLD_MISTAKES.values())
    return "" if is_mistaken else complaint


def validate(module, target_env="vulkan1.4"):
    complaint = validator_complaint(module, target_env)
    assert not complaint, f"{module}: {complaint}"


def complaints(folder):
    """What spirv-val says against the modules below a folder, as {path below it: first line}."""
    if not _is_current():  # It takes one file at a time.
        said = {str(path.relative_to(folder)): validator_complaint(path)
                for path in folder.rglob("*.spv")}
        return {name: re.sub(r"^error: (line )?\d+: ", "", text.splitlines()[0])
                for name, text in said.items() if text}
    said = _validate(folder, "vulkan1.4")
    pattern = rf"^error: {re.escape(str(folder))}/(.*?\.spv):(?:\d+:)? *(.*)$"
    found = dict(re.findall(pattern, said, re.MULTILINE))
    assert bool(found) == bool(said), said
    return found
