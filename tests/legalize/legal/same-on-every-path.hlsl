// Every path brings the same texture, though with other data beside it.
#include "../common.hlsli"

#ifdef PLAIN
float4 main(float2 uv : TEXCOORD) : SV_Target
{
    return many[choice & 3].Sample(smooth, uv) * (uv.x > uv.y ? 2 : 3);
}
#else
struct Layer { Texture2D image; float weight; };

Layer choose(uint index, float2 uv)
{
    Layer layer;
    if (uv.x > uv.y) {
        layer.image = many[index];
        layer.weight = 2;
        return layer;
    }
    layer.image = many[index];
    layer.weight = 3;
    return layer;
}

float4 main(float2 uv : TEXCOORD) : SV_Target
{
    Layer layer = choose(choice & 3, uv);
    return layer.image.Sample(smooth, uv) * layer.weight;
}
#endif
