/* The words that options take. An unknown one is a usage error that lists those allowed. */
#ifndef CLIENT_CLI_KEYWORDS_H
#define CLIENT_CLI_KEYWORDS_H

#include "shaderd.h"

#define PASS_HELP_LINE(id, bit, name, job) "\n  " name ": " job
#define PASSES_HELP "The passes that --disable-pass knows:" SHADERD_PASS_LIST(PASS_HELP_LINE)

shaderd_emit parse_emit(const char *word);
shaderd_stage parse_stage(const char *word);

/* Lists with commas between their words. */
uint32_t parse_lowerings(const char *list);
uint32_t parse_passes(const char *list);

#endif
