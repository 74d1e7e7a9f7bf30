/* shaderd_reflection_check(), on stored structs. The fuzz target walks what it accepts. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "shaderd.h"
#include "tests/harness/harness.h"

static void assert_refused(const void *data, size_t size_bytes, const char *cause)
{
    const shaderd_reflection *r = data;
    assert_int_equal(shaderd_reflection_check(data, size_bytes, &r), SHADERD_INVALID_BLOB);
    assert_null(r);
    assert_non_null(strstr(shaderd_last_error(), cause));
}

static void stored_structs_pass_and_damaged_ones_are_named(void **state)
{
    (void)state;
    struct file file = file_read(RELEASED "/0.1.0/collatz.reflect");
    const shaderd_reflection *r;
    assert_int_equal(shaderd_reflection_check(file.words, file.size_bytes, &r), SHADERD_OK);
    const shaderd_reflect_entry *entry = shaderd_reflect_entries(r);
    assert_string_equal(shaderd_reflect_string(r, entry->name), "main");

    assert_refused(NULL, 0, "not reflection");
    assert_refused(file.words + 1, file.size_bytes - 4, "aligned");
    assert_refused(file.words, file.size_bytes - 8, "cut off");
    const shaderd_reflect_binding *binding = shaderd_reflect_bindings(r, entry->bindings);
    const uint32_t *fields[] = {&r->version,  &r->types.offset_bytes, &r->strings.count,
                                &entry->name, &entry->bindings.count, &binding->type};
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        *(uint32_t *)fields[i] ^= 1 << 20;
        assert_refused(file.words, file.size_bytes, i == 0 ? "version" : "damaged");
        *(uint32_t *)fields[i] ^= 1 << 20;
    }
    free(file.words);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(stored_structs_pass_and_damaged_ones_are_named)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
