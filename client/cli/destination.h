/* Where a command's results go, and under which names. */
#ifndef CLIENT_CLI_DESTINATION_H
#define CLIENT_CLI_DESTINATION_H

#include "cache/pack.h"
#include "client/cli/depfile.h"
#include "client/cli/inputs.h"
#include "client/cli/variants.h"

/* One result of one input. */
struct product {
    const struct input *input;
    const struct variant *variant; /* NULL without --variants. */
    shaderd_emit emit;
};

struct destination {
    /* At most one is set. With neither, results only fill the cache. */
    const char *output_path;
    const char *out_dir;

    struct pack_writer *pack; /* If set, it gets the results, and `output_path` gets it. */
    size_t packed_count, packed_bytes;

    const char *array_name; /* If set, each result becomes a C header. */
    bool names_each_array;  /* There may be several, so `array_name` is only how theirs begin. */

    struct depfile depfile;
};

/* These report a failure, and return false. Only a command whose every input succeeded commits. */
bool destination_deliver(struct destination *destination, const struct product *product,
                         const shaderd_result *result);
bool destination_commit(struct destination *destination, bool quiet);

void destination_finish(struct destination *destination);

#endif
