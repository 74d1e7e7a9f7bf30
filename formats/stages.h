#ifndef FORMATS_STAGES_H
#define FORMATS_STAGES_H

#include <stdint.h>

#include "shaderd/compile.h"

/* X(word, stage): glslang's file extensions, but for "task" and "mesh", which are stages' names. */
#define STAGE_EXTENSION_LIST(X)                                                                    \
    X("vert", SHADERD_STAGE_VERTEX)                                                                \
    X("tesc", SHADERD_STAGE_TESS_CONTROL)                                                          \
    X("tese", SHADERD_STAGE_TESS_EVALUATION)                                                       \
    X("geom", SHADERD_STAGE_GEOMETRY)                                                              \
    X("frag", SHADERD_STAGE_FRAGMENT)                                                              \
    X("comp", SHADERD_STAGE_COMPUTE)                                                               \
    X("rgen", SHADERD_STAGE_RAY_GENERATION)                                                        \
    X("rahit", SHADERD_STAGE_ANY_HIT)                                                              \
    X("rchit", SHADERD_STAGE_CLOSEST_HIT)                                                          \
    X("rmiss", SHADERD_STAGE_MISS)                                                                 \
    X("rint", SHADERD_STAGE_INTERSECTION)                                                          \
    X("rcall", SHADERD_STAGE_CALLABLE)

/* As `--entry` spells it. */
static inline const char *stage_name(uint32_t stage)
{
    switch (stage) {
#define STAGE_CASE(id, bit, name)                                                                  \
    case bit:                                                                                      \
        return name;
        SHADERD_STAGE_LIST(STAGE_CASE)
#undef STAGE_CASE
    default:
        return "unknown";
    }
}

#endif
