/* Builds a function's control-flow tree by walking its blocks in structured order, with a stack of
 * the constructs that are open. Each construct gives its merge block, continue target and cases a
 * role; a branch to a block with a role becomes a jump, and any other continues the current list.
 * So the order of blocks in the module does not matter, and those that nothing reaches drop out.
 *
 * The arms of a selection may branch into each other. Each block where paths join then follows a
 * region, a switch of one case, and a branch to it breaks that region. With joins a and b:
 *
 *     switch { switch { if c { ... } else { ... }  a }  b }  merge
 *
 * The first join needs none, since the if itself can end there. */
#include "compiler/ir/intern.h"
#include "compiler/spirv/cases.h"
#include "compiler/spirv/decode.h"
#include "compiler/spirv/sequence.h"

/* The stack's first entry stands for the function. Depths are indices into it. */
struct open_construct {
    ir_node_ref node;
    uint32_t at;
    struct source_block *merge;                       /* NULL for a branch whose arms never meet. */
    struct source_block *second;                      /* The else target or the continue target. */
    struct source_block *header;                      /* Of a loop. */
    struct source_block *list_exit;                   /* Where the end of the current list leads. */
    struct role merge_role, second_role, header_role; /* As they were outside. */
    uint32_t first_case, next_case, end_case;         /* In reader.cases. */
    ir_node_ref case_node;
    uint16_t loop_depth, switch_depth; /* Of the innermost, itself included; 0 if none. */
    uint16_t region_depth;             /* Likewise. A region counts as no switch. */
    uint8_t side;
    bool in_continue_list; /* Of any loop around, or its own. */
    bool merge_reached, continue_reached;
};

static struct open_construct *innermost(const struct reader *reader)
{
    return vector_last(&reader->constructs);
}

static struct role take_role(struct reader *reader, struct source_block *block, unsigned kind)
{
    struct role outer = block->role;
    block->role = (struct role){(uint16_t)kind, (uint16_t)(reader->constructs.count - 1)};
    return outer;
}

static struct open_construct *open_construct(struct reader *reader, ir_ref header, size_t at,
                                             struct source_block *merge)
{
    if (reader->constructs.count > IR_MAX_NESTING)
        job_fail(reader->job, SHADERD_LIMIT_EXCEEDED,
                 "word %zu: control flow is nested deeper than the limit of %d", at,
                 IR_MAX_NESTING);
    const struct open_construct *outer = innermost(reader);
    struct open_construct *construct = vector_push(reader->job, &reader->constructs);
    *construct = (struct open_construct){
        .node = ir_push_construct(&reader->builder, header),
        .at = (uint32_t)at,
        .merge = merge,
        .list_exit = merge,
        .loop_depth = outer->loop_depth,
        .switch_depth = outer->switch_depth,
        .region_depth = outer->region_depth,
        .in_continue_list = outer->in_continue_list,
    };
    if (merge)
        construct->merge_role = take_role(reader, merge, ROLE_MERGE);
    return construct;
}

static _Noreturn void refuse_branch(const struct reader *reader, size_t at,
                                    const struct source_block *target, const char *problem)
{
    reader_fail(reader, at, "control flow is not structured: the branch to block %u %s",
                reader->words[target->label_at + 1], problem);
}

static void note_arrival(struct reader *reader, const struct source_block *target)
{
    struct open_construct *construct = &reader->constructs.items[target->role.depth];
    construct->merge_reached |= target->role.kind == ROLE_MERGE;
    construct->continue_reached |= target->role.kind == ROLE_CONTINUE;
}

/* A branch to a case makes that the place where the current case ends. */
static void note_fall_through(struct reader *reader, struct source_block *target, size_t at)
{
    if (target->role.kind != ROLE_CASE)
        return;
    struct open_construct *construct = &reader->constructs.items[target->role.depth];
    if (construct->list_exit && construct->list_exit != target)
        refuse_branch(reader, at, target, "falls through to a second case");
    construct->list_exit = reader->cases.items[construct->next_case - 1].falls_to = target;
}

