/* The options that say what to make of a shader, for every program that takes them. */
#ifndef CLIENT_CLI_REQUEST_ARGUMENTS_H
#define CLIENT_CLI_REQUEST_ARGUMENTS_H

#include <argp.h>
#include <stdbool.h>

#include "client/cli/specs.h"

struct request_arguments {
    shaderd_request request; /* With no code yet. Points into `specs` and argv. */
    struct spec_list specs;  /* End it with spec_list_finish(). */
};

/* A child parser, whose input is a zeroed struct request_arguments. */
extern const struct argp request_parser;

/* Returns `argument`, or ends the program with a usage error. */
const char *nonempty(const char *argument, const char *option);

const char *emit_extension(shaderd_emit emit);
bool emit_is_text(shaderd_emit emit);

#endif
