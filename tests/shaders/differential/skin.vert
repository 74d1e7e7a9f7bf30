#version 450
// Attributes of several kinds, matrices, and outputs in and out of blocks.
layout(location = 0) in vec3 position;
layout(location = 1) in uvec2 joints;
layout(location = 2) in mat2 warp;
layout(binding = 0) uniform Skeleton {
    layout(row_major) mat4 view;
    mat4 bones[4];
};
layout(location = 0) flat out int instance;
layout(location = 1) out Surface {
    vec2 uv;
    mat3 basis;
} surface;

void main()
{
    mat4 skin = bones[joints.x % 4] * bones[joints.y % 4];
    gl_Position = view * skin * vec4(position, 1);
    instance = gl_InstanceIndex;
    surface.uv = warp * position.xy + position.z;
    surface.basis = mat3(skin);
}