static void emit_jump(struct reader *reader, const struct source_block *target, size_t at)
{
    unsigned depth = target->role.depth, kind = target->role.kind;
    const struct open_construct *construct = &reader->constructs.items[depth];
    const struct open_construct *here = innermost(reader);
    if (here->loop_depth > depth || (here->loop_depth != depth && here->switch_depth > depth))
        refuse_branch(reader, at, target, "leaves an inner loop or switch as well");
    if (here->region_depth > depth &&
        (kind == ROLE_CASE || ir_node(reader->module, construct->node)->kind == IR_IF))
        refuse_branch(reader, at, target, "leaves an inner selection as well");
    if (kind == ROLE_HEADER || (kind == ROLE_CONTINUE && construct->side == IR_CONTINUING))
        refuse_branch(reader, at, target,
                      "goes back, but not from the end of a continue construct");
    note_arrival(reader, target);
    ir_build_jump(&reader->builder, kind == ROLE_CONTINUE ? OpContinue : OpBreak,
                  kind == ROLE_CASE ? construct->case_node : construct->node);
}

/* Like each function below that returns a block, returns the one that the current list goes on
 * with, or NULL if the list has ended. */
static struct source_block *follow_branch(struct reader *reader, struct source_block *target,
                                          size_t at)
{
    if (!target->role.kind) {
        if (target->emitted)
            refuse_branch(reader, at, target, "joins or repeats a path without a merge");
        return target;
    }
    note_fall_through(reader, target, at);
    if (target == innermost(reader)->list_exit)
        note_arrival(reader, target);
    else
        emit_jump(reader, target, at);
    return NULL;
}

static void open_loop(struct reader *reader, struct source_block *header)
{
    enum { CONTROL_WORD = 3 };
    size_t at = header->merge_at;
    const uint32_t *words = reader->words + at;
    struct source_block *merge = reader_block(reader, words[1], at);
    struct source_block *continue_target = reader_block(reader, words[2], at);
    if (merge == header || merge == continue_target)
        reader_fail(reader, at, "its merge block is also its header or its continue target");
    ir_ref op_loop = ir_inst_create(reader->module, OpLoop, 0, words + CONTROL_WORD,
                                    reader_length(reader, at) - CONTROL_WORD);
    struct open_construct *loop =
        open_construct(reader, op_loop, at, header->is_endless_loop ? NULL : merge);
    loop->loop_depth = (uint16_t)(reader->constructs.count - 1);
    loop->header = header;
    loop->list_exit = loop->second = continue_target;
    loop->header_role = take_role(reader, header, ROLE_HEADER);
    loop->second_role = take_role(reader, continue_target, ROLE_CONTINUE);
}

static ir_ref create_op_if(struct reader *reader, size_t at, uint32_t control)
{
    enum { WEIGHED_LENGTH = 6 };
    const uint32_t *words = reader->words + at;
    ir_ref condition = reader_value(reader, words[1], at);
    if (reader_length(reader, at) == WEIGHED_LENGTH)
        return ir_inst_create(reader->module, OpIf, 0,
                              IR_OPERANDS(condition, control, words[4], words[5]));
    return ir_inst_create(reader->module, OpIf, 0, IR_OPERANDS(condition, control));
}

static struct source_block *emit_bare_if(struct reader *reader, struct source_block *const arms[2],
                                         size_t at)
{
    note_fall_through(reader, arms[IR_THEN], at);
    note_fall_through(reader, arms[IR_ELSE], at);
    bool else_jumps = !arms[IR_THEN]->role.kind ||
                      (arms[IR_ELSE]->role.kind && arms[IR_THEN] == innermost(reader)->list_exit);
    ir_node_ref node = ir_push_construct(&reader->builder, create_op_if(reader, at, 0));
    if (else_jumps)
        ir_push_else(&reader->builder, node);
    emit_jump(reader, arms[else_jumps], at);
    ir_pop(&reader->builder, node);
    return follow_branch(reader, arms[!else_jumps], at);
}

