/* The options that say what to make of a shader, for every program that takes them. */
#ifndef CLIENT_CLI_REQUEST_ARGUMENTS_H
#define CLIENT_CLI_REQUEST_ARGUMENTS_H

#include <argp.h>
#include <stdbool.h>

#include "client/cli/specs.h"

#define COUNT_EMIT(id, number, word, extension, is_text, what) +1
enum { EMIT_COUNT = 0 SHADERD_EMIT_LIST(COUNT_EMIT) };

struct request_arguments {
    shaderd_request request; /* With no code yet. Points into `specs` and argv. */
    struct spec_list specs;

    /* Set it to allow --emit to be repeated. The request then has the last. */
    bool takes_several_emits;
    shaderd_emit emits[EMIT_COUNT];
    size_t emit_count;

    /* Each --entry, for a command that takes several. The request has the last. */
    struct entry_choice {
        const char *name;
        shaderd_stage stage;
    } * entries;
    size_t entry_count;

    shaderd_rebind *rebinds; /* For shaderd_module_rebind(). */
    size_t rebind_count;
};

void request_arguments_finish(struct request_arguments *arguments);

/* A child parser, whose input is a zeroed struct request_arguments. */
extern const struct argp request_parser;

/* Returns `argument`, or ends the program with a usage error. */
const char *nonempty(const char *argument, const char *option);

const char *emit_extension(shaderd_emit emit);
bool emit_is_text(shaderd_emit emit);

#endif
