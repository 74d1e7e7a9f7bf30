"""Says what a program computes by interpreting its words.

The model only follows branches. It knows nothing of constructs, and shares nothing with the
compiler or with the way that a program was made, so it can run the compiler's output as well.
"""
import struct
from array import array

from tests.proof import spirv
from tests.proof.programs import operations
from tests.proof.programs.operations import Undefined, filled

MAX_BLOCKS_RUN = 100_000
_IGNORED = {"SelectionMerge", "LoopMerge", "Line", "NoLine", "Nop", "FunctionEnd"}


def _thawed(value):
    return [_thawed(part) for part in value] if isinstance(value, tuple) else value


def _frozen(value):
    return tuple(map(_frozen, value)) if isinstance(value, (list, memoryview)) else value


def _buffer_view(words, block):
    """Every variable of the storage buffer is a view of the same words."""
    count = len(spirv.members(block.members[0].element))
    return [[words[at:at + count] for at in range(0, len(words), count)] if count else words]


class Place:
    """What a pointer points to: one slot of a list."""

    def __init__(self, slots, index=0):
        if index is None or index >= len(slots):
            raise Undefined(f"index {index} of {len(slots)}")
        self.slots, self.index = slots, index

    def member(self, index):
        return Place(self.slots[self.index], index)

    def load(self):
        return _frozen(self.slots[self.index])

    def store(self, value):
        if isinstance(value, tuple):
            for index, part in enumerate(value):
                self.member(index).store(part)
        elif value is None and isinstance(self.slots, memoryview):
            raise Undefined("an undefined value was stored to the buffer")
        else:
            self.slots[self.index] = value


