/* GLSL requests inside libshaderd. A source is a module whose code is a bundle. */
#ifndef CLIENT_LIB_SOURCE_SOURCE_H
#define CLIENT_LIB_SOURCE_SOURCE_H

#include "client/lib/source/folders.h"
#include "compiler/options.h"
#include "proto/source.h"
#include "shaderd.h"

/* shaderd_source_open() with all that glslc can set. Of the source it uses only the text and where
 * to find includes. */
shaderd_status source_open(shaderd_client *client, const shaderd_source *source,
                           const Shaderd__SourceSettings *settings, shaderd_module **out);

/* Whether it has a name and stays on the line of its #define. */
bool source_macro_is_sound(const char *macro);

/* The stage that glslc takes an extension, without its dot, to mean. */
shaderd_stage source_stage_of_extension(const char *extension);

/* Reads "vulkan1.2" and the like. "vulkan" and "opengl" are the first of their kinds. */
bool source_target_of_name(const char *name, shaderd_target *out);

/* Compiles a bundle on this thread, through a helper that the client then keeps. Gives the result
 * as the cache would keep it. Needs no lock. */
shaderd_result source_compile_here(shaderd_client *client, const void *bundle, size_t size_bytes,
                                   const struct options *options, uint64_t deadline_ns);

/* Turns a bundle's result, as the cache keeps it, into what the caller gets: the output alone, or a
 * failure. Leaves other failures as they are. */
void source_result_unwrap(const struct source_folders *folders, shaderd_result *result);

/* Of an unwrapped result: the report, and its log byte for byte as glslc would print it. NULL and
 * "" for any other. */
const Shaderd__SourceReport *source_result_report(const shaderd_result *result);
const char *source_result_raw_log(const shaderd_result *result);

#endif
