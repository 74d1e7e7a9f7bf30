/* The storage of a module. */
#include "base/sanitizer.h"
#include "compiler/ir/ir.h"

void ir_module_init(struct ir_module *module, struct job *job, size_t inst_count,
                    size_t operand_count, size_t node_count)
{
    *module = (struct ir_module){.job = job};
    ir_module_reserve(module, inst_count + 1, operand_count + 1, node_count + IR_TRAILER + 1);
    module->insts[module->inst_count++] = (struct ir_inst){0};
    module->nodes[module->node_count++] = (struct ir_node){0};
    while (module->node_count <= IR_TRAILER)
        module->nodes[module->node_count++] = (struct ir_node){.kind = IR_SECTION};
}

/* Most modules never outgrow their first arrays, and the arena's own memory is the quickest. */
static void *allocate_array(struct job *job, const void *outgrown, size_t size_bytes)
{
#ifdef __SANITIZE_ADDRESS__
    enum { MIN_PIECE_BYTES = 1 }; /* So that the sanitizer sees a pointer that outlives its step. */
#else
    enum { MIN_PIECE_BYTES = 256 << 10 };
#endif
    if (!outgrown || size_bytes < MIN_PIECE_BYTES)
        return job_allocate(job, size_bytes);
    void *piece = arena_allocate_piece(&job->lasting, size_bytes);
    if (!piece)
        job_fail(job, SHADERD_OUT_OF_MEMORY, "out of memory");
    arena_retire(&job->lasting, outgrown);
    return piece;
}

static void *reserve(struct job *job, void *items, size_t item_bytes, size_t count,
                     size_t *capacity, size_t more)
{
    /* Far more than any input can need, and small enough that a blob's offsets fit 32 bits. */
    const size_t max_bytes = (size_t)1 << 30;
    if (more <= *capacity - count)
        return items;
    size_t grown = count + (more > count / 2 ? more : count / 2);
    if (grown * item_bytes > max_bytes)
        job_fail(job, SHADERD_LIMIT_EXCEEDED, "the module's IR would take more than 1 GiB");
    *capacity = grown;
    void *moved = allocate_array(job, items, grown * item_bytes);
    return count ? memcpy(moved, items, count * item_bytes) : moved;
}

void ir_module_reserve(struct ir_module *module, size_t inst_count, size_t operand_count,
                       size_t node_count)
{
    module->insts = reserve(module->job, module->insts, sizeof *module->insts, module->inst_count,
                            &module->inst_capacity, inst_count);
    module->operands = reserve(module->job, module->operands, sizeof *module->operands,
                               module->operand_count, &module->operand_capacity, operand_count);
    module->nodes = reserve(module->job, module->nodes, sizeof *module->nodes, module->node_count,
                            &module->node_capacity, node_count);
}

void ir_fail_on_dangling_use(const struct ir_module *module)
{
    job_fail(module->job, SHADERD_INVALID_MODULE,
             "a value is used where its definition does not reach");
}
