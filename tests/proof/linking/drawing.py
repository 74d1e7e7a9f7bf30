"""Draws with a pipeline before and after linking, and compares the images."""
import json
import math
from itertools import accumulate

from tests.proof import gpu, spirv
from tests.proof.batch import compile_batch
from tests.proof.differential import rewrite
from tests.proof.differential.inputs import FORMATS, Inputs, Unsupported
from tests.proof.spirv import Instruction, enum

SAME = "same"
CLOSE = "same but for the last bits of floats"
DIFFERENT = "DIFFERENT"
COMPARED = (SAME, CLOSE, DIFFERENT)

# The rasterizer does not give a constant back exactly, and a shader may amplify that.
TOLERANCE = 1e-4
FLOAT_FORMATS = (FORMATS["R32G32B32A32_SFLOAT"], FORMATS["D32_SFLOAT"])
LIMIT_S = 10
STAGE_BITS = {"vertex": 1, "tess-control": 2, "tess-evaluation": 4, "geometry": 8, "fragment": 16,
              "task": 64, "mesh": 128}


def cover_target(data):
    """Has a vertex shader end by moving each triangle over the whole target, since seeded matrices
    seldom leave one in view."""
    header, instructions = spirv.decode(data)
    built_ins = {each.operands[-1]: each for each in instructions
                 if each.name in ("Decorate", "MemberDecorate") and len(each.operands) > 2
                 and each.operands[-2] == enum("Decoration.BuiltIn")}
    entries = [each for each in instructions if each.name == "EntryPoint"]
    position = built_ins.get(enum("BuiltIn.Position"))
    if [each.operands[0] for each in entries] != [enum("ExecutionModel.Vertex")] or not position:
        return data

    declarations = []

    def declare(name, type_, *operands, into=declarations):
        known = [each.result for each in instructions + declarations if name.startswith("Type")
                 and (each.name, each.operands) == (name, list(operands))]
        if not known:
            into.append(Instruction(name, type_, header[3], list(operands)))
            header[3] += 1
        return known[0] if known else header[3] - 1

    real, whole = declare("TypeFloat", 0, 32), declare("TypeInt", 0, 32, 1)
    vector, three = declare("TypeVector", 0, real, 4), declare("Constant", whole, 3)
    table = declare("TypeArray", 0, vector, three)
    corners = [declare("ConstantComposite", vector, *(
        declare("Constant", real, spirv.literal_bits(spirv.F32, value)) for value in corner))
        for corner in ([-1, -1, 0.25, 1], [6, -2, 1, 2], [-1, 3, 0.75, 1])]
    private, output, input_ = (enum(f"StorageClass.{name}")
                               for name in ("Private", "Output", "Input"))
    corners = declare("Variable", declare("TypePointer", 0, private, table), private,
                      declare("ConstantComposite", table, *corners))
    entries[0].operands.extend([corners] * (header[1] >= 0x10400))

    pointees = {each.result: each.operands[1] for each in instructions
                if each.name == "TypePointer"}
    variables = {each.result: pointees.get(each.type) for each in instructions
                 if each.name == "Variable"}
    if enum("BuiltIn.VertexIndex") in built_ins:
        index = built_ins[enum("BuiltIn.VertexIndex")].operands[0]
    else:
        index = declare("Variable", declare("TypePointer", 0, input_, whole), input_)
        rewrite.decorate(instructions,
                         [spirv.decoration_of(index, "BuiltIn", enum("BuiltIn.VertexIndex"))])
    entries[0].operands.extend([index] * (index not in entries[0].operands[2:]))
    target = position.operands[:1]
    if position.name == "MemberDecorate":
        target = [next(each for each, type_ in variables.items() if type_ == target[0]),
                  declare("Constant", whole, position.operands[1])]

    def ending():
        code = []
        vertex = declare("Load", variables.get(index, whole), index, into=code)
        corner = declare("AccessChain", declare("TypePointer", 0, private, vector), corners,
                         declare("SMod", whole, vertex, three, into=code), into=code)
        value = declare("Load", vector, corner, into=code)
        place = declare("AccessChain", declare("TypePointer", 0, output, vector), *target,
                        into=code)
        return [*code, Instruction("Store", 0, 0, [place, value])]

    first = next(at for at, each in enumerate(instructions) if each.name == "Function")
    functions, function = [], 0
    for each in instructions[first:]:
        function = each.result if each.name == "Function" else function
        if each.name == "Return" and function == entries[0].operands[1]:
            functions += ending()
        functions.append(each)
    return spirv.encode(header, instructions[:first] + declarations + functions)


