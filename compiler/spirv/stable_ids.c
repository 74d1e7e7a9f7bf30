/* With dense ids, one more instruction shifts every later id, and two variants of a shader share
 * few runs of bytes. Here an id is a hash of what it names, so equal code has equal bytes.
 *
 * A global is hashed with all that it depends on. An instruction of a function is hashed only with
 * the outlines of its operands, so that an edit changes the ids near it and no others. */
#include "compiler/spirv/stable_ids.h"

#include "compiler/ir/decorations.h"
#include "compiler/spirv/spirv.h"

enum { MIN_ID_RANGE = 1 << 14 };

struct namer {
    const struct ir_module *module;
    uint32_t *outlines; /* By instruction. */
    uint32_t *stable;   /* By dense id. */
    uint32_t *claims;   /* By stable id: how often it was asked for. */
    uint32_t range, bound;
};

static uint32_t mix(uint32_t hash, uint32_t word)
{
    hash = (hash ^ word) * 0x9e3779b1u + 1;
    return hash ^ hash >> 15;
}

/* An operand that comes later, as a phi's may, counts as 0. */
static uint32_t mix_operands(const struct namer *namer, uint32_t hash, ir_ref ref, bool skips_local)
{
    const struct ir_module *module = namer->module;
    for (uint32_t i = 0; i < ir_operand_count(module, ref); i++) {
        uint32_t operand = ir_operand(module, ref, i);
        if (ir_is_literal(ir_inst(module, ref), i))
            hash = mix(hash, operand);
        else if (!skips_local || ir_inst(module, operand)->node <= IR_TRAILER)
            hash = mix(hash, namer->outlines[operand]);
    }
    return hash;
}

static uint32_t outline(const struct namer *namer, ir_ref ref)
{
    const struct ir_module *module = namer->module;
    uint32_t hash = mix(ir_op(module, ref), namer->outlines[ir_type_of(module, ref)]);
    ir_for_each_decoration(module, ref, decoration)
        hash = mix_operands(namer, hash, decoration, true);
    return mix_operands(namer, hash, ref, true);
}

/* Each further claim to an id leads somewhere else, so many equal hashes cost no long search. */
static void assign(struct namer *namer, uint32_t dense, uint32_t hash)
{
    if (!dense || namer->stable[dense])
        return;
    uint32_t id, earlier;
    while ((earlier = namer->claims[id = 1 + hash % (namer->range - 1)]++) != 0)
        hash = mix(hash, earlier);
    namer->stable[dense] = id;
    namer->bound = id < namer->bound ? namer->bound : id + 1;
}

const uint32_t *spirv_stable_ids(const struct ir_module *module, const uint32_t *ids,
                                 const struct label_plan *plans, uint32_t *bound)
{
    struct job *job = module->job;
    struct namer namer = {.module = module, .range = MIN_ID_RANGE, .bound = 1};
    while (namer.range < *bound * 2)
        namer.range *= 2;
    if (namer.range > SPIRV_MAX_ID_BOUND)
        job_fail(job, SHADERD_LIMIT_EXCEEDED, "stable ids are for modules of at most %d ids",
                 (SPIRV_MAX_ID_BOUND + 1) / 4);
    namer.outlines = job_scratch_zeroed(job, module->inst_count * sizeof(uint32_t));
    namer.stable = job_scratch_zeroed(job, *bound * sizeof(uint32_t));
    namer.claims = job_scratch_zeroed(job, namer.range * sizeof(uint32_t));

    for (ir_node_ref section = IR_PREAMBLE; section <= IR_TRAILER; section++) {
        ir_for_each_node(module, section, node) {
            uint32_t label_hash = OpLabel;
            ir_for_each_inst(module, node, ref) {
                namer.outlines[ref] = outline(&namer, ref);
                uint32_t hash = mix_operands(&namer, namer.outlines[ref], ref, false);
                assign(&namer, ids[ref], hash);
                if (ref == ir_node(module, node)->first)
                    label_hash = mix(label_hash, hash);
            }
            assign(&namer, plans[node].label, label_hash);
            assign(&namer, plans[node].exit_label, label_hash);
        }
    }
    *bound = namer.bound;
    return namer.stable;
}
