/* A device's life, and the table of the functions that the layer stands in for. */
#ifndef CLIENT_LAYER_HOOKS_H
#define CLIENT_LAYER_HOOKS_H

#include "client/layer/device.h"

/* Starts to serve a device that the driver has made. Returns false when out of memory. */
bool device_adopt(VkDevice handle, PFN_vkGetDeviceProcAddr next_lookup);

/* The layer's version of a device function, or NULL. */
PFN_vkVoidFunction device_hook(const char *name);

#endif
