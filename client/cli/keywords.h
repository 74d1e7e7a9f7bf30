/* The words that options take. An unknown one is a usage error that lists those allowed. */
#ifndef CLIENT_CLI_KEYWORDS_H
#define CLIENT_CLI_KEYWORDS_H

#include "shaderd.h"

/* The completion script reads these lists from --help. */
#define WORD_HELP_LINE(id, bit, word, job) "\n  " word ": " job
#define EMIT_HELP_LINE(id, number, word, extension, is_text, what) "\n  " word ": " what
#define PASSES_HELP "The words for --disable-pass:" SHADERD_PASS_LIST(WORD_HELP_LINE)
#define LOWERINGS_HELP "The words for --lower:" SHADERD_LOWERING_LIST(WORD_HELP_LINE)
#define EMITS_HELP "The words for --emit:" SHADERD_EMIT_LIST(EMIT_HELP_LINE)

shaderd_emit parse_emit(const char *word);
shaderd_stage parse_stage(const char *word);

/* Lists with commas between their words. */
uint32_t parse_lowerings(const char *list);
uint32_t parse_passes(const char *list);

#endif
