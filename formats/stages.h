#ifndef FORMATS_STAGES_H
#define FORMATS_STAGES_H

#include <stdint.h>

#include "shaderd/compile.h"

/* As `--entry` spells it. */
static inline const char *stage_name(uint32_t stage)
{
    switch (stage) {
#define IR_STAGE_CASE(id, bit, name)                                                               \
    case bit:                                                                                      \
        return name;
        SHADERD_STAGE_LIST(IR_STAGE_CASE)
#undef IR_STAGE_CASE
    default:
        return "unknown";
    }
}

#endif
