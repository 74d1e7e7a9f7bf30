// An unused read of a volatile image stays.
// target-env: vulkan1.1
// with: -O => 1 ImageRead
#version 450
layout(binding = 0, r32ui) uniform volatile uimage2D watched;
layout(binding = 1, r32ui) uniform uimage2D plain;
void main() { imageLoad(watched, ivec2(0)); imageLoad(plain, ivec2(0)); }
