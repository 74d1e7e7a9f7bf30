/* libshaderd: compile SPIR-V the quickest way: from a shared cache, on your thread or in a daemon.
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
 * A blocking call looks in the mapped cache, and on a miss compiles on your thread, which needs 64
 * KiB of stack. The daemon is then given the request, unawaited, and has it in the cache within a
 * second even if you exit at once. Requests go to the daemon instead when:
 *
 *   - you submit them, prefetch them, or batch several and they are large;
 *   - the client has yet to map the cache, which it does at its second request or on connecting;
 *   - they are above 8 MiB, might miss their deadline, or may be had sooner from the team cache;
 *   - the daemon is of another build, so that all its clients get the same bytes.
 *
 * With no daemon to be had, the client compiles everything itself, and looks for one less and less
 * often. A blocking call also does so if the daemon keeps it waiting half a second longer than the
 * work should take, or ten seconds if it is of another build. A compile on your thread runs to its
 * end, whatever the deadline.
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

#include "shaderd/pipeline.h"
#include "shaderd/reflection.h"
#include "shaderd/request.h" /* Requests, results and errors. */
#include "shaderd/source.h"
#include "shaderd/stats.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Clients ---- */

typedef struct shaderd_client shaderd_client;

typedef enum shaderd_client_flag {
    SHADERD_NO_AUTOSTART = 1 << 0, /* Use a daemon that is running, but start none. */
    SHADERD_NO_MAPPING = 1 << 1,   /* Leave the cache unmapped, and so ask the daemon each time. */
    SHADERD_DAEMON_ONLY = 1 << 2,  /* Never compile in this process: fail if there is no daemon. */
    SHADERD_NO_DAEMON = 1 << 3,    /* Always compile in this process, with no socket or cache. */
} shaderd_client_flag;

#define SHADERD_DEFAULT_TIMEOUT_MS 60000u

typedef struct shaderd_config {
    uint32_t version;    /* The struct's layout; 0 is this one. */
    uint32_t flags;      /* shaderd_client_flag bits. */
    uint32_t timeout_ms; /* For calls with no deadline of their own. 0: the default above. */

    /* NULL: $SHADERD_SOCKET if set. Otherwise the user's socket, in the first there is of
     * $XDG_RUNTIME_DIR/shaderd, /run/user/UID/shaderd and /tmp/shaderd-UID; and if nothing listens
     * there, /run/shaderd/socket. */
    const char *socket_path;

    /* The program to start when no daemon runs. NULL: $SHADERD_DAEMON if set. Otherwise the first
     * shaderd of: beside the file that holds this library, in ../bin or ../../bin from there, where
     * it was built or installed with the library, and on $PATH. */
    const char *daemon_path;
} shaderd_config;

/* Makes a client, which connects when it first needs to. `config` may be NULL and is not kept.
 * On failure *out is NULL. */
SHADERD_API shaderd_status shaderd_client_create(const shaderd_config *config,
                                                 shaderd_client **out);

/* Connects now and waits for the daemon's greeting, so that a missing daemon shows early and the
 * first compile need not ask it. Optional, and the client works even if it fails. It waits
 * three seconds at most, unless the client is SHADERD_DAEMON_ONLY. */
SHADERD_API shaderd_status shaderd_client_connect(shaderd_client *client);

/* SHADERD_UNAVAILABLE while the client is doing without a daemon; shaderd_last_error() then says
 * why. Does not try to reach one. */
SHADERD_API shaderd_status shaderd_client_status(shaderd_client *client);

/* Drops unanswered requests. Close the client's modules first; results may outlive it. Accepts
 * NULL. */
SHADERD_API void shaderd_client_free(shaderd_client *client);

/* ---- Module handles ---- */

/* Copies the code, and does not talk to the daemon: a bad module fails when it is compiled. */
SHADERD_API shaderd_status shaderd_module_open(shaderd_client *client, const void *code,
                                               size_t size_bytes, shaderd_module **out);

