/* The store and the mapped reader, on a sound disk. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <utime.h>

#include "tests/harness/harness.h"
#include "tests/support/store_fixture.h"

#define FOLDER "parent/cache"
#define MIB (UINT64_C(1) << 20)
#define LIMIT_BYTES (4 * MIB)
/* About as many samples as fill LIMIT_BYTES. */
#define CAPACITY 660

static struct cache_store *store;
static struct cache_reader *reader;

static int set_up(void **state)
{
    (void)state;
    store = fixture_open(FOLDER, LIMIT_BYTES);
    reader = cache_reader_create();
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    cache_reader_free(reader);
    cache_store_close(store);
    fixture_remove_folder(FOLDER);
    return 0;
}

static void reopen(uint64_t limit_bytes)
{
    cache_store_close(store);
    store = fixture_open(FOLDER, limit_bytes);
}

static void put(const struct sample *sample)
{
    cache_store_put(store, &sample->query, sample->result, sample->result_bytes);
}

static uint64_t disk_bytes(void)
{
    uint64_t total = 0;
    glob_t files = fixture_files(FOLDER, "*");
    for (size_t i = 0; i < files.gl_pathc; i++) {
        struct stat status;
        if (stat(files.gl_pathv[i], &status) == 0)
            total += (uint64_t)(status.st_size + 4095) / 4096 * 4096;
    }
    globfree(&files);
    return total;
}

static void an_entry_is_found_as_soon_as_it_is_put(void **state)
{
    (void)state;
    struct sample sample;
    for (uint32_t number = 0; number < 300; number++) {
        sample_init(&sample, number, 0);
        assert_false(fixture_store_hits(store, &sample));
        put(&sample);
        put(&sample);
        assert_true(fixture_store_hits(store, &sample));
    }
    assert_int_equal(fixture_stats(store).entries, 300);
}

static void entries_outlast_restarts_without_a_file_for_each(void **state)
{
    (void)state;
    for (uint32_t number = 0; number < 10; number++) {
        fixture_fill(store, number, 1);
        reopen(LIMIT_BYTES);
    }
    assert_int_equal(fixture_count_hits(store, reader, 0, 11), 10);
    assert_int_equal(fixture_stats(store).mapped_hits, 10);
    assert_int_equal(fixture_stats(store).damaged, 0);
    glob_t files = fixture_files(FOLDER, "*.seg");
    assert_int_equal(files.gl_pathc, 1);
    globfree(&files);
}

static void empty_parts_are_stored(void **state)
{
    (void)state;
    struct sample sample;
    sample_init(&sample, 1, 0);
    sample.query.source_bytes = sample.query.options_bytes = sample.result_bytes = 0;
    put(&sample);
    reopen(LIMIT_BYTES);
    assert_true(fixture_reader_hits(store, reader, &sample));
}

static void a_source_is_stored_once_for_its_variants(void **state)
{
    (void)state;
    struct sample sample;
    for (uint32_t variant = 0; variant < 100; variant++) {
        sample_init(&sample, 1, variant);
        sample.query.source_bytes = 2000;
        sample.result_bytes = 16;
        put(&sample);
    }
    fixture_flush(store);
    assert_int_equal(fixture_stats(store).entries, 100);
    assert_in_range(disk_bytes(), 1, 2000 + 100 * 128 + 4096);
}

static void force_key(struct sample *sample, uint32_t number, uint32_t variant)
{
    sample_init(sample, number, variant);
    sample->query.source_key = sample->query.key = (struct hash128){7, 7};
    sample->query.source_bytes = 16;
}

static void modules_and_options_forced_to_one_key_get_their_own_results(void **state)
{
    (void)state;
    struct sample sample;
    for (uint32_t i = 0; i < 6; i++) {
        force_key(&sample, i / 2, i % 2);
        assert_false(fixture_store_hits(store, &sample));
        assert_false(fixture_reader_hits(store, reader, &sample));
        put(&sample);
        fixture_flush(store);
    }
    reopen(LIMIT_BYTES);
    for (uint32_t i = 0; i < 6; i++) {
        _Atomic uint64_t memo = 0;
        force_key(&sample, i / 2, i % 2);
        sample.query.source_memo = &memo;
        assert_true(fixture_store_hits(store, &sample));
        assert_true(fixture_reader_hits(store, reader, &sample));
    }
}

static void a_flood_of_collisions_is_not_kept(void **state)
{
    (void)state;
    struct sample sample;
    for (uint32_t number = 0; number < 200; number++) {
        force_key(&sample, number, 0);
        put(&sample);
    }
    assert_int_equal(fixture_stats(store).entries, 16);
}

