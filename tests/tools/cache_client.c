/* cache_client MODE PATH...: asks the daemon for modules through libshaderd, and compares every
 * result with the compiler's own. It prints how many were compiled, cached, mapped and fetched.
 *
 *   rounds  asks for all of them once for each line of its input
 *   churn   asks at random until its input ends, holding results and outliving daemons
 *   sealed  warms up, forbids itself system calls, and asks for all of them again */
#include <err.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "compiler/compiler.h"
#include "shaderd.h"
#include "tests/harness/harness.h"

#define HELD_RESULTS 16

struct module {
    struct file code;
    void *expected;
    size_t expected_bytes;
};

static shaderd_client *client;
static struct module *modules;
static size_t module_count;
static size_t origins[SHADERD_ORIGIN_REMOTE + 1];

static void load_modules(char **paths, size_t count)
{
    struct input_list inputs = input_list_create(paths, count);
    struct compiler *compiler = compiler_create();
    module_count = inputs.count;
    modules = allocate(module_count, sizeof *modules);
    for (size_t i = 0; i < module_count; i++) {
        struct file code = file_read(inputs.items[i].path);
        struct compile_output out;
        if (compiler_run(compiler, code.words, code.size_bytes, &(struct options){0}, &out))
            errx(1, "%s: %s", inputs.items[i].path, out.message);
        modules[i] = (struct module){
            code, memcpy(allocate(out.size_bytes, 1), out.data, out.size_bytes), out.size_bytes};
    }
    compiler_free(compiler);
    input_list_free(&inputs);
}

static void check(const shaderd_result *result)
{
    const struct module *module = result->user_data;
    if (result->size_bytes != module->expected_bytes ||
        memcmp(result->data, module->expected, module->expected_bytes) != 0)
        errx(1, "wrong result for module %td, of origin %d", module - modules, result->origin);
}

static shaderd_status ask(struct module *module, shaderd_result *result)
{
    shaderd_request request = {
        .code = module->code.words, .size_bytes = module->code.size_bytes, .user_data = module};
    if (shaderd_compile(client, &request, result) == SHADERD_OK) {
        check(result);
        origins[result->origin]++;
    }
    return result->status;
}

static void ask_for_all(void)
{
    for (size_t i = 0; i < module_count; i++) {
        shaderd_result result;
        if (ask(&modules[i], &result) != SHADERD_OK)
            errx(1, "module %zu: %s", i, result.message);
        shaderd_result_release(&result);
    }
}

static void report(void)
{
    char line[96];
    int length = snprintf(line, sizeof line, "%zu %zu %zu %zu\n", origins[0], origins[1],
                          origins[2], origins[3]);
    if (write(STDOUT_FILENO, line, (size_t)length) != length)
        err(1, "write");
    memset(origins, 0, sizeof origins);
}

static void let_go(shaderd_result *result)
{
    if (result->data)
        check(result);
    shaderd_result_release(result);
}

static void churn(void)
{
    shaderd_result held[HELD_RESULTS] = {0};
    report();
    while (poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, 0) == 0) {
        /* Low numbers come up most, and so do low places, which leaves some results held long. */
        size_t number = (size_t)random() % ((size_t)random() % module_count + 1);
        shaderd_result *result =
            &held[__builtin_ctz((unsigned)random() | 1u << (HELD_RESULTS - 1))];
        let_go(result);
        shaderd_status status = ask(&modules[number], result);
        if (status == SHADERD_UNAVAILABLE || status == SHADERD_CRASHED)
            usleep(1000);
        else if (status != SHADERD_OK)
            errx(1, "module %zu: %s", number, result->message);
    }
    for (size_t i = 0; i < HELD_RESULTS; i++)
        let_go(&held[i]);
    report();
}

static void sealed(void)
{
    for (int attempt = 0; origins[SHADERD_ORIGIN_MAPPED] < module_count; attempt++) {
        if (attempt == 10000)
            errx(1, "the hits never come from the mapping");
        memset(origins, 0, sizeof origins);
        usleep(1000);
        ask_for_all();
    }
    memset(origins, 0, sizeof origins);
    if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) != 0)
        err(77, "seccomp");
    ask_for_all();
    report();
    syscall(SYS_exit, 0);
}

int main(int argc, char **argv)
{
    srandom((unsigned)getpid());
    if (argc < 3)
        errx(2, "usage: cache_client rounds|churn|sealed PATH...");
    load_modules(argv + 2, (size_t)argc - 2);
    if (shaderd_client_create(
            &(shaderd_config){.flags = SHADERD_NO_AUTOSTART | SHADERD_DAEMON_ONLY}, &client))
        errx(1, "%s", shaderd_last_error());
    if (strcmp(argv[1], "churn") == 0) {
        churn();
    } else if (strcmp(argv[1], "sealed") == 0) {
        sealed();
    } else {
        for (char line[16]; fgets(line, sizeof line, stdin); report())
            ask_for_all();
    }
    shaderd_client_free(client);
    return 0;
}
