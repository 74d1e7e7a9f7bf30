#ifndef COMPILER_SPIRV_CASES_H
#define COMPILER_SPIRV_CASES_H

#include "compiler/spirv/reader.h"

/* One target of an OpSwitch. */
struct source_case {
    struct source_block *target;
    struct source_block *falls_to; /* The target that it was seen to fall through to, or NULL. */
    ir_ref header;                 /* Its OpCase. */
    uint32_t value_count;
    bool is_fallen_to;
};

/* Groups the values of the OpSwitch at `at` by target, at the end of reader.cases. Gives the role
 * ROLE_CASE at `depth` to each target that has none. */
void reader_find_cases(struct reader *reader, size_t at, ir_ref selector, unsigned depth);

/* Once the cases from `first` on are emitted, puts each before the one that it falls through to.
 * Only by then is it known which branches can be reached, and the others do not count. */
void reader_order_cases(struct reader *reader, size_t at, size_t first);

#endif
