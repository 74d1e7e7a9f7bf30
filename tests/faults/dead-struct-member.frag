// The members of a struct that nothing reads die, even through a phi.
// target-env: vulkan1.1
// with: -O => 0 ImageSample|Sin|Cos
#version 450
struct S { vec3 a; vec3 b; float c; };
layout(binding = 0) uniform sampler2D t;
layout(location = 0) in vec4 p; layout(location = 0) out vec4 o;
S mk(vec4 q) { if (q.x > 0) return S(q.xyz, textureLod(t, q.xy, 0).rgb, sin(q.w)); return S(q.zyx, textureLod(t, q.zw, 1).rgb * 2, cos(q.w)); }
void main() { o = vec4(mk(p).a, 1); }
