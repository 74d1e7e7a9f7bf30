/* Reads a module's top level, and sorts each instruction into its section. */
#include "compiler/lower/lower.h"
#include "compiler/spirv/decode.h"
#include "compiler/spirv/input.h"
#include "compiler/spirv/spirv.h"

enum { SMALL_MODULE_WORDS = 8192 };

static void enter_section(struct reader *reader, ir_node_ref section)
{
    if (reader->builder.cursor.node != section)
        reader->builder.cursor = ir_after_block(reader->module, section);
}

static ir_ref read_into(struct reader *reader, ir_node_ref section, size_t at)
{
    enter_section(reader, section);
    return decode_instruction(reader, at);
}

static unsigned set_flags(const char *name)
{
    if (strcmp(name, "GLSL.std.450") == 0)
        return IR_GLSL;
    if (strcmp(name, "DebugInfo") == 0 || strcmp(name, "OpenCL.DebugInfo.100") == 0)
        return IR_DEBUG_INFO;
    static const char debug_info[] = "NonSemantic.Shader.DebugInfo", other[] = "NonSemantic.";
    if (strncmp(name, debug_info, sizeof debug_info - 1) == 0)
        return IR_DEBUG_INFO | IR_NON_SEMANTIC;
    return strncmp(name, other, sizeof other - 1) == 0 ? IR_NON_SEMANTIC : 0;
}

static void read_entry_point(struct reader *reader, size_t at)
{
    enum { MODEL_WORD = 1, NAME_WORD = 3, NAME_OPERAND = 2, ONLY_THE_MODEL = 1 };
    struct ir_module *module = reader->module;
    const uint32_t *words = reader->words + at;
    uint32_t length = (uint32_t)reader_length(reader, at);
    uint32_t name_words = grammar_string_words(words + NAME_WORD, length - NAME_WORD);
    if (!name_words)
        reader_fail(reader, at, "the name has no end");
    if (words[MODEL_WORD] == SpvExecutionModelKernel)
        reader_fail(reader, at, "this is an OpenCL kernel, not a shader");

    enter_section(reader, IR_ENTRY_POINTS);
    ir_ref name = ir_build(&reader->builder, OpEntryName, 0, words + NAME_WORD, name_words);
    const uint32_t *interface = words + NAME_WORD + name_words;
    uint32_t interface_count = length - NAME_WORD - name_words;
    ir_ref ref = ir_inst_allocate(module, OpEntryPoint, 0, NAME_OPERAND + 1 + interface_count,
                                  ONLY_THE_MODEL, 0);
    uint32_t *operands = ir_operands(module, ref);
    operands[0] = words[MODEL_WORD];
    operands[1] = reader_forward_use(reader, ref, 1, words[MODEL_WORD + 1], at);
    operands[NAME_OPERAND] = name;
    for (uint32_t i = 0, index = NAME_OPERAND + 1; i < interface_count; i++, index++)
        operands[index] = reader_forward_use(reader, ref, index, interface[i], at);
    ir_insert(&reader->builder, ref);
}

/* Returns the offset of the next instruction. */
static size_t read_structural(struct reader *reader, unsigned op, size_t at)
{
    switch (op) {
    case OpFunction:
        return reader_read_function(reader, at);
    case OpCapability:
        if (reader->words[at + 1] == SpvCapabilityKernel)
            reader_fail(reader, at, "this is an OpenCL kernel, not a shader");
        /* fall through */
    case OpExtension:
    case OpMemoryModel:
    case OpSamplerImageAddressingModeNV:
        read_into(reader, IR_PREAMBLE, at);
        break;
    case OpExtInstImport: {
        ir_ref ref = read_into(reader, IR_PREAMBLE, at);
        ir_inst(reader->module, ref)->flags |= set_flags(ir_string(reader->module, ref, 0));
        break;
    }
    case OpEntryPoint:
        read_entry_point(reader, at);
        break;
    case OpExecutionMode:
    case OpExecutionModeId:
        read_into(reader, IR_ENTRY_POINTS, at);
        break;
    case OpString:
    case OpSource:
    case OpSourceContinued:
    case OpSourceExtension:
        read_into(reader, IR_SOURCES, at);
        break;
    case OpModuleProcessed:
        read_into(reader, IR_PROCESSES, at);
        break;
    case OpGroupDecorate:
    case OpGroupMemberDecorate:
        reader_apply_group(reader, at);
        break;
    case OpDecorationGroup:
    case OpNop:
        break;
    default:
        reader_fail(reader, at, "it stands outside any function");
    }
    return at + reader_length(reader, at);
}

