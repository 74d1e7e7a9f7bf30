"""Modules that grow along one axis, to show that cost grows no faster."""
from tests.proof.spirv import BOOL, U32, Array, Module, Pointer, Struct, enum, string_words

FUNCTION = enum("StorageClass.Function")


class Shader(Module):
    """A compute shader that works on the first word of its buffer."""

    def __init__(self):
        super().__init__()
        self.buffer = self.word_buffer()

    def number(self, value):
        return self.constant(U32, value)

    def begin_main(self, local_count=0):
        """Returns the local variables."""
        self.main, = self.begin_function()
        self.block = self.label()
        variables = [self.op("Variable", Pointer("Function", U32), FUNCTION)
                     for _ in range(local_count)]
        self.word = self.op("AccessChain", Pointer("StorageBuffer", U32), self.buffer,
                            self.number(0), self.number(0))
        self.input = self.op("Load", U32, self.word)
        return variables

    def end_main(self, *values):
        total = self.input
        for value in values:
            total = self.op("IAdd", U32, total, value)
        self.op("Store", None, self.word, total)
        self.op("Return", None)
        self.op("FunctionEnd", None)
        self.entry_point(self.main)
        return self.to_bytes()

    def stir(self, pointer, salt):
        product = self.op("IMul", U32, self.op("Load", U32, pointer), self.input)
        self.op("Store", None, pointer, self.op("BitwiseXor", U32, product, self.number(salt)))

    def branch_to(self, label):
        self.op("Branch", None, label)
        self.block = self.label(label)

    def begin_if(self, limit, value=None):
        """Returns the merge block's label."""
        then, merge = self.new_id(), self.new_id()
        condition = self.op("UGreaterThan", BOOL, value or self.input, self.number(limit))
        self.op("SelectionMerge", None, merge, 0)
        self.op("BranchConditional", None, condition, then, merge)
        self.block = self.label(then)
        return merge

    def begin_loop(self, variable, limit=None):
        """Returns what end_loop() takes."""
        header, body, continuing, merge = (self.new_id() for _ in range(4))
        self.branch_to(header)
        condition = self.op("UGreaterThan", BOOL, self.op("Load", U32, variable),
                            limit or self.input)
        self.op("LoopMerge", None, merge, continuing, enum("LoopControl.Unroll"))
        self.op("BranchConditional", None, condition, body, merge)
        self.block = self.label(body)
        return header, continuing, merge

    def end_loop(self, header, continuing, merge):
        self.branch_to(continuing)
        self.op("Branch", None, header)
        self.block = self.label(merge)

    def begin_with_locals(self, count):
        variables = self.begin_main(count)
        for variable in variables:
            self.op("Store", None, variable, self.input)
        return variables

    def end_with_locals(self, variables):
        return self.end_main(*[self.op("Load", U32, variable) for variable in variables])


def _selections(count, local_count):
    shader = Shader()
    variables = shader.begin_with_locals(local_count)
    for index in range(count):
        merge = shader.begin_if(index)
        shader.stir(variables[index % local_count], index)
        shader.branch_to(merge)
    return shader.end_with_locals(variables)


def blocks(count):
    return _selections(count, 1)


def locals_across_blocks(count):
    return _selections(count, count)


def local_variables(count):
    shader = Shader()
    variables = shader.begin_with_locals(count)
    merge = shader.begin_if(0)
    for index, variable in enumerate(variables):
        shader.stir(variable, index)
    shader.branch_to(merge)
    return shader.end_with_locals(variables)


def nested_selections(count):
    shader = Shader()
    variables = shader.begin_with_locals(1)
    merges = [shader.begin_if(index) for index in range(count)]
    for index, merge in enumerate(reversed(merges)):
        shader.stir(variables[0], index)
        shader.branch_to(merge)
    return shader.end_with_locals(variables)


def _loops(count, local_count):
    shader = Shader()
    variables = shader.begin_with_locals(local_count)
    loops = [shader.begin_loop(variables[0]) for _ in range(count)]
    for index, loop in enumerate(reversed(loops)):
        shader.stir(variables[index % local_count], index)
        shader.end_loop(*loop)
    return shader.end_with_locals(variables)


def nested_loops(count):
    return _loops(count, 1)


def locals_across_loops(count):
    """In SSA form, each local would need a phi in every loop around its store."""
    return _loops(count, count)


def _breaks(count, local_count):
    shader = Shader()
    variables = shader.begin_with_locals(local_count)
    loop = shader.begin_loop(variables[0])
    for index in range(count):
        shader.stir(variables[index % local_count], index)
        merge = shader.begin_if(index)
        shader.op("Branch", None, loop[2])
        shader.label(merge)
    shader.end_loop(*loop)
    return shader.end_with_locals(variables)


