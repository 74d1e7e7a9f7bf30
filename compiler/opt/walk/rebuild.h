/* The optimizer's main walk. It copies each function in tree order, and every pass has its say
 * before an instruction is inserted, so each sees the others' results at once and dead branches
 * are never copied. The source stays intact: past the work budget, a function keeps its old body.
 *
 * "Source" instructions and nodes are the old ones; all others are of the copy. */
#ifndef COMPILER_OPT_WALK_REBUILD_H
#define COMPILER_OPT_WALK_REBUILD_H

#include "compiler/ir/builder.h"
#include "compiler/ir/intern.h"
#include "compiler/opt/rules/simplify.h"
#include "compiler/opt/walk/survey.h"
#include "shaderd/compile.h"

/* Something that has a current value as the walk goes on: a part of a promoted variable, a source
 * phi, or the result of an inlined call. Where paths join, slots that differ get a phi. */
struct slot {
    ir_ref value; /* 0 if undefined. */
    ir_ref type;
    uint32_t flags;     /* IR_RELAXED and IR_NON_UNIFORM, for its phis. */
    uint32_t logged_in; /* The scope that last saved its old value. */
    uint32_t row;       /* While a join is resolved: where its values are gathered, plus one. */
};

/* A list of the copy. What it writes to older slots is undone when it closes. */
struct scope {
    uint32_t id, slot_count, log_count;
};

/* The edges that lead to one block. */
struct join {
    uint32_t slot_count, log_count; /* As its construct began. */
    uint32_t first_edge, last_edge, edge_count;
    ir_node_ref dominator;
};

/* What a pointer into a promoted variable stands for. */
struct place {
    uint32_t slot;
    ir_ref type; /* 0 if out of bounds. */
    bool is_split;
    uint8_t index_count;
    uint16_t indices[2]; /* Into a matrix or vector that one slot holds. */
};

/* Added to the index of a place where a value would be. */
#define PLACE_TAG 0x80000000u

/* Where the jumps that name a source construct go. */
struct target {
    ir_node_ref construct; /* 0 for a loop that is being unrolled. */
    struct join *exit, *next_iteration;
    struct target *outer;        /* The loop or switch around a loop or switch, within one call. */
    uint32_t return_count;       /* Of the exits that are inlined returns. */
    ir_node_ref break_dominator; /* Of the other exits. */
    uint32_t scope;
    bool left;
};

struct inlined_call {
    struct target *wrapper; /* What a return leaves; NULL if it returns only at its end. */
    uint32_t result_slot, returned_slot;
    bool has_returned;
};

struct slot_change;
struct edge;
struct memory_state;

struct rebuilder {
    struct simplifier simplifier; /* First, so that its callback can find the rest. */
    struct ir_module *module;
    struct ir_builder builder;
    struct survey survey;
    unsigned passes;
    size_t source_inst_count;

    uint32_t *values;        /* By source instruction: its copy, a tagged place, or 0. */
    uint16_t *type_facts;    /* By source type; see ssa.c. */
    struct target **targets; /* By source construct. */
    uint32_t *phi_slots;     /* By source block: the first slot of its phis. */

    const struct function_facts *function;
    struct inlined_call *call; /* The innermost, or NULL. */
    struct target *breakable;  /* The innermost loop or switch of that call, or NULL. */
    unsigned depth, continue_depth;

    VECTOR(struct slot) slots;
    VECTOR(struct place) places;
    VECTOR(struct slot_change) log;
    VECTOR(struct slot_change) changes;
    VECTOR(struct edge) edges;
    VECTOR(uint32_t) stack;         /* Working space, left as it was found. */
    VECTOR(ir_node_ref) dominators; /* Of the cursor's block, by depth; itself last. */
    struct scope scope;
    uint32_t last_scope;

    ir_ref *numbered;
    size_t numbered_mask;
    struct memory_state *memory;

    int64_t spare_work;
    int64_t spare_unrolling; /* In instructions. */
    bool is_first_round, another_round_pays;
    jmp_buf give_up;
};

/* Returns whether another round would find more. */
bool opt_rebuild(struct ir_module *module, unsigned passes, bool is_first_round);

/* Leaves the current function as it was: it is past the budget, or not valid SPIR-V. */
_Noreturn void rebuild_give_up(struct rebuilder *rebuilder) __attribute__((cold));

static inline void rebuild_spend(struct rebuilder *rebuilder, size_t work)
{
    if (unlikely((rebuilder->spare_work -= (int64_t)work) < 0))
        rebuild_give_up(rebuilder);
}

static inline void stack_push(struct rebuilder *rebuilder, uint32_t word)
{
    *vector_push(rebuilder->module->job, &rebuilder->stack) = word;
}

/* rebuild.c. A function that copies control flow returns whether its end can be reached. */
bool rebuild_list(struct rebuilder *rebuilder, ir_node_ref source, unsigned side);
void rebuild_dead_end(struct rebuilder *rebuilder);
void rebuild_jump(struct rebuilder *rebuilder, unsigned op, struct target *target);
void rebuild_inst(struct rebuilder *rebuilder, ir_ref source);
ir_ref rebuild_global(struct rebuilder *rebuilder, ir_ref source);
/* Simplifies and numbers a pure instruction in no list, and inserts it if it is still needed. */
ir_ref rebuild_emit(struct rebuilder *rebuilder, ir_ref ref);
/* Makes `value` stand for a source instruction, keeping what decorations ask. */
void rebuild_replace(struct rebuilder *rebuilder, ir_ref source, ir_ref value);

