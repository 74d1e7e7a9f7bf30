/* libshaderd's calls, against a real daemon. */
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/scripted.h"

typedef char module_name[24];

static void a_result_is_compiled_then_cached_then_mapped(void **state)
{
    struct scripted *scripted = *state;
    shaderd_request request = scripted_request("module");
    request.user_data = scripted;
    shaderd_client *unmapped = scripted_client((shaderd_config){.flags = SHADERD_NO_MAPPING});
    shaderd_result results[4];
    shaderd_compile(unmapped, &request, &results[0]);
    results[2] = scripted_mapped_hit(scripted->client, &request);
    shaderd_compile(unmapped, &request, &results[1]);
    assert_int_equal(shaderd_submit(scripted->client, &request, NULL), SHADERD_OK);
    results[3] = scripted_next_result(scripted->client);
    shaderd_client_free(unmapped);

    const shaderd_origin origins[] = {SHADERD_ORIGIN_COMPILED, SHADERD_ORIGIN_CACHE,
                                      SHADERD_ORIGIN_MAPPED, SHADERD_ORIGIN_MAPPED};
    for (int i = 0; i < 4; i++) {
        assert_int_equal(results[i].origin, origins[i]);
        assert_ptr_equal(results[i].user_data, scripted);
        assert_true(scripted_result_is(&results[i], "module"));
        shaderd_result_release(&results[i]);
    }
    shaderd_stats stats = scripted_stats(scripted->client);
    assert_int_equal(stats.mapped_hits, 2);
    assert_int_equal(stats.requests, stats.hits + 1);
}

static void a_mapped_result_outlives_clear_daemon_and_client(void **state)
{
    struct scripted *scripted = *state;
    shaderd_request request = scripted_request("module");
    shaderd_result view = scripted_mapped_hit(scripted->client, &request), again;
    assert_int_equal(shaderd_cache_clear(scripted->client), SHADERD_OK);
    shaderd_compile(scripted->client, &request, &again);
    assert_int_equal(again.origin, SHADERD_ORIGIN_COMPILED);

    scripted_kill(scripted);
    shaderd_client_free(scripted->client);
    scripted->client = NULL;
    assert_true(scripted_result_is(&view, "module"));
    assert_true(scripted_result_is(&again, "module"));
}

static void a_batch_larger_than_every_window_fails_only_where_it_must(void **state)
{
    struct scripted *scripted = *state;
    enum { COUNT = 3000, BAD = 1234 };
    static module_name names[COUNT];
    static shaderd_request requests[COUNT];
    static shaderd_result results[COUNT];
    for (int i = 0; i < COUNT; i++) {
        sprintf(names[i], i == BAD ? "fail on %d" : "module %d", i % 2500);
        requests[i] = scripted_request(names[i]);
        requests[i].priority = i % 2;
    }
    for (int run = 0; run < 2; run++) {
        assert_int_equal(shaderd_compile_batch(scripted->client, requests, COUNT, results),
                         SHADERD_INVALID_MODULE);
        assert_string_equal(results[BAD].message, "on 1234");
        assert_null(results[BAD].data);
        for (int i = 0; i < COUNT; i++)
            assert_int_equal(scripted_result_is(&results[i], names[i]), i != BAD);
    }
    assert_int_equal(scripted_stats(scripted->client).compiles, 2499);
}

static void bad_requests_are_refused_without_a_daemon(void **state)
{
    (void)state;
    shaderd_client *client =
        scripted_client((shaderd_config){.flags = SHADERD_NO_AUTOSTART | SHADERD_DAEMON_ONLY});
    const shaderd_specialization_entry outside = {0, 2, 4}, wide = {0, 0, 16};
    const struct {
        shaderd_request request;
        shaderd_status status;
    } cases[] = {
        {{.version = 1}, SHADERD_INVALID_ARGUMENT},
        {{.size_bytes = 4}, SHADERD_INVALID_ARGUMENT},
        {{.priority = 2}, SHADERD_INVALID_ARGUMENT},
        {{.spec_text_count = 1}, SHADERD_INVALID_ARGUMENT},
        {{.code = "", .size_bytes = SHADERD_MAX_MODULE_BYTES + 1}, SHADERD_LIMIT_EXCEEDED},
        {{.flags = 1u << 31}, SHADERD_INVALID_OPTIONS},
        {{.spec_texts = &(shaderd_spec_text){0}, .spec_text_count = 1}, SHADERD_INVALID_OPTIONS},
        {{.specialization = &(shaderd_specialization){1, &outside, 4, "data"}},
         SHADERD_INVALID_OPTIONS},
        {{.specialization = &(shaderd_specialization){1, &wide, 16, "0123456789abcdef"}},
         SHADERD_INVALID_OPTIONS},
        {{.code = "fine", .size_bytes = 4}, SHADERD_UNAVAILABLE},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        shaderd_result result;
        assert_int_equal(shaderd_compile(client, &cases[i].request, &result), cases[i].status);
        assert_string_not_equal(result.message, shaderd_status_message(cases[i].status));
        shaderd_result_release(&result);

        if (shaderd_submit(client, &cases[i].request, NULL) == SHADERD_OK)
            result = scripted_next_result(client);
        assert_int_equal(result.status, cases[i].status);
        shaderd_result_release(&result);
    }
    assert_int_equal(shaderd_poll(client, &(shaderd_result){0}, 1, UINT32_MAX), 0);
    shaderd_client_free(client);
}

