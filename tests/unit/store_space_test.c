/* The disk space of deleted segments that idle readers still map. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <unistd.h>

#include "tests/harness/harness.h"
#include "tests/support/store_fixture.h"

#define FOLDER "cache"
#define LIMIT_BYTES (UINT64_C(2) << 20)
/* About as many samples as fill LIMIT_BYTES. */
#define CAPACITY 300
#define READERS 8

static struct cache_store *store;
static struct cache_reader *readers[READERS];

/* Every file that was granted stays open here, as if by its reader, so that it can be measured. */
static int granted[1024];
static size_t granted_count;

static int set_up(void **state)
{
    (void)state;
    store = fixture_open(FOLDER, LIMIT_BYTES);
    for (size_t i = 0; i < READERS; i++)
        readers[i] = cache_reader_create();
    return 0;
}

static void end_readers(void)
{
    for (size_t i = 0; i < READERS; i++) {
        cache_reader_free(readers[i]);
        readers[i] = cache_reader_create();
    }
    while (granted_count)
        close(granted[--granted_count]);
}

static int tear_down(void **state)
{
    (void)state;
    end_readers();
    for (size_t i = 0; i < READERS; i++)
        cache_reader_free(readers[i]);
    cache_store_close(store);
    fixture_remove_folder(FOLDER);
    return 0;
}

static bool is_noted(int descriptor)
{
    struct stat file, other;
    fstat(descriptor, &file);
    for (size_t i = 0; i < granted_count; i++) {
        if (fstat(granted[i], &other) == 0 && other.st_ino == file.st_ino)
            return true;
    }
    return false;
}

static void attach(struct cache_reader *reader)
{
    enum { FIRST_SEGMENT = 2 };
    struct cache_grant grant;
    assert_true(cache_store_grant(store, 0, &grant));
    assert_true(cache_reader_attach(reader, grant.manifest, grant.manifest_bytes, grant.descriptors,
                                    grant.descriptor_count));
    for (size_t i = FIRST_SEGMENT; i < grant.descriptor_count; i++) {
        if (!is_noted(grant.descriptors[i]))
            granted[granted_count++] = dup(grant.descriptors[i]);
    }
    cache_grant_finish(&grant);
}

static uint64_t pinned_bytes(void)
{
    uint64_t total = 0;
    for (size_t i = 0; i < granted_count; i++) {
        struct stat file;
        fstat(granted[i], &file);
        total += file.st_nlink ? 0 : (uint64_t)file.st_blocks * 512;
    }
    return total;
}

static struct cache_view hold(struct cache_reader *reader, const struct sample *sample)
{
    struct cache_view view;
    assert_int_equal(cache_reader_lookup(reader, &sample->query, &view), CACHE_HIT);
    return view;
}

static void an_idle_reader_keeps_only_what_it_has_hit(void **state)
{
    (void)state;
    fixture_fill(store, 0, CAPACITY / 2);
    attach(readers[0]);
    struct sample samples[3];
    struct cache_view views[COUNT_OF(samples)];
    for (uint32_t i = 0; i < COUNT_OF(samples); i++) {
        sample_init(&samples[i], 50 * i, 0);
        views[i] = hold(readers[0], &samples[i]);
    }
    assert_int_equal(cache_store_clear(store), 0);
    assert_in_range(pinned_bytes(), 1, COUNT_OF(samples) * 2 * SAMPLE_MAX_BYTES);
    for (uint32_t i = 0; i < COUNT_OF(samples); i++) {
        sample_check(&samples[i], &views[i]);
        cache_view_release(&views[i]);
    }
}

static void readers_that_hit_everything_stay_within_twice_the_limit(void **state)
{
    (void)state;
    struct statfs system;
    if (statfs(FOLDER, &system) == 0 && system.f_type == OVERLAYFS_SUPER_MAGIC)
        skip(); /* There the store cannot tell who maps a file. */
    for (uint32_t i = 0; i < READERS; i++) {
        fixture_fill(store, i * CAPACITY, CAPACITY);
        attach(readers[i]);
        fixture_count_hits(NULL, readers[i], i * CAPACITY, CAPACITY);
        fixture_count_hits(store, NULL, i * CAPACITY, CAPACITY);
        assert_in_range(pinned_bytes() + fixture_stats(store).bytes, 0, 2 * LIMIT_BYTES);
    }

    end_readers();
    fixture_fill(store, 10000, 10);
    assert_int_equal(fixture_count_hits(store, readers[0], 10000, 10), 10);
}

static void a_result_from_an_earlier_store_is_spared(void **state)
{
    (void)state;
    struct sample sample;
    sample_init(&sample, 5, 0);
    fixture_fill(store, 0, 10);
    attach(readers[0]);
    struct cache_view view = hold(readers[0], &sample);
    cache_store_close(store);

    /* As after a crash, nothing on disk says that it was hit. */
    glob_t tables = fixture_files(FOLDER, "*.toc");
    unlink(tables.gl_pathv[0]);
    globfree(&tables);
    store = fixture_open(FOLDER, LIMIT_BYTES);
    assert_int_equal(cache_store_clear(store), 0);
    sample_check(&sample, &view);
    cache_view_release(&view);
}

static void a_linked_backup_is_spared(void **state)
{
    (void)state;
    fixture_fill(store, 0, 10);
    attach(readers[0]);
    glob_t segments = fixture_files(FOLDER, "*.seg");
    assert_int_equal(link(segments.gl_pathv[0], "backup"), 0);
    assert_int_equal(cache_store_clear(store), 0);
    assert_int_equal(rename("backup", segments.gl_pathv[0]), 0);
    globfree(&segments);
    assert_soon(fixture_count_hits(store, readers[0], 0, 10) == 10);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(an_idle_reader_keeps_only_what_it_has_hit),
        TEST(readers_that_hit_everything_stay_within_twice_the_limit),
        TEST(a_result_from_an_earlier_store_is_spared),
        TEST(a_linked_backup_is_spared),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
