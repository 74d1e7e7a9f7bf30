/* Results that own their bytes. */
#ifndef COMPILER_API_RESULT_H
#define COMPILER_API_RESULT_H

#include "compiler/compiler.h"

/* Copies the output, or the message of a failure. A NULL message stands for the status's own
 * phrase. Leaves `user_data` NULL. */
shaderd_result result_from_output(const shaderd_allocator *allocator, shaderd_status status,
                                  const struct compile_output *output);

#endif
