"""What the tests share: paths, outside tools and a daemon of their own."""
from .daemon import Daemon, peer_pid, wait_until
from .paths import BUILD, ROOT, SANITIZE, corpus, program
from .tools import assemble, disassemble, find_tool, glslang, make, run, vulkan_environment
from .validator import complaints, validate, validator_complaint

__all__ = [
    "BUILD", "ROOT", "SANITIZE", "Daemon", "assemble", "complaints", "corpus", "disassemble",
    "find_tool", "glslang", "make", "peer_pid", "program", "run", "validate", "validator_complaint",
    "vulkan_environment", "wait_until",
]
