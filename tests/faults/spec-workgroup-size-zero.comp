// A workgroup may not have a constant size of 0.
// target-env: vulkan1.1
// spec: 0=0
// with: --spec 0=4 => 0 SpecConstant
#version 450
layout(local_size_x_id = 0) in;
layout(binding = 0) buffer Words { uint w[]; };
void main() { w[0] = gl_WorkGroupSize.x; }
