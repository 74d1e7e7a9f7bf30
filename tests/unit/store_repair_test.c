/* The store on files that are damaged, cut off, deleted or cannot be written. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cache/record.h"
#include "tests/harness/harness.h"
#include "tests/support/store_fixture.h"

#define FOLDER "cache"
#define LIMIT_BYTES (UINT64_C(4) << 20)
/* Few enough for one segment. */
#define COUNT 6

struct saved_file {
    char *path;
    struct file contents;
};

static struct cache_store *store;
static struct cache_reader *reader;
static struct saved_file segment;
static struct saved_file contents;

static struct saved_file save(const char *pattern)
{
    glob_t files = fixture_files(FOLDER, pattern);
    assert_int_equal(files.gl_pathc, 1);
    struct saved_file saved = {strdup(files.gl_pathv[0]), file_read(files.gl_pathv[0])};
    globfree(&files);
    return saved;
}

static void restore(const struct saved_file *file)
{
    unlink(file->path);
    file_write(file->path, file->contents.words, file->contents.size_bytes);
}

static void flip(const struct saved_file *file, size_t offset)
{
    unsigned char byte = ((unsigned char *)file->contents.words)[offset] ^ 1 << offset % 8;
    int descriptor = fixture_open_to_write(file->path);
    assert_int_equal(pwrite(descriptor, &byte, 1, (off_t)offset), 1);
    close(descriptor);
}

static void cut(const struct saved_file *file, size_t size_bytes)
{
    int descriptor = fixture_open_to_write(file->path);
    assert_int_equal(ftruncate(descriptor, (off_t)size_bytes), 0);
    close(descriptor);
}

static void close_store(void)
{
    cache_store_close(store);
    store = NULL;
}

static void open_store(void)
{
    fixture_log_lines = 0;
    store = fixture_open(FOLDER, LIMIT_BYTES);
}

/* Leaves the store closed, with the files as they were set up. */
static void reset(void)
{
    close_store();
    fixture_remove_folder(FOLDER);
    restore(&segment);
    restore(&contents);
}

static int set_up(void **state)
{
    (void)state;
    reader = cache_reader_create();
    open_store();
    fixture_fill(store, 0, COUNT);
    close_store();
    segment = save("*.seg");
    contents = save("*.toc");
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    close_store();
    cache_reader_free(reader);
    fixture_remove_folder(FOLDER);
    free(segment.path);
    free(segment.contents.words);
    free(contents.path);
    free(contents.contents.words);
    return 0;
}

/* Checks that exactly `kept` entries hit, and that the store heals. */
static void expect_entries(uint32_t kept)
{
    assert_int_equal(fixture_count_hits(store, reader, 0, COUNT), kept);
    assert_int_equal(fixture_count_hits(store, NULL, 0, COUNT), kept);
    fixture_fill(store, 0, COUNT);
    assert_int_equal(fixture_count_hits(store, reader, 0, COUNT), COUNT);
    assert_int_equal(fixture_stats(store).entries, COUNT);
}

/* Where a record lies. Sample n has its source in record 2n and its result in the next. */
struct extent {
    size_t start;
    size_t data_end;
    size_t end;
};

static struct extent extent_of(unsigned record)
{
    struct extent extent = {.end = RECORD_UNIT_BYTES};
    for (unsigned i = 0; i <= record; i++) {
        struct record_header header;
        extent.start = extent.end;
        memcpy(&header, (char *)segment.contents.words + extent.start, sizeof header);
        extent.data_end = extent.start + record_data_offset(&header) + header.data_bytes;
        extent.end = extent.start + record_size_bytes(&header);
    }
    return extent;
}

static void flip_and_check(size_t offset, bool has_contents, uint32_t kept)
{
    reset();
    flip(&segment, offset);
    if (!has_contents)
        unlink(contents.path);
    open_store();
    expect_entries(kept);
    assert_int_equal(fixture_log_lines > 0, kept < COUNT);
}

