/* variants MODULE VARIANTS: times optimized variants of one module handle, one at a time, on the
 * daemon at $SHADERD_SOCKET, which must not have seen the module. VARIANTS has a line of ID=VALUE
 * pairs for each. Prints a line a variant: nanoseconds, output bytes. The first variant's time
 * includes opening the handle. */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "shaderd.h"
#include "tests/harness/harness.h"

enum { MAX_CONSTANTS = 256 };

static uint32_t parse_line(char *line, shaderd_specialization_entry *entries, uint32_t *values)
{
    uint32_t count = 0;
    for (char *pair; (pair = strsep(&line, " ")); count++) {
        uint32_t id = (uint32_t)strtoul(pair, &pair, 10);
        if (*pair != '=' || count == MAX_CONSTANTS)
            errx(2, "expected up to %d of ID=VALUE on a line", MAX_CONSTANTS);
        values[count] = (uint32_t)strtoul(pair + 1, NULL, 0);
        entries[count] = (shaderd_specialization_entry){id, count * sizeof *values, sizeof *values};
    }
    return count;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        errx(2, "usage: variants MODULE VARIANTS");
    struct file code = file_read(argv[1]);
    char *lines = (char *)file_read(argv[2]).words;
    shaderd_client *client;
    if (shaderd_client_create(&(shaderd_config){.flags = SHADERD_NO_AUTOSTART}, &client) ||
        shaderd_client_connect(client))
        errx(1, "%s", shaderd_last_error());

    shaderd_specialization_entry entries[MAX_CONSTANTS];
    uint32_t values[MAX_CONSTANTS];
    shaderd_specialization specialization = {0, entries, sizeof values, values};
    shaderd_request request = {
        .emit = SHADERD_EMIT_SPIRV, .flags = SHADERD_OPTIMIZE, .specialization = &specialization};
    for (char *line; (line = strsep(&lines, "\n")) && *line;) {
        specialization.entry_count = parse_line(line, entries, values);
        uint64_t start_ns = clock_now_ns();
        if (!request.module &&
            shaderd_module_open(client, code.words, code.size_bytes, &request.module) != SHADERD_OK)
            errx(1, "%s", shaderd_last_error());
        shaderd_result result;
        if (shaderd_compile(client, &request, &result) != SHADERD_OK)
            errx(1, "%s", result.message);
        printf("%" PRIu64 "\t%zu\n", clock_now_ns() - start_ns, result.size_bytes);
        if (result.origin != SHADERD_ORIGIN_COMPILED)
            errx(1, "a variant was in the cache");
        shaderd_result_release(&result);
    }
    shaderd_module_close(request.module);
    shaderd_client_free(client);
    return 0;
}
