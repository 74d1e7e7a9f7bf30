/* GLSL through libshaderd's calls, with a real daemon and with none. */
#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "client/lib/client.h"
#include "daemon/glsl/front_end.h"
#include "tests/harness/harness.h"
#include "tests/support/scripted.h"

#define SHADER(rest) "#version 450\nlayout(binding = 0) buffer B { uint word; };\n" rest
#define STORES_N SHADER("#include \"n.h\"\nvoid main() { word = N; }\n")

static char *build_folder;

static int setup(void **state)
{
    scripted_setup(state);
    struct scripted *scripted = *state;
    shaderd_client_free(scripted->client);
    unsetenv("SHADERD_DAEMON");
    char *daemon = format_text("%s/shaderd", build_folder);
    scripted->client = scripted_client((shaderd_config){.daemon_path = daemon});
    free(daemon);
    return shaderd_client_connect(scripted->client) != SHADERD_OK;
}

static void write_text(const char *path, const char *text)
{
    file_write(path, text, strlen(text));
}

static shaderd_result compile(shaderd_client *client, shaderd_source source)
{
    shaderd_request request = {.emit = SHADERD_EMIT_TEXT};
    source.size_bytes = source.text ? strlen(source.text) : 0;
    assert_int_equal(shaderd_source_open(client, &source, &request.module), SHADERD_OK);
    shaderd_result result;
    shaderd_compile(client, &request, &result);
    shaderd_module_close(request.module);
    return result;
}

static shaderd_result compile_until_mapped(shaderd_client *client, shaderd_source source)
{
    for (int tries = 0;; tries++, usleep(1000)) {
        shaderd_result result = compile(client, source);
        if (result.origin == SHADERD_ORIGIN_MAPPED || tries == 30000)
            return result;
        shaderd_result_release(&result);
    }
}

/* Releases the result. */
static bool holds(shaderd_result result, const char *text)
{
    bool found = result.data && memmem(result.data, result.size_bytes, text, strlen(text));
    shaderd_result_release(&result);
    return found;
}

static void a_mapped_hit_has_the_log_and_files_and_is_never_stale(void **state)
{
    shaderd_client *client = ((struct scripted *)*state)->client;
    const char *folders[] = {"include"};
    shaderd_source source = {
        .path = "game/a.comp", .include_folders = folders, .include_folder_count = 1};
    write_text(source.path, STORES_N);
    write_text("include/n.h", "#pragma once\n#define N 1111u\n");

    shaderd_result hit = compile_until_mapped(client, source);
    assert_int_equal(hit.origin, SHADERD_ORIGIN_MAPPED);
    assert_string_equal(shaderd_result_log(&hit),
                        "include/n.h:1: warning: '#pragma once' : not implemented\n");
    size_t count;
    const char *const *files = shaderd_result_files(&hit, &count);
    assert_int_equal(count, 2);
    assert_string_equal(files[0], "game/a.comp");
    assert_string_equal(files[1], "include/n.h");
    assert_null(files[2]);

    write_text("game/n.h", "#pragma once\n#define N 2222u\nwrong;\n");
    shaderd_result failure = compile_until_mapped(client, source);
    assert_int_equal(failure.status, SHADERD_INVALID_SOURCE);
    assert_int_equal(failure.origin, SHADERD_ORIGIN_MAPPED);
    assert_null(failure.data);
    assert_ptr_equal(strstr(failure.message, "game/n.h:3: error: "), failure.message);
    assert_string_equal(shaderd_result_files(&failure, NULL)[1], "game/n.h");
    shaderd_result_release(&failure);
    assert_string_equal(shaderd_result_log(&failure), "");

    write_text("game/n.h", "#define N 2222u\n");
    assert_true(holds(compile(client, source), "2222"));
    assert_int_equal(unlink("game/n.h"), 0);
    assert_true(holds(compile(client, source), "1111"));
    assert_true(holds(hit, "1111"));
}

struct archive {
    const char *root;
    char path[64], text[64]; /* Reused, since the library copies each answer. */
};

