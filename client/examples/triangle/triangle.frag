#version 450
#extension GL_GOOGLE_include_directive : require
#include "palette.glsl"

layout(push_constant) uniform Push { float exposure; };

layout(location = 1) in vec3 corner;
layout(location = 4) in float shine;

layout(location = 0) out vec4 color;

void main()
{
    color = vec4(PALETTE * corner * exposure, 1);
    if (SHINY)
        color.rgb += shine;
}