static void a_flipped_bit_costs_its_own_entry_alone(void **state)
{
    (void)state;
    for (unsigned record = 2; record < 6; record++) {
        struct extent extent = extent_of(record);
        for (size_t field = record % 4; field < sizeof(struct record_header); field += 7)
            flip_and_check(extent.start + field, record < 4, COUNT - 1);
        flip_and_check(extent.start + sizeof(struct record_header), record < 4, COUNT - 1);
        flip_and_check(extent.data_end - 1, record < 4, COUNT - 1);
    }
    flip_and_check(0, false, COUNT);
}

static void a_cut_costs_only_what_follows_it(void **state)
{
    (void)state;
    for (unsigned record = 0; record < 2 * COUNT; record++) {
        struct extent extent = extent_of(record);
        const size_t cuts[] = {record ? extent.start : 0, extent.start + 30, extent.data_end - 1};
        for (size_t i = 0; i < COUNT_OF(cuts); i++) {
            reset();
            cut(&segment, cuts[i]);
            open_store();
            assert_true(fixture_log_lines > 0);
            expect_entries(record / 2);
        }
        /* What was appended after the torn record is found by a scan too. */
        close_store();
        unlink(contents.path);
        open_store();
        assert_int_equal(fixture_count_hits(store, NULL, 0, COUNT), COUNT);
    }
}

static void a_damaged_table_of_contents_costs_nothing(void **state)
{
    (void)state;
    for (size_t offset = 0; offset < contents.contents.size_bytes; offset += 9) {
        reset();
        if (offset % 2)
            cut(&contents, offset);
        else
            flip(&contents, offset);
        open_store();
        assert_int_equal(fixture_log_lines, 1);
        expect_entries(COUNT);
    }
}

static void records_inside_a_source_are_not_taken_for_records(void **state)
{
    (void)state;
    struct sample sample;
    sample_init(&sample, 99, 0);
    sample.query.source = segment.contents.words;
    sample.query.source_bytes = segment.contents.size_bytes;
    open_store();
    cache_store_clear(store);
    cache_store_put(store, &sample.query, sample.result, sample.result_bytes);
    close_store();

    struct saved_file carrier = save("*.seg");
    flip(&carrier, RECORD_UNIT_BYTES);
    memcpy(strrchr(carrier.path, '.'), ".toc", sizeof ".toc");
    assert_int_equal(unlink(carrier.path), 0);
    open_store();
    assert_int_equal(fixture_count_hits(store, NULL, 0, COUNT), 0);
    free(carrier.path);
    free(carrier.contents.words);
}

static void a_crash_during_eviction_leaves_no_duplicates(void **state)
{
    (void)state;
    open_store();
    fixture_count_hits(store, NULL, 0, COUNT);
    fixture_fill(store, 100, 1000);
    close_store();
    assert_int_equal(access(segment.path, F_OK), -1);
    glob_t fresh = fixture_files(FOLDER, "*-n.seg");
    for (size_t i = 0; i < fresh.gl_pathc; i++)
        unlink(fresh.gl_pathv[i]);
    globfree(&fresh);

    restore(&segment);
    open_store();
    expect_entries(COUNT);
}

static bool reader_refuses(const struct sample *sample)
{
    struct cache_view view = {0};
    bool refused = cache_reader_lookup(reader, &sample->query, &view) != CACHE_HIT;
    cache_view_release(&view);
    return refused;
}

static void damage_under_a_running_store_is_noticed(void **state)
{
    (void)state;
    struct sample sample;
    open_store();
    for (uint32_t number = 0; number < COUNT; number++) {
        sample_init(&sample, number, 0);
        assert_true(fixture_reader_hits(store, reader, &sample));
        flip(&segment, extent_of(2 * number + 1).data_end - 1);
        assert_false(fixture_store_hits(store, &sample));
        assert_soon(reader_refuses(&sample));
    }
    assert_int_equal(fixture_stats(store).damaged, COUNT);
    expect_entries(0);
}

