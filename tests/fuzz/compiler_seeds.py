"""The executable cases under a few sets of options, pipelines, and a corpus's small modules."""
import struct

from tests.golden.shorthand import expand
from tests.proof.cases import assemble_cases
from tests.proof.linking import generator
from tests.support import ROOT, assemble, glslang
from tests.support.paths import CORPUS

OPTIMIZE, STRIP, FREEZE, LOWER = 1, 2, 4, 8 | 16 | 32
FLAGS = [LOWER, OPTIMIZE, OPTIMIZE | STRIP | FREEZE | LOWER]
LEGALIZE, TRIMMING = 1 << 7, 0b111 << 8 | 0b1111 << 18 | 1 << 22 | 0b111 << 24
EMIT_KINDS = 6
MAX_SEED_BYTES = 12_000


def with_choices(module, number, later_flags=0):
    """Puts compiler_fuzz.c's struct choices in front."""
    return struct.pack("<BBHBBBBQQ", number // len(FLAGS) % EMIT_KINDS, FLAGS[number % len(FLAGS)],
                       0, number % 5 == 0, 0, number % 7 == 0, number % 4, 3, later_flags) + module


def joined(modules):
    """The stages of a pipeline, under one header with the largest bound."""
    header = max(modules, key=lambda module: struct.unpack_from("<I", module, 12))[:20]
    return header + struct.pack("<I", 0x1FFFF).join(module[20:] for module in modules)


def write_seeds(folder, daemon):
    sources = folder.parent / "cases"
    sources.mkdir()
    modules = [case.module.read_bytes() for case in assemble_cases(sources)]
    for number in range(len(modules) * len(FLAGS)):
        (folder / str(number)).write_bytes(with_choices(modules[number // len(FLAGS)], number))
    for number, path in enumerate(sorted((ROOT / "tests/golden").glob("legalize-*.golden"))):
        text = expand(path.read_text().partition("\n; expect\n")[0])
        module = assemble(text, sources / "golden.spv", "vulkan1.3").read_bytes()
        (folder / path.stem).write_bytes(with_choices(module, number, LEGALIZE | TRIMMING))
    for seed in 0, 2, 3, 4:
        stages = [glslang(text, sources / "stage.spv", stage, "vulkan1.2").read_bytes()
                  for stage, text in generator.generate(seed).items()]
        (folder / f"pipeline-{seed}").write_bytes(with_choices(joined(stages), 5 * seed))
    for number, path in enumerate(sorted(CORPUS.rglob("*.spv")) if CORPUS else []):
        if path.stat().st_size <= MAX_SEED_BYTES:
            (folder / f"corpus-{number}").write_bytes(with_choices(path.read_bytes(), number))
