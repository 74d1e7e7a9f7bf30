/* Sorting that is the same under every C library, and that never calls malloc() as qsort() may. */
#ifndef COMPILER_JOB_SORT_H
#define COMPILER_JOB_SORT_H

#include "compiler/job/job.h"

/* Takes qsort()'s arguments. Equal items keep their order, and what is in order costs one pass. */
void job_sort(struct job *job, void *items, size_t count, size_t item_bytes,
              int (*compare)(const void *, const void *));

#endif
