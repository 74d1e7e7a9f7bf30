/* Requests, results and errors, which are the same for shaderd.h and shaderd_compiler.h.
 * Structs that you fill in: zero them first. Zero is the default of every field. */
#ifndef SHADERD_REQUEST_H
#define SHADERD_REQUEST_H

#include <stddef.h>
#include <stdint.h>

#include "compile.h"
#include "status.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A Windows DLL's own build defines it as __declspec(dllexport). */
#ifndef SHADERD_API
#if defined(__GNUC__) && !defined(_WIN32)
#define SHADERD_API __attribute__((visibility("default")))
#else
#define SHADERD_API
#endif
#endif

/* ---- Errors ---- */

/* A fixed phrase for a status. Never NULL. */
SHADERD_API const char *shaderd_status_message(shaderd_status status);

/* Why this thread's last failed call failed: one printable line, valid until the thread's next
 * call. The outcome of a compile is described by its result's `message` instead. */
SHADERD_API const char *shaderd_last_error(void);

/* ---- Module handles ---- */

/* A module that is read and prepared once for any number of variants. It comes from
 * shaderd_module_open() or shaderd_compiler_module_open(). */
typedef struct shaderd_module shaderd_module;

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
 * points to stays valid until shaderd_result_release(), whatever becomes of the cache, daemon,
 * client or compiler. */
typedef struct shaderd_result {
    shaderd_status status;
    shaderd_origin origin;
    const void *data; /* Read-only, aligned to 8 bytes, with no closing NUL. NULL on failure. */
    size_t size_bytes;
    const char *message; /* Why it failed, on one printable line; "" on success. */
    void *user_data;

    /* The library's: what keeps `data` and `message` alive, and how to let go of it. */
    void *owner;
    void (*release)(void *owner);
} shaderd_result;

/* Call it on every result, failed ones too. Harmless on a zeroed or released one. */
SHADERD_API void shaderd_result_release(shaderd_result *result);

#ifdef __cplusplus
}
#endif

#endif