static int include_from_archive(void *context, shaderd_include *include)
{
    struct archive *archive = context;
    assert_ptr_equal(strstr(include->includer, archive->root), include->includer);
    if (strcmp(include->written, "n.h") == 0 && include->is_quoted)
        sprintf(archive->text, "#ifndef N\n#include <m.h>\n#endif\n");
    else if (strcmp(include->written, "m.h") == 0 && !include->is_quoted)
        sprintf(archive->text, "#define N 3333u\n#pragma once\n#include \"n.h\"\n");
    else
        return 0;
    sprintf(archive->path, "%s/lib/%s", archive->root, include->written);
    *include = (shaderd_include){
        .path = archive->path, .text = archive->text, .size_bytes = strlen(archive->text)};
    return 1;
}

static void a_callback_stands_in_for_the_disk(void **state)
{
    shaderd_client *client = ((struct scripted *)*state)->client;
    struct archive archive = {.root = "pak:one"};
    shaderd_source source = {.path = "pak:one/a.comp",
                             .text = STORES_N,
                             .include = include_from_archive,
                             .include_context = &archive};
    assert_true(holds(compile(client, source), "3333"));

    archive.root = "other";
    source.path = "other/a.comp";
    shaderd_result result = compile(client, source);
    assert_int_not_equal(result.origin, SHADERD_ORIGIN_COMPILED);
    assert_ptr_equal(strstr(shaderd_result_log(&result), "other/lib/m.h:2: warning"),
                     shaderd_result_log(&result));
    shaderd_result_release(&result);

    write_text("other/disk.h", "");
    source.text = SHADER("#include \"disk.h\"\nvoid main() {}\n");
    result = compile(client, source);
    assert_non_null(strstr(result.message, "other/a.comp:3: error: '#include' : Cannot find"));
    shaderd_result_release(&result);
}

static void flags_reach_the_front_end(void **state)
{
    shaderd_client *client = ((struct scripted *)*state)->client;
    const uint32_t automatic = SHADERD_SOURCE_AUTO_BINDINGS | SHADERD_SOURCE_AUTO_LOCATIONS;
    const struct {
        uint32_t flags;
        shaderd_status status;
        bool has_log;
    } cases[] = {
        {SHADERD_SOURCE_AUTO_BINDINGS, SHADERD_INVALID_SOURCE, true},
        {SHADERD_SOURCE_AUTO_LOCATIONS, SHADERD_INVALID_SOURCE, true},
        {automatic, SHADERD_OK, true},
        {automatic | SHADERD_SOURCE_NO_WARNINGS, SHADERD_OK, false},
        {automatic | SHADERD_SOURCE_WARNINGS_AS_ERRORS, SHADERD_INVALID_SOURCE, true},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        shaderd_result result =
            compile(client, (shaderd_source){.text = "#version 450\n#pragma once\nout vec4 c;\n"
                                                     "uniform sampler2D s;\nvoid main() {}\n",
                                             .stage = SHADERD_STAGE_FRAGMENT,
                                             .flags = cases[i].flags});
        assert_int_equal(result.status, cases[i].status);
        assert_int_equal(*shaderd_result_log(&result) != '\0', cases[i].has_log);
        shaderd_result_release(&result);
    }
}

static void misuse_is_refused(void **state)
{
    shaderd_client *client = ((struct scripted *)*state)->client;
    const char *two_lines[] = {"A=1\n#define B"}, *none[] = {NULL};
    const shaderd_source bad[] = {
        {0},
        {.version = 1, .text = ""},
        {.path = "a.comp", .size_bytes = 1},
        {.text = "", .stage = SHADERD_STAGE_VERTEX | SHADERD_STAGE_FRAGMENT},
        {.text = "", .target = 50},
        {.text = "", .flags = 1u << 30},
        {.text = "", .macros = two_lines, .macro_count = 1},
        {.text = "", .macro_count = 1},
        {.text = "", .include_folders = none, .include_folder_count = 1},
    };
    shaderd_module *module;
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        assert_int_equal(shaderd_source_open(client, &bad[i], &module), SHADERD_INVALID_ARGUMENT);
        assert_null(module);
    }
    assert_int_equal(shaderd_source_open(client, &(shaderd_source){.path = "no.vert"}, &module),
                     SHADERD_IO_ERROR);
    assert_string_equal(shaderd_last_error(), "no.vert: No such file or directory");
}

