#ifndef COMPILER_IR_STEP_H
#define COMPILER_IR_STEP_H

#include "compiler/ir/ir.h"

/* Follows every step of the pipeline. It empties scratch memory, and in tests validates the IR. */
static inline void ir_end_step(struct ir_module *module, const char *name)
{
    struct job *job = module->job;
    job_end_step(job);
    if (unlikely(job->observe)) {
        job->observe(module, name);
        arena_reset(&job->scratch);
    }
}

#endif
