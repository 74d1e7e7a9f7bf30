/* `shaderctl compile`: compile.c makes a plan of the command line, and window.c carries it out. */
#ifndef CLIENT_CLI_COMPILE_H
#define CLIENT_CLI_COMPILE_H

#include "client/cli/cli.h"
#include "client/cli/inputs.h"
#include "client/cli/sources.h"
#include "client/cli/specs.h"

struct plan {
    shaderd_request request; /* All that the items have in common. */
    struct input_list inputs;
    struct source_arguments sources;
    struct variant_list variants; /* Empty without --variants. */
    const char *variants_path;

    /* At most one is set. With neither, results only fill the cache. */
    const char *output_path;
    const char *out_dir;
    const char *extension;

    bool quiet;
};

/* Compiles each variant of each input, and returns the exit status. */
int plan_run(const struct plan *plan, shaderd_config *config);

#endif
