// Resources in a nested local struct that is copied, passed and returned.
#include "../common.hlsli"

#ifdef PLAIN
float4 main(float2 uv : TEXCOORD) : SV_Target { return second.Sample(smooth, uv) * tint; }
#else
struct Pair { Texture2D image; SamplerState filter; };
struct Material { float4 factor; Pair pairs[2]; };

Pair pair_of(Texture2D image)
{
    Pair pair;
    pair.image = image;
    pair.filter = smooth;
    return pair;
}

float4 shade(Material material, int layer, float2 uv)
{
    Pair pair = material.pairs[layer];
    Texture2D image = pair.image;
    return image.Sample(pair.filter, uv) * material.factor;
}

float4 main(float2 uv : TEXCOORD) : SV_Target
{
    Material material;
    material.factor = tint;
    material.pairs[0] = pair_of(first);
    material.pairs[1] = pair_of(second);
    return shade(material, 1, uv);
}
#endif
