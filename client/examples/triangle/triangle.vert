#version 450
layout(set = 0, binding = 2) uniform Scene { vec4 scale; vec4 light; };

layout(location = 0) in vec2 position;
layout(location = 3) in vec3 weights;

layout(location = 1) out vec3 corner;
layout(location = 4) out float shine;

void main()
{
    gl_Position = vec4(position * scale.xy, 0, 1);
    corner = weights;
    shine = pow(abs(sin(dot(light.xy, position))), 8);
}
