#include "client/layer/session.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "shaderd.h"

#define TALLY_VARIABLE "SHADERD_LAYER_TALLY"
#define DUMP_VARIABLE "SHADERD_LAYER_DUMP"
#define SKIP_VARIABLE "SHADERD_LAYER_SKIP"

static const struct variable {
    const char *name;
    size_t offset;
} variables[] = {
    {"SHADERD_LAYER_STRICT", offsetof(struct layer_settings, strict)},
    {"SHADERD_LAYER_LINK", offsetof(struct layer_settings, link)},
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
        [CAUSE_DRIVER] = "the driver failed the call",
        [CAUSE_UNSUPPORTED] = "not supported by the layer",
        [CAUSE_OTHER] = "other errors",
    };
    return names[cause];
}

/* Takes the descriptor. */
static struct tally *map_tally(int descriptor, bool is_usable)
{
    void *memory = is_usable ? mmap(NULL, sizeof(struct tally), PROT_READ | PROT_WRITE, MAP_SHARED,
                                    descriptor, 0)
                             : MAP_FAILED;
    close(descriptor);
    return memory == MAP_FAILED ? NULL : memory;
}

static bool publish_text(const char *variable, const char *text)
{
    return setenv(variable, text ? text : "", true) == 0;
}

struct tally *session_publish(const struct layer_settings *settings, const char *tally_path)
{
    for (const struct variable *variable = variables; variable->name; variable++) {
        char text[16];
        snprintf(text, sizeof text, "%u",
                 *(const uint32_t *)((const char *)settings + variable->offset));
        if (!publish_text(variable->name, text))
            return NULL;
    }
    if (!publish_text(DUMP_VARIABLE, settings->dump_folder) ||
        !publish_text(SKIP_VARIABLE, settings->skipped) ||
        !publish_text(TALLY_VARIABLE, tally_path))
        return NULL;

    /* Written, since a store to a hole on a full disk would raise SIGBUS in the program. */
    static const struct tally empty;
    int descriptor = open(tally_path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    return descriptor < 0
               ? NULL
               : map_tally(descriptor, write(descriptor, &empty, sizeof empty) == sizeof empty);
}

static char *copy_text(const char *variable)
{
    const char *text = secure_getenv(variable);
    return strdup(text ? text : "");
}

bool session_read_settings(struct layer_settings *settings)
{
    *settings = (struct layer_settings){.flags = SHADERD_OPTIMIZE,
                                        .dump_folder = copy_text(DUMP_VARIABLE),
                                        .skipped = copy_text(SKIP_VARIABLE)};
    for (const struct variable *variable = variables; variable->name; variable++) {
        const char *text = secure_getenv(variable->name);
        if (text && *text)
            *(uint32_t *)((char *)settings + variable->offset) = (uint32_t)strtoul(text, NULL, 0);
    }
    return settings->dump_folder && settings->skipped;
}

void layer_settings_finish(struct layer_settings *settings)
{
    free(settings->dump_folder);
    free(settings->skipped);
}

struct tally *session_join(void)
{
    const char *path = secure_getenv(TALLY_VARIABLE);
    int descriptor = path ? open(path, O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK) : -1;
    if (descriptor < 0)
        return NULL;
    /* A program may outlive shaderctl, and anyone can then make a file of that name. */
    struct stat file;
    return map_tally(descriptor, fstat(descriptor, &file) == 0 && S_ISREG(file.st_mode) &&
                                     file.st_size == sizeof(struct tally) &&
                                     file.st_uid == geteuid());
}

void session_leave(struct tally *tally)
{
    if (tally)
        munmap(tally, sizeof *tally);
}

static void count_cause(struct tally_cause *cause, uint64_t count, const char *example)
{
    if (count && atomic_fetch_add(&cause->count, count) == 0)
        snprintf(cause->example, TALLY_EXAMPLE_BYTES, "%s", example);
}

void tally_pass_through(struct tally *tally, enum cause cause, uint64_t count, const char *example)
{
    if (tally)
        count_cause(&tally->causes[cause], count, example);
}

void tally_unlinked(struct tally *tally, const char *example)
{
    if (tally)
        count_cause(&tally->unlinked, 1, example);
}
