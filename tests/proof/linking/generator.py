"""Seeded random pipelines in GLSL.

Every value before the rasterizer is a small whole number, so no rounding can hide or cause a
difference there. The fragment stage adds up what it reads, each scalar with its own weight.
"""
import random
from dataclasses import dataclass, replace

SHAPES = [("vert", "frag"), ("vert", "frag"), ("vert", "geom", "frag"), ("mesh", "frag"),
          ("vert", "tesc", "tese", "frag"), ("vert", "tesc", "tese", "geom", "frag")]
LAST_LOCATION = 22
PREFIXES = {"float": "", "int": "i", "uint": "u", "double": "d"}

HEADS = {
    "vert": "",
    "tesc": "layout(vertices = 3) out;",
    "tese": "layout(triangles) in;",
    "geom": "layout(triangles) in;\nlayout(triangle_strip, max_vertices = 3) out;",
    "mesh": "#extension GL_EXT_mesh_shader : require\nlayout(local_size_x = 1) in;\n"
            "layout(triangles, max_vertices = 3, max_primitives = 1) out;",
    "frag": "layout(location = 0) out vec4 sums;\nlayout(location = 1) out uvec4 hashes;",
}

# Inside the target, since lavapipe's clipper can turn a noperspective value into NaN.
CORNER = "vec4(v == 1 ? 0.875 : -0.875, v == 2 ? 0.875 : -0.875, 0.5, 1) * (v + 1)"

# `v` is the vertex that is being made.
BODIES = {
    "vert": f"int v = gl_VertexIndex;\ngl_Position = {CORNER};\n$",
    "tesc": "int v = gl_InvocationID;\ngl_TessLevelInner[0] = 1;\ngl_TessLevelOuter[v] = 1;\n$",
    "tese": "int v = int(gl_TessCoord.y + 2 * gl_TessCoord.z + 0.5);\n"
            f"gl_Position = {CORNER};\n$",
    "geom": f"for (int v = 0; v < 3; v++) {{\ngl_Position = {CORNER};\n$\nEmitVertex();\n}}",
    "mesh": "SetMeshOutputsEXT(3, 1);\ngl_PrimitiveTriangleIndicesEXT[0] = uvec3(0, 1, 2);\n"
            f"for (int v = 0; v < 3; v++) {{\ngl_MeshVerticesEXT[v].gl_Position = {CORNER};\n$\n}}",
    "frag": "int v = int(gl_FragCoord.x);\nsums = vec4(0);\nhashes = uvec4(0);\n$",
}


@dataclass(frozen=True)
class Leaf:
    """A scalar or a vector. In `path`, @ stands for the variable, with its vertex if it has one."""
    path: str
    base: str
    size: int
    variable: str = ""
    rate: str = ""  # "patch", "perprimitiveEXT" or nothing.
    anywhere: str = ""  # A path with a dynamic index, for the first leaf of an array.
    smooth: bool = False

    @property
    def type(self):
        return f"{PREFIXES[self.base]}vec{self.size}" if self.size > 1 else self.base

    @property
    def location_count(self):
        return 2 if self.base == "double" and self.size > 2 else 1