static bool stores_its_number(shaderd_client *client, unsigned number)
{
    char macro[32];
    const char *macros[] = {macro};
    sprintf(macro, "N=%u", number);
    return holds(compile(client, (shaderd_source){.path = "a.comp",
                                                  .text = SHADER("void main() { word = N; }\n"),
                                                  .macros = macros,
                                                  .macro_count = 1}),
                 macro + strlen("N="));
}

static void *compile_several(void *client)
{
    static _Atomic unsigned next_number = 70000;
    for (int i = 0; i < 20; i++)
        if (!stores_its_number(client, next_number++))
            return NULL;
    return client;
}

static void with_no_daemon_threads_and_a_forked_child_get_their_own_answers(void **state)
{
    (void)state;
    shaderd_client *client = scripted_client((shaderd_config){.flags = SHADERD_NO_DAEMON});
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, compile_several, client), 0);
    assert_non_null(compile_several(client));
    void *outcome;
    pthread_join(thread, &outcome);
    assert_non_null(outcome);

    pid_t child = fork();
    if (child == 0)
        _exit(!stores_its_number(client, 55555));
    assert_non_null(compile_several(client));
    assert_int_equal(child_status(child), 0);

    shaderd_client_free(client);
    assert_true(waitpid(-1, NULL, WNOHANG) < 0 && errno == ECHILD);
}

static void a_submitted_source_outlives_its_module(void **state)
{
    shaderd_client *alone = scripted_client((shaderd_config){.flags = SHADERD_NO_DAEMON});
    shaderd_client *clients[] = {((struct scripted *)*state)->client, alone};
    for (size_t i = 0; i < COUNT_OF(clients); i++) {
        shaderd_source source = {.path = "dir/a.comp", .text = "#version 450\n?", .size_bytes = 14};
        shaderd_request request = {.user_data = state};
        assert_int_equal(shaderd_source_open(clients[i], &source, &request.module), SHADERD_OK);
        assert_int_equal(shaderd_submit(clients[i], &request, NULL), SHADERD_OK);
        shaderd_module_close(request.module);
        shaderd_result result = scripted_next_result(clients[i]);
        assert_ptr_equal(result.user_data, state);
        assert_ptr_equal(strstr(result.message, "dir/a.comp:2: error"), result.message);
        shaderd_result_release(&result);
    }
    shaderd_client_free(alone);
}

static void a_compile_that_never_ends_meets_the_limit(void **state)
{
    (void)state;
    char text[2048], *end = stpcpy(text, "#version 450\n#define M0\n");
    for (int i = 0; i < 60; i++)
        end += sprintf(end, "#define M%d M%d M%d\n", i + 1, i, i);
    stpcpy(end, "M60\n");

    shaderd_client *client = scripted_client((shaderd_config){.flags = SHADERD_NO_DAEMON});
    assert_true(stores_its_number(client, 1234));
    struct front_end *front_end = client->front_end;
    uint64_t usual_ns = front_end->limit_ns;
    front_end->limit_ns = 50 * NS_PER_MS;
    shaderd_result result = compile(client, (shaderd_source){.path = "a.comp", .text = text});
    assert_int_equal(result.status, SHADERD_LIMIT_EXCEEDED);
    assert_non_null(strstr(result.message, "did not finish this shader"));
    shaderd_result_release(&result);
    front_end->limit_ns = usual_ns;
    assert_true(stores_its_number(client, 4321));
    shaderd_client_free(client);
}

int main(void)
{
    char program[PATH_MAX];
    if (!realpath("/proc/self/exe", program))
        return 1;
    build_folder = dirname(dirname(dirname(program)));
    char *helper = format_text("%s/shaderd-shaderc", build_folder);
    setenv("SHADERD_SHADERC", helper, true);
    if (access(helper, X_OK) != 0)
        cmocka_set_skip_filter("*"); /* This build has no shaderc. */
    free(helper);

#define TEST(name) cmocka_unit_test_setup_teardown(name, setup, scripted_teardown)
    const struct CMUnitTest tests[] = {
        TEST(a_mapped_hit_has_the_log_and_files_and_is_never_stale),
        TEST(a_callback_stands_in_for_the_disk),
        TEST(flags_reach_the_front_end),
        TEST(misuse_is_refused),
        TEST(a_submitted_source_outlives_its_module),
        cmocka_unit_test(with_no_daemon_threads_and_a_forked_child_get_their_own_answers),
        cmocka_unit_test(a_compile_that_never_ends_meets_the_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
