/* A private copy of one call's create infos, in which shaderd's shaders replace the originals. */
#ifndef CLIENT_LAYER_REWRITE_H
#define CLIENT_LAYER_REWRITE_H

#include "client/layer/device.h"

struct rewrite;

/* How many of a call's pipelines the application would rather do without than wait for. */
enum haste { HASTE_NONE, HASTE_SOME, HASTE_ALL };

/* Copies the infos, and has room for `shader_count` shaders. Returns NULL when out of memory.
 * `tally` may be NULL. */
struct rewrite *rewrite_create(struct device *device, struct tally *tally, const void *infos,
                               size_t infos_bytes, size_t shader_count);

/* Call it once the driver has stopped reading the copy. Accepts NULL. */
void rewrite_free(struct rewrite *rewrite);

void *rewrite_infos(struct rewrite *rewrite);

/* Each takes a part of the copied infos, and notes the shaders in it. */
void rewrite_add_stage(struct rewrite *rewrite, VkPipelineShaderStageCreateInfo *stage);
void rewrite_add_stages(struct rewrite *rewrite, const VkPipelineShaderStageCreateInfo **stages,
                        uint32_t count);
void rewrite_add_object(struct rewrite *rewrite, VkShaderCreateInfoEXT *object);

/* The same for all the stages of a graphics pipeline, which are linked if the settings say so. */
void rewrite_add_pipeline(struct rewrite *rewrite, const VkPipelineShaderStageCreateInfo **stages,
                          uint32_t count);

/* Counts shaders that stay as they are for a reason of the layer's own. */
void rewrite_pass_through(struct rewrite *rewrite, enum cause cause, size_t count, const char *why);

/* Compiles the shaders as one batch, and puts in those that succeeded. */
void rewrite_compile(struct rewrite *rewrite, enum haste haste);

/* Whether nothing was replaced, because that would have meant waiting for the daemon. */
bool rewrite_is_put_off(const struct rewrite *rewrite);

/* Whether the layer is strict, and a shader was passed through. */
bool rewrite_is_refused(const struct rewrite *rewrite);

/* Counts the replaced shaders, now that it is known whether the driver took them. Returns how many
 * they are. */
size_t rewrite_settle(struct rewrite *rewrite, VkResult driver_result);

#endif
