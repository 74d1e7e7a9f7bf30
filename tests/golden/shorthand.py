"""Expands the shorthand of the golden tests into a whole module of SPIR-V assembly.

The input is the body of a compute shader's `main`, with these additions:

- Types and constants are spelled where they are used: u32, f32x4, f32x4x3, bool, void, i32(-1),
  f32x2(0 1), true, ptr(Function,u32), null(f32x4), undef(u32), function(u32,u32).
- `%x = input TYPE` is a value that no pass can know, and `output %x...` keeps values alive. Both
  go through a workgroup variable that is named after the value.
- `%x = buffer TYPE` is a storage buffer with one member.
- A line that belongs ahead of the functions, such as a decoration, moves there, and so do further
  functions. `stage NAME` chooses another execution model.
"""
import re

TOKEN = re.compile(r'"[^"]*"|[^\s(]+(?:\([^)]*\))?')
SCALAR = re.compile(r"([iuf])(8|16|32|64)")
COMPOSITE = re.compile(r"(\w+)x([234])")
SECTIONS = {
    "capabilities": r"OpCapability",
    "extensions": r"OpExtension",
    "modes": r"OpExecutionMode",
    "names": r"Op(Member)?Name",
    "decorations": r"Op(Member)?Decorate",
    "globals": r"\S+ = Op(Type|Constant|SpecConstant|Variable (?!\S+ Function))",
    "variables": r"\S+ = OpVariable",
}


class Expansion:
    def __init__(self):
        self.lines = {name: [] for name in (*SECTIONS, "functions", "main")}
        self.declared, self.types, self.interface = {}, {}, []
        self.stage, self.in_function = "GLCompute", False

    def definition(self, word):
        """The instruction that declares a spelled type or constant, or None for another word."""
        head, _, rest = word.rstrip(")").partition("(")
        arguments = re.split("[ ,]+", rest)
        if word in ("void", "bool"):
            return f"OpType{word.title()}"
        if word in ("true", "false"):
            return f"OpConstant{word.title()} bool"
        if match := SCALAR.fullmatch(word):
            return (f"OpTypeFloat {match[2]}" if match[1] == "f" else
                    f"OpTypeInt {match[2]} {int(match[1] == 'i')}")
        if match := COMPOSITE.fullmatch(head):
            if not match[1].startswith(("bool", "i", "u", "f")):
                return None
            if rest:
                spell = "{1}" if match[1] == "bool" else "{0}({1})"
                parts = (spell.format(match[1], argument) for argument in arguments)
                return f"OpConstantComposite {head} {' '.join(parts)}"
            return f"OpType{'Matrix' if 'x' in match[1] else 'Vector'} {match[1]} {match[2]}"
        opcodes = {"ptr": "OpTypePointer", "function": "OpTypeFunction", "null": "OpConstantNull",
                   "undef": "OpUndef"}
        if rest:
            return f"{opcodes.get(head) or 'OpConstant ' + head} {' '.join(arguments)}"
        return None

    def spell_out(self, line):
        words = []
        for word in TOKEN.findall(line):
            definition = None if word[0] in '%"' else self.definition(word)
            if definition and word not in self.declared:
                definition = self.spell_out(definition)
                self.declared[word] = f"%_{len(self.declared)}"
                self.lines["globals"].append(f"{self.declared[word]} = {definition}")
            words.append(self.declared.get(word, word))
        return " ".join(words)

    def add_port(self, name, type_):
        variable = f"%_port{len(self.interface)}"
        self.add(f"{variable} = OpVariable ptr(Workgroup,{type_}) Workgroup")
        self.add(f'OpName {variable} "{name[1:]}"')
        return variable

    def add_buffer(self, name, type_):
        for line in (f"{name}_block = OpTypeStruct {type_}",
                     f"OpDecorate {name}_block Block",
                     f"OpMemberDecorate {name}_block 0 Offset 0",
                     f"OpDecorate {name} DescriptorSet 0",
                     f"OpDecorate {name} Binding {len(self.interface)}",
                     f"{name} = OpVariable ptr(StorageBuffer,{name}_block) StorageBuffer"):
            self.add(line)

    def add_instruction(self, line):
        line = self.spell_out(line)
        section = next((name for name, start in SECTIONS.items() if re.match(start, line)), "main")
        self.in_function |= " OpFunction " in line
        if self.in_function and section in ("variables", "main"):
            section = "functions"
        self.in_function &= line != "OpFunctionEnd"
        if section == "globals" and " OpVariable " in line:
            self.interface.append(line.split()[0])
        self.lines[section].append(line)

    def add(self, line):
        words = TOKEN.findall(line)
        if len(words) > 3 and words[1] == "=":
            self.types[words[0]] = words[3]
        match words:
            case []:
                pass
            case ["stage", stage]:
                self.stage = stage
            case [name, "=", "input", type_]:
                self.add_instruction(f"{name} = OpLoad {type_} {self.add_port(name, type_)}")
            case [name, "=", "buffer", type_]:
                self.add_buffer(name, type_)
            case ["output", *names]:
                for name in names:
                    self.add_instruction(f"OpStore {self.add_port(name, self.types[name])} {name}")
            case _:
                self.add_instruction(line)


def expand(source):
    expansion = Expansion()
    for line in source.splitlines():
        expansion.add(line.partition(";")[0].strip())
    start = expansion.spell_out("%main = OpFunction void None function(void)")
    lines = expansion.lines
    if expansion.stage == "Fragment":
        lines["modes"].append("OpExecutionMode %main OriginUpperLeft")
    elif expansion.stage == "GLCompute" and "LocalSize" not in source:
        lines["modes"].append("OpExecutionMode %main LocalSize 1 1 1")
    return "\n".join([
        "OpCapability Shader", *lines["capabilities"], *lines["extensions"],
        '%glsl = OpExtInstImport "GLSL.std.450"', "OpMemoryModel Logical GLSL450",
        f'OpEntryPoint {expansion.stage} %main "main" {" ".join(expansion.interface)}',
        *lines["modes"], *lines["names"], *lines["decorations"], *lines["globals"],
        start, "%entry = OpLabel", *lines["variables"], *lines["main"], "OpReturn", "OpFunctionEnd",
        *lines["functions"], ""])
