// Before SPIR-V 1.4, a select of vectors takes as many conditions as they have components.
// target-env: vulkan1.1
// tools: current
#version 450
#extension GL_EXT_long_vector : require
layout(local_size_x = 8) in;
layout(binding = 0) buffer Words { uint w[]; };
void main() {
    uint id = gl_LocalInvocationIndex;
    vector<uint, 6> v = vector<uint, 6>(id, 1u, 2u, 3u, 4u, w[9]);
    if (id > 3u) v = v + v;
    w[id] = v[0] + v[5];
}
