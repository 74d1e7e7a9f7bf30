/* Writing packs, and reading them as games and imports do. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cache/pack.h"
#include "formats/grammar/opcodes.h"
#include "shaderd_pack.h"
#include "tests/harness/harness.h"
#include "tests/support/store_fixture.h"

enum { MODULES = 300, MAX_WORDS = 4000, THREADS = 4 };

static struct file shader, old_pack, modules[MODULES];

static uint32_t draw(uint32_t below)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)(state >> 32) % below;
}

static uint32_t draw_word(void)
{
    return draw(8) ? draw(40) : draw(2) ? draw(UINT32_MAX) : 0x00656d61u >> 8 * draw(3);
}

/* Instructions of any opcode and length, whose ids are undefined, redefined or past the bound. */
static void draw_instructions(struct file *module)
{
    static const uint16_t common[] = {OpName, OpFunction,      OpLabel,       OpVariable, OpExtInst,
                                      OpLine, OpExtInstImport, OpTypePointer, OpLoad,     OpBranch,
                                      OpPhi};
    uint32_t *words = module->words, at = 5;
    words[3] = draw_word();
    for (uint32_t end = draw(MAX_WORDS - 400); at < end;) {
        uint32_t count = 1 + draw(draw(50) ? 7 : 300);
        words[at++] =
            count << 16 | (draw(2) ? common[draw(COUNT_OF(common))] : draw(draw(9) ? 400 : 65536));
        while (--count)
            words[at++] = draw_word();
    }
    module->size_bytes = 4 * at;
}

/* The real shader, then copies with words changed or an end cut off, and made-up instructions. */
static int set_up(void **state)
{
    (void)state;
    shader = file_read(RELEASED "/0.1.0/collatz.spv");
    old_pack = file_read(RELEASED "/0.1.0/collatz.pack");
    for (size_t i = 0; i < MODULES; i++) {
        struct file *module = &modules[i];
        *module = (struct file){allocate(MAX_WORDS, 4), shader.size_bytes};
        memcpy(module->words, shader.words, shader.size_bytes);
        for (size_t changes = i % 5; changes; changes--)
            module->words[draw((uint32_t)shader.size_bytes / 4)] = draw_word();
        if (i % 3 == 1)
            draw_instructions(module);
        if (i % 10 == 9)
            module->size_bytes = i < 100 ? i / 10 : draw((uint32_t)module->size_bytes);
    }
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    for (size_t i = 0; i < MODULES; i++)
        free(modules[i].words);
    free(shader.words);
    free(old_pack.words);
    return 0;
}

static const char *name_of(size_t number, char name[32])
{
    snprintf(name, 32, "sky/%zu.spv", number);
    return name;
}

static struct file finish(struct pack_writer *writer)
{
    const void *bytes;
    size_t size_bytes;
    assert_true(pack_writer_finish(writer, &bytes, &size_bytes));
    struct file pack = {memcpy(allocate(size_bytes + 4, 1), bytes, size_bytes), size_bytes};
    pack_writer_free(writer);
    return pack;
}

/* Adds the first `count` modules, going round in strides. */
static struct file make_pack(size_t count, size_t stride)
{
    struct pack_writer *writer = pack_writer_create();
    for (size_t i = 0; i < count; i++) {
        char name[32];
        size_t number = i * stride % count;
        pack_writer_add_module(writer, name_of(number, name), modules[number].words,
                               modules[number].size_bytes);
    }
    return finish(writer);
}

/* Returns how many of the first `count` modules came back. One that does must be right. */
static size_t count_readable(shaderd_pack *pack, size_t count)
{
    size_t readable = 0;
    for (size_t i = 0; i < count; i++) {
        char name[32];
        shaderd_pack_module module;
        if (shaderd_pack_read(pack, name_of(i, name), &module) == SHADERD_OK) {
            if (module.size_bytes != modules[i].size_bytes ||
                memcmp(module.code, modules[i].words, module.size_bytes) != 0)
                abort(); /* cmocka's assertions are for one thread. */
            readable++;
        }
        shaderd_pack_release(&module);
    }
    return readable;
}

