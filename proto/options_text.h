/* Options as the flags of `shaderctl compile` that give them. */
#ifndef PROTO_OPTIONS_TEXT_H
#define PROTO_OPTIONS_TEXT_H

#include <stdio.h>

#include "compiler/options.h"

/* Words for a shell, to free(). NULL when out of memory. */
char *options_text(const struct options *options);

/* Parts of those, each with a space before it. */
void print_entry_option(FILE *out, const char *name, shaderd_stage stage);
void print_flag_options(FILE *out, uint32_t flags, uint32_t disabled_passes);

/* Prints text so that a shell reads it back, as a word or part of one. */
void print_shell_quoted(FILE *out, const char *text);

#endif
