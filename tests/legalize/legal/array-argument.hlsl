// An array of textures is passed on twice, and then indexed by a uniform.
#include "../common.hlsli"

#ifdef PLAIN
float4 main(float2 uv : TEXCOORD) : SV_Target
{
    float4 sum = 0;
    for (uint i = choice & 1; i < 4; i++)
        sum += many[i].SampleLevel(smooth, uv, 0);
    return sum;
}
#else
float4 pick(Texture2D images[4], uint i, float2 uv) { return images[i].SampleLevel(smooth, uv, 0); }

float4 add_up(Texture2D images[4], float2 uv)
{
    float4 sum = 0;
    for (uint i = choice & 1; i < 4; i++)
        sum += pick(images, i, uv);
    return sum;
}

float4 main(float2 uv : TEXCOORD) : SV_Target { return add_up(many, uv); }
#endif
