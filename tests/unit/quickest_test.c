/* Where libshaderd compiles, with the real daemon and with none. A stopped daemon shows that a call
 * did not need it, and the daemon's `in_process` counts the requests that it was handed. */
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/clock.h"
#include "client/lib/client.h"
#include "shaderd_compiler.h"
#include "tests/harness/numbered_module.h"
#include "tests/support/scripted.h"

enum { SMALL_BYTES = 512, LARGE_BYTES = 100000, LONG_MS = 30000 };

static shaderd_compiler *reference;
static char real_daemon[PATH_MAX];

static void replace_client(struct scripted *scripted, shaderd_config config)
{
    shaderd_client_free(scripted->client);
    scripted->client = scripted_client(config);
}

/* Connects to a real daemon, and returns its process. */
static pid_t connect_for_real(struct scripted *scripted, uint32_t flags)
{
    replace_client(scripted, (shaderd_config){.flags = flags, .daemon_path = real_daemon});
    assert_int_equal(shaderd_client_connect(scripted->client), SHADERD_OK);
    return (pid_t)scripted_stats(scripted->client).pid;
}

static shaderd_request numbered(uint32_t number, size_t size_bytes)
{
    return (shaderd_request){.code = numbered_module(number, size_bytes).words,
                             .size_bytes = size_bytes};
}

/* Releases the result, and the request's code. */
static bool is_right(const shaderd_request *request, shaderd_result *result)
{
    shaderd_result wanted;
    shaderd_compiler_compile(reference, request, &wanted);
    bool right = result->status == SHADERD_OK && wanted.status == SHADERD_OK &&
                 result->user_data == request->user_data &&
                 result->size_bytes == wanted.size_bytes &&
                 memcmp(result->data, wanted.data, wanted.size_bytes) == 0;
    shaderd_result_release(&wanted);
    shaderd_result_release(result);
    free((void *)request->code);
    return right;
}

/* Returns the origin, or -1 for a wrong result. */
static int compile(shaderd_client *client, shaderd_request request)
{
    shaderd_result result;
    request.user_data = &result;
    shaderd_compile(client, &request, &result);
    return is_right(&request, &result) ? (int)result.origin : -1;
}

static bool compiles_anew(shaderd_client *client, uint32_t first, uint32_t count, size_t size_bytes)
{
    bool right = true;
    for (uint32_t number = first; number < first + count; number++)
        right &= compile(client, numbered(number, size_bytes)) == SHADERD_ORIGIN_COMPILED;
    return right;
}

static void assert_counts(shaderd_client *client, uint64_t requests, uint64_t compiles,
                          uint64_t in_process)
{
    shaderd_stats stats = scripted_stats(client);
    for (int ms = 0; stats.queued > 0 && ms < LONG_MS; ms++) {
        usleep(1000);
        stats = scripted_stats(client);
    }
    assert_int_equal(stats.in_process, in_process);
    assert_int_equal(stats.compiles, compiles);
    assert_int_equal(stats.requests, requests);
    assert_int_equal(stats.hits + stats.compiles + stats.errors + stats.cancelled, requests);
}

/* Waits without a word to the daemon, which must come to the outbox by itself. */
static bool outbox_falls_asleep(const shaderd_client *client)
{
    for (int ms = 0; ms < LONG_MS && client->outbox.memory->state != OUTBOX_ASLEEP; ms++)
        usleep(1000);
    return client->outbox.memory->state == OUTBOX_ASLEEP;
}

static void a_miss_needs_no_daemon_and_still_reaches_the_cache(void **state)
{
    struct scripted *scripted = *state;
    pid_t daemon = connect_for_real(scripted, 0);
    kill(daemon, SIGSTOP);
    assert_true(compiles_anew(scripted->client, 0, 300, SMALL_BYTES));
    assert_true(compiles_anew(scripted->client, 300, 5, LARGE_BYTES));
    assert_int_equal(shaderd_client_status(scripted->client), SHADERD_OK); /* It never waited. */
    kill(daemon, SIGCONT);

    assert_counts(scripted->client, 305, 305, 305);
    assert_int_equal(scripted_stats(scripted->client).connections, 1);
    for (uint32_t number = 0; number < 300; number++)
        assert_true(compile(scripted->client, numbered(number, SMALL_BYTES)) > 0);
}

