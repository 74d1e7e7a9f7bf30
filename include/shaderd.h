/* libshaderd: compile SPIR-V through the shaderd daemon and its shared cache.
 *
 *     shaderd_client *client;
 *     if (shaderd_client_create(NULL, &client) != SHADERD_OK)
 *         return use_the_original();
 *
 *     shaderd_request request = {.code = words, .size_bytes = size_bytes,
 *                                .emit = SHADERD_EMIT_SPIRV, .flags = SHADERD_OPTIMIZE};
 *     shaderd_result result;
 *     if (shaderd_compile(client, &request, &result) == SHADERD_OK)
 *         use(result.data, result.size_bytes);
 *     else
 *         log(result.message);
 *     shaderd_result_release(&result);
 *     shaderd_client_free(client);
 *
 * The library is a guest in your process. It never prints, exits, installs a signal handler,
 * raises SIGPIPE, starts a thread, leaks a descriptor to a child or waits without a deadline.
 *
 * Threads: any number may share a client, its modules and its results. Only the calls that free
 * something must not race with other uses of it.
 *
 * Restarts: if the daemon goes away the client connects again, starting a daemon if it may, and
 * repeats what was unanswered. Modules and results stay valid.
 *
 * fork(): parent and child may both go on using a client. The child gets a connection of its own;
 * requests submitted before the fork are answered in the parent alone.
 *
 * Structs that you fill in: zero them first. Zero is the default of every field. */
#ifndef SHADERD_H
#define SHADERD_H

#include <stddef.h>
#include <stdint.h>

#include "shaderd/compile.h"
#include "shaderd/reflection.h"
#include "shaderd/stats.h"
#include "shaderd/status.h"

