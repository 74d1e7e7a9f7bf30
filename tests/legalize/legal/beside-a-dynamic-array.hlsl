// A member that is indexed dynamically must not keep the texture in memory with it.
#include "../common.hlsli"

#ifdef PLAIN
float4 main(float2 uv : TEXCOORD) : SV_Target
{
    return second.Sample(smooth, uv) * (uv.x + (choice & 7));
}
#else
struct Filter { Texture2D image; float weights[8]; };
static Filter filter;

float4 main(float2 uv : TEXCOORD) : SV_Target
{
    filter.image = second;
    for (uint i = 0; i < 8; i++)
        filter.weights[i] = uv.x + i;
    return filter.image.Sample(smooth, uv) * filter.weights[choice & 7];
}
#endif
