#ifndef DAEMON_TEAM_RESULT_CHECK_H
#define DAEMON_TEAM_RESULT_CHECK_H

#include <stdbool.h>
#include <stddef.h>

#include "shaderd/compile.h"

/* Whether bytes from outside have the structure of this kind of result, so that a client can walk
 * them safely. It cannot tell whether they are the right result. `data` is aligned to 8 bytes. */
bool result_is_well_formed(shaderd_emit emit, const void *data, size_t size_bytes);

/* The same where the input was a pipeline. */
bool linked_result_is_well_formed(shaderd_emit emit, const void *data, size_t size_bytes);

/* Where it was GLSL, or had a stage in GLSL. One of the two above checks the output. */
typedef bool result_check(shaderd_emit emit, const void *data, size_t size_bytes);
bool source_result_is_well_formed(result_check *check_output, shaderd_emit emit, const void *data,
                                  size_t size_bytes);

#endif
