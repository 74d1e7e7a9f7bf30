/* Why the optimizer left a function as it was. The output is right all the same. */
#ifndef COMPILER_JOB_GIVE_UP_H
#define COMPILER_JOB_GIVE_UP_H

#include <stdint.h>

enum give_up_reason {
    GIVE_UP_BUDGET,        /* Its SSA form would be far larger than its code. */
    GIVE_UP_NESTING,       /* Inlined, it would nest deeper than SPIR-V allows. */
    GIVE_UP_INVALID_INPUT, /* It breaks a rule of SPIR-V that the reader does not check. */
    GIVE_UP_BUG,           /* An assertion failed. */
    GIVE_UP_REASON_COUNT,
};

struct give_ups {
    uint32_t counts[GIVE_UP_REASON_COUNT];
};

#endif
