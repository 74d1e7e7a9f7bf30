/* The store on a network file system, which this program's own statfs() and uname() pretend. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/statfs.h>
#include <sys/utsname.h>

#include "tests/support/store_fixture.h"

#define FOLDER "cache"
#define LIMIT_BYTES (UINT64_C(4) << 20)

static _Atomic long file_system = EXT4_SUPER_MAGIC;
static const char *_Atomic host = "first";

int statfs(const char *file, struct statfs *buf)
{
    (void)file;
    *buf = (struct statfs){.f_type = file_system};
    return 0;
}

int uname(struct utsname *name)
{
    *name = (struct utsname){0};
    strcpy(name->nodename, host);
    return 0;
}

static void each_host_has_a_folder_and_nothing_is_mapped(void **state)
{
    (void)state;
    struct cache_store *first = fixture_open(FOLDER, LIMIT_BYTES);
    fixture_fill(first, 0, 10);
    cache_store_close(first);

    file_system = NFS_SUPER_MAGIC;
    first = fixture_open(FOLDER, LIMIT_BYTES);
    assert_int_equal(fixture_count_hits(first, NULL, 0, 10), 10);
    struct cache_grant grant;
    assert_false(cache_store_grant(first, 0, &grant));

    host = "second";
    struct cache_store *second = fixture_open(FOLDER, LIMIT_BYTES);
    fixture_fill(second, 10, 10);
    glob_t segments = fixture_files(FOLDER, "host-*/*.seg");
    assert_int_equal(segments.gl_pathc, 2);
    globfree(&segments);
    assert_int_equal(cache_store_clear(second), 0);
    cache_store_close(second);
    cache_store_close(first);

    host = "first";
    first = fixture_open(FOLDER, LIMIT_BYTES);
    assert_int_equal(fixture_count_hits(first, NULL, 0, 20), 10);
    cache_store_close(first);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_host_has_a_folder_and_nothing_is_mapped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
