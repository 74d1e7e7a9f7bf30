/* The team cache's URLs, password files and values. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <stdlib.h>
#include <string.h>

#include "daemon/team/address.h"
#include "daemon/team/value.h"
#include "tests/harness/harness.h"
#include "tests/support/store_fixture.h"

static struct team_address address;

static void urls_are_understood(void **state)
{
    (void)state;
    assert_null(team_address_parse(&address, "redis://localhost"));
    assert_string_equal(address.host, "localhost");
    assert_string_equal(address.port, "6379");
    assert_int_equal(address.expiry_s, 30 * 24 * 3600);
    assert_false(address.read_only);

    assert_null(team_address_parse(&address, "REDIS://a%40b@[::1]:7000/3?expiry=2H&read-only"));
    assert_string_equal(address.user, "a@b");
    assert_string_equal(address.host, "::1");
    assert_string_equal(address.port, "7000");
    assert_int_equal(address.database, 3);
    assert_int_equal(address.expiry_s, 7200);
    assert_true(address.read_only);

    assert_null(team_address_parse(&address, "unix:///a%20b:@?db=9&expiry=0&password-file=/p%26q"));
    assert_string_equal(address.socket_path, "/a b:@");
    assert_string_equal(address.password_file, "/p&q");
    assert_int_equal(address.database, 9);
    assert_int_equal(address.expiry_s, 0);

    assert_null(team_address_parse(&address, "unix:///é [1]#/+//s?&password-file=/a b+{c}=?&"));
    assert_string_equal(address.socket_path, "/é [1]#/+//s");
    assert_string_equal(address.password_file, "/a b+{c}=?");

    assert_null(team_address_parse(&address, "redis://@[fe80::1%eth0]:1/?"));
    assert_string_equal(address.host, "fe80::1%eth0");
    assert_string_equal(address.port, "1");
    assert_null(address.user);
}

static void bad_urls_are_refused_with_their_cause(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"", "must start with"},
        {"localhost:6379", "must start with"},
        {"rediss://localhost", "tunnel"},
        {"redis://", "no host"},
        {"redis://:secret@localhost", "process list"},
        {"unix://user:secret@/socket", "process list"},
        {"redis://localhost?password=secret", "process list"},
        {"redis://localhost:0", "port"},
        {"redis://localhost:65536", "port"},
        {"redis://localhost:", "port"},
        {"redis://localhost:http", "port"},
        {"redis://::1", "brackets"},
        {"redis://[::1", "brackets"},
        {"redis://localhost/1/2", "database"},
        {"redis://localhost?user=%zz", "escape"},
        {"unix://", "absolute"},
        {"redis://localhost/-1", "database"},
        {"redis://localhost?expiry=99999999d", "expiry"},
        {"redis://localhost?expiry=1w", "expiry"},
        {"redis://localhost?read-only=perhaps", "read-only"},
        {"redis://localhost?readonly", "parameters"},
        {"unix://socket", "absolute"},
        {"unix:///a%0", "escape"},
        {"unix:///a%00", "escape"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *error = team_address_parse(&address, cases[i][0]);
        if (!error || !strstr(error, cases[i][1]))
            fail_msg("%s: %s", cases[i][0], error ? error : "accepted");
    }
}

static void password_files_are_read_as_editors_save_them(void **state)
{
    (void)state;
    static const char *const forms[] = {"a b", "a b\n", "a b\r\n\r\n", "\357\273\277a b\r\n"};
    assert_null(team_address_parse(&address, "redis://localhost?password-file=password"));
    assert_non_null(strstr(team_address_read_password(&address), "does not exist"));
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        file_write("password", forms[i], strlen(forms[i]));
        assert_null(team_address_read_password(&address));
        assert_int_equal(address.password_bytes, 3);
        assert_memory_equal(address.password, "a b", 3);
    }
    file_write("password", "\n", 1);
    assert_non_null(strstr(team_address_read_password(&address), "empty"));
}

static bool decodes(const void *value, size_t value_bytes, const char *identity,
                    const struct sample *sample)
{
    struct team_entry entry;
    if (!team_value_decode(value, value_bytes, identity, &sample->query, &entry))
        return false;
    assert_int_equal(entry.result_bytes, sample->result_bytes);
    assert_memory_equal(entry.data, sample->result, sample->result_bytes);
    free(entry.data);
    return true;
}

static void a_value_is_accepted_only_whole_and_for_its_own_request(void **state)
{
    (void)state;
    struct sample sample;
    sample_init(&sample, 1, 0);
    sample.query.source_bytes = sample.result_bytes = 16;
    struct team_entry entry;
    assert_true(team_entry_init(&entry, &sample.query, sample.result, sample.result_bytes));
    size_t size_bytes;
    unsigned char *value = team_value_encode(&entry, "one", &size_bytes);
    assert_true(decodes(value, size_bytes, "one", &sample));
    assert_false(decodes(value, size_bytes, "other", &sample));

    for (size_t i = 0; i < size_bytes; i++) {
        assert_false(decodes(value, i, "one", &sample));
        value[i] ^= 1;
        assert_false(decodes(value, size_bytes, "one", &sample));
        value[i] ^= 1;
    }
    sample.options ^= 1;
    assert_false(decodes(value, size_bytes, "one", &sample));
    sample.options ^= 1;
    sample.source[15] ^= 1;
    assert_false(decodes(value, size_bytes, "one", &sample));
    free(value);
    free(entry.data);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(urls_are_understood),
        cmocka_unit_test(bad_urls_are_refused_with_their_cause),
        cmocka_unit_test(password_files_are_read_as_editors_save_them),
        cmocka_unit_test(a_value_is_accepted_only_whole_and_for_its_own_request),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