/* Puts a pipeline's stages together as one module, copying them. A request for it links them, as
 * shaderd/pipeline.h describes. With a stage in GLSL, its results have the log and the files of all
 * such stages. On failure *out is NULL. */
SHADERD_API shaderd_status shaderd_pipeline_open(shaderd_client *client,
                                                 const shaderd_pipeline_stage *stages,
                                                 size_t stage_count, shaderd_module **out);

/* ---- GLSL ---- */

/* Reads a shader and all that it includes, now, and gives a module to compile under any options.
 * Errors in the GLSL show when it is compiled, as SHADERD_INVALID_SOURCE. After an edit, open it
 * again. `source` is not kept. On failure *out is NULL.
 *
 * SHADERD_EMIT_SPIRV with no other option gives the bytes that glslc gives. The front end runs in
 * the daemon. With no daemon the client starts it as a child process, which lasts until the client
 * is freed. A shaderd that was built without shaderc answers SHADERD_UNSUPPORTED. */
SHADERD_API shaderd_status shaderd_source_open(shaderd_client *client, const shaderd_source *source,
                                               shaderd_module **out);

/* The stage of a name like "sky.frag" or "sky.frag.glsl", or SHADERD_STAGE_ANY. */
SHADERD_API shaderd_stage shaderd_source_stage(const char *path);

/* These two describe a result of GLSL whose status is SHADERD_OK or SHADERD_INVALID_SOURCE, cached
 * or not. For any other they are empty. What they give lasts as long as the result. */

/* The errors and warnings, as printable lines like "sky.frag:12: error: ...\n". */
SHADERD_API const char *shaderd_result_log(const shaderd_result *result);

/* The paths of the shader and of each include that it reached: the files to watch. The list ends
 * with NULL, and `count` may be NULL. */
SHADERD_API const char *const *shaderd_result_files(const shaderd_result *result, size_t *count);

/* ---- Blocking calls ---- */

/* Fills in *result and returns its status. A warm request is answered from the mapped cache with
 * no system call, lock, copy or allocation. */
SHADERD_API shaderd_status shaderd_compile(shaderd_client *client, const shaderd_request *request,
                                           shaderd_result *result);

/* Compiles small requests while the daemon compiles the large ones in parallel, and fills in
 * results[i] for every requests[i]; one failure does not stop the others. Returns the status of the
 * first that failed, or SHADERD_OK. The results of a batch of megabytes share blocks of 2 MiB, each
 * freed with the last result in it. */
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
 * nothing submitted. Returns how many it stored. With no daemon this call does the compiling: it
 * starts requests for a millisecond, and always at least one. */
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

/* Empties the cache. SHADERD_IO_ERROR if any of its files cannot be deleted. */
SHADERD_API shaderd_status shaderd_cache_clear(shaderd_client *client);

/* Has the daemon exit, after up to a second for the work that it accepted, and waits until it has
 * let go of its socket and cache. Never starts one: with none it returns SHADERD_UNAVAILABLE. */
SHADERD_API shaderd_status shaderd_daemon_stop(shaderd_client *client);

/* ---- Packs, to warm or move a cache. shaderd_pack.h reads their modules. ---- */

typedef struct shaderd_pack_summary {
    uint64_t entries; /* Written to the pack, or read from it. */
    uint64_t cached;  /* Of those read: already in the cache. */
    uint64_t failed;  /* Of those read: refused by the compiler. */
} shaderd_pack_summary;

/* An export holds the requests of every program that used the cache, with any source text in them,
 * so do not ship one. It replaces `path` only once the pack is whole. An import compiles a pack's
 * requests, and to IR each module that has none, and returns when it has done so.
 *
 * Your process opens the file, so the daemon needs no access to it. `timeout_ms` is for the whole
 * of an export and for each entry of an import; 0 is the client's. `summary` may be NULL. */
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
