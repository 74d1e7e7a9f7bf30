/* The IR in memory: flat arrays of instructions and nodes, linked by 32-bit indices.
 *
 * It means what the serialized form means (include/shaderd/ir_format.h), but its lists are linked
 * so that they can be edited. Creating a record may move its array: keep the index, not the
 * address. The old copy stays readable until the step ends. */
#ifndef COMPILER_IR_IR_H
#define COMPILER_IR_IR_H

#include <spirv/unified1/spirv.h>
#include <stdbool.h>

#include "compiler/ir/traits.h"
#include "compiler/job/job.h"
#include "shaderd/ir_format.h"

typedef uint32_t ir_ref;      /* Index of an instruction; 0 means none, and reads as OpNop. */
typedef uint32_t ir_node_ref; /* Index of a node; 0 means none. */

enum {
    IR_MAX_OPERANDS = 0xffff,
    IR_MAX_NESTING = 1023,
    IR_LAST_MASK_BIT = 15,
    IR_ALL_LITERALS = 0xffff,
};

enum ir_flag {
    IR_HAS_RESULT = SHADERD_IR_HAS_RESULT,

    /* A summary of its decorations. Names set nothing. */
    IR_RELAXED = 1 << 1,
    IR_NO_CONTRACTION = 1 << 2,
    IR_NON_UNIFORM = 1 << 3,
    IR_VOLATILE = 1 << 4, /* Volatile or Coherent, on itself or a member. */
    IR_NO_WRAP = 1 << 5,
    IR_OTHER_DECORATION = 1 << 6,
    IR_DECORATION_FLAGS = (1 << 7) - 2,

    /* The set of an extended instruction or an import. */
    IR_GLSL = 1 << 7,
    IR_DEBUG_INFO = 1 << 8,   /* Any of the three sets of source-level debug information. */
    IR_NON_SEMANTIC = 1 << 9, /* Named NonSemantic.*, as one of those three is. */
    IR_SET_FLAGS = IR_GLSL | IR_DEBUG_INFO | IR_NON_SEMANTIC,

    IR_SPECIALIZED = 1 << 10, /* A constant that was a specialization constant in the input. */
};

struct ir_inst {
    uint16_t op;
    uint16_t operand_count;
    uint16_t literal_mask;
    uint16_t flags;
    ir_ref type;
    uint32_t first_operand;
    ir_ref decorations; /* A chain through this same field. Instructions may share one. */
    ir_node_ref node;   /* 0 while it is in no list. */
    ir_ref previous, next;
};

enum ir_node_kind {
    IR_SECTION = SHADERD_IR_SECTION,
    IR_FUNCTION = SHADERD_IR_FUNCTION,
    IR_BLOCK = SHADERD_IR_BLOCK,
    IR_IF = SHADERD_IR_IF,
    IR_LOOP = SHADERD_IR_LOOP,
    IR_SWITCH = SHADERD_IR_SWITCH,
    IR_CASE = SHADERD_IR_CASE,
};

enum ir_section {
    IR_PREAMBLE = SHADERD_IR_PREAMBLE,
    IR_ENTRY_POINTS = SHADERD_IR_ENTRY_POINTS,
    IR_SOURCES = SHADERD_IR_SOURCES,
    IR_PROCESSES = SHADERD_IR_PROCESSES,
    IR_GLOBALS = SHADERD_IR_GLOBALS,
    IR_FUNCTIONS = SHADERD_IR_FUNCTIONS,
    IR_TRAILER = SHADERD_IR_TRAILER,
};

enum ir_side { IR_THEN = 0, IR_ELSE = 1, IR_BODY = 0, IR_CONTINUING = 1 };

struct ir_list {
    ir_node_ref first, last;
};

struct ir_block {
    ir_ref decorations;

    /* Set by ir_require_edges(). */
    uint32_t order;        /* Its place in ir_module.blocks. */
    ir_node_ref successor; /* 0 if it leaves the function, or an if or a switch follows. */
    uint32_t edge_index;   /* Its place among the predecessors of `successor`. */
    uint32_t first_predecessor;
    uint32_t predecessor_count;

    /* Set by ir_require_dominance(). */
    ir_node_ref dominator;
    uint32_t dominated_first; /* It and the blocks it dominates take this run of numbers. */
    uint32_t dominated_count; /* 0 if it is unreachable. */

    uint32_t depth; /* In the dominator tree, from 1. Only the optimizer sets it, as it builds. */
};

/* Beyond the rules of the serialized form, these hold, so that any IR can be written as SPIR-V:
 *
 * - A block that ends in a jump ends its list, and a function's last block ends in one.
 * - A break or continue crosses no loop, and only one of a loop crosses a switch.
 *
 * These hold too if the input was valid, and a pass must keep them:
 *
 * - A break of an if or a case is the jump of a bare if (see tree.h) that stands directly in it.
 * - A continue list is left only by a bare if with a break, followed by the list's last block,
 *   which is empty. Nothing inside a continue list leaves the function. */
struct ir_node {
    uint8_t kind;
    uint8_t side;
    ir_node_ref parent, previous, next;
    ir_ref first, last; /* Its instructions. */
    union {
        struct ir_list lists[2];
        struct ir_block block;
    };
};

enum ir_analysis {
    IR_EDGES = 1 << 0,
    IR_DOMINANCE = 1 << 1,
    IR_SUCCESSORS = 1 << 2, /* The part of the edges that is stored in the blocks themselves. */
};

