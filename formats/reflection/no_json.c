/* Stands for json.c in libshaderd-compiler, which needs no library but C's. */
#include "formats/reflection/json.h"

shaderd_status reflection_print_json(const shaderd_reflection *reflection, char **text,
                                     const char **complaint)
{
    (void)reflection;
    *text = NULL;
    *complaint =
        "libshaderd-compiler writes no JSON; ask for SHADERD_EMIT_REFLECT, or use libshaderd";
    return SHADERD_INVALID_OPTIONS;
}
