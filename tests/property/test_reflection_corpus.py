"""Reflection, `--entry` and `--strip` over a corpus of real modules.

Every fact that spirv-cross reports must be in ours, unless one of the rules below explains the
difference. docs/reflection.md gives the specification's reason for each.
"""
import json
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.proof.batch import compile_batch, complaints
from tests.proof.spirv import decode, encode
from tests.support import corpus, find_tool, run

DESCRIPTOR_TYPES = {
    "ubos": {"UNIFORM_BUFFER"},
    "ssbos": {"STORAGE_BUFFER"},
    "textures": {"COMBINED_IMAGE_SAMPLER", "UNIFORM_TEXEL_BUFFER"},
    "separate_images": {"SAMPLED_IMAGE", "UNIFORM_TEXEL_BUFFER"},
    "separate_samplers": {"SAMPLER"},
    "images": {"STORAGE_IMAGE", "STORAGE_TEXEL_BUFFER"},
    "subpass_inputs": {"INPUT_ATTACHMENT"},
    "acceleration_structures": {"ACCELERATION_STRUCTURE_KHR", "ACCELERATION_STRUCTURE_NV"},
}
NUMBERS = {  # The GLSL name of a scalar, and the prefix of its vectors and matrices.
    "float32": ("float", ""), "float64": ("double", "d"), "float16": ("float16_t", "f16"),
    "int32": ("int", "i"), "uint32": ("uint", "u"), "bool": ("bool", "b"),
    **{f"{sign}int{width}": (f"{sign}int{width}_t", f"{sign or 'i'}{width}")
       for sign in ("", "u") for width in (8, 16, 64)}}
DIMENSIONS = {"SubpassData": "", "Rect": "2DRect"}


def glsl_number(type_name):
    scalar, *shape = type_name.split("x")
    name, prefix = NUMBERS[scalar]
    if len(shape) == 2:
        return f"{prefix}mat{shape[0]}" + ("" if shape[0] == shape[1] else f"x{shape[1]}")
    return f"{prefix}vec{shape[0]}" if shape else name