class Boundary:
    """The variables between two stages. In a declaration, % stands for `in` or `out`, and @ for
    the array of vertices."""

    def __init__(self, rng, number, producer):
        self.rng, self.structs, self.declarations, self.leaves = rng, [], [], []
        # lavapipe 26.2 garbles the doubles that a mesh stage writes.
        self.wide = "uint" if producer == "mesh" else "double"
        location = rng.randrange(3)
        for index in range(rng.randint(2, 7)):
            name = f"v{number}_{index}"
            rate = {"tesc": "patch", "mesh": "perprimitiveEXT"}.get(producer, "") * (
                rng.random() < 0.25)
            declare = rng.choice([self._loose, self._loose, self._packed, self._block])
            self.interpolates = rate != "patch"
            lines, leaves, count = declare(name, location)
            if location + count <= LAST_LOCATION:
                self.declarations += [(line.replace("%", f"{rate} %"), rate) for line in lines]
                self.leaves += [replace(leaf, rate=rate, smooth=leaf.smooth and not rate)
                                for leaf in leaves]
                location += count + rng.randrange(2)

    def _type(self, name, depth=0):
        """Returns its name, what follows a variable's name, and its leaves."""
        rng, kind = self.rng, self.rng.random()
        leaf = Leaf("", rng.choice(["float"] * 4 + ["int", "uint", self.wide]), rng.randint(1, 4))
        if kind < 0.55:
            return leaf.type, "", [leaf]
        if kind < 0.9 or depth:
            count, is_matrix = rng.randint(2, 3), kind < 0.7
            if is_matrix:
                base = "double" if leaf.base == "double" else "float"
                leaf = Leaf("", base, rng.randint(2, 4))
            leaves = [replace(leaf, path=f"[{at}]", anywhere=f"[v % {count}]" * (at == 0))
                      for at in range(count)]
            return ((f"{PREFIXES[leaf.base]}mat{count}x{leaf.size}", "", leaves) if is_matrix
                    else (leaf.type, f"[{count}]", leaves))
        members = [self._type(name, 1) for _ in range(2)]
        self.structs.append(f"struct S_{name} {{ " + " ".join(
            f"{type_} m{at}{suffix};" for at, (type_, suffix, _) in enumerate(members)) + " };")
        return f"S_{name}", "", [each for at, (_, _, leaves) in enumerate(members)
                                 for each in self._under(f".m{at}", leaves)]

    @staticmethod
    def _under(prefix, leaves, **changes):
        return [replace(leaf, path=prefix + leaf.path,
                        anywhere=leaf.anywhere and prefix + leaf.anywhere, **changes)
                for leaf in leaves]

    def _qualifier(self, leaves):
        if not self.interpolates:
            return ""
        if any(leaf.base != "float" for leaf in leaves):
            return "flat"
        return self.rng.choice(["", "", "", "flat", "noperspective", "centroid"])

    def _loose(self, name, location):
        type_, suffix, leaves = self._type(name)
        qualifier = self._qualifier(leaves)
        return ([f"layout(location = {location}) {qualifier} % {type_} {name}@{suffix};"],
                self._under("@", leaves, variable=name, smooth=not qualifier),
                sum(leaf.location_count for leaf in leaves))

    def _packed(self, name, location):
        base = self.rng.choice(["float", "float", "int", self.wide])
        sizes = (1, 1) if base == "double" else self.rng.choice([(1, 3), (2, 2), (1, 1, 2), (3, 1)])
        leaves = [Leaf("@", base, size, f"{name}_{at}") for at, size in enumerate(sizes)]
        qualifier, step = self._qualifier(leaves), 2 if base == "double" else 1
        return [f"layout(location = {location}, component = {step * sum(sizes[:at])}) {qualifier} "
                f"% {leaf.type} {leaf.variable}@;" for at, leaf in enumerate(leaves)], leaves, 1

    def _block(self, name, location):
        members, leaves, count = [], [], 0
        by_member = self.rng.random() < 0.4
        for at in range(self.rng.randint(1, 3)):
            type_, suffix, inner = self._type(f"{name}_{at}")
            place = f"layout(location = {location + count}) " * by_member
            members.append(f"{place}{self._qualifier(inner)} {type_} m{at}{suffix};")
            leaves += self._under(f"@.m{at}", inner, variable=name)
            count += sum(leaf.location_count for leaf in inner) + by_member * self.rng.randrange(2)
        place = f"layout(location = {location}) " * (not by_member)
        return [f"{place}% B_{name} {{ {' '.join(members)} }} {name}@;"], leaves, count

    def declare(self, direction, stage):
        return self.structs + [
            line.replace("%", direction).replace("@", "[]" * is_arrayed(stage, direction, rate))
            for line, rate in self.declarations]


def is_arrayed(stage, direction, rate):
    return rate != "patch" and stage in (("tesc", "tese", "geom") if direction == "in"
                                         else ("tesc", "mesh"))


