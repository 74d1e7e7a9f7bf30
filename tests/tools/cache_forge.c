/* cache_forge MODULE EMIT RESULT: prints the team cache's value for these, right in every way but
 * that the result is whatever the file holds. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "compiler/compiler.h"
#include "daemon/team/value.h"
#include "proto/canonical.h"
#include "tests/harness/harness.h"

int main(int argc, char **argv)
{
    if (argc != 4)
        errx(2, "usage: cache_forge MODULE EMIT RESULT");
    struct file module = file_read(argv[1]);
    struct file result = file_read(argv[3]);
    struct options options = {.emit = (shaderd_emit)strtol(argv[2], NULL, 10)};
    void *canonical = allocate(canonical_bound(&options), 1);
    struct cache_query query = {.source = module.words,
                                .source_bytes = module.size_bytes,
                                .options = canonical,
                                .options_bytes = canonical_encode(&options, canonical)};
    struct team_entry entry;
    size_t value_bytes;
    void *value = team_entry_init(&entry, &query, result.words, result.size_bytes)
                      ? team_value_encode(&entry, compiler_identity(), &value_bytes)
                      : NULL;
    if (!value || fwrite(value, value_bytes, 1, stdout) != 1)
        errx(1, "cannot write the value");
    free(value);
    free(entry.data);
    free(canonical);
    free(result.words);
    free(module.words);
    return 0;
}
