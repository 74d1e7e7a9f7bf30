#include "compiler/job/run.h"

#include "base/float_mode.h"
#include "base/stack.h"

enum {
    /* Of the 64 KiB that callers are told to leave, the rest is for our own callers and for what
     * runs below the last check, such as the C library's snprintf(). */
    OWN_STACK_BYTES = 28 << 10,
    RESERVE_BYTES = 128 << 10, /* The same on a new stack, with room for sanitizers. */
    FIRST_STACK_BYTES = 1 << 20,
    LAST_STACK_BYTES = 64 << 20,
};

struct attempt {
    struct job *job;
    void (*steps)(void *context);
    void *context;
    size_t stack_bytes;
};

static void make_attempt(void *argument)
{
    const struct attempt *attempt = argument;
    struct job *job = attempt->job;
    job_begin(job);
    job->stack_limit = (uintptr_t)__builtin_frame_address(0) - attempt->stack_bytes;
    struct float_mode mode = float_mode_reset();
    if (setjmp(job->failure) == 0)
        attempt->steps(attempt->context);
    float_mode_restore(mode);
}

shaderd_status job_run(struct job *job, void (*steps)(void *context), void *context)
{
    struct attempt attempt = {job, steps, context, OWN_STACK_BYTES};
    make_attempt(&attempt);
    for (size_t size = FIRST_STACK_BYTES; job->out_of_stack && size <= LAST_STACK_BYTES;
         size *= 4) {
        attempt.stack_bytes = size - RESERVE_BYTES;
        if (!stack_call(&job->lasting.allocator, size, make_attempt, &attempt)) {
            strcpy(job->message, "the module nests deeply, and no larger stack could be had");
            return job->status = SHADERD_OUT_OF_MEMORY;
        }
    }
    return job->status;
}
