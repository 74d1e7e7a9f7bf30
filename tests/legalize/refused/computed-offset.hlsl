// :6: cannot legalize: the texel offset into "first" does not become constant
#include "../common.hlsli"

float4 main(float2 uv : TEXCOORD) : SV_Target
{
    return first.Sample(smooth, uv, int2(choice, 0));
}