class Model:
    def __init__(self, data, specs=()):
        _, self.instructions = spirv.decode(data)
        self.types = spirv.declared_types(self.instructions)
        self.type_of = {each.result: self.types.get(each.type) for each in self.instructions}
        self.globals, self.functions, self.blocks, self.variables = {}, {}, {}, []
        self.blocks_run = 0
        bits = {spec.id: spec.bits for spec in specs}
        self.overrides = {
            operands[0]: bits[operands[2]] for name, _, _, operands in self.instructions
            if name == "Decorate" and operands[1] == spirv.enum("Decoration.SpecId")
            and operands[2] in bits}
        start = next(at for at, each in enumerate(self.instructions) if each.name == "Function")
        for instruction in self.instructions[:start]:
            self._declare(*instruction)
        self._index_functions(self.instructions[start:])

    def _declare(self, name, type_id, result, operands):
        type_ = self.types.get(type_id)
        if name == "EntryPoint":
            self.entry = operands[1]
        elif name == "ExecutionMode" and operands[1] == spirv.enum("ExecutionMode.LocalSize"):
            self.invocations = operands[2]
        elif name == "TypeArray":
            self.types[result] = self.types[result]._replace(count=self.globals[operands[1]])
        elif name == "TypePointer":
            self.types[result] = self.types[result]._replace(pointee=self.types[operands[1]])
        elif name == "Variable":
            self.variables.append((type_, result, operands))
        elif type_:
            name = name.removeprefix("Spec")
            self.globals[result] = self._constant(name, type_, result, operands)

    def _constant(self, name, type_, result, operands):
        if name in ("ConstantTrue", "ConstantFalse"):
            return bool(self.overrides.get(result, name == "ConstantTrue"))
        if name == "Constant":
            bits = self.overrides.get(result, sum(w << 32 * at for at, w in enumerate(operands)))
            bits &= (1 << type_.width) - 1
            if type_.kind == "int":
                return bits
            data = bits.to_bytes(type_.width // 8, "little")
            return struct.unpack("<" + spirv.FLOAT_CODES[type_.width], data)[0]
        if name == "ConstantNull":
            return filled(type_, 0)
        if name == "ConstantOp":
            name, operands = spirv.OPCODE_NAMES[operands[0]], operands[1:]
        return self._evaluate(name, type_, operands, self.globals)

    def _index_functions(self, instructions):
        for name, type_id, result, operands in instructions:
            if name == "Function":
                parameters, labels = self.functions[result] = [], []
            elif name == "FunctionParameter":
                parameters.append(result)
            elif name == "Label":
                labels.append(result)
                phis, body = self.blocks[result] = [], []
            elif name == "Phi":
                phis.append((result, dict(zip(operands[1::2], operands[::2]))))
            elif name not in _IGNORED:
                body.append((name, self.types.get(type_id), result, operands))

    def run(self, words):
        """Returns the buffer after one workgroup. Invocations must not share words."""
        buffer = memoryview(array("I", words))
        for invocation in range(self.invocations):
            for type_, result, operands in self.variables:
                if type_.storage == spirv.enum("StorageClass.StorageBuffer"):
                    self.globals[result] = Place([_buffer_view(buffer, type_.pointee)])
                elif type_.storage == spirv.enum("StorageClass.Input"):
                    self.globals[result] = Place([invocation])
                else:
                    self.globals[result] = self._evaluate("Variable", type_, operands, self.globals)
            self._call(self.entry, [])
        return list(buffer)

    def _call(self, function, arguments):
        parameters, labels = self.functions[function]
        values = {**self.globals, **dict(zip(parameters, arguments))}
        previous, label = None, labels[0]
        while self.blocks_run < MAX_BLOCKS_RUN:
            self.blocks_run += 1
            phis, body = self.blocks[label]
            values.update([(result, values[sources[previous]]) for result, sources in phis])
            for name, type_, result, operands in body[:-1]:
                values[result] = self._evaluate(name, type_, operands, values)
            name, _, _, operands = body[-1]
            if name.startswith("Return"):
                return values[operands[0]] if operands else None
            previous, label = label, self._successor(name, operands, values)
        raise Undefined("the program does not end")

    def _successor(self, name, operands, values):
        if name == "Branch":
            return operands[0]
        if name == "Unreachable" or values[operands[0]] is None:
            raise Undefined(f"Op{name} has nowhere to go")
        selector = values[operands[0]]
        if name == "BranchConditional":
            return operands[1] if selector else operands[2]
        width = self.type_of[operands[0]].width
        step = 3 if width == 64 else 2
        for at in range(2, len(operands), step):
            literal = operands[at] | (operands[at + 1] << 32 if width == 64 else 0)
            if literal & ((1 << width) - 1) == selector:
                return operands[at + step - 1]
        return operands[1]

    def _evaluate(self, name, type_, operands, values):
        """Handles the instructions that have literals among their operands."""
        if name == "ExtInst":
            name, operands = spirv.GLSL_NAMES[operands[1]], operands[2:]
        if name in operations.PLAIN or name in operations.SIGNED:
            return operations.per_component(name, type_, self.type_of[operands[0]],
                                            [values[each] for each in operands])
        match name:
            case "Load":
                return values[operands[0]].load()
            case "Store":
                return values[operands[0]].store(values[operands[1]])
            case "Variable":
                initial = values[operands[1]] if operands[1:] else filled(type_.pointee, None)
                return Place([_thawed(initial)])
            case "CompositeExtract":
                return operations.extract(values[operands[0]], operands[1:])
            case "CompositeInsert":
                return operations.insert(values[operands[1]], values[operands[0]], operands[2:])
            case "VectorShuffle":
                both = values[operands[0]] + values[operands[1]]
                return tuple(both[index] if index < len(both) else None for index in operands[2:])
            case "Bitcast":
                return operations.bitcast(type_, self.type_of[operands[0]], values[operands[0]])
            case "FunctionCall":
                return self._call(operands[0], [values[each] for each in operands[1:]])
        return _apply(name, type_, [values[each] for each in operands])


def _apply(name, type_, arguments):
    match name, *arguments:
        case ("AccessChain" | "InBoundsAccessChain"), place, *path:
            for index in path:
                place = place.member(index)
            return place
        case "CopyMemory", target, source:
            return target.store(source.load())
        case "AtomicIAdd", place, _, _, addend:
            before = place.load()
            place.store(operations.per_component("IAdd", type_, type_, [before, addend]))
            return before
        case ("CompositeConstruct" | "ConstantComposite"), *parts:
            return operations.flattened(parts) if type_.kind == "vector" else tuple(parts)
        case "Select", condition, a, b:
            return operations.select(type_, condition, a, b)
        case "VectorExtractDynamic", vector, index:
            return Place(vector, index).load()
        case "VectorInsertDynamic", vector, part, index:
            return operations.insert(vector, part, [Place(vector, index).index])
        case ("Any" | "All"), vector:
            return None if None in vector else {"Any": any, "All": all}[name](vector)
        case "Dot", a, b:
            return operations.dot(type_, a, b)
        case "Transpose", matrix:
            return tuple(zip(*matrix))
        case "MatrixTimesVector", matrix, vector:
            return tuple(operations.dot(type_.element, row, vector) for row in zip(*matrix))
        case "VectorTimesMatrix", vector, matrix:
            return tuple(operations.dot(type_.element, vector, column) for column in matrix)
        case ("IAddCarry" | "ISubBorrow" | "UMulExtended"), a, b:
            return operations.wide_result(name, type_.members[0].width, a, b)
        case "CopyObject", value:
            return value
        case ["Undef"]:
            return filled(type_, None)
    raise NotImplementedError(f"the model lacks Op{name}")