static struct open_construct *open_switch(struct reader *reader, ir_ref selector, uint32_t control,
                                          size_t at, struct source_block *merge)
{
    ir_ref header = ir_inst_create(reader->module, OpSwitchOn, 0, IR_OPERANDS(selector, control));
    struct open_construct *construct = open_construct(reader, header, at, merge);
    construct->first_case = (uint32_t)reader->cases.count;
    return construct;
}

static void open_region(struct reader *reader, size_t at, struct source_block *merge)
{
    struct ir_module *module = reader->module;
    struct open_construct *region =
        open_switch(reader, ir_scalar_constant(module, ir_uint_type(module), 0), 0, at, merge);
    region->list_exit = NULL;
    region->region_depth = (uint16_t)(reader->constructs.count - 1);
    reader->has_regions = true;
    ir_push_case(&reader->builder, region->node,
                 ir_inst_create(module, OpCase, 0, IR_OPERANDS(true)));
}

/* Returns the block where the if itself ends, or NULL if its arms only ever jump. */
static struct source_block *open_regions(struct reader *reader, const struct tangle *tangle,
                                         struct source_block *merge, size_t at)
{
    if (merge)
        open_region(reader, at, merge);
    /* An if cannot be left from inside another, which a fork makes. */
    size_t first = tangle->forks ? 0 : 1;
    for (size_t i = tangle->joins.count; i-- > first;)
        open_region(reader, at, tangle->joins.items[i]);
    return first ? tangle->joins.items[0] : NULL;
}

static struct source_block *emit_conditional(struct reader *reader, size_t at, size_t merge_at)
{
    const uint32_t *words = reader->words;
    struct source_block *arms[2] = {reader_block(reader, words[at + 2], at),
                                    reader_block(reader, words[at + 3], at)};
    if (!merge_at && arms[IR_THEN] == arms[IR_ELSE])
        return follow_branch(reader, arms[IR_THEN], at);
    if (!merge_at && (arms[IR_THEN]->role.kind || arms[IR_ELSE]->role.kind))
        return emit_bare_if(reader, arms, at);

    struct source_block *merge =
        merge_at ? reader_block(reader, words[merge_at + 1], merge_at) : NULL;
    struct tangle tangle = reader_find_tangle(reader, arms, merge, at);
    if (unlikely(tangle.joins.count > 0 || tangle.forks))
        merge = open_regions(reader, &tangle, merge, at);
    ir_ref op_if = create_op_if(reader, at, merge_at ? words[merge_at + 2] : 0);
    open_construct(reader, op_if, at, merge)->second = arms[IR_ELSE];
    return follow_branch(reader, arms[IR_THEN], at);
}

static bool is_own_case(const struct reader *reader, const struct source_block *block)
{
    return block->role.kind == ROLE_CASE && block->role.depth == reader->constructs.count - 1;
}

static struct source_block *start_case(struct reader *reader, struct open_construct *construct)
{
    const struct source_case *each = &reader->cases.items[construct->next_case++];
    construct->case_node = ir_push_case(&reader->builder, construct->node, each->header);
    construct->list_exit = NULL;
    if (is_own_case(reader, each->target) && !each->target->emitted)
        return each->target;
    return follow_branch(reader, each->target, construct->at);
}

static struct source_block *emit_switch(struct reader *reader, size_t at, size_t merge_at)
{
    if (!merge_at)
        reader_fail(reader, at, "control flow is not structured: it has no OpSelectionMerge");
    const uint32_t *merge_words = reader->words + merge_at;
    ir_ref selector = reader_value(reader, reader->words[at + 1], at);
    struct open_construct *construct = open_switch(reader, selector, merge_words[2], at,
                                                   reader_block(reader, merge_words[1], merge_at));
    construct->switch_depth = (uint16_t)(reader->constructs.count - 1);
    reader_find_cases(reader, at, selector, construct->switch_depth);
    construct->next_case = construct->first_case;
    construct->end_case = (uint32_t)reader->cases.count;
    return start_case(reader, construct);
}

