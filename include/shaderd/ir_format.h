/* The layout of serialized IR. Part of shaderd_ir.h.
 *
 * A blob is a header and four arrays, back to back: instructions, nodes, operands and edges.
 * Records name each other by index, and index 0 of instructions and of nodes is an all-zero record
 * that means "none". All fields are little-endian. */
#ifndef SHADERD_IR_FORMAT_H
#define SHADERD_IR_FORMAT_H

#include <stdint.h>

#define SHADERD_IR_MAGIC 0x52494453u /* "SDIR" */
#define SHADERD_IR_VERSION 1u

typedef struct shaderd_ir_array {
    uint32_t offset_bytes; /* From the start of the blob; a multiple of 4. */
    uint32_t count;
} shaderd_ir_array;

typedef struct shaderd_ir_header {
    uint32_t magic;
    uint32_t version;
    uint64_t checksum; /* The low half of XXH3-128 of every byte after this field. */
    uint32_t size_bytes;
    uint32_t spirv_version;   /* Word 1 of the module. */
    uint32_t spirv_generator; /* Word 2 of the module. */
    uint32_t reserved;        /* Zero. */
    shaderd_ir_array insts;
    shaderd_ir_array nodes;
    shaderd_ir_array operands; /* Of uint32_t: instruction indices and literals. */
    shaderd_ir_array edges;    /* Of uint32_t: node indices of blocks. */
} shaderd_ir_header;

/* An operation has its SPIR-V opcode and SPIR-V's operands after the result id, with these changes:
 *
 * - OpPhi has one value for each predecessor of its block, in the same order.
 * - OpEntryPoint's name is one operand, a SHADERD_IR_OP_ENTRY_NAME.
 * - Names and decorations lack their target, since they hang from it.
 * - Labels, merges, branches, OpSwitch, OpFunctionEnd, OpNop and decoration groups do not occur.
 *
 * The IR's own operations take numbers that SPIR-V leaves unused. */
typedef enum shaderd_ir_op {
    SHADERD_IR_OP_IF = 9,      /* condition, selection control, [true weight, false weight] */
    SHADERD_IR_OP_LOOP = 13,   /* loop control, its parameters... */
    SHADERD_IR_OP_SWITCH = 18, /* selector, selection control */
    SHADERD_IR_OP_CASE = 40,   /* 1 if it is the default, (low word, high word) of each value... */
    SHADERD_IR_OP_BREAK = 47,  /* The if, loop, switch or case to leave for what follows it. */
    SHADERD_IR_OP_CONTINUE = 53,   /* The loop whose continue list runs next. */
    SHADERD_IR_OP_ENTRY_NAME = 58, /* string */
} shaderd_ir_op;

#define SHADERD_IR_HAS_RESULT 1u

typedef struct shaderd_ir_inst {
    uint16_t op;
    uint16_t operand_count;
    uint16_t literal_mask; /* Bit i: operand i is a literal. Bit 15 also stands for later ones. */
    uint16_t flags;        /* SHADERD_IR_HAS_RESULT or 0. */
    uint32_t type;
    uint32_t first_operand;
    /* The first of its names and decorations. In one of those, the next, which has a higher index.
     * They belong to no node. */
    uint32_t decorations;
} shaderd_ir_inst;

typedef enum shaderd_ir_node_kind {
    SHADERD_IR_SECTION = 1,  /* Module-level instructions. */
    SHADERD_IR_FUNCTION = 2, /* Holds OpFunction, parameters and variables. List 0 is the body. */
    SHADERD_IR_BLOCK = 3,    /* Phis, then other instructions, then at most one jump. */
    SHADERD_IR_IF = 4,       /* Lists: then, else. */
    SHADERD_IR_LOOP = 5,     /* Lists: body, continue. */
    SHADERD_IR_SWITCH = 6,   /* List 0 holds its cases, exactly one of them the default. */
    SHADERD_IR_CASE = 7,     /* List 0 is the body. Its end falls through to the next case. */
} shaderd_ir_node_kind;

/* Nodes 1 to 7 of every blob. */
typedef enum shaderd_ir_section {
    SHADERD_IR_PREAMBLE = 1,     /* Capabilities, extensions, imports, the memory model. */
    SHADERD_IR_ENTRY_POINTS = 2, /* Entry points, their names and execution modes. */
    SHADERD_IR_SOURCES = 3,      /* OpString and OpSource*. */
    SHADERD_IR_PROCESSES = 4,    /* OpModuleProcessed. */
    SHADERD_IR_GLOBALS = 5,      /* Types, constants and variables. */
    SHADERD_IR_FUNCTIONS = 6,    /* No instructions; list 0 holds the functions. */
    SHADERD_IR_TRAILER = 7,      /* Non-semantic instructions that follow the functions. */
} shaderd_ir_section;

typedef struct shaderd_ir_list {
    uint32_t first;
    uint32_t last;
} shaderd_ir_list;

typedef struct shaderd_ir_block {
    uint32_t decorations; /* The name of the label that it began with. */
    uint32_t dominator;   /* The immediate one; 0 in a function's first block or if unreachable. */
    uint32_t first_edge;  /* Its predecessors in tree order, then its successors. */
    uint32_t predecessor_count;
} shaderd_ir_block;

/* After the sections, nodes are numbered in tree order. A body, arm or continue list begins and
 * ends with a block, and has one block between any two constructs. An if, loop, switch or case
 * holds one instruction, the operation of the same name. */
typedef struct shaderd_ir_node {
    uint8_t kind;
    uint8_t side; /* Which of its parent's lists holds it. */
    uint16_t successor_count;
    uint32_t parent;
    uint32_t previous;
    uint32_t next;
    uint32_t first_inst; /* A node's instructions are consecutive. */
    uint32_t inst_count;
    union {
        shaderd_ir_list lists[2];
        shaderd_ir_block block;
    } as;
} shaderd_ir_node;

#ifndef __cplusplus
_Static_assert(sizeof(shaderd_ir_header) == 64, "stored layout");
_Static_assert(sizeof(shaderd_ir_inst) == 20, "stored layout");
_Static_assert(sizeof(shaderd_ir_node) == 40, "stored layout");
#endif

#endif
