#include "compiler/ir/census.h"

#include "compiler/ir/flow.h"
#include "compiler/ir/step.h"

void ir_census_nodes(struct ir_census *census, const struct ir_module *module)
{
    *census = (struct ir_census){.inst_count = module->inst_count,
                                 .operand_count = module->operand_count};
    census->nodes = job_scratch(module->job, module->node_count * sizeof *census->nodes);
    census->node_numbers =
        job_scratch(module->job, module->node_count * sizeof *census->node_numbers);
    uint32_t count = 0;
    for (; count <= IR_TRAILER; count++)
        census->nodes[count] = census->node_numbers[count] = count;
    for (ir_node_ref node = IR_FUNCTIONS; (node = ir_node_walk(module, IR_FUNCTIONS, node)) != 0;) {
        census->node_numbers[node] = count;
        census->nodes[count++] = node;
    }
    census->node_count = count;
}

static void count_decorations(struct ir_census *census, const struct ir_module *module,
                              ir_ref first)
{
    for (ir_ref ref = first; ref; ref = ir_inst(module, ref)->decorations) {
        census->inst_count++;
        census->operand_count += ir_operand_count(module, ref);
    }
}

void ir_census_insts(struct ir_census *census, const struct ir_module *module)
{
    census->inst_numbers = job_scratch_zeroed(module->job, module->inst_count * sizeof(uint32_t));
    census->listed_count = 1;
    census->inst_count = census->operand_count = 0;
    for (size_t i = 1; i < census->node_count; i++) {
        if (ir_node(module, census->nodes[i])->kind == IR_BLOCK)
            count_decorations(census, module, ir_node(module, census->nodes[i])->block.decorations);
        ir_for_each_inst(module, census->nodes[i], ref) {
            census->inst_numbers[ref] = (uint32_t)census->listed_count++;
            census->operand_count += ir_operand_count(module, ref);
            count_decorations(census, module, ir_inst(module, ref)->decorations);
        }
    }
    census->inst_count += census->listed_count;
}

struct compactor {
    const struct ir_module *from;
    struct ir_module *to;
    struct ir_census census;
};

static struct ir_inst *copy_inst(struct compactor *compactor, ir_ref ref, size_t number)
{
    const uint32_t *numbers = compactor->census.inst_numbers;
    struct ir_module *to = compactor->to;
    struct ir_inst *inst = &to->insts[number];
    *inst = *ir_inst(compactor->from, ref);
    const uint32_t *operands = ir_operands(compactor->from, ref);
    inst->first_operand = (uint32_t)to->operand_count;
    for (uint32_t i = 0; i < inst->operand_count; i++) {
        bool is_literal = ir_is_literal(inst, i);
        if (!is_literal && !numbers[operands[i]])
            ir_fail_on_dangling_use(to);
        to->operands[to->operand_count++] = is_literal ? operands[i] : numbers[operands[i]];
    }
    inst->type = numbers[inst->type];
    return inst;
}

static ir_ref copy_decorations(struct compactor *compactor, ir_ref ref)
{
    ir_ref first = 0;
    for (ir_ref *link = &first; ref; ref = ir_inst(compactor->from, ref)->decorations) {
        *link = (ir_ref)compactor->to->inst_count++;
        link = &copy_inst(compactor, ref, *link)->decorations;
    }
    return first;
}

static void copy_node(struct compactor *compactor, ir_node_ref number)
{
    const struct ir_census *census = &compactor->census;
    const uint32_t *insts = census->inst_numbers, *nodes = census->node_numbers;
    ir_for_each_inst(compactor->from, census->nodes[number], ref) {
        struct ir_inst *inst = copy_inst(compactor, ref, insts[ref]);
        inst->decorations = copy_decorations(compactor, inst->decorations);
        inst->node = number;
        inst->previous = insts[inst->previous];
        inst->next = insts[inst->next];
    }

    struct ir_node *node = ir_node(compactor->to, number);
    *node = *ir_node(compactor->from, census->nodes[number]);
    node->parent = nodes[node->parent];
    node->previous = nodes[node->previous];
    node->next = nodes[node->next];
    node->first = insts[node->first];
    node->last = insts[node->last];
    if (node->kind == IR_BLOCK) {
        node->block.decorations = copy_decorations(compactor, node->block.decorations);
        node->block.successor = nodes[node->block.successor];
        return;
    }
    for (unsigned side = 0; side < 2; side++)
        node->lists[side] =
            (struct ir_list){nodes[node->lists[side].first], nodes[node->lists[side].last]};
}

void ir_compact(struct ir_module *module)
{
    ir_require_edges(module);
    const struct ir_module old = *module;
    struct compactor compactor = {.from = &old, .to = module};
    const struct ir_census *census = &compactor.census;
    ir_census_nodes(&compactor.census, &old);
    ir_census_insts(&compactor.census, &old);

    /* Arrays that have grown can be given back, so these start empty. */
    ir_module_init(module, old.job, 0, 0, 0);
    ir_module_reserve(module, census->inst_count, census->operand_count, census->node_count);
    arena_retire(&old.job->lasting, old.insts);
    arena_retire(&old.job->lasting, old.operands);
    arena_retire(&old.job->lasting, old.nodes);
    ir_module_inherit(module, &old);
    module->inst_count = census->listed_count;
    module->node_count = census->node_count;
    for (ir_node_ref number = 1; number < census->node_count; number++)
        copy_node(&compactor, number);
    module->scattered = true; /* So that it serializes to the same bytes as before. */
    module->valid_analyses = IR_SUCCESSORS;
}

void ir_reclaim_memory(struct ir_module *module)
{
    enum { MIN_RECORDS = 1 << 15 };
    if (module->optimized && module->inst_count + module->node_count >= MIN_RECORDS) {
        ir_compact(module);
        ir_end_step(module, "compact");
    }
}
