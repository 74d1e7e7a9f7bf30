/* Finding the shader behind a fault: `shaderctl run --dump` and `--skip`. A shader is named by the
 * first 16 hexadecimal digits of its original module's XXH3-128. */
#ifndef CLIENT_LAYER_INSPECT_H
#define CLIENT_LAYER_INSPECT_H

#include "client/layer/device.h"

bool inspect_skips(const struct device *device, const shaderd_request *request);

/* Writes the original, the command that repeats the request, and the result if there is one.
 * Does nothing unless the device has a folder for them. `result` may be NULL. */
void inspect_dump(const struct device *device, const shaderd_request *request,
                  const shaderd_result *result);

/* The same for stages that were linked, given the request that each would have had by itself. */
void inspect_dump_linked(const struct device *device, const shaderd_request *requests,
                         const shaderd_linked *linked);

#endif
