/* The application's shader modules. The driver gets each original too, since the handle is the
 * application's and the original is the fallback. */
#ifndef CLIENT_LAYER_MODULES_H
#define CLIENT_LAYER_MODULES_H

#include "client/layer/device.h"

/* The layer's copy of a module's code, or NULL if it could keep none. */
shaderd_module *modules_find(struct device *device, VkShaderModule original);

/* Gives a replacement the debug name of the stage's module, or else that in the stage's chain. */
void modules_pass_name(struct device *device, const VkPipelineShaderStageCreateInfo *stage,
                       VkShaderModule replacement);

/* Frees those that the application leaked. */
void modules_finish(struct device *device);

#endif
