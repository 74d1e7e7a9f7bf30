/* IR that nothing has scattered is already laid out as a blob, and is copied as it stands.
 * Otherwise the instructions that are still in a list are numbered afresh. */
#include "compiler/ir/serialize.h"

#include "compiler/ir/census.h"
#include "compiler/ir/flow.h"
#include "formats/ir/blob.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "blobs are written in host order");
_Static_assert(offsetof(struct ir_inst, node) == sizeof(shaderd_ir_inst), "a common prefix");

struct serializer {
    struct ir_module *module;
    bool tolerant;
    struct ir_census census; /* Without inst_numbers if instructions keep their indices. */

    shaderd_ir_inst *out_insts;
    uint32_t *out_operands;
    size_t next_decoration, next_operand;
};

static uint32_t renumbered(const struct serializer *s, ir_ref ref)
{
    uint32_t number = s->census.inst_numbers[ref];
    if (unlikely(!number && ref) && !s->tolerant)
        ir_fail_on_dangling_use(s->module);
    return number;
}

static void write_record(shaderd_ir_inst *out, const struct ir_inst *inst)
{
    typedef uint16_t halves __attribute__((vector_size(16), aligned(4), may_alias));
    const halves kept = {0xffff, 0xffff, 0xffff, IR_HAS_RESULT, 0xffff, 0xffff, 0xffff, 0xffff};
    *(halves *)out = *(const halves *)inst & kept;
    out->decorations = inst->decorations;
}

static shaderd_ir_inst *write_renumbered(struct serializer *s, ir_ref ref, size_t number)
{
    const struct ir_inst *inst = ir_inst(s->module, ref);
    const uint32_t *operands = ir_operands(s->module, ref);
    shaderd_ir_inst *out = &s->out_insts[number];
    write_record(out, inst);
    out->type = renumbered(s, inst->type);
    out->first_operand = (uint32_t)s->next_operand;
    int32_t literals = ir_literal_bits(inst->literal_mask);
    for (uint32_t i = 0; i < inst->operand_count; i++, literals >>= 1)
        s->out_operands[s->next_operand++] =
            literals & 1 ? operands[i] : renumbered(s, operands[i]);
    return out;
}

static uint32_t write_decorations(struct serializer *s, ir_ref ref)
{
    if (!ref || !s->census.inst_numbers)
        return ref;
    uint32_t first = (uint32_t)s->next_decoration;
    while (ref) {
        shaderd_ir_inst *out = write_renumbered(s, ref, s->next_decoration++);
        ref = ir_inst(s->module, ref)->decorations;
        out->decorations = ref ? (uint32_t)s->next_decoration : 0;
    }
    return first;
}

static void write_insts(struct serializer *s)
{
    const struct ir_module *module = s->module;
    if (!s->census.inst_numbers) {
        const struct ir_inst *inst = module->insts, *end = inst + module->inst_count;
#pragma GCC unroll 4
        for (shaderd_ir_inst *out = s->out_insts; inst < end; inst++, out++)
            write_record(out, inst);
        memcpy(s->out_operands, module->operands, s->census.operand_count * sizeof(uint32_t));
        return;
    }
    s->out_insts[0] = (shaderd_ir_inst){0};
    for (size_t i = 1; i < s->census.node_count; i++) {
        ir_for_each_inst(module, s->census.nodes[i], ref) {
            shaderd_ir_inst *out = write_renumbered(s, ref, s->census.inst_numbers[ref]);
            out->decorations = write_decorations(s, ir_inst(module, ref)->decorations);
        }
    }
}

/* Returns the next free edge. */
static uint32_t write_block(struct serializer *s, ir_node_ref ref, shaderd_ir_node *out,
                            uint32_t *edges, uint32_t edge)
{
    const struct ir_module *module = s->module;
    const struct ir_block *block = &ir_node(module, ref)->block;
    out->as.block = (shaderd_ir_block){
        .decorations = write_decorations(s, block->decorations),
        .dominator = s->census.node_numbers[block->dominator],
        .first_edge = edge,
        .predecessor_count = block->predecessor_count,
    };
    const ir_node_ref *predecessors = ir_block_predecessors(module, ref);
    for (uint32_t i = 0; i < block->predecessor_count; i++)
        edges[edge++] = s->census.node_numbers[predecessors[i]];
    ir_for_each_successor(module, ref, successor) {
        edges[edge++] = s->census.node_numbers[successor];
        out->successor_count++;
    }
    return edge;
}