class Comparison:
    """One entry point of ours beside what spirv-cross says of it."""

    def __init__(self, ours, entry, theirs):
        self.ours, self.entry, self.theirs = ours, entry, theirs
        self.types = ours["types"]
        self.compared_structs = set()
        self.tally, self.unexplained = Counter(), []

    def expect(self, what, ours, theirs, unless=None):
        """`unless` names the rule that allows a difference here, if there is one."""
        if ours == theirs:
            self.tally["agree"] += 1
        elif unless:
            self.tally[unless] += 1
        else:
            self.unexplained.append(f"{what}: ours {ours!r}, theirs {theirs!r}")

    def arrays(self, index, theirs, outer=0):
        """Compares array lengths, all but `outer` of theirs. Returns the type inside the arrays."""
        ours = []
        while self.types[index]["kind"] == "array":
            ours.insert(0, self.types[index])
            index = self.types[index]["element"]
        lengths = theirs.get("array", [])
        self.expect("dimensions", len(ours), len(lengths) - outer)
        for array, length, literal in zip(ours, lengths, theirs.get("array_size_is_literal", [])):
            self.expect("length", array["length"], length,
                        None if literal else "length by specialization")
        return index

    def has_specialized_length(self, index):
        each = self.types[index]
        if each["kind"] == "array":
            source = each.get("length_from", {}).get("source")
            return source in ("specializable", "derived") or self.has_specialized_length(
                each["element"])
        return any(self.has_specialized_length(part["type"]) for part in each.get("members", []))

    def value_type(self, index, theirs, outer=0):
        index = self.arrays(index, theirs, outer)
        ours = self.types[index]
        if ours["kind"] == "pointer":
            if "array" in theirs:  # They give the pointer of such an array an entry of its own.
                theirs = self.theirs["types"][theirs["type"]]
            self.expect("pointer", True, theirs.get("physical_pointer"))
            if "element" in ours and self.types[ours["element"]]["kind"] == "struct":
                self.struct(ours["element"], theirs["type"])
        elif ours["kind"] == "struct":
            self.struct(index, theirs["type"])
        else:
            self.expect("type", glsl_number(self.number_name(index)), theirs["type"])

    def number_name(self, index):
        each = self.types[index]
        if "element" in each:
            scalar, *shape = self.number_name(each["element"]).split("x")
            return "x".join([scalar, str(each["length"]), *shape])
        unsigned = each["kind"] == "int" and "signed" not in each["flags"]
        return f"{'u' * unsigned}{each['kind']}{each.get('width', '')}"

    def struct(self, index, their_key):
        if (index, their_key) in self.compared_structs:
            return
        self.compared_structs.add((index, their_key))
        members, their_members = self.types[index]["members"], self.their_members(their_key)
        self.expect("members", len(members), len(their_members))
        for number, (ours, theirs) in enumerate(zip(members, their_members)):
            self.expect("name", ours["name"] or f"_m{number}", theirs["name"])
            for key in ("offset", "matrix_stride"):
                self.expect(key, ours.get(key), theirs.get(key))
            self.expect("majorness", "row_major" in ours["flags"], theirs.get("row_major", False))
            if self.types[ours["type"]]["kind"] == "array":
                self.expect("stride", self.types[ours["type"]].get("stride"),
                            theirs.get("array_stride"))
            self.value_type(ours["type"], theirs)

    def their_members(self, key):
        return self.theirs.get("types", {}).get(key, {}).get("members", [])

    def image(self, ours, theirs):
        image = self.types[ours["type"]]
        image = self.types[image["element"]] if image["kind"] == "sampled_image" else image
        if image["kind"] == "image":
            shape = (DIMENSIONS.get(image["dimension"], image["dimension"])
                     + "MS" * ("multisampled" in image["flags"])
                     + "Array" * ("arrayed" in image["flags"]))
            self.expect(f"{shape} of {theirs['type']}", True,
                        theirs["type"].removesuffix("Shadow").endswith(shape))
            self.expect("format", image["format"] != "UNDEFINED" and "storage" in image["flags"],
                        "format" in theirs)

    def binding(self, ours, theirs):
        self.arrays(ours.get("variable_type", ours["type"]), theirs)
        self.expect("attachment", ours.get("input_attachment_index"),
                    theirs.get("input_attachment_index"))
        if "size" not in ours:
            self.image(ours, theirs)
            return
        self.struct(ours["type"], theirs["type"])
        self.expect("size", ours["size"], theirs["block_size"],
                    "length by specialization" * self.has_specialized_length(ours["type"]))
        if ours["descriptor_type"] == "STORAGE_BUFFER":
            for flag, key in [("non_writable", "readonly"), ("non_readable", "writeonly"),
                              ("coherent", "coherent"), ("restrict", "restrict")]:
                self.expect(key, flag in ours["flags"], theirs.get(key, False))

    def best_match(self, candidates, compare):
        """Of aliases, compares and returns the one that differs least."""
        def differences(candidate):
            trial = Comparison(self.ours, self.entry, self.theirs)
            compare(trial, candidate)
            return len(trial.unexplained)
        best = min(candidates, key=differences) if len(candidates) > 1 else candidates[0]
        compare(self, best)
        return best

    def bindings(self):
        def listed(entry):
            return [(each["set"], binding) for each in entry["descriptor_sets"]
                    for binding in each["bindings"]]

        def fits(number, ours, kind, theirs):
            return ((number, ours["binding"]) == (theirs.get("set", 0), theirs.get("binding"))
                    and ours["descriptor_type"] in DESCRIPTOR_TYPES[kind])

        left = [(kind, each) for kind in DESCRIPTOR_TYPES for each in self.theirs.get(kind, [])]
        for number, ours in listed(self.entry):
            fitting = [pair for pair in left if fits(number, ours, *pair)]
            if fitting:
                left.remove(self.best_match(fitting, lambda c, pair: c.binding(ours, pair[1])))
            else:
                self.expect("binding", ours, None, "unused and unlisted" * (not ours["used"]))
        for pair in left:
            elsewhere = any(fits(*ours, *pair) for entry in self.ours["entry_points"]
                            if entry is not self.entry for ours in listed(entry))
            self.expect("binding", None, pair, "resource of another entry point" * elsewhere)

    def push_constants(self):
        blocks = self.entry["push_constants"]
        theirs = self.theirs.get("push_constants", [])
        used = [block for block in blocks if block["used"]]
        self.expect("push constants", len(blocks), len(theirs),
                    "unused and unlisted" * (len(used) == len(theirs))
                    or "resource of another entry point" * (len(self.ours["entry_points"]) > 1))
        for block in used:
            self.best_match(theirs, lambda c, each: c.struct(block["type"], each["type"]))

    def their_variables(self, kind):
        """Their variables with blocks taken apart, and the arrays around each."""
        for variable in self.theirs.get(kind, []):
            whole = [each for each in self.entry[kind]
                     if each["location"] == variable.get("location") and "parent" not in each
                     and each["type_name"] == "array"]
            if not self.their_members(variable["type"]) or whole:
                yield variable, False
                continue
            for number, member in enumerate(self.their_members(variable["type"])):
                first = variable.get("location") if number == 0 else None
                yield {"location": first, **member}, True

    def variables(self, kind):
        left = list(self.entry[kind])
        for theirs, is_member in self.their_variables(kind):
            location = theirs.get("location")
            fitting = [ours for ours in left if location in (None, ours["location"])]
            if not fitting:
                self.expect(kind, None, theirs)
                continue

            def compare(comparison, ours):
                comparison.value_type(ours["type"], theirs,
                                      outer=not is_member and "arrayed" in ours["flags"])
                comparison.expect("name", ours["name"] or theirs["name"], theirs["name"])
                comparison.expect("index", ours["index"], theirs.get("index", 0))
            left.remove(self.best_match(fitting, compare))
        self.expect(kind, left, [])

    def workgroup_size(self):
        theirs = next((each for each in self.theirs["entryPoints"]
                       if each["name"] == self.entry["name"] and "workgroup_size" in each), {})
        if self.entry["stage"] == "compute":
            self.expect("has a workgroup size", True, bool(theirs))
        by_id = any(each["mode"] == "LocalSizeId" for each in self.entry["execution_modes"])
        sources = self.entry.get("workgroup_size_from", [None] * 3)
        for ours, source, size, is_id in zip(self.entry["workgroup_size"], sources,
                                             theirs.get("workgroup_size", []),
                                             theirs.get("workgroup_size_is_spec_constant_id", [])):
            self.expect("workgroup size", (source or {}).get("constant_id") if is_id else ours,
                        size, "LocalSizeId" * (by_id and size == 0))

    def constants(self):
        ours = {each["id"]: each for each in self.ours["specialization_constants"]}
        theirs = {each["id"]: each for each in self.theirs.get("specialization_constants", [])}
        self.expect("constants", sorted(ours), sorted(theirs))
        for number in ours.keys() & theirs.keys():
            self.expect("name", ours[number]["name"], theirs[number]["name"])
            self.expect("type", glsl_number(ours[number]["type_name"]), theirs[number]["type"])
            if "default_value" in theirs[number]:
                self.expect("default", pytest.approx(ours[number]["default"], rel=1e-6),
                            theirs[number]["default_value"])

    def run(self):
        self.bindings()
        self.push_constants()
        self.variables("inputs")
        self.variables("outputs")
        self.workgroup_size()
        self.constants()
        return self