static void a_reader_checks_again_after_a_restart(void **state)
{
    (void)state;
    open_store();
    assert_int_equal(fixture_count_hits(store, reader, 0, COUNT), COUNT);
    close_store();
    for (unsigned number = 0; number < COUNT; number++)
        flip(&segment, extent_of(2 * number + 1).data_end - 1);
    open_store();
    expect_entries(0);
}

static void a_cut_under_a_running_store_raises_no_signal(void **state)
{
    (void)state;
    struct cache_store_config config = fixture_config(FOLDER, LIMIT_BYTES);
    config.catch_bus_errors = true;
    assert_int_equal(cache_store_open(&config, &store), 0);
    assert_int_equal(fixture_count_hits(store, reader, 0, COUNT), COUNT);
    cut(&segment, extent_of(2).start);
    assert_int_equal(fixture_count_hits(store, NULL, 0, COUNT), 1);
    assert_soon(fixture_stats(store).entries == 1);
    expect_entries(1);
    close_store();
}

static void a_file_of_another_user_is_not_read(void **state)
{
    (void)state;
    if (chown(segment.path, geteuid() + 1, (gid_t)-1) != 0)
        skip(); /* Only root may give a file away. */
    open_store();
    expect_entries(0);
    assert_int_equal(access(segment.path, F_OK), 0);
}

static void a_deleted_folder_is_made_again(void **state)
{
    (void)state;
    open_store();
    fixture_remove_folder(FOLDER);
    assert_soon(fixture_stats(store).bytes == 0 && fixture_stats(store).entries == 0 &&
                fixture_log_lines > 0);
    expect_entries(0);
    close_store();
    open_store();
    expect_entries(COUNT);
}

static void a_full_disk_costs_one_line_and_the_store_recovers(void **state)
{
    (void)state;
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    signal(SIGXFSZ, SIG_IGN);
    open_store();
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){segment.contents.size_bytes + 10, usual.rlim_max});
    fixture_fill(store, COUNT, 2000);
    uint32_t old_hits = fixture_count_hits(store, reader, 0, COUNT);
    uint32_t new_hits = fixture_count_hits(store, NULL, COUNT + 1900, 100);
    setrlimit(RLIMIT_FSIZE, &usual);

    assert_int_equal(old_hits, COUNT);
    assert_int_equal(new_hits, 100);
    assert_int_equal(fixture_log_lines, 1);
    assert_soon(fixture_count_hits(store, reader, COUNT + 1999, 1));
    assert_int_equal(fixture_stats(store).damaged, 0);
}

static void a_folder_that_cannot_be_made_leaves_a_cache_in_memory(void **state)
{
    (void)state;
    fixture_log_lines = 0;
    store = fixture_open("/dev/null/cache", LIMIT_BYTES);
    fixture_fill(store, 0, COUNT);
    assert_int_equal(fixture_count_hits(store, NULL, 0, COUNT), COUNT);
    assert_int_equal(fixture_log_lines, 1);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_flipped_bit_costs_its_own_entry_alone),
        TEST(a_cut_costs_only_what_follows_it),
        TEST(a_damaged_table_of_contents_costs_nothing),
        TEST(records_inside_a_source_are_not_taken_for_records),
        TEST(a_crash_during_eviction_leaves_no_duplicates),
        TEST(damage_under_a_running_store_is_noticed),
        TEST(a_reader_checks_again_after_a_restart),
        TEST(a_cut_under_a_running_store_raises_no_signal),
        TEST(a_file_of_another_user_is_not_read),
        TEST(a_deleted_folder_is_made_again),
        TEST(a_full_disk_costs_one_line_and_the_store_recovers),
        TEST(a_folder_that_cannot_be_made_leaves_a_cache_in_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
