/* The small pure parts under the protocol and the statistics. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "base/hash_variant.h"
#include "base/message.h"
#include "daemon/stats.h"
#include "proto/canonical.h"
#include "proto/key.h"

static void every_vector_width_gives_the_same_hash(void **state)
{
    (void)state;
    static unsigned char data[5000];
    for (size_t i = 0; i < sizeof data; i++)
        data[i] = (unsigned char)(i * i >> 3);
    for (size_t size = 0; size < sizeof data; size += 7)
        assert_true(hash128_equal(hash_bytes(data + 1, size), hash_at_this_width(data + 1, size)));
}

static void a_key_depends_on_compiler_module_and_options(void **state)
{
    (void)state;
    struct hash128 module = hash_bytes("a", 1), key = key_derive(key_seed("old"), module, "x", 1);
    assert_false(hash128_equal(key, key_derive(key_seed("new"), module, "x", 1)));
    assert_false(hash128_equal(key, key_derive(key_seed("old"), hash_bytes("b", 1), "x", 1)));
    assert_false(hash128_equal(key, key_derive(key_seed("old"), module, "y", 1)));
}

/* What each of four constants ends up as, if the name "n" means constant 2. */
static uint64_t effect_of(const struct options *options)
{
    uint8_t values[8] = {0};
    for (size_t i = 0; i < options->spec_count; i++) {
        const struct spec_value *spec = &options->specs[i];
        values[spec->name ? 2 : spec->id] = spec->text ? (uint8_t)*spec->text : (uint8_t)spec->bits;
    }
    uint64_t effect;
    memcpy(&effect, values, sizeof effect);
    return effect;
}

static void canonical_options_keep_their_meaning_and_are_a_fixed_point(void **state)
{
    (void)state;
    unsigned seed = 1;
    for (int round = 0; round < 5000; round++) {
        struct spec_value specs[12];
        struct options options = {.specs = specs,
                                  .spec_count = rand_r(&seed) % 13,
                                  .entry_name = round % 2 ? "main" : NULL},
                       decoded;
        for (size_t i = 0; i < options.spec_count; i++)
            specs[i] = (struct spec_value){.name = rand_r(&seed) % 6 ? NULL : "n",
                                           .text = rand_r(&seed) % 6 ? NULL : &"abcdefghijkl"[i],
                                           .id = rand_r(&seed) % 4,
                                           .bits = i + 1};
        unsigned char first[512], second[512];
        size_t size = canonical_encode(&options, first);
        assert_true(size <= canonical_bound(&options));
        assert_int_equal(canonical_decode(first, size, &decoded), SHADERD_OK);
        assert_int_equal(effect_of(&decoded), effect_of(&options));
        assert_int_equal(canonical_encode(&decoded, second), size);
        assert_memory_equal(first, second, size);
        canonical_finish(&decoded);
        assert_int_equal(canonical_decode(first, size - 1, &decoded), SHADERD_INVALID_OPTIONS);
    }
}

static void messages_are_one_line_of_printable_utf8(void **state)
{
    (void)state;
    char line[MESSAGE_MAX_BYTES];
    message_format(line, "%s", "a\nb\033[2J \xc3\xa9 \xc2\x9b \xff \xed\xa0\x80 \xc0\xaf \xe2\x82");
    assert_string_equal(line, "a?b?[2J \xc3\xa9 ?? ? ??? ?? ??");
}

static void percentiles_are_at_most_a_sixteenth_too_high(void **state)
{
    (void)state;
    for (uint64_t unit = 1; unit < UINT64_MAX / 3000; unit *= 3) {
        struct histogram histogram = {0};
        assert_int_equal(histogram_percentile(&histogram, 50), 0);
        for (uint64_t i = 1; i <= 100; i++)
            histogram_add(&histogram, i * unit);
        for (unsigned percent = 1; percent <= 100; percent++)
            assert_in_range(histogram_percentile(&histogram, percent), percent * unit,
                            percent * unit + percent * unit / 16);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_vector_width_gives_the_same_hash),
        cmocka_unit_test(a_key_depends_on_compiler_module_and_options),
        cmocka_unit_test(canonical_options_keep_their_meaning_and_are_a_fixed_point),
        cmocka_unit_test(messages_are_one_line_of_printable_utf8),
        cmocka_unit_test(percentiles_are_at_most_a_sixteenth_too_high),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
