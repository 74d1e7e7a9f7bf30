/* variant_client MODULE ID=BITS...: asks as an engine does, with a VkSpecializationInfo of 32-bit
 * values. It asks by code and by handle, several times on several threads, checks each result
 * against a client that has no daemon, and prints where each came from.
 *
 * With $MISLED set, the client first remembers a table with no constants under the module's hash,
 * as a module that collides with it would leave. */
#include <err.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "client/lib/client.h"
#include "tests/harness/harness.h"

enum { MAX_VALUES = 16, THREADS = 3, REPEATS = 3 };

static shaderd_client *client;
static shaderd_request requests[2];
static shaderd_result expected;

static shaderd_client *open_client(uint32_t flags)
{
    shaderd_client *opened;
    if (shaderd_client_create(&(shaderd_config){.flags = flags}, &opened) != SHADERD_OK)
        errx(1, "%s", shaderd_last_error());
    return opened;
}

static void *ask(void *unused)
{
    for (size_t i = 0; i < REPEATS * COUNT_OF(requests); i++) {
        shaderd_result result;
        if (shaderd_compile(client, &requests[i % COUNT_OF(requests)], &result) != SHADERD_OK ||
            result.size_bytes != expected.size_bytes ||
            memcmp(result.data, expected.data, result.size_bytes) != 0)
            errx(1, "a result is wrong: %s", result.message);
        puts(result.origin == SHADERD_ORIGIN_MAPPED ? "mapped" : "other");
        shaderd_result_release(&result);
    }
    return unused;
}

int main(int argc, char **argv)
{
    uint32_t values[MAX_VALUES], count = 0;
    shaderd_specialization_entry entries[MAX_VALUES];
    for (; count + 2 < (uint32_t)argc && count < MAX_VALUES; count++) {
        char *rest;
        entries[count] = (shaderd_specialization_entry){
            (uint32_t)strtoul(argv[count + 2], &rest, 10), count * sizeof *values, sizeof *values};
        values[count] = (uint32_t)strtoul(rest + 1, NULL, 10);
    }
    shaderd_specialization info = {count, entries, sizeof values, values};
    struct file code = file_read(argv[1]);
    requests[0] = (shaderd_request){
        .code = code.words, .size_bytes = code.size_bytes, .specialization = &info};
    requests[1].specialization = &info;

    shaderd_client *alone = open_client(SHADERD_NO_DAEMON);
    client = open_client(SHADERD_NO_AUTOSTART);
    if (shaderd_compile(alone, &requests[0], &expected) != SHADERD_OK ||
        shaderd_client_connect(client) != SHADERD_OK ||
        shaderd_module_open(client, code.words, code.size_bytes, &requests[1].module) != SHADERD_OK)
        errx(1, "%s", shaderd_last_error());

    if (getenv("MISLED")) {
        enum { HEADER_BYTES = 20, ANOTHER_SERIAL = 2 };
        table_memory_add(&client->tables, hash_bytes(code.words, code.size_bytes), code.size_bytes,
                         ANOTHER_SERIAL,
                         spec_table_create(&(shaderd_allocator){0}, code.words, HEADER_BYTES));
    }

    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, ask, NULL);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    shaderd_module_close(requests[1].module);
    shaderd_result_release(&expected);
    shaderd_client_free(client);
    shaderd_client_free(alone);
    free(code.words);
    return 0;
}