static void a_sleeping_outbox_wakes_and_holds_little_memory(void **state)
{
    struct scripted *scripted = *state;
    connect_for_real(scripted, 0);
    for (uint32_t round = 0; round < 2; round++) {
        assert_true(compiles_anew(scripted->client, 10 * round, round ? 1 : 10, LARGE_BYTES));
        assert_true(outbox_falls_asleep(scripted->client));
        unsigned char resident;
        char *beyond = (char *)scripted->client->outbox.memory + OUTBOX_MIN_RUNWAY_BYTES;
        assert_true(mincore(beyond, 1, &resident) == 0 && !(resident & 1));
    }
    assert_counts(scripted->client, 11, 11, 11);
}

static void a_process_that_exits_at_once_leaves_its_requests(void **state)
{
    struct scripted *scripted = *state;
    pid_t daemon = connect_for_real(scripted, 0);
    kill(daemon, SIGSTOP);
    pid_t child = fork();
    if (child == 0)
        _exit(!compiles_anew(scripted->client, 0, 50, SMALL_BYTES));
    assert_int_equal(child_status(child), 0);
    kill(daemon, SIGCONT);
    for (int ms = 0; ms < LONG_MS && scripted_stats(scripted->client).requests == 0; ms++)
        usleep(1000);
    assert_counts(scripted->client, 50, 50, 50);
}

static void a_request_that_is_repeated_at_once_is_compiled_once(void **state)
{
    struct scripted *scripted = *state;
    connect_for_real(scripted, 0);
    for (uint32_t number = 0; number < 20; number++) {
        assert_true(compiles_anew(scripted->client, number, 1, SMALL_BYTES));
        assert_true(compile(scripted->client, numbered(number, SMALL_BYTES)) > 0);
    }
    assert_counts(scripted->client, 40, 20, 20);
    assert_int_equal(shaderd_cache_clear(scripted->client), SHADERD_OK);
    assert_true(compiles_anew(scripted->client, 0, 20, SMALL_BYTES));
    assert_counts(scripted->client, 60, 40, 40);
}

static void a_buffer_that_is_used_again_gets_its_new_contents_result(void **state)
{
    struct scripted *scripted = *state;
    connect_for_real(scripted, 0);
    char buffer[SMALL_BYTES];
    for (uint32_t round = 0; round < 8; round++) {
        shaderd_request fresh = numbered(round / 2 % 2, SMALL_BYTES), reused = fresh;
        reused.code = memcpy(buffer, fresh.code, sizeof buffer);
        shaderd_result result = scripted_mapped_hit(scripted->client, &reused);
        assert_true(is_right(&fresh, &result));
    }
}

static void failures_are_the_daemons_and_are_counted(void **state)
{
    struct scripted *scripted = *state;
    connect_for_real(scripted, 0);
    shaderd_request request = scripted_request("this is no shader at all");
    shaderd_result here, there;
    assert_int_equal(shaderd_compile(scripted->client, &request, &here), SHADERD_INVALID_MODULE);
    assert_counts(scripted->client, 1, 0, 1);
    request.priority = SHADERD_PRIORITY_PREFETCH;
    assert_int_equal(shaderd_compile(scripted->client, &request, &there), SHADERD_INVALID_MODULE);
    assert_counts(scripted->client, 2, 0, 1);
    assert_string_equal(here.message, there.message);
    shaderd_result_release(&here);
    shaderd_result_release(&there);
}

static void offloaded_requests_go_to_the_daemon(void **state)
{
    struct scripted *scripted = *state;
    connect_for_real(scripted, 0);
    shaderd_request requests[] = {numbered(0, SMALL_BYTES), numbered(1, LARGE_BYTES),
                                  numbered(2, SMALL_BYTES), numbered(3, LARGE_BYTES),
                                  numbered(4, SMALL_BYTES)};
    requests[4].priority = SHADERD_PRIORITY_PREFETCH;
    shaderd_result results[COUNT_OF(requests)];
    shaderd_compile_batch(scripted->client, requests, COUNT_OF(requests), results);
    for (size_t i = 0; i < COUNT_OF(requests); i++)
        assert_true(is_right(&requests[i], &results[i]));
    assert_counts(scripted->client, 5, 5, 2);

    requests[0] = numbered(5, SMALL_BYTES);
    shaderd_submit(scripted->client, &requests[0], NULL);
    results[0] = scripted_next_result(scripted->client);
    assert_true(is_right(&requests[0], &results[0]));
    assert_counts(scripted->client, 6, 6, 2);

    connect_for_real(scripted, SHADERD_DAEMON_ONLY);
    assert_true(compiles_anew(scripted->client, 6, 3, SMALL_BYTES));
    assert_counts(scripted->client, 9, 9, 2);
}

