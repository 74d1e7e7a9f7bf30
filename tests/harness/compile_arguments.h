/* shaderctl's compile options, for the programs that run the compiler in process. */
#ifndef TESTS_HARNESS_COMPILE_ARGUMENTS_H
#define TESTS_HARNESS_COMPILE_ARGUMENTS_H

#include "client/cli/request_arguments.h"
#include "compiler/options.h"

struct compile_arguments {
    struct request_arguments parsed;
    struct options options; /* The same, as the compiler takes them. */
    struct spec_value specs[OPTIONS_MAX_SPECS];
    const char *extension; /* For files of the chosen output. */
};

/* A child parser, whose input is a zeroed struct compile_arguments. */
extern const struct argp compile_argp;

#endif
