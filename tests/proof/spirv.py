"""Reading and writing SPIR-V words, with no help from the compiler under test."""
import json
import struct
from collections import namedtuple
from pathlib import Path

MAGIC = 0x07230203
_HEADERS = Path("/usr/include/spirv/unified1")
_CORE = json.loads((_HEADERS / "spirv.core.grammar.json").read_text())
_GLSL = json.loads((_HEADERS / "extinst.glsl.std.450.grammar.json").read_text())

OPCODES = {entry["opname"][2:]: entry["opcode"] for entry in _CORE["instructions"]}
OPCODE_NAMES = {number: name for name, number in reversed(OPCODES.items())}
GLSL_OPCODES = {entry["opname"]: entry["opcode"] for entry in _GLSL["instructions"]}
GLSL_NAMES = {number: name for name, number in GLSL_OPCODES.items()}
_LEADING_KINDS = {entry["opcode"]: [operand["kind"] for operand in entry.get("operands", [])[:2]]
                  for entry in _CORE["instructions"]}
_ENUMERANTS = {f"{kind['kind']}.{entry['enumerant']}": int(str(entry["value"]), 0)
               for kind in _CORE["operand_kinds"] for entry in kind.get("enumerants", [])}

# `type` and `result` are 0 where there is none. An opcode newer than the headers has a number for
# a name, and all its words among the operands.
Instruction = namedtuple("Instruction", "name type result operands")

Bool = namedtuple("Bool", "kind", defaults=["bool"])
Void = namedtuple("Void", "kind", defaults=["void"])
Int = namedtuple("Int", "width signed kind", defaults=[False, "int"])
Float = namedtuple("Float", "width kind", defaults=["float"])
Vector = namedtuple("Vector", "element count kind", defaults=["vector"])
Matrix = namedtuple("Matrix", "element count kind", defaults=["matrix"])
Array = namedtuple("Array", "element count kind", defaults=["array"])
Struct = namedtuple("Struct", "members kind", defaults=["struct"])
Pointer = namedtuple("Pointer", "storage pointee kind", defaults=["pointer"])
Signature = namedtuple("Signature", "result parameters kind", defaults=["function"])

BOOL, VOID, U32, I32, F32 = Bool(), Void(), Int(32), Int(32, True), Float(32)
FLOAT_CODES = {16: "e", 32: "f", 64: "d"}


def enum(name):
    """The number of an enumerant, such as "Decoration.Offset"."""
    return _ENUMERANTS[name]


def members(type_):
    """The types that a composite is made of; none for a scalar."""
    if type_.kind == "struct":
        return type_.members
    return (type_.element,) * type_.count if type_.kind in ("vector", "matrix", "array") else ()


def scalar_of(type_):
    return type_.element if type_.kind == "vector" else type_


def shaped_like(type_, scalar):
    return Vector(scalar, type_.count) if type_.kind == "vector" else scalar


def string_words(text):
    data = text.encode() + b"\0"
    return list(struct.unpack(f"<{(len(data) + 3) // 4}I", data + b"\0" * (-len(data) % 4)))


def literal_bits(type_, value):
    if type_.kind == "float":
        return int.from_bytes(struct.pack("<" + FLOAT_CODES[type_.width], value), "little")
    return value & ((1 << type_.width) - 1)


def literal_words(type_, value):
    bits = literal_bits(type_, value)
    if type_.kind == "int" and type_.signed and type_.width < 32 and bits >> (type_.width - 1):
        bits |= (1 << 32) - (1 << type_.width)
    return [bits & 0xFFFFFFFF, bits >> 32] if type_.width == 64 else [bits]