static void a_deadline_that_a_compile_might_miss_is_kept(void **state)
{
    struct scripted *scripted = *state;
    kill(connect_for_real(scripted, 0), SIGSTOP);
    shaderd_request request = numbered(0, LARGE_BYTES);
    request.timeout_ms = 1;
    shaderd_result result;
    assert_int_equal(shaderd_compile(scripted->client, &request, &result), SHADERD_TIMED_OUT);
    shaderd_result_release(&result);
    free((void *)request.code);
}

static void a_handle_is_prepared_and_handed_over_once(void **state)
{
    struct scripted *scripted = *state;
    pid_t daemon = connect_for_real(scripted, 0);
    struct file code = numbered_module(0, LARGE_BYTES);
    shaderd_module *module;
    shaderd_module_open(scripted->client, code.words, code.size_bytes, &module);
    free(code.words);
    kill(daemon, SIGSTOP);
    const uint32_t flags[] = {0, SHADERD_STRIP, SHADERD_LOWER_PHIS, SHADERD_LOWER_SWITCH};
    for (size_t i = 0; i < COUNT_OF(flags); i++) {
        shaderd_request request = {.module = module, .flags = SHADERD_FREEZE_SPECS | flags[i]};
        assert_int_equal(compile(scripted->client, request), SHADERD_ORIGIN_COMPILED);
    }
    shaderd_module_close(module);
    assert_in_range(scripted->client->outbox.used_bytes, LARGE_BYTES, LARGE_BYTES + 1000);
    kill(daemon, SIGCONT);
    assert_counts(scripted->client, 4, 4, 4);
    assert_int_equal(scripted_stats(scripted->client).prepares, 1);
}

static void a_hung_daemon_is_waited_for_once_even_with_a_full_outbox(void **state)
{
    enum { HUGE_BYTES = 200000, COUNT = OUTBOX_BYTES / HUGE_BYTES + 10 };
    struct scripted *scripted = *state;
    pid_t daemon = connect_for_real(scripted, 0);
    kill(daemon, SIGSTOP);
    uint32_t earlier_calls = scripted->client->calls.serial;
    assert_true(compiles_anew(scripted->client, 0, COUNT, HUGE_BYTES));
    assert_int_equal(shaderd_client_status(scripted->client), SHADERD_UNAVAILABLE);
    assert_string_equal(shaderd_last_error(), "the daemon does not answer");
    assert_int_equal(scripted->client->calls.serial, earlier_calls + 2); /* The offer, and one. */
    kill(daemon, SIGCONT);
    assert_true(scripted_stats(scripted->client).in_process > 0);
    assert_int_equal(shaderd_client_status(scripted->client), SHADERD_OK);
}

static void what_is_submitted_to_a_daemon_that_never_greets_is_compiled_here(void **state)
{
    struct scripted *scripted = *state;
    pid_t daemon = connect_for_real(scripted, 0);
    kill(daemon, SIGSTOP);
    replace_client(scripted, (shaderd_config){0});
    shaderd_request requests[] = {numbered(0, SMALL_BYTES), numbered(1, SMALL_BYTES)};
    for (size_t i = 0; i < COUNT_OF(requests); i++)
        shaderd_submit(scripted->client, &requests[i], NULL);
    shaderd_result result = scripted_next_result(scripted->client);
    assert_true(is_right(&requests[0], &result));

    /* The daemon's late answer to the second does no harm. */
    kill(daemon, SIGCONT);
    assert_int_equal(shaderd_client_connect(scripted->client), SHADERD_OK);
    result = scripted_next_result(scripted->client);
    assert_true(is_right(&requests[1], &result));
}

