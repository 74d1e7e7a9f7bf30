/* shaderctl's compile options, for the programs that run the compiler in process. */
#ifndef TESTS_HARNESS_COMPILE_ARGUMENTS_H
#define TESTS_HARNESS_COMPILE_ARGUMENTS_H

#include <argp.h>

#include "compiler/options.h"

enum { MAX_SPEC_ARGUMENTS = 256 };

struct compile_arguments {
    struct options options; /* Points into `specs` and into argv. */
    struct spec_value specs[MAX_SPEC_ARGUMENTS];
    const char *extension; /* For files of the chosen output. */
};

/* A child parser, whose input is a zeroed struct compile_arguments. */
extern const struct argp compile_argp;

#endif
