// A function that takes a texture and may discard is called where SPIR-V allows no discard.
#include "../common.hlsli"

#ifdef PLAIN
float4 main(float2 uv : TEXCOORD) : SV_Target
{
    float4 sum = 0;
    for (uint i = 0; i < (choice & 1) + 2; i++) {
        if (uv.x + i < uv.y)
            discard;
        sum += second.SampleLevel(smooth, uv * i, 0);
    }
    return sum;
}
#else
float4 tap(Texture2D image, float2 uv, uint i)
{
    if (uv.x + i < uv.y)
        discard;
    return image.SampleLevel(smooth, uv * i, 0);
}

float4 main(float2 uv : TEXCOORD) : SV_Target
{
    Texture2D image = second;
    float4 sum = 0;
    for (uint i = 0; i < (choice & 1) + 2; sum += tap(image, uv, i++)) {
    }
    return sum;
}
#endif
