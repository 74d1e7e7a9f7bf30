/* GLSL among a command's inputs: the options for it, opening it and printing its log. */
#ifndef CLIENT_CLI_SOURCES_H
#define CLIENT_CLI_SOURCES_H

#include "client/cli/cli.h"

struct source_arguments {
    shaderd_source source; /* All but the path and the text. */
    bool from_folders;     /* --sources */
};

/* An argp child, whose input is a zeroed struct source_arguments. */
extern const struct argp source_parser;
void source_arguments_finish(struct source_arguments *arguments);

/* Whether an input is GLSL: by its name or --stage, unless its bytes are a binary's. */
bool is_glsl(const struct source_arguments *arguments, const char *path,
             const struct contents *contents);

/* Reads its includes. Returns NULL, or why it failed, for the caller to free. */
char *open_glsl(shaderd_client *client, const struct source_arguments *arguments, const char *path,
                const struct contents *contents, shaderd_module **out);

/* Prints errors and warnings as compilers do, so that editors can follow them. */
void report_log(const shaderd_result *result);

#endif