class Shader:
    def __init__(self, rng, stage, inputs, outputs):
        self.rng, self.stage, self.inputs, self.outputs = rng, stage, inputs, outputs
        self.lines, self.shared = [], []

    def _name(self, leaf, direction, vertex, dynamic=False):
        index = f"[{vertex}]" * is_arrayed(self.stage, direction, leaf.rate)
        return (dynamic and leaf.anywhere or leaf.path).replace("@", leaf.variable + index)

    def _component(self, name, leaf):
        return f"{name}[{self.rng.choice([*range(leaf.size)] * 6 + [f'v % {leaf.size}'])}]" \
            if leaf.size > 1 else name

    def _input(self):
        if not self.inputs or self.rng.random() < 0.15:
            return "v"
        leaf = self.rng.choice(self.inputs.leaves)
        name = self._name(leaf, "in", self.rng.choice(["v", "v", "1"]), self.rng.random() < 0.3)
        return f"int({self._component(name, leaf)})"

    def _value(self):
        kind = self.rng.random()
        if kind < 0.25:
            return str(self.rng.randrange(9))
        if kind < 0.45 and self.shared:
            return self.rng.choice(self.shared)
        if kind < 0.6:
            return self._input()
        self.shared.append(f"t{len(self.shared)}")
        self.lines.append(f"int {self.shared[-1]} = ({self._input()} * {self.rng.randint(2, 9)} + "
                          f"{self._input()} + {self.rng.randrange(9)}) % 23;")
        return self.shared[-1]

    def _write(self, leaf, dynamic=False, condition=""):
        """What all vertices share is written for one of them."""
        conditions = [each for each in (condition, "v == 1" * bool(leaf.rate)) if each]
        guard = f"if ({' && '.join(conditions)}) " if conditions else ""
        vertex = "gl_InvocationID" if self.stage == "tesc" else "0" if leaf.rate else "v"
        name = self._name(leaf, "out", vertex, dynamic)
        values = [f"{leaf.base}({self._value()})" for _ in range(leaf.size)]
        if leaf.size > 1 and self.stage != "mesh" and self.rng.random() < 0.3:
            self.lines += [f"{guard}{name}[{at}] = {value};" for at, value in enumerate(values)]
        else:
            scale = f" * {leaf.base}(v + 1)" * (self.rng.random() < 0.2)
            self.lines.append(f"{guard}{name} = {leaf.type}({', '.join(values)}){scale};")

    def _read_back(self):
        leaf = self.rng.choice(self.outputs.leaves)
        vertex = "(v + 1) % 3" if self.stage == "tesc" else "v"
        self.shared.append(f"t{len(self.shared)}")
        barrier = ["barrier();"] * (self.stage == "tesc")
        self.lines += [*barrier, f"int {self.shared[-1]} = int("
                       f"{self._component(self._name(leaf, 'out', vertex), leaf)});", *barrier]

    def _produce(self):
        for leaf in self.outputs.leaves:
            self._write(leaf)
        for _ in range(self.rng.randrange(4)):
            self._write(self.rng.choice(self.outputs.leaves), self.rng.random() < 0.5,
                        self.rng.choice(["v != 0", "v < 2"]))
            if self.stage != "mesh" and self.rng.random() < 0.6:
                self._read_back()
                self._write(self.rng.choice(self.outputs.leaves))

    def _shade(self):
        for at in range(self.rng.randint(1, 2 * len(self.inputs.leaves))):
            leaf = self.rng.choice(self.inputs.leaves)
            name = self._name(leaf, "in", "", self.rng.random() < 0.2)
            if leaf.smooth and leaf.path == "@" and self.rng.random() < 0.3:
                name = f"interpolateAtOffset({name}, vec2(0.25))"
            value = self._component(name, leaf)
            self.lines.append(f"sums[{at % 4}] += float({value}) * {1 + at / 8};"
                              if leaf.base == "float" else
                              f"hashes[{at % 4}] = hashes[{at % 4}] * 31 + uint({value});")

    def source(self):
        self._produce() if self.outputs else self._shade()
        head = HEADS[self.stage]
        if self.inputs and any(leaf.rate == "perprimitiveEXT" for leaf in self.inputs.leaves):
            head = "#extension GL_EXT_mesh_shader : require\n" + head
        return "\n".join([
            "#version 460", head, *(self.inputs.declare("in", self.stage) if self.inputs else []),
            *(self.outputs.declare("out", self.stage) if self.outputs else []),
            "void main() {", BODIES[self.stage].replace("$", "\n".join(self.lines)), "}", ""])


def generate(seed):
    """Returns {stage's extension: source}, in the pipeline's order."""
    rng = random.Random(seed)
    stages = SHAPES[seed % len(SHAPES)]
    boundaries = [None, *(Boundary(rng, *each) for each in enumerate(stages[:-1])), None]
    return {stage: Shader(rng, stage, *boundaries[at:at + 2]).source()
            for at, stage in enumerate(stages)}
