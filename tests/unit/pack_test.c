/* Writing and reading packs. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cache/pack.h"
#include "tests/harness/harness.h"
#include "tests/support/store_fixture.h"

#define SOURCES 3
#define VARIANTS 2
#define SOURCE_BYTES 16

static struct cache_store *store;
static struct file pack;

static void make_sample(struct sample *sample, uint32_t i)
{
    sample_init(sample, i % SOURCES, i / SOURCES);
    sample->query.source_bytes = SOURCE_BYTES;
}

static int set_up(void **state)
{
    (void)state;
    store = fixture_open("cache", CACHE_DEFAULT_BYTES);
    struct sample sample;
    for (uint32_t i = 0; i < SOURCES * VARIANTS; i++) {
        make_sample(&sample, i);
        cache_store_put(store, &sample.query, sample.result, sample.result_bytes);
    }
    uint64_t count;
    int descriptor = open("pack", O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    assert_int_equal(pack_write(store, descriptor, &count), 0);
    assert_int_equal(count, SOURCES * VARIANTS);
    close(descriptor);
    pack = file_read("pack");
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    cache_store_close(store);
    free(pack.words);
    return 0;
}

/* Which sample the entry is. Fails the test if none. */
static uint32_t identify(const struct pack_entry *entry)
{
    struct sample sample;
    uint32_t i = 0;
    assert_int_equal(entry->source_bytes, SOURCE_BYTES);
    assert_int_equal(entry->options_bytes, sizeof sample.options);
    do {
        assert_true(i < SOURCES * VARIANTS);
        make_sample(&sample, i++);
    } while (memcmp(entry->source, sample.source, SOURCE_BYTES) != 0 ||
             memcmp(entry->options, &sample.options, sizeof sample.options) != 0);
    return i - 1;
}

/* Returns the error, or "" after checking that every entry came, each source once. */
static const char *read_pack(const void *data, size_t size_bytes)
{
    int descriptor = memfd_create("pack", MFD_CLOEXEC);
    assert_int_equal(pwrite(descriptor, data, size_bytes, 0), size_bytes);
    struct pack_reader *reader = pack_reader_create(descriptor);
    unsigned seen = 0;
    unsigned sources = 0;
    for (struct pack_entry entry; pack_read(reader, &entry); sources += entry.new_source)
        seen += 1u << identify(&entry);
    const char *error = pack_reader_error(reader);
    pack_reader_free(reader);
    close(descriptor);
    if (error)
        return error;
    assert_int_equal(seen, (1u << SOURCES * VARIANTS) - 1);
    assert_int_equal(sources, SOURCES);
    return "";
}

static void a_pack_gives_back_what_the_store_held(void **state)
{
    (void)state;
    assert_string_equal(read_pack(pack.words, pack.size_bytes), "");
}

static void every_cut_is_reported(void **state)
{
    (void)state;
    for (size_t size_bytes = strlen("shaderd pack"); size_bytes < pack.size_bytes; size_bytes++)
        assert_string_equal(read_pack(pack.words, size_bytes), "the pack is cut off");
    assert_string_equal(read_pack(pack.words, pack.size_bytes + 1),
                        "the pack is followed by other data");
}

static void no_flipped_bit_yields_a_wrong_entry(void **state)
{
    (void)state;
    unsigned char *bytes = (unsigned char *)pack.words;
    size_t reported = 0;
    for (size_t i = 0; i < pack.size_bytes; i++) {
        bytes[i] ^= 1 << i % 8;
        reported += *read_pack(bytes, pack.size_bytes) != '\0';
        bytes[i] ^= 1 << i % 8;
    }
    /* A few bits of a zstd frame do not bear on its content. */
    assert_in_range(reported, pack.size_bytes - 8, pack.size_bytes);
}

static void other_files_are_named(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"", "empty"},
        {"version https://git-lfs.github.com/spec/v1", "Git LFS"},
        {"\x03\x02\x23\x07", "SPIR-V"},
        {"hello", "not a shaderd pack"},
        {"shaderd pack2222", "version"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_non_null(strstr(read_pack(cases[i][0], strlen(cases[i][0])), cases[i][1]));
}

static void a_failed_write_is_reported(void **state)
{
    (void)state;
    uint64_t count;
    int full = open("/dev/full", O_WRONLY | O_CLOEXEC);
    assert_int_equal(pack_write(store, full, &count), ENOSPC);
    close(full);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_pack_gives_back_what_the_store_held),
        cmocka_unit_test(every_cut_is_reported),
        cmocka_unit_test(no_flipped_bit_yields_a_wrong_entry),
        cmocka_unit_test(other_files_are_named),
        cmocka_unit_test(a_failed_write_is_reported),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
