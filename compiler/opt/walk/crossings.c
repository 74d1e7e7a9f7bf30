#include "compiler/opt/walk/crossings.h"

#include "compiler/opt/access.h"

/* A mark is 0 for a value that does not cross, and otherwise one more than the length of the chain
 * of instructions that must be made again for it. */
enum { IN_SLOT = 1, MAX_REMADE_CHAIN = 8, CANNOT_CROSS = UINT8_MAX };

enum { LEFT_BY_RETURN = 1 << 0, LEFT_BY_CONTINUE = 1 << 1 };

struct finder {
    const struct ir_module *module;
    struct type_facts *types;
    struct function_facts *function;
    uint8_t *marks;   /* By instruction. */
    uint8_t *left_by; /* By node. */
    /* By node: the order of the first block past the innermost construct around it that gains
     * edges, or 0 if there is none. */
    uint32_t *ends;
};

static uint32_t order_of(const struct ir_module *module, ir_node_ref block)
{
    return ir_node(module, block)->block.order;
}

static bool may_unroll(const struct finder *finder, ir_node_ref node)
{
    return finder->function->unrolls_with_jumps && loop_asks_to_unroll(finder->module, node);
}

static void note_left(struct finder *finder, ir_node_ref node, ir_node_ref until, unsigned how)
{
    for (; node != until && !(finder->left_by[node] & how);
         node = ir_node(finder->module, node)->parent)
        finder->left_by[node] |= how;
}

static void find_left_constructs(struct finder *finder)
{
    const struct ir_module *module = finder->module;
    const struct function_facts *function = finder->function;
    ir_for_each_block(module, function->node, block) {
        ir_ref last = ir_node(module, block)->last;
        unsigned op = ir_op(module, last);
        if ((op == OpReturn || op == OpReturnValue) && function->call_count)
            note_left(finder, block, function->node, LEFT_BY_RETURN);
        else if (op == OpContinue && may_unroll(finder, ir_jump_construct(module, last)))
            note_left(finder, block, ir_jump_construct(module, last), LEFT_BY_CONTINUE);
    }
}

static uint32_t find_end(const struct finder *finder, ir_node_ref ref)
{
    const struct ir_module *module = finder->module;
    const struct ir_node *node = ir_node(module, ref), *parent = ir_node(module, node->parent);
    bool unrolls = may_unroll(finder, node->parent);
    if (unrolls && node->side == IR_BODY) /* Each trip is a construct of its own. */
        return order_of(module, parent->lists[IR_CONTINUING].first);
    bool is_breakable = parent->kind == IR_LOOP || parent->kind == IR_SWITCH;
    return unrolls || (is_breakable && finder->left_by[node->parent])
               ? order_of(module, parent->next)
               : finder->ends[node->parent];
}

static bool is_repeatable(const struct ir_module *module, ir_ref ref)
{
    if (ir_op(module, ref) != OpLoad)
        return inst_traits(module, ref) & OP_PURE || ir_op(module, ref) == OpSampledImage;
    ir_ref pointer_type = ir_type_of(module, ir_operand(module, ref, 0));
    return ir_pointer_storage(module, pointer_type) == SpvStorageClassUniformConstant &&
           !access_is_ordered(module, ref);
}

static unsigned mark(struct finder *finder, ir_ref value, unsigned depth);

static unsigned mark_operands(struct finder *finder, ir_ref value, unsigned depth)
{
    const struct ir_module *module = finder->module;
    unsigned longest = IN_SLOT;
    job_check_stack(module->job);
    if (depth == MAX_REMADE_CHAIN || !is_repeatable(module, value))
        return CANNOT_CROSS;
    ir_for_each_ref(module, value, index) {
        ir_ref operand = ir_operand(module, value, index);
        unsigned length =
            finder->ends[ir_inst(module, operand)->node] ? mark(finder, operand, depth + 1) : 0;
        longest = length > longest ? length : longest;
    }
    return longest > MAX_REMADE_CHAIN ? CANNOT_CROSS : longest + 1;
}

static unsigned mark(struct finder *finder, ir_ref value, unsigned depth)
{
    if (!finder->marks[value]) {
        struct type_fact type = type_facts_of(finder->types, ir_type_of(finder->module, value));
        unsigned length = type.fits_phi ? IN_SLOT : mark_operands(finder, value, depth);
        finder->marks[value] = length == CANNOT_CROSS && type.fits_slot ? IN_SLOT : length;
    }
    return finder->marks[value];
}

