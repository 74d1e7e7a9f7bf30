/* The kinds of pipeline, and where each keeps its shaders. */
#ifndef CLIENT_LAYER_PIPELINES_H
#define CLIENT_LAYER_PIPELINES_H

#include "client/layer/call.h"

/* The kind of a pipeline's create info, or NULL for any other structure. */
const struct call_kind *pipeline_kind(VkStructureType type);

#endif