static void *read_all(void *pack)
{
    return count_readable(pack, MODULES) == MODULES ? pack : NULL;
}

static void any_bytes_come_back_exactly_on_many_threads(void **state)
{
    (void)state;
    struct file bytes = make_pack(MODULES, 1);
    file_write("pack", bytes.words, bytes.size_bytes);
    shaderd_pack *packs[2];
    assert_int_equal(shaderd_pack_open("pack", &packs[0], NULL), SHADERD_OK);
    assert_int_equal(shaderd_pack_open_memory(bytes.words, bytes.size_bytes, &packs[1], NULL),
                     SHADERD_OK);
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, read_all, packs[i % 2]);
    for (size_t i = 0; i < THREADS; i++) {
        void *outcome;
        pthread_join(threads[i], &outcome);
        assert_non_null(outcome);
    }
    shaderd_pack_close(packs[0]);
    shaderd_pack_close(packs[1]);
    free(bytes.words);
}

static void the_order_of_additions_does_not_matter(void **state)
{
    (void)state;
    struct file one = make_pack(60, 1), other = make_pack(60, 7);
    assert_int_equal(one.size_bytes, other.size_bytes);
    assert_memory_equal(one.words, other.words, one.size_bytes);
    free(one.words);
    free(other.words);
}

static void names_are_listed_and_a_missing_one_is_told_apart(void **state)
{
    (void)state;
    for (size_t count = 0; count < 3; count++) {
        struct file bytes = make_pack(count, 1);
        shaderd_pack *pack;
        shaderd_pack_module module;
        assert_int_equal(shaderd_pack_open_memory(bytes.words, bytes.size_bytes, &pack, NULL),
                         SHADERD_OK);
        assert_int_equal(shaderd_pack_count(pack), count);
        assert_null(shaderd_pack_name(pack, count));
        assert_int_equal(shaderd_pack_read(pack, "sky/0", &module), SHADERD_NOT_FOUND);
        assert_null(module.code);
        assert_int_equal(shaderd_pack_read(pack, shaderd_pack_name(pack, 0), &module),
                         count ? SHADERD_OK : SHADERD_INVALID_ARGUMENT);
        shaderd_pack_close(pack);
        shaderd_pack_release(&module);
        free(bytes.words);
    }
}

static void a_file_that_shrinks_or_changes_gives_an_error(void **state)
{
    (void)state;
    struct file bytes = make_pack(3, 1), other = make_pack(30, 1);
    file_write("pack", bytes.words, bytes.size_bytes);
    shaderd_pack *pack;
    shaderd_pack_module module;
    assert_int_equal(shaderd_pack_open("pack", &pack, NULL), SHADERD_OK);
    assert_int_equal(truncate("pack", 100), 0);
    assert_int_equal(shaderd_pack_read(pack, "sky/0.spv", &module), SHADERD_IO_ERROR);
    file_write("pack", other.words, other.size_bytes);
    assert_int_equal(shaderd_pack_read(pack, "sky/0.spv", &module), SHADERD_INVALID_BLOB);
    shaderd_pack_close(pack);
    free(bytes.words);
    free(other.words);
}

static void damage_spares_the_other_blocks(void **state)
{
    (void)state;
    enum { COUNT = 3, BYTES = 600 << 10 }; /* No two fit in one block. */
    char *data = allocate(BYTES, 1), name[32];
    struct pack_writer *writer = pack_writer_create();
    for (size_t i = 0; i < COUNT; i++)
        pack_writer_add_module(writer, name_of(i, name), memset(data, (int)i, BYTES), BYTES);
    struct file bytes = finish(writer);
    ((char *)bytes.words)[bytes.size_bytes - 1] ^= 1;

    shaderd_pack *pack;
    assert_int_equal(shaderd_pack_open_memory(bytes.words, bytes.size_bytes, &pack, NULL),
                     SHADERD_OK);
    size_t damaged = 0;
    for (size_t i = 0; i < COUNT; i++) {
        shaderd_pack_module module;
        if (shaderd_pack_read(pack, name_of(i, name), &module) == SHADERD_INVALID_BLOB)
            damaged++;
        else
            assert_memory_equal(module.code, memset(data, (int)i, BYTES), BYTES);
        shaderd_pack_release(&module);
    }
    assert_int_equal(damaged, 1);
    shaderd_pack_close(pack);
    free(bytes.words);
    free(data);
}

