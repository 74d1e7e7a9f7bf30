/* libshaderd-pack: a game's shaders, by name, from a pack that `shaderctl pack` made.
 *
 *     shaderd_pack *pack;
 *     const char *message;
 *     if (shaderd_pack_open("shaders.pack", &pack, &message) != SHADERD_OK)
 *         fail(message);
 *
 *     shaderd_pack_module module;
 *     if (shaderd_pack_read(pack, "sky/cloud.frag.spv", &module) != SHADERD_OK)
 *         fail(module.message);
 *     create_shader_module(module.code, module.size_bytes);
 *     shaderd_pack_release(&module);
 *     shaderd_pack_close(pack);
 *
 * It needs no daemon, only zstd and the C library. It never prints, exits or starts a thread.
 *
 * Threads: any number may use a pack at once, and none waits for another. Only
 * shaderd_pack_close() must not race with other calls.
 *
 * A pack may come from anywhere. Damage gives SHADERD_INVALID_BLOB and never a wrong module. */
#ifndef SHADERD_PACK_H
#define SHADERD_PACK_H

#include <stddef.h>
#include <stdint.h>

#include "shaderd/request.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct shaderd_pack shaderd_pack;

/* Reads the table of contents, and keeps the file open for the rest. On Windows the path is UTF-8.
 * On failure *out is NULL. `message`, unless it is NULL, gets a static string: the cause, or "". */
SHADERD_API shaderd_status shaderd_pack_open(const char *path, shaderd_pack **out,
                                             const char **message);

/* The same for bytes of any alignment, which must stay unchanged until the pack is closed. */
SHADERD_API shaderd_status shaderd_pack_open_memory(const void *data, size_t size_bytes,
                                                    shaderd_pack **out, const char **message);

/* Modules that were read may outlive it. Accepts NULL. */
SHADERD_API void shaderd_pack_close(shaderd_pack *pack);

/* The names, in no set order. They last until the pack is closed. NULL past the last. */
SHADERD_API size_t shaderd_pack_count(const shaderd_pack *pack);
SHADERD_API const char *shaderd_pack_name(const shaderd_pack *pack, size_t index);

typedef struct shaderd_pack_module {
    const uint32_t *code; /* The very bytes that were packed. NULL on failure. */
    size_t size_bytes;
    const char *message; /* A static string: why it failed, or "". */
} shaderd_pack_module;

/* Fills in *module. Gives SHADERD_NOT_FOUND for a name that the pack lacks.
 *
 * The first read from a part of the pack decompresses that part, and the pack keeps it until it is
 * closed. All parts together take about a quarter of the modules' size. */
SHADERD_API shaderd_status shaderd_pack_read(shaderd_pack *pack, const char *name,
                                             shaderd_pack_module *module);

/* Frees the code. Harmless on a zeroed, failed or released module. */
SHADERD_API void shaderd_pack_release(shaderd_pack_module *module);

#ifdef __cplusplus
}
#endif

#endif
