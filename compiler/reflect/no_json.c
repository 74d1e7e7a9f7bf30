/* Stands for json.c in libshaderd-compiler, which needs no library but C's. */
#include "compiler/reflect/reflect.h"

struct bytes reflect_json(struct job *job, const shaderd_reflection *reflection)
{
    (void)reflection;
    job_fail(job, SHADERD_INVALID_OPTIONS,
             "libshaderd-compiler writes no JSON; ask for SHADERD_EMIT_REFLECT, or use libshaderd");
}
