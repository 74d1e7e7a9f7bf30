#ifndef COMPILER_LINK_PIPELINE_H
#define COMPILER_LINK_PIPELINE_H

#include "compiler/job/job.h"
#include "compiler/options.h"

/* Compiles a bundle into what include/shaderd/pipeline.h describes. While one stage is at work by
 * itself, *stage_number is its place in the bundle, from 1. */
struct bytes link_pipeline(struct job *job, struct bytes input, const struct options *options,
                           unsigned *stage_number);

/* Starts the message of a job that has failed with that number. */
void link_name_stage(struct job *job, unsigned stage_number);

#endif