static void specialization_values_arrive_sorted_and_zero_extended(void **state)
{
    struct scripted *scripted = *state;
    const struct {
        uint8_t small;
        uint64_t large;
    } data = {0xfe, 0x0102030405060708};
    const shaderd_specialization_entry entries[] = {{7, 8, 8}, {3, 0, 1}};
    shaderd_request request = scripted_request("m");
    request.specialization = &(shaderd_specialization){2, entries, sizeof data, &data};
    request.spec_texts = &(shaderd_spec_text){.name = "n", .value = "-3"};
    request.spec_text_count = 1;

    static const char expected[] = "m\1\0\0\0\0\0\0\0"
                                   "\0\3\0\0\0\xfe\0\0\0\0\0\0\0"
                                   "\0\7\0\0\0\10\7\6\5\4\3\2\1"
                                   "\3n\0-3";
    shaderd_result result = scripted_mapped_hit(scripted->client, &request);
    assert_int_equal(result.size_bytes, sizeof expected);
    assert_memory_equal(result.data, expected, sizeof expected);
    shaderd_result_release(&result);
}

static shaderd_result compile_variant(shaderd_client *client, shaderd_module *module,
                                      uint32_t value)
{
    const shaderd_specialization info = {1, &(shaderd_specialization_entry){0, 0, 4}, 4, &value};
    shaderd_result result;
    shaderd_compile(client, &(shaderd_request){.module = module, .specialization = &info}, &result);
    assert_int_equal(result.status, SHADERD_OK);
    assert_int_equal(((const uint8_t *)result.data)[result.size_bytes - 8], value);
    return result;
}

static void a_handle_is_prepared_once_and_survives_a_restart(void **state)
{
    struct scripted *scripted = *state;
    char code[] = "ubershader";
    shaderd_module *module;
    assert_int_equal(shaderd_module_open(scripted->client, code, strlen(code), &module),
                     SHADERD_OK);
    memset(code, 0, sizeof code);

    for (uint32_t value = 0; value < 40; value++) {
        shaderd_result result = compile_variant(scripted->client, module, value);
        assert_true(scripted_result_is(&result, "ubershader"));
        if (value % 20 == 19) {
            assert_int_equal(scripted_stats(scripted->client).prepares, 1);
            scripted_kill(scripted);
        }
    }

    assert_int_equal(shaderd_submit(scripted->client, &(shaderd_request){.module = module}, NULL),
                     SHADERD_OK);
    shaderd_module_close(module);
    shaderd_result result = scripted_next_result(scripted->client);
    assert_true(scripted_result_is(&result, "ubershader"));
}

static void a_handle_that_the_daemon_dropped_is_sent_again(void **state)
{
    struct scripted *scripted = *state;
    enum { COUNT = 5, SIZE = 52 << 20 }; /* Together just over what the daemon keeps. */
    setenv("SHADERD_CACHE_SIZE", "1M", true);
    shaderd_module *small, *large[COUNT];
    shaderd_module_open(scripted->client, "small", 5, &small);
    shaderd_result result = compile_variant(scripted->client, small, 1);
    shaderd_result_release(&result);
    unsetenv("SHADERD_CACHE_SIZE");

    char *code = strcpy(calloc(1, SIZE), "grow 0\n");
    for (int i = 0; i < COUNT; i++) {
        shaderd_module_open(scripted->client, code, SIZE, &large[i]);
        assert_int_equal(
            shaderd_compile(scripted->client, &(shaderd_request){.module = large[i]}, &result),
            SHADERD_OK);
        shaderd_result_release(&result);
    }
    result = compile_variant(scripted->client, small, 2);
    assert_true(scripted_result_is(&result, "small"));
    assert_int_equal(scripted_stats(scripted->client).prepares, 2);
    assert_int_equal(scripted_stats(scripted->client).errors, 0);

    for (int i = 0; i < COUNT; i++)
        shaderd_module_close(large[i]);
    shaderd_module_close(small);
    free(code);
}

static bool is_readable(int descriptor, int timeout_ms)
{
    return poll(&(struct pollfd){.fd = descriptor, .events = POLLIN}, 1, timeout_ms) == 1;
}

static shaderd_result next_by_descriptor(shaderd_client *client, int descriptor)
{
    shaderd_result result;
    do
        assert_true(is_readable(descriptor, 30000));
    while (shaderd_poll(client, &result, 1, 0) == 0);
    return result;
}