/* `previous` is the last source block that was emitted, wherever that went. */
static struct source_block *emit_block(struct reader *reader, struct source_block *block,
                                       struct source_block *previous)
{
    size_t merge_at = block->merge_at;
    if (merge_at && reader_op(reader, merge_at) == OpLoopMerge) {
        open_loop(reader, block);
        merge_at = 0;
    }
    block->emitted = true;
    block->ends_in = reader->builder.cursor.node;
    if (previous && previous->ends_in == block->ends_in) {
        previous->ends_in = 0;
    } else {
        struct id_entry *label = reader_id(reader, reader->words[block->label_at + 1], 0);
        if (label->last_decoration)
            ir_node(reader->module, block->ends_in)->block.decorations =
                reader_take_decorations(reader, label);
        previous = NULL;
    }
    reader_emit_block_contents(reader, block, previous);

    size_t at = block->terminator_at;
    switch (reader_op(reader, at)) {
    case OpBranch:
        return follow_branch(reader, reader_block(reader, reader->words[at + 1], at), at);
    case OpBranchConditional:
        return emit_conditional(reader, at, merge_at);
    case OpSwitch:
        return emit_switch(reader, at, merge_at);
    default:
        decode_instruction(reader, at);
        return NULL;
    }
}

static struct source_block *start_continue_list(struct reader *reader, struct open_construct *loop)
{
    ir_push_continuing(&reader->builder, loop->node);
    loop->side = IR_CONTINUING;
    loop->in_continue_list = true;
    loop->list_exit = loop->header;
    if (!loop->continue_reached || loop->second == loop->header)
        return NULL;
    if (loop->second->emitted)
        refuse_branch(reader, loop->at, loop->second, "continues two loops");
    return loop->second;
}

static struct source_block *close_construct(struct reader *reader)
{
    struct open_construct *construct = innermost(reader);
    unsigned kind = ir_node(reader->module, construct->node)->kind;
    if (kind == IR_LOOP) {
        construct->second->role = construct->second_role;
        construct->header->role = construct->header_role;
    } else if (kind == IR_SWITCH) {
        reader_order_cases(reader, construct->at, construct->first_case);
        for (; reader->cases.count > construct->first_case; reader->cases.count--)
            if (is_own_case(reader, vector_last(&reader->cases)->target))
                vector_last(&reader->cases)->target->role = (struct role){0};
    }
    if (construct->merge)
        construct->merge->role = construct->merge_role;
    reader->constructs.count--;
    ir_pop(&reader->builder, construct->node);
    if (construct->merge_reached)
        return follow_branch(reader, construct->merge, construct->at);
    /* Every path through a continue construct must lead to the back edge, even a dead one. */
    if (!innermost(reader)->in_continue_list)
        ir_build(&reader->builder, OpUnreachable, 0, NULL, 0);
    return NULL;
}

static struct source_block *start_next_list(struct reader *reader)
{
    struct open_construct *construct = innermost(reader);
    unsigned kind = ir_node(reader->module, construct->node)->kind;
    if (construct->next_case < construct->end_case)
        return start_case(reader, construct);
    if (kind == IR_LOOP && construct->side == IR_BODY)
        return start_continue_list(reader, construct);
    if (kind != IR_IF || construct->side == IR_ELSE)
        return close_construct(reader);

    construct->side = IR_ELSE;
    ir_push_else(&reader->builder, construct->node);
    return follow_branch(reader, construct->second, construct->at);
}

void reader_emit_body(struct reader *reader)
{
    reader->constructs.count = 0;
    reader_find_endless_loops(reader);
    *vector_push(reader->job, &reader->constructs) = (struct open_construct){0};
    struct source_block *previous = NULL, *block = &reader->blocks.items[reader->first_block];
    while (block || reader->constructs.count > 1) {
        if (block) {
            struct source_block *next = emit_block(reader, block, previous);
            previous = block;
            block = next;
        } else {
            block = start_next_list(reader);
        }
    }
}
