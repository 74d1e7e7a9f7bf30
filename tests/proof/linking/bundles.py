"""Pipelines as the protocol carries them, written and read with no help from the library."""
import json
import struct
from dataclasses import dataclass, field
from pathlib import Path

from tests.proof.batch import compile_batch


@dataclass
class Stage:
    code: bytes
    entry: str = ""
    specs: list = field(default_factory=list)  # Of gpu.Spec.


def _padded(data):
    return data + bytes(-len(data) % 8)


def _options(stage):
    entry = b"\4" + stage.entry.encode() + b"\0" if stage.entry else b""
    specs = b"".join(struct.pack("<BIQ", 0, spec.id, spec.bits) for spec in stage.specs)
    return struct.pack("<Q", 1) + entry + specs


def bundle(stages):
    parts = [struct.pack("<II", len(_options(stage)), len(stage.code)) + _padded(_options(stage))
             + _padded(stage.code) for stage in stages]
    return struct.pack("<4sI", b"SDPL", len(stages)) + b"".join(parts)


def outputs_of(result):
    """Each stage's output in a shaderd_linked, in the order given."""
    magic, _, size, count = struct.unpack_from("<4s3I", result)
    assert (magic, size) == (b"SDLK", len(result))
    return [result[offset:offset + length]
            for _, _, offset, length in struct.iter_unpack("<4I", result[24:24 + 16 * count])]


@dataclass
class Linked:
    """Either `failure` says why it was refused, or the other fields are set."""
    failure: str = ""
    paths: list = None
    reflection: dict = None


def link_all(pipelines, folder, *flags):
    """Links lists of Stages with the IR validator on. The modules go to `folder`/spirv."""
    for name in "in", "spirv":
        (folder / name).mkdir(parents=True)
    inputs = [folder / "in" / f"{index}.pipeline" for index in range(len(pipelines))]
    for path, stages in zip(inputs, pipelines):
        path.write_bytes(bundle(stages))
    failures = compile_batch(inputs, folder / "out", *flags)
    assert compile_batch(inputs, folder / "out", *flags, emit="reflect") == failures

    def collect(path: Path):
        if str(path) in failures:
            return Linked(failures[str(path)])
        outputs = outputs_of((folder / "out" / f"{path.stem}.spv").read_bytes())
        paths = [folder / "spirv" / f"{path.stem}.{index}.spv" for index in range(len(outputs))]
        for each, output in zip(paths, outputs):
            each.write_bytes(output)
        return Linked("", paths, json.loads((folder / "out" / f"{path.stem}.json").read_text()))
    return [collect(path) for path in inputs]


def _place(variable):
    return (variable["location"], variable["component"], "patch" in variable["flags"])


def interface_faults(reflection):
    """What keeps the stages of a linked pipeline from matching exactly, at dense locations."""
    def shape(index):
        type_ = reflection["types"][index]
        inner = [each["type"] for each in type_.get("members", [])] or (
            [type_["element"]] if "element" in type_ else [])
        return type_["kind"], type_.get("width"), type_.get("length"), list(map(shape, inner))

    entries = reflection["entry_points"]
    for producer, consumer in zip(entries, entries[1:]):
        written = {_place(each): shape(each["type"]) for each in producer["outputs"]}
        for each in consumer["inputs"]:
            if written.get(_place(each)) != shape(each["type"]):
                yield f"{consumer['stage']} input {each['name']} has no match"
        taken = {each["location"] + at for each in producer["outputs"]
                 for at in range(each["location_count"])}
        if taken != set(range(len(taken))):
            yield f"{producer['stage']} outputs take {sorted(taken)}"


def varying_count(reflection):
    """The scalars that the stages hand on."""
    def scalars(index):
        type_ = reflection["types"][index]
        if "members" in type_:
            return sum(scalars(each["type"]) for each in type_["members"])
        return type_["length"] * scalars(type_["element"]) if "element" in type_ else 1

    return sum(scalars(each["type"]) for entry in reflection["entry_points"]
               if entry["stage"] != "fragment" for each in entry["outputs"])
