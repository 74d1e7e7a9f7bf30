// A longer array runs into the next member of its block, and into the next location.
// target-env: vulkan1.1
// spec: 0=3 1=3
// with: --spec 0=2 --spec 1=1 => 0 SpecConstant
#version 450
layout(constant_id = 0) const int LIGHTS = 2;
layout(constant_id = 1) const int COLORS = 2;
struct Scene { vec4 lights[LIGHTS]; };
layout(binding = 0) uniform U { Scene scenes[2]; vec4 ambient; };
layout(location = 0) out vec4 colors[COLORS];
layout(location = 2) out vec4 fog;
void main() { colors[0] = scenes[1].lights[0]; fog = ambient; }