static void what_cannot_be_opened_is_named(void **state)
{
    (void)state;
    static const char *const cases[][2] = {{"absent", "No such file"},
                                           {"pipe", "not a regular file"},
                                           {RELEASED "/0.1.0/collatz.pack", "only for importing"}};
    assert_int_equal(mkfifo("pipe", 0600), 0);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        shaderd_pack *pack;
        const char *message;
        assert_int_not_equal(shaderd_pack_open(cases[i][0], &pack, &message), SHADERD_OK);
        assert_null(pack);
        assert_non_null(strstr(message, cases[i][1]));
    }
}

/* Returns the error or "", and counts the requests. Every source must be the shader. */
static const char *read_requests(const void *data, size_t size_bytes, size_t *count)
{
    struct pack_reader *reader = pack_reader_create(data, size_bytes);
    *count = 0;
    for (struct pack_entry entry; pack_read(reader, &entry); *count += !entry.name) {
        assert_int_equal(entry.source_bytes, shader.size_bytes);
        assert_memory_equal(entry.source, shader.words, shader.size_bytes);
    }
    const char *error = pack_reader_error(reader);
    pack_reader_free(reader);
    return error ? error : "";
}

static void check_damage_is_reported(struct file pack, size_t unnoticed_limit)
{
    size_t count, unnoticed = 0;
    assert_string_equal(read_requests(pack.words, pack.size_bytes, &count), "");
    assert_int_equal(count, 3);
    for (size_t size_bytes = strlen("shaderd pack"); size_bytes < pack.size_bytes; size_bytes++)
        assert_string_equal(read_requests(pack.words, size_bytes, &count), "the pack is cut off");
    assert_string_equal(read_requests(pack.words, pack.size_bytes + 1, &count),
                        "the pack is followed by other data");

    unsigned char *bytes = (unsigned char *)pack.words;
    for (size_t i = 0; i < pack.size_bytes; i++) {
        bytes[i] ^= 1 << i % 8;
        unnoticed += !*read_requests(bytes, pack.size_bytes, &count);
        bytes[i] ^= 1 << i % 8;
    }
    assert_in_range(unnoticed, 0, unnoticed_limit);
}

static void every_cut_and_flipped_bit_is_reported(void **state)
{
    (void)state;
    struct pack_writer *writer = pack_writer_create();
    for (const char *options = "abcab"; *options; options++)
        pack_writer_add_request(writer, shader.words, shader.size_bytes, options, 1);
    struct file pack = finish(writer);
    check_damage_is_reported(pack, 0);
    free(pack.words);
    /* In the first version, a few bits of the zstd frame do not bear on its content. */
    check_damage_is_reported(old_pack, 8);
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
    for (size_t i = 0, count; i < COUNT_OF(cases); i++)
        assert_non_null(
            strstr(read_requests(cases[i][0], strlen(cases[i][0]), &count), cases[i][1]));
}

static void a_failed_write_is_reported(void **state)
{
    (void)state;
    struct cache_store *store = fixture_open("cache", CACHE_DEFAULT_BYTES);
    uint64_t count;
    int full = open("/dev/full", O_WRONLY | O_CLOEXEC);
    assert_int_equal(pack_write(store, full, &count), ENOSPC);
    close(full);
    cache_store_close(store);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_bytes_come_back_exactly_on_many_threads),
        cmocka_unit_test(the_order_of_additions_does_not_matter),
        cmocka_unit_test(names_are_listed_and_a_missing_one_is_told_apart),
        cmocka_unit_test(a_file_that_shrinks_or_changes_gives_an_error),
        cmocka_unit_test(damage_spares_the_other_blocks),
        cmocka_unit_test(what_cannot_be_opened_is_named),
        cmocka_unit_test(every_cut_and_flipped_bit_is_reported),
        cmocka_unit_test(other_files_are_named),
        cmocka_unit_test(a_failed_write_is_reported),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
