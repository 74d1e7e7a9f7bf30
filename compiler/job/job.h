/* What every step of one compile shares: its memory, and the way out when it fails.
 * A failure unwinds with longjmp, so a step holds nothing but arena memory. */
#ifndef COMPILER_JOB_JOB_H
#define COMPILER_JOB_JOB_H

#include <setjmp.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "base/printf_like.h"
#include "compiler/job/arena.h"
#include "compiler/job/give_up.h"
#include "shaderd/status.h"

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#define always_inline inline __attribute__((always_inline))

enum { JOB_MESSAGE_BYTES = 1024 };

struct ir_module;

struct job {
    struct arena lasting; /* The module and the output. */
    struct arena scratch; /* Emptied after each step of the pipeline. */
    size_t peak_bytes;
    const atomic_bool *stop; /* NULL, or set by another thread to end the compile. */
    uintptr_t stack_limit;   /* No frame that recurses may lie below it. 0: there is ample room. */
    bool out_of_stack;       /* Why it failed, so that it can be run again on a larger one. */
    void (*observe)(struct ir_module *module, const char *step); /* NULL, or see ir_end_step(). */
    struct give_ups give_ups;
    const char *failed_assertion; /* NULL, or the latest behind a GIVE_UP_BUG. */
    bool awaits_legalization;     /* Until then the module's types need not fit. */
    shaderd_status status;
    char message[JOB_MESSAGE_BYTES];
    jmp_buf failure;
};

/* Output of a compile, in the lasting arena. */
struct bytes {
    const void *data;
    size_t size;
};

void job_begin(struct job *job);
void job_end_step(struct job *job);

/* Gives back the large arrays that modules have moved out of, as the end of each step does. */
void job_release_outgrown(struct job *job);

/* Replaces what is not printable ASCII in the message, so it may quote the input. */
_Noreturn void job_fail(struct job *job, shaderd_status status, const char *format, ...)
    PRINTF_ARGUMENTS(3, 4) __attribute__((cold));

/* Fails with SHADERD_CANCELLED if asked to. For loops that may run for milliseconds. */
static inline void job_check_stop(struct job *job)
{
    if (unlikely(job->stop && atomic_load_explicit(job->stop, memory_order_relaxed)))
        job_fail(job, SHADERD_CANCELLED, "the compile was stopped");
}

_Noreturn void job_fail_for_stack(struct job *job) __attribute__((cold));

/* Every cycle of calls whose depth the input decides passes through this. */
static always_inline void job_check_stack(struct job *job)
{
    if (unlikely((uintptr_t)__builtin_frame_address(0) < job->stack_limit))
        job_fail_for_stack(job);
}

static inline void *job_allocate_in(struct job *job, struct arena *arena, size_t size_bytes)
{
    void *memory = arena_allocate(arena, size_bytes);
    if (unlikely(!memory))
        job_fail(job, SHADERD_OUT_OF_MEMORY, "out of memory");
    return memory;
}

static inline void *job_allocate(struct job *job, size_t size_bytes)
{
    return job_allocate_in(job, &job->lasting, size_bytes);
}

static inline void *job_scratch(struct job *job, size_t size_bytes)
{
    return job_allocate_in(job, &job->scratch, size_bytes);
}

static inline void *job_scratch_zeroed(struct job *job, size_t size_bytes)
{
    return memset(job_scratch(job, size_bytes), 0, size_bytes);
}

/* A growing array in scratch memory; all zero is empty. Growth leaves the old copy readable. */
#define VECTOR(type)                                                                               \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

void *vector_grow(struct job *job, const void *items, size_t *capacity, size_t item_bytes);

/* Adds an uninitialized item and yields its address. */
#define vector_push(job, vector)                                                                   \
    (unlikely((vector)->count == (vector)->capacity)                                               \
         ? (void)((vector)->items = vector_grow(job, (vector)->items, &(vector)->capacity,         \
                                                sizeof *(vector)->items))                          \
         : (void)0,                                                                                \
     &(vector)->items[(vector)->count++])

#define vector_last(vector) (&(vector)->items[(vector)->count - 1])

#endif