struct ir_intern_table {
    ir_ref *slots;         /* NULL until it is built. */
    unsigned search_count; /* Of the look-ups before that. */
    size_t capacity, count;
    ir_ref insert_before; /* Where new types and constants go; 0 is the end of the globals. */
};

struct ir_module {
    struct job *job;
    uint32_t spirv_version, spirv_generator;

    /* The counts are size_t so that stores to records cannot alias them. */
    struct ir_inst *insts;
    size_t inst_count, inst_capacity;
    uint32_t *operands;
    size_t operand_count, operand_capacity;
    struct ir_node *nodes;
    size_t node_count, node_capacity;

    /* Some node's instructions are not consecutive, or some were removed. */
    bool scattered;
    bool optimized;          /* The optimizer has had its first round. */
    uint64_t max_code_words; /* How far it may grow the code, which that round decides. */

    unsigned valid_analyses; /* A pass that changes control flow by hand clears this. */
    ir_node_ref *blocks;     /* Every block, in tree order. */
    size_t block_count;
    ir_node_ref *predecessors;
    size_t edge_count;

    struct ir_intern_table interned;
};

/* Starts a module of seven empty sections, with room for about as much as given. */
void ir_module_init(struct ir_module *module, struct job *job, size_t inst_count,
                    size_t operand_count, size_t node_count);

/* For a copy that was just started: takes over what holds of the original as a whole. */
static inline void ir_module_inherit(struct ir_module *module, const struct ir_module *original)
{
    module->spirv_version = original->spirv_version;
    module->spirv_generator = original->spirv_generator;
    module->optimized = original->optimized;
    module->max_code_words = original->max_code_words;
}

/* Makes room for as many more. */
void ir_module_reserve(struct ir_module *module, size_t inst_count, size_t operand_count,
                       size_t node_count);

/* For an operand that is in no list. Only invalid SPIR-V leads to one. */
_Noreturn void ir_fail_on_dangling_use(const struct ir_module *module);

static always_inline struct ir_inst *ir_inst(const struct ir_module *module, ir_ref ref)
{
    return &module->insts[ref];
}

static always_inline struct ir_node *ir_node(const struct ir_module *module, ir_node_ref ref)
{
    return &module->nodes[ref];
}

static always_inline unsigned ir_op(const struct ir_module *module, ir_ref ref)
{
    return module->insts[ref].op;
}

static always_inline ir_ref ir_type_of(const struct ir_module *module, ir_ref ref)
{
    return module->insts[ref].type;
}

/* The grammar's required operands are always there, and each operand that is no literal is the
 * index of an instruction. Nothing else about them may be assumed: the input may be ill-typed. */
static always_inline uint32_t *ir_operands(const struct ir_module *module, ir_ref ref)
{
    return &module->operands[module->insts[ref].first_operand];
}

static always_inline uint32_t ir_operand(const struct ir_module *module, ir_ref ref, uint32_t index)
{
    return ir_operands(module, ref)[index];
}

static always_inline uint32_t ir_operand_count(const struct ir_module *module, ir_ref ref)
{
    return module->insts[ref].operand_count;
}

/* The string that starts at an operand. */
static inline const char *ir_string(const struct ir_module *module, ir_ref ref, uint32_t index)
{
    return (const char *)&ir_operands(module, ref)[index];
}

static always_inline bool ir_is_literal(const struct ir_inst *inst, uint32_t index)
{
    return inst->literal_mask >> (index < IR_LAST_MASK_BIT ? index : IR_LAST_MASK_BIT) & 1;
}

/* A literal mask that moves on to the next operand with an arithmetic shift right. */
static always_inline int32_t ir_literal_bits(uint16_t literal_mask)
{
    return (int16_t)literal_mask;
}

static always_inline bool ir_has_trait(const struct ir_module *module, ir_ref ref, unsigned traits)
{
    return op_traits[module->insts[ref].op] & traits;
}

/* Any node's instructions. The plain form tolerates insertion, the safe form removal too. */
#define ir_for_each_inst(module, node, ref)                                                        \
    for (ir_ref ref = (module)->nodes[node].first; ref; ref = (module)->insts[ref].next)

#define ir_for_each_inst_safe(module, node, ref)                                                   \
    for (ir_ref ref = (module)->nodes[node].first, ref##_next;                                     \
         ref && (ref##_next = (module)->insts[ref].next, true); ref = ref##_next)

#define ir_for_each_phi(module, block, ref)                                                        \
    for (ir_ref ref = (module)->nodes[block].first; (module)->insts[ref].op == OpPhi;              \
         ref = (module)->insts[ref].next)

#define ir_for_each_decoration(module, target, ref)                                                \
    for (ir_ref ref = (module)->insts[target].decorations; ref;                                    \
         ref = (module)->insts[ref].decorations)

/* The indices of the operands that are no literals. */
#define ir_for_each_ref(module, ref, index)                                                        \
    for (uint32_t index = 0; index < (module)->insts[ref].operand_count; index++)                  \
        if (!ir_is_literal(&(module)->insts[ref], index))

#define ir_for_each_child(module, parent, side, node)                                              \
    for (ir_node_ref node = (module)->nodes[parent].lists[side].first; node;                       \
         node = (module)->nodes[node].next)

#define ir_for_each_function(module, node) ir_for_each_child(module, IR_FUNCTIONS, 0, node)

#endif
