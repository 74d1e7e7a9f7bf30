/* A cmocka fixture for libshaderd: a folder of its own, in which clients start the daemon of
 * tests/tools/scripted_daemon.c. */
#ifndef TESTS_SUPPORT_SCRIPTED_H
#define TESTS_SUPPORT_SCRIPTED_H

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include <cmocka.h>

#include "shaderd.h"

#define SCRIPTED_TEST(name) cmocka_unit_test_setup_teardown(name, scripted_setup, scripted_teardown)

struct scripted {
    char folder[64], socket[80], trace[80];
    char gate[80]; /* A module whose compile lasts until scripted_open_gate(). */
    shaderd_client *client;
};

int scripted_setup(void **state);
int scripted_teardown(void **state);

shaderd_client *scripted_client(shaderd_config config);
shaderd_request scripted_request(const char *module);

/* Whether the result is what the scripted compiler makes of the module. Releases it. */
bool scripted_result_is(shaderd_result *result, const char *module);
bool scripted_compiles(shaderd_client *client, const char *module);

/* Compiles until the answer comes from the mapped cache. */
shaderd_result scripted_mapped_hit(shaderd_client *client, const shaderd_request *request);

/* Waits for the next result of a submitted request. */
shaderd_result scripted_next_result(shaderd_client *client);

/* Submits the gate, and returns once a worker is in it. */
shaderd_ticket scripted_occupy(struct scripted *scripted, shaderd_priority priority);
void scripted_open_gate(const struct scripted *scripted);

/* How many compiles of a module have started, over all daemons. */
size_t scripted_compile_count(const struct scripted *scripted, const char *module);

/* Only the counters are valid. */
shaderd_stats scripted_stats(shaderd_client *client);

/* Sends SIGKILL to the daemon on the socket, if there is one, and waits until it has gone. */
void scripted_kill(const struct scripted *scripted);

/* Waits for a child, and returns its exit status or 128 + its signal. */
int child_status(pid_t child);

#endif