#ifdef __cplusplus
extern "C" {
#endif

#define SHADERD_API __attribute__((visibility("default")))

/* ---- Errors ---- */

/* A fixed phrase for a status. Never NULL. */
SHADERD_API const char *shaderd_status_message(shaderd_status status);

/* Why this thread's last failed call failed: one printable line, valid until the thread's next
 * call. The outcome of a compile is described by its result's `message` instead. */
SHADERD_API const char *shaderd_last_error(void);

/* ---- Clients ---- */

typedef struct shaderd_client shaderd_client;

typedef enum shaderd_client_flag {
    SHADERD_NO_AUTOSTART = 1 << 0, /* With no daemon running, fail with SHADERD_UNAVAILABLE. */
    SHADERD_NO_MAPPING = 1 << 1,   /* Leave the cache unmapped: every request uses the socket. */
} shaderd_client_flag;

#define SHADERD_DEFAULT_TIMEOUT_MS 60000u

typedef struct shaderd_config {
    uint32_t version;    /* The struct's layout; 0 is this one. */
    uint32_t flags;      /* shaderd_client_flag bits. */
    uint32_t timeout_ms; /* For calls with no deadline of their own. 0: the default above. */

    /* NULL: $SHADERD_SOCKET if set; otherwise the user's socket, then the system's. */
    const char *socket_path;

    /* The program to start when no daemon runs. NULL: $SHADERD_DAEMON if set; otherwise the
     * shaderd that was built or installed with this library, then the one on $PATH. */
    const char *daemon_path;
} shaderd_config;

/* Makes a client, which connects when it first needs to. `config` may be NULL and is not kept.
 * On failure *out is NULL. */
SHADERD_API shaderd_status shaderd_client_create(const shaderd_config *config,
                                                 shaderd_client **out);

/* Connects now and waits for the daemon's greeting, so that a missing daemon shows early and the
 * first compile can already be a mapped hit. Optional. */
SHADERD_API shaderd_status shaderd_client_connect(shaderd_client *client);

/* Drops unanswered requests. Close the client's modules first; results may outlive it. Accepts
 * NULL. */
SHADERD_API void shaderd_client_free(shaderd_client *client);

/* ---- Module handles ---- */

/* A module that is hashed, compared, sent and prepared once for any number of variants. */
typedef struct shaderd_module shaderd_module;

/* Copies the code, and does not talk to the daemon: a bad module fails when it is compiled. */
SHADERD_API shaderd_status shaderd_module_open(shaderd_client *client, const void *code,
                                               size_t size_bytes, shaderd_module **out);

/* Submitted requests that use the module still finish. Accepts NULL. */
SHADERD_API void shaderd_module_close(shaderd_module *module);

/* ---- Requests ---- */

/* Laid out as VkSpecializationMapEntry and VkSpecializationInfo are, so a pointer to Vulkan's
 * struct may be cast. An id that the module lacks is ignored. */
typedef struct shaderd_specialization_entry {
    uint32_t constant_id;
    uint32_t offset;
    size_t size; /* 1 to 8 bytes. */
} shaderd_specialization_entry;

typedef struct shaderd_specialization {
    uint32_t entry_count;
    const shaderd_specialization_entry *entries;
    size_t data_size;
    const void *data;
} shaderd_specialization;

/* A specialization value as a person would give it. */
typedef struct shaderd_spec_text {
    const char *name;  /* The constant's debug name, or NULL to go by `constant_id`. */
    const char *value; /* Read as the constant's type: "true", "-3", "0.5"; "0x..." is raw bits. */
    uint32_t constant_id;
} shaderd_spec_text;

typedef enum shaderd_priority {
    SHADERD_PRIORITY_URGENT = 0,   /* Needed for this frame. Never waits for queued prefetches. */
    SHADERD_PRIORITY_PREFETCH = 1, /* Needed later. */
} shaderd_priority;

typedef struct shaderd_request {
    uint32_t version; /* The struct's layout; 0 is this one. */

    /* The input: either SPIR-V of any alignment and byte order, or a handle. */
    const void *code;
    size_t size_bytes;
    shaderd_module *module;

    shaderd_emit emit;
    uint32_t flags;            /* shaderd_flag bits. */
    uint32_t disabled_passes;  /* shaderd_pass bits: the parts of SHADERD_OPTIMIZE to leave out. */
    const char *entry_name;    /* Keep this entry point alone. NULL keeps them all. */
    shaderd_stage entry_stage; /* Chooses among entry points of one name. */

    /* Where two values are for one constant the later wins, and `spec_texts` come last. */
    const shaderd_specialization *specialization;
    const shaderd_spec_text *spec_texts;
    size_t spec_text_count;

    shaderd_priority priority;
    uint32_t timeout_ms; /* From the call until SHADERD_TIMED_OUT. 0: the client's. */
    void *user_data;     /* Comes back in the result. */
} shaderd_request;

/* ---- Results ---- */

/* Everything but SHADERD_ORIGIN_COMPILED counts as cached. */
typedef enum shaderd_origin {
    SHADERD_ORIGIN_COMPILED = 0, /* Compiled for this request; also the origin of a failure. */
    SHADERD_ORIGIN_CACHE = 1,    /* The daemon had it, or was already compiling it. */
    SHADERD_ORIGIN_MAPPED = 2,   /* Found in the mapped cache, without asking the daemon. */
    SHADERD_ORIGIN_REMOTE = 3,   /* Fetched from the team cache. */
} shaderd_origin;

/* Lives in your storage, so that a hit allocates nothing. It may be moved by assignment. What it
 * points to stays valid until shaderd_result_release(), whatever becomes of cache, daemon or
 * client. */
typedef struct shaderd_result {
    shaderd_status status;
    shaderd_origin origin;
    const void *data; /* Read-only, aligned to 8 bytes, with no closing NUL. NULL on failure. */
    size_t size_bytes;
    const char *message; /* Why it failed, on one printable line; "" on success. */
    void *user_data;
    void
        *owner; /* The library's: what keeps `data` and `message` alive, and how to let go of it. */
    void (*release)(void *owner);
} shaderd_result;

/* Call it on every result, failed ones too. Harmless on a zeroed or released one. */
SHADERD_API void shaderd_result_release(shaderd_result *result);

/* ---- Blocking calls ---- */

/* Fills in *result and returns its status. A warm request is answered from the mapped cache with
 * no system call, lock, copy or allocation. */
SHADERD_API shaderd_status shaderd_compile(shaderd_client *client, const shaderd_request *request,
                                           shaderd_result *result);

/* Compiles the requests in parallel and fills in results[i] for every requests[i]; one failure
 * does not stop the others. Returns the status of the first that failed, or SHADERD_OK. The results
 * of a batch of megabytes share blocks of 2 MiB, each freed with the last result in it. */
SHADERD_API shaderd_status shaderd_compile_batch(shaderd_client *client,
                                                 const shaderd_request *requests, size_t count,
                                                 shaderd_result *results);

/* ---- Calls for your own event loop ---- */

typedef uint64_t shaderd_ticket; /* Never 0. */

/* Starts a request, and waits for nothing, not even for a daemon to start. On SHADERD_OK exactly
 * one result will come from shaderd_poll(), whatever the outcome; `request->code` must stay
 * unchanged until then, and the rest of the request is copied. `ticket` may be NULL. */
SHADERD_API shaderd_status shaderd_submit(shaderd_client *client, const shaderd_request *request,
                                          shaderd_ticket *ticket);

/* Moves submitted requests along, and stores up to `capacity` finished ones in the order that they
 * finished. Waits up to `timeout_ms` for the first; 0 does not wait, and nor does a client with
 * nothing submitted. Returns how many it stored. */
SHADERD_API size_t shaderd_poll(shaderd_client *client, shaderd_result *results, size_t capacity,
                                uint32_t timeout_ms);

/* Gives a descriptor that is readable whenever shaderd_poll() has something to do. The client owns
 * it, and it stays the same through daemon restarts. After fork() the child must ask again. */
SHADERD_API shaderd_status shaderd_poll_descriptor(shaderd_client *client, int *descriptor);

/* Ends a submitted request at once: its result is SHADERD_CANCELLED and its code is no longer
 * read. Does nothing if it has already finished. */
SHADERD_API void shaderd_cancel(shaderd_client *client, shaderd_ticket ticket);

/* ---- Managing the daemon ---- */

/* The caller owns *out and ends it with shaderd_stats_free(); on failure *out is NULL. */
SHADERD_API shaderd_status shaderd_stats_read(shaderd_client *client, shaderd_stats **out);
SHADERD_API void shaderd_stats_free(shaderd_stats *stats);

/* Empties the cache. */
SHADERD_API shaderd_status shaderd_cache_clear(shaderd_client *client);

/* Has the daemon finish the work that it accepted and exit, and waits until it has let go of its
 * socket and cache. Never starts one: with none running it returns SHADERD_UNAVAILABLE. */
SHADERD_API shaderd_status shaderd_daemon_stop(shaderd_client *client);

/* ---- Packs: a cache's sources and options in one file ---- */

typedef struct shaderd_pack_summary {
    uint64_t entries; /* Written to the pack, or read from it. */
    uint64_t cached;  /* Of those read: already in the cache. */
    uint64_t failed;  /* Of those read: refused by the compiler. */
} shaderd_pack_summary;

/* Your process opens the file, so the daemon needs no access to it. Exporting replaces `path` only
 * once the pack is whole; importing returns once all of it is compiled. `timeout_ms` is for the
 * whole of an export and for each entry of an import; 0 is the client's. `summary` may be NULL. */
SHADERD_API shaderd_status shaderd_pack_export(shaderd_client *client, const char *path,
                                               uint32_t timeout_ms, shaderd_pack_summary *summary);
SHADERD_API shaderd_status shaderd_pack_import(shaderd_client *client, const char *path,
                                               uint32_t timeout_ms, shaderd_pack_summary *summary);

/* The same on an open regular file, from its current offset. The descriptor stays yours. */
SHADERD_API shaderd_status shaderd_pack_export_fd(shaderd_client *client, int descriptor,
                                                  uint32_t timeout_ms,
                                                  shaderd_pack_summary *summary);
SHADERD_API shaderd_status shaderd_pack_import_fd(shaderd_client *client, int descriptor,
                                                  uint32_t timeout_ms,
                                                  shaderd_pack_summary *summary);

#ifdef __cplusplus
}
#endif

#endif
