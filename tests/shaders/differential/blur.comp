#version 450
// Shared memory, a storage image, a runtime array and push constants.
layout(local_size_x = 4, local_size_y = 4) in;
layout(constant_id = 0) const int TAPS = 3;
layout(set = 0, binding = 0, rgba32f) uniform image2D picture;
struct Sample {
    vec3 weight;
    uint repeats;
};
layout(set = 1, binding = 2) buffer Samples { Sample samples[]; };
layout(push_constant) uniform Push { float gain; };
shared vec4 tile[16];

void main()
{
    ivec2 at = ivec2(gl_GlobalInvocationID.xy);
    uint index = gl_GlobalInvocationID.y * 8 + gl_GlobalInvocationID.x;
    tile[gl_LocalInvocationIndex] = imageLoad(picture, at);
    barrier();
    vec4 sum = vec4(0);
    for (int tap = 0; tap < TAPS; tap++)
        sum += tile[(gl_LocalInvocationIndex + tap) % 16] * vec4(samples[index].weight, gain);
    imageStore(picture, at, sum);
    samples[index].repeats += 1;
}