static void the_next_daemon_gets_a_new_outbox(void **state)
{
    struct scripted *scripted = *state;
    connect_for_real(scripted, 0);
    assert_true(compiles_anew(scripted->client, 0, 3, SMALL_BYTES));
    assert_counts(scripted->client, 3, 3, 3);
    scripted_kill(scripted);
    assert_true(compiles_anew(scripted->client, 3, 4, SMALL_BYTES));
    assert_counts(scripted->client, 4, 4, 4);
}

static void a_limit_on_files_raises_no_signal(void **state)
{
    struct scripted *scripted = *state;
    connect_for_real(scripted, 0);
    pid_t child = fork();
    if (child == 0)
        _exit(setrlimit(RLIMIT_FSIZE, &(struct rlimit){4096, 4096}) != 0 ||
              !compiles_anew(scripted->client, 0, 3, SMALL_BYTES));
    assert_int_equal(child_status(child), 0);
    assert_counts(scripted->client, 3, 3, 0);
}

static void a_daemon_of_another_build_gives_every_answer(void **state)
{
    struct scripted *scripted = *state;
    for (int i = 0; i < 10; i++) {
        char module[16];
        sprintf(module, "module %d", i);
        assert_true(scripted_compiles(scripted->client, module));
    }
    assert_counts(scripted->client, 10, 10, 0);
}

static void every_call_works(shaderd_client *client)
{
    enum { COUNT = 40 };
    assert_true(compiles_anew(client, 0, COUNT, SMALL_BYTES));

    shaderd_request requests[COUNT];
    shaderd_result results[COUNT];
    for (uint32_t i = 0; i < COUNT; i++)
        requests[i] = numbered(i, i % 2 ? SMALL_BYTES : LARGE_BYTES); /* Enough for a slab. */
    assert_int_equal(shaderd_compile_batch(client, requests, COUNT, results), SHADERD_OK);
    for (uint32_t i = 0; i < COUNT; i++)
        assert_true(is_right(&requests[i], &results[i]));

    struct pollfd ready = {.events = POLLIN};
    shaderd_poll_descriptor(client, &ready.fd);
    shaderd_ticket ticket;
    for (uint32_t i = 0; i < COUNT; i++) {
        requests[i] = numbered(i, SMALL_BYTES);
        requests[i].user_data = &requests[i];
        requests[i].priority = SHADERD_PRIORITY_PREFETCH;
        assert_int_equal(shaderd_submit(client, &requests[i], &ticket), SHADERD_OK);
    }
    shaderd_cancel(client, ticket);
    free((void *)requests[COUNT - 1].code);
    for (size_t count = 0; count < COUNT;) {
        assert_int_equal(poll(&ready, 1, LONG_MS), 1);
        size_t got = shaderd_poll(client, results, 3, 0);
        for (size_t i = 0; i < got; i++, count++)
            assert_true(results[i].user_data == &requests[COUNT - 1]
                            ? results[i].status == SHADERD_CANCELLED
                            : is_right(results[i].user_data, &results[i]));
    }
    assert_int_equal(shaderd_client_status(client), SHADERD_UNAVAILABLE);
}

static void with_no_daemon_every_call_works(void **state)
{
    struct scripted *scripted = *state;
    const shaderd_config configs[] = {{.flags = SHADERD_NO_AUTOSTART},
                                      {.flags = SHADERD_NO_DAEMON},
                                      {.daemon_path = "/missing"},
                                      {.socket_path = "/dev/null/socket"}};
    for (size_t i = 0; i < COUNT_OF(configs); i++) {
        replace_client(scripted, configs[i]);
        every_call_works(scripted->client);
        assert_int_not_equal(access(scripted->socket, F_OK), 0);

        /* A submit may also be what finds out. */
        replace_client(scripted, configs[i]);
        shaderd_request request = numbered(0, SMALL_BYTES);
        shaderd_submit(scripted->client, &request, NULL);
        shaderd_result result = scripted_next_result(scripted->client);
        assert_true(is_right(&request, &result));
    }
}

