#ifndef COMPILER_SPIRV_INPUT_H
#define COMPILER_SPIRV_INPUT_H

#include "compiler/job/job.h"

/* Checks the size and the header, and returns the module as aligned words in host order.
 * Anything else is refused, by name where it is something that people send by mistake. */
const uint32_t *spirv_input_words(struct job *job, const void *bytes, size_t size_bytes,
                                  size_t *word_count);

#endif
