#ifndef FORMATS_REFLECTION_JSON_H
#define FORMATS_REFLECTION_JSON_H

#include "shaderd/reflection.h"
#include "shaderd/status.h"

/* The caller frees *text, which has no closing newline. On failure *complaint is a static string.
 */
shaderd_status reflection_print_json(const shaderd_reflection *reflection, char **text,
                                     const char **complaint);

#endif