static void launches_back_off_and_a_late_daemon_is_found(void **state)
{
    struct scripted *scripted = *state;
    char *program = format_text("%s/fails", scripted->folder);
    int file = creat(program, 0700);
    dprintf(file, "#!/bin/sh\necho launch >> %s\n", scripted->trace);
    close(file);
    replace_client(scripted, (shaderd_config){.daemon_path = program});
    free(program);

    uint64_t start_ns = monotonic_ns();
    assert_true(compiles_anew(scripted->client, 0, 500, SMALL_BYTES));
    assert_in_range(scripted_compile_count(scripted, "launch"), 1,
                    3 + (monotonic_ns() - start_ns) / (500 * NS_PER_MS));

    shaderd_client *starter = scripted_client((shaderd_config){.daemon_path = real_daemon});
    assert_int_equal(shaderd_client_connect(starter), SHADERD_OK);
    for (uint32_t ms = 0; shaderd_client_status(scripted->client) != SHADERD_OK; ms++) {
        assert_true(ms < LONG_MS && compiles_anew(scripted->client, ms, 1, SMALL_BYTES));
        usleep(1000);
    }
    assert_true(scripted_stats(starter).compiles > 0);
    shaderd_client_free(starter);
}

enum { THREADS = 4, MODULES = 150 };

static void *compile_them_all(void *client)
{
    for (uint32_t number = 0; number < MODULES; number++)
        if (compile(client, numbered(number, number % 50 ? SMALL_BYTES : LARGE_BYTES)) < 0)
            return NULL;
    return client;
}

static void threads_with_small_stacks_share_the_outbox(void **state)
{
    struct scripted *scripted = *state;
    connect_for_real(scripted, 0);
    pthread_t threads[THREADS];
    pthread_attr_t small_stack;
    pthread_attr_init(&small_stack);
    if (!getenv("SHADERD_SANITIZE") || !*getenv("SHADERD_SANITIZE"))
        pthread_attr_setstacksize(&small_stack, 64 << 10);
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], &small_stack, compile_them_all, scripted->client);
    for (int i = 0; i < THREADS; i++) {
        void *outcome;
        pthread_join(threads[i], &outcome);
        assert_non_null(outcome);
    }
    pthread_attr_destroy(&small_stack);
    shaderd_stats stats = scripted_stats(scripted->client);
    assert_counts(scripted->client, (uint64_t)THREADS * MODULES, MODULES, stats.in_process);
}

int main(void)
{
    char program[PATH_MAX];
    if (!realpath("/proc/self/exe", program) || shaderd_compiler_create(NULL, &reference))
        return 1;
    snprintf(real_daemon, sizeof real_daemon, "%s/../../shaderd", dirname(program));
    const struct CMUnitTest tests[] = {
        SCRIPTED_TEST(a_miss_needs_no_daemon_and_still_reaches_the_cache),
        SCRIPTED_TEST(a_sleeping_outbox_wakes_and_holds_little_memory),
        SCRIPTED_TEST(a_process_that_exits_at_once_leaves_its_requests),
        SCRIPTED_TEST(a_request_that_is_repeated_at_once_is_compiled_once),
        SCRIPTED_TEST(a_buffer_that_is_used_again_gets_its_new_contents_result),
        SCRIPTED_TEST(failures_are_the_daemons_and_are_counted),
        SCRIPTED_TEST(offloaded_requests_go_to_the_daemon),
        SCRIPTED_TEST(a_deadline_that_a_compile_might_miss_is_kept),
        SCRIPTED_TEST(a_handle_is_prepared_and_handed_over_once),
        SCRIPTED_TEST(a_hung_daemon_is_waited_for_once_even_with_a_full_outbox),
        SCRIPTED_TEST(what_is_submitted_to_a_daemon_that_never_greets_is_compiled_here),
        SCRIPTED_TEST(the_next_daemon_gets_a_new_outbox),
        SCRIPTED_TEST(a_limit_on_files_raises_no_signal),
        SCRIPTED_TEST(a_daemon_of_another_build_gives_every_answer),
        SCRIPTED_TEST(with_no_daemon_every_call_works),
        SCRIPTED_TEST(launches_back_off_and_a_late_daemon_is_found),
        SCRIPTED_TEST(threads_with_small_stacks_share_the_outbox),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    shaderd_compiler_free(reference);
    return failures;
}