static void a_memo_spares_the_comparison_until_the_source_is_stored_anew(void **state)
{
    (void)state;
    struct sample sample;
    _Atomic uint64_t memo = 0;
    fixture_fill(store, 1, 1);
    sample_init(&sample, 1, 0);
    sample.query.source_memo = &memo;
    assert_true(fixture_reader_hits(store, reader, &sample));

    sample.source[0] ^= 1; /* Breaks the memo's contract, to see whether the bytes are read. */
    assert_true(fixture_reader_hits(store, reader, &sample));
    cache_store_clear(store);
    fixture_fill(store, 1, 1);
    assert_false(fixture_reader_hits(store, reader, &sample));
}

static void the_limit_holds_and_most_of_it_is_used(void **state)
{
    (void)state;
    static const uint64_t limits[] = {CACHE_MIN_BYTES, MIB, LIMIT_BYTES};
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        reopen(limits[i]);
        for (uint32_t first = 0; first < limits[i] / 2000; first += 5) {
            fixture_fill(store, first, 5);
            assert_in_range(disk_bytes(), 0, limits[i]);
            fixture_count_hits(store, NULL, first / 2, 3);
        }
        assert_true(fixture_stats(store).evictions > 0);
        assert_int_equal(fixture_stats(store).damaged, 0);
    }
    assert_in_range(disk_bytes(), LIMIT_BYTES / 4 * 3, LIMIT_BYTES);
}

static void a_smaller_limit_takes_hold(void **state)
{
    (void)state;
    fixture_fill(store, 0, CAPACITY);
    reopen(MIB);
    fixture_fill(store, CAPACITY, 1);
    assert_in_range(disk_bytes(), MIB / 2, MIB);
    assert_int_equal(fixture_count_hits(store, reader, CAPACITY - 50, 51), 51);
}

static void an_entry_larger_than_a_segment_is_kept_up_to_a_quarter_of_the_limit(void **state)
{
    (void)state;
    unsigned char *large = allocate(LIMIT_BYTES, 1);
    struct sample sample;
    struct cache_view view;
    for (uint32_t number = 0; number < 12; number++) {
        size_t size_bytes = LIMIT_BYTES / 4 - (number % 3 ? 1000 : 0);
        sample_init(&sample, number, 0);
        cache_store_put(store, &sample.query, large, size_bytes);
        fixture_flush(store);
        assert_in_range(disk_bytes(), 0, LIMIT_BYTES);
        assert_int_equal(cache_store_lookup(store, &sample.query, &view), number % 3 != 0);
        if (number % 3) {
            assert_int_equal(view.size_bytes, size_bytes);
            cache_view_release(&view);
        }
    }
    free(large);
}

static void scan(uint32_t first, uint32_t count)
{
    for (uint32_t done = 0; done < count; done += 20)
        fixture_fill(store, first + done, 20);
}

static void what_is_hot_survives_a_scan_and_a_restart(void **state)
{
    (void)state;
    uint32_t hot = CAPACITY / 2;
    fixture_fill(store, 0, hot + 50);
    assert_int_equal(fixture_count_hits(store, reader, 0, hot / 2), hot / 2);
    reopen(LIMIT_BYTES);
    assert_int_equal(fixture_count_hits(store, NULL, hot / 2, hot / 2), hot / 2);
    scan(1000, 6 * CAPACITY);
    assert_int_equal(fixture_count_hits(store, reader, 0, hot), hot);
    assert_int_equal(fixture_count_hits(store, reader, hot, 50), 0);
}

static void what_was_hot_gives_way_to_what_is(void **state)
{
    (void)state;
    uint32_t count = CAPACITY / 6;
    for (uint32_t round = 0; round < 18; round++) {
        fixture_fill(store, round * count, count);
        assert_int_equal(fixture_count_hits(store, reader, round * count, count), count);
    }
    assert_int_equal(fixture_count_hits(store, reader, 0, count), 0);
}

static void fill_the_protected_queue(void)
{
    fixture_fill(store, 0, CAPACITY * 2 / 3);
    fixture_count_hits(store, NULL, 0, CAPACITY * 2 / 3);
    scan(10000, 2 * CAPACITY);
}

/* Stores what misses. Returns the hits. */
static uint32_t ask_for(uint32_t first, uint32_t count)
{
    uint32_t hits = 0;
    for (uint32_t number = first; number < first + count; number++) {
        if (fixture_count_hits(store, NULL, number, 1))
            hits++;
        else
            fixture_fill(store, number, 1);
    }
    return hits;
}

