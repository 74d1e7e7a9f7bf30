"""Running shaders on lavapipe, by way of tests/gpu.

A job is a dict:

    stages      [{stage, path, entry, specs: [{id, size, bits}]}], in pipeline order
    via         "module", "inline" (through pNext) or "object" (a shader object; compute only)
    sets        for each descriptor set, [{binding, type, count, **resource}]
    push        a buffer
    heap        a buffer for shaders to reach by address; see HEAP_TAG in tests/gpu/gpu.h
    groups      {x, y} for a dispatch. A draw has these instead:
    vertices, instances, attributes [{location, format, **buffer}],
    targets [{components, **image}], depth (an image), feedback [buffers]

A buffer is {size, data} and an image {format, view, multisampled, data}, where `data` names a file
that is repeated to fill it. The resources with `result` set make up the job's output, in which
the `label` of each tells them apart.
"""
import json
import struct
import tempfile
from dataclasses import dataclass
from pathlib import Path

from tests.support import program, run, vulkan_environment

VERTEX, FRAGMENT, COMPUTE = 0x1, 0x10, 0x20
STORAGE_BUFFER = 7
HEAP_TAG = 0x7FF9ADD2

# The same work in the same order on every run, and none spent on making shaders fast.
QUICK_AND_REPEATABLE = {"LP_NUM_THREADS": "0", "GALLIVM_PERF": "nopt"}


@dataclass(frozen=True)
class Spec:
    """A value for a specialization constant."""
    id: int
    bits: int
    size: int = 4


@dataclass
class Outcome:
    """Either `failure` says why the job did not finish, or the other fields are set."""
    failure: str = ""
    output: bytes = b""
    parts: tuple = ()  # The (label, size in bytes) of each resource in `output`.
    nanoseconds: int = 0
    wrote: bool = False  # Whether the output differs from what the job started with.

    @property
    def words(self):
        return list(struct.unpack(f"{len(self.output) // 4}I", self.output))


def spec_flags(specs):
    """The compile options that set the same values."""
    return [word for spec in specs for word in ("--spec", f"{spec.id}={spec.bits:#x}")]


def stage(kind, path, entry="main", specs=()):
    values = [{"id": spec.id, "size": spec.size, "bits": hex(spec.bits)} for spec in specs]
    return {"stage": kind, "path": str(path), "entry": entry, "specs": values}


def save_words(path, words):
    path.write_bytes(struct.pack(f"{len(words)}I", *words))
    return path


def buffer_job(module, data, specs=(), via="module"):
    """One workgroup on one storage buffer, which starts as the file `data`."""
    binding = {"binding": 0, "type": STORAGE_BUFFER, "count": 1, "result": True,
               "data": str(data), "size": data.stat().st_size}
    return {"stages": [stage(COMPUTE, module, specs=specs)], "via": via, "sets": [[binding]],
            "groups": {"x": 1, "y": 1}}


def run_jobs(jobs, robust=False, limit_s=60, current=False, env=QUICK_AND_REPEATABLE, launcher=()):
    """Returns an Outcome for each job. `launcher` is a command to run the runner under."""
    with tempfile.TemporaryDirectory(prefix="shaderd-jobs-") as name:
        folder = Path(name)
        listed = [{**job, "output": f"{name}/{index}"} for index, job in enumerate(jobs)]
        (folder / "jobs.json").write_text(json.dumps(listed))
        done = run(*launcher, program("tests/gpu/run_shaders"), *(["-r"] if robust else []),
                   "-t", limit_s, folder / "jobs.json",
                   env={**vulkan_environment(current), **env}, timeout=None)
        outcomes = {}
        for line in done.stdout.splitlines():
            index, status, detail = line.split("\t")
            outcomes[int(index)] = Outcome(failure=detail) if status == "failed" else Outcome(
                output=(folder / index).read_bytes(),
                parts=json.loads((folder / f"{index}.json").read_text()),
                nanoseconds=int(detail), wrote=status == "wrote")
        return [outcomes[index] for index in range(len(listed))]
