/* Everything at once on one store, for ThreadSanitizer to watch. Every hit is checked. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <pthread.h>
#include <unistd.h>

#include "cache/query.h"
#include "tests/harness/harness.h"
#include "tests/support/store_fixture.h"

#define WRITERS 2
#define PUTS_EACH 2000

static struct cache_store *store;
static struct cache_reader *reader;
static _Atomic uint32_t newest;
static _Atomic unsigned writers_left;
static _Atomic unsigned mapped_hits;
static _Atomic unsigned lost_entries;

static void *put_samples(void *context)
{
    (void)context;
    struct sample sample;
    for (unsigned i = 0; i < PUTS_EACH; i++) {
        uint32_t count = newest++;
        sample_init(&sample, count / 2, count % 2);
        cache_store_put(store, &sample.query, sample.result, sample.result_bytes);
        lost_entries += !fixture_store_hits(store, &sample);
        if (i % 32 == 0) {
            fixture_flush(store);
            mapped_hits += fixture_reader_hits(NULL, reader, &sample);
        }
    }
    writers_left--;
    return NULL;
}

static void *read_samples(void *attaches)
{
    struct sample sample;
    for (uint32_t i = 0; writers_left; i++) {
        sample_init(&sample, newest / 2 - i % 97, i % 2);
        mapped_hits += fixture_reader_hits(attaches ? store : NULL, reader, &sample);
        fixture_store_hits(store, &sample);
        if (i % 8 == 0)
            usleep(100); /* On few processors, waking is what interrupts the others in mid-step. */
    }
    return NULL;
}

static bool count_entry(void *count, const struct cache_query *entry, bool new_source)
{
    (void)new_source;
    struct cache_query query = *entry;
    cache_query_set_keys(&query, 0, hash_bytes(entry->source, entry->source_bytes));
    struct cache_view view = {0};
    *(unsigned *)count += cache_store_lookup(store, &query, &view);
    cache_view_release(&view);
    return true;
}

static void run_all(uint64_t limit_bytes, bool clearing)
{
    store = fixture_open("cache", limit_bytes);
    reader = cache_reader_create();
    newest = mapped_hits = lost_entries = 0;
    writers_left = WRITERS;
    pthread_t threads[WRITERS + 2];
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_create(&threads[i], NULL, i < WRITERS ? put_samples : read_samples,
                       i == WRITERS ? store : NULL);
    for (uint32_t next = 0; writers_left; usleep(1000)) {
        unsigned count = 0;
        if (newest < next)
            continue;
        next += 1500;
        assert_true(cache_store_visit(store, count_entry, &count));
        if (clearing)
            cache_store_clear(store);
    }
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_join(threads[i], NULL);
    assert_int_equal(fixture_stats(store).mapped_hits, mapped_hits);
    assert_int_equal(fixture_stats(store).damaged, 0);
}

static int tear_down(void **state)
{
    (void)state;
    cache_reader_free(reader);
    cache_store_close(store);
    fixture_remove_folder("cache");
    return 0;
}

static void no_lookup_misses_an_entry_that_is_on_the_move(void **state)
{
    (void)state;
    run_all(UINT64_C(64) << 20, false);
    assert_int_equal(lost_entries, 0);
    unsigned count = 0;
    assert_true(cache_store_visit(store, count_entry, &count));
    assert_int_equal(count, WRITERS * PUTS_EACH);
}

static void readers_share_a_store_that_evicts_and_is_cleared(void **state)
{
    (void)state;
    run_all(UINT64_C(1) << 20, true);
    assert_true(fixture_stats(store).evictions > 0);
}

#define TEST(name) cmocka_unit_test_teardown(name, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(no_lookup_misses_an_entry_that_is_on_the_move),
        TEST(readers_share_a_store_that_evicts_and_is_cleared),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
