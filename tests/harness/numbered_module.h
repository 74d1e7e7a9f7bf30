/* An endless supply of distinct, valid modules, for filling caches. */
#ifndef TESTS_HARNESS_NUMBERED_MODULE_H
#define TESTS_HARNESS_NUMBERED_MODULE_H

#include "tests/harness/harness.h"

#define NUMBERED_MODULE_MIN_BYTES 180

/* An empty compute shader of `size_bytes`, a multiple of 4. Its number is in its workgroup size and
 * decides the debug string that fills it up, so its results are its own too. */
struct file numbered_module(uint32_t number, size_t size_bytes);

#endif
