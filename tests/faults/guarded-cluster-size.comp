// A cluster size of 0 is invalid as a constant, even behind a test.
// target-env: vulkan1.1
// tools: current
// spec: 0=0
// with: --spec 0=4 => 0 SpecConstant
// with: -O --spec 0=0 => 0 SpecConstant
#version 450
#extension GL_KHR_shader_subgroup_clustered : require
#extension GL_KHR_shader_subgroup_rotate : require
layout(constant_id = 0) const uint CLUSTER = 4;
layout(local_size_x = 8) in;
layout(binding = 0) buffer Words { uint w[]; };
void main() { uint id = gl_LocalInvocationIndex; uint v = w[id];
  if (CLUSTER > 0) v = subgroupClusteredRotate(v, 1u, CLUSTER);
  w[id] = v; }
