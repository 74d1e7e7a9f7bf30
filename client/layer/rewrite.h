/* A private copy of one call's create infos, in which shaderd's shaders replace the originals. */
#ifndef CLIENT_LAYER_REWRITE_H
#define CLIENT_LAYER_REWRITE_H

#include "client/layer/device.h"

struct rewrite;

/* Copies the infos, and has room for `shader_count` shaders. Returns NULL when out of memory. */
struct rewrite *rewrite_create(struct device *device, const void *infos, size_t infos_bytes,
                               size_t shader_count);

/* Call it once the driver has stopped reading the copy. Accepts NULL. */
void rewrite_free(struct rewrite *rewrite);

void *rewrite_infos(struct rewrite *rewrite);

/* Each takes a part of the copied infos, and notes the shaders in it. */
void rewrite_add_stage(struct rewrite *rewrite, VkPipelineShaderStageCreateInfo *stage);
void rewrite_add_stages(struct rewrite *rewrite, const VkPipelineShaderStageCreateInfo **stages,
                        uint32_t count);
void rewrite_add_object(struct rewrite *rewrite, VkShaderCreateInfoEXT *object);

/* Counts shaders that stay as they are for a reason of the layer's own. */
void rewrite_pass_through(struct rewrite *rewrite, enum cause cause, size_t count, const char *why);

/* Compiles the shaders as one batch, and puts in those that succeeded. */
void rewrite_compile(struct rewrite *rewrite);

/* Whether no shader was passed through. */
bool rewrite_is_complete(const struct rewrite *rewrite);

/* Counts the replaced shaders, now that it is known whether the driver took them. Returns how many
 * they are. */
size_t rewrite_settle(struct rewrite *rewrite, VkResult driver_result);

/* The first structure of a type in a pNext chain, or NULL. */
const void *chain_find(const void *chain, VkStructureType type);

#endif
