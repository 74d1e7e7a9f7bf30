/* A caller's stages, checked and ready to be written as a bundle. */
#ifndef COMPILER_API_PIPELINE_H
#define COMPILER_API_PIPELINE_H

#include "compiler/link/bundle.h"
#include "shaderd_compiler.h"

struct pipeline_draft {
    struct bundle bundle; /* Borrows the stages' code. */
    shaderd_allocator allocator;
    void *allocations[SHADERD_MAX_STAGES];
};

/* Sets the thread's last error if it fails. End the draft either way. */
shaderd_status pipeline_draft_init(struct pipeline_draft *draft, const shaderd_allocator *allocator,
                                   const shaderd_pipeline_stage *stages, size_t stage_count);
void pipeline_draft_finish(struct pipeline_draft *draft);

#endif