/* Lines belong to a function if nothing else stands between. */
static size_t read_lines(struct reader *reader, size_t at)
{
    size_t end = at;
    while (end < reader->word_count && op_traits[reader_check(reader, end)] & OP_LINE)
        end += reader_length(reader, end);
    if (end < reader->word_count && reader_op(reader, end) == OpFunction)
        return reader_read_function(reader, at);
    for (; at < end; at += reader_length(reader, at))
        read_into(reader, IR_GLOBALS, at);
    return end;
}

/* What follows a function joins the globals if it can, so that later functions may use it. */
static ir_node_ref section_after_functions(struct reader *reader, unsigned op, size_t at)
{
    if (grammar_shapes[op].flags & GRAMMAR_DECLARES || op == OpUndef || op == OpVariable)
        return IR_GLOBALS;
    if (op != OpExtInst)
        return IR_TRAILER;
    for (size_t i = grammar_shapes[op].min_words; i < reader_length(reader, at); i++) {
        uint32_t id = reader->words[at + i];
        int32_t definition = id < reader->id_bound ? reader_id(reader, id, at)->definition : 0;
        if (definition <= 0 || ir_inst(reader->module, (ir_ref)definition)->node > IR_GLOBALS)
            return IR_TRAILER;
    }
    return IR_GLOBALS;
}

static size_t read_globals(struct reader *reader, size_t at)
{
    enter_section(reader, IR_GLOBALS);
    return decode_until(reader, at, (struct stops){OP_STRUCTURAL | OP_LINE, OP_VARIABLE, 0});
}

static bool is_padding(const struct reader *reader, size_t at)
{
    while (at < reader->word_count && !reader->words[at])
        at++;
    return at == reader->word_count;
}

static void read_instructions(struct reader *reader)
{
    size_t at = SPIRV_HEADER_WORDS;
    while (at < reader->word_count && (reader->words[at] || !is_padding(reader, at))) {
        unsigned op = reader_check(reader, at), traits = op_traits[op];
        if (traits & OP_DECORATION) {
            at = reader_read_decorations(reader, at);
        } else if (traits & OP_STRUCTURAL && !(traits & OP_VARIABLE)) {
            at = read_structural(reader, op, at);
        } else if (traits & OP_LINE) {
            at = read_lines(reader, at);
        } else if (ir_node(reader->module, IR_FUNCTIONS)->lists[0].first) {
            read_into(reader, section_after_functions(reader, op, at), at);
            at += reader_length(reader, at);
        } else {
            at = read_globals(reader, at);
        }
    }
}

static void check_complete(const struct reader *reader)
{
    const struct ir_module *module = reader->module;
    bool has_model = false, links = false;
    ir_for_each_inst(module, IR_PREAMBLE, ref) {
        has_model |= ir_op(module, ref) == OpMemoryModel;
        links |= ir_op(module, ref) == OpCapability &&
                 ir_operand(module, ref, 0) == SpvCapabilityLinkage;
    }
    if (!has_model || !(links || ir_node(module, IR_ENTRY_POINTS)->first))
        job_fail(reader->job, SHADERD_INVALID_MODULE, "the module has no %s; it may be cut off",
                 has_model ? "OpEntryPoint" : "OpMemoryModel");
}

void spirv_read(struct job *job, const void *bytes, size_t size_bytes, struct ir_module *module)
{
    struct reader reader = {.job = job, .module = module, .builder.module = module};
    reader.words = spirv_input_words(job, bytes, size_bytes, &reader.word_count);
    size_t word_count = reader.word_count;
    reader.spare_steps = word_count + 16384;

    /* A small module gets room for the optimizer's copy too, which costs nothing unless used. */
    size_t spare = word_count < SMALL_MODULE_WORDS ? word_count : 0;
    ir_module_init(module, job, (word_count + spare) / 4 + 32, word_count + spare / 2,
                   (word_count + spare) / 32 + 16);
    module->spirv_version = reader.words[1];
    module->spirv_generator = reader.words[2];
    reader_init_ids(&reader);

    read_instructions(&reader);
    check_complete(&reader);
    reader_resolve_forward_uses(&reader);
    reader_drop_repeated_decorations(&reader);
    reader_fill_phis(&reader);
    if (reader.has_regions)
        lower_far_breaks(module);
}
