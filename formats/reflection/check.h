#ifndef FORMATS_REFLECTION_CHECK_H
#define FORMATS_REFLECTION_CHECK_H

#include <stdbool.h>
#include <stddef.h>

/* Whether bytes from outside can be walked safely as reflection. `data` is aligned to 8 bytes. */
bool reflection_is_well_formed(const void *data, size_t size_bytes);

#endif
