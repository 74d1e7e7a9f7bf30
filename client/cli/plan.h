/* `shaderctl compile`, `pack` and `link`: compile.c makes a plan of the command line, window.c or
 * link.c carries it out, and destination.c takes each result. */
#ifndef CLIENT_CLI_PLAN_H
#define CLIENT_CLI_PLAN_H

#include "client/cli/cli.h"
#include "client/cli/destination.h"
#include "client/cli/request_arguments.h"
#include "client/cli/sources.h"

struct plan {
    struct request_arguments common; /* Has at least one output. */
    struct input_list inputs;
    struct source_arguments sources;
    struct variant_list variants; /* Empty without --variants. */
    const char *variants_path;
    struct destination destination;
    bool quiet;

    struct spec_list *own_specs; /* For `link`: each input's. */
};

/* Reads the file. Returns NULL, or why it failed, for the caller to free. */
char *load_input(const struct input *input, struct contents *code);

/* Takes an argument of `link`: a file, perhaps with ":ID=VALUE,..." after it. */
void plan_add_stage(struct plan *plan, char *argument);

/* Makes each output of each variant of the pipeline, and returns the exit status. */
int plan_link(struct plan *plan, shaderd_config *config);

/* Makes each output of each variant of each input, and returns the exit status. */
int plan_run(struct plan *plan, shaderd_config *config);

#endif