static void the_descriptor_alone_drives_starts_large_sends_restarts_and_deadlines(void **state)
{
    struct scripted *scripted = *state;
    int descriptor;
    assert_int_equal(shaderd_poll_descriptor(scripted->client, &descriptor), SHADERD_OK);
    enum { SIZE = 6 << 20 };
    char *large = memset(calloc(1, SIZE + 1), 'x', SIZE);
    for (int round = 0; round < 2; round++) {
        assert_false(is_readable(descriptor, 0) && round == 0);
        large[0]++;
        shaderd_request request = scripted_request(large);
        shaderd_submit(scripted->client, &request, NULL);
        shaderd_result result = next_by_descriptor(scripted->client, descriptor);
        assert_true(scripted_result_is(&result, large));
        scripted_kill(scripted);
    }
    free(large);

    shaderd_request request = scripted_request(scripted->gate);
    request.timeout_ms = 50;
    shaderd_submit(scripted->client, &request, NULL);
    assert_int_equal(next_by_descriptor(scripted->client, descriptor).status, SHADERD_TIMED_OUT);
    assert_int_equal(shaderd_client_connect(scripted->client), SHADERD_OK);
    scripted_kill(scripted);
    shaderd_poll(scripted->client, NULL, 0, 0);
    assert_false(is_readable(descriptor, 0));
}

static void a_cancelled_request_ends_at_once_and_lets_go_of_its_code(void **state)
{
    struct scripted *scripted = *state;
    shaderd_ticket gate = scripted_occupy(scripted, SHADERD_PRIORITY_URGENT), ticket;
    enum { SIZE = 16 << 20 }; /* More than the socket takes, so that it is cancelled half sent. */
    char *code = strcpy(calloc(1, SIZE), "unwanted\n");
    shaderd_submit(scripted->client, &(shaderd_request){.code = code, .size_bytes = SIZE}, &ticket);
    shaderd_cancel(scripted->client, ticket);
    shaderd_cancel(scripted->client, ticket);
    free(code);

    shaderd_result result;
    assert_int_equal(shaderd_poll(scripted->client, &result, 1, 0), 1);
    assert_int_equal(result.status, SHADERD_CANCELLED);
    assert_int_equal(scripted_stats(scripted->client).cancelled, 1);
    scripted_open_gate(scripted);
    result = scripted_next_result(scripted->client);
    shaderd_cancel(scripted->client, gate);
    assert_true(scripted_result_is(&result, scripted->gate));
    assert_true(scripted_compiles(scripted->client, "next"));
    assert_int_equal(scripted_compile_count(scripted, "unwanted"), 0);
}

static void an_urgent_request_overtakes_the_clients_own_prefetches(void **state)
{
    struct scripted *scripted = *state;
    scripted_occupy(scripted, SHADERD_PRIORITY_PREFETCH);
    enum { COUNT = 5000 };
    static module_name names[COUNT];
    for (int i = 0; i < COUNT; i++) {
        sprintf(names[i], "prefetch %d", i);
        shaderd_request request = scripted_request(names[i]);
        request.priority = SHADERD_PRIORITY_PREFETCH;
        assert_int_equal(shaderd_submit(scripted->client, &request, NULL), SHADERD_OK);
    }
    assert_true(scripted_compiles(scripted->client, "urgent"));
    assert_int_equal(scripted_compile_count(scripted, names[0]), 0);
}

enum { THREADS = 8, ROUNDS = 150 };

static void *compile_in_every_way(void *client)
{
    uintptr_t wrong = 0;
    for (int i = 0; i < ROUNDS; i++) {
        module_name name;
        sprintf(name, "module %d", i);
        wrong += !scripted_compiles(client, name);

        shaderd_module *module;
        shaderd_module_open(client, "shared", 6, &module);
        shaderd_submit(client, &(shaderd_request){.module = module, .flags = i % 64}, NULL);
        shaderd_module_close(module);
        shaderd_result result;
        wrong +=
            shaderd_poll(client, &result, 1, 30000) != 1 || !scripted_result_is(&result, "shared");
    }
    return wrong ? client : NULL;
}

static void threads_share_a_client_through_a_restart(void **state)
{
    struct scripted *scripted = *state;
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, compile_in_every_way, scripted->client);
    while (scripted_stats(scripted->client).requests < ROUNDS)
        continue;
    scripted_kill(scripted);
    for (int i = 0; i < THREADS; i++) {
        void *failed;
        pthread_join(threads[i], &failed);
        assert_null(failed);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRIPTED_TEST(a_result_is_compiled_then_cached_then_mapped),
        SCRIPTED_TEST(a_mapped_result_outlives_clear_daemon_and_client),
        SCRIPTED_TEST(a_batch_larger_than_every_window_fails_only_where_it_must),
        SCRIPTED_TEST(bad_requests_are_refused_without_a_daemon),
        SCRIPTED_TEST(specialization_values_arrive_sorted_and_zero_extended),
        SCRIPTED_TEST(a_handle_is_prepared_once_and_survives_a_restart),
        SCRIPTED_TEST(a_handle_that_the_daemon_dropped_is_sent_again),
        SCRIPTED_TEST(the_descriptor_alone_drives_starts_large_sends_restarts_and_deadlines),
        SCRIPTED_TEST(a_cancelled_request_ends_at_once_and_lets_go_of_its_code),
        SCRIPTED_TEST(an_urgent_request_overtakes_the_clients_own_prefetches),
        SCRIPTED_TEST(threads_share_a_client_through_a_restart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
