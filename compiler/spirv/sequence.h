/* Looks ahead along the blocks of one list, stepping over the constructs nested in it. */
#ifndef COMPILER_SPIRV_SEQUENCE_H
#define COMPILER_SPIRV_SEQUENCE_H

#include "compiler/spirv/reader.h"

/* How the paths from a conditional branch differ from two arms that stay apart until the merge. */
struct tangle {
    VECTOR(struct source_block *) joins; /* Where paths meet. No path leads to an earlier one. */
    bool forks;                          /* A path parts again, with no merge declared. */
};

/* Follows the arms of the branch at `at`. `merge` is NULL if it declares none. */
struct tangle reader_find_tangle(struct reader *reader, struct source_block *const arms[2],
                                 struct source_block *merge, size_t at);

/* spirv-val lets a loop that is its own continue target come round by way of its merge block. That
 * is then a block like any other, and the loop has no end. Marks such loops of the function. */
void reader_find_endless_loops(struct reader *reader);

#endif