def breaks(count):
    return _breaks(count, 1)


def locals_across_breaks(count):
    """In SSA form, each local would need a phi with a source for every break."""
    return _breaks(count, count)


def cases(count):
    """Every third case falls through."""
    shader = Shader()
    variables = shader.begin_with_locals(1)
    labels = [shader.new_id() for _ in range(count + 1)]
    shader.op("SelectionMerge", None, labels[-1], 0)
    shader.op("Switch", None, shader.input, labels[-1],
              *[word for pair in enumerate(labels[:-1]) for word in pair])
    for index in range(count):
        shader.label(labels[index])
        shader.stir(variables[0], index)
        shader.op("Branch", None, labels[-1 if index % 3 else index + 1])
    shader.label(labels[-1])
    return shader.end_with_locals(variables)


def phis(count):
    shader = Shader()
    shader.begin_main()
    header, merge = shader.block, shader.begin_if(0)
    then = shader.block
    values = [shader.op("IMul", U32, shader.input, shader.number(index)) for index in range(count)]
    shader.branch_to(merge)
    return shader.end_main(*[shader.op("Phi", U32, value, then, shader.input, header)
                             for value in values])


def stores(count):
    """Stores to different words, each followed by a load that it may or may not reach."""
    shader = Shader()
    shader.begin_main()
    value = shader.input
    for index in range(count):
        places = [shader.op("AccessChain", Pointer("StorageBuffer", U32), shader.buffer,
                            shader.number(0), shader.number(at)) for at in (index, index // 2)]
        shader.op("Store", None, places[0], value)
        value = shader.op("IAdd", U32, value, shader.op("Load", U32, places[1]))
    return shader.end_main(value)


def inserts(count):
    """One array, built an element at a time and then read from the far end."""
    shader, array = Shader(), Array(U32, count)
    shader.begin_main()
    value = shader.intern("Undef", array)
    for index in range(count):
        part = shader.op("IMul", U32, shader.input, shader.number(index))
        value = shader.op("CompositeInsert", array, part, value, index)
    return shader.end_main(*[shader.op("CompositeExtract", U32, value, at) for at in range(count)])


def dependent_branches(count):
    """Each condition is known only once the branch before it has been folded."""
    shader = Shader()
    shader.begin_main()
    value = shader.number(1)
    for _ in range(count):
        header, merge = shader.block, shader.begin_if(0, value)
        then, advanced = shader.block, shader.op("IAdd", U32, value, shader.number(1))
        shader.branch_to(merge)
        value = shader.op("Phi", U32, advanced, then, shader.input, header)
    return shader.end_main(value)


def types(count):
    shader = Shader()
    for index in range(count):
        shader.type(Pointer("Private", Struct((U32, Array(U32, index + 1)))))
    shader.begin_main()
    return shader.end_main()


def decorations(count):
    """All on one struct."""
    shader = Shader()
    block = shader.declare("TypeStruct", None, *[shader.type(U32)] * count)
    shader.decorate(block, "Block")
    for index in range(count):
        shader.decorate(block, "Offset", 4 * index, member=index)
        shader.decorate(block, "NonWritable", member=index)
    variable = shader.variable("StorageBuffer", block)
    shader.decorate(variable, "DescriptorSet", 0)
    shader.decorate(variable, "Binding", 1)
    shader.begin_main()
    return shader.end_main(*[
        shader.op("Load", U32, shader.op("AccessChain", Pointer("StorageBuffer", U32), variable,
                                         shader.number(index))) for index in range(count)])


def _calls(levels, calls_each):
    shader, callee = Shader(), None
    for level in range(levels):
        function, value = shader.begin_function(U32, [U32])
        shader.label()
        value = shader.op("IMul", U32, value, shader.op("IAdd", U32, value, shader.number(level)))
        for _ in range(calls_each if callee else 0):
            value = shader.op("FunctionCall", U32, callee, value)
        shader.op("ReturnValue", None, value)
        shader.op("FunctionEnd", None)
        callee = function
    shader.begin_main()
    return shader.end_main(shader.op("FunctionCall", U32, callee, shader.input))


def call_chain(levels):
    return _calls(levels, 1)


def call_tree(levels):
    """Inlining all of it would double the code at each level."""
    return _calls(levels, 2)


def _wide_helper(shader, length):
    """A function of few instructions and many operands."""
    function, value = shader.begin_function(U32, [U32])
    shader.label()
    array = Array(U32, length)
    variable = shader.op("Variable", Pointer("Function", array), FUNCTION)
    shader.op("Store", None, variable, shader.op("CompositeConstruct", array, *[value] * length))
    element = shader.op("AccessChain", Pointer("Function", U32), variable, value)
    shader.op("ReturnValue", None, shader.op("Load", U32, element))
    shader.op("FunctionEnd", None)
    return function


def _call_tree_over(shader, callee, levels):
    for _ in range(levels):
        function, value = shader.begin_function(U32, [U32])
        shader.label()
        for _ in range(2):
            value = shader.op("FunctionCall", U32, callee, value)
        shader.op("ReturnValue", None, value)
        shader.op("FunctionEnd", None)
        callee = function
    shader.begin_main()
    return shader.end_main(shader.op("FunctionCall", U32, callee, shader.input))


def operands_under_calls(length):
    shader = Shader()
    return _call_tree_over(shader, _wide_helper(shader, length), 12)


def names_under_calls(length):
    """Each copy of a value is written with its name."""
    shader = Shader()
    function, value = shader.begin_function(U32, [U32])
    shader.label()
    value = shader.op("IMul", U32, value, value)
    shader.emit(shader.names, "Name", None, value, *string_words("n" * length))
    shader.op("ReturnValue", None, value)
    shader.op("FunctionEnd", None)
    return _call_tree_over(shader, function, 12)


def _counted_loops(shader, depth, trips, body):
    """`body` is given the variable that the loops work on."""
    total, *counters = shader.begin_with_locals(1 + depth)
    loops = []
    for counter in counters:
        shader.op("Store", None, counter, shader.number(trips))
        loops.append(shader.begin_loop(counter, shader.number(0)))
    body(total)
    for counter, loop in reversed(list(zip(counters, loops))):
        less = shader.op("ISub", U32, shader.op("Load", U32, counter), shader.number(1))
        shader.op("Store", None, counter, less)
        shader.end_loop(*loop)
    return shader.end_with_locals([total])


def operands_under_unrolling(length):
    shader = Shader()
    helper = _wide_helper(shader, length)

    def call(total):
        result = shader.op("FunctionCall", U32, helper, shader.op("Load", U32, total))
        shader.op("Store", None, total, result)
    return _counted_loops(shader, 1, 128, call)


def nested_unrolling(depth):
    shader = Shader()
    return _counted_loops(shader, depth, 4, lambda total: shader.stir(total, 1))


def early_returns(count):
    shader = Shader()
    function, value = shader.begin_function(U32, [U32])
    shader.label()
    for index in range(count):
        merge = shader.begin_if(index, value)
        shader.op("ReturnValue", None, value)
        shader.label(merge)
        value = shader.op("IMul", U32, value, value)
    shader.op("ReturnValue", None, value)
    shader.op("FunctionEnd", None)
    return _call_tree_over(shader, function, 0)


def block_tree(count):
    """Control flow takes the most IR for its words, and here calls would double it."""
    shader = Shader()
    function, value = shader.begin_function(U32, [U32])
    shader.label()
    word = shader.op("AccessChain", Pointer("StorageBuffer", U32), shader.buffer, shader.number(0),
                     value)
    for index in range(count):
        merge = shader.begin_if(index % 2, value)
        shader.op("Store", None, word, value)
        shader.branch_to(merge)
    shader.op("ReturnValue", None, value)
    shader.op("FunctionEnd", None)
    return _call_tree_over(shader, function, 3)


# Each axis, and the smaller of its two sizes. Ten times that is within SPIR-V's universal limits.
AXES = {
    blocks: 1500, nested_selections: 100, nested_loops: 100, breaks: 1500, cases: 1500, phis: 1500,
    local_variables: 1500, locals_across_blocks: 1500, stores: 1500, types: 1500,
    locals_across_loops: 100, locals_across_breaks: 1500, inserts: 1500, dependent_branches: 1500,
    decorations: 1500, call_chain: 500, call_tree: 100, operands_under_calls: 1600,
    names_under_calls: 6000, operands_under_unrolling: 1600, nested_unrolling: 10,
    early_returns: 1500, block_tree: 1500,
}

SETTINGS = {
    "IR": [],
    "lowered": ["--emit", "spirv", "--lower", "switch,continue,phis"],
    "-O": ["--emit", "spirv", "-O"],
    "-O --lower switch": ["--emit", "spirv", "-O", "--lower", "switch"],
    "reflection": ["--emit", "reflect"],
}


def write_pair(axis, folder):
    """Returns the paths of the axis's module and of one ten times as large."""
    paths = [folder / f"{axis.__name__}-{factor}.spv" for factor in (1, 10)]
    for path, factor in zip(paths, (1, 10)):
        path.write_bytes(axis(AXES[axis] * factor))
    return paths
