"""Turns an entry point's reflection into a job with seeded inputs. See tests/proof/gpu.py.

The label of a result names a file that maps its floats: where one starts, the byte is its size, and
all others are 0. Like the resource's data, the map repeats.
"""
import hashlib
import random
import re
import struct
from pathlib import Path

from tests.proof import gpu, spirv
from tests.proof.differential import rewrite


def _vulkan_enum(prefix):
    header = Path("/usr/include/vulkan/vulkan_core.h").read_text()
    return {name: int(value) for name, value in re.findall(rf"\b{prefix}(\w+) = (\d+),", header)}


FORMATS = _vulkan_enum("VK_FORMAT_")
DESCRIPTOR_TYPES = _vulkan_enum("VK_DESCRIPTOR_TYPE_")
VIEW_TYPES = _vulkan_enum("VK_IMAGE_VIEW_TYPE_")

STAGES = ("compute", "vertex", "fragment")
PATTERN_ELEMENTS = 61  # An array's contents repeat after this many, which fits no power of two.
RUNTIME_ELEMENTS = 1024
RUNTIME_DESCRIPTORS = 40
MAX_BUFFER_BYTES = 1 << 20
HEAP_REGION_BYTES = 1 << 16
PUSH_BYTES = 256
VERTICES, INSTANCES, VERTEX_STRIDE = 12, 2, 32


class Unsupported(Exception):
    """The runner cannot make the inputs that the shader needs."""


def _random_scalar(rng, type_):
    """Small integers, since many are indices or loop counts, and floats like colours."""
    if type_.kind == "float":
        return rng.uniform(-1, 1) if rng.random() < 0.2 else rng.uniform(0.05, 1)
    return rng.randrange(4) if rng.random() < 0.5 else rng.randint(1, 32)


def _float_map(type_, count):
    size = type_.width // 8
    return bytes([size * (type_.kind == "float")]).ljust(size, b"\0") * count


