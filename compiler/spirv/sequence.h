/* Looks ahead along the blocks of one list, stepping over the constructs nested in it. */
#ifndef COMPILER_SPIRV_SEQUENCE_H
#define COMPILER_SPIRV_SEQUENCE_H

#include "compiler/spirv/reader.h"

/* The block that follows `block` at the same depth of nesting, or NULL if there is no one such.
 * It may have a role. Of a conditional branch with one role, *side_exit takes that target. */
struct source_block *reader_next_in_sequence(struct reader *reader,
                                             const struct source_block *block,
                                             struct source_block **side_exit);

struct meeting {
    struct source_block *block; /* NULL if the arms stay apart until the merge. */
    bool has_early_exit;        /* A conditional branch on the way goes straight to the merge. */
};

/* Where the arms of the branch at `at` first meet. `merge` is NULL if it declares none. */
struct meeting reader_find_meeting(struct reader *reader, struct source_block *const arms[2],
                                   struct source_block *merge, size_t at);

#endif