/* A set that probation alone cannot hold. */
static uint32_t ask_for_large_set(void)
{
    return ask_for(1000, CAPACITY / 2);
}

static void a_large_set_that_keeps_coming_back_gets_in(void **state)
{
    (void)state;
    fill_the_protected_queue();
    for (int round = 0; round < 7; round++)
        ask_for_large_set();
    assert_in_range(ask_for_large_set(), CAPACITY / 2 * 9 / 10, CAPACITY / 2);
}

static void repeated_scans_leave_the_hot_set_alone(void **state)
{
    (void)state;
    static const struct {
        uint32_t length, passes;
    } scans[] = {{CAPACITY * 3 / 4, 3}, {CAPACITY, 3}, {CAPACITY * 3 / 2, 6}};
    uint32_t hot = CAPACITY / 3;
    fixture_fill(store, 0, hot);
    assert_int_equal(fixture_count_hits(store, NULL, 0, hot), hot);
    for (uint32_t i = 0; i < COUNT_OF(scans); i++) {
        for (uint32_t pass = 0; pass < scans[i].passes; pass++)
            ask_for(10000 * (i + 1), scans[i].length);
    }
    assert_int_equal(fixture_count_hits(store, NULL, 0, hot), hot);
}

static void protection_lapses(void **state)
{
    (void)state;
    fill_the_protected_queue();
    glob_t files = fixture_files(FOLDER, "*-h.seg");
    for (size_t i = 0; i < files.gl_pathc; i++)
        assert_int_equal(utime(files.gl_pathv[i], &(struct utimbuf){0}), 0);
    globfree(&files);
    assert_int_equal(ask_for_large_set(), 0);
    assert_int_equal(ask_for_large_set(), CAPACITY / 2);
}

static void a_late_variant_keeps_its_source(void **state)
{
    (void)state;
    struct sample variant;
    sample_init(&variant, 0, 1);
    fixture_fill(store, 0, CAPACITY / 2);
    put(&variant);
    scan(1000, CAPACITY * 2 / 3);
    assert_int_equal(fixture_count_hits(store, NULL, 0, 20), 0);
    assert_true(fixture_store_hits(store, &variant));
}

static void views_outlive_eviction_clearing_the_store_and_the_reader(void **state)
{
    (void)state;
    struct sample sample;
    struct cache_view views[2];
    sample_init(&sample, 0, 0);
    put(&sample);
    assert_true(cache_store_lookup(store, &sample.query, &views[0]));
    fixture_flush(store);
    assert_true(fixture_attach(store, reader));
    assert_int_equal(cache_reader_lookup(reader, &sample.query, &views[1]), CACHE_HIT);

    scan(1, 2 * CAPACITY);
    cache_store_clear(store);
    assert_int_equal(disk_bytes(), 0);
    assert_int_equal(fixture_stats(store).entries, 0);
    assert_false(fixture_reader_hits(store, reader, &sample));
    tear_down(NULL);
    for (size_t i = 0; i < COUNT_OF(views); i++) {
        sample_check(&sample, &views[i]);
        cache_view_release(&views[i]);
    }
    set_up(NULL);
}

static void the_index_grows(void **state)
{
    (void)state;
    reopen(64 * MIB);
    assert_true(fixture_attach(store, reader));
    fixture_fill(store, 0, 7000);
    assert_int_equal(fixture_count_hits(store, reader, 0, 7000), 7000);
}

static void a_grant_gives_no_way_to_write_the_index_or_a_segment(void **state)
{
    (void)state;
    enum { INDEX, USAGE, SEGMENT };
    struct cache_grant grant;
    fixture_fill(store, 0, 1);
    assert_true(cache_store_grant(store, 0, &grant));
    assert_int_equal(grant.descriptor_count, 3);
    for (int i = INDEX; i <= SEGMENT; i++) {
        int descriptor = grant.descriptors[i];
        assert_int_equal(ftruncate(descriptor, 0), -1);
        if (i == USAGE)
            continue;
        assert_int_equal(pwrite(descriptor, "x", 1, 0), -1);
        assert_ptr_equal(mmap(NULL, 4096, PROT_WRITE, MAP_SHARED, descriptor, 0), MAP_FAILED);
    }
    cache_grant_finish(&grant);
}