def decode(data):
    """Returns the five words of the header, and the Instructions."""
    words = struct.unpack(f"<{len(data) // 4}I", data)
    instructions, at = [], 5
    while at < len(words) and words[at]:
        opcode, rest = words[at] & 0xFFFF, list(words[at + 1:at + (words[at] >> 16)])
        kinds = _LEADING_KINDS.get(opcode, [])
        type_ = rest.pop(0) if "IdResultType" in kinds else 0
        result = rest.pop(0) if "IdResult" in kinds else 0
        instructions.append(Instruction(OPCODE_NAMES.get(opcode, opcode), type_, result, rest))
        at += words[at] >> 16
    return list(words[:5]), instructions


def encode(header, instructions):
    words = list(header)
    for name, type_, result, operands in instructions:
        body = [word for word in (type_, result) if word] + list(operands)
        words += [(len(body) + 1) << 16 | OPCODES.get(name, name), *body]
    return struct.pack(f"<{len(words)}I", *words)


def declared_types(instructions):
    """Maps the ids of the types that can be described here to their descriptions. An array whose
    length is computed counts as empty, and a pointer's storage class is a number."""
    types, constants = {}, {}
    makers = {
        "TypeVoid": lambda: VOID,
        "TypeBool": lambda: BOOL,
        "TypeInt": lambda width, signed: Int(width, bool(signed)),
        "TypeFloat": lambda width, *_: Float(width),
        "TypeVector": lambda element, count: Vector(types.get(element), count),
        "TypeMatrix": lambda column, count: Matrix(types.get(column), count),
        "TypeArray": lambda element, length: Array(types.get(element), constants.get(length, 0)),
        "TypeRuntimeArray": lambda element: Array(types.get(element), 0),
        "TypeStruct": lambda *parts: Struct(tuple(map(types.get, parts))),
        "TypePointer": lambda storage, pointee: Pointer(storage, types.get(pointee)),
    }
    for name, _, result, operands in instructions:
        if name in ("Constant", "SpecConstant"):
            constants[result] = operands[0]
        elif name in makers:
            types[result] = makers[name](*operands)
    return types


