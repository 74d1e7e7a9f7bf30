/* The table of ids. Its size follows the module's length, not the bound that the header claims:
 * ids up to about the word count index an array, and the rare larger ones are hashed. */
#include "compiler/spirv/reader.h"

struct sparse_id {
    struct sparse_id *next;
    uint32_t id;
    struct id_entry entry;
};

void reader_init_ids(struct reader *reader)
{
    size_t affordable = reader->word_count + 1024;
    reader->id_bound = reader->words[3];
    reader->direct_id_count = reader->id_bound < affordable ? reader->id_bound : affordable;
    reader->ids = job_scratch_zeroed(reader->job, reader->direct_id_count * sizeof *reader->ids);
}

struct id_entry *reader_sparse_id(struct reader *reader, uint32_t id, size_t at)
{
    if (id >= reader->id_bound)
        reader_fail(reader, at, "id %u is not below the module's bound of %zu", id,
                    reader->id_bound);
    if (!reader->sparse_ids) {
        /* No chain is longer than the id bound over this, whatever ids the input picks. */
        reader->sparse_bucket_count = reader->direct_id_count / 2;
        reader->sparse_ids = job_scratch_zeroed(reader->job, reader->sparse_bucket_count *
                                                                 sizeof(struct sparse_id *));
    }
    struct sparse_id **link = &reader->sparse_ids[id % reader->sparse_bucket_count];
    while (*link && (*link)->id != id)
        link = &(*link)->next;
    if (!*link) {
        *link = job_scratch(reader->job, sizeof **link);
        **link = (struct sparse_id){.id = id};
    }
    return &(*link)->entry;
}

void reader_refuse_id(struct reader *reader, uint32_t id, size_t at)
{
    if (reader_id(reader, id, at)->definition < 0)
        reader_fail(reader, at, "id %u is a label, not a value", id);
    reader_fail(reader, at, "id %u is not defined before it is used", id);
}

ir_ref reader_forward_use(struct reader *reader, ir_ref user, size_t operand_index, uint32_t id,
                          size_t at)
{
    if (reader_id(reader, id, at)->definition)
        return reader_value(reader, id, at);
    *vector_push(reader->job, &reader->forward_uses) =
        (struct forward_use){user, (uint32_t)operand_index, id, (uint32_t)at};
    return 0;
}

/* Keeps types and values from depending on themselves, which the passes rely on. */
static bool may_use_early(const struct ir_module *module, ir_ref user, ir_ref ref)
{
    const struct ir_inst *inst = ir_inst(module, user);
    unsigned op = ir_op(module, ref);
    if (inst->node < IR_GLOBALS || inst->node == IR_TRAILER || op == OpFunction)
        return true;
    if (op == OpTypePointer || op == OpTypeUntypedPointerKHR)
        return inst->node == IR_GLOBALS;
    return inst->flags & (IR_DEBUG_INFO | IR_NON_SEMANTIC);
}

void reader_resolve_forward_uses(struct reader *reader)
{
    for (size_t i = 0; i < reader->forward_uses.count; i++) {
        struct forward_use use = reader->forward_uses.items[i];
        if (!reader_id(reader, use.id, use.at)->definition)
            reader_fail(reader, use.at, "id %u is never defined; the module may be cut off",
                        use.id);
        ir_ref ref = reader_value(reader, use.id, use.at);
        if (!may_use_early(reader->module, use.user, ref))
            reader_refuse_id(reader, use.id, use.at);
        ir_operands(reader->module, use.user)[use.operand_index] = ref;
    }
}
