/* What the optimizer needs to know before it copies any code: how each local variable is used,
 * which variables each loop writes, and who calls whom. It covers what the entry points reach. */
#ifndef COMPILER_OPT_WALK_SURVEY_H
#define COMPILER_OPT_WALK_SURVEY_H

#include "compiler/ir/flow.h"

enum variable_flag {
    /* These pass from a parameter to its arguments. */
    VARIABLE_ESCAPES = 1 << 0, /* Its address is used by more than loads, stores and chains. */
    VARIABLE_INDEXED = 1 << 1,
    VARIABLE_INDEXED_DYNAMICALLY = 1 << 2,
    VARIABLE_REWRITTEN = 1 << 3, /* By anything but its opening store. */
    VARIABLE_STORED_WHOLE = 1 << 4,
    VARIABLE_USES = (1 << 5) - 1,

    VARIABLE_TOUCHED = 1 << 5,
    VARIABLE_PRIVATE = 1 << 6,
    VARIABLE_PICKED_DYNAMICALLY = 1 << 7, /* Even its first index is not always constant. */
    VARIABLE_PROMOTED = 1 << 8,           /* The decision: it becomes SSA values. */
};

/* A Function or Private variable, or a parameter that points to one. */
struct variable {
    ir_ref inst;
    uint32_t flags;
    /* A store of the whole variable that comes first, in a list that holds all its other uses; 0
     * if there is none. No value of it is alive outside that list, so no phi is needed there. */
    ir_ref opening_store;
    uint32_t opening_write; /* That store's place in survey.writes. */
    uint32_t list_depth, list_serial;
    ir_ref debug_declare;
    uint32_t function; /* Of a parameter; of a private variable, the last to use it. */
};

/* A store, or a pointer that is passed on. */
struct variable_write {
    uint32_t variable;
    uint32_t parameter; /* 0 for a store. */
};

struct call {
    uint32_t callee;
    bool in_continue_list;
};

struct span {
    uint32_t first, end;
};

struct function_facts {
    ir_node_ref node;
    uint32_t first_parameter, parameter_count; /* In survey.variables. */
    struct span writes, calls, private_uses;
    uint64_t own_size;   /* Sizes are in words of IR: see budget.h. */
    uint32_t call_count; /* Of the calls to it. */
    bool is_entry;
    bool stays_callable; /* Something other than a call names it. */
    bool returns_early;
    bool returns_from_breakable; /* From inside a loop or a switch. */
    bool unrolls_with_jumps;     /* A loop that asks to be unrolled has more jumps than one. */
    bool ends_invocation;
    bool qualifies_arguments; /* A parameter is Volatile or Coherent, and an argument is not. */

    /* Set by crossings_find(). */
    struct span crossings;
    bool keeps_its_edges; /* Some value could not cross a new one. */

    /* Set by plan_inlining(). */
    bool inlined;            /* Into every caller. */
    bool in_continue_list;   /* Some call, however far up, stands in one. */
    bool under_call;         /* Some call, however far up, remains. */
    uint32_t depth;          /* Of the calls inlined into it. */
    uint64_t size;           /* With those calls. */
    uint64_t private_writes; /* Bit i: it may write a private variable of index i modulo 64. */
};

struct node_facts {
    uint32_t size;             /* With all that is inside it; of a function, only its header. */
    uint32_t jump_count;       /* Of the breaks and continues that name it. */
    ir_ref first_continue;     /* Of a loop. */
    struct span writes, calls; /* Inside a loop. */
};

/* Index 0 of `variables` and `functions` is unused, so that it can mean none. */
struct survey {
    struct ir_module *module;
    unsigned passes;
    /* By instruction. Of a pointer, the variable that it leads into; of an OpFunction, with
     * SURVEY_FUNCTION added, its facts. */
    uint32_t *owners;
    struct node_facts *nodes; /* Not set inside the arms and cases that a constant rules out. */
    VECTOR(struct variable) variables; /* The private ones come first. */
    uint32_t private_end;
    VECTOR(struct function_facts) functions;
    VECTOR(struct variable_write) writes;
    VECTOR(struct call) calls;
    VECTOR(uint32_t) private_uses;
    uint32_t *callers_first;       /* Function indices; set by plan_inlining(). */
    uint64_t size;                 /* Of all that was surveyed. */
    size_t inst_count, node_count; /* Likewise. */
    bool any_volatile;             /* Some global is Volatile or Coherent. */
    bool inputs_change;            /* A built-in input may differ from one load to the next. */
};

#define SURVEY_FUNCTION 0x80000000u

void survey_module(struct survey *survey, struct ir_module *module, unsigned passes);

static inline bool loop_asks_to_unroll(const struct ir_module *module, ir_node_ref node)
{
    return ir_node(module, node)->kind == IR_LOOP &&
           ir_operand(module, ir_node(module, node)->first, 0) & SpvLoopControlUnrollMask;
}

/* NULL if `ref` is no function that was surveyed. */
static inline struct function_facts *survey_function_of(const struct survey *survey, ir_ref ref)
{
    uint32_t owner = survey->owners[ref];
    return owner & SURVEY_FUNCTION ? &survey->functions.items[owner - SURVEY_FUNCTION] : NULL;
}

/* The unused first one if `pointer` leads into none. */
static inline struct variable *survey_variable_of(const struct survey *survey, ir_ref pointer)
{
    uint32_t owner = survey->owners[pointer];
    return &survey->variables.items[owner & SURVEY_FUNCTION ? 0 : owner];
}

#endif
