#version 450
// Textures of several kinds, a descriptor array, derivatives, discard and two targets.
layout(constant_id = 0) const int LIGHTS = 2;
layout(location = 0) in vec3 normal;
layout(location = 1) in vec2 uv;
layout(location = 2) flat in uint material;
layout(binding = 0) uniform sampler2D layers[2];
layout(binding = 1) uniform samplerCube sky;
layout(binding = 2) uniform sampler2DShadow shadows;
layout(binding = 3) uniform Lights { vec4 directions[LIGHTS]; };
layout(location = 0) out vec4 colour;
layout(location = 2) out uint identity;

float lit(vec3 direction)
{
    if (dot(direction, normal) < 0)
        return 0;
    return dot(direction, normal) * texture(shadows, vec3(uv, direction.z));
}

void main()
{
    colour = texture(layers[0], uv) * texture(layers[1], uv.yx) + texture(sky, normal);
    for (int light = 0; light < LIGHTS; light++)
        colour.rgb += lit(directions[light].xyz) * fwidth(uv.x);
    if (gl_FragCoord.x < 3)
        discard;
    identity = material * 3;
}