static void a_grant_of_another_layout_is_refused(void **state)
{
    (void)state;
    struct cache_grant grant;
    assert_true(cache_store_grant(store, 0, &grant));
    assert_false(
        cache_reader_attach(reader, grant.manifest, grant.manifest_bytes, grant.descriptors, 1));
    grant.manifest[0] ^= 0x80;
    assert_false(cache_reader_attach(reader, grant.manifest, grant.manifest_bytes,
                                     grant.descriptors, grant.descriptor_count));
    cache_grant_finish(&grant);
}

static void a_reader_sees_the_store_close(void **state)
{
    (void)state;
    struct sample sample;
    struct cache_view view;
    sample_init(&sample, 0, 0);
    fixture_fill(store, 0, 1);
    assert_true(fixture_reader_hits(store, reader, &sample));
    reopen(LIMIT_BYTES);
    assert_int_equal(cache_reader_lookup(reader, &sample.query, &view), CACHE_DETACHED);
}

static void a_second_store_stays_in_memory_until_the_folder_is_free(void **state)
{
    (void)state;
    fixture_fill(store, 0, 10);
    uint64_t before = disk_bytes();
    struct cache_store *first = store;
    store = fixture_open(FOLDER, LIMIT_BYTES);
    fixture_fill(store, 10, 10);
    assert_int_equal(fixture_count_hits(store, NULL, 0, 20), 10);
    assert_int_equal(disk_bytes(), before);

    cache_store_close(first);
    assert_soon(fixture_count_hits(store, reader, 0, 20) == 20);
}

static void a_bad_limit_is_refused(void **state)
{
    (void)state;
    struct cache_store *second;
    struct cache_store_config config = fixture_config(FOLDER, CACHE_MIN_BYTES - 1);
    assert_int_equal(cache_store_open(&config, &second), EINVAL);
}

static void compilers_forced_to_one_key_get_their_own_results(void **state)
{
    (void)state;
    struct sample older, newer;
    sample_init(&older, 0, 0);
    sample_init(&newer, 0, 0);
    newer.query.compiler++;
    newer.result[0]++;
    put(&older);
    assert_false(fixture_store_hits(store, &newer));
    put(&newer);
    assert_true(fixture_store_hits(store, &older) && fixture_store_hits(store, &newer));
}

static void only_its_own_files_are_deleted(void **state)
{
    (void)state;
    static const char *const strangers[] = {
        FOLDER "/notes.seg",
        FOLDER "/shaderd-1-2-3-n.seg",
        FOLDER "/shaderd-2-000000000002-0000000000000003-n.seg",
        FOLDER "/shaderd-1-000000000002-0000000000000003-n.seg.bak",
    };
    for (size_t i = 0; i < COUNT_OF(strangers); i++)
        file_write(strangers[i], "mine", 4);
    fixture_fill(store, 0, 100);
    cache_store_close(store);

    store = fixture_open(FOLDER, LIMIT_BYTES);
    scan(0, 2 * CAPACITY);
    cache_store_clear(store);
    assert_int_equal(disk_bytes(), COUNT_OF(strangers) * 4096);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(an_entry_is_found_as_soon_as_it_is_put),
        TEST(entries_outlast_restarts_without_a_file_for_each),
        TEST(empty_parts_are_stored),
        TEST(a_source_is_stored_once_for_its_variants),
        TEST(modules_and_options_forced_to_one_key_get_their_own_results),
        TEST(a_flood_of_collisions_is_not_kept),
        TEST(a_memo_spares_the_comparison_until_the_source_is_stored_anew),
        TEST(the_limit_holds_and_most_of_it_is_used),
        TEST(a_smaller_limit_takes_hold),
        TEST(an_entry_larger_than_a_segment_is_kept_up_to_a_quarter_of_the_limit),
        TEST(what_is_hot_survives_a_scan_and_a_restart),
        TEST(what_was_hot_gives_way_to_what_is),
        TEST(a_large_set_that_keeps_coming_back_gets_in),
        TEST(repeated_scans_leave_the_hot_set_alone),
        TEST(protection_lapses),
        TEST(a_late_variant_keeps_its_source),
        TEST(views_outlive_eviction_clearing_the_store_and_the_reader),
        TEST(the_index_grows),
        TEST(a_grant_gives_no_way_to_write_the_index_or_a_segment),
        TEST(a_grant_of_another_layout_is_refused),
        TEST(a_reader_sees_the_store_close),
        TEST(a_second_store_stays_in_memory_until_the_folder_is_free),
        TEST(a_bad_limit_is_refused),
        TEST(compilers_forced_to_one_key_get_their_own_results),
        TEST(only_its_own_files_are_deleted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
