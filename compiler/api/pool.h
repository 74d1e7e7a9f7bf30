/* shaderd_compiler: a pool of compilers, from which any thread takes one without a lock. It may be
 * used on both sides of a fork(). */
#ifndef COMPILER_API_POOL_H
#define COMPILER_API_POOL_H

#include "compiler/api/module.h"

/* A compile whose options have passed options_check(). */
struct pool_task {
    const void *code;
    size_t size_bytes;
    struct module_head *module; /* If not NULL, in place of the code. */
    const struct options *options;
};

/* Runs it on this thread, whatever its stack and floating-point mode. Leaves `user_data` NULL. */
shaderd_result pool_run(shaderd_compiler *pool, const struct pool_task *task);

const shaderd_allocator *pool_allocator(const shaderd_compiler *pool);

#endif