def reflect_all(modules, folder):
    """The reflection of each module, which is given as bytes."""
    folder.mkdir()
    paths = [folder / f"{index}.spv" for index in range(len(modules))]
    for path, module in zip(paths, modules):
        path.write_bytes(module)
    assert not compile_batch(paths, folder, emit="reflect")
    return [json.loads(path.with_suffix(".json").read_text()) for path in paths]


def _job(reflections, folder, seed):
    """All but the stages. Each stage's own reflection gives its part of the inputs."""
    job = {"via": "module", "vertices": 6, "instances": 1, "attributes": [], "sets": []}
    for reflection in reflections:
        entry, = reflection["entry_points"]
        inputs = Inputs(reflection, entry, folder, seed)
        own = inputs.resources()
        if "heap" in own and "heap" in job:
            raise Unsupported("needs a heap for each stage")
        for number, bindings in enumerate(own.pop("sets")):
            job["sets"] += [[] for _ in range(len(job["sets"]), number + 1)]
            merged = {each["binding"]: each for each in sorted(
                job["sets"][number] + bindings, key=lambda each: each.get("size", 0))}
            job["sets"][number] = [{**each, "result": False} for each in merged.values()]
        job.update(own, **({"heap": {**own["heap"], "result": False}} if "heap" in own else {}))
        if entry["stage"] == "vertex":
            job["attributes"] = inputs.attributes()
        if entry["stage"] == "fragment":
            job.update(inputs.attachments())
    return job


def _is_close(job, before, after):
    """Only a target of floats has tolerance. The output holds the last target first."""
    floats = [target["format"] in FLOAT_FORMATS
              for target in [*job["targets"], job["depth"]][::-1] if target.get("result")]
    sizes = [16 * 16 * (4 if target is job["depth"] else 16)
             for target in [*job["targets"], job["depth"]][::-1] if target.get("result")]
    assert sum(sizes) == len(before) == len(after)
    for is_float, size, end in zip(floats, sizes, accumulate(sizes)):
        left, right = before[end - size:end], after[end - size:end]
        if left != right and not (is_float and all(
                math.isclose(a, b, rel_tol=TOLERANCE, abs_tol=TOLERANCE / 10)
                or (math.isnan(a) and math.isnan(b))
                for a, b in zip(memoryview(left).cast("f"), memoryview(right).cast("f")))):
            return False
    return True


def jobs_for(pipelines, folder, seed=0):
    """For each list of Stages, of one entry point each, a job with the original modules; or a str
    that says why there can be none."""
    reflections = enumerate(reflect_all([stage.code for stages in pipelines for stage in stages],
                                        folder / "original"))
    for index, stages in enumerate(pipelines):
        numbers, own = zip(*(next(reflections) for _ in stages))
        entries = [each["entry_points"][0] for each in own]
        try:
            yield {**_job(own, folder, f"{seed} {index}"), "stages": [
                gpu.stage(STAGE_BITS[entry["stage"]], folder / "original" / f"{number}.spv",
                          entry["name"], stage.specs)
                for entry, number, stage in zip(entries, numbers, stages)]}
        except Unsupported as reason:
            yield f"not run: {reason}"


def with_stages(job, paths):
    return {**job, "stages": [{**stage, "path": str(path)}
                              for stage, path in zip(job["stages"], paths)]}


def _verdict(job, before, after):
    if before.failure:
        return f"not compared: the driver fails on the original ({before.failure})"
    if after.failure:
        return DIFFERENT
    if before.output == after.output:
        return SAME if before.wrote else "not compared: it draws nothing"
    return CLOSE if _is_close(job, before.output, after.output) else DIFFERENT


def compare(pipelines, linked, folder):
    """Returns a verdict for each pipeline and what it linked to."""
    jobs = list(jobs_for(pipelines, folder))
    outcomes = iter(gpu.run_jobs([each for job, result in zip(jobs, linked) if isinstance(job, dict)
                                  for each in (job, with_stages(job, result.paths))],
                                 robust=True, limit_s=LIMIT_S, current=True))
    return [job if isinstance(job, str) else _verdict(job, next(outcomes), next(outcomes))
            for job in jobs]
