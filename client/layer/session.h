/* What `shaderctl run` and the layer share: settings go down in the environment, and counts come
 * back through a mapped file, which costs no system call, survives the program's crash and has the
 * same name in another PID namespace. */
#ifndef CLIENT_LAYER_SESSION_H
#define CLIENT_LAYER_SESSION_H

#include <stdbool.h>
#include <stdint.h>

#define LAYER_NAME "VK_LAYER_SHADERD_optimize"
#define LAYER_MANIFEST "VkLayer_shaderd.json"
#define SHADER_NAME_DIGITS 16

struct layer_settings {
    uint32_t strict;          /* Fail the call rather than give the driver an original shader. */
    uint32_t link;            /* Link the stages of complete graphics pipelines. */
    uint32_t timeout_ms;      /* The longest needless wait for the daemon; 0 for the default. */
    uint32_t flags;           /* shaderd_flag bits. */
    uint32_t disabled_passes; /* shaderd_pass bits. */
    uint32_t client_flags;    /* shaderd_client_flag bits. */
    char *dump_folder;        /* Or empty. */
    char *skipped;            /* The starts of shaders' names, with commas between. */
};

/* Why the driver got an original shader. */
enum cause {
    CAUSE_REFUSED,
    CAUSE_DRIVER,
    CAUSE_UNSUPPORTED,
    CAUSE_OTHER,
    CAUSE_COUNT,
};

enum { TALLY_EXAMPLE_BYTES = 248 };

struct tally_cause {
    _Atomic uint64_t count;
    char example[TALLY_EXAMPLE_BYTES]; /* Written by whoever counts first. */
};

/* Any number of threads and processes add to one tally. */
struct tally {
    _Atomic uint64_t instances, compiled, cached, left_alone, skipped;
    _Atomic int dump_error; /* An errno value. */
    struct tally_cause causes[CAUSE_COUNT];

    /* Of pipelines. The stages of one that cannot be linked are compiled apart. */
    _Atomic uint64_t linked;
    struct tally_cause unlinked;
};

const char *cause_name(enum cause cause);

/* Sets the environment for the programs that this one starts, and makes their tally at a new path.
 * Returns that, or NULL with errno set. */
struct tally *session_publish(const struct layer_settings *settings, const char *tally_path);

/* From the environment. False when out of memory; either way, finish them. */
bool session_read_settings(struct layer_settings *settings);
void layer_settings_finish(struct layer_settings *settings);

/* Returns NULL where nobody keeps a tally. */
struct tally *session_join(void);
void session_leave(struct tally *tally);

/* Each accepts a NULL tally. */
#define tally_add(tally, counter, amount) ((tally) ? (void)((tally)->counter += (amount)) : (void)0)
void tally_pass_through(struct tally *tally, enum cause cause, uint64_t count, const char *example);
void tally_unlinked(struct tally *tally, const char *example);

#endif