static always_inline ir_ref rebuild_value(struct rebuilder *rebuilder, ir_ref source)
{
    uint32_t value = rebuilder->values[source];
    return likely((int32_t)value > 0) ? value : rebuild_global(rebuilder, source);
}

/* A copy in no list, of the operands' copies. */
static always_inline ir_ref rebuild_copy(struct rebuilder *rebuilder, ir_ref source)
{
    struct ir_module *module = rebuilder->module;
    const struct ir_inst *inst = ir_inst(module, source);
    size_t count = inst->operand_count;
    ir_ref ref =
        ir_inst_allocate(module, inst->op, inst->type, count, inst->literal_mask, inst->flags);
    const uint32_t *from = &module->operands[inst->first_operand];
    uint32_t *to = module->operands + module->operand_count - count;
    int32_t literals = ir_literal_bits(inst->literal_mask);
    for (size_t i = 0; i < count; i++, literals >>= 1)
        to[i] = literals & 1 ? from[i] : rebuild_value(rebuilder, from[i]);
    ir_inst(module, ref)->decorations = inst->decorations;
    return ref;
}

static always_inline bool rebuild_dominates(const struct rebuilder *rebuilder, ir_node_ref node)
{
    uint32_t depth = ir_node(rebuilder->module, node)->block.depth;
    return depth == 0 ||
           (depth < rebuilder->dominators.count && rebuilder->dominators.items[depth] == node);
}

/* Whether an instruction of the copy, or a global, dominates the cursor. */
static always_inline bool rebuild_is_available(const struct rebuilder *rebuilder, ir_ref ref)
{
    return rebuild_dominates(rebuilder, ir_inst(rebuilder->module, ref)->node);
}

/* slots.c */
uint32_t slot_add(struct rebuilder *rebuilder, ir_ref type, unsigned flags);
void slot_write(struct rebuilder *rebuilder, uint32_t index, ir_ref value);
ir_ref slot_read(struct rebuilder *rebuilder, uint32_t index);
/* Returns the scope around it, for scope_close(). */
struct scope scope_open(struct rebuilder *rebuilder);
void scope_close(struct rebuilder *rebuilder, struct scope outer);
void dominators_move_to(struct rebuilder *rebuilder, ir_node_ref block);
void dominators_enter_block(struct rebuilder *rebuilder, ir_node_ref dominator);
ir_node_ref dominators_meet(const struct rebuilder *rebuilder, ir_node_ref block);
struct join join_begin(const struct rebuilder *rebuilder);
void join_add_edge(struct rebuilder *rebuilder, struct join *join, bool is_return);
/* Starts the cursor's block as the one that the edges lead to. There must be at least one. */
void join_resolve(struct rebuilder *rebuilder, const struct join *join);
ir_ref join_partial_phi(struct rebuilder *rebuilder, const struct join *join, ir_ref value);
void phis_add_slots(struct rebuilder *rebuilder, ir_node_ref source_block);
void phis_leave_block(struct rebuilder *rebuilder, ir_node_ref source_block);
void phis_write_slots(struct rebuilder *rebuilder, ir_node_ref source_block, uint32_t edge_index);

/* branches.c */
bool rebuild_if(struct rebuilder *rebuilder, ir_node_ref source);
bool rebuild_switch(struct rebuilder *rebuilder, ir_node_ref source);
void breakable_open(struct rebuilder *rebuilder, struct target *target);
bool breakable_close(struct rebuilder *rebuilder, struct target *target, ir_node_ref source);

/* loops.c */
bool rebuild_loop(struct rebuilder *rebuilder, ir_node_ref source);

/* unroll.c: the number of times that the loop's header runs, or 0 if it is to stay a loop. */
uint32_t unroll_plan(struct rebuilder *rebuilder, ir_node_ref source);
bool unroll_loop(struct rebuilder *rebuilder, ir_node_ref source, uint32_t trip_count);

/* inline_plan.c: returns false if the calls go in a circle. */
bool plan_inlining(struct rebuilder *rebuilder);

/* inline.c */
bool inline_call(struct rebuilder *rebuilder, ir_ref source, const struct function_facts *callee);
void inline_return(struct rebuilder *rebuilder, ir_ref source);
bool inline_finish_returns(struct rebuilder *rebuilder, const struct target *target,
                           ir_node_ref source);

/* ssa.c */
bool type_fits_phi(struct rebuilder *rebuilder, ir_ref type);
void ssa_choose_variables(struct rebuilder *rebuilder);
void ssa_declare(struct rebuilder *rebuilder, const struct variable *variable);
uint32_t ssa_slot_count(struct rebuilder *rebuilder, const struct place *place);
void ssa_access_chain(struct rebuilder *rebuilder, ir_ref source);
void ssa_load(struct rebuilder *rebuilder, ir_ref source);
void ssa_store(struct rebuilder *rebuilder, ir_ref source);

/* debug_info.c */
void debug_info_copy(struct rebuilder *rebuilder, ir_ref source);
void debug_info_describe_store(struct rebuilder *rebuilder, const struct variable *variable,
                               ir_ref store);

/* numbering.c: inserts `ref`, unless an equal instruction dominates. Returns whichever stands. */
void numbering_init(struct rebuilder *rebuilder);
ir_ref numbering_insert(struct rebuilder *rebuilder, ir_ref ref);
ir_ref numbering_insert_in_block(struct rebuilder *rebuilder, ir_ref ref);

/* memory.c: these take a copy in no list. */
void memory_init(struct rebuilder *rebuilder);
ir_ref memory_load(struct rebuilder *rebuilder, ir_ref load);
void memory_store(struct rebuilder *rebuilder, ir_ref store);
/* Anything may have been read or written just now. */
void memory_barrier(struct rebuilder *rebuilder);

#endif
