/* What a compile can be asked to do. Part of shaderd.h. */
#ifndef SHADERD_COMPILE_H
#define SHADERD_COMPILE_H

#define SHADERD_MAX_MODULE_BYTES (64u << 20)

typedef enum shaderd_emit {
    SHADERD_EMIT_IR = 0,           /* Serialized IR; walk it with shaderd_ir.h. */
    SHADERD_EMIT_TEXT = 1,         /* The IR as text. */
    SHADERD_EMIT_DOT = 2,          /* The control flow as a Graphviz graph. */
    SHADERD_EMIT_SPIRV = 3,        /* SPIR-V in this machine's byte order. */
    SHADERD_EMIT_REFLECT = 4,      /* Reflection as plain structs, read in place. */
    SHADERD_EMIT_REFLECT_JSON = 5, /* The same reflection as JSON. */
} shaderd_emit;

typedef enum shaderd_flag {
    SHADERD_OPTIMIZE = 1 << 0,
    SHADERD_STRIP = 1 << 1,        /* Drop what only debuggers need. */
    SHADERD_FREEZE_SPECS = 1 << 2, /* Fix the constants given no value at their defaults. */
    SHADERD_LOWER_SWITCH = 1 << 3,
    SHADERD_LOWER_CONTINUE = 1 << 4,
    SHADERD_LOWER_PHIS = 1 << 5,
} shaderd_flag;

/* The parts of SHADERD_OPTIMIZE, each of which can be switched off: enumerator, bit, name, job. */
#define SHADERD_PASS_LIST(X)                                                                       \
    X(INLINE, 0, "inline", "inline calls")                                                         \
    X(SPLIT, 1, "split", "split local structs and arrays into their members")                      \
    X(SSA, 2, "ssa", "turn local variables into SSA values")                                       \
    X(FOLD, 3, "fold", "fold and propagate constants")                                             \
    X(ALGEBRA, 4, "algebra", "apply algebraic identities")                                         \
    X(COMPOSITES, 5, "composites", "simplify extracts, inserts, constructs and shuffles")          \
    X(BRANCHES, 6, "branches", "remove branches that are never taken")                             \
    X(NUMBERING, 7, "numbering", "reuse values that are already computed")                         \
    X(MEMORY, 8, "memory", "remove redundant loads and stores")                                    \
    X(DEAD_CODE, 9, "dead-code", "remove unused code, types and constants")                        \
    X(CONTROL_FLOW, 10, "control-flow", "remove empty and trivial constructs")                     \
    X(UNROLL, 11, "unroll", "unroll small loops that are marked for it")

typedef enum shaderd_pass {
#define SHADERD_PASS_ENUMERATOR(id, bit, name, job) SHADERD_PASS_##id = 1 << (bit),
    SHADERD_PASS_LIST(SHADERD_PASS_ENUMERATOR)
#undef SHADERD_PASS_ENUMERATOR
} shaderd_pass;

/* Enumerator, VkShaderStageFlagBits value, name. */
#define SHADERD_STAGE_LIST(X)                                                                      \
    X(VERTEX, 0x1, "vertex")                                                                       \
    X(TESS_CONTROL, 0x2, "tess-control")                                                           \
    X(TESS_EVALUATION, 0x4, "tess-evaluation")                                                     \
    X(GEOMETRY, 0x8, "geometry")                                                                   \
    X(FRAGMENT, 0x10, "fragment")                                                                  \
    X(COMPUTE, 0x20, "compute")                                                                    \
    X(TASK, 0x40, "task")                                                                          \
    X(MESH, 0x80, "mesh")                                                                          \
    X(RAY_GENERATION, 0x100, "ray-generation")                                                     \
    X(ANY_HIT, 0x200, "any-hit")                                                                   \
    X(CLOSEST_HIT, 0x400, "closest-hit")                                                           \
    X(MISS, 0x800, "miss")                                                                         \
    X(INTERSECTION, 0x1000, "intersection")                                                        \
    X(CALLABLE, 0x2000, "callable")

typedef enum shaderd_stage {
    SHADERD_STAGE_ANY = 0,
#define SHADERD_STAGE_ENUMERATOR(id, bit, name) SHADERD_STAGE_##id = (bit),
    SHADERD_STAGE_LIST(SHADERD_STAGE_ENUMERATOR)
#undef SHADERD_STAGE_ENUMERATOR
} shaderd_stage;

#endif
