/* The tally is a sealed memfd, which programs open through /proc: nothing is left to clean up, no
 * descriptor is inherited, and nobody can shrink it under a game. */
#include "client/layer/session.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "shaderd.h"

#define TALLY_VARIABLE "SHADERD_LAYER_TALLY"
#define TALLY_SEALS (F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL)

static const struct variable {
    const char *name;
    size_t offset;
} variables[] = {
    {"SHADERD_LAYER_STRICT", offsetof(struct layer_settings, strict)},
    {"SHADERD_LAYER_TIMEOUT_MS", offsetof(struct layer_settings, timeout_ms)},
    {"SHADERD_LAYER_FLAGS", offsetof(struct layer_settings, flags)},
    {"SHADERD_LAYER_DISABLED_PASSES", offsetof(struct layer_settings, disabled_passes)},
    {"SHADERD_LAYER_CLIENT_FLAGS", offsetof(struct layer_settings, client_flags)},
    {0},
};

const char *cause_name(enum cause cause)
{
    static const char *const names[CAUSE_COUNT] = {
        [CAUSE_REFUSED] = "refused by the compiler",
        [CAUSE_NO_DAEMON] = "no daemon",
        [CAUSE_DEADLINE] = "deadline missed",
        [CAUSE_DRIVER] = "the driver failed the call",
        [CAUSE_UNSUPPORTED] = "not supported by the layer",
        [CAUSE_OTHER] = "other errors",
    };
    return names[cause];
}

static struct tally *map_tally(int descriptor)
{
    void *memory =
        mmap(NULL, sizeof(struct tally), PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

struct tally *session_publish(const struct layer_settings *settings)
{
    char text[64];
    for (const struct variable *variable = variables; variable->name; variable++) {
        const uint32_t *value = (const uint32_t *)((const char *)settings + variable->offset);
        snprintf(text, sizeof text, "%u", *value);
        if (setenv(variable->name, text, true) != 0)
            return NULL;
    }

    int descriptor = memfd_create("shaderd-tally", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (descriptor < 0)
        return NULL;
    snprintf(text, sizeof text, "/proc/%d/fd/%d", getpid(), descriptor);
    struct tally *tally = NULL;
    if (ftruncate(descriptor, sizeof *tally) == 0 &&
        fcntl(descriptor, F_ADD_SEALS, TALLY_SEALS) == 0 && setenv(TALLY_VARIABLE, text, true) == 0)
        tally = map_tally(descriptor);
    if (!tally)
        close(descriptor);
    return tally;
}

/* A program may outlive shaderctl, and the path then names some other process's file. */
static struct tally *open_tally(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_nlink != 0 ||
        status.st_size != sizeof(struct tally))
        return NULL;
    int descriptor = open(path, O_RDWR | O_CLOEXEC);
    if (descriptor < 0)
        return NULL;
    int seals = fcntl(descriptor, F_GET_SEALS);
    bool sealed = seals >= 0 && (seals & TALLY_SEALS) == TALLY_SEALS;
    struct tally *tally = sealed ? map_tally(descriptor) : NULL;
    close(descriptor);
    return tally;
}

struct tally *session_join(struct layer_settings *settings)
{
    *settings = (struct layer_settings){.flags = SHADERD_OPTIMIZE};
    for (const struct variable *variable = variables; variable->name; variable++) {
        const char *text = secure_getenv(variable->name);
        if (text && *text)
            *(uint32_t *)((char *)settings + variable->offset) = (uint32_t)strtoul(text, NULL, 0);
    }
    const char *path = secure_getenv(TALLY_VARIABLE);
    return path ? open_tally(path) : NULL;
}

void session_leave(struct tally *tally)
{
    if (tally)
        munmap(tally, sizeof *tally);
}

void tally_pass_through(struct tally *tally, enum cause cause, uint64_t count, const char *example)
{
    if (tally && count && atomic_fetch_add(&tally->causes[cause].count, count) == 0)
        snprintf(tally->causes[cause].example, TALLY_EXAMPLE_BYTES, "%s", example);
}