static void note_use(struct finder *finder, ir_ref value, ir_node_ref block)
{
    uint32_t end = finder->ends[ir_inst(finder->module, value)->node];
    if (end && order_of(finder->module, block) >= end && mark(finder, value, 0) == CANNOT_CROSS)
        finder->function->keeps_its_edges = true;
}

/* It is never made again, even for another use that crosses, since the block that it comes from
 * may have to stay empty. A value that goes into one phi may go into another. */
static void note_phi_operand(struct finder *finder, ir_ref value, ir_node_ref block)
{
    uint32_t end = finder->ends[ir_inst(finder->module, value)->node];
    if (end && (order_of(finder->module, block) >= end ||
                !type_facts_of(finder->types, ir_type_of(finder->module, value)).fits_phi))
        finder->marks[value] = IN_SLOT;
}

static void note_uses(struct finder *finder, ir_node_ref block)
{
    const struct ir_module *module = finder->module;
    const struct ir_node *node = ir_node(module, block);
    ir_for_each_inst(module, block, ref) {
        unsigned op = ir_op(module, ref);
        if (op == OpPhi) {
            /* A new edge would need an undefined operand for it. */
            if (!type_facts_of(finder->types, ir_type_of(module, ref)).fits_slot)
                finder->function->keeps_its_edges = true;
        } else if (op != OpBreak && op != OpContinue &&
                   !(ir_inst(module, ref)->flags & IR_DEBUG_INFO)) {
            ir_for_each_ref(module, ref, index)
                note_use(finder, ir_operand(module, ref, index), block);
        }
    }

    /* A phi's operand is used at the end of the block that it comes from. */
    ir_for_each_successor(module, block, successor)
        ir_for_each_phi(module, successor, phi)
            note_phi_operand(
                finder, ir_operand(module, phi, node->block.successor ? node->block.edge_index : 0),
                block);
    if (node->next && !node->block.successor)
        note_use(finder, ir_operand(module, ir_node(module, node->next)->first, 0), block);
}

static void list_crossings(struct crossings *crossings, const struct finder *finder)
{
    const struct ir_module *module = finder->module;
    ir_for_each_block(module, finder->function->node, block) {
        ir_for_each_inst(module, block, ref) {
            if (!finder->marks[ref])
                continue;
            *vector_push(module->job, &crossings->all) =
                (struct crossing){.source = ref, .is_remade = finder->marks[ref] != IN_SLOT};
            if (!crossings->first_in_block[block])
                crossings->first_in_block[block] = (uint32_t)crossings->all.count;
        }
    }
}

static void search_function(struct crossings *crossings, struct finder *finder)
{
    const struct ir_module *module = finder->module;
    struct function_facts *function = finder->function;
    job_check_stop(module->job);
    find_left_constructs(finder);
    ir_for_each_node(module, function->node, node)
        finder->ends[node] = find_end(finder, node);
    ir_for_each_block(module, function->node, block)
        note_uses(finder, block);
    if (function->keeps_its_edges)
        return;
    function->crossings.first = (uint32_t)crossings->all.count;
    list_crossings(crossings, finder);
    function->crossings.end = (uint32_t)crossings->all.count;
}

void crossings_find(struct crossings *crossings, struct survey *survey, struct type_facts *types)
{
    const struct ir_module *module = survey->module;
    struct job *job = module->job;
    struct finder finder = {.module = module, .types = types};
    for (size_t i = 1; i < survey->functions.count; i++) {
        struct function_facts *function = finder.function = &survey->functions.items[i];
        if (!function->unrolls_with_jumps &&
            !(function->returns_from_breakable && function->call_count))
            continue;
        if (!finder.marks) {
            finder.marks = job_scratch_zeroed(job, module->inst_count);
            finder.left_by = job_scratch_zeroed(job, module->node_count);
            finder.ends = job_scratch_zeroed(job, module->node_count * sizeof(uint32_t));
            crossings->first_in_block =
                job_scratch_zeroed(job, module->node_count * sizeof(uint32_t));
        }
        search_function(crossings, &finder);
    }
}
