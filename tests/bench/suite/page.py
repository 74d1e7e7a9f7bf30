"""The rows that docs/performance.md shows, out of all that `make bench` prints."""
import re

# For each heading: the section, the start of the measure, a part of the peer's name, the label.
SHOWN = {
    "In a build": [
        ("glsl", "shaderd-glslc, a process a file, empty", "", "`shaderd-glslc -O`, empty cache"),
        ("glsl", "shaderd-glslc, a hit", "", "`shaderd-glslc -O`, cached"),
        ("glsl", "shaderd-glslc, all", "", "`shaderd-glslc -O`, all files in one command"),
        ("interfaces", "shaderctl on one cached", "", "`shaderctl compile`, cached"),
        ("optimize", "Instructions left, small", "", "Instructions left by `-O`, small"),
        ("optimize", "Instructions left, large", "", "Instructions left by `-O`, large"),
        ("shrink", "Bytes left by -Os --drop-unused, small", "",
         "Bytes left by `-Os --strip --drop-unused`, small"),
        ("packs", "Its size", "", "A pack of the corpus"),
    ],
    "A first request, through libshaderd": [
        ("first", "SPIR-V to IR, small", "", "To IR, small"),
        ("first", "SPIR-V to IR, large", "", "To IR, large"),
        ("first", "-O, small", "", "`-O`, small"),
        ("first", "-O, large", "", "`-O`, large"),
        ("glsl", "A first compile through the library", "", "GLSL with `-O`"),
        ("variants", "The first variant", "", "The first variant of a 1 MB ubershader"),
        ("variants", "Each further variant", "spirv-opt", "Each further variant"),
    ],
    "A cached request, through libshaderd": [
        ("cache", "Mapped hit, small", "LMDB", "Small"),
        ("cache", "Mapped hit, small", "memcached", "Small"),
        ("cache", "Hit over the socket, small", "memcached", "Small, over the socket"),
        ("cache", "Mapped hit, large", "LMDB", "Large"),
        ("cache", "Mapped hit by handle, large", "", "Large, by handle"),
        ("first", "The process's first hit on each entry, small", "",
         "Small, the first time in a process"),
        ("first", "A hit that is the process's only request, small", "",
         "Small, with creating the client"),
    ],
    "libshaderd-compiler, the best of 7 runs on each module": [
        ("translate", "SPIR-V to IR, small", "", "To IR, small"),
        ("translate", "SPIR-V to IR, large", "", "To IR, large"),
        ("debug", "SPIR-V to IR", "", "To IR, with full debug information"),
        ("optimize", "-O, small", "", "`-O`, small"),
        ("optimize", "-O, large", "", "`-O`, large"),
        ("legalize", "--legalize, all", "", "`--legalize`"),
        ("link", "Corpus: link", "-O on each", "Linking a pipeline"),
    ],
    "In a game": [
        ("packs", "Opening it and reading one module, median", "",
         "Opening a pack and reading a module"),
        ("daemon", "The daemon's processor time for a compile, small, with -O", "",
         "The daemon's processor time for a small `-O`"),
        ("daemon", "Urgent small request during a prefetch flood, p99", "",
         "An urgent request among prefetches, p99"),
        ("layer", "Through the layer", "no layer", "Creating a pipeline through the warm layer"),
    ],
}


def _find(rows, measure, peer):
    return next((row for row in rows if row.measure.startswith(measure) and peer in row.peer), None)


def table(rows_by_section):
    """Returns the Markdown, and the labels of the rows that the run lacks."""
    lines, missing = ["| Job | shaderd | Beside | Its figure | Ratio |", "|---" * 5 + "|"], []
    for heading, entries in SHOWN.items():
        lines.append(f"| **{heading}** | | | | |")
        for section, measure, peer, label in entries:
            if row := _find(rows_by_section.get(section, []), measure, peer):
                lines.append(re.sub(" +", " ", f"| {' | '.join([label, *row.cells()[1:5]])} |"))
            else:
                missing.append(f"{section}: {measure}")
    return "\n".join(lines), missing
