/* The real daemon around a compiler that does as its input says, so that tests can decide when a
 * compile ends, and how. A module's first line is one of
 *
 *     gate PATH   wait until the file exists      grow SIZE   give SIZE zero bytes
 *     fail TEXT   be refused with this message    crash | abort | overflow | kill   die that way
 *
 * or anything else, and SPIR-V's magic number may come before it. The result is the module followed
 * by its canonical options. Each compile first appends its line to the file $SCRIPT_TRACE, and one
 * that is stopped at a gate adds "stopped". $SCRIPT_IDENTITY sets the compiler's identity. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "compiler/compiler.h"
#include "daemon/daemon.h"
#include "proto/canonical.h"

#define GATE_LIMIT_MS 60000

struct compiler {
    char line[256];
    char *output;
    const atomic_bool *stop;
};

struct prepared_module {
    uint32_t flags;
    size_t size_bytes;
    char bytes[];
};

const char *compiler_identity(void)
{
    const char *identity = getenv("SCRIPT_IDENTITY");
    return identity ? identity : "scripted";
}

struct compiler *compiler_create(void)
{
    return calloc(1, sizeof(struct compiler));
}

void compiler_trim(struct compiler *compiler)
{
    free(compiler->output);
    compiler->output = NULL;
}

void compiler_free(struct compiler *compiler)
{
    if (compiler)
        compiler_trim(compiler);
    free(compiler);
}

void compiler_set_validation(struct compiler *compiler, bool enabled)
{
    (void)compiler, (void)enabled;
}

void compiler_set_stop(struct compiler *compiler, const atomic_bool *stop)
{
    compiler->stop = stop;
}

static void trace(const char *line)
{
    const char *path = getenv("SCRIPT_TRACE");
    int file = path ? open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600) : -1;
    if (file >= 0) {
        dprintf(file, "%s\n", line);
        close(file);
    }
}

static const char *argument_of(const char *line, const char *command)
{
    return strncmp(line, command, strlen(command)) == 0 ? line + strlen(command) : NULL;
}

static int recurse(const volatile char *above)
{
    volatile char frame[1024] = {above[0]};
    return frame[0] ? recurse(frame) + frame[1] : 0;
}

static void die_if_told(const char *line)
{
    if (strcmp(line, "crash") == 0)
        raise(SIGSEGV);
    if (strcmp(line, "abort") == 0)
        abort();
    if (strcmp(line, "overflow") == 0)
        exit(recurse(line));
    if (strcmp(line, "kill") == 0)
        raise(SIGKILL);
}

shaderd_status compiler_run(struct compiler *compiler, const void *module, size_t size_bytes,
                            const struct options *options, struct compile_output *out)
{
    char *line = compiler->line;
    size_t skip = size_bytes >= 4 && memcmp(module, "\3\2#\7", 4) == 0 ? 4 : 0;
    snprintf(line, sizeof compiler->line, "%.*s", (int)(size_bytes - skip),
             (const char *)module + skip);
    line[strcspn(line, "\n")] = '\0';
    trace(line);
    die_if_told(line);

    const char *gate = argument_of(line, "gate "), *grow = argument_of(line, "grow ");
    for (int ms = 0; gate && access(gate, F_OK) != 0 && ms < GATE_LIMIT_MS; ms++) {
        if (*compiler->stop) {
            trace("stopped");
            return SHADERD_CANCELLED;
        }
        usleep(1000);
    }
    *out = (struct compile_output){.message = argument_of(line, "fail ")};
    if (out->message)
        return SHADERD_INVALID_MODULE;

    compiler_trim(compiler);
    out->size_bytes = grow ? strtoul(grow, NULL, 10) : size_bytes;
    if (!(out->data = compiler->output = calloc(1, out->size_bytes + canonical_bound(options))))
        return SHADERD_OUT_OF_MEMORY;
    if (!grow) {
        memcpy(compiler->output, module, size_bytes);
        out->size_bytes += canonical_encode(options, compiler->output + size_bytes);
    }
    return SHADERD_OK;
}

shaderd_status compiler_prepare(struct compiler *compiler, const void *module, size_t size_bytes,
                                const struct options *options, struct prepared_module **prepared,
                                struct compile_output *out)
{
    (void)compiler, (void)out;
    if (!(*prepared = malloc(sizeof **prepared + size_bytes)))
        return SHADERD_OUT_OF_MEMORY;
    **prepared = (struct prepared_module){options->flags, size_bytes};
    memcpy((*prepared)->bytes, module, size_bytes);
    return SHADERD_OK;
}

shaderd_status compiler_run_prepared(struct compiler *compiler,
                                     const struct prepared_module *prepared,
                                     const struct options *options, struct compile_output *out)
{
    if (!prepared_module_fits(prepared, options))
        abort();
    return compiler_run(compiler, prepared->bytes, prepared->size_bytes, options, out);
}

bool prepared_module_fits(const struct prepared_module *prepared, const struct options *options)
{
    return prepared->flags == options->flags;
}

size_t prepared_module_size_bytes(const struct prepared_module *prepared)
{
    return prepared->size_bytes;
}

void prepared_module_free(struct prepared_module *prepared)
{
    free(prepared);
}

int main(int argc, char **argv)
{
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    return daemon_main(argc, argv);
}
