/* Tree order puts every block after all its predecessors but a back edge, and a back edge never
 * changes who dominates. So one sweep finds each dominator, with no iteration to a fixed point. */
#include "compiler/ir/flow.h"

static struct ir_block *block_of(const struct ir_module *module, ir_node_ref ref)
{
    return &ir_node(module, ref)->block;
}

static void list_blocks(struct ir_module *module)
{
    module->blocks = job_allocate(module->job, module->node_count * sizeof *module->blocks);
    size_t count = 0;
    ir_for_each_block(module, IR_FUNCTIONS, ref) {
        struct ir_block *block = block_of(module, ref);
        block->order = (uint32_t)count;
        block->successor = ir_block_find_successor(module, ref);
        block->predecessor_count = 0;
        module->blocks[count++] = ref;
    }
    module->block_count = count;
}

void ir_require_edges(struct ir_module *module)
{
    if (module->valid_analyses & IR_EDGES)
        return;
    list_blocks(module);
    for (size_t i = 0; i < module->block_count; i++) {
        ir_node_ref ref = module->blocks[i];
        ir_for_each_successor(module, ref, successor)
            block_of(module, ref)->edge_index = block_of(module, successor)->predecessor_count++;
    }

    uint32_t edge_count = 0;
    for (size_t i = 0; i < module->block_count; i++) {
        struct ir_block *block = block_of(module, module->blocks[i]);
        block->first_predecessor = edge_count;
        edge_count += block->predecessor_count;
    }
    module->edge_count = edge_count;
    module->predecessors = job_allocate(module->job, edge_count * sizeof *module->predecessors);

    for (size_t i = 0; i < module->block_count; i++) {
        ir_node_ref ref = module->blocks[i];
        const struct ir_block *block = block_of(module, ref);
        /* A block that chooses comes before every other predecessor of its successors. */
        uint32_t index = block->successor ? block->edge_index : 0;
        ir_for_each_successor(module, ref, successor)
            module->predecessors[block_of(module, successor)->first_predecessor + index] = ref;
    }
    module->valid_analyses = IR_EDGES | IR_SUCCESSORS;
}

ir_node_ref ir_common_dominator(const struct ir_module *module, ir_node_ref a, ir_node_ref b)
{
    while (a != b) {
        if (block_of(module, a)->order > block_of(module, b)->order)
            a = block_of(module, a)->dominator;
        else
            b = block_of(module, b)->dominator;
    }
    return a;
}

static void find_dominator(struct ir_module *module, ir_node_ref ref)
{
    const ir_node_ref *predecessors = ir_block_predecessors(module, ref);
    struct ir_node *node = ir_node(module, ref);
    struct ir_meet meet = {0};
    for (uint32_t i = 0; i < node->block.predecessor_count; i++) {
        const struct ir_block *from = block_of(module, predecessors[i]);
        if (from->order < node->block.order && from->dominated_count)
            ir_meet_add(module, &meet, predecessors[i]);
    }
    node->block.dominator = meet.dominator;
    node->block.dominated_count =
        meet.dominator || (!node->previous && ir_node(module, node->parent)->kind == IR_FUNCTION);
}

void ir_require_dominance(struct ir_module *module)
{
    if (module->valid_analyses & IR_DOMINANCE)
        return;
    ir_require_edges(module);
    for (size_t i = 0; i < module->block_count; i++)
        find_dominator(module, module->blocks[i]);

    /* Backwards, each block takes its place inside its dominator's run; forwards, the runs are
     * made absolute. */
    for (size_t i = module->block_count; i-- > 0;) {
        struct ir_block *block = block_of(module, module->blocks[i]);
        block->dominated_first = block->order;
        if (block->dominator) {
            struct ir_block *dominator = block_of(module, block->dominator);
            block->dominated_first = dominator->dominated_count;
            dominator->dominated_count += block->dominated_count;
        }
    }
    for (size_t i = 0; i < module->block_count; i++) {
        struct ir_block *block = block_of(module, module->blocks[i]);
        if (block->dominator)
            block->dominated_first += block_of(module, block->dominator)->dominated_first;
    }
    module->valid_analyses |= IR_DOMINANCE;
}
