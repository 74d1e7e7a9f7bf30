#ifndef COMPILER_SPIRV_CASES_H
#define COMPILER_SPIRV_CASES_H

#include "compiler/spirv/reader.h"

/* One target of an OpSwitch. Indices are into reader.cases, plus one so that 0 means none. */
struct source_case {
    struct source_block *target;
    ir_ref header;     /* Its OpCase. */
    uint32_t falls_to; /* The case that it falls through to. */
    uint32_t next;     /* In the order of emission. */
    uint32_t value_count;
    bool is_fallen_to;
};

/* Groups the values of the OpSwitch at `at` by target, gives the role ROLE_CASE at `depth` to each
 * target that has none, and orders the cases so that each falls through to its next.
 * Returns the first. */
uint32_t reader_find_cases(struct reader *reader, size_t at, ir_ref selector, unsigned depth);

#endif