class Module:
    """Builds a module, interning its types and constants. A type is given by its description, or
    by its id where it has none."""

    def __init__(self, version=(1, 3)):
        self.version = version
        self.capabilities = {"Shader"}
        self.bound = 1
        self.glsl = self.new_id()
        self.entry_points, self.modes, self.names, self.decorations = [], [], [], []
        self.declarations, self.code, self.interface = [], [], []
        self._interned = {}

    def new_id(self):
        self.bound += 1
        return self.bound - 1

    def emit(self, into, name, type_, *operands):
        """Appends an instruction to the list `into`, and returns its result's id, if any."""
        type_id = self.type(type_) if type_ else 0
        result = self.new_id() if "IdResult" in _LEADING_KINDS[OPCODES[name]] else 0
        into.append(Instruction(name, type_id, result, list(operands)))
        return result

    def declare(self, name, type_, *operands):
        return self.emit(self.declarations, name, type_, *operands)

    def intern(self, name, type_, *operands):
        key = (name, type_, operands)
        if key not in self._interned:
            self._interned[key] = self.declare(name, type_, *operands)
        return self._interned[key]

    def type(self, type_):
        if isinstance(type_, int):
            return type_
        if type_ not in self._interned:
            name, *operands = self._describe(type_)
            self._interned[type_] = self.declare(name, None, *operands)
        return self._interned[type_]

    def _describe(self, type_):
        if type_.kind in ("int", "float") and type_.width != 32:
            self.capabilities.add(f"{type_.kind.title()}{type_.width}")
        match type_:
            case Int(width, signed):
                return "TypeInt", width, int(signed)
            case Float(width):
                return "TypeFloat", width
            case Vector(element, count) | Matrix(element, count):
                return f"Type{type_.kind.title()}", self.type(element), count
            case Array(element, count):
                return "TypeArray", self.type(element), self.constant(U32, count)
            case Struct(parts):
                return "TypeStruct", *map(self.type, parts)
            case Pointer(storage, pointee):
                return "TypePointer", enum(f"StorageClass.{storage}"), self.type(pointee)
            case Signature(result, parameters):
                return "TypeFunction", self.type(result), *map(self.type, parameters)
        return (f"Type{type_.kind.title()}",)

    def constant(self, type_, value):
        """`value` is a number or a truth value, or a sequence of them for a composite."""
        if type_.kind == "bool":
            return self.intern("ConstantTrue" if value else "ConstantFalse", type_)
        if members(type_):
            return self.intern("ConstantComposite", type_,
                               *map(self.constant, members(type_), value))
        return self.intern("Constant", type_, *literal_words(type_, value))

    def spec_constant(self, type_, spec_id, default):
        if type_.kind == "bool":
            result = self.declare("SpecConstantTrue" if default else "SpecConstantFalse", type_)
        else:
            result = self.declare("SpecConstant", type_, *literal_words(type_, default))
        self.decorate(result, "SpecId", spec_id)
        return result

    def decorate(self, target, decoration, *operands, member=None):
        self.decorations.append(decoration_of(target, decoration, *operands, member=member))

    def variable(self, storage, type_, *initializer):
        result = self.declare("Variable", Pointer(storage, type_), enum(f"StorageClass.{storage}"),
                              *initializer)
        if storage in ("Input", "Output") or self.version >= (1, 4):
            self.interface.append(result)
        return result

    def built_in(self, storage, type_, name):
        result = self.variable(storage, type_)
        self.decorate(result, "BuiltIn", enum(f"BuiltIn.{name}"))
        return result

    def word_buffer(self, element=U32):
        """A storage buffer at set 0, binding 0: an array of words, or of vectors of them."""
        words = self.declare("TypeRuntimeArray", None, self.type(element))
        self.decorate(words, "ArrayStride", 4 * (len(members(element)) or 1))
        block = self.declare("TypeStruct", None, words)
        self.decorate(block, "Block")
        self.decorate(block, "Offset", 0, member=0)
        result = self.variable("StorageBuffer", block)
        self.decorate(result, "DescriptorSet", 0)
        self.decorate(result, "Binding", 0)
        return result

    def entry_point(self, function, model="GLCompute", invocations=1):
        """Call it when every global variable has been declared."""
        self.emit(self.entry_points, "EntryPoint", None, enum(f"ExecutionModel.{model}"), function,
                  *string_words("main"), *self.interface)
        if model == "GLCompute":
            self.emit(self.modes, "ExecutionMode", None, function, enum("ExecutionMode.LocalSize"),
                      invocations, 1, 1)

    def op(self, name, type_, *operands):
        """Appends to the functions, for code that is written from top to bottom."""
        return self.emit(self.code, name, type_, *operands)

    def label(self, label=None):
        label = label or self.new_id()
        self.code.append(Instruction("Label", 0, label, []))
        return label

    def begin_function(self, result=VOID, parameters=()):
        """Returns the function's id followed by those of its parameters."""
        function = self.op("Function", result, 0, self.type(Signature(result, tuple(parameters))))
        return function, *(self.op("FunctionParameter", type_) for type_ in parameters)

    def to_bytes(self):
        preamble = [Instruction("Capability", 0, 0, [enum(f"Capability.{name}")])
                    for name in sorted(self.capabilities)]
        preamble += [Instruction("ExtInstImport", 0, self.glsl, string_words("GLSL.std.450")),
                     Instruction("MemoryModel", 0, 0, [0, enum("MemoryModel.GLSL450")])]
        header = [MAGIC, self.version[0] << 16 | self.version[1] << 8, 0, self.bound, 0]
        return encode(header, preamble + self.entry_points + self.modes + self.names
                      + self.decorations + self.declarations + self.code)


def decoration_of(target, decoration, *operands, member=None):
    rest = [enum(f"Decoration.{decoration}"), *operands]
    if member is None:
        return Instruction("Decorate", 0, 0, [target, *rest])
    return Instruction("MemberDecorate", 0, 0, [target, member, *rest])