def with_entry_point_first(module, number):
    """spirv-cross reflects a module's first entry point, whatever --entry says."""
    header, instructions = decode(module.read_bytes())
    places = [at for at, each in enumerate(instructions) if each.name == "EntryPoint"]
    instructions.insert(places[0], instructions.pop(places[number]))
    return encode(header, instructions)


def ask_spirv_cross(tool, module, number):
    done = run(tool, "-", "--reflect", input=with_entry_point_first(module, number), text=False,
               status=None)
    if done.returncode == 0:
        return json.loads(done.stdout)
    # It refuses opcodes newer than the installed headers, which have a number for a name, and can
    # crash on pointers that lead in a circle.
    names = {each.name for each in decode(module.read_bytes())[1]}
    assert ("TypeForwardPointer" in names if done.returncode < 0
            else any(isinstance(name, int) for name in names)), (module, done.stderr)
    return None


def numbered_links(modules, folder):
    """The modules under names that cannot clash in one output folder."""
    folder.mkdir()
    links = [folder / f"{number}.spv" for number in range(len(modules))]
    for link, module in zip(links, modules):
        link.symlink_to(module)
    return links


def reflect_all(modules, folder):
    links = numbered_links(modules, folder / "in")
    assert compile_batch([folder / "in"], folder / "json", emit="reflect") == {}
    return [json.loads((folder / "json" / f"{link.stem}.json").read_text()) for link in links]