class Inputs:
    """`folder` takes the data files, which jobs share where they are equal."""

    def __init__(self, reflection, entry, folder, seed):
        self.types, self.entry, self.folder = reflection["types"], entry, folder
        self.rng = random.Random(seed)
        self.heap, self.heap_floats, self.heap_offsets = bytearray(), bytearray(), {}

    def _save(self, data):
        path = self.folder / hashlib.sha1(data).hexdigest()
        if not path.exists():
            path.write_bytes(data)
        return str(path)

    def describe(self, index):
        """A type of the reflection, as tests.proof.spirv describes types."""
        type_ = self.types[index]
        match type_["kind"]:
            case "int":
                return spirv.Int(type_["width"], "signed" in type_["flags"])
            case "float":
                return spirv.Float(type_["width"])
            case "struct":
                return spirv.Struct(tuple(self.describe(each["type"]) for each in type_["members"]))
            case "vector" | "matrix" | "array":
                shape = getattr(spirv, type_["kind"].title())
                return shape(self.describe(type_["element"]), type_["length"])
        raise Unsupported(f"needs data of the kind '{type_['kind']}'")

    def _leaf(self, index):
        while "element" in self.types[index]:
            index = self.types[index]["element"]
        return self.describe(index)

    def _scalars(self, type_, count):
        values = (spirv.literal_bits(type_, _random_scalar(self.rng, type_)) for _ in range(count))
        return b"".join(bits.to_bytes(type_.width // 8, "little") for bits in values)

    def _contents(self, index, size, maps_floats=False):
        """Bytes that fit the type's layout. `size` is what its parent gives to it."""
        type_ = self.types[index]
        if type_["kind"] == "pointer":
            if maps_floats:
                return bytes(size)
            address = struct.pack("II", self._heap_offset(type_["element"]), gpu.HEAP_TAG)
            return address.ljust(size, b"\0")
        if type_["kind"] == "struct":
            data = bytearray(size)
            for member in type_["members"]:
                room = size - member["offset"]  # Less than the member's, in a buffer that was cut.
                if room <= 0:
                    continue
                part = self._contents(member["type"], min(member["size"] or room, room),
                                      maps_floats)
                data[member["offset"]:member["offset"] + len(part)] = part
            return bytes(data[:size])
        if type_["kind"] == "array":
            count = min(PATTERN_ELEMENTS, size // type_["stride"] + 1)
            pattern = b"".join(self._contents(type_["element"], type_["stride"], maps_floats)
                               for _ in range(count))
            return (pattern * (size // len(pattern) + 1))[:size]
        leaf = self._leaf(index)
        fill = _float_map if maps_floats else self._scalars
        return fill(leaf, size * 8 // leaf.width).ljust(size, b"\0")

    def _size(self, index):
        """With room for a runtime array at the end."""
        type_ = self.types[index]
        last = self.types[type_["members"][-1]["type"]] if type_.get("members") else {}
        stride = last.get("stride", 0) if last.get("length") == 0 else 0
        size = min(type_.get("size", 8) + stride * RUNTIME_ELEMENTS, MAX_BUFFER_BYTES)
        return max(16, -(-size // 16) * 16)

    def _heap_offset(self, index):
        """All pointers to one type point to one place, which has room to be indexed."""
        if index not in self.heap_offsets:
            start, size = len(self.heap), self._size(index)
            repeats = HEAP_REGION_BYTES // size + 1
            self.heap_offsets[index] = start
            self.heap += bytes(size * repeats)
            self.heap_floats += self._contents(index, size, maps_floats=True) * repeats
            self.heap[start:start + size * repeats] = self._contents(index, size) * repeats
        return self.heap_offsets[index]

    def _block(self, index, size=None):
        size = size or self._size(index)
        return {"size": size, "data": self._save(self._contents(index, size)),
                "label": self._save(self._contents(index, size, maps_floats=True))}

    def _texels(self, scalar, format_name="UNDEFINED"):
        if format_name == "UNDEFINED":
            kind = "SFLOAT" if scalar.kind == "float" else "SINT" if scalar.signed else "UINT"
            format_name = f"R32G32B32A32_{kind}"
        width = 16 if format_name.endswith("16_SFLOAT") else 32
        data = self._scalars(scalar._replace(width=width), 4 * PATTERN_ELEMENTS)
        stored = spirv.Float(width) if format_name.endswith("_SFLOAT") else spirv.U32
        return {"format": FORMATS[format_name], "view": VIEW_TYPES["2D"], "data": self._save(data),
                "label": self._save(_float_map(stored, 1))}

    def _image(self, image):
        flags = image["flags"]
        compared = "depth" in flags and "storage" not in flags and "multisampled" not in flags
        resource = self._texels(self.describe(image["element"]),
                                "D32_SFLOAT" if compared else image["format"])
        view = image["dimension"].upper() + "_ARRAY" * ("arrayed" in flags)
        return {**resource, "view": VIEW_TYPES.get(view, VIEW_TYPES["2D"]), "size": 1 << 14,
                "multisampled": "multisampled" in flags}

    def _binding(self, binding):
        index = binding["type"]
        while self.types[index]["kind"] in ("array", "sampled_image"):
            index = self.types[index]["element"]
        kind = self.types[index]["kind"]
        if kind not in ("struct", "image", "sampler"):
            raise Unsupported(f"needs a descriptor of type {binding['descriptor_type']}")
        resource = (self._block(index) if kind == "struct"
                    else self._image(self.types[index]) if kind == "image" else {})
        return {**resource, "binding": binding["binding"],
                "type": DESCRIPTOR_TYPES[binding["descriptor_type"]],
                "count": binding["count"] or RUNTIME_DESCRIPTORS,
                "result": binding["descriptor_type"].startswith("STORAGE")
                and not resource.get("multisampled")}

    def _descriptor_sets(self):
        used = {}
        for each in self.entry["descriptor_sets"]:
            for binding in (binding for binding in each["bindings"] if binding["used"]):
                made = self._binding(binding)
                other = used.setdefault((each["set"], binding["binding"]), made)
                if other.get("label") != made.get("label"):
                    other["label"] = None  # Two types alias.
                if {other["type"], made["type"]} == {DESCRIPTOR_TYPES["SAMPLER"],
                                                     DESCRIPTOR_TYPES["SAMPLED_IMAGE"]}:
                    other.update(made, type=DESCRIPTOR_TYPES["COMBINED_IMAGE_SAMPLER"])
        return [[made for (set_, _), made in used.items() if set_ == number]
                for number in range(max((set_ + 1 for set_, _ in used), default=0))]

    def _locations(self, variables):
        """Yields (location, first component, scalar or vector type) for each location."""
        for variable in variables:
            for offset, type_ in enumerate(rewrite.vectors_of(self.describe(variable["type"]))):
                yield variable["location"] + offset, variable.get("component", 0), type_

    def attributes(self):
        attributes = {}
        for location, _, type_ in self._locations(self.entry["inputs"]):
            scalar = spirv.scalar_of(type_)
            if scalar.width == 64:
                raise Unsupported("needs 64-bit attributes")
            attributes[location] = {**self._texels(scalar), "location": location,
                                    "size": VERTICES * VERTEX_STRIDE}
        return list(attributes.values())

    def _floats_of_outputs(self):
        """Maps the first feedback buffer, in which a variable's scalars follow each other."""
        floats = bytearray(rewrite.FEEDBACK_STRIDES[0])
        for variable in self.entry["outputs"]:
            start = 16 * variable["location"] + 4 * variable.get("component", 0)
            part = b"".join(_float_map(spirv.scalar_of(type_), len(spirv.members(type_)) or 1)
                            for type_ in rewrite.vectors_of(self.describe(variable["type"])))
            floats[start:start + len(part)] = part
        return bytes(floats[:rewrite.FEEDBACK_STRIDES[0]])

    def _vertex(self):
        blank = self._save(struct.pack("I", 0xDEADBEEF))
        feedback = [{"size": VERTICES * INSTANCES * len(floats), "data": blank, "result": True,
                     "label": self._save(floats)}
                    for floats in (self._floats_of_outputs(), _float_map(spirv.F32, 4))]
        return {"attributes": self.attributes(), "feedback": feedback,
                "vertices": VERTICES, "instances": INSTANCES}

    def attachments(self):
        targets = {}
        for location, first, type_ in self._locations(self.entry["outputs"]):
            target = targets.setdefault(location, {**self._texels(spirv.scalar_of(type_)),
                                                   "components": 0, "result": True})
            target["components"] |= ((1 << (len(spirv.members(type_)) or 1)) - 1) << first
        writes_depth = any(each["built_in"] == "FragDepth" for each in self.entry["built_ins"])
        return {"targets": [targets.get(at, {}) for at in range(max(targets, default=-1) + 1)],
                "depth": {**self._texels(spirv.F32, "D32_SFLOAT"), "result": writes_depth}}

    def _fragment(self):
        return {**self.attachments(), "vertices": 3, "instances": 1,
                "stages": [gpu.stage(gpu.VERTEX, self._save(self._feeder()))]}

    def _value(self, type_):
        return list(map(self._value, spirv.members(type_))) or _random_scalar(self.rng, type_)

    def _feeder(self):
        """A vertex shader whose one triangle covers the target and feeds every input."""
        module = spirv.Module()
        position = spirv.Vector(spirv.F32, 4)
        outputs = [(module.built_in("Output", position, "Position"), position,
                    [[-1, -1, 0.25, 1], [3, -1, 0.5, 1], [-1, 3, 0.75, 1]])]
        for variable in self.entry["inputs"]:
            type_ = self.describe(variable["type"])
            output = module.variable("Output", type_)
            module.decorate(output, "Location", variable["location"])
            if variable.get("component"):
                module.decorate(output, "Component", variable["component"])
            outputs.append((output, type_, [self._value(type_) for _ in range(3)]))
        vertex_index = module.built_in("Input", spirv.U32, "VertexIndex")
        main, = module.begin_function()
        module.label()
        index = module.op("Load", spirv.U32, vertex_index)
        for output, type_, values in outputs:
            table = spirv.Array(type_, 3)
            corners = module.variable("Private", table, module.constant(table, values))
            corner = module.op("AccessChain", spirv.Pointer("Private", type_), corners, index)
            module.op("Store", None, output, module.op("Load", type_, corner))
        module.op("Return", None)
        module.op("FunctionEnd", None)
        module.entry_point(main, "Vertex")
        return module.to_bytes()

    def resources(self):
        job = {"sets": self._descriptor_sets()}
        for block in self.entry["push_constants"]:
            if block["used"]:
                job["push"] = self._block(block["type"], PUSH_BYTES)
        if self.heap:
            job["heap"] = {"size": len(self.heap), "data": self._save(self.heap), "result": True,
                           "label": self._save(self.heap_floats)}
        return job

    def job(self):
        """All but the stage under test, which with_shader() adds."""
        job = {"via": "module", "stages": [], **self.resources()}
        by_stage = {"compute": lambda: {"groups": {"x": 2, "y": 2}}, "vertex": self._vertex,
                    "fragment": self._fragment}
        return {**job, **by_stage[self.entry["stage"]]()}


def with_shader(job, entry, data, path, specs=()):
    """Completes a job with the module `data`, which is saved as `path`."""
    path.write_bytes(rewrite.capture_outputs(data, entry["name"]) if entry["stage"] == "vertex"
                     else data)
    kind = {"compute": gpu.COMPUTE, "vertex": gpu.VERTEX, "fragment": gpu.FRAGMENT}[entry["stage"]]
    return {**job, "stages": [*job["stages"], gpu.stage(kind, path, entry["name"], specs)]}
