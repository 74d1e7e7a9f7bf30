/* The walk copies each function in tree order, and every pass has its say before an instruction is
 * inserted. So each sees the others' results at once, a callee is copied straight into its caller,
 * and a dead arm is never copied. The source stays intact: a function that the walk gives up on
 * keeps its old body. "Source" instructions and nodes are the old ones; all others are of the copy.
 *
 * The parts below keep their own state and know nothing of the walker. Each may use those above it.
 * This header is for the files that drive them, which call each other as the tree nests. */
#ifndef COMPILER_OPT_WALK_WALKER_H
#define COMPILER_OPT_WALK_WALKER_H

#include "compiler/opt/walk/debug_info.h"
#include "compiler/opt/walk/jumps.h"
#include "compiler/opt/walk/memory.h"
#include "compiler/opt/walk/walk.h"

struct inlined_call;

/* A phi of a loop's header that waits for the value of its back edge. */
struct open_phi {
    slot_ref slot;
    ir_ref phi;
};

/* Where in the source the walk is. */
struct walk_position {
    const struct function_facts *function; /* The one that gets the copy. */
    const struct function_facts *source;   /* The one being copied: that one, or a callee. */
    struct inlined_call *call;             /* The innermost, or NULL. */
    unsigned depth;                        /* In lists. */
    VECTOR(struct open_phi) open_phis;     /* Of the loops around it, outermost first. */
};

struct walker {
    struct ir_module *module;
    const struct walk_policy *policy;
    struct walk_position at;
    struct walk_findings findings;
    /* The instructions that may have used a loop's phi before it proved constant. */
    struct span late_constant_users;

    struct survey survey;    /* What is known of the source ahead of time. */
    struct budget budget;    /* What may be spent. */
    struct emitter emitter;  /* Simplifies, numbers and inserts instructions. */
    struct memory memory;    /* Forwards loads and stores. */
    struct type_facts types; /* Which types slots can hold. */
    struct slots slots;      /* Current values, and phis where paths meet. */
    struct jumps jumps;      /* Where breaks, continues and inlined returns lead. */
    struct places places;    /* Promoted variables. */
    struct copies copies;    /* What stands for each source instruction. */
    struct debug_info debug; /* Lines, scopes and the values of variables. */
};

/* Each function that copies control flow returns whether its end can be reached. */

/* walk.c */
bool walk_list(struct walker *walker, ir_node_ref source, unsigned side);
/* Gives a promoted variable its slots, and its initializer's value. */
void walk_declare(struct walker *walker, const struct variable *variable);

/* branches.c */
bool walk_if(struct walker *walker, ir_node_ref source);
bool walk_switch(struct walker *walker, ir_node_ref source);

/* loops.c */
bool walk_loop(struct walker *walker, ir_node_ref source);

/* After the walk: whether late constants are worth another. */
bool loops_left_work(const struct walker *walker);

/* unroll.c */
struct unrolling {
    uint32_t trip_count; /* How often the header runs at most; 0 if the loop is to stay. */
    bool ends_in_body;   /* The last trip does, ahead of any continue. */
};

struct unrolling unroll_plan(struct walker *walker, ir_node_ref source);
bool unroll_loop(struct walker *walker, ir_node_ref source, struct unrolling plan);

/* inline.c */
bool inline_call(struct walker *walker, ir_ref source, const struct function_facts *callee);
void inline_return(struct walker *walker, ir_ref source);

#endif