@pytest.mark.plain_build
def test_reflection_agrees_with_spirv_cross(tmp_path):
    tool, modules = find_tool("spirv-cross"), corpus()
    reflections = reflect_all(modules, tmp_path)

    def compare(number):
        ours = reflections[number]
        answers = [(entry, ask_spirv_cross(tool, modules[number], index))
                   for index, entry in enumerate(ours["entry_points"])]
        return [theirs and Comparison(ours, entry, theirs).run() for entry, theirs in answers]

    tally, unexplained = Counter(), []
    with ThreadPoolExecutor(2) as pool:
        for module, comparisons in zip(modules, pool.map(compare, range(len(modules)))):
            for each in comparisons:
                tally["entry points compared" if each else "no answer from spirv-cross"] += 1
                if each:
                    tally += each.tally
                    unexplained += [f"{module}: {line[:300]}" for line in each.unexplained]
    print(dict(tally))
    assert not unexplained, f"{len(unexplained)} differences:\n" + "\n".join(unexplained[:200])
    assert tally["entry points compared"]


@pytest.mark.plain_build
def test_stripped_modules_are_valid(tmp_path):
    numbered_links(corpus(), tmp_path / "in")
    assert compile_batch([tmp_path / "in"], tmp_path / "out", "--strip") == {}
    assert complaints(tmp_path / "out") == {}


def used_bindings(entry):
    return sorted((each["set"], binding["binding"], binding["name"], binding["read"],
                   binding["written"])
                  for each in entry["descriptor_sets"] for binding in each["bindings"]
                  if binding["used"])


@pytest.mark.plain_build
def test_each_entry_point_is_valid_alone_and_uses_the_same(tmp_path):
    by_name = {}
    for number, reflection in enumerate(reflect_all(corpus(), tmp_path)):
        for entry in reflection["entry_points"]:
            by_name.setdefault(f"{entry['name']}:{entry['stage']}", {})[number] = entry
    for index, (name, entries) in enumerate(by_name.items()):
        inputs = [tmp_path / "in" / f"{number}.spv" for number in entries]
        out = tmp_path / "out" / str(index)
        for emit in ("spirv", "reflect"):
            assert compile_batch(inputs, out, "--entry", name, emit=emit) == {}
        for number, entry in entries.items():
            (alone,) = json.loads((out / f"{number}.json").read_text())["entry_points"]
            assert used_bindings(alone) == used_bindings(entry)
    assert complaints(tmp_path / "out") == {}
