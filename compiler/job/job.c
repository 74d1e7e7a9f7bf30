#include "compiler/job/job.h"

#include <stdarg.h>
#include <stdio.h>

void job_begin(struct job *job)
{
    arena_reset(&job->lasting);
    arena_reset(&job->scratch);
    job->peak_bytes = 0;
    job->give_ups = (struct give_ups){0};
    job->failed_assertion = NULL;
    job->out_of_stack = false;
    job->status = SHADERD_OK;
    job->message[0] = '\0';
}

void job_release_outgrown(struct job *job)
{
    size_t used_bytes = arena_used_bytes(&job->lasting) + arena_used_bytes(&job->scratch);
    if (used_bytes > job->peak_bytes)
        job->peak_bytes = used_bytes;
    if (unlikely(job->lasting.pieces))
        arena_release_retired(&job->lasting);
}

void job_end_step(struct job *job)
{
    job_release_outgrown(job);
    arena_reset(&job->scratch);
    job_check_stop(job);
}

static void keep_printable(char *text)
{
    for (; *text; text++)
        if (*text < ' ' || *text > '~')
            *text = '?';
}

void job_fail(struct job *job, shaderd_status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(job->message, sizeof job->message, format, arguments);
    va_end(arguments);
    keep_printable(job->message);
    job->status = status;
    longjmp(job->failure, 1);
}

void job_fail_for_stack(struct job *job)
{
    job->out_of_stack = true;
    job_fail(job, SHADERD_LIMIT_EXCEEDED, "the module nests too deeply for the stack");
}

void *vector_grow(struct job *job, const void *items, size_t *capacity, size_t item_bytes)
{
    enum { FIRST_CAPACITY = 32, FIRST_TEXT_CAPACITY = 1024 };
    size_t old_bytes = *capacity * item_bytes;
    *capacity = *capacity ? *capacity * 2 : item_bytes == 1 ? FIRST_TEXT_CAPACITY : FIRST_CAPACITY;
    void *grown = job_scratch(job, *capacity * item_bytes);
    return old_bytes ? memcpy(grown, items, old_bytes) : grown;
}