static void write_nodes(struct serializer *s, shaderd_ir_node *out, uint32_t *edges)
{
    const uint32_t *numbers = s->census.node_numbers;
    uint32_t edge = 0;
    for (size_t i = 0; i < s->census.node_count; i++, out++) {
        const struct ir_node *node = ir_node(s->module, s->census.nodes[i]);
        uint32_t first = s->census.inst_numbers ? s->census.inst_numbers[node->first] : node->first;
        uint32_t last = s->census.inst_numbers ? s->census.inst_numbers[node->last] : node->last;
        out->kind = node->kind;
        out->side = node->side;
        out->successor_count = 0;
        out->parent = numbers[node->parent];
        out->previous = numbers[node->previous];
        out->next = numbers[node->next];
        out->first_inst = first;
        out->inst_count = first ? last - first + 1 : 0;
        if (node->kind == IR_BLOCK) {
            edge = write_block(s, s->census.nodes[i], out, edges, edge);
            continue;
        }
        for (unsigned side = 0; side < 2; side++)
            out->as.lists[side] = (shaderd_ir_list){numbers[node->lists[side].first],
                                                    numbers[node->lists[side].last]};
    }
}

static shaderd_ir_array place_array(size_t *size_bytes, size_t count, size_t item_bytes)
{
    shaderd_ir_array array = {(uint32_t)*size_bytes, (uint32_t)count};
    *size_bytes += count * item_bytes;
    return array;
}

static struct bytes serialize(struct serializer *s)
{
    struct ir_module *module = s->module;
    ir_require_dominance(module);
    ir_census_nodes(&s->census, module);
    if (module->scattered || s->tolerant)
        ir_census_insts(&s->census, module);
    s->next_decoration = s->census.listed_count;

    shaderd_ir_header header = {
        .magic = SHADERD_IR_MAGIC,
        .version = SHADERD_IR_VERSION,
        .spirv_version = module->spirv_version,
        .spirv_generator = module->spirv_generator,
    };
    size_t size = sizeof header;
    header.insts = place_array(&size, s->census.inst_count, sizeof(shaderd_ir_inst));
    header.nodes = place_array(&size, s->census.node_count, sizeof(shaderd_ir_node));
    header.operands = place_array(&size, s->census.operand_count, sizeof(uint32_t));
    header.edges = place_array(&size, module->edge_count * 2, sizeof(uint32_t));
    if (size > INT32_MAX)
        job_fail(module->job, SHADERD_LIMIT_EXCEEDED, "the serialized IR would exceed 2 GiB");
    header.size_bytes = (uint32_t)size;

    char *blob = job_allocate(module->job, size);
    s->out_insts = (shaderd_ir_inst *)(blob + header.insts.offset_bytes);
    s->out_operands = (uint32_t *)(blob + header.operands.offset_bytes);
    write_insts(s);
    write_nodes(s, (shaderd_ir_node *)(blob + header.nodes.offset_bytes),
                (uint32_t *)(blob + header.edges.offset_bytes));

    *(shaderd_ir_header *)blob = header;
    ((shaderd_ir_header *)blob)->checksum = ir_blob_checksum(blob, size);
    return (struct bytes){blob, size};
}

struct bytes ir_serialize(struct ir_module *module)
{
    return serialize(&(struct serializer){.module = module});
}

struct bytes ir_serialize_for_display(struct ir_module *module, const uint32_t **blob_refs)
{
    struct serializer serializer = {.module = module, .tolerant = true};
    struct bytes blob = serialize(&serializer);
    *blob_refs = serializer.census.inst_numbers;
    return blob;
}
