/* What a compile can be asked to do. Part of shaderd.h and shaderd_compiler.h. The
 * command line, its help and the protocol all take their names and numbers from these lists. */
#ifndef SHADERD_COMPILE_H
#define SHADERD_COMPILE_H

#include <stdint.h>

#define SHADERD_MAX_MODULE_BYTES (64u << 20)

/* The outputs: enumerator, number, shaderctl's word, its files' extension, whether it is text, and
 * what it is. */
#define SHADERD_EMIT_LIST(X)                                                                       \
    X(IR, 0, "ir", "ir", 0, "serialized IR, for shaderd_ir.h")                                     \
    X(TEXT, 1, "text", "txt", 1, "the IR as text")                                                 \
    X(DOT, 2, "dot", "dot", 1, "the control flow as a Graphviz graph")                             \
    X(SPIRV, 3, "spirv", "spv", 0, "SPIR-V in this machine's byte order")                          \
    X(REFLECT, 4, "reflect-structs", "reflect", 0, "reflection as structs that are read in place") \
    X(REFLECT_JSON, 5, "reflect", "json", 1, "reflection as JSON")

/* SHADERD_EMIT_IR, SHADERD_EMIT_TEXT and so on. */
typedef enum shaderd_emit {
#define SHADERD_EMIT_ENUMERATOR(id, number, word, extension, is_text, what)                        \
    SHADERD_EMIT_##id = (number),
    SHADERD_EMIT_LIST(SHADERD_EMIT_ENUMERATOR)
#undef SHADERD_EMIT_ENUMERATOR
} shaderd_emit;

/* The flags that are options of shaderctl: enumerator, bit, option, job. */
#define SHADERD_SWITCH_LIST(X)                                                                     \
    X(OPTIMIZE, 0, "optimize", "Optimize")                                                         \
    X(STRIP, 1, "strip", "Drop what only debuggers need")                                          \
    X(FREEZE_SPECS, 2, "freeze-specs", "Fix the constants given no value at their defaults")       \
    X(OPTIMIZE_SIZE, 6, "optimize-size", "Optimize for size; also spelled -Os")                    \
    X(LEGALIZE, 7, "legalize", "Turn what an HLSL front end emits into legal SPIR-V")              \
    X(DROP_UNUSED, 8, "drop-unused", "Drop unused bindings, push constants and inputs")            \
    X(KEEP_BINDINGS, 16, "keep-bindings", "Except bindings from --drop-unused")                    \
    X(KEEP_INTERFACE, 17, "keep-interface", "Except what entry points list from --drop-unused")    \
    X(DROP_UNUSED_OUTPUTS, 18, "drop-unused-outputs", "Drop outputs that are never written")       \
    X(DROP_UNUSED_SPECS, 19, "drop-unused-specs", "Drop unused specialization constants")          \
    X(SPEC_DEFAULTS, 20, "spec-defaults", "Make values the defaults of constants that stay open")  \
    X(STRIP_REFLECTION, 9, "strip-reflection",                                                     \
      "Drop HLSL semantics, user types and counter links")                                         \
    X(STRIP_NON_SEMANTIC, 21, "strip-non-semantic", "Drop all NonSemantic.* instructions")         \
    X(TRIM_CAPABILITIES, 10, "trim-capabilities", "Drop unused capabilities and their extensions") \
    X(MERGE_DUPLICATES, 22, "merge-duplicates", "Declare equal types and constants once")          \
    X(NARROW_LOADS, 26, "narrow-loads", "Load only the used parts of read-only structs")           \
    X(SPLIT_BINDINGS, 23, "split-bindings", "Give each resource of an array its own binding")      \
    X(COMPACT_BINDINGS, 11, "compact-bindings", "Number each set's used bindings from 0")          \
    X(STABLE_IDS, 24, "stable-ids", "Derive ids from content, so that modules compress together")

/* The flags that are words of its --lower. */
#define SHADERD_LOWERING_LIST(X)                                                                   \
    X(LOWER_SWITCH, 3, "switch", "turn switches into ifs")                                         \
    X(LOWER_CONTINUE, 4, "continue", "move continuing lists into their loops' bodies")             \
    X(LOWER_PHIS, 5, "phis", "turn phis into local variables")                                     \
    X(LOWER_RETURNS, 25, "returns", "leave each function one return, at its end")

#define SHADERD_FLAG_LIST(X) SHADERD_SWITCH_LIST(X) SHADERD_LOWERING_LIST(X)

/* SHADERD_OPTIMIZE, SHADERD_STRIP and so on. */
typedef enum shaderd_flag {
#define SHADERD_FLAG_ENUMERATOR(id, bit, word, job) SHADERD_##id = 1 << (bit),
    SHADERD_FLAG_LIST(SHADERD_FLAG_ENUMERATOR)
#undef SHADERD_FLAG_ENUMERATOR
} shaderd_flag;

/* Moves what is at one set and binding to another. All moves happen at once, so two can swap; of
 * two for one binding the later wins, and one for a binding that the shader lacks does nothing. */
typedef struct shaderd_rebind {
    uint32_t set;
    uint32_t binding;
    uint32_t new_set;
    uint32_t new_binding;
} shaderd_rebind;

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
    X(UNROLL, 11, "unroll", "unroll small loops that are marked for it")                           \
    X(VECTORIZE, 12, "vectorize", "do like operations on scalars with one on a vector")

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
