// Reads of an image whose results are unused go.
// target-env: vulkan1.1
// with: -O => 1 ImageRead
#version 450
layout(local_size_x = 8) in;
layout(binding = 0, rgba8) uniform image2D a; layout(binding = 1, rgba8) uniform image2D b;
struct G { vec4 albedo, normal, extra; };
G fetch(ivec2 c) { return G(imageLoad(a, c), imageLoad(a, c + 1) * 2 - 1, imageLoad(a, c * 2 + 7)); }
void main() { ivec2 c = ivec2(gl_GlobalInvocationID.xy); imageStore(b, c, fetch(c).albedo); }
