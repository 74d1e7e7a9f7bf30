"""Changes to a module that make its results visible, or that rule out a cause of difference."""
from tests.proof import spirv
from tests.proof.spirv import Instruction, decoration_of, enum

# The first transform feedback buffer takes 16 bytes for each location, and the second Position.
FEEDBACK_STRIDES = (32 * 16, 16)

_INEXACT = {"FAdd", "FSub", "FMul", "FDiv", "FRem", "FMod", "FNegate", "Dot", "VectorTimesScalar",
            "MatrixTimesScalar", "VectorTimesMatrix", "MatrixTimesVector", "MatrixTimesMatrix",
            "OuterProduct", "ExtInst"}


def vectors_of(type_):
    """The scalars and vectors of a type, each of which takes a location."""
    if type_.kind in ("array", "matrix", "struct"):
        return [vector for member in spirv.members(type_) for vector in vectors_of(member)]
    return [type_]


def _first(instructions, prefix):
    return next(at for at, each in enumerate(instructions) if str(each.name).startswith(prefix))


def decorate(instructions, decorations):
    at = _first(instructions, "Type")
    instructions[at:at] = decorations


def _decorations(instructions):
    """Maps (id, member or None, decoration's number) to the decoration's first operand."""
    found = {}
    for name, _, _, operands in instructions:
        if name in ("Decorate", "MemberDecorate"):
            target, member, *rest = operands if name != "Decorate" else [operands[0], None,
                                                                         *operands[1:]]
            found[target, member, rest[0]] = rest[1] if rest[1:] else True
    return found


def _feedback_places(variable, block, type_, decorations):
    """Yields (member or None, buffer, offset) for the parts of an output variable."""
    def look_up(target, member, name, default=None):
        return decorations.get((target, member, enum(f"Decoration.{name}")), default)

    location = look_up(variable, None, "Location")
    parts = ([(block, index, member) for index, member in enumerate(type_.members)]
             if look_up(block, None, "Block") else [(variable, None, type_)])
    for target, member, part in parts:
        location = look_up(target, member, "Location", location)
        if look_up(target, member, "BuiltIn") == enum("BuiltIn.Position"):
            yield member, 1, 0
        elif location is not None:
            yield member, 0, 16 * location + 4 * look_up(target, member, "Component", 0)
            location += len(vectors_of(part))


def capture_outputs(data, entry_name):
    """Sends a vertex shader's outputs to transform feedback buffers."""
    header, instructions = spirv.decode(data)
    name_words = spirv.string_words(entry_name)
    entry = next(each.operands for each in instructions if each.name == "EntryPoint"
                 and each.operands[0] == enum("ExecutionModel.Vertex")
                 and each.operands[2:2 + len(name_words)] == name_words)
    types, decorations = spirv.declared_types(instructions), _decorations(instructions)
    pointees = {each.result: each.operands[1] for each in instructions
                if each.name == "TypePointer"}
    added = []
    for name, pointer, variable, operands in instructions:
        if (name != "Variable" or operands[0] != enum("StorageClass.Output")
                or variable not in entry[2 + len(name_words):]):
            continue
        pointee = pointees[pointer]
        places = list(_feedback_places(variable, pointee, types[pointee], decorations))
        for member, _, offset in places:
            added.append(decoration_of(variable if member is None else pointee, "Offset", offset,
                                       member=member))
        for _, buffer, _ in places[:1]:
            added += [decoration_of(variable, "XfbBuffer", buffer),
                      decoration_of(variable, "XfbStride", FEEDBACK_STRIDES[buffer])]
    decorate(instructions, added)
    after_entries = max(at for at, each in enumerate(instructions) if each.name == "EntryPoint") + 1
    instructions.insert(after_entries,
                        Instruction("ExecutionMode", 0, 0, [entry[1], enum("ExecutionMode.Xfb")]))
    instructions.insert(0, Instruction("Capability", 0, 0, [enum("Capability.TransformFeedback")]))
    return spirv.encode(header, instructions)


def forbid_contraction(data):
    """Keeps the driver from fusing and reordering arithmetic on floats."""
    header, instructions = spirv.decode(data)
    decorate(instructions, [decoration_of(each.result, "NoContraction")
                            for each in instructions if each.name in _INEXACT])
    return spirv.encode(header, instructions)


def _holds_data(type_):
    return type_ is not None and type_.kind not in ("pointer", "void") and all(
        map(_holds_data, spirv.members(type_)[:1] if type_.kind == "array"
            else spirv.members(type_)))


def define_everything(data):
    """Makes zero of OpUndef and of the variables that have no initializer."""
    header, instructions = spirv.decode(data)
    types = spirv.declared_types(instructions)
    pointees = {each.result: each.operands[1] for each in instructions
                if each.name == "TypePointer"}
    storages = [[enum(f"StorageClass.{name}")] for name in ("Function", "Private", "Output")]
    zeros = {type_: header[3] + at for at, type_ in enumerate(types) if _holds_data(types[type_])}
    header[3] += len(types)
    result, in_functions = [], False
    for each in instructions:
        in_functions |= each.name == "Function"
        if each.name == "Undef" and each.type in zeros:
            each = (each._replace(name="CopyObject", operands=[zeros[each.type]]) if in_functions
                    else each._replace(name="ConstantNull"))
        elif each.name == "Variable" and each.operands in storages and pointees[each.type] in zeros:
            each.operands.append(zeros[pointees[each.type]])
        result.append(each)
        if each.result in zeros:
            result.append(Instruction("ConstantNull", each.result, zeros[each.result], []))
    return spirv.encode(header, result)
