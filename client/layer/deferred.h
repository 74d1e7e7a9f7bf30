/* Deferred calls. The driver goes on reading the rewritten infos after the call returns, and tells
 * of a failure only when the operation is complete. The layer repeats a failed call before it lets
 * the application learn of the completion, which is when that may free its own infos. */
#ifndef CLIENT_LAYER_DEFERRED_H
#define CLIENT_LAYER_DEFERRED_H

#include "client/layer/call.h"

/* As call_run(), for a call with an operation. */
VkResult deferred_run(const struct vulkan_call *call);

/* Frees those of the operations that the application leaked. */
void deferred_finish(struct device *device);

#endif
