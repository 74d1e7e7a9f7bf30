"""Includes are edited, added, removed and shadowed at random, and no result is ever stale.

Each file adds a number to a sum and may include others, so a model of glslc's search knows what the
shader must store. Few numbers are drawn from, so that earlier states return and hit.
"""
import os
import random
import struct

import pytest

from tests.support import program
from tests.support.glsl import needs_shaderc, storing

pytestmark = [needs_shaderc, pytest.mark.plain_build]

FOLDERS = ["src", "first", "second"]  # The shader's, then the include folders.
NAMES = ["a.h", "sub/b.h", "c.h", "d.h"]  # Each may include those after it.
START = 1_000_000
OP_CONSTANT = 43


class Tree:
    def __init__(self, root, seed):
        self.root, self.random = root, random.Random(seed)
        self.files = {}  # path: (number, [(name, quoted, reached)])
        self.undo = []
        (root / "src").mkdir(parents=True)
        (root / "src/main.comp").write_text(storing(f'{START}u\n#include "a.h"\n#include <c.h>'))
        for name in NAMES:
            self.put(f"second/{name}", self.invent(name))

    def invent(self, name):
        later = NAMES[NAMES.index(name) + 1:]
        chosen = self.random.sample(later, self.random.randint(0, min(2, len(later))))
        return (self.random.randint(1, 3) * 30 ** NAMES.index(name),
                [(other, self.random.random() < 0.7, self.random.random() < 0.8)
                 for other in chosen])

    def put(self, path, content):
        file = self.root / path
        self.files[path] = content
        if content is None:
            file.unlink(missing_ok=True)
            return
        number, includes = content
        lines = [f"+ {number}u"]
        for name, quoted, reached in includes:
            lines += [f"#if {int(reached)}", f'#include "{name}"' if quoted else
                      f"#include <{name}>", "#endif"]
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("\n".join(lines) + "\n")
        os.utime(file, (1, 1))

    def change(self):
        if self.undo and self.random.random() < 0.4:
            self.put(*self.undo.pop())
            return
        name = self.random.choice(NAMES)
        beside_b = "sub/" if name > "b" and name != "sub/b.h" and self.random.random() < 0.3 else ""
        path = f"{self.random.choice(FOLDERS)}/{beside_b}{name}"
        self.undo.append((path, self.files.get(path)))
        self.put(path, None if self.random.random() < 0.35 else self.invent(name))

    def total(self, includes, folder, used):
        """The sum of the reached includes. Raises LookupError for one that is missing."""
        total = 0
        for name, quoted, _ in filter(lambda include: include[2], includes):
            places = [f"{place}/{name}" for place in [folder] * quoted + FOLDERS[1:]]
            path = [place for place in places if self.files.get(place)][0]
            used.add(path)
            number, nested = self.files[path]
            total += number + self.total(nested, os.path.dirname(path), used)
        return total

    def expected(self):
        used = {"src/main.comp"}
        try:
            total = self.total([("a.h", True, True), ("c.h", False, True)], "src", used)
        except LookupError:
            return None
        return START + total, used


def stored_constant(module):
    words = struct.unpack(f"{len(module) // 4}I", module)
    return max(words[i + 3] for i, word in enumerate(words) if word == 4 << 16 | OP_CONSTANT)


def test_no_change_gives_a_stale_result(daemon, tmp_path, long):
    tree, steps, failures = Tree(tmp_path, seed=1), 6000 if long else 300, 0
    for _ in range(steps):
        tree.change()
        done = daemon.run(program("shaderd-glslc"), "-Ifirst", "-Isecond", "src/main.comp", "-o-",
                          "-MD", "-MF", "deps", cwd=tmp_path, text=False, status=None)
        used = set((tmp_path / "deps").read_text().split()[1:])
        got = None if done.returncode else (stored_constant(done.stdout), used)
        assert got == tree.expected()
        failures += done.returncode != 0
    stats = daemon.stats()
    assert 0 < failures < steps * 0.8 and min(stats["hits"], stats["compiles"]) > steps / 10
